"""Whether a table's angles that state no unit are degrees or radians."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from math import degrees

from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import SENTINELS
from eyeline.core.formats.tables.columns import EYE_COLUMNS
from eyeline.core.geometry.plane import slope, wrap

_FEWEST_TO_DOUBT = 8  # angles, all of which are small enough to be radians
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


def check_angles(
    context: ImportContext, names: Collection[str], rows: Sequence[Cells], number: Number
) -> None:
    """These columns are read as degrees. Stop, or for a few values warn, if they all could be radians."""
    angles: dict[str, list[float]] = {name: [] for name in names}
    for name in sorted(names, key="roll".__eq__):
        for cells in rows:
            with suppress(ValueError, KeyError):
                if 3.15 < abs(angle := number(cells[name], name)) <= 360:
                    if name != "roll":
                        return
                    angles[name] = []  # a roll is often worked out apart, so it says nothing of the others
                    break
                if name != "roll" or ("size" in cells and not all(map(cells.get, EYE_COLUMNS))):
                    angles[name].append(angle)  # two eyes decide the roll
    if count := sum(bool(angle % 1) for each in angles.values() for angle in each):
        reason = 'its angles may be radians. End their columns\' names with "(rad)" or "(deg)"'
        if count >= _FEWEST_TO_DOUBT:
            raise FormatError(context.file, f"{reason}.")
        context.warn(f"{reason}. They were read as degrees")
