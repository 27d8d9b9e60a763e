"""Making or changing a scheme, and giving it to a layer."""

import json
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face
from eyeline.core.geometry.plane import Floats, Point, invert, midpoint, similarity, slope, transform_point
from eyeline.core.scheme import BUILT_IN, Scheme, built_in_scheme, check_count
from eyeline.core.store.edits import Change, Edit, FaceChange, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer

OWN_NAME = "my points"
_LARGEST_FILE = 1_000_000


@dataclass(eq=False)
class DraftPoint:
    name: str
    key: str = ""  # none until it has been in a scheme
    eye: str = ""  # the side whose centre it helps to give
    mirror: "DraftPoint | None" = None
    place: Point | None = None  # on the example face


@dataclass
class SchemeDraft:
    """A scheme that may be unfinished. Points keep their pairs and lines when renamed or reordered."""

    name: str
    points: list[DraftPoint] = field(default_factory=list)
    lines: list[list[DraftPoint]] = field(default_factory=list)
    origin: Scheme | None = None
    is_shape_changed: bool = False
    needs_example: bool = False  # while its places are the shape's own, and on no picture

    @staticmethod
    def of(scheme: Scheme, example: Face | None = None) -> "SchemeDraft":
        """The scheme's shape is laid on the example's eyes."""
        points = [DraftPoint(name, key) for name, key in zip(scheme.names, scheme.keys, strict=True)]
        for a, b in scheme.mirror_pairs:
            points[a].mirror, points[b].mirror = points[b], points[a]
        for side in SIDES:
            for place in scheme.eye(side):
                points[place].eye = side
        for point, typical in zip(points, scheme.shape, strict=False):
            point.place = typical
        lines = [[points[n] for n in line] for line in scheme.lines]
        draft = SchemeDraft(scheme.name, points, lines, scheme, needs_example=bool(scheme.shape))
        if example and example.visible_eyes:
            draft.lay_on(*example.visible_eyes)
        return draft

    def lay_on(self, right_eye: Point, left_eye: Point) -> None:
        """Put the shape on the example's eyes, so that clicks on the picture can be added to it."""
        for point in self.points:
            point.place = point.place and transform_point(_onto_eyes(right_eye, left_eye), point.place)
        self.needs_example = False

    def add(self, name: str) -> None:
        """A name such as `left_ear` finds its mirror pair, and `left_eye` its eye."""
        names = [*(point.name for point in self.points), name.strip()]
        implied = Scheme.named(self.name, names)
        self.points.append(new := DraftPoint(name.strip()))
        if (other := self.points[implied.mirror[-1]]) is not new and not other.mirror:
            self.pair(new, other)
        if not any(point.eye for point in self.points):
            for side in SIDES:
                for place in implied.eye(side):
                    self.points[place].eye = side

    def remove(self, point: DraftPoint) -> None:
        self.pair(point, None)
        self.points.remove(point)
        lines = ([each for each in line if each is not point] for line in self.lines)
        self.lines = [line for line in lines if len(set(line)) > 1]

    def move(self, points: list[DraftPoint], step: int) -> None:
        for point in points[::-step]:
            place = self.points.index(point)
            self.points.insert(max(0, place + step), self.points.pop(place))

    def pair(self, point: DraftPoint, other: DraftPoint | None) -> None:
        for each in filter(None, (point, other)):
            if each.mirror:
                each.mirror.mirror, each.mirror = None, None
        if other and other is not point:
            point.mirror, other.mirror = other, point

    def join(self, points: list[DraftPoint], closed: bool) -> None:
        self.unjoin(points)
        self.lines.append([*points, points[0]] if closed else points)

    def unjoin(self, points: list[DraftPoint]) -> None:
        """Remove the lines that run through these points alone."""
        self.lines = [line for line in self.lines if not set(line) <= set(points)]

    def put(self, point: DraftPoint, place: Point) -> None:
        point.place, self.is_shape_changed = place, True

    def scheme(self) -> Scheme:
        """Raises EyelineError while it is not valid. A changed built-in scheme gets another name."""
        place = {point: number for number, point in enumerate(self.points)}
        eyes = {side: tuple(place[p] for p in self.points if p.eye == side) for side in SIDES}
        pairs = tuple(
            (place[p], place[p.mirror]) for p in self.points if p.mirror and place[p] < place[p.mirror]
        )
        names = tuple(point.name.strip() for point in self.points)
        made = Scheme.named(
            self.name.strip() or OWN_NAME,
            names,
            right_eye=eyes["right"],
            left_eye=eyes["left"],
            mirror_pairs=pairs,
            lines=tuple(tuple(place[point] for point in line) for line in self.lines),
            shape=self._shape(eyes["right"], eyes["left"]),
        )
        made = replace(made, keys=self._keys(made))
        if self.origin and _is_alike(made, self.origin) and not self.is_shape_changed:
            return self.origin
        return replace(made, name=OWN_NAME) if made.name in BUILT_IN else made

    def _keys(self, named: Scheme) -> tuple[str, ...]:
        """A new point under a name that another had before must not inherit that one's places."""
        keys = [point.key for point in self.points]
        for number, key in enumerate(named.keys):
            while not keys[number]:
                keys[number], key = "" if key in keys else key, f"{key}+"
        return tuple(keys)

    def _shape(self, right: tuple[int, ...], left: tuple[int, ...]) -> tuple[Point, ...]:
        places = [point.place for point in self.points if point.place]
        if len(places) < len(self.points) or not (right and left):
            return ()
        right_eye, left_eye = (tuple(np.mean([places[n] for n in eye], axis=0)) for eye in (right, left))
        if right_eye == left_eye:
            raise EyelineError("The two eyes cannot be at the same place on the example.")
        matrix = invert(_onto_eyes(right_eye, left_eye))
        return tuple(
            (round(x, 4) + 0.0, round(y, 4) + 0.0) for x, y in (transform_point(matrix, p) for p in places)
        )


def scheme_change(project: Project, layer: Layer, scheme: Scheme) -> Edit:
    """Faces keep the points that the scheme lacks, and change only if eyes or pairs are redefined."""
    if scheme == layer.scheme:
        return Edit("change points", [])
    changes: list[Change] = [LayerChange(layer, replace(layer, scheme=scheme))]
    for image_id, faces in project.all_faces(layer).items():
        redefined = [face for face in faces if face.points and _redefines(scheme, face.points.scheme)]
        changes += [FaceChange(layer.id, image_id, face, face.with_points(scheme, {})) for face in redefined]
    return Edit("change points", changes)


def load_scheme(name: str | Path) -> Scheme:
    """A built-in scheme, or the one in a file."""
    if str(name) in BUILT_IN or not (Path(name).suffix or Path(name).exists()):
        return built_in_scheme(str(name))
    try:
        if Path(name).stat().st_size > _LARGEST_FILE:
            raise EyelineError("It is too large to be a scheme.")
        scheme = Scheme.from_dict(json.loads(Path(name).read_bytes()))
        check_count(len(scheme))
    except OSError as error:
        raise EyelineError(f"{name}: {error.strerror}.") from error
    except (ValueError, RecursionError, EyelineError) as error:
        raise EyelineError(f"{name}: {str(error).rstrip('.')}.") from error
    return scheme


def scheme_file_text(scheme: Scheme) -> str:
    members = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in scheme.as_dict().items()
    )
    return "{\n" + ",\n".join(members) + "\n}\n"


def _onto_eyes(right: Point, left: Point) -> Floats:
    return similarity((0, 0), midpoint(right, left), slope(right, left), math.dist(right, left))


def _is_alike(a: Scheme, b: Scheme) -> bool:
    return a.mirror == b.mirror and replace(a, shape=(), mirror_pairs=()).as_dict() == {
        **b.as_dict(),
        "shape": [],
        "mirror_pairs": [],
    }


@lru_cache(maxsize=16)
def _redefines(new: Scheme, old: Scheme) -> bool:
    """Whether points that both have give other eyes or other pairs."""
    places = new.places_in(old)
    eyes = ({places[n] for n in new.eye(side)} for side in SIDES)
    if any(
        eye and -1 not in eye and eye != set(old.eye(side)) for eye, side in zip(eyes, SIDES, strict=True)
    ):
        return True
    return any(
        min(at, places[new.mirror[n]]) >= 0 and old.mirror[at] != places[new.mirror[n]]
        for n, at in enumerate(places)
    )
