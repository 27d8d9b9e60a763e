"""A study's work on one image. It is decoded once, and its trials share their detections."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context
from eyeline.core.estimators.memo import Memo
from eyeline.core.estimators.registry import estimator_type
from eyeline.core.estimators.work import Question, estimate_image
from eyeline.core.evaluation.studies.conditions import altered
from eyeline.core.evaluation.studies.plan import Study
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
    def __init__(self, root: Path, study: Study) -> None:
        self._media, self._values = Media(root), study.values
        self._condition = study.varied if study.alters_images else ""
        kind, values = estimator_type(study.estimator), study.values[:1] if self._condition else study.values
        estimators = [kind(study.parameters_for(value)) for value in values]
        # A first call loads models, which would show as the time of the first value.
        for estimator in estimators:
            estimate_image(estimator, Image(0, ""), lambda _: np.zeros((32, 32, 3), np.uint8))
        self._estimators = estimators * len(study.values) if self._condition else estimators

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
            attempts.results.append(result._replace(trace=None, seconds=seconds))
            attempts.matrices.append(matrix)
        return attempts


def moved(faces: list[Face], matrix: Floats | None) -> list[Face]:
    return faces if matrix is None else [face.transformed(matrix) for face in faces]
