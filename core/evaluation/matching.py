"""Pairing estimates with true faces: one to one, nearest first."""

from collections.abc import Sequence
from math import dist
from typing import NamedTuple

from eyeline.core.face import Face
from eyeline.core.geometry import Point, midpoint

REACH_IN_IPDS = 2.0
REACH_IN_SIZES = 0.8


class Pair(NamedTuple):
    """A match; a miss when there is no estimate; a possible false positive when there is no truth."""

    truth: Face | None
    estimate: Face | None


def matching_circle(truth: Face) -> tuple[Point, float]:
    """The centre and radius of the circle that an estimate's centre must lie in."""
    eyes = truth.visible_eyes
    if eyes is None:
        return truth.centre, REACH_IN_SIZES * truth.size
    radius = REACH_IN_IPDS * dist(*eyes)
    # A turned head's eyes are foreshortened, so a size of its own says more.
    return midpoint(*eyes), max(radius, REACH_IN_SIZES * truth.size) if truth.own_box else radius


def match_faces(truths: Sequence[Face], estimates: Sequence[Face]) -> list[Pair]:
    """A pair for each true face, in order, and then one for each estimate left over."""
    candidates = []
    for t, truth in enumerate(truths):
        centre, radius = matching_circle(truth)
        for e, estimate in enumerate(estimates):
            if dist(centre, estimate.centre) <= radius:
                candidates.append((dist(truth.centre, estimate.centre), t, e))
    partners: dict[int, Face] = {}
    left_over = dict(enumerate(estimates))
    for _, t, e in sorted(candidates):
        if t not in partners and e in left_over:
            partners[t] = left_over.pop(e)
    pairs = [Pair(truth, partners.get(t)) for t, truth in enumerate(truths)]
    return pairs + [Pair(None, estimate) for estimate in left_over.values()]
