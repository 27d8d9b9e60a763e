"""The tables of a project file, and how records map to their rows."""

import json
from functools import lru_cache
from typing import Any

from eyeline.core.attributes import Attribute, Kind
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.store.records import TRUTH, Layer, Marks, Training

APPLICATION_ID = 0x4559454C  # "EYEL"
VERSION = 3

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
    """CREATE TABLE image (
        id INTEGER PRIMARY KEY, media INTEGER NOT NULL REFERENCES media, frame INTEGER, attributes TEXT)""",
    "CREATE UNIQUE INDEX image_frame ON image (media, frame)",
    """CREATE TABLE layer (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, is_run INTEGER NOT NULL,
        estimator TEXT NOT NULL, parameters TEXT NOT NULL, version TEXT NOT NULL,
        created REAL NOT NULL DEFAULT (julianday('now')), scheme TEXT NOT NULL DEFAULT '')""",
    """CREATE TABLE marks (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        done INTEGER NOT NULL DEFAULT 0, flagged INTEGER NOT NULL DEFAULT 0,
        review INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT '',
        rejected TEXT NOT NULL DEFAULT '', made_on TEXT NOT NULL DEFAULT '',
        training INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (layer, image)) WITHOUT ROWID""",
    "CREATE INDEX marks_unconfirmed ON marks (layer) WHERE review",
    """CREATE TABLE face (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        id TEXT NOT NULL, x REAL NOT NULL, y REAL NOT NULL, size REAL NOT NULL, own_box INTEGER NOT NULL,
        right_x REAL, right_y REAL, right_visible INTEGER, left_x REAL, left_y REAL, left_visible INTEGER,
        roll REAL, yaw REAL, pitch REAL, confidence REAL,
        person TEXT NOT NULL, ignored INTEGER NOT NULL, note TEXT NOT NULL,
        eyes_source TEXT, pose_source TEXT, attributes TEXT,
        PRIMARY KEY (layer, image, id)) WITHOUT ROWID""",
    # A face keeps the scheme that its points were made in, whatever its layer's becomes.
    """CREATE TABLE points (
        layer INTEGER NOT NULL, image INTEGER NOT NULL, id TEXT NOT NULL, scheme INTEGER NOT NULL,
        packed BLOB NOT NULL, PRIMARY KEY (layer, image, id),
        FOREIGN KEY (layer, image, id) REFERENCES face ON DELETE CASCADE)""",
    "CREATE TABLE scheme (id INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    """CREATE TABLE attribute (
        name TEXT NOT NULL UNIQUE, holder TEXT NOT NULL, kind TEXT NOT NULL, choices TEXT NOT NULL,
        shortcut TEXT NOT NULL, people TEXT NOT NULL)""",
    """CREATE TABLE trace (
        layer INTEGER NOT NULL REFERENCES layer ON DELETE CASCADE, image INTEGER NOT NULL REFERENCES image,
        seconds REAL NOT NULL, zlib_json BLOB NOT NULL, PRIMARY KEY (layer, image))""",
    "CREATE TABLE setting (name TEXT PRIMARY KEY, value NOT NULL)",
    f"""INSERT INTO layer (id, name, is_run, estimator, parameters, version)
        VALUES (1, '{TRUTH}', 0, '', '{{}}', '')""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)

PUT_MARKS = "INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a list of ids as one argument


def marks_from(row: Row) -> Marks:
    return Marks(bool(row[2]), bool(row[3]), bool(row[4]), row[5], row[6], row[7], row[8], Training(row[9]))


def layer_row(layer: Layer) -> Row:
    parameters, scheme = json.dumps(layer.parameters), scheme_text(layer.scheme)
    return (
        layer.id,
        layer.name,
        layer.is_run,
        layer.estimator,
        parameters,
        layer.version,
        layer.created,
        scheme,
    )


def layer_from(row: Row) -> Layer:
    return Layer(
        id=row[0],
        name=row[1],
        is_run=bool(row[2]),
        estimator=row[3],
        parameters=json.loads(row[4]),
        version=row[5],
        created=row[6],
        scheme=scheme_from(row[7]),
    )


def scheme_text(scheme: Scheme) -> str:
    return "" if scheme == EYES else json.dumps(scheme.as_dict())


@lru_cache(maxsize=64)
def scheme_from(text: str) -> Scheme:
    return Scheme.from_dict(json.loads(text)) if text else EYES


def attribute_row(attribute: Attribute) -> Row:
    return (
        attribute.name,
        attribute.holder,
        attribute.kind.value,
        json.dumps(attribute.choices),
        attribute.shortcut,
        attribute.people,
    )


def attribute_from(row: Row) -> Attribute:
    return Attribute(row[0], row[1], Kind(row[2]), tuple(json.loads(row[3])), row[4], row[5])
