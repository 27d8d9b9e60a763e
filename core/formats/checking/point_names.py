"""A list of names that says which of a file's points is which."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import nan
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.known_layouts import LAYOUTS, known_layout
from eyeline.core.points import Points
from eyeline.core.scheme import EYES, Scheme


def scheme_listed(given: Scheme | Path | str | None) -> Scheme | None:
    """From text such as `nose,left_eye,right_eye`, in which a name may be empty. None for anything else."""
    if not isinstance(given, str) or "," not in given or given.lower().endswith(".json"):
        return None
    names = [name.strip() or f"p{place}" for place, name in enumerate(given.split(","))]
    scheme = Scheme.named(f"points{len(names)}", names)
    if not scheme.right_eye and (layout := _layout_like(scheme)) != scheme:
        right, left = (
            tuple(scheme.keys.index(layout.keys[at]) for at in layout.eye(s)) for s in ("right", "left")
        )
        return replace(scheme, right_eye=right, left_eye=left)
    return scheme


def renamed(face: Face, listed: Scheme) -> Face:
    """The list decides what the points are, even where the file or its format names them."""
    points = face.points or face.points_in(EYES)
    if points.scheme == listed or (not face.points and not points.count):
        return face
    if len(points.scheme) != len(listed):
        if not face.points and listed.right_eye:  # its other points are absent
            return face
        raise EyelineError(f"--points names {len(listed)} points, and a face has {len(points.scheme)}.")
    if not face.points:  # plain eyes are told by name, or were read in the list's order
        return face
    roll = None if face.right_eye and face.left_eye else face.roll
    # The box around points that gave no eyes was only a stand-in.
    if (
        not (face.right_eye and face.left_eye)
        and Face(points=points).corners == replace(face, roll=None).corners
    ):
        face = replace(face, x=nan, y=nan, size=nan, own_box=False, points=Points(listed, points.packed))
    return replace(face, right_eye=None, left_eye=None, roll=roll, points=Points(listed, points.packed))


def in_file_order(face: Face, orders: Mapping[Scheme, Sequence[int]]) -> Face:
    """The same points, numbered as the file lists them, which is how `--points` counts."""
    if not (face.points and (order := orders.get(face.points.scheme))):
        return face
    return replace(face, points=face.points.in_scheme(_reordered(face.points.scheme, tuple(order))))


@lru_cache(maxsize=4)
def _reordered(scheme: Scheme, order: tuple[int, ...]) -> Scheme:
    data = scheme.as_dict()
    lists = {key: [data[key][at] for at in order] for key in ("points", "keys", "shape") if data[key]}
    return Scheme.from_dict(data | lists)


def in_known_order(face: Face, listed: Scheme) -> Face:
    """The points of a known layout in another order become that layout."""
    if not face.points:
        return face
    layout = _layout_like(listed)
    return replace(face, points=None if layout == EYES else face.points.in_scheme(layout))


def _layout_like(scheme: Scheme) -> Scheme:
    keys = set(scheme.keys)
    return next((layout for layout in map(known_layout, LAYOUTS) if set(layout.keys) == keys), scheme)
