"""The kinds of error that can be plotted, listed and compared."""

import math
from typing import NamedTuple


class Measure(NamedTuple):
    name: str
    column: str  # in the table of pairs
    unit: str  # written straight after a number
    signed: bool
    far_off: float  # an error that is plainly wrong, where a plot has nothing else to go by
    scale: float = 1.0  # of the column, against figures: percent is 100

    @property
    def title(self) -> str:
        return f"{self.name.capitalize()} error"

    def text(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}z.{3 if self.unit == ' IPD' else 2}f}{self.unit}"


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("roll", "roll_error", "°", True, 10.0),
        Measure("yaw", "yaw_error", "°", True, 20.0),
        Measure("pitch", "pitch_error", "°", True, 20.0),
        Measure("eye", "eye_error", " IPD", False, 0.25),
        Measure("geodesic", "geodesic", "°", False, 20.0),
        Measure("point", "nme", "%", False, 10.0, 100.0),
    )
}
ROLL, YAW, GEODESIC, POINT = (MEASURES[name] for name in ("roll", "yaw", "geodesic", "point"))


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))
