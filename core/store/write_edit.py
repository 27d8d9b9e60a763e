"""Writing an edit's changes.

Only the fields that a change alters are written, over what the file holds at that moment, so an edit or
an undo in one window keeps what another window or a command did to the same face or image.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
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
    added: list[tuple[int, int, Face]] = []  # new faces that follow each other are written together
    try:
        for change in changes:
            if isinstance(change, FaceChange) and (shift := shifts.get(change.image_id)):
                before, after = (face and shift.face(face) for face in (change.before, change.after))
                change = change._replace(before=before, after=after)
            if isinstance(change, FaceChange) and change.after and not change.before:
                added.append((change.layer_id, change.image_id, change.after))
                continue
            if added and not isinstance(change, MarksChange | ImageChange):
                put_faces(connection, added)
                added = []
            _WRITERS[type(change)](connection, change)
        put_faces(connection, added)
    except sqlite3.IntegrityError as error:
        raise EyelineError("That layer has been deleted from the project.") from error
    define_implied(connection, "image", (c.after for c in changes if isinstance(c, ImageChange)))
    for key, made_on in strays.items():
        if not connection.execute("SELECT 1 FROM layer WHERE id = ?", key[:1]).fetchone():
            continue  # the edit has deleted it
        marks = marks_of(connection, *key)._replace(review=True, made_on=made_on)
        connection.execute(schema.PUT_MARKS, (*key, *marks))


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


def _write_face(connection: sqlite3.Connection, change: FaceChange) -> None:
    layer_id, image_id, before, after = change
    where = "layer = ? AND image = ? AND id = ?"
    if before and (not after or after.id != before.id):
        connection.execute(f"DELETE FROM face WHERE {where}", (layer_id, image_id, before.id))
    if before and after:
        for _, stored in read_faces(reader_of(connection), where, layer_id, image_id, after.id):
            after = after if stored == before else _merged_face(stored, before, after)
        put_faces(connection, [(layer_id, image_id, after)])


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


def _write_image(connection: sqlite3.Connection, change: ImageChange) -> None:
    [stored] = connection.execute("SELECT attributes FROM image WHERE id = ?", (change.image_id,)).fetchone()
    values = merged(values_from(stored), change.before, change.after)
    connection.execute("UPDATE image SET attributes = ? WHERE id = ?", (values_text(values), change.image_id))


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


def _write_marks(connection: sqlite3.Connection, change: MarksChange) -> None:
    key = change.layer_id, change.image_id
    stored = marks_of(connection, *key)
    marks = tuple(
        kept if old == new else new
        for kept, old, new in zip(stored, change.before, change.after, strict=True)
    )
    if any(marks):
        connection.execute(schema.PUT_MARKS, (*key, *marks))
    else:
        connection.execute("DELETE FROM marks WHERE layer = ? AND image = ?", key)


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
    FaceChange: _write_face,
    MarksChange: _write_marks,
    ImageChange: _write_image,
    LayerChange: _write_layer,
    AttributeChange: _write_attribute,
}
