"""The two levels together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.sweep.cascade import Cascade
from eyeline.core.estimators.sweep.level1 import Level1
from eyeline.core.estimators.sweep.level2 import Crop, Verdict, probe_angles
from eyeline.core.estimators.sweep.parameters import PAPER, SweepParameters
from eyeline.core.estimators.sweep.scene import Square
from eyeline.core.images import Pixels, to_grey


class Sweep:
    """Turns the photo under a frontal face detector, and takes the middle of the angles that find a face."""

    version: ClassVar[str] = "0"
    Parameters: ClassVar[type[Any]] = SweepParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {"paper": PAPER}

    def __init__(self, parameters: SweepParameters | None = None) -> None:
        self.parameters = parameters or SweepParameters()
        self.cascade = Cascade(self.parameters.cascade)

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        context = context or Context()
        self.cascade.memo = context.memo
        grey = to_grey(image)
        faces = []
        masks: list[Square] = []
        for candidate in self._candidates(grey, masks, context):
            context.check()
            if any(mask.masks(candidate.centre) for mask in masks):
                continue
            verdict = self._judge(grey, masks, candidate)
            if verdict and verdict.accepted and verdict.found:
                masks.append(verdict.found)
                faces.append(verdict.found.face(verdict.confidence))
                context.on_face(faces[-1])
        return Estimate(faces, None)

    def _candidates(self, grey: Pixels, masks: Sequence[Square], context: Context) -> Iterator[Square]:
        level1 = Level1(grey, self.cascade, self.parameters)
        for orientation in self.parameters.orientations:
            for candidates in level1.candidates(orientation, masks):
                context.check()
                yield from candidates

    def _judge(self, grey: Pixels, masks: Sequence[Square], square: Square) -> Verdict | None:
        parameters = self.parameters
        crop = Crop(grey, masks, square, self.cascade, parameters)
        hits = [angle for angle in probe_angles(parameters) if crop.look(angle).box]
        if not hits:
            return None
        if parameters.recentre:
            crop = Crop(grey, masks, crop.locate(hits), self.cascade, parameters)
        return Verdict(crop, parameters.step, parameters.threshold)
