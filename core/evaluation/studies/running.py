"""Running a study. Each image is decoded once, and its trials share their detections. Nothing is stored."""

import random
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from eyeline.core.errors import Cancelled, EyelineError
from eyeline.core.estimators.base import Context, Estimator
from eyeline.core.estimators.memo import Memo
from eyeline.core.estimators.parameters import Value
from eyeline.core.estimators.registry import estimator_type
from eyeline.core.estimators.runs import source_layer
from eyeline.core.estimators.work import estimate_image
from eyeline.core.evaluation.metrics import Figures
from eyeline.core.evaluation.scoring import labelled_images, score_faces
from eyeline.core.evaluation.studies.conditions import altered
from eyeline.core.evaluation.studies.plan import Study
from eyeline.core.evaluation.unconfirmed import HOW_TO_CONFIRM
from eyeline.core.face import Face
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer
from eyeline.core.threads import core_count, opencv_threads


class Trial(NamedTuple):
    value: Value
    figures: Figures
    seconds: float  # an image, on one core, as a run that reuses nothing would take


@dataclass(frozen=True)
class StudyResult:
    study: Study
    images: int
    trials: Sequence[Trial]
    skipped: Sequence[str]  # why; an image that fails in one trial is left out of all

    def as_dict(self) -> dict[str, Any]:
        study = self.study
        trials = [{"value": v, "seconds_per_image": s, **figures.as_dict()} for v, figures, s in self.trials]
        about = {"estimator": study.estimator, "settings": study.settings, "varied": study.varied}
        return {"version": 1, **about, "images": self.images, "skipped": self.skipped, "trials": trials}


class _Attempt(NamedTuple):
    truths: Sequence[Face]
    estimates: Sequence[Face]
    seconds: float


def study_images(
    project: Project, truth: Layer, images: Iterable[Image] | None = None, sample: int | None = None
) -> list[Image]:
    """The labelled images, or a seeded sample of them. Unconfirmed ones come besides, to be counted."""
    labelled = [i for i in labelled_images(project, truth, project.catch_up(images)) if not i.missing]
    unconfirmed = project.unconfirmed_ids(truth)
    usable = [image for image in labelled if image.id not in unconfirmed]
    if not sample or sample >= len(usable):
        return labelled
    return random.Random(0).sample(usable, sample) + [image for image in labelled if image.id in unconfirmed]


def run_study(
    project: Project,
    study: Study,
    truth: Layer | None = None,
    images: Sequence[Image] | None = None,
    jobs: int | None = None,
    on_image: Callable[[int], None] = lambda count: None,
    cancel: threading.Event | None = None,
) -> StudyResult:
    """`on_image` gets the count of images finished so far. Setting `cancel` raises Cancelled."""
    truth = truth or project.layer()
    # In the order in which a run is scored, so that the figures agree to the last digit.
    images = sorted(study_images(project, truth) if images is None else project.catch_up(images))
    worker = _Worker(project, study, truth, cancel or threading.Event())
    finished: list[list[_Attempt]] = []
    done, skipped, unconfirmed = [], [], []
    with opencv_threads(1), ThreadPoolExecutor(jobs or core_count()) as pool:
        try:
            for number, (image, attempts) in enumerate(
                zip(images, pool.map(worker.attempts, images), strict=True), 1
            ):
                if attempts is None:
                    unconfirmed.append(image.id)
                elif isinstance(attempts, str):
                    skipped.append(attempts)
                else:
                    finished.append(attempts)
                    done.append(project.marks(truth, image).done)
                on_image(number)
        except BaseException:
            worker.stop.set()
            raise
    if unconfirmed and not finished:
        raise EyelineError(
            f"The faces to study are unconfirmed, since their images changed. {HOW_TO_CONFIRM}"
        )
    if not finished:
        raise EyelineError(
            f"No image could be used: {skipped[0]}" if skipped else "There are no images to study."
        )
    trials = []
    unconfirmed_faces = sum(map(len, project.all_faces(truth, unconfirmed).values()))
    for value, of_value in zip(study.values, zip(*finished, strict=True), strict=True):
        truths, estimates, seconds = zip(*of_value, strict=True)
        figures = score_faces(truths, estimates, done)
        left_out = replace(
            figures.left_out, unconfirmed=unconfirmed_faces, unconfirmed_images=len(unconfirmed)
        )
        trials.append(Trial(value, replace(figures, left_out=left_out), sum(seconds) / len(seconds)))
    return StudyResult(study, len(finished), trials, skipped)


class _Worker:
    def __init__(self, project: Project, study: Study, truth: Layer, stop: threading.Event) -> None:
        self.project, self.study, self.truth, self.stop = project, study, truth, stop
        self._parameters = [study.parameters_for(value) for value in study.values]
        self._sources = [
            source_layer(project, Layer(name="", estimator=study.estimator, parameters=asdict(parameters)))
            for parameters in self._parameters
        ]
        layers = {truth, *filter(None, self._sources)}
        self._unconfirmed = {i for layer in layers for i in project.unconfirmed_ids(layer)}
        self._condition = study.varied if study.alters_images else ""
        self._local = threading.local()

    def attempts(self, image: Image) -> list[_Attempt] | str | None:
        """One for each value, or why the image failed, or None if its faces are unconfirmed."""
        if self.stop.is_set():
            raise Cancelled
        estimators = self._estimators()
        try:
            original = self.project.pixels(image)
        except EyelineError as error:
            return str(error)
        if image.id in self._unconfirmed:
            return None
        labels, memo, attempts = self.project.faces(self.truth, image), Memo(), []
        for value, estimator, source in zip(self.study.values, estimators, self._sources, strict=True):
            pixels, matrix = altered(original, image, self._condition, value)
            given = self.project.faces(source, image) if source else []
            truths, given = (
                faces if matrix is None else [face.transformed(matrix) for face in faces]
                for faces in (labels, given)
            )
            context = Context(cancel=self.stop, faces=given if source else None, memo=memo)
            context.check()
            saved = memo.seconds_saved
            result = estimate_image(estimator, image, {image: pixels}.__getitem__, context)
            if result.error:
                return result.error
            attempts.append(_Attempt(truths, result.faces, result.seconds + memo.seconds_saved - saved))
        return attempts

    def _estimators(self) -> list[Estimator]:
        if not hasattr(self._local, "estimators"):
            kind = estimator_type(self.study.estimator)
            if self._condition:
                self._local.estimators = [kind(self._parameters[0])] * len(self._parameters)
            else:
                self._local.estimators = [kind(parameters) for parameters in self._parameters]
            # A first call loads models, which would show as the time of the first value.
            for estimator in {id(each): each for each in self._local.estimators}.values():
                estimate_image(estimator, Image(0, ""), lambda _: np.zeros((32, 32), np.uint8))
        return list(self._local.estimators)
