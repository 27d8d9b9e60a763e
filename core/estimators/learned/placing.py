"""From a candidate to a face: checking and aligning it, and then placing its points."""

from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.learned.backbone.tokens import tokens_of
from eyeline.core.estimators.learned.heads.points import Reading, Stage
from eyeline.core.estimators.learned.model import Model
from eyeline.core.geometry.frame import Complexes, Frame
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.pyramid import Pyramid

SURE_SCORE = 0.6

_HOPELESS_SHARES = 0.45, 0.7, 0.85, 0.85  # of the threshold, at each alignment in turn
# In face sizes, as are all errors here.
_SETTLED, _COARSE_ERROR, _LEAST_ERROR = 0.07, 0.01, 0.004
_ERROR_PER_SCATTER = 0.6
# A token places a point best near its middle, so close-ups are half a token apart.
_SHIFTS = 0j, 0.5 + 0.5j, -0.5 + 0j, -0.5j
_CLOSE_LOOKS_PER_FACE, _FAR_TOKENS = 6, 1.2
_CLOSE_UP_TRUST = 1.5  # close-ups err less than their scatter suggests, by this factor
_SHARE_OF_EYENET = 0.65


class Aligned(NamedTuple):
    frame: Frame
    score: float  # how like the labelled faces it is, from about 0 to 1
    points: Complexes
    eyes: Complexes | None = None  # from `eyenet`


class Placed(NamedTuple):
    points: Complexes
    errors: Floats  # what each point's error is likely to be


def align(model: Model, picture: Pyramid, frame: Frame, threshold: float) -> Aligned:
    """It stops early if the score is far below the threshold."""
    stage, mean = model.stages.coarse, model.shapes.mean
    points, errors, score = frame.to_image(mean), np.empty(len(mean)), 0.0
    for share in _HOPELESS_SHARES:
        reading = _read(model, stage, picture, frame, frame.to_image(mean))
        if (score := float(reading.heat.mean())) < share * threshold:
            break
        points[stage.points], errors[stage.points] = reading.places, _COARSE_ERROR / reading.heat.clip(0.05)
        points = model.shapes.likeliest(points, errors)
        moved = frame.seeing(model.layout.frame_of(points))
        if not 0.5 < moved.size < 2:
            return Aligned(frame, 0.0, points)
        frame = frame.holding(moved)
        if abs(moved.centre) + abs(moved.axis - 1) / 2 < _SETTLED * (2 if score > SURE_SCORE else 1):
            break
    return Aligned(frame, score, points)


def place(model: Model, picture: Pyramid, face: Aligned) -> Placed:
    layout, fine, close_ups = model.layout, model.stages.fine, model.stages.close_ups
    read, errors = face.points.copy(), np.ones(len(face.points))
    reading = _read(model, fine, picture, face.frame, read)
    read[fine.points], errors[fine.points] = reading.places, _errors(reading, face.frame)
    if model.guide and not close_ups:  # with no search and no close-ups, there is time for another look
        frame = layout.frame_of(model.shapes.likeliest(read, errors))
        again = _read(model, fine, picture, frame, read, layout.is_symmetric, _SHIFTS[1])
        same = [layout.mirror[point] for point in fine.points]
        read[same] = (read[same] + again.places) / 2
        errors[same] = (errors[same] + _errors(again, frame)) / 2
    points = model.shapes.likeliest(read, errors)
    errors += np.abs(points - read) / face.frame.size / 2
    frame = layout.frame_of(points)
    stage_of: dict[int, Stage] = {}
    for stage in close_ups:
        stage_of |= dict.fromkeys((stage.points[0], layout.mirror[stage.points[0]]), stage)
    for point, stage in stage_of.items():
        looks = max(_CLOSE_LOOKS_PER_FACE // len(stage_of), 2 if [point] in layout.eyes else 1)
        closer, error = _close_up(model, stage, picture, frame, points, point, looks)
        share = errors[point] ** 2 / (errors[point] ** 2 + (error / _CLOSE_UP_TRUST) ** 2)
        points[point] += share * (closer - points[point])
        errors[point] = error * np.sqrt(share)
    if face.eyes is not None:
        for eye, hint in zip(layout.eyes, face.eyes, strict=True):
            difference = hint - points[eye].mean()
            points[eye] += _SHARE_OF_EYENET * difference
            errors[eye] = (errors[eye] + abs(difference) / frame.size) / 2
    return Placed(points, errors)


def _close_up(
    model: Model, stage: Stage, picture: Pyramid, frame: Frame, points: Complexes, point: int, looks: int
) -> tuple[complex, float]:
    """The point's place and error."""
    points, places, errors = points.copy(), [], []
    for number, shift in enumerate(_SHIFTS):
        reading = _read(model, stage, picture, frame, points, point != stage.points[0], shift)
        step = abs(reading.places[0] - points[point]) / frame.size / stage.view.frame.size
        if number == 0 and step > _FAR_TOKENS:  # it was near the window's edge, where little is sure
            points[point] = reading.places[0]
            continue
        places.append(reading.places[0])
        errors.append(_errors(reading, frame)[0])
        points[point] = np.mean(places)
        if len(places) == looks:
            break
    return complex(points[point]), float(np.mean(errors) + np.std(places) / frame.size)


def _read(
    model: Model,
    stage: Stage,
    picture: Pyramid,
    frame: Frame,
    expected: Complexes,
    is_mirrored: bool = False,
    shift: complex = 0j,
) -> Reading:
    """With places and scatter in pixels."""
    expected = expected[model.layout.mirror] if is_mirrored else expected
    window = stage.window(frame, expected, is_mirrored, Frame(shift, 1))
    tokens = tokens_of(window.cut(picture), stage.depth)
    reading = stage.read(model.heads, tokens, window.from_image(expected))
    return Reading(window.to_image(reading.places), reading.heat, reading.scatter * window.frame.size)


def _errors(reading: Reading, frame: Frame) -> Floats:
    scatter = reading.scatter / frame.size / np.sqrt(reading.heat.clip(0.05, 1))
    return np.asarray(_LEAST_ERROR + _ERROR_PER_SCATTER * scatter)
