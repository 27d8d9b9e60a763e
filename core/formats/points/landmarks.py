"""From a file's points, with names or without, to a scheme and to faces."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face
from eyeline.core.formats.annotation_files import checked_numbers, number, read_json
from eyeline.core.formats.details import Box, face_from
from eyeline.core.formats.points.layout_shapes import share_mirrored, share_with_shape
from eyeline.core.formats.points.point_names import (
    NUMBERED,
    eye_among,
    places_by_number,
    places_in_ibug68,
    side_of,
)
from eyeline.core.geometry.plane import Floats
from eyeline.core.known_layouts import BY_COUNT, LAYOUTS, known_layout
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE, Landmark, Points
from eyeline.core.scheme import EYES, Scheme, check_count

SAME_PLACE_WITHIN = 0.08  # pixels, which allows for a file with one decimal
# What files put as both x and y of an absent point.
SENTINELS = (
    *(0.0, -1.0, -2.0, -99.0, -100.0, -999.0, -1000.0, -9999.0, -10000.0, -32768.0, -99999.0),
    *(9999.0, 32767.0, 65535.0, 99999.0),
)
_ASK = "Give their scheme with --points"
_MOST_FACES_TESTED = 300
_HEAD = ("nose", "right_eye", "left_eye", "right_ear", "left_ear")

Item = TypeVar("Item")
Lines = Sequence[tuple[int, ...]]


def scheme_given(given: Scheme | Path | str) -> Scheme:
    """From a layout's name or a scheme's file."""
    if isinstance(given, Scheme):
        return given
    if given in LAYOUTS:
        return known_layout(str(given))
    if not Path(given).is_file():
        raise EyelineError(
            f'There is no scheme "{given}". Name a scheme file, or one of: {", ".join(LAYOUTS)}.'
        )
    return Scheme.from_dict(read_json(Path(given)))


def description_of(scheme: Scheme) -> str | dict[str, Any]:
    """For an export to carry: the name of a known layout, or else the whole scheme."""
    return scheme.name if scheme.name in LAYOUTS and scheme == known_layout(scheme.name) else scheme.as_dict()


def scheme_described(description: Any) -> Scheme:
    return _scheme_described(json.dumps(description))


@lru_cache(maxsize=16)  # per-image files repeat it
def _scheme_described(text: str) -> Scheme:
    description = json.loads(text)
    return known_layout(description) if isinstance(description, str) else Scheme.from_dict(description)


def edges_of(lines: Lines) -> list[tuple[int, int]]:
    return [edge for line in lines for edge in pairwise(line)]


def keyed_like(scheme: Scheme, layers: Scheme) -> Scheme:
    """A point with the name of one of the layer's is that point, unless the name is only a number."""
    free = {
        name.casefold(): key
        for name, key in zip(layers.names, layers.keys, strict=True)
        if key not in scheme.keys and not NUMBERED.fullmatch(name)
    }
    pairs = zip(scheme.names, scheme.keys, strict=True)
    return replace(scheme, keys=tuple(k if k in layers.keys else free.get(n.casefold(), k) for n, k in pairs))


@dataclass(frozen=True)
class Layout:
    """What a file's list of points is."""

    scheme: Scheme
    places: tuple[int, ...] | None = None  # of each in the scheme, if they are not simply in its order

    @cached_property
    def order(self) -> list[int]:
        return list(self.places or range(len(self.scheme)))

    @cached_property
    def _is_eyes(self) -> bool:
        return self.scheme == EYES

    def points(self, xy: ArrayLike, states: ArrayLike = VISIBLE) -> Points:
        if self.places is None:
            return Points.of(self.scheme, xy, states)
        all_xy, all_states = np.full((len(self.scheme), 2), np.nan), np.zeros(len(self.scheme), np.uint8)
        all_xy[self.order], all_states[self.order] = xy, states
        return Points.of(self.scheme, all_xy, all_states)

    def points_of_triples(self, values: ArrayLike) -> Points:
        """From the x, y and state of each in turn, as COCO lists them."""
        xy, states = from_triples(values)
        if len(xy) != len(self.order):
            raise ValueError(f"it has {len(xy)} keypoints where {len(self.order)} should be")
        return self.points(xy, states)

    def face(self, points: Sequence[Landmark | None], box: Box | None, details: Mapping[str, Any]) -> Face:
        if self._is_eyes:  # the usual case needs no arrays
            if self.places is None:
                return face_from(points[0], points[1], box, details)
            eyes = dict(zip(self.order, points, strict=True))
            return face_from(eyes.get(0), eyes.get(1), box, details)
        xy = [point.point if point else (np.nan, np.nan) for point in points]
        states = [VISIBLE if point and point.visible else HIDDEN for point in points]
        return face_with(self.points(xy, states), box, details)

    def face_of_triples(self, values: Any, box: Box | None, details: Mapping[str, Any]) -> Face:
        if not (self._is_eyes and len(values) == 6):
            return face_with(self.points_of_triples(values), box, details)
        right_x, right_y, right_state, left_x, left_y, left_state = values
        return self.face(
            (_eye_of(right_x, right_y, right_state), _eye_of(left_x, left_y, left_state)), box, details
        )


def _eye_of(x: object, y: object, state: object) -> Landmark | None:
    state = number(state, "a visibility")
    return Landmark(number(x, "an eye's x"), number(y, "an eye's y"), state != HIDDEN) if state else None


def is_sentinel(x: float, y: float) -> bool:
    """Whether a file's own values stand for no point."""
    return x == y and x in SENTINELS


def count_asked_about(reason: str) -> int | None:
    """How many points there are, if this refusal asks which is which."""
    return int(found[1]) if (found := re.search(rf"its (\d+) points .*{_ASK}", reason)) else None


def thinned(items: Sequence[Item]) -> Sequence[Item]:
    """Enough of a file's faces to tell their layout, from all parts of it."""
    return items[:: 1 + len(items) // _MOST_FACES_TESTED]


def from_triples(values: ArrayLike) -> tuple[Floats, NDArray[np.int_]]:
    """The places, with NaN for an absent point whatever the file has there, and the states."""
    if np.size(values) % 3:
        raise ValueError("its keypoints are not in threes")
    triples = np.reshape(values, (-1, 3))
    states = checked_numbers(triples[:, 2], "a visibility")
    xy = np.full((len(triples), 2), np.nan)
    xy[states != ABSENT] = checked_numbers(triples[states != ABSENT, :2], "a point")
    return xy, np.where(states == HIDDEN, HIDDEN, VISIBLE)


def face_with(points: Points, box: Box | None = None, details: Mapping[str, Any] = {}) -> Face:
    scheme = points.scheme
    right, left = points.mean_of(scheme.right_eye), points.mean_of(scheme.left_eye)
    only_eyes = (bool(right) + bool(left)) if len(scheme.right_eye) == 1 else 0
    if not box and bool(right) != bool(left) and (points.count == 2 or "left_ear" in scheme.keys):
        box = _box_of_profile(points)
    return face_from(right, left, box, details, points if points.count > only_eyes else None)


def _box_of_profile(points: Points) -> Box | None:
    """A face is about twice as tall as from its nose to an ear, and four times as from its nose to an eye."""
    head = {
        key: point.point
        for at, key in enumerate(points.scheme.keys)
        if key in _HEAD and (point := points[at])
    }
    if len(head) < 2:
        return None
    xy = np.array(list(head.values()))
    size = float(np.hypot(*np.ptp(xy, axis=0))) * (2 if head.keys() & {"right_ear", "left_ear"} else 4)
    x, y = xy.mean(axis=0).tolist()
    return Box.around(x, y, size, size)


class Landmarks:
    """Decides what one import's points are: by the user's word, the file's, their names, or their shape."""

    def __init__(self, given: Scheme | None, in_project: Iterable[Scheme]) -> None:
        self.given = given
        self.is_listed = False  # whether `given` only lists names, in the file's order
        self.file_orders: dict[Scheme, tuple[int, ...]] = {}  # where names put the points in another order
        self._first_names: Sequence[str] = ()  # which the list stands for
        self.described: Scheme | None = None  # by an export of ours
        self._guessed: set[str] = set()  # the layouts that neither the file nor the user stated
        self._in_project = [scheme for scheme in in_project if not isinstance(description_of(scheme), str)]

    def unnamed(self, xy: ArrayLike, usual: Sequence[str] = (), mirror: Sequence[int] = ()) -> Layout:
        """For the points of one face, or of several. `usual` are the layouts to try first.

        One face may be odd, so it is `check_guesses` that refuses points of another shape.
        """
        sample = np.asarray(xy, float)
        if stated := self._stated(count := sample.shape[-2]):
            return layout_of(stated)
        if not (names := _candidates(count, usual, mirror)):
            raise ValueError(f"it is unknown which of its {count} points are eyes. {_ASK}")
        # A folder may hold both lists of 68, which are easy to tell apart. Other counts get one layout.
        name = next((name for name in names if name in self._guessed and count != 68), None)
        self._guessed.add(name := name or _first_with_shape(names, sample) or names[0])
        return layout_of(known_layout(name))

    def check_guesses(self, faces: Iterable[Face], swap_eyes: bool) -> None:
        """Raises ValueError if most of the faces lack the shape of the layout that they were taken for."""
        every = [face.points for face in faces if face.points] if self._guessed else []
        for name in sorted(self._guessed):
            sample = [points.xy for points in thinned([each for each in every if each.scheme.name == name])]
            count, share = len(known_layout(name)), share_with_shape(name, sample)
            if share is not None and share < 0.5:
                others = " or ".join(BY_COUNT.get(count, [name]))
                raise ValueError(f"its {count} points have no names, and lack the shape of {others}. {_ASK}")
            if not swap_eyes and (share_mirrored(name, sample) or 0) > 0.5:
                raise ValueError(
                    f"its {count} points are like {name} with the sides exchanged. See --swap-eyes"
                )

    def named(
        self,
        names: Sequence[str],
        sample: Floats | None = None,
        lines: Lines = (),
        mirror: Sequence[int] = (),
        is_ordered: bool = True,
    ) -> Layout:
        """`sample` is the points of one face or several. Lines and the mirror order give places in `names`.

        Unless `is_ordered`, the file's order means nothing, and it may leave out points of a stated scheme.
        """
        check_count(len(names))
        places = places_by_number(names)
        if sample is None:
            sample = np.full((len(names), 2), np.nan)
        stated = [scheme for scheme in (self.given, self.described) if scheme]
        if places and self.given and len(self.given) == len(names):
            return Layout(self.given, None if is_ordered and places == tuple(sorted(places)) else places)
        if self.given and self.is_listed and not places:
            if not self._first_names and len(names) == len(self.given):
                self._first_names = names
            if names and set(names) <= set(self._first_names):
                is_same = list(names) == list(self._first_names)
                return Layout(self.given, None if is_same else tuple(map(self._first_names.index, names)))
        for scheme in (*stated, *self._in_project, *([] if places else map(known_layout, LAYOUTS))):
            may_lack_some = not is_ordered and scheme in stated
            if not (may_lack_some or len(names) == len(scheme)):
                continue
            if tuple(names) == scheme.names:
                return Layout(scheme if scheme in stated else _with_lines(scheme, lines))
            if not is_ordered and (order := _places_by_name(names, scheme)):
                if len(order) == len(scheme):
                    self.file_orders.setdefault(scheme, order)
                return Layout(scheme, order)
        if places:
            return self._numbered(places, sample, lines, mirror)
        if not stated and (part := self._part_of_ibug68(names, sample)):
            return part
        sides = [side_of(name) for name in names]
        if len(names) <= 2 and None not in sides and len(set(sides)) == len(sides):
            return Layout(EYES, tuple(SIDES.index(side) for side in sides))
        if sides[:2] == list(SIDES) and (places := places_by_number(names[2:])) and not lines:
            rest = self._numbered(places, sample[..., 2:, :], (), ()).scheme
            if "right_eye" not in rest.keys:
                return Layout(_after_eyes(rest), (0, 1, *(2 + place for place in places)))
        return Layout(_own_scheme(names, lines, mirror))

    def beside_eyes(self, names: Sequence[str], sample: Floats, eyes: Floats) -> Layout | None:
        """For a file that gives the eyes apart from these points. None if the points do not give them."""
        if self.given and self.is_listed and len(self.given) == len(names) + len(EYES):
            return None
        layout = self.named(names, sample, is_ordered=False)
        scheme, xy = layout.scheme, layout.points(sample).xy
        if scheme.right_eye:
            centres = np.array([xy[list(scheme.eye(side))].mean(axis=0) for side in SIDES])
            return None if (np.abs(centres - eyes) > SAME_PLACE_WITHIN).any() else layout
        right, left = (np.flatnonzero((xy == eye).all(axis=1)).tolist() for eye in eyes)
        if len(right) == len(left) == 1 and right != left and scheme.mirror[right[0]] in right + left:
            keys = dict(enumerate(scheme.keys)) | {right[0]: "right_eye", left[0]: "left_eye"}
            scheme = replace(scheme, right_eye=tuple(right), left_eye=tuple(left), keys=tuple(keys.values()))
            return replace(layout, scheme=scheme)
        return None

    def _stated(self, count: int) -> Scheme | None:
        if (scheme := self.given or self.described) and len(scheme) != count:
            raise ValueError(f'it has {count} points, and the scheme "{scheme.name}" has {len(scheme)}')
        return scheme

    def _part_of_ibug68(self, names: Sequence[str], sample: Floats) -> Layout | None:
        for places in places_in_ibug68(names):
            layout = Layout(known_layout("ibug68"), places)
            faces = [layout.points(xy).xy for xy in sample.reshape(-1, len(names), 2)]
            if _first_with_shape(["ibug68"], np.array(faces)):
                self._guessed.add("ibug68")
                return layout
        return None

    def _numbered(
        self, places: tuple[int, ...], sample: Floats, lines: Lines, mirror: Sequence[int]
    ) -> Layout:
        order, count = np.argsort(places), len(places)
        lines = [tuple(places[at] for at in line) for line in lines]
        mirror = [places[mirror[at]] for at in order] if len(mirror) == count else ()
        if not (scheme := self._stated(count)):
            if name := _first_with_shape(_candidates(count, (), mirror), sample[..., order, :]):
                self._guessed.add(name)
                scheme = _with_lines(known_layout(name), lines)
            else:
                scheme = Scheme.numbered(f"points{count}", count, lines=tuple(lines), **_pairs(mirror))
        return Layout(scheme, None if places == tuple(range(count)) else places)


def _candidates(count: int, usual: Sequence[str], mirror: Sequence[int]) -> list[str]:
    names = [name for name in (*usual, *BY_COUNT.get(count, ())) if len(known_layout(name)) == count]
    if list(mirror) == sorted(mirror):
        return names
    return [name for name in names if known_layout(name).mirror == list(mirror)]


def _first_with_shape(names: Sequence[str], sample: Floats) -> str | None:
    """Where too many points are absent to tell, it is the first of all."""
    untold = []
    for name in names:
        share = share_with_shape(name, sample.reshape(-1, *sample.shape[-2:]))
        if share is None:
            untold.append(name)
        elif share >= 0.5:
            return name
    return untold[0] if untold and untold[0] == names[0] else None


@lru_cache
def layout_of(scheme: Scheme) -> Layout:
    """For points that are listed in the scheme's own order."""
    return Layout(scheme)


def _places_by_name(names: Sequence[str], scheme: Scheme) -> tuple[int, ...] | None:
    """If the scheme has them all, whatever their case and spacing."""

    def plain(name: str) -> str:
        return re.sub(r"[\s_]", "", name.casefold())

    places = {plain(name): at for at, name in enumerate(scheme.names)}
    places |= {name: at for at, name in enumerate(scheme.names)}
    order = tuple(places.get(name, places.get(plain(name), -1)) for name in names)
    return order if -1 not in order and len(set(order)) == len(order) else None


def _with_lines(scheme: Scheme, lines: Lines) -> Scheme:
    theirs, ours = ({frozenset(edge) for edge in edges_of(each)} for each in (lines, scheme.lines))
    return scheme if not lines or theirs == ours or scheme == EYES else replace(scheme, lines=tuple(lines))


def _pairs(mirror: Sequence[int]) -> dict[str, Any]:
    pairs = tuple((a, b) for a, b in enumerate(mirror) if a < b < len(mirror) and mirror[b] == a)
    return {"mirror_pairs": pairs} if pairs else {}


def _after_eyes(scheme: Scheme) -> Scheme:
    lines = tuple(tuple(2 + place for place in line) for line in scheme.lines)
    plain = replace(scheme, right_eye=(), left_eye=(), **_pairs(scheme.mirror))
    return replace(EYES.extended_by(plain), name=f"eyes and {scheme.name}", lines=lines)


def _own_scheme(given: Sequence[str], lines: Lines, mirror: Sequence[int]) -> Scheme:
    """Empty and repeated names gain a number."""
    counts = Counter(name.casefold() for name in given)
    names = [
        name if name.strip() and counts[name.casefold()] == 1 else f"{name.strip() or 'point'} {at + 1}"
        for at, name in enumerate(given)
    ]
    right, left = (eye_among(given, side) for side in SIDES)
    name = f"points{len(names)}"
    pairs = Scheme.named(name, names, right_eye=(), left_eye=(), **_pairs(mirror)).mirror_pairs
    if not right or len(right) != len(left):
        return Scheme.named(name, names, lines=tuple(lines), mirror_pairs=pairs)
    across = {pair for pair in pairs if {*pair} & {*right} and {*pair} & {*left}}
    if len(across) < len(right):
        across = {(min(pair), max(pair)) for pair in zip(right, left, strict=True)}
    pairs = tuple(sorted([*across, *(pair for pair in pairs if {*pair}.isdisjoint(right + left))]))
    eyes = {"right_eye": tuple(right), "left_eye": tuple(left)}
    return Scheme.named(name, names, lines=tuple(lines), mirror_pairs=pairs, **eyes)
