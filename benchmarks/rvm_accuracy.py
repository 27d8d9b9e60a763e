"""Accuracy of rvm-tree: python -m benchmarks.rvm_accuracy DATA [shipped] [detected] [pointing] [design]

shipped   the shipped model on the people whom it was not trained on, against their model labels
detected  the same, with the faces that the detector finds
pointing  cross-validation on Pointing'04, with its own boxes and angles
design    what each departure from the paper is worth, on FairFace's training folder
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from eyeline.core.estimators.base import Context
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.estimators.rvm_tree.settings import settings_from
from eyeline.core.estimators.rvm_tree.trace import read_walk
from eyeline.core.evaluation.studies.cross_validation import cross_validate
from eyeline.core.evaluation.studies.folds import FoldPlan
from eyeline.core.evaluation.studies.result import HeldOutErrors
from eyeline.core.geometry.plane import wrap
from eyeline.core.matching import match_faces
from training.rvm_tree.data import fairface_groups, loader, pointing_faces, posed_face, posed_rows
from training.splits import is_held_out

DESIGNS = {
    "the paper's": {"preset": "paper"},
    "+ gradients": {"preset": "paper", "features": "gradients"},
    "+ directions": {"preset": "paper", "features": "gradients", "directions": 32},
    "+ overlap, blend": {"copies": 0, "mirror": False},
    "+ mirror, copy (default)": {},
    "default, on the grid": {"features": "grid"},
}


HEADINGS = ("Yaw", "Pitch", "Roll", "Yaw < 5°", "Yaw < 10°", "Nodes", "Vectors")


def show(title, held_out, nodes=None, vectors=None):
    figures = [held_out.of(angle) for angle in ("yaw", "pitch", "roll")]
    cells = [f"{f['mae']:.2f} ± {f['std']:.1f}" if f else "–" for f in figures]
    cells += [f"{figures[0][f'within_{limit}']:.0%}" for limit in (5, 10)]
    cells += [f"{nodes:.3g}", f"{vectors:.0f}"] if nodes else ["–", "–"]
    covered = ", ".join(f"{f['within_deviation']:.0%}" for f in figures if f)
    print(f"| {title} | {len(held_out.errors)} | {' | '.join(cells)} | {covered} |", flush=True)


def shipped(data, ways=("label's box", "two eyes")):
    load, groups = loader(data), fairface_groups(data)
    estimator = create_estimator("rvm-tree")
    results = defaultdict(list)
    for row in (row for row in posed_rows(data) if is_held_out(row["person"])):
        image, truth = posed_face(row)
        pixels, source = load(image), row["archive"].split(".")[0].split("-")[0]
        boxes = {"label's box": [truth], "two eyes": [posed_face(row, own_box=False).face], "detector": None}
        for way in ways:
            faces, trace = estimator.estimate(pixels, Context(faces=boxes[way]))
            if not (found := match_faces([truth], faces)[0].estimate):
                continue
            visits = read_walk(trace, found.id).visits
            names = {f"{source}, {way}": visits[-1]}
            if image.path in groups and way == "label's box":
                names[f"{source}, {way}, root alone"] = visits[0]
                names[f"{source}, {way}, {'beyond' if truth.is_profile else 'within'} 60°"] = visits[-1]
                names |= {f"group: {groups[image.path][key]}": visits[-1] for key in ("gender", "race")}
            for name, visit in names.items():
                errors = wrap(np.subtract(visit.answer, (truth.yaw, truth.pitch, truth.roll)))
                results[name].append((errors, visit.deviations))
    for name in sorted(results):
        show(name, HeldOutErrors(*np.array(results[name]).transpose(1, 0, 2)))


def detected(data):
    shipped(data, ["detector"])


def pointing(data):
    faces, settings = pointing_faces(data), settings_from({"boxes": "labels"})
    for title, plan in {"people held out": FoldPlan(), "shuffled": FoldPlan(shuffled=True)}.items():
        for row in cross_validate("single", faces, loader(data), settings, plan).trials[1:]:
            show(
                f"Pointing'04, {title}, {row.value}",
                row.figures,
                row.measures["nodes"],
                row.measures["vectors"],
            )


def design(data):
    faces = [posed_face(row) for row in posed_rows(data) if row["person"].startswith("train/")][-3000:]
    for title, given in DESIGNS.items():
        settings = settings_from({**given, "boxes": "labels"})
        for row in cross_validate("single", faces, loader(data), settings, FoldPlan(split="75/25")).trials[
            1:
        ]:
            show(f"{title}, {row.value}", row.figures, row.measures["nodes"], row.measures["vectors"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shipped, detected, pointing, design)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the unpacked training sets, with their label files")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    print(f"| | Faces | {' | '.join(HEADINGS)} | Within one deviation |")
    for name in arguments.parts:
        parts[name](arguments.data)
