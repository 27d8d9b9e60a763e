"""Following one face's eyes from frame to frame.

Optical flow over the upper face gives the motion between neighbouring frames. That alone would drift, so
each eye is then aligned with its look in the key frame, for as long as it still looks alike. Both steps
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

_CROP = 224
_FACE_IN_CROP = 128  # pixels, which puts the eyes 50 apart
_GRID = np.array([(112 + x, 112 + y) for x in range(-39, 40, 13) for y in range(-44, 14, 11)], np.float32)
_FLOW_WINDOW = (17, 17)
_MOST_FLOW_ERROR = 1.0  # between following a point forward and back, in crop pixels
_LEAST_FOLLOWED = 0.35
_LEAST_LIKENESS = 0.6  # of the upper face to the frame before
_LEAST_KEY_LIKENESS = 0.25
_UPPER_FACE = slice(62, 132), slice(68, 156)
_EYE_PATCH = (21, 15)
_EYE_SEARCH = 5
_EYE_LIKENESS = (0.7, 0.9)  # the key frame's pull grows from none to full between these


class Doubt(Exception):
    """The track cannot be trusted from here. The message completes "Stopped because ..."."""


class Tracker:
    def __init__(self, pixels: Pixels, key: Face) -> None:
        self.face = key
        self._look_at(pixels)
        self._key_crop = self._crop
        self._key_eyes = {
            side: cv2.getRectSubPix(self._crop, _EYE_PATCH, self._in_crop(eye.point), patchType=cv2.CV_32F)
            for side in SIDES
            if (eye := key.eye(side)) and eye.visible
        }
        self._velocity: Point = (0.0, 0.0)

    def step(self, pixels: Pixels) -> Face:
        """The face in the next frame, in either direction. Raises Doubt."""
        before, crop_before = self.face, self._crop
        self.face = before.transformed(self._motion(pixels))
        self._look_at(pixels)
        if _likeness(crop_before[_UPPER_FACE], self._crop[_UPPER_FACE]) < _LEAST_LIKENESS:
            raise Doubt("the picture changes abruptly")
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

    def _align_eyes(self) -> None:
        to_image = invert(self._matrix)
        area_size = _EYE_PATCH[0] + 2 * _EYE_SEARCH, _EYE_PATCH[1] + 2 * _EYE_SEARCH
        for side, patch in self._key_eyes.items():
            eye = self.face.eye(side)
            assert eye
            at = self._in_crop(eye.point)
            area = cv2.getRectSubPix(self._crop, area_size, at, patchType=cv2.CV_32F)
            likeness, (x, y) = _best_place(cast(Pixels, area), cast(Pixels, patch))
            pull = float(np.interp(likeness, _EYE_LIKENESS, (0, 1)))
            step = to_image[:, :2] @ (pull * (x - _EYE_SEARCH), pull * (y - _EYE_SEARCH))
            self.face = replace(shifted(self.face, side, (step[0], step[1])), eyes_source=None)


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
