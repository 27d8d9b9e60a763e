"""Studies and suspect labels on real photos: python benchmarks/inspection_studies.py DATA [PART...]

DATA holds the evaluation sets, as datasets.py describes. The parts are markups, reuse, presets and suspects.
"""

import argparse
import random
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from datasets import open_set

from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.runs import run_for
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.evaluation.selection import SUSPECTS
from eyeline.core.evaluation.studies.plan import plan_preset, plan_study
from eyeline.core.evaluation.studies.running import run_study, study_images
from eyeline.core.face import Eye, Face
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.geometry.plane import offset
from eyeline.core.reporting.face_list import FaceList, ImageIndex
from eyeline.core.reporting.study_tables import study_texts
from eyeline.core.store.edits import Edit, FaceChange
from eyeline.core.store.project import Project


def markups(project: Project, _: argparse.Namespace) -> None:
    second = import_labels(project, project.root / "points_20", ImportOptions(layer="second")).layer
    roll = score_layer(project, second).roll
    print(f"{roll.count} faces: MAE {roll.mae:.2f}°, shift {roll.bias:+.2f}°, r {roll.pearson:.3f}")


def reuse(project: Project, _: argparse.Namespace) -> None:
    images = study_images(project, project.layer(), sample=1)
    for name in ("step", "threshold"):
        study, started = plan_preset("sweep", name), time.perf_counter()
        trials = run_study(project, study, images=images, jobs=1).trials
        shared = time.perf_counter() - started
        runs = [run_for(project, "sweep", study.settings_for(value)) for value in study.values]
        for run in runs:
            run_batch(project, run, images, jobs=1)
        fresh = sum(sum(project.seconds(run).values()) for run in runs)  # without starting the workers
        same = [trial.figures for trial in trials] == [score_layer(project, r, images=images) for r in runs]
        print(
            f"{name}: {shared:.1f} s as a study, {fresh:.1f} s as runs ({fresh / shared:.1f}x); equal: {same}"
        )
        for run in runs:
            project.delete_run(run)


def presets(project: Project, arguments: argparse.Namespace) -> None:
    images = study_images(project, project.layer(), sample=arguments.sample)
    studies = [plan_preset("sweep", name) for name in ("low-resolution", "spin")]
    for study in (plan_study("sweep", "step", "1,3,6,10,20"), *studies):
        for row in study_texts(run_study(project, study, images=images, jobs=arguments.jobs)):
            print("".join(f"{cell:>11}" for cell in row), flush=True)


def suspects(project: Project, arguments: argparse.Namespace) -> None:
    """Spoils a tenth of the labels in each of three ways, and counts what the list then holds."""
    truth, images = project.layer(), study_images(project, project.layer(), sample=arguments.sample)
    runs = [run_for(project, name) for name in ("eyenet", "sweep")]
    for run in runs:
        run_batch(project, run, images, arguments.jobs)
    chance, planted = random.Random(0), {}

    def slipped(face: Face) -> Face:
        assert face.left_eye and face.ipd
        return face.with_eye(
            "left", Eye(*offset(face.left_eye.point, chance.uniform(0, 360), 0.3 * face.ipd))
        )

    faults = {
        "swapped eyes": lambda face: replace(face, right_eye=face.left_eye, left_eye=face.right_eye),
        "slipped point": slipped,
        "unlabelled face": lambda face: None,
    }
    for number, image in enumerate(images):
        if number % 10 < len(faults):
            planted[image.id], face = list(faults)[number % 10], project.faces(truth, image)[0]
            project.apply(
                Edit("spoil", [FaceChange(truth.id, image.id, face, faults[planted[image.id]](face))])
            )
    faces = FaceList(Evaluation.load(project, runs, truth, images), ImageIndex(images), SUSPECTS)
    listed = Counter((planted.get(faces.image(p).id, "sound"), faces.caption(p)) for p in range(len(faces)))
    print(f"{len(images)} images. Planted: {dict(Counter(planted.values()))}")
    print(f"Listed (is, listed as): {dict(listed)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (markups, reuse, presets, suspects)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sample", type=int, help="images for presets and suspects; by default all")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    for chosen in given.parts:
        with open_set(given.data, "bioid") as bioid:
            parts[chosen](bioid, given)
