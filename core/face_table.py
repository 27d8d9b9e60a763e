"""Faces as columns of arrays, so that a figure over 100,000 of them is one NumPy call."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import Face, Source
from eyeline.core.store import schema

Column = NDArray[Any]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Table = dict[str, Column]
"""Columns of one length, in order of the `image` column. NaN stands for what a face lacks."""

ANGLES = ("roll", "yaw", "pitch")
EYE_COLUMNS = ("right_x", "right_y", "left_x", "left_y")

_STORED = (
    *("layer", "image", "id", "x", "y", "size", "own_box"),
    *("right_x", "right_y", "right_visible", "left_x", "left_y", "left_visible"),
    *(*ANGLES, "confidence", "person", "ignored", "note", "eyes_source", "pose_source"),
)


def face_table(rows: Sequence[schema.Row]) -> Table:
    """From rows of the store's face table. Eyes are kept only where both are visible."""
    stored = dict(zip(_STORED, zip(*rows, strict=True) if rows else [()] * len(_STORED), strict=True))
    table: Table = {"image": np.array(stored["image"], np.int64), "id": np.array(stored["id"], object)}
    for name in ("x", "y", "size", *EYE_COLUMNS, *ANGLES, "confidence"):
        table[name] = np.array(stored[name], float)
    for name in ("own_box", "ignored"):
        table[name] = np.array(stored[name], bool)
    visible = np.array(stored["right_visible"], bool) & np.array(stored["left_visible"], bool)
    for name in EYE_COLUMNS:
        table[name][~visible] = np.nan
    sources = stored["eyes_source"], stored["pose_source"]
    table["assisted"] = np.array(list(map(_is_assisted, *sources)), bool)
    table["pose_assisted"] = np.array(list(map(_is_assisted, *reversed(sources))), bool)
    table["roll_assisted"] = np.where(visible, table["assisted"], table["pose_assisted"])
    return table


def table_of(faces_by_image: Iterable[Iterable[Face]]) -> Table:
    """Images are numbered from 0."""
    numbered = enumerate(faces_by_image)
    return face_table([schema.face_row(0, image, face) for image, faces in numbered for face in faces])


def take(table: Table, rows: Mask | Rows | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def joined(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def replace_images(table: Table, image_ids: Column, fresh: Table) -> Table:
    """A new table in which the rows of these images, given in order, are those of `fresh`."""
    starts, ends = (np.searchsorted(table["image"], image_ids, side) for side in ("left", "right"))
    if np.array_equal(starts[1:], ends[:-1]):
        span = slice(starts[0], ends[-1])
        return {name: _spliced(column, span, fresh[name]) for name, column in table.items()}
    kept = np.flatnonzero(~np.isin(table["image"], image_ids))
    order = np.insert(
        kept,
        np.searchsorted(table["image"][kept], fresh["image"]),
        len(table["image"]) + np.arange(len(fresh["image"])),
    )
    return take(joined([table, fresh]), order)


def _spliced(column: Column, span: slice, fresh: Column) -> Column:
    # Moving an eye leaves most columns as they were, and tables are never changed in place.
    if np.array_equal(column[span], fresh, equal_nan=column.dtype.kind == "f"):
        return column
    return np.concatenate([column[: span.start], fresh, column[span.stop :]])


@lru_cache(maxsize=256)
def _is_assisted(source: str | None, otherwise: str | None) -> bool:
    text = source or otherwise
    return bool(text and not Source.parse(text).is_independent)
