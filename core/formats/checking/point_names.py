"""A list of names that says which of a file's points is which."""

from dataclasses import replace
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.formats.points.known_layouts import LAYOUTS, known_layout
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
    return replace(face, right_eye=None, left_eye=None, roll=roll, points=Points(listed, points.packed))


def in_known_order(face: Face, listed: Scheme) -> Face:
    """The points of a known layout in another order become that layout."""
    if not face.points:
        return face
    layout = _layout_like(listed)
    return replace(face, points=None if layout == EYES else face.points.in_scheme(layout))


def _layout_like(scheme: Scheme) -> Scheme:
    keys = set(scheme.keys)
    return next((layout for layout in map(known_layout, LAYOUTS) if set(layout.keys) == keys), scheme)
