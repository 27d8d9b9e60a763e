"""Following one face from frame to frame.

Optical flow over the upper face gives the motion between neighbouring frames. That alone would drift, so
each point is then aligned with its look in the key frame, for as long as it still looks alike. Both steps
work on an upright crop of a fixed size, which makes them independent of the face's size and roll.
"""

import math
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from eyeline.core.face import SIDES, Face
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import Floats, Point, invert, transform_point
from eyeline.core.geometry.warp import upright_crop, warp
from eyeline.core.labelling.clicks import shifted
from eyeline.core.points import VISIBLE, Points

_CROP = 224
_FACE_IN_CROP = 128  # pixels, which puts the eyes 50 apart
_GRID = np.array([(112 + x, 112 + y) for x in range(-39, 40, 13) for y in range(-44, 14, 11)], np.float32)
_FLOW_WINDOW = (17, 17)
_MOST_FLOW_ERROR = 1.0  # between following a point forward and back, in crop pixels
_MOST_OWN_STEP = 12  # of one point against the whole face, in crop pixels
_LEAST_FOLLOWED = 0.35
_LEAST_LIKENESS = 0.6  # of the upper face to the frame before
_LEAST_KEY_LIKENESS = 0.25
_UPPER_FACE = slice(62, 132), slice(68, 156)
_PATCH = (21, 15)
_SEARCH = 5
_PATCH_LIKENESS = (0.7, 0.9)  # the key frame's pull grows from none to full between these


class Doubt(Exception):
    """The track cannot be trusted from here. The message completes "Stopped because ..."."""


class Tracker:
    def __init__(self, pixels: Pixels, key: Face) -> None:
        self.face = key
        self._look_at(pixels)
        self._key_crop = self._crop
        self._key_eyes = {
            side: self._patch_at(eye.point) for side in SIDES if (eye := key.eye(side)) and eye.visible
        }
        self._key_points: dict[int, np.ndarray] = {}  # but for those of the eyes, which move with them
        if points := key.points:
            eyes = {*points.scheme.right_eye, *points.scheme.left_eye}
            others = set(np.flatnonzero(points.states == VISIBLE).tolist()) - eyes
            self._key_points = {place: self._patch_at(points.xy[place]) for place in sorted(others)}
        self._velocity: Point = (0.0, 0.0)

    def step(self, pixels: Pixels) -> Face:
        """The face in the next frame, in either direction. Raises Doubt."""
        before, crop_before, matrix_before = self.face, self._crop, self._matrix
        self.face = before.transformed(self._motion(pixels))
        self._look_at(pixels)
        if _likeness(crop_before[_UPPER_FACE], self._crop[_UPPER_FACE]) < _LEAST_LIKENESS:
            raise Doubt("the picture changes abruptly")
        if before.points and self._key_points:
            self._follow_points(before.points.transformed(matrix_before), crop_before)
        self._align_eyes()
        self._look_at(pixels)
        if _likeness(self._key_crop[_UPPER_FACE], self._crop[_UPPER_FACE]) < _LEAST_KEY_LIKENESS:
            raise Doubt("the face no longer looks like its key frame")
        height, width = pixels.shape[:2]
        if not all(
            0 <= x < width and 0 <= y < height for x, y in self.face.visible_eyes or [self.face.centre]
        ):
            raise Doubt("the face leaves the picture")
        self._velocity = self.face.x - before.x, self.face.y - before.y
        return self.face

    def _look_at(self, pixels: Pixels) -> None:
        face = self.face
        crop, self._matrix = upright_crop(
            pixels, face.centre, face.size * _CROP / _FACE_IN_CROP, face.roll or 0.0, _CROP
        )
        self._crop = to_grey(crop)

    def _in_crop(self, point: Point) -> Point:
        return transform_point(self._matrix, point)

    def _motion(self, pixels: Pixels) -> Floats:
        """The similarity that takes the last frame's face to this frame's."""
        ahead = self._matrix.copy()
        ahead[:, 2] -= ahead[:, :2] @ self._velocity  # looks where the face is heading
        crop = to_grey(warp(pixels, ahead, (_CROP, _CROP)))
        there, found = _flow(self._crop, crop, _GRID)
        back, found_back = _flow(crop, self._crop, there)
        followed = found & found_back & (np.linalg.norm(back - _GRID, axis=1) < _MOST_FLOW_ERROR)
        if followed.mean() >= _LEAST_FOLLOWED:
            motion, _ = cv2.estimateAffinePartial2D(
                _GRID[followed], there[followed], ransacReprojThreshold=1.5
            )
            if motion is not None:
                return _after(invert(ahead), _after(cast(Floats, motion), self._matrix))
        raise Doubt("the face is hidden or moves too fast")

    def _follow_points(self, in_crop_before: Points, crop_before: Pixels) -> None:
        """Each point also moves by itself, as the mouth opens or the nose turns."""
        assert self.face.points
        places, xy = list(self._key_points), self.face.points.xy.copy()
        start = in_crop_before.xy[places].astype(np.float32)
        there, found = _flow(crop_before, self._crop, start)
        back, found_back = _flow(self._crop, crop_before, there)
        followed = found & found_back & (np.linalg.norm(back - start, axis=1) < _MOST_FLOW_ERROR)
        followed &= np.linalg.norm(there - start, axis=1) < _MOST_OWN_STEP
        to_image = invert(self._matrix)
        for place, is_followed, in_crop in zip(places, followed, there, strict=True):
            if is_followed:
                xy[place] = transform_point(to_image, in_crop)
            xy[place] += self._pull(xy[place], self._key_points[place], to_image)
        self.face = replace(self.face, points=self.face.points.moved_to(xy))

    def _align_eyes(self) -> None:
        to_image = invert(self._matrix)
        for side, patch in self._key_eyes.items():
            eye = self.face.eye(side)
            assert eye
            self.face = replace(
                shifted(self.face, side, self._pull(eye.point, patch, to_image)), eyes_source=None
            )

    def _pull(self, point: Point, patch: np.ndarray, to_image: Floats) -> Point:
        """The step towards the place that looks as the point did in the key frame."""
        likeness, (x, y) = _best_place(self._patch_at(point, _SEARCH), patch)
        pull = float(np.interp(likeness, _PATCH_LIKENESS, (0, 1)))
        across, down = to_image[:, :2] @ (pull * (x - _SEARCH), pull * (y - _SEARCH))
        return across, down

    def _patch_at(self, point: Point, margin: int = 0) -> np.ndarray:
        size = _PATCH[0] + 2 * margin, _PATCH[1] + 2 * margin
        return cv2.getRectSubPix(self._crop, size, self._in_crop(point), patchType=cv2.CV_32F)


def _flow(start: Pixels, end: Pixels, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        start, end, points, points.copy(), winSize=_FLOW_WINDOW, maxLevel=3
    )
    return moved, status.ravel().astype(bool)


def _best_place(area: Pixels, patch: Pixels) -> tuple[float, Point]:
    """The patch's likeness, and where its corner lies in the area, to a fraction of a pixel."""
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED))
    shift = np.array([[1, 0, x], [0, 1, y]], np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-4
    try:
        likeness, found = cv2.findTransformECC(patch, area, shift, cv2.MOTION_TRANSLATION, until, None, 1)  # type: ignore[call-overload]
    except cv2.error:  # it did not converge
        return 0.0, (x, y)
    place = float(found[0, 2]), float(found[1, 2])
    return likeness if math.dist(place, (x, y)) < 1.5 else 0.0, place


def _likeness(a: Pixels, b: Pixels) -> float:
    return float(cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0]) if b.min() < b.max() else 0.0


def _after(second: Floats, first: Floats) -> Floats:
    return cast(Floats, second @ np.vstack([first, (0, 0, 1)]))
