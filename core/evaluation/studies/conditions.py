"""Ways to alter an image before the estimator sees it. The labels move with the pixels."""

import zlib
from typing import cast

import cv2
import numpy as np

from eyeline.core.estimators.parameters import Parameter, Value
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import Floats, scaling
from eyeline.core.geometry.warp import turn_image
from eyeline.core.store.records import Image

ORIGINAL, RANDOM = "original", "random"
ENLARGED_WIDTH = 240

WIDTH = Parameter(
    "width",
    int,
    ORIGINAL,
    f"Shrink each image to this width in pixels, then enlarge it to {ENLARGED_WIDTH}",
    16,
    8000,
)
SPIN = Parameter("spin", float, ORIGINAL, "Turn each image by this many degrees, or at random", -360, 360)
CONDITIONS = {WIDTH.name: (WIDTH, (ORIGINAL,)), SPIN.name: (SPIN, (ORIGINAL, RANDOM))}
"""Each with the words that it takes besides numbers."""


def altered(pixels: Pixels, image: Image, condition: str, value: Value) -> tuple[Pixels, Floats | None]:
    """The pixels, and the transform that took them there if they changed."""
    if condition not in CONDITIONS or value == ORIGINAL:
        return pixels, None
    if condition == SPIN.name:
        return turn_image(pixels, random_angle(image) if value == RANDOM else cast(float, value))
    height, width = pixels.shape[:2]
    down = min(1.0, max(cast(int, value) / width, 1 / height))
    up = max(1.0, ENLARGED_WIDTH / (width * down))
    small = cv2.resize(pixels, None, fx=down, fy=down, interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(small, None, fx=up, fy=up, interpolation=cv2.INTER_LINEAR)
    return cast(Pixels, blurred), scaling(down * up)


def random_angle(image: Image) -> float:
    """Seeded by the image's name, so that it does not depend on which others are in the study."""
    seed = zlib.crc32(f"{image.path}#{image.frame}".encode(errors="replace"))
    return float(np.random.default_rng(seed).uniform(-180, 180))
