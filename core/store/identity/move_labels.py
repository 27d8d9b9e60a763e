"""What happens to the faces and marks on a file when its picture turns, changes or comes back."""

import sqlite3
from collections.abc import Iterable

from eyeline.core.store import schema
from eyeline.core.store.face_rows import put_faces, read_faces, reader_of
from eyeline.core.store.identity.content import Content, Shift
from eyeline.core.store.records import Marks

# Labels and imported predictions cannot be made again. An estimator's results can.
_KEPT = "layer IN (SELECT id FROM layer WHERE estimator = '')"
_COMPUTED = "layer IN (SELECT id FROM layer WHERE estimator != '')"
_ON_FILE = "image IN (SELECT id FROM image WHERE media = :media)"

LABELLED_IMAGES = f"""SELECT image FROM face WHERE {_KEPT} UNION SELECT image FROM marks WHERE {_KEPT}
                      UNION SELECT id FROM image WHERE attributes IS NOT NULL"""


def forget_results(connection: sqlite3.Connection, media: int) -> None:
    for table in ("face", "marks", "trace"):
        connection.execute(f"DELETE FROM {table} WHERE {_COMPUTED} AND {_ON_FILE}", {"media": media})


def unconfirm(connection: sqlite3.Connection, media: int, made_on: Content) -> None:
    """Those that are unconfirmed already go on waiting for their own picture."""
    for statement in (
        f"""INSERT OR IGNORE INTO marks (layer, image)
            SELECT layer, image FROM face WHERE {_KEPT} AND {_ON_FILE}""",
        f"""UPDATE marks SET review = 1, made_on = :made_on WHERE {_KEPT} AND {_ON_FILE} AND NOT review
            AND (done OR (layer, image) IN (SELECT layer, image FROM face WHERE {_KEPT} AND {_ON_FILE}))""",
    ):
        connection.execute(statement, {"media": media, "made_on": str(made_on)})


def turn(connection: sqlite3.Connection, media: int, shift: Shift) -> None:
    """Labels that wait for another picture keep its coordinates."""
    query = f"""
        SELECT layer, image FROM face WHERE {_KEPT} AND {_ON_FILE}
        UNION SELECT layer, image FROM marks WHERE {_KEPT} AND {_ON_FILE}
        EXCEPT SELECT layer, image FROM marks WHERE {_KEPT} AND {_ON_FILE} AND made_on != ''"""
    move(connection, connection.execute(query, {"media": media}).fetchall(), media, shift)


def bring_back(
    connection: sqlite3.Connection, media: int, made_on: Content, target: int, shift: Shift
) -> None:
    """Put unconfirmed labels on the file that has their picture, where it has no others in their layer."""
    query = f"SELECT layer, image FROM marks WHERE {_KEPT} AND {_ON_FILE} AND made_on = :made_on"
    keys = connection.execute(query, {"media": media, "made_on": str(made_on)}).fetchall()
    confirmed = "UPDATE marks SET review = 0, made_on = '' WHERE layer = ? AND image = ?"
    connection.executemany(confirmed, move(connection, keys, target, shift))
    for _, image in keys:  # the picture gets its attributes back, such as its split
        connection.execute(
            """UPDATE image SET attributes = (SELECT attributes FROM image WHERE id = ?)
               WHERE id = ? AND attributes IS NULL""",
            (image, _image_on(connection, target, image, shift)),
        )


def move(
    connection: sqlite3.Connection, keys: Iterable[tuple[int, int]], media: int, shift: Shift
) -> list[tuple[int, int]]:
    """Take each layer's labels on each image to that frame of `media`, if it is free. Gives the new keys."""
    here = "WHERE layer = ? AND image = ?"
    targets = {key: (key[0], _image_on(connection, media, key[1], shift)) for key in keys}
    targets = {
        old: new for old, new in targets.items() if new in targets or not holds_labels(connection, *new)
    }
    taken = []
    for old, new in targets.items():  # all are lifted first, since frames may move onto each other
        faces = [face for _, face in read_faces(reader_of(connection), "layer = ? AND image = ?", *old)]
        taken.append((new, faces, marks_of(connection, *old)))
        for table in ("face", "marks"):
            connection.execute(f"DELETE FROM {table} {here}", old)
    for new, faces, marks in taken:
        put_faces(connection, [(*new, shift.face(face, _frame_of(connection, new[1]))) for face in faces])
        there = marks_of(connection, *new).confirmed()
        if any(merged := [ours or theirs for ours, theirs in zip(marks, there, strict=True)]):
            connection.execute(schema.PUT_MARKS, (*new, *merged))
    return list(targets.values())


def marks_of(connection: sqlite3.Connection, layer: int, image: int) -> Marks:
    row = connection.execute("SELECT * FROM marks WHERE layer = ? AND image = ?", (layer, image)).fetchone()
    return schema.marks_from(row) if row else Marks()


def holds_labels(connection: sqlite3.Connection, layer: int, image: int) -> bool:
    has_face = connection.execute(
        "SELECT 1 FROM face WHERE layer = ? AND image = ?", (layer, image)
    ).fetchone()
    return bool(has_face) or marks_of(connection, layer, image).done


def _frame_of(connection: sqlite3.Connection, image: int) -> int | None:
    frame: int | None = connection.execute("SELECT frame FROM image WHERE id = ?", (image,)).fetchone()[0]
    return frame


def _image_on(connection: sqlite3.Connection, media: int, image: int, shift: Shift) -> int:
    key = media, shift.frame(_frame_of(connection, image))
    if key[1] is not None:  # a video that has just come is counted later
        connection.execute("INSERT OR IGNORE INTO image (media, frame) VALUES (?, ?)", key)
    return int(connection.execute("SELECT id FROM image WHERE media = ? AND frame IS ?", key).fetchone()[0])
