"""Whether a head is a face, where the refiner is in doubt. Other evidence then multiplies its odds."""

from collections.abc import Sequence

from eyeline.core.estimators.eyenet.company import SURE, Company
from eyeline.core.estimators.eyenet.detector import Guess
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.geometry.frame import Frame

_MOST_LENIENCE = 0.75
_USUAL_SIDE, _USUAL_EYE_ERROR = 8, 0.04  # in face sizes
_ODDS_IN_COMPANY, _ODDS_IF_TURNED = 2.0, 0.3
_ODDS_IF_MASKED, _ODDS_IF_MASKED_IN_COMPANY = 6.0, 20.0
_TURNED = 40  # degrees


def faces_among(heads: Sequence[Head], guesses: Sequence[Guess], side: int, threshold: float) -> list[Head]:
    """`side` is the photo's shorter one."""
    company = Company(heads)

    def is_face(head: Head) -> bool:
        if head.score > max(SURE, threshold):
            return True
        odds = head.score * _evidence(head, company, side) * _detector_odds(head.frame, guesses)
        return odds * (1 - threshold) >= threshold * (1 - head.score)

    return [head for head in heads if head.score > threshold - _MOST_LENIENCE and is_face(head)]


def _evidence(head: Head, company: Company, side: int) -> float:
    frame = head.frame
    # A photo has many more small places than large ones that can give a false face.
    odds = _clipped(_USUAL_SIDE * frame.size / side, 1 / 3, 4)
    if is_in_company := company.has_size_of(frame):
        odds = max(odds, _ODDS_IN_COMPANY)
    if company.turn_of(frame) > _TURNED:
        odds *= _ODDS_IF_TURNED
    # The refiner scores masked faces low, since it has also learned that a mask alone is no face.
    if all(head.is_covered[3:]):
        odds *= _ODDS_IF_MASKED_IN_COMPANY if is_in_company else _ODDS_IF_MASKED
    # In most false faces it cannot say where the eyes are.
    return odds * _clipped(_USUAL_EYE_ERROR * frame.size / head.eye_error, 0.45, 1.3) ** 4


def _detector_odds(frame: Frame, guesses: Sequence[Guess]) -> float:
    """The detector was trained apart from the refiner, so their errors differ."""
    votes = (
        score
        for guess, score in guesses
        if abs(guess.centre - frame.centre) < 0.3 * frame.size and 0.6 < guess.size / frame.size < 1.6
    )
    vote = _clipped(next(votes, 0.0), 0.12, 0.8)
    return vote / (1 - vote)


def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
