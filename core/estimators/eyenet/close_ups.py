"""The third stage: each eye and each corner of the mouth again, closer up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from eyeline.core.estimators.eyenet import networks, outputs
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.estimators.eyenet.patches import EYE_PIXELS, EYE_SPAN, cut_patches, standardise
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pyramid import Pyramid

# Each eye is read at two scales, whose errors partly cancel.
_EYE_ZOOMS = (0.93, 1.07)
_REFINER_WEIGHT = 0.3
# People mark the pupil, drawn a little toward the middle of the eye's outer and inner corners.
_POINT_SHARES = (0.66, 0.19, 0.15)
# They mark a mouth a little wider than the training labels do.
_MOUTH_WIDENING = 0.015  # of its width, at each corner


class Reading(NamedTuple):
    place: complex
    error: float
    """Its expected distance from the true place."""

    def joined(self, rough: complex, head: Head) -> "Reading":
        """With the refiner's place. Each is trusted as far as it expects to be right."""
        trust, rough_trust = self.error**-2, _REFINER_WEIGHT * head.eye_error**-2
        place = (self.place * trust + rough * rough_trust) / (trust + rough_trust)
        return Reading(place, math.sqrt((1 + _REFINER_WEIGHT) / (trust + rough_trust)))


def sharpened(pyramid: Pyramid, head: Head) -> Head:
    """The head with its eyes and mouth placed by two networks each, and with the gaps of its lids."""
    right, left, nose, *corners = head.points
    eyes, gaps = _read_eyes(pyramid, (right, left), head)
    if not all(head.is_covered[3:]):
        corners = _read_mouth(pyramid, corners, head)
    error = math.sqrt(sum(eye.error**2 for eye in eyes) / 2)
    return head._replace(
        points=[*(eye.place for eye in eyes), nose, *corners], eye_error=error, lid_gaps=gaps
    )


def _read_eyes(pyramid: Pyramid, rough: Sequence[complex], head: Head) -> tuple[list[Reading], list[float]]:
    frames = [Frame(eye, head.frame.axis * zoom) for eye in rough for zoom in _EYE_ZOOMS]
    readings, rows = _read("eye", pyramid, frames, _POINT_SHARES, outputs.EYE_LOG_ERROR)
    eyes, count = [], len(_EYE_ZOOMS)
    for side, place in enumerate(rough):
        places, errors = zip(*readings[side * count :][:count], strict=True)
        mean = Reading(sum(places) / count, sum(errors) / count)
        eyes.append(mean.joined(place, head))
    gaps = rows[:, outputs.EYE_LID_GAP].reshape(2, count).sum(axis=1) * (outputs.LID_GAP_UNIT / count)
    return eyes, gaps.tolist()


def _read_mouth(pyramid: Pyramid, rough: Sequence[complex], head: Head) -> list[complex]:
    frames = [Frame(corner, head.frame.axis) for corner in rough]
    readings, _ = _read("mouth", pyramid, frames, (1,), outputs.MOUTH_LOG_ERROR)
    right, left = (
        corner if is_covered else reading.joined(corner, head).place
        for reading, corner, is_covered in zip(readings, rough, head.is_covered[3:], strict=True)
    )
    wider = _MOUTH_WIDENING * (left - right)
    return [right - wider, left + wider]


def _read(
    name: networks.Name, pyramid: Pyramid, frames: Sequence[Frame], shares: Sequence[float], log_error: int
) -> tuple[list[Reading], networks.Batch]:
    """The later half of the frames are on the left side of the face, and are read in a mirror."""
    batch, half = standardise(cut_patches(pyramid, frames, EYE_PIXELS, EYE_SPAN)), len(frames) // 2
    batch[half:] = batch[half:, ..., ::-1]
    rows, readings = networks.run(name, batch), []
    for index, ((centre, axis), row) in enumerate(zip(frames, rows.tolist(), strict=True)):
        place = sum(share * complex(row[2 * at], row[2 * at + 1]) for at, share in enumerate(shares))
        place, unit = place if index < half else -place.conjugate(), outputs.EYE_UNIT * axis
        readings.append(Reading(centre + place * unit, math.exp(row[log_error]) * abs(unit)))
    return readings, rows
