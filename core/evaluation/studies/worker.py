"""A study's work on one image. It is decoded once, and its trials share their detections."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimator
from eyeline.core.estimators.memo import Memo
from eyeline.core.estimators.own.own_estimator import OwnEstimator
from eyeline.core.estimators.parameters import Value
from eyeline.core.estimators.work import Question, estimate_image
from eyeline.core.evaluation.studies.conditions import altered
from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.store.media import Media
from eyeline.core.store.records import Image, Result


class Attempts(NamedTuple):
    """Each list has an entry for each of the study's values, or none if the image was refused."""

    image: Image
    results: list[Result]
    matrices: list[Floats | None]  # that altered the image


class StudyWorker:
    """With a `condition` that alters the images, one estimator serves all the values."""

    def __init__(
        self, condition: str, values: tuple[Value, ...], root: Path, estimators: list[Estimator]
    ) -> None:
        self._media, self._values, self._condition = Media(root), values, condition
        # A first call loads models, which would show as the time of the first value.
        # A user's own is loaded already, and may expect nothing but the user's pictures.
        for estimator in (each for each in estimators if not isinstance(each, OwnEstimator)):
            estimate_image(estimator, Image(0, ""), lambda _: np.zeros((32, 32, 3), np.uint8))
        self._estimators = estimators * len(values) if condition else estimators

    def __call__(self, question: Question) -> Attempts | Result:
        """A Result holds the error of an image that failed in any trial."""
        image, memo, attempts = question.image, Memo(), Attempts(question.image, [], [])
        try:
            original = self._media.pixels(image)
        except EyelineError as error:
            return Result(image, error=str(error))
        if question.refusal:
            return attempts
        for value, estimator, given in zip(self._values, self._estimators, question.faces, strict=True):
            pixels, matrix = altered(original, image, self._condition, value)
            context, saved = Context(faces=given and moved(given, matrix), memo=memo), memo.seconds_saved
            result = estimate_image(estimator, image, {image: pixels}.__getitem__, context, self._media.root)
            if result.error:
                return result
            # The time is that of a run that reuses nothing.
            seconds = result.seconds + memo.seconds_saved - saved
            trace = result.trace if isinstance(estimator, OwnEstimator) else None
            attempts.results.append(result._replace(trace=trace, seconds=seconds))
            attempts.matrices.append(matrix)
        return attempts


def moved(faces: list[Face], matrix: Floats | None) -> list[Face]:
    return faces if matrix is None else [face.transformed(matrix) for face in faces]
