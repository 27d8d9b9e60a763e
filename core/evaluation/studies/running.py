"""Scoring an estimator once for each of a study's values. Nothing is stored."""

import random
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from statistics import fmean

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.angle_check import angle_misfit
from eyeline.core.estimators.executor import execute
from eyeline.core.estimators.parameters import format_value
from eyeline.core.estimators.recipes import Recipe
from eyeline.core.estimators.registry import FUNCTION, ONNX
from eyeline.core.estimators.runs import run_name
from eyeline.core.estimators.sources import source_of
from eyeline.core.estimators.work import Question, Workload
from eyeline.core.evaluation.clusters import Clusters
from eyeline.core.evaluation.metrics import Figures
from eyeline.core.evaluation.reading import takes_places_from
from eyeline.core.evaluation.scoring import ImageOrigin, labelled_images, score_faces
from eyeline.core.evaluation.studies.plan import Study
from eyeline.core.evaluation.studies.result import StudyResult, Trial
from eyeline.core.evaluation.studies.worker import Attempts, StudyWorker, moved
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.filters import Filter
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Result, Training
from eyeline.core.wording import (
    HOW_TO_CONFIRM,
    count_of,
    profiles_text,
    unconfirmed_text,
    unknown_training_text,
)

CHARTS = ("mae", "f1", "time")
_AXES = {"width": "Width before enlarging (px)", "spin": "Turn (°)", "step": "Step (°)"}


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
    progress: Progress = UNWATCHED,
    where: str | None = None,
    scheduler: str | None = None,
) -> StudyResult:
    """An image that fails in one trial is left out of all."""
    truth, wanted = truth or project.layer(), Filter.parse(project, where)
    # In the order in which a run is scored, so that the figures agree to the last digit.
    images = sorted(study_images(project, truth) if images is None else project.catch_up(images))
    images = wanted.narrow(project, truth, images).images
    answers = _answers(project, study, truth, images, jobs, scheduler, progress)
    skipped = [answer.error for answer in answers if isinstance(answer, Result)]
    attempts = [answer for answer in answers if isinstance(answer, Attempts)]
    finished = [each for each in attempts if each.results]
    unconfirmed = [each.image.id for each in attempts if not each.results]
    if not finished:
        raise EyelineError(_why_nothing(bool(unconfirmed), skipped))
    for index in range(len(study.values)):
        if unaltered := [each.results[index] for each in finished if each.matrices[index] is None]:
            if misfit := angle_misfit(project, truth, study_subject(study), unaltered):
                raise EyelineError(misfit)
            break
    labels = [project.faces(truth, each.image) for each in finished]
    ignored = sum(face.ignored and wanted.passes(face) for faces in labels for face in faces)
    # Finding a face that fails the filter is no false positive.
    labels = [[f if wanted.passes(f) else replace(f, ignored=True) for f in faces] for faces in labels]
    done = [project.marks(truth, each.image).done for each in finished]
    unconfirmed_faces = sum(map(len, project.all_faces(truth, unconfirmed).values()))
    counts = {"unconfirmed": unconfirmed_faces, "unconfirmed_images": len(unconfirmed)}
    if wanted.on_faces:
        counts["ignored"] = ignored

    training = [{result.training for result in each.results} for each in finished]
    origin = ImageOrigin(
        [each.image for each in finished],
        Clusters.of(project),
        [Training.YES if Training.YES in states else max(states) for states in training],
    )

    def score(index: int) -> tuple[Figures, float]:
        truths = [moved(faces, each.matrices[index]) for faces, each in zip(labels, finished, strict=True)]
        parameters = asdict(study.parameters_for(study.values[index]))
        own = origin._replace(is_borrowed=takes_places_from(truth, parameters))
        figures = score_faces(truths, [each.results[index].faces for each in finished], done, origin=own)
        seconds = fmean(each.results[index].seconds for each in finished)
        return replace(figures, left_out=replace(figures.left_out, **counts)), seconds

    scores = {value: score(index) for index, value in enumerate(study.values)}
    rows = [{"value": v, "seconds_per_image": s, **figures.as_dict()} for v, (figures, s) in scores.items()]
    about = {"estimator": study.estimator, "settings": study.settings, "varied": study.varied}
    return StudyResult(
        study,
        [Trial(value, figures, _measures(figures, s)) for value, (figures, s) in scores.items()],
        _AXES.get(study.varied, study.varied),
        CHARTS,
        _basis(study, scores[study.values[0]][0], len(finished), len(skipped)),
        [f"Skipped {reason}" for reason in skipped],
        {"version": 1, **about, "images": len(finished), "skipped": skipped, "trials": rows},
    )


def _answers(
    project: Project,
    study: Study,
    truth: Layer,
    images: list[Image],
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> list[Attempts | Result]:
    condition = study.varied if study.alters_images else ""
    values = study.values[:1] if condition else study.values
    recipes = tuple(Recipe.of(study.estimator, study.settings_for(value)) for value in values)
    found = (source_of(project, study.estimator, recipe.values, truth) for recipe in recipes)
    sources = [source and source.layer for source in found] * (len(study.values) // len(values))
    unconfirmed = {i for layer in {truth, *filter(None, sources)} for i in project.unconfirmed_ids(layer)}

    def question(image: Image) -> Question:
        if image.id in unconfirmed:
            return Question(image, refusal="unconfirmed")
        return Question(image, [project.faces(source, image) if source else None for source in sources])

    workload = Workload(partial(StudyWorker, condition, study.values), project.root, recipes, study.estimator)
    answers: list[Attempts | Result] = []
    with closing(execute(workload, project, images, question, jobs, scheduler, threads=1)) as stream:
        for some in stream:
            answers += some
            progress.report(len(answers), len(images))
    return sorted(answers, key=lambda answer: answer.image)


def study_subject(study: Study) -> str:
    """The estimator and its settings, in words."""
    if study.estimator in (FUNCTION, ONNX) and study.varied not in ("file", "function", "model"):
        return run_name(Recipe.of(study.estimator, study.settings))
    settings = ", ".join(f"{key}={format_value(value)}" for key, value in study.settings.items())
    return f"{study.estimator} ({settings})" if settings else study.estimator


def _why_nothing(has_unconfirmed: bool, skipped: list[str]) -> str:
    if has_unconfirmed:
        return f"The faces to study are unconfirmed, since their images changed. {HOW_TO_CONFIRM}"
    return f"No image could be used: {skipped[0]}" if skipped else "There are no images to study."


def _measures(figures: Figures, seconds: float) -> dict[str, float | None]:
    return {
        "faces": figures.faces,
        "matched": figures.matched,
        "roll_mae": figures.roll.mae,
        "baseline_mae": figures.roll.baseline_mae,
        "yaw_mae": figures.yaw.mae,
        "pitch_mae": figures.pitch.mae,
        "within_5": figures.roll.within,
        "precision": figures.precision,
        "recall": None if figures.borrowed else figures.recall,
        "f1": figures.f1,
        "milliseconds": 1000 * seconds,
    }


def _basis(study: Study, figures: Figures, images: int, failed: int) -> str:
    left_out = figures.left_out
    name = study_subject(study)
    omitted = (
        (left_out.assisted, "assisted label"),
        (left_out.ignored, "ignored face"),
        (failed, "failed image"),
    )
    parts = [count_of(count, noun) for count, noun in omitted if count]
    if left_out.profiles:
        parts.append(profiles_text(left_out.profiles))
    if left_out.trained_on:
        parts.insert(0, f"{count_of(left_out.trained_on, 'face')} on pictures that trained the model")
    if left_out.unconfirmed_images:
        parts.insert(0, unconfirmed_text(left_out.unconfirmed, left_out.unconfirmed_images))
    scored = f"{count_of(figures.faces, 'independent label')} in {count_of(images, 'image')}"
    text = f"{name} on {scored}. Left out: {', '.join(parts) or 'nothing'}."
    return f"{text} {unknown_training_text('the model')}" if figures.maybe_trained_on else text
