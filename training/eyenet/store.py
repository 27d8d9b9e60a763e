"""The decoded training data: every face on a canvas of its own, upright and at one size."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet.outputs import MIRRORED_POINTS
from eyeline.core.geometry.frame import Frame

Grey = NDArray[np.uint8]

CANVAS = 160
MIDDLE = (CANVAS - 1) / 2 * (1 + 1j)
FACE_FRAME = Frame(MIDDLE, 64)
"""Where the face lies on a canvas of `faces`, which shows hair and shoulders too."""
CLOSE_FRAME = Frame(MIDDLE, 128)
"""Where it lies on a canvas of `close_ups`, from which eyes are cut."""
TILE = 256

POINTS = (
    "right_eye", "left_eye", "nose", "mouth_right", "mouth_left",
    "right_eye_outer", "left_eye_outer", "right_eye_inner", "left_eye_inner", "chin",
)  # fmt: skip
CENTRE_POINTS = [0, 1, 3, 4]
SOURCES = ("fairface", "london", "pointing", "congress", "turned")
FAIRFACE, LONDON, POINTING, CONGRESS, TURNED = range(len(SOURCES))

# Positions are in the canvas's face units. A weight of zero marks a value that is unknown.
LABEL = np.dtype(
    [
        ("row", "i4"),  # of labels.csv
        ("frame", "c8", 2),  # the canvas's, in the photo
        ("source", "u1"),
        ("held_out", "?"),
        ("meshed", "?"),  # its points are MediaPipe's
        ("doubtful", "?"),  # its pose is for `relabel` to decide
        ("favour", "f4"),  # how often to draw it
        ("centre", "c8"),
        ("axis", "c8"),
        ("points", "c8", len(POINTS)),
        ("across", "c8", 3),  # the head's left, up and forward as seen on the canvas
        ("depths", "f4", 3),  # and how far each points toward the camera
        ("eyes_covered", "f4"),  # NaN if unknown
        ("lid_gaps", "f4", 2),
        ("frame_weight", "f4"),
        ("point_weight", "f4"),
        ("pose_weight", "f4"),
    ]
)
MISTAKE = np.dtype([("tile", "i4"), ("centre", "c8"), ("axis", "c8"), ("score", "f4")])


def set_rotation(label: np.void, matrix: NDArray[np.float64]) -> None:
    """From a matrix whose y is up, as in `core/geometry/rotations.py`."""
    label["across"], label["depths"] = matrix[0] - 1j * matrix[1], matrix[2]


def rotation_matrix(label: np.void) -> NDArray[np.float64]:
    return np.array([label["across"].real, -label["across"].imag, label["depths"]], float)


def yaw_of(labels: NDArray[np.void] | np.void) -> NDArray[np.float32]:
    return np.asarray(np.degrees(np.arcsin(labels["depths"][..., 0].clip(-1, 1))))


def mirror_images(labels: NDArray[np.void]) -> NDArray[np.void]:
    mirrored = labels.copy()
    mirrored["centre"], mirrored["axis"] = -labels["centre"].conj(), labels["axis"].conj()
    mirrored["points"] = -labels["points"][:, MIRRORED_POINTS].conj()
    mirrored["across"] = labels["across"].conj() * (1, -1, -1)
    mirrored["depths"] = labels["depths"] * (-1, 1, 1)
    mirrored["lid_gaps"] = labels["lid_gaps"][:, ::-1]
    return mirrored


def halve(grey: Grey) -> Grey:
    return np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


class Store:
    """The arrays that `prepare` writes into a work folder, mapped into memory.

    A matte is 255 on the person of a studio photo, and on what a tight crop itself shows.
    """

    def __init__(self, work: Path, mode: Literal["r", "r+"] = "r") -> None:
        self.work = work
        self.labels, self.faces, self.small_faces, self.close_ups, self.mattes, self.tiles = (
            np.asarray(np.load(work / f"{name}.npy", mmap_mode=mode))
            for name in ("labels", "faces", "small_faces", "close_ups", "mattes", "tiles")
        )

    def set_face(self, index: int, canvas: Grey) -> None:
        self.faces[index], self.small_faces[index] = canvas, halve(canvas)

    def chances(self) -> NDArray[np.float64]:
        """How often to draw each face: photos of profiles are rare, and come up more often."""
        labels = self.labels
        chances = labels["favour"].astype(float) * ~labels["held_out"]
        chances[(abs(yaw_of(labels)) > 55) & (labels["source"] != TURNED)] *= 1.7
        return np.asarray(chances / chances.sum())
