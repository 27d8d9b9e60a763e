"""From a file's points, with names or without, to a scheme and to faces."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face, Side
from eyeline.core.formats.annotation_files import checked_numbers, number, read_json
from eyeline.core.formats.details import Box, face_from
from eyeline.core.formats.points.known_layouts import BY_COUNT, LAYOUTS, has_shape_of, known_layout
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE, Landmark, Points
from eyeline.core.scheme import EYES, Scheme, check_count

SAME_PLACE_WITHIN = 0.08  # pixels, which allows for a file with one decimal
_NUMBERED = re.compile(r"(?:p|pt|point|kp|keypoint|lm|landmark|part)?[\s_-]*([0-9]{1,4})", re.IGNORECASE)

Lines = Sequence[tuple[int, ...]]


@lru_cache(maxsize=1024)
def side_of(label: str) -> Side | None:
    """The eye that a label names, however it is spelt: `left_eye`, `Eye Left`, `LEye`, `left_pupil`."""
    word = re.sub(r"cent(er|re)|[^a-z]", "", label.lower())
    found = re.fullmatch(r"(l|r|left|right)(?:eye|pupil|iris)|(?:eye|pupil|iris)(l|r|left|right)", word)
    return None if not found else "right" if (found[1] or found[2])[0] == "r" else "left"


def places_by_number(names: Sequence[str]) -> tuple[int, ...] | None:
    """Each one's place, if the names only count the points from 0 or 1."""
    numbers = [int(found[1]) for name in names if (found := _NUMBERED.fullmatch(name.strip()))]
    first = 0 if 0 in numbers else 1
    is_complete = names and sorted(numbers) == list(range(first, first + len(names)))
    return tuple(each - first for each in numbers) if is_complete else None


def tell_eyes(names: Sequence[str]) -> bool:
    """Whether the names alone say where both eyes are."""
    return set(map(side_of, names)) >= set(SIDES) or (
        len(names) in BY_COUNT and bool(places_by_number(names))
    )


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
        if key not in scheme.keys and not _NUMBERED.fullmatch(name)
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
        eyes = _eye_of(*values[:3]), _eye_of(*values[3:])
        return self.face(eyes, box, details)


def _eye_of(x: object, y: object, state: object) -> Landmark | None:
    state = number(state, "a visibility")
    return Landmark(number(x, "an eye's x"), number(y, "an eye's y"), state != HIDDEN) if state else None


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
    return face_from(right, left, box, details, points if points.count > only_eyes else None)


class Landmarks:
    """Decides what one import's points are: by the user's word, the file's, their names, or their count."""

    def __init__(self, given: Scheme | None, in_project: Iterable[Scheme]) -> None:
        self.given = given
        self.described: Scheme | None = None  # by an export of ours
        self.doubts: set[str] = set()
        self._in_project = [scheme for scheme in in_project if not isinstance(description_of(scheme), str)]

    def unnamed(self, xy: ArrayLike, usual: Sequence[str] = (), mirror: Sequence[int] = ()) -> Layout:
        """For one face's points. `usual` are the layouts to try first. Raises ValueError if none fits."""
        sample = np.asarray(xy, float)
        if stated := self._stated(count := len(sample)):
            return layout_of(stated)
        names = [name for name in (*usual, *BY_COUNT.get(count, ())) if len(known_layout(name)) == count]
        if list(mirror) != sorted(mirror):
            names = [name for name in names if known_layout(name).mirror == list(mirror)]
        if found := next((name for name in names if has_shape_of(name, sample)), None):
            return layout_of(known_layout(found))
        if names:
            raise ValueError(f"its {count} points are in neither the iBUG nor the FG-NET order")
        raise ValueError(
            f"it is unknown which of its {count} points are eyes. Give their scheme with --points"
        )

    def named(
        self,
        names: Sequence[str],
        sample: Floats | None = None,
        lines: Lines = (),
        mirror: Sequence[int] = (),
        is_ordered: bool = True,
    ) -> Layout:
        """`sample` is one face's points. Lines and the mirror order give points by their place in `names`.

        Unless `is_ordered`, the file's order means nothing, and it may leave out points of a stated scheme.
        """
        check_count(len(names))
        places = places_by_number(names)
        if sample is None:
            sample = np.full((len(names), 2), np.nan)
        stated = [scheme for scheme in (self.given, self.described) if scheme]
        if places and self.given and len(self.given) == len(names):
            return Layout(self.given, None if is_ordered and places == tuple(sorted(places)) else places)
        for scheme in (*stated, *self._in_project, *([] if places else map(known_layout, LAYOUTS))):
            may_lack_some = not is_ordered and scheme in stated
            if not (may_lack_some or len(names) == len(scheme)):
                continue
            if tuple(names) == scheme.names:
                return Layout(scheme if scheme in stated else _with_lines(scheme, lines))
            if not is_ordered and (order := _places_by_name(names, scheme)):
                return Layout(scheme, order)
        if places:
            return self._numbered(places, sample, lines, mirror)
        sides = [side_of(name) for name in names]
        if len(names) <= 2 and None not in sides and len(set(sides)) == len(sides):
            return Layout(EYES, tuple(SIDES.index(side) for side in sides))
        if sides[:2] == list(SIDES) and (places := places_by_number(names[2:])) and not lines:
            rest = self._numbered(places, sample[2:], (), ()).scheme
            if "right_eye" not in rest.keys:
                return Layout(_after_eyes(rest), (0, 1, *(2 + place for place in places)))
        return Layout(_own_scheme(names, lines, mirror))

    def beside_eyes(self, names: Sequence[str], sample: Floats, eyes: Floats) -> Layout | None:
        """For a file that gives the eyes apart from these points. None if the points do not give them."""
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

    def _numbered(
        self, places: tuple[int, ...], sample: Floats, lines: Lines, mirror: Sequence[int]
    ) -> Layout:
        order, count = np.argsort(places), len(places)
        lines = [tuple(places[at] for at in line) for line in lines]
        mirror = [places[mirror[at]] for at in order] if len(mirror) == count else ()
        if not (scheme := self._stated(count)):
            try:
                scheme = _with_lines(self.unnamed(sample[order], mirror=mirror).scheme, lines)
            except ValueError:
                scheme = Scheme.numbered(f"points{count}", count, lines=tuple(lines), **_pairs(mirror))
                if count == 68 and not mirror:
                    scheme = _with_lines(known_layout("ibug68"), lines)
                    self.doubts.add("its 68 points are taken as ibug68, but lack that shape. See --points")
        return Layout(scheme, None if places == tuple(range(count)) else places)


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
    return replace(EYES.extended_by(scheme), name=f"eyes and {scheme.name}", lines=lines)


def _own_scheme(given: Sequence[str], lines: Lines, mirror: Sequence[int]) -> Scheme:
    """Where several names could be an eye, the plainest is. Empty and repeated names gain a number."""
    counts = Counter(name.casefold() for name in given)
    names = [
        name if name.strip() and counts[name.casefold()] == 1 else f"{name.strip() or 'point'} {at + 1}"
        for at, name in enumerate(given)
    ]
    by_plainness = sorted(range(len(names)), key=lambda at: names[at] not in EYES.names)
    right, left = ([at for at in by_plainness if side_of(given[at]) == side][:1] for side in SIDES)
    name = f"points{len(names)}"
    pairs = Scheme.named(name, names, right_eye=(), left_eye=(), **_pairs(mirror)).mirror_pairs
    if not (right and left):
        return Scheme.named(name, names, lines=tuple(lines), mirror_pairs=pairs)
    others = (pair for pair in pairs if {*pair}.isdisjoint(right + left))
    pairs = tuple(sorted([*others, (min(right + left), max(right + left))]))
    eyes = {"right_eye": tuple(right), "left_eye": tuple(left)}
    return Scheme.named(name, names, lines=tuple(lines), mirror_pairs=pairs, **eyes)
