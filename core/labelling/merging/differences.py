"""How two people's labels of one face differ, beyond what counts as agreement."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import Value, value_text
from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import ANGLES, SIDES, SIZE_PER_IPD, Face, geodesic_between
from eyeline.core.geometry.plane import Point, midpoint, slope, wrap
from eyeline.core.labelling.carrying import is_track_name
from eyeline.core.points import VISIBLE, Landmark
from eyeline.core.scheme import EYES, Scheme
from eyeline.core.wording import count_of

# How far apart these may be, in multiples of the limit for a visible eye.
_OTHER_POINT, _BOX = 2, 4
# The severity of differences that have no size. That of a distance or an angle is its multiple of the limit.
LONE_FACE, _SWAPPED, _IGNORED, _PRESENCE, _VALUE = 1e9, 1e6, 4.0, 2.0, 1.0


@dataclass(frozen=True)
class MergeSettings:
    within: float = parameter(
        5.0,
        "Eyes agree within this percentage of the eye distance, and other points within twice that.",
        0,
        1000,
    )
    degrees: float = parameter(5.0, "Poses agree within this angle.", 0, 180)

    def __post_init__(self) -> None:
        if not (self.within >= 0 and self.degrees >= 0):
            raise EyelineError("The limits of agreement must be numbers from 0 up.")


class Spot(NamedTuple):
    """A place that is worth a close-up."""

    name: str
    centre: Point
    span: float = 0.0  # between the two versions, in pixels


class Difference(NamedTuple):
    text: str  # such as "the left eye is hidden only in truth"
    severity: float
    has_mean: bool = False
    spot: Spot | None = None


@dataclass(frozen=True)
class Comparer:
    scheme: Scheme
    settings: MergeSettings
    flags: Collection[str] = ()  # attributes that both people have used, so that no value means "no"

    def differences(self, mine: Face, theirs: Face, names: tuple[str, str]) -> list[Difference]:
        """The worst first. What only one of them has labelled at all, such as a pose, is no difference."""
        if is_swapped(mine, theirs):
            found = [Difference("the eyes are swapped, so one face is upside down", _SWAPPED)]
        else:
            found = [*self._places(mine, theirs, names), *self._poses(mine, theirs)]
        return sorted([*found, *self._values(mine, theirs, names)], key=lambda each: -each.severity)

    def _places(self, mine: Face, theirs: Face, names: tuple[str, str]) -> Iterator[Difference]:
        unit = (eye_distance(mine) + eye_distance(theirs)) / 2
        are_marked = has_landmarks(mine) and has_landmarks(theirs)
        for side in SIDES if are_marked else ():
            a, b = mine.eye(side), theirs.eye(side)
            is_seen = a and b and a.visible and b.visible
            yield from self._landmark(f"the {side} eye", a, b, unit, 1 if is_seen else _OTHER_POINT, names)
        if mine.points and theirs.points and self.scheme != EYES:
            yield from self._points(mine, theirs, unit, names)
        if (mine.own_box and theirs.own_box) or not are_marked:
            # A box that is drawn and one that follows from the eyes need not have one size.
            sizes = abs(mine.size - theirs.size) / 2 if mine.own_box == theirs.own_box else 0
            yield from self._apart("the box", max(math.dist(mine.centre, theirs.centre), sizes), unit, _BOX)

    def _points(self, mine: Face, theirs: Face, unit: float, names: tuple[str, str]) -> Iterator[Difference]:
        """The worst of each kind stands for the others."""
        ours, others = (placed_points(face, self.scheme) for face in (mine, theirs))
        found = [
            difference
            for place in shared_places(mine, theirs, self.scheme)
            for difference in self._landmark(
                self.scheme.names[place], ours.get(place), others.get(place), unit, _OTHER_POINT, names
            )
        ]
        for has_mean in (True, False):
            if some := [each for each in found if each.has_mean == has_mean]:
                worst = max(some, key=lambda each: each.severity)
                more = f", and so for {count_of(len(some) - 1, 'more point')}" if some[1:] else ""
                yield worst._replace(text=worst.text + more)

    def _landmark(
        self,
        name: str,
        a: Landmark | None,
        b: Landmark | None,
        unit: float,
        times: int,
        names: tuple[str, str],
    ) -> Iterator[Difference]:
        if a and b:
            distance = math.dist(a.point, b.point)
            spot = Spot(name, midpoint(a.point, b.point), distance)
            yield from self._apart(name, distance, unit, times, spot)
            if a.visible != b.visible:
                yield Difference(f"{name} is hidden only in {names[a.visible]}", _PRESENCE, spot=spot)
        elif lone := a or b:
            yield Difference(
                f"{name} is marked only in {names[not a]}", _PRESENCE, spot=Spot(name, lone.point)
            )

    def _apart(
        self, name: str, distance: float, unit: float, times: int, spot: Spot | None = None
    ) -> Iterator[Difference]:
        percent, limit = 100 * distance / unit, times * self.settings.within
        if percent > limit + 1e-9:
            text = f"{name} is {distance:.1f} px apart, or {percent:.1f}% of the eye distance"
            yield Difference(text, _multiple(percent, limit), True, spot)

    def _poses(self, mine: Face, theirs: Face) -> Iterator[Difference]:
        if (whole := geodesic_between(mine, theirs)) is not None:
            angles = {"pose": whole}
        else:
            pairs = {name: (getattr(mine, name), getattr(theirs, name)) for name in ANGLES}
            if mine.visible_eyes and theirs.visible_eyes:
                del pairs["roll"]  # which the eyes decide
            angles = {name: abs(wrap(a - b)) for name, (a, b) in pairs.items() if None not in (a, b)}
        for name, angle in angles.items():
            if angle > self.settings.degrees + 1e-6:
                yield Difference(
                    f"the {name} is {angle:.1f}° apart", _multiple(angle, self.settings.degrees), True
                )

    def _values(self, mine: Face, theirs: Face, names: tuple[str, str]) -> Iterator[Difference]:
        def differing(name: str, a: Value, b: Value) -> Difference:
            text = f"{name} is {_in_words(a)} in {names[0]} and {_in_words(b)} in {names[1]}"
            return Difference(text, _VALUE, is_number(a) and is_number(b))

        if mine.ignored != theirs.ignored:
            yield Difference(f"the face is ignored only in {names[theirs.ignored]}", _IGNORED)
        people = {face.person.strip().casefold() for face in (mine, theirs)}
        if len(people) == 2 and all(name and not is_track_name(name) for name in people):
            yield differing("the person", mine.person, theirs.person)
        for name in {**mine.attributes, **theirs.attributes}:
            unset = False if name in self.flags else None
            a, b = mine.attributes.get(name, unset), theirs.attributes.get(name, unset)
            if a is not None and b is not None and a != b:
                yield differing(name, a, b)


def has_landmarks(face: Face) -> bool:
    """As opposed to a box alone."""
    return bool(face.right_eye or face.left_eye or face.points)


def is_swapped(mine: Face, theirs: Face) -> bool:
    """Whether their eye lines point in opposite directions."""
    if not (mine.right_eye and mine.left_eye and theirs.right_eye and theirs.left_eye):
        return False
    turn = slope(mine.right_eye.point, mine.left_eye.point) - slope(
        theirs.right_eye.point, theirs.left_eye.point
    )
    return abs(wrap(turn)) > 90 and not (mine.is_profile and theirs.is_profile)  # whose eyes nearly coincide


def eye_distance(face: Face) -> float:
    """That of a frontal face of its size, where its own eyes do not give one."""
    return face.ipd if face.ipd and not face.profile_share else face.box.size / SIZE_PER_IPD


def placed_points(face: Face, scheme: Scheme) -> dict[int, Landmark]:
    """By place. A point that a mean shape laid down is no label."""
    points = face.points_in(scheme)
    xy, states = points.xy.tolist(), points.states.tolist()
    return {
        place: Landmark(xy[place][0], xy[place][1], states[place] == VISIBLE)
        for place in points.placed.tolist()
    }


def shared_places(mine: Face, theirs: Face, scheme: Scheme) -> list[int]:
    """Of the points that both faces' schemes have, without those that are a whole eye."""
    assert mine.points and theirs.points
    in_both = np.minimum(scheme.places_in(mine.points.scheme), scheme.places_in(theirs.points.scheme)) >= 0
    eyes = [places[0] for places in map(scheme.eye, SIDES) if len(places) == 1]
    return [place for place in np.flatnonzero(in_both).tolist() if place not in eyes]


def is_number(value: Value | None) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _multiple(size: float, limit: float) -> float:
    return min(size / max(limit, 0.1), _SWAPPED / 2)


def _in_words(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f'"{value}"' if isinstance(value, str) else value_text(value)
