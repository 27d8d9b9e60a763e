"""The steps that bring a released project file to the present version. A released step never changes."""

import sqlite3
from collections.abc import Callable


def _from_version_1(connection: sqlite3.Connection) -> None:
    """With no status time, every file counts as changed, so the next scan identifies its picture."""
    for statement in (
        "ALTER TABLE media ADD COLUMN changed INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE media ADD COLUMN picture TEXT",
        "ALTER TABLE media ADD COLUMN revision INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE media ADD COLUMN is_new INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE marks ADD COLUMN made_on TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX marks_unconfirmed ON marks (layer) WHERE review",
        "ALTER TABLE image ADD COLUMN attributes TEXT",
        "ALTER TABLE face ADD COLUMN attributes TEXT",
        "ALTER TABLE layer ADD COLUMN scheme TEXT NOT NULL DEFAULT ''",
        """CREATE TABLE points (
            layer INTEGER NOT NULL, image INTEGER NOT NULL, id TEXT NOT NULL, scheme INTEGER NOT NULL,
            packed BLOB NOT NULL, PRIMARY KEY (layer, image, id),
            FOREIGN KEY (layer, image, id) REFERENCES face ON DELETE CASCADE)""",
        "CREATE TABLE scheme (id INTEGER PRIMARY KEY, json TEXT NOT NULL)",
        """CREATE TABLE attribute (
            name TEXT NOT NULL UNIQUE, holder TEXT NOT NULL, kind TEXT NOT NULL, choices TEXT NOT NULL,
            shortcut TEXT NOT NULL, people TEXT NOT NULL)""",
        "CREATE TABLE setting (name TEXT PRIMARY KEY, value NOT NULL)",
    ):
        connection.execute(statement)


def _from_version_2(connection: sqlite3.Connection) -> None:
    """The models that users had trained until then do not say on which pictures."""
    connection.execute("ALTER TABLE marks ADD COLUMN training INTEGER NOT NULL DEFAULT 0")
    connection.execute(
        """UPDATE marks SET training = 2 WHERE done AND layer IN (
           SELECT id FROM layer WHERE estimator = 'rvm-tree'
           AND json_extract(parameters, '$.model') NOT IN ('shipped', ''))"""
    )


STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {1: _from_version_1, 2: _from_version_2}


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Call it in a transaction, so that a failure leaves the file as it was."""
    while (version := version_of(connection)) in STEPS:
        STEPS[version](connection)
        connection.execute(f"PRAGMA user_version = {version + 1}")
