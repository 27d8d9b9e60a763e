"""Giving a bare face the hair, ears, neck and shoulders of a portrait that is turned alike."""

import cv2
import numpy as np

from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.matte import over
from training.eyenet.store import CANVAS, FACE_FRAME, MIDDLE, TILE, Grey, Store

FAVOUR = np.array([0, 3.0, 0.5, 6.0, 0])  # of each source
INNER_FACE = np.s_[66:94, 70:90]


class Surroundings:
    def __init__(self, store: Store, seed: int) -> None:
        self.store, self.rng = store, np.random.default_rng(seed)
        labels = store.labels
        (self.hosts,) = np.nonzero((FAVOUR[labels["source"]] > 0) & ~labels["held_out"])
        self.favour = FAVOUR[labels["source"][self.hosts]]
        self.forwards = labels["across"][self.hosts, 2]
        self.has_matte = store.mattes[self.hosts, CANVAS // 2, CANVAS // 2] > 0

    def wall(self) -> Grey:
        x, y = self.rng.integers(TILE - CANVAS, size=2)
        wall = self.store.tiles[self.rng.integers(len(self.store.tiles))][y : y + CANVAS, x : x + CANVAS]
        if self.rng.random() < 0.5:
            wall = cv2.GaussianBlur(wall, (0, 0), self.rng.uniform(1, 5))
        return np.asarray(cv2.convertScaleAbs(wall, alpha=self.rng.uniform(0.3, 1.3)))

    def around(self, canvas: Grey, label: np.void, without_outline: bool = False) -> Grey:
        """A portrait under the canvas's face and in its tone, perhaps without its own nose and chin."""
        forward = complex(label["across"][2] / label["axis"] * abs(label["axis"]))
        apart = abs(self.forwards - forward)
        chances = self.favour * np.exp(-apart / 0.09) * (self.has_matte | (not without_outline))
        host = self.hosts[self.rng.choice(len(chances), p=chances / chances.sum())]
        tone = (canvas[INNER_FACE].mean() + 5) / (self.store.faces[host][INNER_FACE].mean() + 5)
        picture, matte = (
            cv2.convertScaleAbs(self.store.faces[host], alpha=tone),
            self.store.mattes[host].copy(),
        )
        if without_outline:
            front = np.full_like(matte, 255)
            x = FACE_FRAME.to_image(complex(0.26 * forward.real)).real
            cv2.ellipse(front, ((x, MIDDLE.imag + 3), (40, 72), 0), 0, -1)
            matte = np.minimum(matte, cv2.blur(front, (3, 3)))
        if matte.any():
            picture = over(picture, self.wall(), matte)
        centre, axis = complex(label["centre"]), complex(label["axis"])
        return cut(picture, Frame(FACE_FRAME.to_image(-centre / axis), 1 / axis), CANVAS, CANVAS)

    def add(self, index: int, host_share: float = 0.92) -> None:
        """To a tight crop."""
        canvas, label = self.store.faces[index], self.store.labels[index]
        has_host = label["pose_weight"] > 0 and self.rng.random() < host_share
        around = self.around(canvas, label) if has_host else self.wall()
        self.store.set_face(index, over(canvas, around, self.store.mattes[index]))
