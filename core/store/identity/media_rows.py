"""Reading the media table."""

import os
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from eyeline.core.files.stamps import Stamp
from eyeline.core.store.database import Database
from eyeline.core.store.identity.content import Content
from eyeline.core.store.identity.move_labels import LABELLED_IMAGES
from eyeline.core.store.schema import AMONG, Row

MEDIA = "SELECT id, path, missing, bytes, modified, changed, fingerprint, picture, is_new FROM media"


class Known(NamedTuple):
    """A picture that the project knows, and the file that last held it."""

    id: int
    path: str
    missing: bool
    stamp: Stamp
    content: Content


def known_from(row: Row) -> Known:
    content = Content.of_row(row[3], *row[6:8])
    return Known(row[0], os.fsdecode(row[1]), bool(row[2]), Stamp(*row[3:6]), content)


def known_media(database: Database, condition: str, *arguments: object) -> list[Known]:
    return [known_from(row) for row in database.read(f"{MEDIA} WHERE {condition}", *arguments)]


def media_by_image(database: Database, image_ids: Collection[int]) -> dict[int, Known]:
    owners: dict[int, int] = dict(
        database.read(f"SELECT id, media FROM image WHERE id {AMONG}", list(image_ids))
    )
    rows = {row.id: row for row in known_media(database, f"id {AMONG}", list(set(owners.values())))}
    return {image_id: rows[media_id] for image_id, media_id in owners.items()}


def labelled_media(database: Database) -> set[int]:
    return database.values(f"SELECT media FROM image WHERE id IN ({LABELLED_IMAGES})")


def awaited_pictures(database: Database) -> dict[Known, list[Content]]:
    """Each picture that unconfirmed labels were made on, with the views of it that they have."""
    rows = database.read(
        """SELECT DISTINCT media.id, path, made_on FROM marks JOIN image ON image.id = marks.image
           JOIN media ON media.id = image.media WHERE review AND made_on != ''"""
    )
    views = defaultdict(list)
    for id_, path, text in rows:
        content = Content.parse(text)
        views[id_, path, content.picture.digest if content.picture else content.fingerprint].append(content)
    return {
        Known(key[0], os.fsdecode(key[1]), True, Stamp(0, 0), each[0]): each for key, each in views.items()
    }
