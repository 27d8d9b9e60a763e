"""What the networks see. Training and estimation both cut and normalise their inputs here."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pyramid import Pyramid
from eyeline.core.geometry.warp import resample

DETECTOR_STRIDE = 8
DETECTOR_UNIT = 24.0
"""The face size in pixels at which the detector's log size is zero."""

FACE_PIXELS, FACE_SPAN = 64, 1.35
"""The refiner's patch: its side in pixels, and in face sizes."""

EYE_PIXELS, EYE_SPAN = 32, 0.36
"""The eye network's patch: its side in pixels, and in face sizes."""

# A patch is cut from an octave with between half this and this many pixels to each of its own.
_MOST_SHRINK = 1.9
_CONTRAST_WINDOW = (19, 19)
_CONTRAST_FLOOR = np.uint8(4)


def cut(image: NDArray[np.uint8], frame: Frame, pixels: int, span: float) -> NDArray[np.uint8]:
    """The upright square of `span` face sizes around the frame's centre, `pixels` wide."""
    step = frame.axis * span / pixels
    corner = frame.centre - step * (pixels - 1) / 2 * (1 + 1j)
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    return resample(image, matrix, (pixels, pixels), method=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def cut_patches(pyramid: Pyramid, frames: Sequence[Frame], pixels: int, span: float) -> NDArray[np.uint8]:
    """An upright patch for each frame, as an (n, pixels, pixels) array."""
    patches = np.empty((len(frames), pixels, pixels), np.uint8)
    for index, frame in enumerate(frames):
        grey, shrink = pyramid.octave(frame.size * span / pixels * 2 / _MOST_SHRINK)
        centre, axis = frame.shrunk(shrink)
        # Only the part in reach is warped, which spares a very long image its tiles.
        reach = int(abs(axis) * span) + 2
        left = min(max(int(centre.real) - reach, 0), grey.shape[1] - 1)
        top = min(max(int(centre.imag) - reach, 0), grey.shape[0] - 1)
        part = grey[top : top + 2 * reach, left : left + 2 * reach]
        patches[index] = cut(part, Frame(centre - complex(left, top), axis), pixels, span)
    return patches


def standardise(patches: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(n, side, side) patches as an (n, 1, side, side) batch, judged by their middles' contrast."""
    margin = patches.shape[1] // 8
    batch = patches[:, None].astype(np.float32)
    for patch, middle in zip(batch, patches[:, margin:-margin, margin:-margin], strict=True):
        mean, deviation = cv2.meanStdDev(middle)
        patch -= mean.item()
        patch *= 1 / (deviation.item() + 2)
    return batch


def local_contrast(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Each pixel against its neighbourhood, so that a face in shadow looks like one in the sun."""
    mean = cv2.blur(grey, _CONTRAST_WINDOW)
    spread = cv2.blur(cv2.absdiff(grey, mean), _CONTRAST_WINDOW)
    contrast = cv2.subtract(grey, mean, dtype=cv2.CV_16S).astype(np.float32)
    contrast /= spread + _CONTRAST_FLOOR
    return contrast
