"""Doing a part of a sweep again, to show it. Nothing here changes a run."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from eyeline.core.estimators.base import Context
from eyeline.core.estimators.sweep.cascade import Cascade
from eyeline.core.estimators.sweep.level1 import resized, turned_view
from eyeline.core.estimators.sweep.level2 import CandidateCrop, Verdict, crop_for
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.scene import Square
from eyeline.core.estimators.sweep.trace import Candidate, Decision, Trace
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.matching import match_faces

_LIKE_SIZED = 2.0  # a rejected candidate is a labelled face's only within this ratio of sizes


class Subject(NamedTuple):
    """What Level 2 can be shown for: a candidate of the run, or a marked face that the run lacks."""

    key: int | str  # the candidate's index in the trace, or the label's id
    square: Square
    candidate: Candidate | None
    truth: Face | None


class Stage(NamedTuple):
    """The photo as Level 1 saw it at one orientation or, where that is None, as the search left it."""

    orientation: float | None
    pixels: Pixels
    matrix: Floats
    masks: list[Square]
    candidates: dict[int, Candidate]  # by index in the trace


class Replay:
    """One image of one run. One thread at a time may call `sweep` and `stages`."""

    def __init__(self, image: Pixels, parameters: SweepParameters, trace: Trace | None = None) -> None:
        self.image, self.parameters, self.trace = image, parameters, trace or Trace()
        self._crops: dict[tuple[Square, int], CandidateCrop] = {}

    def subjects(self, labels: Sequence[Face] = (), estimates: Sequence[Face] = ()) -> list[Subject]:
        """Accepted candidates, then labels that no estimate matches, then the others, most hits first."""
        pairs = match_faces(labels, estimates)
        truths = {found.id: truth for truth, found in pairs if found}
        missed = [self._marked(truth) for truth, found in pairs if truth and not found]
        accepted, others = [], []
        for index, candidate in enumerate(self.trace.candidates):
            square = candidate.square
            if candidate.outcome is Decision.ACCEPTED:
                accepted.append(Subject(index, square, candidate, truths.get(candidate.face_id)))
            else:
                others.append(Subject(index, square, candidate, _label_at(square, labels)))
        others.sort(key=lambda subject: -subject.candidate.hits.count("#") if subject.candidate else 0)
        return [*accepted, *missed, *others]

    def sweep(
        self,
        subject: Subject,
        step: float | None = None,
        threshold: float | None = None,
        context: Context | None = None,
    ) -> Verdict:
        """Level 2 at every angle, with the run's step and threshold unless others are given."""
        parameters = self.parameters
        self._cascade.context = context or Context()
        key = subject.square, subject.candidate.masks if subject.candidate else 0
        if key not in self._crops:
            masks = self.trace.masks[: key[1]]
            self._crops[key] = crop_for(self._grey, masks, subject.square, self._cascade, parameters)
        threshold = parameters.threshold if threshold is None else threshold
        verdict = Verdict(self._crops[key], step or parameters.step, threshold)
        _ = verdict.looks  # on the caller's thread, so that reading the verdict detects nothing
        return verdict

    def stages(self, longest_side: int) -> list[Stage]:
        """A small picture for each orientation, and one for the end."""
        trace = self.trace
        small = resized(self._grey, longest_side / max(self._grey.shape))
        stages = []
        for index, (orientation, laid) in enumerate(zip(trace.orientations, [0, *trace.laid], strict=False)):
            own = {i: each for i, each in enumerate(trace.candidates) if each.orientation == index}
            masks = trace.masks[:laid]
            stages.append(Stage(orientation, *turned_view(small, orientation, masks), masks, own))
        return [*stages, Stage(None, *turned_view(small, 0, trace.masks), trace.masks, {})]

    def _marked(self, face: Face) -> Subject:
        """Level 2 starts where Level 1 would have, so the label's own roll does not improve the result."""
        square = Square.of(face)
        start = min(self.parameters.orientations, key=lambda angle: abs(wrap(angle - square.roll)))
        return Subject(face.id, square._replace(roll=start), None, face)

    @cached_property
    def _grey(self) -> Pixels:
        return to_grey(self.image)

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self.parameters.cascade)


def _label_at(square: Square, labels: Sequence[Face]) -> Face | None:
    side, centre = square.side, square.centre
    alike = (face for face in labels if 1 / _LIKE_SIZED < face.box.size / side < _LIKE_SIZED)
    near = (face for face in alike if abs(face.x - square.x) + abs(face.y - square.y) < 2 * side)
    return next((face for face in near if Square.of(face).masks(centre)), None)
