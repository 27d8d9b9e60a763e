"""The `function` estimator: it calls the user's function on each image, and gives its answers a place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimate, EstimateError
from eyeline.core.estimators.own.function import host
from eyeline.core.estimators.own.function.answers import Reading, read_answer, with_stand_ins
from eyeline.core.estimators.own.function.callables import AttachedCallable
from eyeline.core.estimators.own.function.hosted import HostedFunction, Reply
from eyeline.core.estimators.own.function.used_files import module_of, used_files
from eyeline.core.estimators.own.own_estimator import (
    LABELS_HELP,
    OwnEstimator,
    estimate_of,
    in_box_of,
    scheme_named,
)
from eyeline.core.estimators.parameters import parameter
from eyeline.core.face import Face
from eyeline.core.files.stamps import fingerprint
from eyeline.core.geometry.conventions import Convention
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import centre_of
from eyeline.core.known_layouts import LAYOUTS
from eyeline.core.matching import match_faces
from eyeline.core.scheme import EYES, Scheme

_FILLS_IMAGE = "It has no position, so it fills the image."


@dataclass(frozen=True)
class FunctionParameters:
    file: str = parameter("", "The Python file.", refers="file", main=True)
    function: str = parameter(
        "", "The function's name. It takes an RGB array and returns a list of faces.", main=True
    )
    python: str = parameter("", "Another environment's Python or folder, to run it in.", refers="program")
    angles: str = parameter("", "The convention of its angles, such as aflw2000. By default Eyeline's.")
    points: str = parameter(
        "",
        "The scheme of its points, or a scheme's file. By default their names or number tell it.",
        choices=("", *LAYOUTS),
        refers="file",
    )
    labels: str = parameter("", LABELS_HELP, refers="labels")
    revision: str = parameter("", "Any text. Change it for a new run after a change outside its files.")


class Function(OwnEstimator):
    """Your own Python function. On the command line, FILE.py:FUNCTION chooses it."""

    Parameters: ClassVar[type[Any]] = FunctionParameters

    def __init__(self, parameters: FunctionParameters) -> None:
        self._convention = Convention.parse(parameters.angles) if parameters.angles else None
        points = parameters.points
        self._stated = scheme_named(points, Path(points).expanduser()) if points else None
        self.scheme: Scheme | None = self._stated or EYES  # until its answers show otherwise
        given = parameters.function
        self._local = given.function if isinstance(given, AttachedCallable) else None
        if isinstance(given, AttachedCallable) and parameters.python:
            raise EyelineError("Only a function given as FILE.py:FUNCTION can run in another Python.")
        self._hosted = None if self._local else HostedFunction(parameters.python, _request(parameters))
        self._read_files: dict[str, str | None] = {}  # until a result takes them

    @staticmethod
    def further_files(parameters: FunctionParameters) -> list[Path]:
        return used_files(Path(parameters.file)) if parameters.file else []

    @staticmethod
    def title_of(values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The start of a run's name, and the values that it leaves to be told."""
        name = values["function"].partition("#")[0]
        others = {key: value for key, value in values.items() if key not in ("file", "function", "python")}
        return f"{Path(values['file']).stem}.{name}" if values["file"] else name, others

    def estimate(self, image: Pixels, context: Context | None = None) -> Estimate:
        context = context or Context()
        rgb: Any = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image)
        if self._hosted:
            reply = self._hosted.call(rgb, context.progress)
        else:
            assert self._local
            reply = Reply(*host.call(self._local, rgb.copy()))  # it may draw on its image
        self._read_files |= {file: fingerprint(Path(file)) for file in reply.files if Path(file).is_file()}
        if reply.problem:
            raise EstimateError(reply.problem)
        context.on_timed(reply.seconds)
        try:
            readings = read_answer(reply.value, self._convention, self._stated)
        except EyelineError as error:
            raise EstimateError(f"the function's answer cannot be used: {error}") from error
        if readings and not self._stated:
            self.scheme = _scheme_of([reading.answer.face for reading in readings])
        answers, labels = [reading.answer for reading in readings], context.faces or ()
        if lacks_place := not all(reading.has_place for reading in readings):
            answers = [answers[0]._replace(face=_placed(readings, image, labels))]
        if lacks_angles := any(reading.partial for reading in readings):
            pairs = match_faces(labels, [answer.face for answer in answers])
            hosts = {face.id: label for label, face in pairs if face}
            answers = [
                answer._replace(face=with_stand_ins(answer.face, reading.partial, hosts.get(answer.face.id)))
                for answer, reading in zip(answers, readings, strict=True)
            ]
        read_files, self._read_files = self._read_files, {}
        return estimate_of(answers, labels if lacks_place or lacks_angles else None, read_files)


def _request(parameters: FunctionParameters) -> dict[str, Any]:
    name = parameters.function
    if isinstance(name, AttachedCallable):
        return {"file": name.partition("#")[0], "pickled": name.pickled, "folders": []}
    if "#" in name:
        raise EyelineError(f"{name.partition('#')[0]} was given to the Python API, and only that can run it.")
    if not parameters.file:
        raise EyelineError("Choose a Python file and one of its functions, as in FILE.py:FUNCTION.")
    if not (file := Path(parameters.file).expanduser().absolute()).is_file():
        raise EyelineError(f"file: cannot read the file {file}.")
    folders, module = module_of(file)
    where = {"file": str(file), "folders": list(map(str, folders)), "module": module}
    return where | {"name": str(name), "pickled": b""}


def _placed(readings: Sequence[Reading], image: Pixels, labels: Sequence[Face]) -> Face:
    """An answer of only angles goes on the only labelled face, or fills an image that has none."""
    labels = [face for face in labels if not face.ignored] or labels
    for count, what in ((len(readings), "answers"), (len(labels), "labelled faces")):
        if count > 1:
            raise EstimateError(f"the function's answer has no position, and the image has {count} {what}.")
    face = readings[0].answer.face
    if labels:
        return in_box_of(labels[0], face)
    height, width = image.shape[:2]
    x, y = centre_of(width, height)
    return replace(face, x=x, y=y, size=min(width, height), note=f"{face.note} {_FILLS_IMAGE}".strip())


def _scheme_of(faces: Sequence[Face]) -> Scheme | None:
    has_eyes = any(face.right_eye or face.left_eye for face in faces)
    return next((face.points.scheme for face in faces if face.points), EYES if has_eyes else None)
