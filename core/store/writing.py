"""Writing an edit's changes.

Only the fields that a change alters are written, over what the file holds at that moment, so an edit or
an undo in one window keeps what another window or a command did to the same face or image.
"""

import sqlite3
from dataclasses import fields, replace

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.store import schema
from eyeline.core.store.edits import Change, FaceChange, LayerChange, MarksChange
from eyeline.core.store.records import Marks


def write_change(connection: sqlite3.Connection, change: Change) -> None:
    try:
        if isinstance(change, FaceChange):
            _write_face(connection, change)
        elif isinstance(change, MarksChange):
            _write_marks(connection, change)
        else:
            _write_layer(connection, change)
    except sqlite3.IntegrityError as error:
        if isinstance(change, LayerChange) and change.after:
            raise EyelineError(f'There is already a layer named "{change.after.name}".') from error
        raise EyelineError("That layer has been deleted from the project.") from error


def _write_face(connection: sqlite3.Connection, change: FaceChange) -> None:
    layer_id, image_id, before, after = change
    where = "FROM face WHERE layer = ? AND image = ? AND id = ?"
    if before and (not after or after.id != before.id):
        connection.execute(f"DELETE {where}", (layer_id, image_id, before.id))
    if not after:
        return
    row = before and connection.execute(f"SELECT * {where}", (layer_id, image_id, after.id)).fetchone()
    if before and row and (stored := schema.face_from(row)) != before:
        names = [f.name for f in fields(Face) if getattr(before, f.name) != getattr(after, f.name)]
        after = replace(stored, **{name: getattr(after, name) for name in names})
    connection.execute(schema.PUT_FACE, schema.face_row(layer_id, image_id, after))


def _write_marks(connection: sqlite3.Connection, change: MarksChange) -> None:
    key = change.layer_id, change.image_id
    row = connection.execute("SELECT * FROM marks WHERE layer = ? AND image = ?", key).fetchone()
    stored = schema.marks_from(row) if row else Marks()
    merged = tuple(
        kept if old == new else new
        for kept, old, new in zip(stored, change.before, change.after, strict=True)
    )
    if any(merged):
        connection.execute(schema.PUT_MARKS, (*key, *merged))
    else:
        connection.execute("DELETE FROM marks WHERE layer = ? AND image = ?", key)


def _write_layer(connection: sqlite3.Connection, change: LayerChange) -> None:
    if change.after:
        if not change.after.name.strip():
            raise EyelineError("A layer needs a name.")
        connection.execute(
            """INSERT INTO layer (id, name, is_run, estimator, parameters, version) VALUES (?,?,?,?,?,?)
               ON CONFLICT (id) DO UPDATE SET name = excluded.name""",
            schema.layer_row(change.after),
        )
    elif change.before:
        connection.execute(
            """DELETE FROM layer WHERE id = :id AND NOT EXISTS (SELECT 1 FROM face WHERE layer = :id)
               AND NOT EXISTS (SELECT 1 FROM marks WHERE layer = :id)""",
            {"id": change.before.id},
        )
