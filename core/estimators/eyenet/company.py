"""What the sure faces of a photo say of the rest: people who are photographed together look much alike."""

import bisect
import cmath
import math
from collections.abc import Sequence

from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.geometry.frame import Frame

SURE = 0.99
"""A face score that needs no other evidence."""

_LIKE_SIZE, _MISTAKEN_SIZE = math.log(1.4), math.log(1.7)


class Company:
    def __init__(self, heads: Sequence[Head]) -> None:
        self.frames = [head.frame for head in heads if head.score > SURE]
        self._log_sizes = sorted(math.log(frame.size) for frame in self.frames)
        # With no sure face this is upright.
        self._way_up = cmath.rect(1, cmath.phase(sum(frame.axis / frame.size for frame in self.frames)))

    def has_size_of(self, frame: Frame) -> bool:
        return abs(self._to_nearest_size(frame)) < _LIKE_SIZE

    def resized(self, frame: Frame) -> Frame | None:
        """At the size of a sure face, if the detector could have mistaken the one size for the other."""
        change = self._to_nearest_size(frame)
        return Frame(frame.centre, frame.axis * math.exp(change)) if abs(change) < _MISTAKEN_SIZE else None

    def turn_of(self, frame: Frame) -> float:
        """How many degrees the frame is turned from the way that most of the faces stand."""
        return abs(math.degrees(cmath.phase(frame.axis / self._way_up)))

    def righted(self, frame: Frame) -> Frame:
        return Frame(frame.centre, frame.size * self._way_up)

    def _to_nearest_size(self, frame: Frame) -> float:
        """The logarithm of the ratio."""
        place = bisect.bisect(self._log_sizes, own := math.log(frame.size))
        changes = (each - own for each in self._log_sizes[max(0, place - 1) : place + 1])
        return min(changes, key=abs, default=math.inf)
