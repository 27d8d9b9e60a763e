"""Faces in a video's next frame, by one look at where each was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.eyenet.detector import Guess, distinct
from eyeline.core.estimators.eyenet.head import Head
from eyeline.core.estimators.eyenet.refiner import look, same_face
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.pyramid import Pyramid

# A look that moves its frame by more face sizes than this was cut too far off, and is followed by another.
_MOST_MOVES = (0.02, 0.1, 0.1)
# A frame's size and tilt take only this share of a small change, since a steady patch gives steady angles.
_AXIS_SHARE = 0.3


@dataclass(frozen=True)
class Heads:
    """The heads in one picture. The close-ups are read only if their estimate is asked for."""

    pyramid: Pyramid
    candidates: Sequence[Guess]  # none where the heads were followed
    heads: Sequence[Head]
    threshold: float
    describe: Callable[["Heads"], Estimate]

    def __len__(self) -> int:
        return len(self.heads)

    def estimate(self) -> Estimate:
        return self.describe(self)

    def settled(self) -> "Heads":
        """After one more look, so that a searched frame does not stand out from the followed ones."""
        heads = self._found_in(self.pyramid)
        return self if heads is None else replace(self, heads=heads)

    def follow(self, image: Pixels) -> "Heads | None":
        heads = self._found_in(pyramid := Pyramid(to_grey(image)))
        return None if heads is None else replace(self, pyramid=pyramid, candidates=(), heads=heads)

    def _found_in(self, pyramid: Pyramid) -> list[Head] | None:
        """A face under the threshold was let through on other evidence, which only a search has."""
        if any(head.score < self.threshold for head in self.heads):
            return None
        frames, heads = [head.frame for head in self.heads], []
        for most_move in _MOST_MOVES:
            looks, frames = zip(frames, look(pyramid, frames, mirror_too=True), strict=True), []
            for frame, head in looks:
                if _move(frame, head.frame) < most_move:
                    axis = frame.axis + _AXIS_SHARE * (head.frame.axis - frame.axis)
                    heads.append(head._replace(frame=Frame(head.frame.centre, axis)))
                else:
                    frames.append(head.frame)
            if not frames:
                break
        if frames or any(head.score < self.threshold for head in heads):
            return None
        has_merged = len(heads) > 1 and len(distinct(heads, same_face)) < len(heads)
        return None if has_merged else heads


def _move(before: Frame, after: Frame) -> float:
    return (abs(after.centre - before.centre) + abs(after.axis - before.axis) / 2) / before.size
