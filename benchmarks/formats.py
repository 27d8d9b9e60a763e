"""Time the export and import of 100,000 faces in each single-file format.

    python benchmarks/formats.py [--faces N] [--per-image N] [--scheme NAME] [--first]
        [--datumaro PYTHON] [FORMAT...]

An import runs from the file to the saved project. Each runs in a new process, and its figures are wall time,
processor time and the most memory that the process held. With `--first` it goes into a new project, which
must read and fingerprint every picture. PYTHON is that of an environment with Datumaro.
"""

import argparse
import io
import multiprocessing
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image

from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.core.formats.registry import WRITABLE_FORMATS, format_named
from eyeline.core.points import Points
from eyeline.core.scheme import EYES, built_in_scheme
from eyeline.core.store.edits import Edit, FaceChange, LayerChange
from eyeline.core.store.project import Project

_DATUMARO = {
    "coco": ("coco_person_keypoints", "annotations/person_keypoints_default.json", "images/default"),
    "cvat": ("cvat", "default.xml", "images"),
}
_DATUMARO_LOAD = """import sys, time, datumaro
datumaro.Environment().importers[sys.argv[2]]
start = time.process_time()
data_set = datumaro.Dataset.import_from(*sys.argv[1:3])
assert sum(len(item.annotations) for item in data_set)
loaded = time.process_time()
data_set.export(sys.argv[3], "datumaro", save_media=False)
print(f"loads it in ({loaded - start:.1f}) and saves it in ({time.process_time() - loaded:.1f})")"""


def labelled_project(folder: Path, faces: int, per_image: int, scheme_name: str) -> None:
    picture = io.BytesIO()
    PIL.Image.new("L", (640, 480)).save(picture, "JPEG")
    for index in range(faces // per_image):
        (file := folder / f"{index // 1000}/{index}.jpg").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(picture.getvalue())
    project, random = Project.open(folder), np.random.default_rng(0)
    scheme, layer = built_in_scheme(scheme_name), project.layer().id
    changes = [LayerChange(project.layer(), replace(project.layer(), scheme=scheme))]
    for image in project.images():
        for x, y, dx, dy in random.uniform((50, 50, 20, -10), (550, 430, 40, 10), (per_image, 4)).tolist():
            face = Face.from_eyes((x, y), (x + dx, y + dy), eyes_source=CLICKED)
            if scheme != EYES:
                xy = np.array(scheme.shape) @ [[dx, dy], [-dy, dx]] + (x, y)
                face = replace(face, points=Points.of(scheme, xy))
            changes.append(FaceChange(layer, image.id, None, face))
    project.apply(Edit("label", changes))
    project.close()


def export(photos: Path, name: str, out: Path) -> None:
    with Project.open(photos, scan=False) as project:
        export_layer(project, name, out)


def import_(photos: Path, project_file: Path | None, out: Path, faces: int) -> None:
    with Project.open(photos, project_file, scan=False) as project:
        plan = import_labels(project, out, ImportOptions(layer=out.name))
    assert (plan.added, plan.problems) == (faces, [])


def _measure(work: Callable[..., None], *arguments: object) -> str:
    wall, processor = time.perf_counter(), time.process_time()
    work(*arguments)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.perf_counter() - wall:5.1f} s ({time.process_time() - processor:4.1f}) {megabytes:4.0f} MB"


def measured(work: Callable[..., None], *arguments: object) -> str:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (work, *arguments))


def datumaro_times(python: str, name: str, file: Path, photos: Path) -> str:
    """To load the same file into memory, and then to save it in its own format without the pictures."""
    kind, place, images = _DATUMARO[name]
    folder = file.parent / f"datumaro_{name}"
    for link, target in ((folder / place, file), (folder / images, photos)):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    command = [python, "-c", _DATUMARO_LOAD, folder / place, kind, folder / "saved"]
    return subprocess.check_output(command, text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[f.name for f in WRITABLE_FORMATS if not f.per_image])
    parser.add_argument("--faces", type=int, default=100_000)
    parser.add_argument("--per-image", type=int, default=10)
    parser.add_argument("--scheme", default="eyes")
    parser.add_argument("--first", action="store_true")
    parser.add_argument("--datumaro", metavar="PYTHON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch) / "photos"
        measured(labelled_project, photos, arguments.faces, arguments.per_image, arguments.scheme)
        for name in arguments.formats:
            kind = format_named(name, "write")
            out = Path(scratch) / (name if kind.per_image else name + kind.suffixes[0])
            exporting = measured(export, photos, name, out)
            project_file = Path(scratch) / f"{name}.eyeline" if arguments.first else None
            Project.open(photos, project_file).close()
            importing = measured(import_, photos, project_file, out, arguments.faces)
            print(
                f"{name:13} export {exporting}  import {importing}",
                flush=True,
            )
            if arguments.datumaro and name in _DATUMARO:
                print(f"{'':13} Datumaro {datumaro_times(arguments.datumaro, name, out, photos)}")


if __name__ == "__main__":
    main()
