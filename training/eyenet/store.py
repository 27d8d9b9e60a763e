"""The decoded training data: every face on a canvas of its own, upright and at one size."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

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
    "right_eye", "left_eye", "right_eye_outer", "left_eye_outer", "right_eye_inner",
    "left_eye_inner", "mouth_right", "mouth_left", "nose", "chin",
)  # fmt: skip
SOURCES = ("fairface", "london", "pointing", "congress")

# Positions are in the canvas's face units and angles in degrees on the canvas. A weight of zero
# marks a value that is unknown.
LABEL = np.dtype(
    [
        ("source", "u1"),
        ("held_out", "?"),
        ("meshed", "?"),
        ("centre", "c8"),
        ("axis", "c8"),
        ("points", "c8", len(POINTS)),
        ("yaw", "f4"),
        ("pitch", "f4"),
        ("roll", "f4"),
        ("frame_weight", "f4"),
        ("point_weight", "f4"),
        ("pose_weight", "f4"),
    ]
)


MISTAKE = np.dtype([("tile", "i4"), ("centre", "c8"), ("axis", "c8"), ("score", "f4")])


class Store:
    """The arrays that `prepare` writes into a work folder, mapped into memory."""

    def __init__(self, work: Path) -> None:
        self.work = work
        relabelled = work / "relabelled.npy"
        self.labels = np.load(relabelled if relabelled.exists() else work / "labels.npy")
        self.faces, self.small_faces, self.close_ups, self.tiles = (
            np.asarray(np.load(work / f"{name}.npy", mmap_mode="r"))
            for name in ("faces", "small_faces", "close_ups", "tiles")
        )
        self.mattes = (
            np.asarray(np.load(mattes, mmap_mode="r")) if (mattes := work / "mattes.npy").exists() else None
        )

    def chances(self) -> NDArray[np.float64]:
        """How often to draw each face: rare views and real surroundings come up more often."""
        labels = self.labels
        chances = np.array([1.0, 1.5, 0.6, 2.0])[labels["source"]]
        chances[abs(labels["yaw"]) > 58] *= 2.2
        chances[labels["held_out"]] = 0
        return np.asarray(chances / chances.sum())
