"""Faces as columns of arrays, so that a figure over 100,000 of them is one NumPy call."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import ANGLES, BORROWED, Face, Source
from eyeline.core.points import ABSENT, HIDDEN, UNTOUCHED, VISIBLE, Points
from eyeline.core.scheme import Scheme

Column = NDArray[Any]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Table = dict[str, Column]
"""Columns of one length, in order of the `image` column. NaN stands for what a face lacks."""

EYE_COLUMNS = ("right_x", "right_y", "left_x", "left_y")
FIELDS = (
    *("image", "id", "x", "y", "size", "own_box"),
    *("right_x", "right_y", "right_visible", "left_x", "left_y", "left_visible"),
    *(*ANGLES, "confidence", "ignored", "eyes_source", "pose_source", "person", "note"),
)
_NO_EYE = (None, None, False)


def face_table(
    rows: Sequence[tuple[Any, ...]], scheme: Scheme | None = None, points: Sequence[Points | None] = ()
) -> Table:
    """From rows of FIELDS. `ipd` is known only where both eyes are visible.

    With a scheme, `points` has x + iy for each of its points and then for the two eyes. So has `states`.
    """
    given = dict(zip(FIELDS, zip(*rows, strict=True) if rows else [()] * len(FIELDS), strict=True))
    table: Table = {"image": np.array(given["image"], np.int64), "id": np.array(given["id"], object)}
    table["person"] = np.array(given["person"], object)
    table["borrowed"] = np.zeros(len(rows), bool)
    if any(given["note"]):
        table["borrowed"][:] = [note.endswith(BORROWED) for note in given["note"]]
    for name in ("x", "y", "size", *EYE_COLUMNS, *ANGLES, "confidence"):
        table[name] = np.array(given[name], float)
    for name in ("own_box", "ignored"):
        table[name] = np.array(given[name], bool)
    if scheme:
        table |= _point_columns(scheme, points)
        for place, side in ((-2, "right"), (-1, "left")):
            table["points"][:, place] = eye = table[f"{side}_x"] + 1j * table[f"{side}_y"]
            is_visible = np.array(given[f"{side}_visible"], bool)
            table["states"][:, place] = np.select([np.isnan(eye), is_visible], [ABSENT, VISIBLE], HIDDEN)
    visible = np.array(given["right_visible"], bool) & np.array(given["left_visible"], bool)
    apart = np.hypot(table["left_x"] - table["right_x"], table["left_y"] - table["right_y"])
    table["ipd"] = np.where(visible, apart, np.nan)
    sources = given["eyes_source"], given["pose_source"]
    table["assisted"] = np.array(list(map(_is_assisted, *sources)), bool)
    table["pose_assisted"] = np.array(list(map(_is_assisted, *reversed(sources))), bool)
    table["roll_assisted"] = np.where(visible, table["assisted"], table["pose_assisted"])
    return table


def _point_columns(scheme: Scheme, points: Sequence[Points | None]) -> Table:
    xy = np.full((len(points), len(scheme) + 2), np.nan, complex)
    states = np.full(xy.shape, ABSENT, np.uint8)
    by_scheme: dict[Scheme, dict[int, bytes]] = {}
    for row, each in enumerate(points):
        if each:
            by_scheme.setdefault(each.scheme, {})[row] = each.packed
    for own, packed in by_scheme.items():
        records = np.frombuffer(
            b"".join(packed.values()), [("xy", "<c16", (len(own),)), ("states", "u1", (len(own),))]
        )
        places = np.array(scheme.places_in(own))
        cells, sources = np.ix_(np.array(list(packed)), np.flatnonzero(places >= 0)), places[places >= 0]
        xy[cells], states[cells] = records["xy"][:, sources], records["states"][:, sources]
    is_untouched = states >= UNTOUCHED  # a mean shape put it there, so it is no label
    xy[is_untouched], states[is_untouched] = np.nan, ABSENT
    return {"points": xy, "states": states}


def table_of(faces_by_image: Sequence[Sequence[Face]], scheme: Scheme | None = None) -> Table:
    """Images are numbered from 0."""
    rows = [
        (
            *(image, face.id, face.x, face.y, face.size, face.own_box),
            *(*(face.right_eye or _NO_EYE), *(face.left_eye or _NO_EYE)),
            *(face.roll, face.yaw, face.pitch, face.confidence, face.ignored),
            *(str(face.eyes_source or ""), str(face.pose_source or ""), face.person, face.note),
        )
        for image, faces in enumerate(faces_by_image)
        for face in faces
    ]
    return face_table(
        rows, scheme, [face.points for faces in faces_by_image for face in faces] if scheme else ()
    )


def rolls_like(labels: Table, others: Table) -> Column:
    """The others' rolls, row by row. Beside a profile that was accepted without its pose, their tilts."""
    rolls = others["roll"].copy()
    only_leans = labels["assisted"] & np.isnan(labels["yaw"]) & np.isnan(labels["ipd"])
    for row in np.flatnonzero(only_leans & ~np.isnan(rolls + others["yaw"] + others["pitch"])).tolist():
        rolls[row] = Face(x=0, y=0, size=1, **{name: others[name][row] for name in ANGLES}).tilt
    return rolls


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
