"""The learning curve, and the labels that disagree with the rest. No model is graded on its own images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.base import Context
from eyeline.core.estimators.learned.estimator import Learned
from eyeline.core.estimators.learned.examples import FEWEST_FACES, Example, Label
from eyeline.core.estimators.learned.learning.learner import Learner, Load
from eyeline.core.face import SIZE_PER_IPD, Face
from eyeline.core.geometry.plane import Floats
from eyeline.core.matching import match_faces
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.records import Image

_FOLDS = 3
_GRADING_IMAGES, _CHECKED_IMAGES = 8, 25  # in each fold
_MOST_STEPS = 4
_GAIN = 0.96  # more labels still help if each late doubling took the error below this share
_ODD_RATIO, _ODD_ERROR = 6.0, 0.25


class Step(NamedTuple):
    faces: int  # that the models learned from
    error: float  # the median over faces of their points' mean error, in eye distances. A miss is infinite
    graded: int  # faces


class Doubt(NamedTuple):
    image: Image
    face: Face
    point: str  # the worst one, or empty if the model of the other labels finds no face there
    error: float  # of that point, in eye distances


class Curve(NamedTuple):
    steps: list[Step]
    doubts: list[Doubt]  # the worst first
    checked: int  # labels that were compared with the rest
    assisted: int  # labels that teach but do not grade, since they began as proposals

    @property
    def verdict(self) -> str:
        if len(self.steps) < 2:
            return "Label a few more images by hand to see whether more labels help."
        first, *later = self.steps[-3:]
        if later[-1].error < _GAIN ** len(later) * first.error or np.isinf(later[-1].error):
            return "More labels still help."
        return "More labels have helped little of late."


def learning_curve(
    learner: Learner, examples: Sequence[Example], load: Load, progress: Progress = UNWATCHED
) -> Curve:
    """The examples are those of the learner's last update."""
    labelled = sorted((each for each in examples if each.labels), key=lambda each: not _grading(each))
    empty = {each.image for each in examples if not each.labels}
    folds = [labelled[start::_FOLDS] for start in range(_FOLDS)]
    sizes = _sizes(min(_count(labelled) - _count(fold) for fold in folds))
    graded: dict[int, list[float]] = {size: [] for size in sizes}
    checks: list[tuple[Image, Label, Floats]] = []
    for size, fold in progress.each([(size, fold) for size in sizes for fold in folds if fold]):
        left_out = {each.image for each in fold}
        others = [each for each in labelled if each.image not in left_out]
        enough = int(np.searchsorted(np.cumsum([len(each.labels) for each in others]), size)) + 1
        estimator = Learned(model=learner.model_of({each.image for each in others[:enough]} | empty))
        for number, example in enumerate(fold[:_CHECKED_IMAGES]):
            does_grade = number < _GRADING_IMAGES and _grading(example)
            if does_grade or size == sizes[-1]:
                for label, errors in _errors(estimator, example, load, progress):
                    if does_grade and not label.face.is_assisted:
                        graded[size].append(float(np.nanmean(errors)))
                    if size == sizes[-1]:
                        checks.append((example.image, label, errors))
    steps = [Step(size, float(np.median(errors)), len(errors)) for size, errors in graded.items() if errors]
    assisted = sum(label.face.is_assisted for example in labelled for label in example.labels)
    return Curve(steps, _doubts(checks, estimator.scheme.names) if checks else [], len(checks), assisted)


def _grading(example: Example) -> bool:
    return not all(label.face.is_assisted for label in example.labels)


def _count(examples: Sequence[Example]) -> int:
    return sum(len(example.labels) for example in examples)


def _sizes(most: int) -> list[int]:
    return sorted(most >> halvings for halvings in range(_MOST_STEPS) if most >> halvings >= FEWEST_FACES)


def _errors(
    estimator: Learned, example: Example, load: Load, progress: Progress
) -> list[tuple[Label, Floats]]:
    """Of each label's points, with NaN for those that it does not show."""
    quiet = Progress()
    quiet.cancelled = progress.cancelled
    found = estimator.estimate(load(example.image), Context(progress=quiet)).faces
    pairs, results = match_faces([label.face for label in example.labels], found), []
    for label, (_, estimate) in zip(example.labels, pairs, strict=False):
        errors = np.abs(Label.of(estimate, estimator.scheme).points - label.points) if estimate else np.inf
        errors = np.where(label.is_seen, errors * SIZE_PER_IPD / label.face.box.size, np.nan)
        if not np.isnan(errors).all():
            results.append((label, errors))
    return results


def _doubts(checks: Sequence[tuple[Image, Label, Floats]], names: Sequence[str]) -> list[Doubt]:
    columns = (each[np.isfinite(each)] for each in np.transpose([errors for _, _, errors in checks]))
    limits = np.maximum([_ODD_RATIO * np.median(each) if len(each) else 0 for each in columns], _ODD_ERROR)
    doubts = []
    for image, label, errors in checks:
        if np.isinf(errors).any():
            doubts.append(Doubt(image, label.face, "", np.inf))
        elif errors[worst := int(np.nanargmax(errors / limits))] > limits[worst]:
            doubts.append(Doubt(image, label.face, names[worst], float(errors[worst])))
    return sorted(doubts, key=lambda doubt: -doubt.error)
