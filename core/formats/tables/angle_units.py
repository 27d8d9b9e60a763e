"""Whether a table's angles that state no unit are degrees or radians."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from math import degrees

from eyeline.core.formats.points.landmarks import SENTINELS
from eyeline.core.formats.tables.columns import EYE_COLUMNS
from eyeline.core.geometry.plane import slope, wrap

_HALF_TURN = 3.15  # in radians, rounded up
_AGREES_WITHIN = 0.5  # degrees

Cells = Mapping[str, str]
Number = Callable[[str, str], float]


def roll_unit(rows: Iterable[Cells], number: Number) -> str:
    """The unit in which most rolls agree with their rows' eyes, if any does."""
    votes = []
    for cells in rows:
        with suppress(ValueError, KeyError):
            roll, *eyes = (number(cells[name], name) for name in ("roll", *EYE_COLUMNS))
            if any(eyes[at] == eyes[at + 1] and eyes[at] in SENTINELS for at in (0, 2)):
                continue
            of_eyes = slope((eyes[0], eyes[1]), (eyes[2], eyes[3]))
            readings = {"degrees": roll, "radians": degrees(roll)}
            fitting = [
                unit for unit, angle in readings.items() if abs(wrap(angle - of_eyes)) < _AGREES_WITHIN
            ]
            if len(fitting) < 2:
                votes.append("".join(fitting))
    return next((unit for unit in ("degrees", "radians") if 2 * votes.count(unit) > len(votes)), "")


def count_maybe_radians(names: Collection[str], rows: Sequence[Cells], number: Number) -> int:
    """How many angles in these columns have a fraction, if all lie within ±π or else from 0 to 2π."""
    count = 0
    for name in sorted(names, key="roll".__eq__):
        angles, low, high = [], 0.0, 0.0
        for cells in rows:
            with suppress(ValueError, KeyError):
                if abs(angle := number(cells[name], name)) <= 360:
                    low, high = min(low, angle), max(high, angle)
                    if low < -_HALF_TURN or high > (_HALF_TURN if low else 2 * _HALF_TURN):
                        # A roll is often worked out apart, so it says nothing of the others.
                        return count if name == "roll" else 0
                    if name != "roll" or not all(map(cells.get, EYE_COLUMNS)):  # two eyes decide the roll
                        angles.append(angle)
        count += sum(bool(angle % 1) for angle in angles)
    return count
