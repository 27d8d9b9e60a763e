"""Things drawn in front of a face: masks, glasses, caps, hands and whatever else is near."""

import cmath
import random
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.geometry.frame import as_xy
from training.eyenet.matte import over
from training.eyenet.store import Grey

Places = NDArray[np.complexfloating]

SWATCH = 48
_SUBPIXEL_BITS = 3
_ROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 14, endpoint=False))


class Sitter(NamedTuple):
    """Where a head lies in a picture, in pixels."""

    centre: complex
    axis: complex
    across: Places  # its left, up and forward, each one face long
    points: Places  # those of the store

    @property
    def size(self) -> float:
        return abs(self.axis)

    def at(self, left_up_forward: list[tuple[float, float, float]] | NDArray[np.floating]) -> Places:
        return np.asarray(self.centre + np.asarray(left_up_forward) @ self.across)


def both_sides(half: list[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    return half + [(-x, y, z) for x, y, z in half]


def fixed_point(places: Places) -> NDArray[np.int32]:
    return (places.astype(np.complex64).view(np.float32) * 2**_SUBPIXEL_BITS).astype(np.int32).reshape(-1, 2)


def fill(matte: Grey, places: Places, opacity: int = 255) -> None:
    cv2.fillConvexPoly(matte, cv2.convexHull(fixed_point(places)), opacity, cv2.LINE_AA, _SUBPIXEL_BITS)


def stroke(image: Grey, places: Places, ink: float, width: float) -> None:
    cv2.polylines(image, [fixed_point(places)], False, ink, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)


class Covers:
    """Each method draws into the image, and returns the matte of what it hides."""

    def __init__(self, rng: random.Random, tile: Callable[[], Grey]) -> None:
        self.rng, self.tile = rng, tile
        self.cloths = [self._cloth() for _ in range(600)]

    def _cloth(self) -> Grey:
        """The front of a mask about grey level 128: lit from some side, with pleats, creases or a print."""
        rng, numbers = self.rng, np.random.default_rng(self.rng.getrandbits(32))
        y, x = np.mgrid[-1 : 1 : SWATCH * 1j, -1 : 1 : SWATCH * 1j]
        side = np.tanh((x - rng.gauss(0, 0.3)) * rng.choice([1, 2, 8])) * rng.gauss(0, 0.13)
        shade = 1 + side - rng.uniform(0, 0.3) * y - rng.uniform(0, 0.35) * x**2
        creases = cv2.resize(
            numbers.normal(size=(rng.randint(4, 14), rng.randint(3, 7))),
            (SWATCH, SWATCH),
            interpolation=cv2.INTER_CUBIC,
        )
        shade += creases * rng.uniform(0.005, 0.07)
        if (draw := rng.random()) < 0.5:
            pleats = (
                y * (1 + rng.uniform(0, 0.7) * x**2) * rng.uniform(2, 4) + 0.08 * creases + rng.random()
            ) % 1
            shade -= rng.uniform(0.04, 0.22) * pleats ** rng.choice([1, 3])
        elif draw < 0.62:
            shade *= (cv2.resize(self.tile()[:128, :128], (SWATCH, SWATCH)) / 128.0 + 0.2) ** rng.uniform(
                0.3, 1
            )
        elif draw < 0.72:  # a valve
            shade[np.hypot(x - rng.choice([0, -0.35, 0.35]), y) < rng.uniform(0.1, 0.2)] *= rng.uniform(
                0.3, 1.3
            )
        return np.asarray((128 * shade).clip(0, 255), np.uint8)

    def _skin(self, image: Grey, sitter: Sitter) -> float:
        side = max(2, int(0.5 * sitter.size))
        return float(
            cv2.mean(cv2.getRectSubPix(image, (side, side), (sitter.centre.real, sitter.centre.imag)))[0]
        )

    def _lay(self, image: Grey, matte: Grey, centre: complex, axis: complex, tone: float) -> Grey:
        """A swatch, `axis` wide, in this tone."""
        step = axis / SWATCH
        corner = centre - axis / 2 * (1 + 1j)
        matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        cloth = cv2.convertScaleAbs(self.rng.choice(self.cloths), alpha=tone / 128)
        image[:] = over(
            cv2.warpAffine(cloth, matrix, image.shape[::-1], borderMode=cv2.BORDER_REFLECT), image, matte
        )
        return matte

    def mask(self, image: Grey, sitter: Sitter) -> Grey:
        rng, skin = self.rng, self._skin(image, sitter)
        top = rng.uniform(0.08, 0.19) if rng.random() < 0.9 else rng.uniform(-0.1, -0.03)
        wide, out, low = rng.uniform(0.31, 0.43), rng.uniform(0.19, 0.28), rng.uniform(0.42, 0.54)
        deep = 0.22 - 1.15 * wide
        edge = (
            (wide, min(top, 0.1) - rng.uniform(0.03, 0.12), deep),
            (0.88 * wide, rng.uniform(-0.32, -0.18), deep),
        )
        half = [
            (0.03, top, 0.11),
            (0.23, top - rng.uniform(0.03, 0.08), 0),
            *edge,
            (0.06, min(top, 0.03) - 0.03, out),
        ]
        half += [
            (0.1, -0.25, out - 0.04),
            (0.13, -low + 0.03, 0.06),
            (0.22, -low + 0.04, -0.12),
            (0, -low, 0),
        ]
        tone = rng.choices(
            [
                min(255, skin * rng.uniform(1.15, 1.8) + 25),
                skin * rng.uniform(0.8, 1.3),
                skin * rng.uniform(0.06, 0.5),
            ],
            [5, 2.5, 2.5],
        )[0]
        matte = np.zeros_like(image)
        if sitter.size > 22:
            turn = (sitter.across[2] / sitter.axis).real
            for side in (side for side in (1, -1) if side * turn < 0.15):
                for (x, y, z), ear in zip(edge, (0.19, 0.0), strict=True):
                    stroke(
                        matte,
                        sitter.at([(side * x, y, z), (side * 0.44, ear, -0.46)]),
                        rng.randint(60, 170),
                        1,
                    )
        corners = cv2.convexHull(as_xy(sitter.at(both_sides(half))).astype(np.float32))[:, 0] @ (1, 1j)
        edges = rng.uniform(0.05, 0.3) * (np.roll(corners, 1) - corners)
        fill(matte, np.r_[corners + edges, np.roll(corners, 1) - edges])  # with its corners rounded
        return self._lay(image, matte, complex(sitter.at([(0, -0.17, 0.1)])[0]), 0.85 * sitter.axis, tone)

    def glasses(self, image: Grey, sitter: Sitter, are_dark: bool) -> Grey:
        rng, (left, up, forward) = self.rng, sitter.across
        wide, high, squareness = (
            rng.uniform(0.125, 0.17),
            rng.uniform(0.085 if are_dark else 0.06, 0.135),
            rng.uniform(0.5, 1),
        )
        x, y = (np.sign(each) * abs(each) ** squareness for each in (_ROUND.real, _ROUND.imag))
        shift = rng.uniform(0.04, 0.09) * forward + rng.gauss(-0.015, 0.012) * up
        slant, ink = rng.uniform(0, 0.3), rng.choice([10, 10, 30, 60, 200])
        lenses, rims, turn = np.zeros_like(image), np.zeros_like(image), (forward / sitter.axis).real
        width, eyes = sitter.size * rng.uniform(0.004, 0.03), sitter.points[:2] + shift
        boldness = int(255 * min(1, width + 0.1))
        for eye, side in zip(eyes.tolist(), (-1, 1), strict=True):
            outward = wide * x * (1 + 0.12 * y) + 0.01
            rim = (
                eye
                + side * outward * left
                + high * (y + slant * x * np.minimum(y, 0)) * up
                - 0.3 * outward * forward
            )
            fill(lenses, rim)
            stroke(rims, np.r_[rim, rim[0]], boldness, width)
            if side * turn < 0.1:
                stroke(
                    rims, np.array([rim[1], rim[1] - 0.45 * forward + 0.06 * side * left]), boldness, width
                )
        stroke(rims, eyes + np.array([wide, -wide]) * left + 0.03 * up, boldness, width)
        opacity = rng.uniform(0.88, 1) if are_dark else max(0, rng.uniform(-0.8, 0.4))
        span = image.shape[::-1]
        mirrored = (
            cv2.resize(self.tile()[:96, :96], span)
            if rng.random() < 0.4
            else cv2.resize(rng.choice(self.cloths), span)
        )
        glass = cv2.convertScaleAbs(
            mirrored, alpha=self._skin(image, sitter) / 128 * (0.04 + 0.7 * rng.random() ** 3)
        )
        image[:] = over(glass, image, cv2.convertScaleAbs(lenses, alpha=opacity))
        if rng.random() < 0.35:
            glare, offset = (
                np.zeros_like(image),
                sitter.size * complex(rng.gauss(0, 0.05), rng.gauss(0, 0.04)),
            )
            spot = sitter.axis * (rng.uniform(0.01, 0.045) * x + 1j * rng.uniform(0.01, 0.03) * y)
            for eye in eyes.tolist():
                fill(glare, eye + offset + spot, rng.randint(60, 230))
            cv2.add(image, cv2.min(glare, lenses), image)
        image[:] = over(np.full_like(image, ink), image, rims)
        if not are_dark:
            return np.zeros_like(image)
        for eye in sitter.points[:2].tolist():  # from the side, an eye may lie behind the lens's edge
            cv2.circle(lenses, (round(eye.real), round(eye.imag)), 1, 255, -1)
        return lenses

    def cap(self, image: Grey, sitter: Sitter) -> Grey:
        """Or a hood, or a fringe of hair."""
        rng, matte = self.rng, np.zeros_like(image)
        brow, peak, wide = (
            rng.uniform(0.28, 0.44),
            rng.choice([0.08, 0.1, rng.uniform(0.2, 0.45)]),
            rng.uniform(0.45, 0.56),
        )
        half = [
            (0.2, brow + 0.15 * peak, peak),
            (0.4, brow - 0.04, -0.08),
            (wide, brow - 0.12, -0.45),
            (0.3, 0.2, -0.95),
        ]
        half += [
            (0.22, 0.72, -0.03),
            (wide - 0.07, 0.68, -0.45),
            (0.17, rng.uniform(0.82, 1), -0.4),
            (0.25, 0.7, -0.85),
        ]
        outline = sitter.at(both_sides(half))
        fill(matte, outline - 0.08 * sitter.across[1])
        shadow = cv2.blur(matte, (max(1, int(0.15 * sitter.size)),) * 2)
        image[:] = over(cv2.convertScaleAbs(image, alpha=rng.uniform(0.4, 1)), image, shadow)
        matte[:] = 0
        fill(matte, outline)
        for eye in sitter.points[:2].tolist():  # the far rim of the cap is behind the face
            fill(matte, np.r_[eye + 0.09 * sitter.size * _ROUND, sitter.points[9]], 0)
        tone = rng.uniform(8, 50) if rng.random() < 0.65 else rng.uniform(50, 230)
        return self._lay(image, matte, complex(outline.mean()), 1.2j * sitter.axis, tone)

    def hand(self, image: Grey, sitter: Sitter) -> Grey:
        rng, matte, size = self.rng, np.zeros_like(image), sitter.size
        tips = complex(rng.choice(sitter.points[:5])) + size * complex(rng.gauss(0, 0.06), rng.gauss(0, 0.06))
        outward = (tips - sitter.centre) / (abs(tips - sitter.centre) + 1e-6) + 0.6j * sitter.axis / size
        along = cmath.rect(size, cmath.phase(outward) + rng.gauss(0, 0.5))
        skin, fan = self._skin(image, sitter) * rng.uniform(0.8, 1.35), rng.uniform(0.085, 0.115)
        fingers = [
            tips
            + along
            * np.array([0.03 * abs(each) + rng.uniform(-0.2, -0.1) + 1j * fan * each, 0.35 + 0.085j * each])
            for each in (-1.5, -0.5, 0.5, 1.5)
        ]
        for finger in fingers:
            stroke(matte, finger, 255, 0.085 * size)
        fill(
            matte,
            tips
            + along
            * np.array([0.25 + 0.18j, 0.25 - 0.18j, 0.6 + 0.22j, 0.6 - 0.22j, 1.2 + 0.14j, 1.2 - 0.14j]),
        )
        shadow = cv2.blur(matte, (max(2, int(0.1 * size)),) * 2)
        image[:] = over(cv2.convertScaleAbs(image, alpha=0.4), image, shadow)
        self._lay(image, matte, tips, along * 1.5, skin)
        creases = np.zeros_like(image)
        for finger in fingers[:3]:
            stroke(creases, finger + 0.045j * along, rng.randint(40, 130), 0.012 * size)
        image[:] = over(np.zeros_like(image), image, creases)
        return matte

    def anything(self, image: Grey, sitter: Sitter) -> Grey:
        """A neighbour's head, a shoulder or a thing."""
        rng, matte = self.rng, np.zeros_like(image)
        where = sitter.centre + sitter.size * rng.uniform(0.25, 0.65) * 1j ** (4 * rng.random())
        oval = rng.uniform(0.05, 0.3) * _ROUND.real + 1j * rng.uniform(0.15, 0.55) * _ROUND.imag
        fill(matte, where + sitter.size * oval * 1j ** (4 * rng.random()))
        stuff = cv2.convertScaleAbs(self.tile()[: len(image), : len(image)], alpha=rng.choice([0.2, 1, 1]))
        image[:] = over(stuff, image, matte)
        return matte
