"""Stopping a function or model whose angles plainly fit another convention than ours."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from eyeline.core.errors import EyelineError, ImageError
from eyeline.core.estimators.own.own_estimator import RAW_ANGLES, RawAngles
from eyeline.core.estimators.registry import FUNCTION, ONNX, create_estimator
from eyeline.core.estimators.sources import source_of
from eyeline.core.face import Face
from eyeline.core.geometry.convention_fit import better_convention
from eyeline.core.matching import match_faces
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result

T = TypeVar("T")

SAMPLE = 100  # images
_SAMPLE_FOR_EYENET = 40
_FEWEST_LABELS = 10  # with fewer, and more answers, eyenet is asked too


class AngleCheck:
    """It judges a run's own first results, so that no image is processed twice."""

    def __init__(self, project: Project, run: Layer) -> None:
        self._project, self._run = project, run
        is_open = run.estimator in (FUNCTION, ONNX) and not run.parameters.get("angles")
        source = source_of(project, run.estimator, run.parameters) if is_open else None
        self._answered = set(project.face_counts(run)) if source else set()
        self._labels = source.layer if source and len(self._answered) < SAMPLE else None  # until judged

    def sample_first(self, images: list[Image]) -> list[Image]:
        """With a spread of the stills at the front, labelled ones if there are any."""
        if not self._labels or len(images) <= SAMPLE:
            return images
        stills, labelled = [i for i in images if i.frame is None], self._project.face_counts(self._labels)
        first = _spread([image for image in stills if image.id in labelled] or stills, SAMPLE)
        return list(dict.fromkeys([*first, *images]))

    def see(self, results: Sequence[Result], are_last: bool) -> None:
        """Call it before they are stored. A run that is stopped is deleted, so that nothing scores it."""
        project, run, fresh = self._project, self._run, [each for each in results if each.faces]
        if not (labels := self._labels):
            return
        earlier = self._answered - {each.image.id for each in fresh}
        self._answered |= {each.image.id for each in fresh}
        if are_last or len(self._answered) >= SAMPLE:
            self._labels = None
            images = map(project.image_by_id, sorted(earlier))
            stored = [Result(image, project.faces(run, image), project.trace(run, image)) for image in images]
            if misfit := angle_misfit(project, labels, run.name, [*stored, *fresh]):
                project.delete_run(run)
                raise EyelineError(misfit)


def angle_misfit(project: Project, labels: Layer, name: str, results: Sequence[Result]) -> str:
    """Why to stop, or else empty. The judge is the labels, or eyenet where they have too few poses."""
    results = _spread([each for each in results if each.trace and RAW_ANGLES in each.trace], 4 * SAMPLE)

    def posed_labels(image: Image) -> list[Face]:
        faces = [] if project.marks(labels, image).review else project.faces(labels, image)
        return [face for face in faces if face.has_pose]

    given, reference = _paired(results, posed_labels)
    judge = "the labels"
    if len(given) < min(_FEWEST_LABELS, len(results)):
        eyenet = create_estimator("eyenet")

        def found(image: Image) -> list[Face]:
            with suppress(ImageError):
                return eyenet.estimate(project.pixels(image)).faces
            return []

        pairs = _paired(_spread(results, _SAMPLE_FOR_EYENET), found)
        if len(pairs[0]) > len(given):
            (given, reference), judge = pairs, "eyenet's"
    if given and (misfit := better_convention(np.array(given, float), np.array(reference, float))):
        return (
            f"{name} was stopped: {misfit.advice(judge)}. Give that option, or --angles=eyeline to keep them "
            "as they are. In the window it is the Angles field."
        )
    return ""


def _paired(
    results: Sequence[Result], faces_on: Callable[[Image], list[Face]]
) -> tuple[list[RawAngles], list[RawAngles]]:
    given: list[RawAngles] = []
    reference: list[RawAngles] = []
    for result in results:
        raw, others = (result.trace or {})[RAW_ANGLES], faces_on(result.image)
        # A face that fills its image is too far from the true place to be matched.
        is_plain = len(others) == len(result.faces) == 1 and not result.faces[0].visible_eyes
        for other, face in [(others[0], result.faces[0])] if is_plain else match_faces(others, result.faces):
            if other and face and face.id in raw and not other.ignored:
                given.append(raw[face.id])
                reference.append((other.yaw, other.pitch, other.roll))
    return given, reference


def _spread(items: Sequence[T], count: int) -> list[T]:
    count = min(count, len(items))
    return [items[step * len(items) // count] for step in range(count)]
