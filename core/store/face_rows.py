"""Reading and writing faces, with their points and attributes."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from eyeline.core.attributes import Attribute, Holder, Values
from eyeline.core.errors import EyelineError
from eyeline.core.face import Eye, Face, Source
from eyeline.core.points import Points
from eyeline.core.scheme import Scheme
from eyeline.core.store.schema import Row, attribute_row, scheme_from, scheme_text

Read = Callable[..., list[Row]]  # takes SQL and its arguments, as `Database.read` does

_PUT_FACE = f"INSERT OR REPLACE INTO face VALUES ({', '.join('?' * 23)})"
_source_text = lru_cache(maxsize=256)(str)
_parse_source = lru_cache(maxsize=256)(Source.parse)
_schemes: dict[int, Scheme] = {}  # an id follows from the scheme, so it means the same in every project


def reader_of(connection: sqlite3.Connection) -> Read:
    return lambda sql, *arguments: connection.execute(sql, arguments).fetchall()


def read_faces(read: Read, condition: str, *arguments: object) -> list[tuple[int, Face]]:
    """Each with its image's id."""
    query = (
        f"SELECT face.*, scheme, packed FROM face LEFT JOIN points USING (layer, image, id) WHERE {condition}"
    )
    return [
        (row[1], face_from(row, Points(scheme_by_id(read, row[23]), row[24]) if row[24] else None))
        for row in read(query, *arguments)
    ]


def put_faces(connection: sqlite3.Connection, faces: Sequence[tuple[int, int, Face]]) -> None:
    """Add or replace each, given with the ids of its layer and image."""
    # SQLite stores NaN as NULL. The sqlite3 module takes several times as long over None, or over a bool.
    plain = (face_row(layer, image, face, math.nan) for layer, image, face in faces)
    connection.executemany(_PUT_FACE, plain)  # which deletes its old points
    if pointed := [(layer, image, face.id, face.points) for layer, image, face in faces if face.points]:
        schemes = [(scheme.id, scheme_text(scheme)) for scheme in {each[3].scheme for each in pointed}]
        connection.executemany("INSERT OR IGNORE INTO scheme VALUES (?, ?)", schemes)
        rows = ((*key, points.scheme.id, points.packed) for *key, points in pointed)
        connection.executemany("INSERT OR REPLACE INTO points VALUES (?, ?, ?, ?, ?)", rows)
    define_implied(connection, "face", (face.attributes for _, _, face in faces if face.attributes))


def define_implied(connection: sqlite3.Connection, holder: Holder, all_values: Iterable[Values]) -> None:
    """An attribute that has no definition yet gets one from a value."""
    examples = {name: value for values in all_values for name, value in values.items()}
    if examples:
        rows = [attribute_row(Attribute.implied_by(name, holder, value)) for name, value in examples.items()]
        connection.executemany("INSERT OR IGNORE INTO attribute VALUES (?, ?, ?, ?, ?, ?)", rows)


def scheme_by_id(read: Read, scheme_id: int) -> Scheme:
    if scheme_id not in _schemes:
        _schemes[scheme_id] = scheme_from(read("SELECT json FROM scheme WHERE id = ?", scheme_id)[0][0])
    return _schemes[scheme_id]


def values_text(values: Values) -> str | None:
    try:
        return json.dumps(values, separators=(",", ":"), allow_nan=False) if values else None
    except (TypeError, ValueError) as error:
        raise EyelineError("An attribute's value must be text, a finite number, True or False.") from error


def values_from(text: str | None) -> Values:
    return json.loads(text) if text else {}


def face_row(layer_id: int, image_id: int, face: Face, null: float | None = None) -> Row:
    """Without its points. Numbers become plain, as SQLite would store NumPy's float32 as a blob."""
    right, left = face.right_eye, face.left_eye
    return (
        layer_id,
        image_id,
        face.id,
        float(face.x),
        float(face.y),
        float(face.size),
        1 if face.own_box else 0,
        *((float(right.x), float(right.y), 1 if right.visible else 0) if right else (null, null, null)),
        *((float(left.x), float(left.y), 1 if left.visible else 0) if left else (null, null, null)),
        null if face.roll is None else float(face.roll),
        null if face.yaw is None else float(face.yaw),
        null if face.pitch is None else float(face.pitch),
        null if face.confidence is None else float(face.confidence),
        face.person,
        1 if face.ignored else 0,
        face.note,
        _source_text(face.eyes_source) if face.eyes_source else null,
        _source_text(face.pose_source) if face.pose_source else null,
        values_text(face.attributes) if face.attributes else null,
    )


def face_from(row: Row, points: Points | None) -> Face:
    face = Face(
        id=row[2],
        x=row[3],
        y=row[4],
        size=row[5],
        own_box=bool(row[6]),
        right_eye=None if row[7] is None else Eye(row[7], row[8], bool(row[9])),
        left_eye=None if row[10] is None else Eye(row[10], row[11], bool(row[12])),
        roll=row[13],
        yaw=row[14],
        pitch=row[15],
        confidence=row[16],
        person=row[17],
        ignored=bool(row[18]),
        note=row[19],
        eyes_source=row[20] and _parse_source(row[20]),
        pose_source=row[21] and _parse_source(row[21]),
        points=points,
        attributes=values_from(row[22]),
    )
    return face if face.roll == row[13] or row[13] is None else face.with_roll(row[13])
