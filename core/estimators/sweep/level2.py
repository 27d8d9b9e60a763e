"""Level 2: turn a candidate's crop step by step, and judge it by the angles at which a face is detected."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.core.estimators.sweep.cascade import Cascade, Detection, Rectangle, group
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.scene import Square, paint_masks
from eyeline.core.estimators.sweep.sequence import choose_run, span
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import centre_of, offset, similarity, wrap
from eyeline.core.geometry.warp import upright_crop, warp

_CONTRAST_LIMIT, _CONTRAST_TILES = 3.0, (3, 3)
_FIRM_HIT = 3  # times the raw detections that a hit needs
_AIMING_ANGLES = (-21.0, 0.0, 21.0)


class Look(NamedTuple):
    """What the detector found at one angle: its raw detections and, for a hit, its box in the crop."""

    angle: float
    raw: int
    box: Detection | None


class CandidateCrop:
    """A candidate's enlarged crop. An angle is the roll to undo, counted from the square's own."""

    def __init__(
        self,
        grey: Pixels,
        masks: Sequence[Square],
        square: Square,
        cascade: Cascade,
        parameters: SweepParameters,
    ) -> None:
        self.square, self.parameters, self._cascade = square, parameters, cascade
        self._zoom = parameters.crop_size / (square.side * parameters.enlarge)
        size = parameters.crop_size
        if parameters.fill_corners:
            size += 2 * math.ceil(size * (math.sqrt(2) - 1) / 2)
        side = size / self._zoom
        patch, matrix = upright_crop(grey, square.centre, side, square.roll, size)
        near = [mask for mask in masks if math.dist(mask.centre, square.centre) < side + mask.side]
        self._patches = [paint_masks(patch, matrix, near)]
        if parameters.equalise:
            self._patches.append(np.asarray(cv2.createCLAHE(_CONTRAST_LIMIT, _CONTRAST_TILES).apply(patch)))
        self._looks: dict[float, Look] = {}

    def turned(self, angle: float, is_equalised: bool = False) -> Pixels:
        patch, size = self._patches[is_equalised], self.parameters.crop_size
        matrix = similarity(centre_of(*patch.shape), centre_of(size, size), -angle)
        return warp(patch, matrix, (size, size), fill=0)

    def look(self, angle: float) -> Look:
        if angle not in self._looks:
            raw = self._detect(self.turned(angle))
            if self.parameters.equalise:
                raw = raw + self._detect(self.turned(angle, is_equalised=True))
            boxes = group(raw, self.parameters.level2_neighbours)
            self._looks[angle] = Look(angle, len(raw), max(boxes, key=lambda box: box[2], default=None))
        return self._looks[angle]

    def locate(self, looks: Iterable[Look]) -> Square | None:
        """The mean, in the photo, of the hits among these."""
        middle = (self.parameters.crop_size - 1) / 2
        found, weights = [], []
        for angle, count, box in looks:
            if box:
                roll = self.square.roll + angle
                across, down = (box[0] - middle) / self._zoom, (box[1] - middle) / self._zoom
                found.append((*offset(self.square.centre, roll, across, down), box[2] / self._zoom, roll))
                weights.append(count if self.parameters.weighted else 1)
        return Square(*np.average(found, axis=0, weights=weights).tolist()).rounded() if found else None

    def _detect(self, pixels: Pixels) -> list[Rectangle]:
        parameters, size = self.parameters, self.parameters.crop_size
        settings = parameters.level2_scale, round(parameters.level2_min_face * size)
        raw = self._cascade.detect(pixels, *settings)
        if not parameters.mirror:
            return raw
        mirrored = self._cascade.detect(np.asarray(cv2.flip(pixels, 1)), *settings)
        return raw + [(size - left - width, top, width, height) for left, top, width, height in mirrored]


def crop_for(
    grey: Pixels, masks: Sequence[Square], square: Square, cascade: Cascade, parameters: SweepParameters
) -> CandidateCrop:
    """The crop that a candidate is judged on. It does not depend on the step or the threshold."""
    crop = CandidateCrop(grey, masks, square, cascade, parameters)
    if parameters.recentre and (aim := crop.locate(map(crop.look, _AIMING_ANGLES))):
        return CandidateCrop(grey, masks, aim, cascade, parameters)
    return crop


@dataclass(frozen=True)
class Verdict:
    """A sweep of one crop, judged. Angles are looked at only when an answer needs them."""

    crop: CandidateCrop
    step: float
    threshold: float

    @cached_property
    def angles(self) -> list[float]:
        return sweep_angles(self.crop.parameters.reach, self.step)

    @cached_property
    def looks(self) -> list[Look]:
        return [self.crop.look(angle) for angle in self.angles]

    @cached_property
    def hits(self) -> list[bool]:
        return [look.box is not None for look in self.looks]

    def roll_at(self, index: int) -> float:
        return wrap(self.crop.square.roll + self.angles[index])

    @property
    def pattern(self) -> str:
        return "".join("#" if hit else "." for hit in self.hits)

    @cached_property
    def run(self) -> range:
        return choose_run(self.hits, self.step)

    @property
    def confidence(self) -> float:
        return span(len(self.run), self.step)

    @cached_property
    def is_possible(self) -> bool:
        """A run that reaches the threshold holds one of these few angles, so their misses rule it out."""
        needed = max(1, math.ceil(self.threshold / self.step - 1e-6))
        probes = self.angles[len(self.angles) // 2 % needed :: needed]
        return any(self.crop.look(angle).box for angle in probes)

    @property
    def accepted(self) -> bool:
        return self.is_possible and bool(self.run) and self.confidence >= self.threshold

    @cached_property
    def found(self) -> Square | None:
        """Where the run puts the face, accepted or not."""
        return self.crop.locate(self.looks[index] for index in self.run)

    @property
    def strength(self) -> int:
        """The raw detections in the run."""
        return sum(self.looks[index].raw for index in self.run)

    @property
    def is_sure(self) -> bool:
        """False faces can have long runs, but their hits are marginal."""
        sure, neighbours = self.crop.parameters.sure, self.crop.parameters.level2_neighbours
        return not sure or (
            self.confidence >= sure and self.strength >= _FIRM_HIT * neighbours * len(self.run)
        )


def sweep_angles(reach: float, step: float) -> list[float]:
    return [round(index * step - reach, 6) for index in range(int(2 * reach / step + 1e-6) + 1)]
