"""The kinds of error that can be plotted, listed and compared."""

from typing import NamedTuple


class Measure(NamedTuple):
    name: str
    column: str  # in the table of pairs
    unit: str  # written straight after a number
    signed: bool
    far_off: float  # an error that is plainly wrong, where a plot has nothing else to go by

    @property
    def title(self) -> str:
        return f"{self.name.capitalize()} error"

    def text(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}z.{2 if self.unit == '°' else 3}f}{self.unit}"


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("roll", "roll_error", "°", True, 10.0),
        Measure("yaw", "yaw_error", "°", True, 20.0),
        Measure("pitch", "pitch_error", "°", True, 20.0),
        Measure("eye", "eye_error", " IPD", False, 0.25),
        Measure("geodesic", "geodesic", "°", False, 20.0),
    )
}
ROLL = MEASURES["roll"]
