"""The `onnx` estimator: it crops each labelled or found face, and runs the described model on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimate, EstimateError
from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.own.onnx_model.crop_model import CropModel
from eyeline.core.estimators.own.onnx_model.description import CROP_SOURCES, Description, read_description
from eyeline.core.estimators.own.onnx_model.network import Network
from eyeline.core.estimators.own.own_estimator import LABELS_HELP, OwnEstimator, estimate_of, in_box_of
from eyeline.core.estimators.parameters import parameter
from eyeline.core.geometry.pixels import Pixels

_TURNED_BY_LABEL = "The label turned its crop upright, so the model's roll is left out."


@dataclass(frozen=True)
class OnnxParameters:
    model: str = parameter("", "The TOML file that describes the model.", refers="file", main=True)
    crops: str = parameter(
        "", "Whose faces are cropped, if not as the file says.", choices=("", *CROP_SOURCES)
    )
    zoom: float = parameter(1.0, "Above 1 the crop is tighter than the file says, and below 1 wider.", 0.2, 5)
    angles: str = parameter("", "The convention of its angles, if not as the file says.")
    labels: str = parameter("", LABELS_HELP, refers="labels")


class OnnxModel(OwnEstimator):
    """Your own ONNX model of pose or points on a face crop. On the command line, MODEL.toml chooses it."""

    version: ClassVar[str] = f"1.{Eyenet.version}"
    Parameters: ClassVar[type[Any]] = OnnxParameters

    def __init__(self, parameters: OnnxParameters) -> None:
        description = _described(parameters)
        try:
            self._model = CropModel(description, [Network(file) for file in description.models])
        except EyelineError as error:
            raise EyelineError(f"{description.file}: {error}") from error
        self.scheme = self._model.scheme
        self._detector = Eyenet() if description.settings.crops == "eyenet" else None
        self.needs_labels = not self._detector
        self._is_roll_given = self.needs_labels and description.settings.upright

    @staticmethod
    def further_files(parameters: OnnxParameters) -> list[Path]:
        return _described(parameters).files()

    @staticmethod
    def title_of(values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The start of a run's name, and the values that it leaves to be told."""
        return Path(values["model"]).stem, {key: value for key, value in values.items() if key != "model"}

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        context = context or Context()
        if self._detector:
            faces = self._detector.estimate(image, Context(progress=context.progress)).faces
        elif context.faces is None:
            raise EstimateError("it has no confirmed labels to crop. Set crops=eyenet to find its faces.")
        else:
            faces = list(context.faces)
        answers = []
        for face in faces:
            context.check()
            try:
                answer = self._model.answer(self._model.crop(image, face), face)
            except EyelineError as error:
                raise EstimateError(str(error)) from error
            found = answer.face
            if self._is_roll_given and found.has_pose:  # or a model that always says 0° would be perfect
                found = replace(found, roll=None, roll_offset=0.0, note=_TURNED_BY_LABEL)
            found = replace(found, confidence=face.confidence) if self._detector else in_box_of(face, found)
            answers.append(answer._replace(face=found))
        return estimate_of(answers, None if self._detector else faces)


def _described(parameters: OnnxParameters) -> Description:
    if not parameters.model:
        raise EyelineError("Choose the TOML file that describes the model.")
    description = read_description(Path(parameters.model).expanduser().absolute())
    stated = description.settings
    settings = replace(
        stated,
        crops=parameters.crops or stated.crops,
        angles=parameters.angles or stated.angles,
        scale=stated.scale / parameters.zoom,
    )
    return description._replace(settings=settings)
