"""What belongs to the person in a photo, so that the rest can be changed."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from training.eyenet.store import Grey


def studio_matte(photo: Grey) -> Grey:
    """255 on whatever is darker or redder than the wall, which the top corners show."""
    lab = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_BGR2Lab), (3, 3), 0).astype(np.float32)
    lightness, redness, _ = np.moveaxis(lab - np.median(lab[5:60, np.r_[10:50, -50:-10]], axis=(0, 1)), 2, 0)
    person = np.maximum(-lightness / 45, redness / 4) > 1
    person[:, :6] = False  # Pointing'04 has a black left edge
    person = binary_fill_holes(cv2.morphologyEx(person.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7))))
    return np.asarray(cv2.erode(person.astype(np.uint8) * 255, np.ones((3, 3))))


def crop_matte(side: int, roundness: float) -> Grey:
    """A soft mask that hides the square border of a tight crop."""
    across = abs(np.linspace(-1, 1, side)) ** roundness
    radius = (across[:, None] + across) ** (1 / roundness)
    return np.asarray(np.clip((1 - radius) / 0.14, 0, 1) * 255, np.uint8)


def over(front: Grey, back: Grey, matte: Grey) -> Grey:
    share = matte.astype(np.float32)
    return np.asarray(cv2.blendLinear(front, back, share, 255 - share))
