"""Drawn creatures that `eyenet` does not know, with exact points, for the tests of `learned`."""

from dataclasses import replace

import cv2
import numpy as np
import PIL.Image

from eyeline.core.face import CLICKED, Face
from eyeline.core.points import Points
from eyeline.core.scheme import Scheme
from eyeline.core.store.edits import Edit, FaceChange, LayerChange
from eyeline.core.store.project import Project

OWL = Scheme.named("owl", ("right_eye", "left_eye", "beak", "right_tuft", "left_tuft"))
_SHAPE = np.array([-0.2 - 0.05j, 0.2 - 0.05j, 0.25j, -0.42 - 0.62j, 0.42 - 0.62j])


def backdrop(random, size=(320, 240)):
    pixels = cv2.resize(random.integers(60, 200, (5, 6, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    for _ in range(6):
        corners = random.integers(0, size, (2, 2)).tolist()
        cv2.line(
            pixels, *corners, random.integers(0, 255, 3).tolist(), int(random.integers(1, 6)), cv2.LINE_AA
        )
    return pixels


def draw_owl(pixels, random, centre, size, tilt=0.0):
    """Gives its label."""
    axis = size * np.exp(1j * np.radians(tilt))
    shape = _SHAPE + random.normal(0, 0.015, 5) + 1j * random.normal(0, 0.015, 5)
    coat = random.integers((90, 50, 10), (170, 110, 60)).tolist()

    def place(*points):
        return np.rint([(16 * z.real, 16 * z.imag) for z in centre + axis * np.array(points)]).astype(
            np.int32
        )

    def disc(point, radius, colour):
        cv2.circle(pixels, place(point)[0].tolist(), round(16 * radius * size), colour, -1, cv2.LINE_AA, 4)

    for tuft in shape[3:]:
        cv2.fillPoly(pixels, [place(tuft, tuft.real - 0.1j, -0.3j)], coat, cv2.LINE_AA, 4)
    disc(0, 0.48, coat)
    for eye in shape[:2]:
        disc(eye, 0.16, (250, 220, 40))
        disc(eye, 0.06, (10, 10, 10))
    cv2.fillPoly(pixels, [place(shape[2], 0.08j - 0.06, 0.08j + 0.06)], (30, 30, 90), cv2.LINE_AA, 4)
    points = centre + axis * shape
    return Face(points=Points.of(OWL, np.column_stack([points.real, points.imag])), eyes_source=CLICKED)


def owl_photo(seed):
    """Its pixels and its one label."""
    random = np.random.default_rng(seed)
    pixels, centre = backdrop(random), complex(*random.uniform((100, 100), (220, 150)))
    return pixels, draw_owl(pixels, random, centre, random.uniform(70, 110), random.uniform(-20, 20))


def write_owls(folder, count, labelled):
    """00.png and so on, in a project whose first images are labelled. Gives every image's true face."""
    folder.mkdir(parents=True, exist_ok=True)
    faces = []
    for number in range(count):
        pixels, face = owl_photo(number)
        PIL.Image.fromarray(pixels).save(folder / f"{number:02}.png", compress_level=1)
        faces.append(face)
    with Project.open(folder) as project:
        layer, pairs = project.layer(), zip(project.images()[:labelled], faces, strict=False)
        project.apply(Edit("scheme", [LayerChange(layer, replace(layer, scheme=OWL))]))
        project.apply(Edit("label", [FaceChange(layer.id, image.id, None, face) for image, face in pairs]))
    return faces
