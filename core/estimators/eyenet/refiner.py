"""The second stage: whether a candidate is a face, which way is up, and its pose and rough eyes."""

import cmath
import heapq
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from eyeline.core.estimators.eyenet import networks, outputs
from eyeline.core.estimators.eyenet.company import Company
from eyeline.core.estimators.eyenet.detector import Guess, distinct
from eyeline.core.estimators.eyenet.head import Head, head_of
from eyeline.core.estimators.eyenet.patches import FACE_PIXELS, FACE_SPAN, cut_patches, standardise
from eyeline.core.estimators.eyenet.verdict import faces_among
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.pyramid import Pyramid

Sizes = TypeVar("Sizes", float, Floats)

# A first look from a poor frame scores a face too low, so only plain non-faces are dropped after it.
_WORTH_A_SECOND_LOOK = 0.01
# The detector finds a face more surely than its angle, so over these scores it is turned and tried again.
_TURN, _TURN_IN_COMPANY = 0.6, 0.25
_NEAR_TURN = 25  # degrees, which the refiner corrects by itself
_LAST_HOPES = 8  # the guesses that are tried every way up in a photo with no sure face
_OTHER_WAYS_UP, _OTHER_SIZES = (1j, -1, -1j), (0.7, 1.45)
_PLAUSIBLE, _LIKELY = 0.3, 0.7
_CHECKED = 4
_SETTLED = 0.1
_MOST_LOOKS = 3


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
    return faces_among(distinct(settled + heads, same_face), candidates, pyramid.shortest_side, lowest_score)


def has_face(pyramid: Pyramid, guesses: Sequence[Guess]) -> bool:
    """Whether one look at the few likeliest finds a face."""
    likely = heapq.nlargest(
        _CHECKED, (g for g in guesses if g.score > _LIKELY), key=lambda guess: guess.score
    )
    return any(head.score > _LIKELY for head in look(pyramid, [guess.frame for guess in likely]))


def _first_looks(pyramid: Pyramid, candidates: Sequence[Guess]) -> list[Head]:
    """The likeliest guesses go first, since most of the others are parts of the same faces."""
    likeliest = [guess for guess in distinct(candidates, same_face) if guess.score > _LIKELY]
    heads = look(pyramid, [guess.frame for guess in likeliest])
    tried = set(likeliest)
    plausible = [guess for guess in _unexplained(candidates, Company(heads)) if guess.score > _PLAUSIBLE]
    heads += look(pyramid, [guess.frame for guess in plausible if guess not in tried])
    tried.update(plausible)

    # Weak guesses and other ways up cost time, which is spent where a face is most likely still hidden.
    company, frames = Company(heads), []
    for rank, guess in enumerate(_unexplained(candidates, company)):
        is_last_hope, resized = not company.frames and rank < _LAST_HOPES, company.resized(guess.frame)
        frame, is_favoured = resized or guess.frame, bool(is_last_hope or resized)
        if not (is_favoured or guess.score > _PLAUSIBLE):
            continue
        if guess not in tried or (resized and not company.has_size_of(guess.frame)):
            frames.append(frame)
        if company.turn_of(frame) > _NEAR_TURN:
            frames.append(company.righted(frame))
        if is_last_hope or guess.score > (_TURN_IN_COMPANY if is_favoured else _TURN):
            frames += [Frame(frame.centre, frame.axis * turn) for turn in _OTHER_WAYS_UP]
        if is_last_hope:
            frames += [Frame(frame.centre, frame.size * zoom) for zoom in _OTHER_SIZES]
    return [head for head in heads + look(pyramid, frames) if head.score > _WORTH_A_SECOND_LOOK]


def _unexplained(guesses: Sequence[Guess], company: Company) -> list[Guess]:
    """The guesses that lie on none of the sure faces."""
    if not (guesses and company.frames):
        return list(guesses)
    (centres, axes), is_free = np.array([guess.frame for guess in guesses]).T, np.ones(len(guesses), bool)
    for sure in company.frames:
        is_free &= abs(centres - sure.centre) >= _overlap(abs(axes), sure.size)
    return list(compress(guesses, is_free.tolist()))


def look(pyramid: Pyramid, frames: Sequence[Frame], mirror_too: bool = False) -> list[Head]:
    """One pass of the network. Averaging with the mirror image cancels any lean to one side."""
    heads = []
    for start in range(0, len(frames), 64):
        some = frames[start : start + 64]
        rows = _read_patches(standardise(cut_patches(pyramid, some, FACE_PIXELS, FACE_SPAN)), mirror_too)
        heads += [head_of(frame, row) for frame, row in zip(some, rows.tolist(), strict=True)]
    return heads


def _read_patches(batch: networks.Batch, mirror_too: bool) -> networks.Batch:
    if not mirror_too:
        return networks.run("refiner", batch)
    rows = networks.run("refiner", np.concatenate([batch, batch[..., ::-1]]))
    return (rows[: len(batch)] + outputs.mirrored_faces(rows[len(batch) :])) / 2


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
