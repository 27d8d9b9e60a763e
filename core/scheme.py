"""Schemes: which points a layer's faces have, and how they belong together."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.geometry.plane import Point
from eyeline.resources import RESOURCES

MAX_POINTS = 500
BUILT_IN = ("eyes", "five", "ibug68", "wflw98")
_FILE_VERSION = 1
# As in earLeft, LEar, leftear and earleft.
_NEW_WORD = "(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])|(?i:(?<=^left)|(?<=^right)|(?=(?:left|right)$))"
_EYE_KEYS = {
    key: f"{side}_eye"
    for side in ("right", "left")
    for key in (f"eye_{side}", f"{side[0]}_eye", f"eye_{side[0]}")
}
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Scheme:
    """An ordered list of named points. Make one with `named` or `numbered`, or get a `built_in_scheme`.

    A point's key says what it is: it survives a new name, and two schemes share the points whose keys are
    equal. Lines, mirror pairs and eyes give points by their place in the list. An eye's centre is the mean
    of its points.
    """

    name: str
    names: tuple[str, ...]
    keys: tuple[str, ...]
    lines: tuple[tuple[int, ...], ...] = ()  # a closed one ends with its first point
    mirror_pairs: tuple[tuple[int, int], ...] = ()
    right_eye: tuple[int, ...] = ()
    left_eye: tuple[int, ...] = ()
    shape: tuple[Point, ...] = ()  # of a typical face whose eyes are at (-0.5, 0) and (0.5, 0), if known

    def __post_init__(self) -> None:
        paired = [place for pair in self.mirror_pairs for place in pair]
        used = [*paired, *self.right_eye, *self.left_eye, *(place for line in self.lines for place in line)]
        repeated = [name for name, count in Counter(map(str.casefold, self.names)).items() if count > 1]
        for is_wrong, cause in (
            (not (self.names and all(map(str.strip, self.names))), "every point needs a name"),
            (repeated, f'two points are named "{"".join(repeated[:1])}"'),
            (
                len(set(self.keys)) != len(self.keys) or len(self.keys) != len(self),
                "each point needs its own key",
            ),
            (not set(used) <= set(range(len(self))), "it refers to a point that it does not have"),
            (len(set(paired)) < len(paired), "a point is in two mirror pairs"),
            (set(self.right_eye) & set(self.left_eye), "a point is in both eyes"),
            (bool(self.right_eye) != bool(self.left_eye), "it needs points for both eyes, or for neither"),
            (len(self.shape) not in (0, len(self)), "its shape needs a place for each point"),
        ):
            if is_wrong:
                raise EyelineError(f'The scheme "{self.name}" is not valid: {cause}.')
        if {self.mirror[n] for n in self.right_eye} != set(self.left_eye):
            raise EyelineError(f'The scheme "{self.name}" is not valid: its eyes do not mirror each other.')

    @staticmethod
    def named(name: str, names: Sequence[str], **details: Any) -> "Scheme":
        """Eyes and mirror pairs that are not given come from names such as `left_eye` and `right_eye`."""
        check_count(len(names))
        words = [tuple(re.findall(r"[^\W_]+", re.sub(_NEW_WORD, " ", n).casefold())) for n in names]
        keys = ["_".join(parts) or each for parts, each in zip(words, names, strict=True)]
        keys = keys if {"right_eye", "left_eye"} & set(keys) else [_EYE_KEYS.get(key, key) for key in keys]
        keys = keys if len(set(keys)) == len(keys) else list(names)
        places = {parts: place for place, parts in enumerate(words)}
        others = (places.get(tuple(_OTHER_SIDE.get(word, word) for word in parts), -1) for parts in words)
        details.setdefault("mirror_pairs", tuple((a, b) for a, b in enumerate(others) if a < b))
        eyes = "right_eye", "left_eye"
        for eye in eyes:
            own = details.setdefault(eye, (keys.index(eye),) if set(eyes) <= set(keys) else ())
            if len(own) == 1 and eye not in keys:
                keys[own[0]] = eye
        return Scheme(name=name, names=tuple(names), **{"keys": tuple(keys), **details})

    @staticmethod
    def numbered(name: str, count: int, **details: Any) -> "Scheme":
        """Points `p0`, `p1` and so on, which are shared only with a scheme of the same name."""
        check_count(count)
        names = tuple(f"p{place}" for place in range(count))
        return Scheme(name=name, names=names, keys=tuple(f"{name}:{each}" for each in names), **details)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scheme) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<Scheme {self.name}: {len(self)} points>"

    @cached_property
    def id(self) -> int:
        """The same for equal schemes, in any project."""
        return int.from_bytes(hashlib.sha256(json.dumps(self.as_dict()).encode()).digest()[:7])

    @cached_property
    def mirror(self) -> list[int]:
        """Each point's counterpart on the other side, or itself. Eye points that have none pair in order."""
        paired = {place for pair in self.mirror_pairs for place in pair}
        eyes = (pair for pair in zip(self.right_eye, self.left_eye, strict=False) if paired.isdisjoint(pair))
        order = list(range(len(self)))
        for a, b in (*self.mirror_pairs, *eyes):
            order[a], order[b] = b, a
        return order

    def eye(self, side: str) -> tuple[int, ...]:
        return self.right_eye if side == "right" else self.left_eye

    @lru_cache(maxsize=64)  # noqa: B019 - schemes are few
    def places_in(self, other: "Scheme") -> tuple[int, ...]:
        """Where each of these points is in the other scheme, or -1."""
        places = {key: place for place, key in enumerate(other.keys)}
        return tuple(places.get(key, -1) for key in self.keys)

    @lru_cache(maxsize=64)  # noqa: B019
    def extended_by(self, other: "Scheme") -> "Scheme":
        """With the other's remaining points at the end, so that a face can hold both."""
        places = dict(enumerate(other.places_in(self)))
        eye_points = other.right_eye + other.left_eye if other._stands_for_outlines_of(self) else ()
        extra = [place for place, ours in places.items() if ours < 0 and place not in eye_points]
        if not extra:
            return self
        names, taken = list(self.names), set(map(str.casefold, self.names))
        for name in (other.names[place] for place in extra):
            while name.casefold() in taken:
                name = f"earlier {name}"
            names.append(name)
            taken.add(name.casefold())
        places |= {place: len(self) + number for number, place in enumerate(extra)}
        pairs = {(min(both := (places[a], places[other.mirror[a]])), max(both)) for a in extra}
        free = sorted((a, b) for a, b in pairs if 0 <= a < b and (a >= len(self) or self.mirror[a] == a))
        keys = (*self.keys, *(other.keys[place] for place in extra))
        whole = replace(
            self, names=tuple(names), keys=keys, mirror_pairs=(*self.mirror_pairs, *free), shape=()
        )
        if self._stands_for_outlines_of(other):
            right, left = (tuple(places[n] for n in eye) for eye in (other.right_eye, other.left_eye))
            return replace(whole, right_eye=right, left_eye=left)
        return whole

    def _stands_for_outlines_of(self, other: "Scheme") -> bool:
        """Whether an eye is one point here, and there an outline that this scheme does not show.

        A face that holds both schemes keeps only the outline, so that it never has two versions of an eye.
        """
        places, outlines = other.places_in(self), other.right_eye + other.left_eye
        return len(self.right_eye) == 1 < len(other.right_eye) and all(places[n] < 0 for n in outlines)

    def as_dict(self) -> dict[str, Any]:
        """Plain data that names its points, as in a scheme's file."""

        def named(places: Sequence[int]) -> list[str]:
            return [self.names[place] for place in places]

        return {
            "format": "eyeline-scheme",
            "version": _FILE_VERSION,
            "name": self.name,
            "points": list(self.names),
            "keys": list(self.keys),
            "right_eye": named(self.right_eye),
            "left_eye": named(self.left_eye),
            "mirror_pairs": [named(pair) for pair in self.mirror_pairs],
            "lines": [named(line) for line in self.lines],
            "shape": [[float(x), float(y)] for x, y in self.shape],
        }

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> "Scheme":
        """Only `points` is needed. Raises EyelineError for anything that is no scheme."""
        try:
            if data.get("version", 1) > _FILE_VERSION:
                raise EyelineError("The scheme is from a newer Eyeline. Upgrade Eyeline to read it.")
            if not isinstance(data["points"], list):
                raise TypeError
            names = tuple(data["points"])
            place = {name: number for number, name in enumerate(names)}.__getitem__
            details: dict[str, Any] = {
                k: tuple(map(place, data[k])) for k in ("right_eye", "left_eye") if k in data
            }
            details["lines"] = tuple(tuple(map(place, line)) for line in data.get("lines", ()))
            details["shape"] = tuple((float(x), float(y)) for x, y in data.get("shape", ()))
            if "mirror_pairs" in data:
                details["mirror_pairs"] = tuple((place(a), place(b)) for a, b in data["mirror_pairs"])
            name = str(data.get("name", "points"))
            if "keys" in data:  # a point that was added by hand, at the end, has none yet
                keys = (*map(str, data["keys"]), *names[len(data["keys"]) :])
                return Scheme(name=name, names=names, keys=keys, **details)
            return Scheme.named(name, names, **details)
        except KeyError as error:
            raise EyelineError(f'The scheme is not valid: it has no "{error.args[0]}".') from error
        except (TypeError, ValueError, AttributeError) as error:
            raise EyelineError("The scheme is not valid: its structure is not a scheme's.") from error


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise EyelineError(f"A scheme may have up to {MAX_POINTS} points, and this has {count:,}.")


EYES = Scheme.named("eyes", ("right_eye", "left_eye"), shape=((-0.5, 0.0), (0.5, 0.0)))


@cache
def built_in_scheme(name: str) -> Scheme:
    if name not in BUILT_IN:
        raise EyelineError(f'There is no scheme "{name}". Choose from: {", ".join(BUILT_IN)}.')
    if name == EYES.name:
        return EYES
    return Scheme.from_dict(json.loads((RESOURCES / "schemes" / f"{name}.json").read_bytes()))


FIVE = built_in_scheme("five")
