"""A face, as a label or as an estimate. Eyes are named from the subject's side."""

import itertools
import math
import secrets
import time
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.geometry.plane import Floats, Point, midpoint, offset, slope, transform_point, wrap

SIZE_PER_IPD = 2.56
CENTRE_BELOW_EYES = 0.19  # of the size

Side = Literal["right", "left"]
ANGLES = ("roll", "yaw", "pitch")
SIDES: tuple[Side, Side] = ("right", "left")

_serial = itertools.count(time.time_ns())
_process_tag = secrets.token_hex(3)


def new_face_id() -> str:
    """Ids sort by age, so a face keeps its place among the others through undo and reopening."""
    return f"{next(_serial):016x}{_process_tag}"


class Origin(StrEnum):
    CLICKED = "clicked"
    IMPORTED = "imported"
    TRACKED = "tracked"
    ACCEPTED = "accepted"


class Source(NamedTuple):
    """Where a label came from. `estimator` names the one whose proposal was accepted."""

    origin: Origin
    estimator: str = ""
    edited: bool = False

    def __str__(self) -> str:
        return self.origin + (f":{self.estimator}" if self.estimator else "") + "+edited" * self.edited

    @staticmethod
    def parse(text: str) -> "Source":
        """The inverse of `str`, such as `accepted:eyenet+edited`. Raises ValueError for other text."""
        origin, _, estimator = text.removesuffix("+edited").partition(":")
        return Source(Origin(origin), estimator, text.endswith("+edited"))

    @property
    def is_independent(self) -> bool:
        """Whether an estimator may be graded on it."""
        return self.origin in (Origin.CLICKED, Origin.IMPORTED)

    @property
    def in_words(self) -> str:
        return (
            self.origin.capitalize()
            + f" from {self.estimator}" * bool(self.estimator)
            + ", edited" * self.edited
        )

    def after_edit(self) -> "Source":
        return self if self.origin is Origin.CLICKED else self._replace(edited=True)


CLICKED = Source(Origin.CLICKED)
IMPORTED = Source(Origin.IMPORTED)


class Eye(NamedTuple):
    x: float
    y: float
    visible: bool = True

    @property
    def point(self) -> Point:
        return self.x, self.y


@dataclass(frozen=True, slots=True, kw_only=True)
class Face:
    """Give two eyes, or `x`, `y` and `size`, or both.

    Two eyes decide the centre and size unless `own_box` is set, and two visible eyes decide the roll.
    The size runs from forehead to chin, in pixels. Estimates have no sources.
    """

    id: str = field(default_factory=new_face_id)
    x: float = math.nan
    y: float = math.nan
    size: float = math.nan
    own_box: bool = False
    right_eye: Eye | None = None
    left_eye: Eye | None = None
    roll: float | None = None
    yaw: float | None = None
    pitch: float | None = None
    confidence: float | None = None
    person: str = ""
    ignored: bool = False
    note: str = ""
    eyes_source: Source | None = None
    pose_source: Source | None = None

    def __post_init__(self) -> None:
        derive = object.__setattr__
        right, left = self.right_eye, self.left_eye
        if right and left:
            eye_line = slope(right.point, left.point)
            if self.roll is None or (right.visible and left.visible):
                derive(self, "roll", eye_line)
            if not self.own_box:
                size = SIZE_PER_IPD * math.dist(right.point, left.point)
                x, y = offset(midpoint(right.point, left.point), eye_line, down=CENTRE_BELOW_EYES * size)
                derive(self, "size", size)
                derive(self, "x", x)
                derive(self, "y", y)
            if right.point == left.point and right.visible and left.visible:
                raise EyelineError("A face's two eyes cannot be at the same place.")
        else:
            derive(self, "own_box", True)
        total = self.x + self.y + self.size + sum(right or ()) + sum(left or ())
        total += (self.roll or 0) + (self.yaw or 0) + (self.pitch or 0) + (self.confidence or 0)
        if not math.isfinite(total) or self.size <= 0:
            raise EyelineError("A face needs two eyes, or a centre and a positive size, in finite numbers.")
        if self.roll is not None:
            derive(self, "roll", wrap(self.roll))

    @classmethod
    def from_eyes(cls, right: Point, left: Point, **details: Any) -> "Face":
        return cls(right_eye=Eye(*right), left_eye=Eye(*left), **details)

    @property
    def centre(self) -> Point:
        return self.x, self.y

    @property
    def visible_eyes(self) -> tuple[Point, Point] | None:
        """Right and left, if both are visible."""
        right, left = self.right_eye, self.left_eye
        return (right.point, left.point) if right and left and right.visible and left.visible else None

    @property
    def ipd(self) -> float | None:
        """The distance between two visible eyes."""
        eyes = self.visible_eyes
        return math.dist(*eyes) if eyes else None

    @property
    def corners(self) -> list[Point]:
        """The oriented square, clockwise from the corner above the right eye."""
        half = self.size / 2
        steps = ((-half, -half), (half, -half), (half, half), (-half, half))
        return [offset(self.centre, self.roll or 0.0, across, down) for across, down in steps]

    @property
    def has_pose(self) -> bool:
        return self.yaw is not None or self.pitch is not None

    @property
    def is_assisted(self) -> bool:
        """Whether its eyes came from an estimator or a tracker, edited or not."""
        return self.eyes_source is not None and not self.eyes_source.is_independent

    def eye(self, side: Side) -> Eye | None:
        return self.right_eye if side == "right" else self.left_eye

    def with_eye(self, side: Side, eye: Eye | None) -> "Face":
        return replace(self, right_eye=eye) if side == "right" else replace(self, left_eye=eye)

    def transformed(self, matrix: Floats) -> "Face":
        """The same face on an image that was turned, scaled, stretched or mirrored by this transform."""

        def moved(eye: Eye | None) -> Eye | None:
            return eye and Eye(*transform_point(matrix, eye.point), eye.visible)

        x, y = transform_point(matrix, self.centre)
        across = transform_point(matrix, offset(self.centre, self.roll or 0.0, across=self.size))
        down = transform_point(matrix, offset(self.centre, self.roll or 0.0, down=self.size))
        right, left, roll, yaw = moved(self.right_eye), moved(self.left_eye), slope((x, y), across), self.yaw
        if matrix[0, 0] * matrix[1, 1] < matrix[0, 1] * matrix[1, 0]:  # a mirror swaps the subject's sides
            right, left, roll, yaw = left, right, roll + 180, yaw and -yaw
        return replace(
            self,
            x=x,
            y=y,
            size=math.dist((x, y), down),
            right_eye=right,
            left_eye=left,
            roll=None if self.roll is None else roll,
            yaw=yaw,
        )
