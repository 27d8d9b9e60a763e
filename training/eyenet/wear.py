"""What light, lenses, printing and storage do to a picture, cheaply enough for every sample."""

import random

import cv2
import numpy as np

from training.eyenet.store import TILE, Grey


class Wear:
    """Random changes to grey pictures of up to a tile's size, drawn from banks that are made once."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        numbers = np.random.default_rng(rng.getrandbits(32))
        self.grain = numbers.normal(128, 32, (2 * TILE, 2 * TILE)).clip(0, 255).astype(np.uint8)
        self.tones = [self._tone() for _ in range(1024)]
        self.lights = [self._light(numbers) for _ in range(64)]
        y, x = np.mgrid[: 2 * TILE, : 2 * TILE]
        self.screens = [
            (128 + 64 * (np.sin((x + y) * pitch) + np.sin((x - y) * pitch))).astype(np.uint8)
            for pitch in np.linspace(0.9, 2.2, 8).tolist()
        ]

    def _tone(self) -> Grey:
        rng = self.rng
        levels = np.linspace(0, 1, 256) ** (2 ** rng.triangular(-1, 0.8, -0.1))
        gain = rng.uniform(0.75, 1.3) if rng.random() < 0.85 else rng.uniform(0.3, 0.7)
        levels = levels * gain + rng.uniform(-0.04, max(0, 1 - gain))
        if (draw := rng.random()) < 0.05:
            levels *= rng.uniform(0.15, 0.4)
        elif draw < 0.09:
            levels = 0.5 + 0.5 * np.tanh((levels - rng.uniform(0.25, 0.5)) * rng.uniform(3, 6))
        return np.asarray(levels.clip(0, 1) * 255, np.uint8)

    def _light(self, numbers: np.random.Generator) -> Grey:
        coarse = numbers.normal(0, 1, (self.rng.randint(5, 12),) * 2)
        field = cv2.resize(coarse, (2 * TILE, 2 * TILE), interpolation=cv2.INTER_CUBIC)
        shadows = np.tanh(field * self.rng.choice([0.7, 1, 2, 8]))
        return np.asarray(110 + shadows * self.rng.uniform(20, 62), np.uint8)

    def window(self, sheet: Grey, side: int) -> Grey:
        room = len(sheet) - side + 1
        x, y = int(self.rng.random() * room), int(self.rng.random() * room)
        return sheet[y : y + side, x : x + side]

    def relight(self, image: Grey) -> Grey:
        rng = self.rng
        if rng.random() < 0.3:
            light = self.window(rng.choice(self.lights), len(image))
            image = cv2.multiply(image, light, scale=1 / 128)
        return np.asarray(cv2.LUT(image, rng.choice(self.tones)))

    def sketch(self, image: Grey, size: float) -> Grey:
        """Ink lines where the picture is darker than its surroundings, for a face of `size` pixels."""
        near = cv2.GaussianBlur(image, (0, 0), max(0.4, size / 90))
        around = cv2.GaussianBlur(image, (0, 0), max(1.0, size / self.rng.uniform(15, 35)))
        gain = self.rng.uniform(8, 25)
        return np.asarray(cv2.addWeighted(near, gain, around, -gain, 255 + 2 * gain))

    def degrade(self, image: Grey, softness: float) -> Grey:
        """Blur of up to `softness` pixels, sharpening, grain, a printer's screen and JPEG blocks."""
        rng, side = self.rng, len(image)
        draw = rng.random()
        if draw < 0.22:
            across = 0.3 + softness * rng.random()
            down = across if rng.random() < 0.6 else 0.3 + softness * rng.random()
            image = cv2.GaussianBlur(image, (7, 7), across, sigmaY=down)
        elif draw < 0.42:
            amount = rng.uniform(0.3, 1.5)
            image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
        draw = rng.random()
        if draw < 0.45:
            sheet = self.grain if draw > 0.03 else rng.choice(self.screens)
            amount = cv2.meanStdDev(image)[1].item() / 130 * rng.random() ** 2
            image = cv2.addWeighted(image, 1, self.window(sheet, side), amount, -128 * amount)
        if rng.random() < 0.15:
            quality = [cv2.IMWRITE_JPEG_QUALITY, rng.randint(25, 85)]
            image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE)
        return image
