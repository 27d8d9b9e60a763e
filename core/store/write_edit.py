"""Writing an edit's changes.

Only the fields that a change alters are written, over what the file holds at that moment, so an edit or
an undo in one window keeps what another window or a command did to the same face or image.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from eyeline.core.attributes import merged
from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.store import schema
from eyeline.core.store.edits import (
    LAST_LAYER,
    AttributeChange,
    Change,
    FaceChange,
    ImageChange,
    LabelChange,
    LayerChange,
    MarksChange,
)
from eyeline.core.store.face_rows import (
    define_implied,
    put_faces,
    read_faces,
    reader_of,
    values_from,
    values_text,
)
from eyeline.core.store.identity.content import Content, Seen, Shift
from eyeline.core.store.identity.move_labels import holds_labels, marks_of
from eyeline.core.store.records import NO_MARKS, Marks

_AMONG_IMAGES = f"layer = ? AND image {schema.AMONG}"


def write_edit(
    connection: sqlite3.Connection,
    changes: Sequence[Change],
    seen: Mapping[int, Seen],
    now: Mapping[int, Seen],
) -> None:
    """Changes for a picture that has turned since are turned, and those for other pixels are unconfirmed."""
    # Definitions go first, also in an undo, or a renamed value would get a definition of its own.
    changes = sorted(changes, key=lambda change: not (isinstance(change, AttributeChange) and change.after))
    shifts = {image: seen[image].shift_to(now[image]) for image in now if seen[image] != now[image]}
    if shifts:
        changes = [_redirected(connection, change, seen, shifts) for change in changes]
    query = f"""SELECT layer, image, made_on FROM marks
                WHERE layer IN (SELECT id FROM layer) AND image {schema.AMONG} AND review"""
    unconfirmed = {(row[0], row[1]): row[2] for row in connection.execute(query, (str(list(now)),))}
    strays: dict[tuple[int, int], str] = {}  # with the picture that they may go back to
    for change in changes if shifts or unconfirmed else ():
        if not isinstance(change, LabelChange) or not _asserts_something(change):
            continue
        key = change.layer_id, change.image_id
        if shifts.get(change.image_id, Shift()) is None:
            own = str(seen[change.image_id].content)
            strays[key] = own if unconfirmed.get(key) == own or not holds_labels(connection, *key) else ""
        elif key in unconfirmed and isinstance(change, FaceChange):
            # Labels that are corrected for the new pixels no longer fit the old ones.
            connection.execute("UPDATE marks SET made_on = '' WHERE layer = ? AND image = ?", key)
    try:
        # Between two changes of a layer or a definition, those of each kind are written together.
        waiting: dict[type, list[Any]] = {kind: [] for kind in _WRITERS_OF_MANY}
        for change in changes:
            if (alike := waiting.get(type(change))) is not None:
                alike.append(_shifted(change, shifts) if shifts else change)
            else:
                _write_waiting(connection, waiting)
                _WRITERS[type(change)](connection, change)
        _write_waiting(connection, waiting)
    except sqlite3.IntegrityError as error:
        raise EyelineError("That layer has been deleted from the project.") from error
    define_implied(connection, "image", (c.after for c in changes if isinstance(c, ImageChange)))
    for key, made_on in strays.items():
        if not connection.execute("SELECT 1 FROM layer WHERE id = ?", key[:1]).fetchone():
            continue  # the edit has deleted it
        marks = marks_of(connection, *key)._replace(review=True, made_on=made_on)
        connection.execute(schema.PUT_MARKS, (*key, *marks))


def _write_waiting(connection: sqlite3.Connection, waiting: Mapping[type, list[Any]]) -> None:
    for kind, changes in waiting.items():
        if changes:
            _WRITERS_OF_MANY[kind](connection, changes)
            changes.clear()


def _shifted(change: Change, shifts: Mapping[int, Shift | None]) -> Change:
    if not (isinstance(change, FaceChange) and (shift := shifts.get(change.image_id))):
        return change
    before, after = (face and shift.face(face) for face in (change.before, change.after))
    return change._replace(before=before, after=after)


def _redirected(
    connection: sqlite3.Connection, change: Change, seen: Mapping[int, Seen], shifts: dict[int, Shift | None]
) -> Change:
    """A change for an image whose picture has changed since. It follows labels that went back to theirs."""
    if not isinstance(change, FaceChange | MarksChange) or change.image_id not in shifts:
        return change
    if isinstance(change, MarksChange):  # the labels may have been turned, and so fit no earlier picture
        change = change._replace(after=change.after._replace(made_on="")) if change.after.made_on else change
    picture = seen[change.image_id].content.picture
    if shifts[change.image_id] or not picture or holds_labels(connection, change.layer_id, change.image_id):
        return change
    query = """SELECT image.id, bytes, fingerprint, picture FROM media JOIN image ON image.media = media.id
               WHERE instr(picture, ?) AND NOT missing AND frame IS (SELECT frame FROM image WHERE id = ?)"""
    for image_id, *row in connection.execute(query, (picture.digest, change.image_id)).fetchall():
        if holds_labels(connection, change.layer_id, image_id) and (there := Content.of_row(*row).picture):
            shifts.setdefault(image_id, Shift.between(picture, there))
            return change._replace(image_id=image_id)
    return change


def _asserts_something(change: FaceChange | MarksChange) -> bool:
    """Whether it says anything of the pixels, as opposed to a deletion, a flag, a note or an attribute."""
    if isinstance(change, FaceChange):
        before, after = change.before, change.after
        if not (before and after):
            return after is not None
        return replace(before, attributes=after.attributes, note=after.note, person=after.person) != after
    return change.after.done > change.before.done or change.after.review < change.before.review


def _write_faces(connection: sqlite3.Connection, changes: list[FaceChange]) -> None:
    edited = (change for change in changes if change.before and change.after)
    stored = {
        (layer, image, face.id): face
        for layer, ids in _image_ids_by_layer(edited).items()
        for image, face in read_faces(reader_of(connection), _AMONG_IMAGES, layer, str(ids))
    }
    written: dict[tuple[int, int, str], Face | None] = {}  # None is a deletion
    for layer, image, before, after in changes:
        if before and (not after or after.id != before.id):
            written[layer, image, before.id] = None
        if after:
            key = layer, image, after.id
            if before and (now := written.get(key, stored.get(key))) and now != before:
                after = _merged_face(now, before, after)
            written[key] = after
    deleted = (key for key, face in written.items() if not face)
    connection.executemany("DELETE FROM face WHERE layer = ? AND image = ? AND id = ?", deleted)
    put_faces(connection, [(layer, image, face) for (layer, image, _), face in written.items() if face])


def _image_ids_by_layer(changes: Iterable[LabelChange]) -> dict[int, list[int]]:
    ids = defaultdict(list)
    for change in changes:
        ids[change.layer_id].append(change.image_id)
    return ids


def _merged_face(stored: Face, before: Face, after: Face) -> Face:
    names = [f.name for f in fields(Face) if getattr(before, f.name) != getattr(after, f.name)]
    changed = {name: getattr(after, name) for name in names}
    changed["attributes"] = merged(stored.attributes, before.attributes, after.attributes)
    theirs, old, new = stored.points, before.points, after.points
    if theirs and old and new and theirs.scheme == old.scheme == new.scheme:
        changed["points"] = theirs.with_points(
            {n: new[n] for n in range(len(new.scheme)) if new[n] != old[n]}
        )
    return replace(stored, **changed)


def _write_images(connection: sqlite3.Connection, changes: list[ImageChange]) -> None:
    ids = [change.image_id for change in changes]
    rows = connection.execute(f"SELECT id, attributes FROM image WHERE id {schema.AMONG}", (str(ids),))
    values = {id_: values_from(text) for id_, text in rows}
    for id_, before, after in changes:
        values[id_] = merged(values[id_], before, after)
    texts = ((values_text(each), id_) for id_, each in values.items())
    connection.executemany("UPDATE image SET attributes = ? WHERE id = ?", texts)


def _write_attribute(connection: sqlite3.Connection, change: AttributeChange) -> None:
    before, after = change
    if not after:
        connection.execute("DELETE FROM attribute WHERE name = ?", (before and before.name,))
        return
    if not after.name.strip():
        raise EyelineError("An attribute needs a name.")
    if before and before.name != after.name:
        query = "UPDATE OR IGNORE attribute SET name = ? WHERE name = ?"
        if not connection.execute(query, (after.name, before.name)).rowcount:
            raise EyelineError(f'There is already an attribute named "{after.name}".')
    connection.execute(
        """INSERT INTO attribute VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
           SET holder = excluded.holder, kind = excluded.kind, choices = excluded.choices,
           shortcut = excluded.shortcut, people = excluded.people""",
        schema.attribute_row(after),
    )


def _write_marks(connection: sqlite3.Connection, changes: list[MarksChange]) -> None:
    marks = {
        row[:2]: schema.marks_from(row)
        for layer, ids in _image_ids_by_layer(changes).items()
        for row in connection.execute(f"SELECT * FROM marks WHERE {_AMONG_IMAGES}", (layer, str(ids)))
    }
    for layer, image, before, after in changes:
        if (stored := marks.get((layer, image), NO_MARKS)) != before:
            each = zip(stored, before, after, strict=True)
            after = Marks._make(kept if old == new else new for kept, old, new in each)
        marks[layer, image] = after
    connection.executemany(schema.PUT_MARKS, (key + each for key, each in marks.items() if any(each)))
    cleared = (key for key, each in marks.items() if not any(each))
    connection.executemany("DELETE FROM marks WHERE layer = ? AND image = ?", cleared)


def _write_layer(connection: sqlite3.Connection, change: LayerChange) -> None:
    if change.after:
        if not change.after.name.strip():
            raise EyelineError("A layer needs a name.")
        before, after = change.before or change.after, change.after
        try:
            connection.execute(
                """INSERT INTO layer (id, name, is_run, estimator, parameters, version, created, scheme)
                   VALUES (?, ?, ?, ?, ?, ?, ifnull(?, julianday('now')), ?) ON CONFLICT (id) DO UPDATE
                   SET name = iif(?, excluded.name, name), scheme = iif(?, excluded.scheme, scheme)""",
                (*schema.layer_row(after), before.name != after.name, before.scheme != after.scheme),
            )
        except sqlite3.IntegrityError as error:
            raise EyelineError(f'There is already a layer named "{after.name}".') from error
    elif change.before:
        # The project's age is that of its oldest layer, and must outlast it.
        connection.execute("INSERT OR IGNORE INTO setting SELECT 'created', min(created) FROM layer")
        connection.execute(
            """DELETE FROM layer WHERE id = :id AND NOT EXISTS (SELECT 1 FROM face WHERE layer = :id)
               AND NOT EXISTS (SELECT 1 FROM marks
                               WHERE layer = :id AND (done OR flagged OR note || error || rejected != ''))""",
            {"id": change.before.id},
        )
        if not connection.execute("SELECT 1 FROM layer WHERE NOT is_run").fetchone():
            raise EyelineError(LAST_LAYER)


_WRITERS: dict[type, Callable[[sqlite3.Connection, Any], None]] = {
    LayerChange: _write_layer,
    AttributeChange: _write_attribute,
}
_WRITERS_OF_MANY: dict[type, Callable[[sqlite3.Connection, list[Any]], None]] = {
    FaceChange: _write_faces,
    MarksChange: _write_marks,
    ImageChange: _write_images,
}
