"""Points in a table: `NAME_x`, `NAME_y` and perhaps `NAME_hidden` for each."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from math import nan
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from eyeline.core.face import SIDES
from eyeline.core.formats.annotation_files import MAX_COORDINATE
from eyeline.core.formats.details import DECIMALS, ESCAPE, flag
from eyeline.core.formats.points.landmarks import SENTINELS
from eyeline.core.formats.tables.sheets import from_text
from eyeline.core.formats.tables.units import PLACE_UNITS, heading_of
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES, Scheme

NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}  # what an empty cell may say

PLACEHOLDERS = "placeholders such as -1, which stand for no value"
_NAMED = re.compile(r"(?P<name>.+)[_ .-](?P<part>x|y|hidden|w|width)", re.IGNORECASE | re.DOTALL)
_NUMBERED = re.compile(r"(?P<part>x|y)_?(?P<name>[0-9]+)", re.IGNORECASE)
_COORDINATE = re.compile(r"\W*[0-9]{1,7}(?![0-9])")
_FEWEST_NUMBERED = 5  # fewer, as in x1, y1, x2, y2, are a box's corners
_SEPARATOR = "\x1f"


class PointPlaces(NamedTuple):
    """The numbers of a point's columns."""

    x: int
    y: int
    hidden: int | None


def columns_of_points(
    header: Sequence[str], used: Collection[int], sample: Sequence[Sequence[str]] = ()
) -> dict[str, PointPlaces]:
    """By name. A pair with a width beside it is a box, and one needs a coordinate in the sample rows."""
    named: dict[str, dict[str, int]] = defaultdict(dict)
    numbered: dict[str, dict[str, int]] = defaultdict(dict)
    for at, cell in enumerate(map(from_text, header)):
        bare, unit = heading_of(cell)
        if at not in used and not cell.startswith(ESCAPE) and (not unit or unit in PLACE_UNITS):
            for pattern, found in ((_NAMED, named), (_NUMBERED, numbered)):
                if match := pattern.fullmatch(bare):
                    found[match["name"]].setdefault(match["part"].lower(), at)
    points = {}
    for name, parts in (named | (numbered if len(numbered) >= _FEWEST_NUMBERED else {})).items():
        if parts.keys() - {"hidden"} == {"x", "y"}:
            cells = {"".join(row[parts["x"] : parts["x"] + 1]).strip().lower() for row in sample} - NOTHING
            if not cells or any(map(_COORDINATE.match, cells)):
                points[name] = PointPlaces(parts["x"], parts["y"], parts.get("hidden"))
    return points


def is_placeholder(xy: Floats) -> NDArray[np.bool_]:
    same: NDArray[np.bool_] = xy[:, 0] == xy[:, 1]
    return same & np.isin(xy[:, 0], SENTINELS) if same.any() else same


class PointColumns:
    """Reads the points of a table's rows."""

    def __init__(self, points: dict[str, PointPlaces]) -> None:
        self.points, self.names = points, list(points)
        self._hideable = [at for at, point in enumerate(points.values()) if point.hidden is not None]
        self.places = [at for point in points.values() for at in point[:2]]
        self.places += [point.hidden for point in points.values() if point.hidden is not None]
        self._cells = itemgetter(*self.places) if points else None

    def pack(self, row: list[str]) -> str:
        """A row's cells as one text, which takes a tenth of their memory. Empty if they all are."""
        text = _SEPARATOR.join(self._cells(row)) if self._cells else ""
        return text if len(text) >= len(self.places) else ""

    def unpack(self, packed: str) -> list[str]:
        return packed.split(_SEPARATOR) if packed else [""] * len(self.places)

    def read(
        self, packed: str, number: Callable[[str, str], float], decimal_marks: list[str]
    ) -> tuple[Floats, NDArray[np.uint8]]:
        """The places, with NaN for an absent point, and the states."""
        cells, count = self.unpack(packed), 2 * len(self.names)
        states = np.full(len(self.names), VISIBLE, np.uint8)
        if any(flags := cells[count:]):
            for at, cell in zip(self._hideable, flags, strict=True):
                if cell and cell.strip().lower() not in NOTHING and flag(cell, f"{self.names[at]}_hidden"):
                    states[at] = HIDDEN
        if decimal_marks == ["."]:
            with suppress(ValueError):  # the usual row is whole and plain
                values = np.array(cells[:count], float)
                if (np.abs(values) <= MAX_COORDINATE).all():
                    return values.reshape(-1, 2), states
        xy = np.array(
            [
                nan
                if cell.strip().lower() in NOTHING
                else number(cell, f"{self.names[at // 2]}_{'xy'[at % 2]}")
                for at, cell in enumerate(cells[:count])
            ]
        ).reshape(-1, 2)
        if halves := np.flatnonzero(np.isnan(xy).sum(axis=1) == 1).tolist():
            raise ValueError(f"{self.names[halves[0]]} has only one of x and y")
        return xy, states


def point_header(scheme: Scheme) -> tuple[list[int], list[str]]:
    """The places of the points that the eyes' own columns do not hold, and the names of their columns."""
    eyes = {(f"{side}_eye", scheme.eye(side)) for side in SIDES}
    places = [at for at, name in enumerate(scheme.names) if (name, (at,)) not in eyes]
    names = (
        f"{name}_point" if name in EYES.names else name for name in map(scheme.names.__getitem__, places)
    )
    return places, [f"{name}_{part}" for name in names for part in ("x", "y", "hidden")]


def point_cells(points: Points, places: list[int]) -> list[str]:
    values: list[float | None] = [None] * (3 * len(places))
    values[0::3], values[1::3] = (points.xy[places].round(DECIMALS) + 0.0).T.tolist()
    for at in np.flatnonzero(points.states[places] == HIDDEN).tolist():
        values[3 * at + 2] = 1
    return orjson.dumps(values).decode()[1:-1].replace("null", "").split(",")  # it writes NaN as null
