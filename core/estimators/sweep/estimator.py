"""The two levels together."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.sweep.cascade import Cascade
from eyeline.core.estimators.sweep.level1 import Level1, eyenet_candidates
from eyeline.core.estimators.sweep.level2 import Verdict, crop_for
from eyeline.core.estimators.sweep.parameters import PAPER, SweepParameters
from eyeline.core.estimators.sweep.scene import Square
from eyeline.core.estimators.sweep.trace import Candidate, Decision, Trace
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.geometry.plane import wrap


class Sweep:
    """Turns the photo under a frontal face detector, and takes the middle of the angles that find a face."""

    version: ClassVar[str] = "3.1"
    Parameters: ClassVar[type[Any]] = SweepParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {"paper": PAPER}

    def __init__(self, parameters: SweepParameters | None = None) -> None:
        self.parameters = parameters or SweepParameters()
        self._cascade = Cascade(self.parameters.cascade)

    @staticmethod
    def version_for(values: Mapping[str, object]) -> str:
        """The two kinds of Level 1 are versioned apart, so a change to one keeps the other's runs."""
        return f"4.{Eyenet.version}" if values["candidates"] == "eyenet" else Sweep.version

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        """A face's confidence is in degrees. One that was reported early may give way to a stronger one.

        Pass `Context(memo=...)` to share detections between runs.
        """
        context = context or Context()
        self._cascade.context = context
        grey = to_grey(image)
        judging = _Judging(grey, self._cascade, self.parameters, context)
        if self.parameters.candidates == "eyenet":
            judging.judge(0.0, eyenet_candidates(grey, self.parameters, context))
        else:
            level1 = Level1(grey, self._cascade, self.parameters)
            for orientation in self.parameters.orientations:
                judging.judge(orientation, level1.candidates(orientation, judging.trace.masks))
        judging.settle()
        return Estimate(judging.faces, judging.trace.to_json())


class _Passed(NamedTuple):
    """A candidate that reached the threshold."""

    number: int
    found: Square
    face: Face
    strength: int

    def may_be_chin_of(self, other: "_Passed") -> bool:
        """Upside down, a mouth and nose look like a somewhat smaller face."""
        own, whole = self.found, other.found
        is_opposite = abs(wrap(own.roll - whole.roll)) > 135
        return is_opposite and 1.1 < whole.side / own.side < 1.7 and own.overlaps(whole)


class _Judging:
    """The faces and masks of one image, as they build up."""

    def __init__(self, grey: Pixels, cascade: Cascade, parameters: SweepParameters, context: Context) -> None:
        self._grey, self._cascade, self._parameters, self._context = grey, cascade, parameters, context
        self.faces: list[Face] = []
        self.trace = Trace()
        self._waiting: list[_Passed] = []

    def judge(self, orientation: float, squares: Iterable[Square]) -> None:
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
                face = verdict.found.face(verdict.confidence)
                passed = _Passed(index, verdict.found, face, verdict.strength)
                if verdict.is_sure or not any(other.found.overlaps(passed.found) for other in self._waiting):
                    self._context.on_face(face)
                if verdict.is_sure:
                    self._accept(passed)
                else:
                    self._waiting.append(passed)
        trace.orientations.append(orientation)
        trace.laid.append(len(trace.masks))

    def settle(self) -> None:
        """Accept the faces that waited, strongest first, where their place is still free."""
        for passed in sorted(self._waiting, key=self._standing, reverse=True):
            if any(mask.overlaps(passed.found) for mask in self.trace.masks):
                self._mark(passed.number, Decision.OUTDONE)
            else:
                self._accept(passed)

    def _standing(self, passed: _Passed) -> float:
        return passed.strength / (2 if any(map(passed.may_be_chin_of, self._waiting)) else 1)

    def _accept(self, passed: _Passed) -> None:
        self.faces.append(passed.face)
        self.trace.masks.append(passed.found)
        self._mark(passed.number, Decision.ACCEPTED, passed.face.id)

    def _mark(self, index: int, outcome: Decision, face_id: str = "") -> None:
        candidates = self.trace.candidates
        candidates[index] = candidates[index]._replace(outcome=outcome, face_id=face_id)
