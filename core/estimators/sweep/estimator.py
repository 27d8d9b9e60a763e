"""The two levels together."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.sweep.cascade import Cascade
from eyeline.core.estimators.sweep.level1 import Level1
from eyeline.core.estimators.sweep.level2 import Verdict, crop_for
from eyeline.core.estimators.sweep.parameters import PAPER, SweepParameters
from eyeline.core.estimators.sweep.scene import Square
from eyeline.core.estimators.sweep.trace import Candidate, Outcome, Trace
from eyeline.core.face import Face
from eyeline.core.images import Pixels, to_grey


class Sweep:
    """Turns the photo under a frontal face detector, and takes the middle of the angles that find a face."""

    version: ClassVar[str] = "1"
    Parameters: ClassVar[type[Any]] = SweepParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {"paper": PAPER}

    def __init__(self, parameters: SweepParameters | None = None) -> None:
        self.parameters = parameters or SweepParameters()
        self._cascade = Cascade(self.parameters.cascade)

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        """A face's confidence is in degrees. Pass `Context(memo=...)` to share detections between runs."""
        context = context or Context()
        self._cascade.context = context
        grey = to_grey(image)
        search = _Search(grey, self._cascade, self.parameters, context)
        trace = search.trace
        level1 = Level1(grey, self._cascade, self.parameters)
        for orientation in self.parameters.orientations:
            search.judge(level1.candidates(orientation, trace.masks))
            trace.orientations.append(orientation)
        search.settle()
        return Estimate(search.faces, trace.to_json())


class _Search:
    """The faces and masks of one image, as they build up."""

    def __init__(self, grey: Pixels, cascade: Cascade, parameters: SweepParameters, context: Context) -> None:
        self._grey, self._cascade, self._parameters, self._context = grey, cascade, parameters, context
        self.faces: list[Face] = []
        self.trace = Trace()
        self._waiting: list[tuple[int, int, Square, float]] = []

    def judge(self, squares: Iterable[Square]) -> None:
        """Put one orientation's candidates through Level 2."""
        parameters, trace = self._parameters, self.trace
        for square in squares:
            if any(mask.masks(square.centre) for mask in trace.masks):
                continue
            crop = crop_for(self._grey, trace.masks, square, self._cascade, parameters)
            verdict = Verdict(crop, parameters.step, parameters.threshold)
            hits = verdict.pattern if verdict.is_possible else ""
            index = len(trace.candidates)
            trace.candidates.append(Candidate(square, len(trace.laid), len(trace.masks), hits=hits))
            if verdict.accepted and verdict.found:
                if verdict.confidence >= parameters.sure:
                    self._accept(index, verdict.found, verdict.confidence)
                else:
                    self._waiting.append((-verdict.strength, index, verdict.found, verdict.confidence))
        trace.laid.append(len(trace.masks))

    def settle(self) -> None:
        """Accept the faces that waited, strongest first, where their place is still free."""
        for _, index, found, confidence in sorted(self._waiting):
            if any(mask.masks(found.centre) or found.masks(mask.centre) for mask in self.trace.masks):
                self._mark(index, Outcome.OUTDONE)
            else:
                self._accept(index, found, confidence)

    def _accept(self, index: int, found: Square, confidence: float) -> None:
        face = found.face(confidence)
        self.faces.append(face)
        self.trace.masks.append(found)
        self._mark(index, Outcome.ACCEPTED, face.id)
        self._context.on_face(face)

    def _mark(self, index: int, outcome: Outcome, face_id: str = "") -> None:
        candidates = self.trace.candidates
        candidates[index] = candidates[index]._replace(outcome=outcome, face_id=face_id)
