"""The evaluation sets as temporary projects, with their truth imported.

    with open_set(data, "bioid", spun=True) as project:
        truth = project.all_faces(project.layer())

`data` is a folder that holds each set as NAME.zip, or unpacked in its published layout under NAME/.
Nothing is written there. Run this file to list what it finds: python benchmarks/datasets.py DATA
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image

from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.geometry.warp import turn_image
from eyeline.core.store.edits import Change, Edit, FaceChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks

FORMATS = {"bioid": "bioid", "cmu-rotated": "cmu", "cmu-upright-a": "cmu", "mtfl-lfw": "mtfl"}
SETS = tuple(FORMATS)
FORMATS |= {"cats": "cat", "lfpw-test": "pts", "aflw2000-quarter": "aflw2000"}


@contextmanager
def open_set(data: Path | str, name: str, spun: bool = False, seed: int = 0) -> Iterator[Project]:
    """`spun` turns each image, and its labels, by an angle drawn evenly from the whole circle."""
    with tempfile.TemporaryDirectory(prefix="eyeline-") as temporary:
        scratch, folder = Path(temporary), Path(data) / name
        if not folder.is_dir():
            archive, folder = folder.with_suffix(".zip"), scratch / name
            if not archive.is_file():
                raise SystemExit(f"{data} has neither {name}/ nor {archive.name}.")
            shutil.unpack_archive(archive, folder)
        if (inner := folder / name.removesuffix("-test")).is_dir():
            folder = inner
        with Project.open(folder, scratch / PROJECT_FILE) as project:
            if problems := import_labels(project, folder, ImportOptions(format=FORMATS[name])).problems:
                raise SystemExit(f"{name}: {problems[0]}")
            if spun:
                with _spun(project, scratch / "spun", seed) as turned:
                    yield turned
            else:
                yield project


def _spun(project: Project, folder: Path, seed: int) -> Project:
    images, truth = project.images(), project.layer()
    moved = {}
    for image, angle in zip(images, np.random.default_rng(seed).uniform(-180, 180, len(images)), strict=True):
        pixels, matrix = turn_image(project.pixels(image), float(angle))
        file = (folder / image.path).with_suffix(".png")
        file.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(pixels).save(file, compress_level=1)
        moved[file] = (
            [f.transformed(matrix) for f in project.faces(truth, image)],
            project.marks(truth, image),
        )
    turned = Project.open(folder, folder / PROJECT_FILE)
    changes: list[Change] = []
    for file, (faces, marks) in moved.items():
        key = turned.layer().id, turned.image(file).id
        changes += [*(FaceChange(*key, None, face) for face in faces), MarksChange(*key, Marks(), marks)]
    turned.apply(Edit("label", changes))
    return turned


if __name__ == "__main__":
    for set_name in SETS:
        with open_set(sys.argv[1], set_name) as opened:
            layer = opened.layer()
            faces, done = sum(opened.face_counts(layer).values()), len(opened.all_marks(layer))
            print(f"{set_name}: {len(opened.images())} images, {done} done, {faces} faces")
