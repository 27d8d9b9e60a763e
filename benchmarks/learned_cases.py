"""The pictures that benchmarks/learned.py measures on, held in memory."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from datasets import open_set

from eyeline.core import EYES, Face, Scheme, load_image
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import scaling
from eyeline.core.geometry.warp import turn_image

_MISLABELLED = "00000003_015.jpg"  # a cat whose picture does not show its face
_COLLAGE = 960, 720


class Photo(NamedTuple):
    pixels: Pixels
    faces: list[Face]


@cache
def load(data: str, name: str) -> tuple[Scheme, list[Photo]]:
    """bioid and mtfl-lfw are blurred false-colour negatives, tilted by up to 30°, with only their eyes."""
    with open_set(data, name) as project:
        scheme, faces = project.layer().scheme, project.all_faces(project.layer())
        images = [i for i in project.images() if i.id in faces and i.path != _MISLABELLED]
        photos = [Photo(project.pixels(image), faces[image.id]) for image in images]
    if name in ("cats", "lfpw-test"):
        return scheme, photos
    random, tilted = np.random.default_rng(0), []
    for pixels, own in photos:
        turned, matrix = turn_image(false_colour(pixels), random.uniform(-30, 30))
        tilted.append(Photo(turned, [replace(face, points=None).transformed(matrix) for face in own]))
    return EYES, tilted


def false_colour(pixels: Pixels) -> Pixels:
    negative = 255 - cv2.GaussianBlur(to_grey(pixels), (0, 0), 1)
    return np.ascontiguousarray(cv2.applyColorMap(negative, cv2.COLORMAP_INFERNO)[..., ::-1])


def without_faces(folder: Path, count: int) -> list[Photo]:
    files = sorted(file for file in folder.rglob("*") if file.suffix in (".jpg", ".webp", ".png"))
    return [Photo(load_image(file), []) for file in files[:: max(1, len(files) // count)][:count]]


def collage(photos: list[Photo], random: np.random.Generator) -> Photo:
    """Up to five photos, each from 130 to 480 pixels long."""
    canvas = np.full((*_COLLAGE[::-1], 3), random.integers(60, 200), np.uint8)
    is_taken, faces = np.zeros(_COLLAGE[::-1], bool), []
    for _ in range(40):
        pixels, own = photos[random.integers(len(photos))]
        scale = random.uniform(130, 480) / max(pixels.shape)
        small = np.atleast_3d(cv2.resize(pixels, None, None, scale, scale, cv2.INTER_AREA))
        x, y = random.integers(np.subtract(_COLLAGE, small.shape[1::-1]))
        area = np.s_[y : y + small.shape[0], x : x + small.shape[1]]
        if len(faces) < 5 and not is_taken[area].any():
            canvas[area], is_taken[area] = small, True
            faces += [face.transformed(scaling(scale) + np.array([[0, 0, x], [0, 0, y]])) for face in own]
    return Photo(canvas, faces)
