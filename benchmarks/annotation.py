"""Time opening, stepping, dragging and panning in the window, beside labelme if its Python is given.

    python benchmarks/annotation.py [--labelme PYTHON] [--scale 2]

It needs a display (xvfb-run will do). Each figure comes from a new process, with default settings.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import PIL.Image

from eyeline.core.demo import portrait
from eyeline.core.face import CLICKED, Face
from eyeline.core.formats.exporting import ExportOptions, export_layer
from eyeline.core.labelling.mean_shape import with_shape
from eyeline.core.labelling.points.placing import with_points_kept
from eyeline.core.scheme import Scheme, built_in_scheme
from eyeline.core.store.edits import Edit, LayerChange
from eyeline.core.store.project import Project

PROBE = Path(__file__).with_name("annotation_probe.py")
LARGE_JOBS = {"large": "eyes", "points": "ibug68"}  # and their schemes


def linked_folder(folder: Path, count: int, source: Path) -> Path:
    folder.mkdir()
    for number in range(count):
        file = folder / f"img{number}.jpg"
        if number % 50_000 == 0:  # file systems limit the links to one file
            file.write_bytes(source.read_bytes())
            source = file
        else:
            file.hardlink_to(source)
    return folder


def large_photos(scratch: Path, scheme: Scheme) -> Path:
    """24 megapixels of faces with sensor-like noise. The first photo has 200 labels."""
    pixels, face = portrait()
    sheet = np.tile(pixels[:400, 75:375], (10, 20, 1))
    noise = np.random.default_rng(0).integers(-6, 7, sheet.shape, dtype=np.int16)
    PIL.Image.fromarray((sheet + noise).clip(0, 255).astype(np.uint8)).save(scratch / "large.jpg", quality=92)
    folder = linked_folder(scratch / scheme.name, 40, scratch / "large.jpg")
    steps = [(300 * column - 75, 400 * row) for row in range(10) for column in range(20)]
    faces = [Face.from_eyes(*np.add(face.visible_eyes, step), eyes_source=CLICKED) for step in steps]
    with Project.open(folder) as project:
        layer = replace(project.layer(), scheme=scheme)
        project.apply(Edit("choose points", [LayerChange(project.layer(), layer)]))
        faces = [with_points_kept(with_shape(each, scheme), scheme, range(len(scheme))) for each in faces]
        project.add_faces(layer, project.images()[0], faces)
        export_layer(project, "labelme", folder, ExportOptions(images=project.images()[:1]))
    return folder


def probe(python: str, tool: str, job: str, folder: Path, scale: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home, "QT_SCALE_FACTOR": scale}
        variables["PYTHONDONTWRITEBYTECODE"] = ""  # or each start would compile the tool again
        command = [python, str(PROBE), tool, job, str(folder), str(time.time())]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelme", metavar="PYTHON", help="a Python that has labelme 6.3")
    parser.add_argument("--scale", default="1", help="the device pixel ratio")
    parser.add_argument("--jobs", nargs="+", default=["1000", "100000", *LARGE_JOBS])
    arguments = parser.parse_args()
    tools = {"eyeline": sys.executable} | ({"labelme": arguments.labelme} if arguments.labelme else {})
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        PIL.Image.fromarray(portrait()[0]).save(scratch / "small.jpg")
        for job in arguments.jobs:
            is_large = job in LARGE_JOBS
            folder = (
                large_photos(scratch, built_in_scheme(LARGE_JOBS[job]))
                if is_large
                else linked_folder(scratch / job, int(job), scratch / "small.jpg")
            )
            print(f"\n24-megapixel photos, {LARGE_JOBS[job]}" if is_large else f"\n{int(job):,} images")
            runs_of: dict[str, list[dict[str, float]]] = {tool: [] for tool in tools}
            for tool in [*tools] * (5 if job == "1000" else 1):  # by turns, so both meet the same load
                if not is_large:
                    (folder / "project.eyeline").unlink(missing_ok=True)
                kind = "edit" if is_large else "open"
                runs_of[tool].append(probe(tools[tool], tool, kind, folder, arguments.scale))
            for tool, runs in runs_of.items():
                print(f"  {tool}:", ", ".join(f"{k} {median(run[k] for run in runs):.3g}" for k in runs[0]))


if __name__ == "__main__":
    main()
