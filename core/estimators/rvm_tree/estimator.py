"""The `rvm-tree` estimator: find the faces, turn each upright, and walk the tree."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from eyeline.core.estimators.base import Context, Estimate
from eyeline.core.estimators.parameters import parameter
from eyeline.core.estimators.rvm_tree.features import CropBox, crop_of, features_of
from eyeline.core.estimators.rvm_tree.model_file import SHIPPED_MODEL, load_model
from eyeline.core.estimators.rvm_tree.settings import DETECTORS
from eyeline.core.estimators.rvm_tree.trace import write_trace
from eyeline.core.estimators.rvm_tree.tree import Step
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels

SHIPPED = "shipped"


@dataclass(frozen=True)
class RvmTreeParameters:
    model: str = parameter(
        SHIPPED,
        "The shipped model, or a file from `eyeline train`.",
        choices=(SHIPPED,),
        refers="file",
        main=True,
    )
    detector: str = parameter("eyenet", "The estimator that finds the faces.", choices=DETECTORS)
    faces: str = parameter(
        "",
        "Take the faces from this layer, not from the detector. Their roll is perturbed by up to 15°.",
        refers="layer",
        main=True,
    )


class RvmTree:
    """Yaw, pitch and roll from a tree of relevance vector machines, after Selim, Pagani and Stricker."""

    # A new detector gives other crops, and so other results.
    version: ClassVar[str] = ".".join(["2", *(detector.version for detector in DETECTORS.values())])
    Parameters: ClassVar[type[Any]] = RvmTreeParameters
    presets: ClassVar[Mapping[str, Mapping[str, object]]] = {}

    def __init__(self, parameters: RvmTreeParameters | None = None) -> None:
        self.parameters = parameters or RvmTreeParameters()
        model = self.parameters.model
        is_shipped = model in (SHIPPED, "")
        self.tree = load_model(SHIPPED_MODEL if is_shipped else Path(model).expanduser())
        self.trained_on = frozenset() if is_shipped else self.tree.trained_on
        self._detector = None if self.parameters.faces else DETECTORS[self.parameters.detector]()

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        context = context or Context()
        given: list[tuple[Face, CropBox]] = []
        if context.faces is not None:
            given = [(face, CropBox.of_label(face)) for face in context.faces if not face.ignored]
        elif self._detector:
            found = self._detector.estimate(image, Context(progress=context.progress)).faces
            given = [(face, CropBox.of_estimate(face)) for face in found]
        walks = []
        for source, box in given:
            context.check()
            steps = self.path(image, box)
            yaw, pitch, roll = steps[-1].answer.tolist()
            # No eyes: two of them would decide the roll, and this estimator gives its own.
            place = Face(x=source.x, y=source.y, size=source.size, confidence=source.confidence)
            walks.append((replace(place, yaw=yaw, pitch=pitch, roll=box.roll + roll), box, steps))
        return Estimate([face for face, _, _ in walks], write_trace(self.tree, walks))

    def path(self, image: Pixels, box: CropBox) -> list[Step]:
        """The nodes that one face passes. Their roll is what remains after the box's own."""
        return self.tree.path(features_of(crop_of(image, box), self.tree.settings))
