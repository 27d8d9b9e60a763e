"""Whether a point with a score is visible."""

from collections.abc import Iterable

from eyeline.core.points import ABSENT, HIDDEN, VISIBLE

HIGHEST_STATE = 3  # in some tools. Scores from heat maps pass 1 too, though not by much
_VISIBLE_FROM = 0.5  # of the full score


def full_score(scores: Iterable[float]) -> float:
    """1 or 100, from the scores of all a file's points. A few odd ones change nothing."""
    ordered = sorted(score for score in scores if score > 0)
    if not ordered or (high := ordered[len(ordered) * 9 // 10]) <= HIGHEST_STATE:
        return 1
    if high <= 100 and ordered[-1] >= 100 * _VISIBLE_FROM:
        return 100
    raise ValueError(
        f"its points have scores such as {high:g}, which seem to run neither from 0 to 1 nor from 0 to 100. "
        "Scale them to one of those, or rename them if they are no scores"
    )


def are_scores(values: Iterable[float]) -> bool:
    """As opposed to states, in a format that has one place for both."""
    return any(value % 1 or value > HIGHEST_STATE for value in values)


def state_of_score(score: float, full: float = 1) -> int:
    return ABSENT if score <= 0 else VISIBLE if score >= _VISIBLE_FROM * full else HIDDEN
