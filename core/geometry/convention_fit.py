"""Whether angles plainly fit another convention better than ours, going by other angles of the same faces.

Errors are compared by their ratio on each face, so that a few wrong faces decide nothing. A model that is
merely poor fits no convention, and one with a steady bias gains nothing once that is taken out.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyeline.core.geometry.conventions import AFLW2000, OURS, YAW_PITCH_ROLL, Convention, matrices_of
from eyeline.core.geometry.plane import Floats

FEWEST_FACES = 2
_MOST_FACES, _MOST_ROTATIONS = 400, 60
_FLOOR = 0.2  # degrees, added to each error so that rounding makes no ratio
_OVERWHELMING = np.log(5)  # a gain that no bias or chance gives
_LEAST_GAIN = 0.03
_LEAST_EVIDENCE = 12  # the sum of the gains, over faces and angles
_LEAST_T, _SAME_T = 3.5, 1.5  # standard errors
_MOST_OF_SPREAD = 0.85  # a fit must be nearer the references than their own middle is
_LEAST_LOG_ODDS, _LEAST_LOG_ODDS_A_FACE = 8, 0.25  # of one usual order against the other
_TAILS = 3  # the degrees of freedom of the errors' t distribution
_LEAST_SPREAD = 0.5  # of a model's angle over the references'. With less, it hardly tells that angle
_ORDER_COSTS = {"zyx": 0, "xyz": 1, "yxz": 3, "zxy": 4, "yzx": 4, "xzy": 4}
_OTHER_AXES = (
    *("", ",axes=right-down-away", ",axes=left-up-away", ",axes=left-down-toward"),
    *(",axes=right-down-away,head=right-up-toward", ",axes=right-down-away,head=left-up-away"),
)


class Misfit(NamedTuple):
    """The errors are mean angles between rotations, in degrees."""

    convention: Convention
    error: float  # in that convention
    error_as_read: float
    faces: int

    def advice(self, reference: str) -> str:
        """`reference` is what the angles were compared with, such as "the labels"."""
        return (
            f"its angles seem to be in another convention. On {self.faces:,} faces they are "
            f"{self.error_as_read:.1f}° from {reference} as they are read, and {self.error:.1f}° with "
            f"--angles={self.convention}"
        )


def better_convention(given: ArrayLike, reference: ArrayLike, stated: Convention = OURS) -> Misfit | None:
    """Both are rows of yaw, pitch and roll, with NaN or None for a missing angle. `reference` is in ours.

    `given` are the numbers as they came, and may also be rows that `stated.to_ours` takes as quaternions,
    matrices or vectors. Returns the simplest convention that plainly beats `stated`.
    """
    theirs, ours = _sample(given, reference, stated)
    if len(theirs) < FEWEST_FACES:
        return None
    as_read = _residuals(stated, theirs, ours)
    if _sizes(as_read).max() < _FLOOR:
        return None
    if _are_angles(theirs, stated):
        shared = tuple(np.flatnonzero((~np.isnan(theirs + ours)).sum(axis=0) >= FEWEST_FACES).tolist())
        angles = np.abs(theirs[~np.isnan(theirs)])
        candidates = _candidates(shared, may_be_radians=bool(np.mean(angles < 6.3) > 0.9))
    else:
        shared, candidates = (0, 1, 2), _other_axes(theirs.shape[1], stated)
    residuals = [_residuals(each, theirs, ours) for each in candidates]
    logs = [_logs(each) for each in residuals]
    best = min(logs, key=np.mean)
    winners = (
        Misfit(each, float(_sizes(fit).mean()), float(_sizes(as_read).mean()), len(theirs))
        for each, fit, log in zip(candidates, residuals, logs, strict=True)
        if _is_as_good(log, best)
        and (_beats(fit, as_read, ours, len(shared)) or _is_likelier_order(each, stated, theirs, ours))
    )
    return next(winners, None)


def fits_better(given: ArrayLike, reference: ArrayLike, one: Convention, other: Convention) -> bool:
    """Whether the angles are plainly nearer the reference in `one` than in `other`."""
    theirs, ours = _sample(given, reference, one)
    return len(theirs) >= FEWEST_FACES and _beats(
        _residuals(one, theirs, ours), _residuals(other, theirs, ours), ours, 3
    )


def _are_angles(theirs: Floats, convention: Convention) -> bool:
    return theirs.shape[1] == 3 and convention.form == "angles"


def _sample(given: ArrayLike, reference: ArrayLike, stated: Convention) -> tuple[Floats, Floats]:
    ours = np.asarray(reference, dtype=float).reshape(-1, 3)
    theirs = np.asarray(given, dtype=float).reshape(len(ours), -1 if len(ours) else 3)
    are_angles = _are_angles(theirs, stated)
    known = np.isfinite(theirs + ours if are_angles else theirs.sum(axis=1, keepdims=True) + ours)
    usable = np.flatnonzero(known.any(axis=1) & ~np.isinf(theirs).any(axis=1))
    if len(usable) > (most := _MOST_FACES if are_angles else _MOST_ROTATIONS):
        usable = usable[np.linspace(0, len(usable) - 1, most).astype(int)]
    return theirs[usable], ours[usable]


def _other_axes(size: int, stated: Convention) -> list[Convention]:
    """Simplest first."""
    parts = sorted(("xyzw", "wxyz"), key=stated.parts.__ne__)
    forms = {3: ["vector"], 4: parts}.get(size, ["matrix"])
    spellings = product(forms, ("", ",inverse"), _OTHER_AXES)
    return [Convention.parse(form + axes + inverse) for form, inverse, axes in spellings]


@lru_cache
def _candidates(shared: tuple[int, ...], may_be_radians: bool) -> list[Convention]:
    """Simplest first. Only angles that both sides have can be flipped or swapped."""
    return [Convention.parse(words) for _, words in sorted(_spellings(shared, may_be_radians))]


def _spellings(shared: tuple[int, ...], may_be_radians: bool) -> Iterator[tuple[float, str]]:
    names = [YAW_PITCH_ROLL[at] for at in shared]
    units = (False, True) if may_be_radians else (False,)
    flips = product((False, True), repeat=len(names))
    for order, flipped, meant, radians in product(_ORDER_COSTS, flips, permutations(names), units):
        signs = [f"-{name}" for name, is_flipped in zip(names, flipped, strict=True) if is_flipped]
        swaps = [f"{name}={other}" for name, other in zip(names, meant, strict=True) if name != other]
        if swaps and _ORDER_COSTS[order] > 1:
            continue
        start = {"zyx": "eyeline", "xyz": "aflw2000"}.get(order, order)
        words = ",".join([start, *signs, *(swaps[:1] if len(swaps) == 2 else swaps), *["radians"][:radians]])
        cost = _ORDER_COSTS[order] + len(signs) + len(swaps) + radians
        yield (1.5, "openface") if words == "aflw2000,-pitch,radians" else (cost, words)


def _residuals(convention: Convention, theirs: Floats, ours: Floats) -> Floats:
    """The turn from each reference to the given pose, as a vector in the head's axes, in degrees."""
    if not _are_angles(theirs, convention):
        theirs, convention = np.array([convention.to_ours(row) for row in theirs]), OURS
    if np.isnan(ours).any():
        read = np.nan_to_num(convention.named_to_ours(theirs))
        ours = np.where(np.isnan(ours), read, ours)
    if np.isnan(theirs).any():
        theirs = np.where(np.isnan(theirs), convention.named_from_ours(ours), theirs)
    turn = matrices_of(ours).transpose(0, 2, 1) @ convention.matrices(theirs)
    axis = turn[:, (2, 0, 1), (1, 2, 0)] - turn[:, (1, 2, 0), (2, 0, 1)] + 1e-12
    angle = np.arctan2(_sizes(axis), np.trace(turn, axis1=1, axis2=2) - 1)
    return np.asarray(axis * (np.degrees(angle) / _sizes(axis))[:, None])


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1))


def _logs(residuals: Floats) -> Floats:
    return np.log(_sizes(residuals) + _FLOOR)


def _unbiased(residuals: Floats) -> Floats:
    return np.asarray(residuals - np.median(residuals, axis=0))


def _t_value(gains: Floats) -> float:
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std(ddof=1) + 1e-9))


def _is_as_good(logs: Floats, best: Floats) -> bool:
    loss = logs - best
    return bool(loss.mean() < 0.005 or (_t_value(loss) < _SAME_T and loss.mean() < 0.2))


def _beats(fit: Floats, as_read: Floats, ours: Floats, angles: int) -> bool:
    gains = _logs(as_read) - _logs(fit)
    if gains.mean() < _LEAST_GAIN or angles * gains.sum() < _LEAST_EVIDENCE:
        return False
    if gains.mean() > _OVERWHELMING:
        return True
    if not _is_informative(fit, ours):
        return False
    steady = _logs(_unbiased(as_read)) - _logs(_unbiased(fit))
    return _t_value(gains) > _LEAST_T and _t_value(steady) > _LEAST_T / 2 and steady.mean() > _LEAST_GAIN


def _is_informative(fit: Floats, ours: Floats) -> bool:
    known = np.nan_to_num(ours)
    middle = _residuals(OURS, np.broadcast_to(np.median(known, axis=0), known.shape), known)
    return bool(np.exp(np.mean(_logs(fit) - _logs(middle))) <= _MOST_OF_SPREAD)


def _is_likelier_order(other: Convention, stated: Convention, theirs: Floats, ours: Floats) -> bool:
    """Our order and AFLW2000's differ only on the few faces that are turned far, which a mean dilutes."""
    if {other, stated} != {OURS, AFLW2000} or not _are_angles(theirs, stated) or np.isnan(theirs).any():
        return False
    if (
        np.isnan(ours).any()
        or (_spreads(theirs) < _LEAST_SPREAD * _spreads(other.named_from_ours(ours))).any()
    ):
        return False
    fit, as_read = _residuals(other, theirs, ours), _residuals(stated, theirs, ours)
    odds = min(
        _log_likelihood(fit) - _log_likelihood(as_read),
        _log_likelihood(_unbiased(fit)) - _log_likelihood(_unbiased(as_read)),
    )
    return odds > max(_LEAST_LOG_ODDS, _LEAST_LOG_ODDS_A_FACE * len(ours)) and _is_informative(fit, ours)


def _spreads(angles: Floats) -> Floats:
    return np.asarray(np.abs(_unbiased((angles + 180) % 360 - 180)).mean(axis=0))


def _log_likelihood(residuals: Floats) -> float:
    """Up to a constant, under the t distribution whose scale fits them best."""
    squares = _sizes(residuals) ** 2
    variance = np.median(squares) / 3 + _FLOOR**2
    for _ in range(8):
        variance = np.mean((_TAILS + 3) * squares / (_TAILS + squares / variance)) / 3 + _FLOOR**2
    tails = (_TAILS + 3) / 2 * np.log1p(squares / _TAILS / variance)
    return float(-np.sum(1.5 * np.log(variance) + tails))
