"""The tables of a project file, and how records map to their rows."""

import json
from functools import lru_cache
from typing import Any

from eyeline.core.face import Eye, Face, Source
from eyeline.core.store.records import TRUTH, Layer, Marks

APPLICATION_ID = 0x4559454C  # "EYEL"
VERSION = 2

Row = tuple[Any, ...]

TABLES = (
    # Rows of media and image are never deleted: labels and undo steps outlive a missing file.
    # `frames` is NULL for a still, and 0 for a video that has not been counted.
    # `is_new` marks a file that was opened before a scan could tell whether it is another, moved.
    """CREATE TABLE media (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL, missing INTEGER NOT NULL DEFAULT 0,
        bytes INTEGER NOT NULL, modified INTEGER NOT NULL, fingerprint TEXT,
        frames INTEGER, cut_off INTEGER NOT NULL DEFAULT 0,
        changed INTEGER NOT NULL DEFAULT 0, picture TEXT, revision INTEGER NOT NULL DEFAULT 0,
        is_new INTEGER NOT NULL DEFAULT 0)""",
    "CREATE UNIQUE INDEX media_path ON media (path) WHERE NOT missing",
    "CREATE INDEX media_missing ON media (path) WHERE missing",
    "CREATE TABLE image (id INTEGER PRIMARY KEY, media INTEGER NOT NULL REFERENCES media, frame INTEGER)",
    "CREATE UNIQUE INDEX image_frame ON image (media, frame)",
    """CREATE TABLE layer (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, is_run INTEGER NOT NULL,
        estimator TEXT NOT NULL, parameters TEXT NOT NULL, version TEXT NOT NULL,
        created REAL NOT NULL DEFAULT (julianday('now')))""",
    """CREATE TABLE marks (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        done INTEGER NOT NULL DEFAULT 0, flagged INTEGER NOT NULL DEFAULT 0,
        review INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT '',
        rejected TEXT NOT NULL DEFAULT '', made_on TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (layer, image)) WITHOUT ROWID""",
    "CREATE INDEX marks_unconfirmed ON marks (layer) WHERE review",
    """CREATE TABLE face (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        id TEXT NOT NULL, x REAL NOT NULL, y REAL NOT NULL, size REAL NOT NULL, own_box INTEGER NOT NULL,
        right_x REAL, right_y REAL, right_visible INTEGER, left_x REAL, left_y REAL, left_visible INTEGER,
        roll REAL, yaw REAL, pitch REAL, confidence REAL,
        person TEXT NOT NULL, ignored INTEGER NOT NULL, note TEXT NOT NULL,
        eyes_source TEXT, pose_source TEXT,
        PRIMARY KEY (layer, image, id)) WITHOUT ROWID""",
    """CREATE TABLE trace (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        seconds REAL NOT NULL, zlib_json BLOB NOT NULL, PRIMARY KEY (layer, image))""",
    "CREATE TABLE setting (name TEXT PRIMARY KEY, value NOT NULL)",
    f"""INSERT INTO layer (id, name, is_run, estimator, parameters, version)
        VALUES (1, '{TRUTH}', 0, '', '{{}}', '')""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)

PUT_FACE = f"INSERT OR REPLACE INTO face VALUES ({', '.join('?' * 22)})"
PUT_MARKS = "INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a list of ids as one argument

_NO_EYE = (None, None, None)
_parse_source = lru_cache(maxsize=256)(Source.parse)


def face_row(layer_id: int, image_id: int, face: Face) -> Row:
    def real(value: float | None) -> float | None:
        # SQLite would store NumPy's float32 as a blob.
        return None if value is None else float(value)

    right, left = (
        (float(eye.x), float(eye.y), bool(eye.visible)) if eye else _NO_EYE
        for eye in (face.right_eye, face.left_eye)
    )
    return (
        *(layer_id, image_id, face.id, float(face.x), float(face.y), float(face.size), bool(face.own_box)),
        *right,
        *left,
        *(real(face.roll), real(face.yaw), real(face.pitch), real(face.confidence)),
        *(face.person, bool(face.ignored), face.note),
        *(face.eyes_source and str(face.eyes_source), face.pose_source and str(face.pose_source)),
    )


def face_from(row: Row) -> Face:
    return Face(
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
    )


def marks_from(row: Row) -> Marks:
    return Marks(bool(row[2]), bool(row[3]), bool(row[4]), *row[5:])


def layer_row(layer: Layer) -> Row:
    return layer.id, layer.name, layer.is_run, layer.estimator, json.dumps(layer.parameters), layer.version


def layer_from(row: Row) -> Layer:
    return Layer(
        id=row[0],
        name=row[1],
        is_run=bool(row[2]),
        estimator=row[3],
        parameters=json.loads(row[4]),
        version=row[5],
    )
