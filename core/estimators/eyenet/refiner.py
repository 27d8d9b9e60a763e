"""The second stage: whether a candidate is a face, which way is up, and its pose and rough eyes."""

import cmath
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from eyeline.core.estimators.eyenet import networks, outputs
from eyeline.core.estimators.eyenet.detector import Guess, chance, distinct
from eyeline.core.estimators.eyenet.patches import FACE_PIXELS, FACE_SPAN, cut_patches, standardise
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.pyramid import Pyramid

Sizes = TypeVar("Sizes", float, Floats)

# A first look from a poor frame scores a face too low, so only plain non-faces are dropped after it.
_WORTH_A_SECOND_LOOK = 0.025
# The detector finds a face more surely than its angle, so over these scores it is turned and tried again.
_TURN, _TURN_IN_COMPANY = 0.7, 0.35
_OTHER_WAYS_UP = (1j, -1, -1j)
_LIKELY, _SURE = 0.7, 0.99
_LIKE_SIZE = math.log(1.4)
# The threshold holds as given for a face an eighth of the photo's side. Caution multiplies its odds.
_USUAL_SIDE, _CAUTION_IN_COMPANY = 8, 0.15
_USUAL_EYE_ERROR = 0.025
_MOST_LENIENCE = 0.4
_SETTLED = 0.1
_MOST_LOOKS = 3


class Head(NamedTuple):
    """What the refiner says of one patch, in the image's pixels and degrees."""

    frame: Frame
    score: float
    right_eye: complex
    left_eye: complex
    eye_error: float
    """The expected distance of an eye from its true place."""
    yaw: float
    pitch: float
    roll: float


def refine(pyramid: Pyramid, candidates: Sequence[Guess], lowest_score: float) -> list[Head]:
    """The faces among the candidates, each once. Both lists are best first."""
    heads = distinct(_first_looks(pyramid, candidates), _same_answer)
    settled = []
    for _ in range(_MOST_LOOKS - 1):
        before, heads = heads, look(pyramid, [head.frame for head in heads], mirror_too=True)
        moving = []
        for old, head in zip(before, heads, strict=True):
            if _distance(old.frame, head.frame) < _SETTLED:
                settled.append(head)
            elif head.score > _WORTH_A_SECOND_LOOK:
                moving.append(head)
        heads = moving
    heads = distinct(settled + heads, same_face)
    in_company = _company(heads)

    def is_face(head: Head) -> bool:
        # A photo has many more small places than large ones that can give a false face.
        places = min(max(pyramid.shortest_side / head.frame.size / _USUAL_SIDE, 0.25), 3)
        caution = _CAUTION_IN_COMPANY if in_company(head.frame) else places
        if head.score < _SURE:
            # In most false faces the refiner cannot say where the eyes are.
            vagueness = min(max(head.eye_error / head.frame.size / _USUAL_EYE_ERROR, 0.7), 2) ** 2
            caution *= vagueness / _detector_odds(head.frame, candidates)
        return head.score * (1 - lowest_score) >= caution * lowest_score * (1 - head.score)

    return [head for head in heads if head.score > lowest_score - _MOST_LENIENCE and is_face(head)]


def _first_looks(pyramid: Pyramid, candidates: Sequence[Guess]) -> list[Head]:
    """The likeliest guesses go first, since most of the others are parts of the same faces."""
    likeliest = [frame for frame, score in distinct(candidates, same_face) if score > _LIKELY]
    heads = look(pyramid, likeliest)
    tried = set(likeliest)
    others = [frame for frame, _ in candidates if frame not in tried]
    heads += look(pyramid, _unexplained(others, heads))
    in_company = _company(heads)
    promising = [f for f, score in candidates if score > (_TURN_IN_COMPANY if in_company(f) else _TURN)]
    turned = [
        Frame(f.centre, f.axis * turn) for f in _unexplained(promising, heads) for turn in _OTHER_WAYS_UP
    ]
    heads += look(pyramid, turned)
    return [head for head in heads if head.score > _WORTH_A_SECOND_LOOK]


def _detector_odds(frame: Frame, candidates: Sequence[Guess]) -> float:
    """The detector's odds of a face. It was trained apart from the refiner, so their errors differ."""
    votes = (
        score
        for guess, score in candidates
        if abs(guess.centre - frame.centre) < 0.3 * frame.size and 0.6 < guess.size / frame.size < 1.6
    )
    vote = min(max(next(votes, 0.0), 0.3), 0.8)
    return vote / (1 - vote)


def _company(heads: list[Head]) -> Callable[[Frame], bool]:
    """Whether a frame is about the size of a sure face. People photographed together mostly are."""
    sizes = np.log([head.frame.size for head in heads if head.score > _SURE])
    return lambda frame: bool((abs(sizes - math.log(frame.size)) < _LIKE_SIZE).any())


def _unexplained(frames: list[Frame], heads: list[Head]) -> list[Frame]:
    """The frames that lie on none of the sure faces."""
    sure = [head.frame for head in heads if head.score > _SURE]
    centres, sizes = np.array([f.centre for f in sure]), np.array([f.size for f in sure])
    return [f for f in frames if not (abs(centres - f.centre) < _overlap(sizes, f.size)).any()]


def look(pyramid: Pyramid, frames: Sequence[Frame], mirror_too: bool = False) -> list[Head]:
    """One pass of the network. Averaging with the mirror image cancels any lean to one side."""
    heads = []
    for start in range(0, len(frames), 64):
        some = frames[start : start + 64]
        rows = read_patches(standardise(cut_patches(pyramid, some, FACE_PIXELS, FACE_SPAN)), mirror_too)
        heads += [head_of(frame, row) for frame, row in zip(some, rows.tolist(), strict=True)]
    return heads


def read_patches(batch: networks.Batch, mirror_too: bool) -> networks.Batch:
    if not mirror_too:
        return networks.run("refiner", batch)
    rows = networks.run("refiner", np.concatenate([batch, batch[..., ::-1]]))
    return (rows[: len(batch)] + outputs.mirrored_faces(rows[len(batch) :])) / 2


def head_of(frame: Frame, row: list[float]) -> Head:
    """Read a row of the network's output for the patch that was cut at `frame`."""
    points = row[outputs.FACE_POINTS]
    right, left, centre = (
        frame.to_image(complex(*pair) * outputs.POINT_UNIT) for pair in (points[:2], points[2:4], points[-2:])
    )
    axis = frame.axis * cmath.exp(complex(*row[outputs.FACE_CHANGE]) * outputs.CHANGE_UNIT)
    yaw, pitch, roll = (angle * outputs.POSE_UNIT for angle in row[outputs.FACE_POSE])
    error = math.exp(row[outputs.FACE_LOG_EYE_ERROR]) * outputs.POINT_UNIT * frame.size
    score = chance(row[outputs.FACE_LOGIT])
    return Head(Frame(centre, axis), score, right, left, error, yaw, pitch, frame.tilt + roll)


def same_face(a: Frame, b: Frame) -> bool:
    """Whether two frames lie too close to be two faces, as when one is a part of the other."""
    return abs(a.centre - b.centre) < _overlap(a.size, b.size)


def _overlap(sizes: Sizes, size: float) -> Sizes:
    return 0.25 * (sizes + size) + 0.1 * abs(sizes - size)


def _same_answer(a: Frame, b: Frame) -> bool:
    return _distance(a, b) < 0.35


def _distance(a: Frame, b: Frame) -> float:
    """How far apart two frames are, in place, scale and angle together."""
    return abs(a.centre - b.centre) / a.size + abs(cmath.log(b.axis / a.axis)) / 2
