"""Faces in a video's next frame, by one look at where each was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eyeline.core.estimators.base import Estimate
from eyeline.core.estimators.eyenet.detector import Guess, distinct
from eyeline.core.estimators.eyenet.refiner import Head, look, same_face
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.pyramid import Pyramid

# A look that moves its frame by more than this share of a size was cut too far from the face to be exact.
_SETTLED = 0.1
_MOST_LOOKS = 3


@dataclass(frozen=True)
class Heads:
    """The heads in one picture. The eye network runs only if their estimate is asked for."""

    pyramid: Pyramid
    candidates: Sequence[Guess]  # none where the heads were followed
    heads: Sequence[Head]
    threshold: float
    describe: Callable[["Heads"], Estimate]

    def __len__(self) -> int:
        return len(self.heads)

    def estimate(self) -> Estimate:
        return self.describe(self)

    def follow(self, image: Pixels) -> "Heads | None":
        pyramid, frames = Pyramid(to_grey(image)), [head.frame for head in self.heads]
        settled: list[Head] = []
        for _ in range(_MOST_LOOKS):
            looks = list(zip(frames, look(pyramid, frames, mirror_too=True), strict=True))
            settled += [head for frame, head in looks if _is_settled(frame, head.frame)]
            if not (frames := [head.frame for frame, head in looks if not _is_settled(frame, head.frame)]):
                break
        if frames or any(head.score < self.threshold for head in settled):
            return None
        if len(settled) > 1 and len(distinct(settled, same_face)) < len(settled):
            return None  # one has passed behind another
        return replace(self, pyramid=pyramid, candidates=(), heads=settled)


def _is_settled(before: Frame, after: Frame) -> bool:
    return abs(after.centre - before.centre) + abs(after.axis - before.axis) / 2 < _SETTLED * before.size
