"""A face, as a label or as an estimate. Eyes are named from the subject's side."""

import itertools
import math
import secrets
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import numpy as np

from eyeline.core.attributes import Values
from eyeline.core.errors import EyelineError
from eyeline.core.geometry.plane import Floats, Point, midpoint, offset, slope, transform_point, wrap
from eyeline.core.geometry.rotations import axes_in_image, geodesic
from eyeline.core.points import ABSENT, Landmark, Points
from eyeline.core.scheme import Scheme

SIZE_PER_IPD = 2.56
CENTRE_BELOW_EYES = 0.19  # of the size
PROFILE_YAW = 60.0  # beyond it, roll and pitch trade places with each other, and say little one by one
_TURNING_YAW = 50.0  # from here to there, a box changes gradually from a frontal face's to a profile's
_CENTRE_BEHIND_EYES = 0.25  # of the size
_SAME_ROLL_WITHIN = 1e-4  # degrees, which is more than an export's rounding moves an eye line
_MOST_FORESHORTENING = 4.0

BORROWED = "Its place is the label's."  # ends the note of such a face in a run, so that exports carry it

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


Eye = Landmark


class Box(NamedTuple):
    """A square in the image, turned clockwise by `tilt` degrees."""

    centre: Point
    size: float
    tilt: float

    def at(self, across: float, down: float) -> Point:
        """The point that lies so many sizes from the centre, along the box's own sides."""
        return offset(self.centre, self.tilt, across * self.size, down * self.size)

    @property
    def corners(self) -> list[Point]:
        """Clockwise from the top left of the upright face."""
        return [self.at(*step) for step in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))]


@dataclass(frozen=True, slots=True, kw_only=True)
class Face:
    """Give two eyes, or `x`, `y` and `size`, or `points`, or several of these.

    Points decide each eye that their scheme can tell from them, and a face with nothing else gets their box.
    Two eyes decide the centre and size unless `own_box` is set, and two visible eyes decide the roll,
    unless `with_roll` has given a posed face its own.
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
    roll_offset: float = field(
        default=0.0, compare=False
    )  # from the eye line, so that it turns with the eyes
    yaw: float | None = None
    pitch: float | None = None
    confidence: float | None = None
    person: str = ""
    ignored: bool = False
    note: str = ""
    eyes_source: Source | None = None
    pose_source: Source | None = None
    points: Points | None = None  # read them through `points_in`, since the layer's scheme may have changed
    attributes: Values = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        derive = object.__setattr__
        if self.points:
            self._derive_from(self.points)
        right, left = self.right_eye, self.left_eye
        if self.roll_offset and not (self.has_pose and self.visible_eyes):
            derive(self, "roll_offset", 0.0)
        if right and left:
            eyes = right[:2], left[:2]
            eye_line = slope(*eyes)
            if self.roll_offset:
                roll = eye_line + self.roll_offset
                if self.roll is None or abs(wrap(roll - self.roll)) > 1e-9:  # or else it keeps every digit
                    derive(self, "roll", roll)
            elif self.roll is None or (right.visible and left.visible):
                derive(self, "roll", eye_line)
            if not self.own_box:
                size = SIZE_PER_IPD * math.dist(*eyes)
                x, y = offset(midpoint(*eyes), eye_line, 0.0, CENTRE_BELOW_EYES * size)
                derive(self, "size", size)
                derive(self, "x", x)
                derive(self, "y", y)
            if eyes[0] == eyes[1] and right.visible and left.visible:
                raise EyelineError("A face's two eyes cannot be at the same place.")
        else:
            derive(self, "own_box", True)
        total = self.x + self.y + self.size + sum(right or ()) + sum(left or ())
        total += (self.roll or 0) + (self.yaw or 0) + (self.pitch or 0) + (self.confidence or 0)
        if not math.isfinite(total) or self.size <= 0:
            raise EyelineError("A face needs two eyes, or a centre and a positive size, in finite numbers.")
        if self.roll is not None:
            derive(self, "roll", wrap(self.roll))

    def _derive_from(self, points: Points) -> None:
        derive = object.__setattr__
        derive(self, "right_eye", points.mean_of(points.scheme.right_eye) or self.right_eye)
        derive(self, "left_eye", points.mean_of(points.scheme.left_eye) or self.left_eye)
        if not points.count:
            derive(self, "points", None)
        elif math.isnan(self.size) and not (self.right_eye and self.left_eye):
            low, high = np.nanmin(points.xy, axis=0), np.nanmax(points.xy, axis=0)
            box = *((low + high) / 2).tolist(), max(1.0, float((high - low).max()))
            for name, value in zip(("x", "y", "size"), box, strict=True):
                derive(self, name, value)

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
    def is_profile(self) -> bool:
        return self.yaw is not None and abs(wrap(self.yaw)) > PROFILE_YAW

    @property
    def profile_share(self) -> float:
        """How far it is shown as a profile, from 0 to 1."""
        if self.yaw is None or abs(self.yaw) <= _TURNING_YAW:
            return 0.0
        return min(max((abs(wrap(self.yaw)) - _TURNING_YAW) / (PROFILE_YAW - _TURNING_YAW), 0.0), 1.0)

    @property
    def tilt(self) -> float | None:
        """Which way is up: the roll, or in a profile the lean of the head's own up axis in the image."""
        if self.roll is None or self.yaw is None or self.pitch is None or not (share := self.profile_share):
            return self.roll
        x, y = axes_in_image(0.0, self.yaw, self.pitch)[1]
        return wrap(self.roll + share * math.degrees(math.atan2(x, -y)))

    @property
    def box(self) -> Box:
        """What shows or crops the face goes by this. It is the centre, size and roll, except in a profile.

        There the eyes are foreshortened and lie at the front, so a box that came from them is laid anew.
        """
        tilt, right, left = self.tilt or 0.0, self.right_eye, self.left_eye
        if not ((share := self.profile_share) and right and left):
            return Box(self.centre, self.size, tilt)
        size, yaw, between = self.size, self.yaw or 0.0, midpoint(right.point, left.point)
        if not math.isclose(math.dist(between, self.centre), CENTRE_BELOW_EYES * size, rel_tol=0.005):
            return Box(self.centre, size, tilt)
        if not self.own_box:
            size += share * (self._unforeshortened_size(yaw) - size)
        ahead, _ = offset((0.0, 0.0), -tilt, *axes_in_image(self.roll or 0.0, yaw, self.pitch or 0.0)[2])
        centre = Box(between, size, tilt).at(-share * _CENTRE_BEHIND_EYES * ahead, CENTRE_BELOW_EYES)
        return Box(centre, size, tilt)

    def _unforeshortened_size(self, yaw: float) -> float:
        size = self.size / max(abs(math.cos(math.radians(yaw))), 1 / _MOST_FORESHORTENING)
        if self.points:
            size = max(size, float((np.nanmax(self.points.xy, 0) - np.nanmin(self.points.xy, 0)).max()))
        return size

    @property
    def corners(self) -> list[Point]:
        """Of its box, clockwise from the corner above the right eye."""
        return self.box.corners

    @property
    def has_pose(self) -> bool:
        return self.yaw is not None or self.pitch is not None

    @property
    def is_assisted(self) -> bool:
        """Whether its eyes came from an estimator or a tracker, edited or not."""
        return self.eyes_source is not None and not self.eyes_source.is_independent

    def eye(self, side: Side) -> Eye | None:
        return self.right_eye if side == "right" else self.left_eye

    def with_roll(self, roll: float) -> "Face":
        """For a pose that was measured whole, whose roll is seldom quite the slope of the eyes."""
        eyes = self.visible_eyes
        gap = wrap(roll - slope(*eyes)) if eyes else 0.0
        return replace(self, roll=roll, roll_offset=gap if abs(gap) > _SAME_ROLL_WITHIN else 0.0)

    def with_eye(self, side: Side, eye: Eye | None) -> "Face":
        """The points that give the eye move with it."""
        points = self.points
        if points and (old := points.mean_of(places := points.scheme.eye(side))):
            changes: dict[int, Landmark | None] = dict.fromkeys(places)
            for place in places:
                if eye and (each := points[place]):
                    is_visible = each.visible if eye.visible == old.visible else eye.visible
                    changes[place] = Landmark(eye.x + (each.x - old.x), eye.y + (each.y - old.y), is_visible)
            points = points.with_points(changes)
        if side == "right":
            return replace(self, right_eye=eye, points=points)
        return replace(self, left_eye=eye, points=points)

    def points_in(self, scheme: Scheme) -> Points:
        """What the face has of the scheme's points. An eye that is one point there is the face's eye."""
        points = self.points.in_scheme(scheme) if self.points else Points.absent(scheme)
        eyes = ((scheme.eye(side), self.eye(side)) for side in SIDES)
        lacking = {
            places[0]: eye for places, eye in eyes if len(places) == 1 and eye and not points[places[0]]
        }
        return points.with_points(lacking) if lacking else points

    def count_outside(self, scheme: Scheme) -> int:
        """How many of its points the scheme has no place for."""
        if not self.points or self.points.scheme == scheme:
            return 0
        return self.points.count - self.points.in_scheme(scheme).count

    def with_points(self, scheme: Scheme, changes: Mapping[int, Landmark | None]) -> "Face":
        """Set points by their place in the scheme, or make them absent. Those of other schemes are kept."""
        whole = (
            scheme.extended_by(self.points.scheme) if self.points and self.count_outside(scheme) else scheme
        )
        if whole.right_eye != scheme.right_eye:  # outlines give the eyes, and move with them
            shown = self.points_in(scheme).with_points(changes)
            face = self.with_points(whole, {**changes, **dict.fromkeys(scheme.right_eye + scheme.left_eye)})
            for side in SIDES:
                if (eye := shown.mean_of(scheme.eye(side))) != face.eye(side):
                    face = face.with_eye(side, eye)
            return face
        points = self.points_in(whole).with_points(changes)
        # An eye of one point is gone with that point. An outline that loses a point leaves its eye.
        right, left = (
            points[at[0]] if len(at := scheme.eye(side)) == 1 else self.eye(side) for side in SIDES
        )
        only_eyes = sum(
            len(scheme.eye(side)) == 1 and eye is not None
            for side, eye in zip(SIDES, (right, left), strict=True)
        )
        return replace(
            self, right_eye=right, left_eye=left, points=points if points.count > only_eyes else None
        )

    def completed_by(self, points: Points) -> "Face":
        """With those of these points that it lacks."""
        lacking = np.flatnonzero((self.points_in(points.scheme).states == ABSENT) & (points.states != ABSENT))
        if not len(lacking):
            return self
        if not self.points:
            return replace(self, points=points)
        face = self.with_points(points.scheme, {place: points[place] for place in lacking.tolist()})
        return face.with_untouched(set(points.untouched).intersection(lacking.tolist()))

    def with_untouched(self, places: Collection[int]) -> "Face":
        """These of its points become untouched too."""
        if not (self.points and places):
            return self
        return replace(self, points=self.points.with_untouched({*self.points.untouched, *places}))

    def with_sides_swapped(self) -> "Face":
        """The eyes and each mirror pair exchange names. That makes the other side of the eye line up."""
        points = self.points and self.points.with_sides_swapped()
        roll = None if self.roll is None else self.roll + 180
        return replace(self, right_eye=self.left_eye, left_eye=self.right_eye, points=points, roll=roll)

    def transformed(self, matrix: Floats) -> "Face":
        """The same face on an image that was turned, scaled, stretched or mirrored by this transform."""

        def moved(eye: Eye | None) -> Eye | None:
            return eye and Eye(*transform_point(matrix, eye.point), eye.visible)

        x, y = transform_point(matrix, self.centre)
        across = transform_point(matrix, offset(self.centre, self.roll or 0.0, across=self.size))
        down = transform_point(matrix, offset(self.centre, self.roll or 0.0, down=self.size))
        face = replace(
            self,
            x=x,
            y=y,
            size=math.dist((x, y), down),
            right_eye=moved(self.right_eye),
            left_eye=moved(self.left_eye),
            points=self.points and self.points.transformed(matrix),
            roll=None if self.roll is None else slope((x, y), across),
        )
        if matrix[0, 0] * matrix[1, 1] < matrix[0, 1] * matrix[1, 0]:  # a mirror swaps the subject's sides
            return replace(
                face.with_sides_swapped(), yaw=self.yaw and -self.yaw, roll_offset=-self.roll_offset
            )
        return face


def geodesic_between(a: Face, b: Face) -> float | None:
    """The angle of the one turn between two poses, if both have all three angles."""
    poses = np.array([(face.roll, face.yaw, face.pitch) for face in (a, b)], float)
    return None if np.isnan(poses).any() else float(geodesic(*poses))
