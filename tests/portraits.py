"""The demo's two portraits at any angle and size, for tests of eyenet."""

import math

from eyeline.core.demo import portrait
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.geometry.plane import centre_of, similarity
from eyeline.core.geometry.warp import warp

NAMES = ("astronaut", "grace_hopper")


def posed(name="astronaut", roll=0, size=120, canvas=(300, 260), at=None):
    pixels, face = portrait(name)
    matrix = similarity(face.centre, at or centre_of(*canvas), roll - face.roll, size / face.size)
    return warp(pixels, matrix, canvas, 90), face.transformed(matrix)


def faces_in(image, **settings):
    return create_estimator("eyenet", **settings).estimate(image).faces


def eye_error(found, truth):
    return max(map(math.dist, found.visible_eyes, truth.visible_eyes)) / truth.ipd
