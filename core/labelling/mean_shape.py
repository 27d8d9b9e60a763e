"""Laying a scheme's mean shape on a face. The points that it places are untouched until someone sets them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import SIDES, Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import Landmark
from eyeline.core.scheme import Scheme

MOST_CLICKED = 12  # a scheme with more points starts from its mean shape
_REACH = 0.5  # in eye distances: how far a placed point pulls its neighbours
_SLACK = 0.01  # keeps the fit stable where placed points lie close together in the shape

Complexes = NDArray[np.complex128]


def starts_from_shape(scheme: Scheme) -> bool:
    return len(scheme) > MOST_CLICKED and bool(scheme.shape and scheme.right_eye)


def with_shape(face: Face, scheme: Scheme) -> Face:
    """Every absent or untouched point goes where the face's eyes and placed points suggest."""
    placed = set(face.points_in(scheme).placed.tolist())
    return _laid(face, scheme, [place for place in range(len(scheme)) if place not in placed])


def with_untouched_refitted(face: Face) -> Face:
    points = face.points
    if not (points and points.untouched and points.scheme.shape and face.right_eye and face.left_eye):
        return face
    return _laid(face, points.scheme, list(points.untouched))


def _laid(face: Face, scheme: Scheme, places: list[int]) -> Face:
    xy = _fitted_shape(face, scheme)
    hidden: list[int] = []
    for side in SIDES:
        outline, eye = list(scheme.eye(side)), face.eye(side)
        if eye and outline and set(outline) <= set(places):  # the eye stays exactly as it was marked
            xy[outline] += eye.point - xy[outline].mean(axis=0)
            hidden += [] if eye.visible else outline
    laid = face.with_points(scheme, {n: Landmark(xy[n, 0], xy[n, 1], n not in hidden) for n in places})
    if not laid.points:
        return laid
    return replace(laid, points=laid.points.with_untouched({*laid.points.untouched, *places}))


def _fitted_shape(face: Face, scheme: Scheme) -> Floats:
    """The nearest similarity, and then a smooth bend towards each placed point."""
    if not scheme.shape:
        raise EyelineError(f'The scheme "{scheme.name}" has no mean shape. Click its points instead.')
    points, shape = face.points_in(scheme), _as_complex(np.array(scheme.shape))
    placed = points.placed
    source, target = list(shape[placed]), list(_as_complex(points.xy[placed]))
    for side in SIDES:
        outline = list(scheme.eye(side))
        if (eye := face.eye(side)) and outline and not set(outline) & set(placed):
            source.append(shape[outline].mean())
            target.append(complex(*eye.point))
    if len(set(source)) < 2 or len(set(target)) < 2:
        raise EyelineError("The mean shape needs both eyes, or two other points, to be placed first.")
    known = np.array(source)
    similarity = np.polyfit(known, target, 1)
    rest = target - np.polyval(similarity, known)
    pulls = np.linalg.solve(_nearness(known, known) + _SLACK * np.eye(len(known)), rest)
    fitted = np.polyval(similarity, shape) + _nearness(shape, known) @ pulls
    return np.column_stack([fitted.real, fitted.imag])


def _nearness(a: Complexes, b: Complexes) -> Floats:
    return np.asarray(np.exp(-((np.abs(a[:, None] - b) / _REACH) ** 2) / 2))


def _as_complex(xy: Floats) -> Complexes:
    return np.asarray(xy[:, 0] + 1j * xy[:, 1])
