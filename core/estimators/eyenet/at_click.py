"""Finding the face that someone pointed at. A click is evidence, so a much lower score will do."""

import cmath
import math

from eyeline.core.estimators.eyenet.detector import Guess, candidates_around
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.estimators.eyenet.refiner import refine
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pyramid import Pyramid

_REACH = 0.65
"""How far from a face's centre a click still counts as on it, in face sizes."""
_LOWEST_CANDIDATE_SCORE = 0.02
_LOWEST_SCORE = 0.35
_MOST_CANDIDATES = 24
_CLICKED_SCORE = 0.75
"""The score given to a candidate under the click: enough for it to be tried every way up."""
_BLIND_SIZE_STEP, _BLIND_TILTS = 1.4, 8


def head_at(pyramid: Pyramid, point: complex) -> Head | None:
    def is_under(frame: Frame) -> bool:
        return abs(frame.centre - point) < _REACH * frame.size

    def best(candidates: list[Guess]) -> Head | None:
        return next((h for h in refine(pyramid, candidates, _LOWEST_SCORE) if is_under(h.frame)), None)

    if not (-0.5 <= point.real <= pyramid.width - 0.5 and -0.5 <= point.imag <= pyramid.height - 0.5):
        return None
    guesses = [
        c.frame for c in candidates_around(pyramid, point, _LOWEST_CANDIDATE_SCORE) if is_under(c.frame)
    ]
    head = best([Guess(frame, _CLICKED_SCORE) for frame in guesses[:_MOST_CANDIDATES]])
    if head and head.score > 0.9:
        return head
    # The detector may have missed this face, so the refiner tries every size and angle at the click.
    steps = int(math.log(max(1, pyramid.shortest_side / 14), _BLIND_SIZE_STEP)) + 1
    blind = [
        Guess(Frame(point, cmath.rect(14 * _BLIND_SIZE_STEP**step, math.tau * turn / _BLIND_TILTS)), 0.0)
        for step in range(steps)
        for turn in range(_BLIND_TILTS)
    ]
    return max(filter(None, (head, best(blind))), key=lambda each: each.score, default=None)
