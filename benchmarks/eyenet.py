"""eyenet beside MediaPipe and dlib on the evaluation sets: accuracy, and CPU time on one thread.

python benchmarks/eyenet.py DATA [--mediapipe PYTHON] [--dlib PYTHON] [--sets bioid ...]

Each peer runs in the environment of the Python that is named for it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from datasets import open_set

from eyeline.core.demo import portrait
from eyeline.core.estimators.registry import create_estimator
from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.images import load_image

SETS = ("bioid", "bioid-spun", "cmu-rotated", "cmu-upright-a", "mtfl-lfw")
Found = tuple[list[list[Face]], float]
"""The faces in each image, and the CPU seconds for all of them."""


def ours(images: list[Pixels], name: str = "eyenet", **settings: object) -> Found:
    estimator = create_estimator(name, **settings)
    estimator.estimate(images[0])
    started = time.process_time()
    faces = [estimator.estimate(image).faces for image in images]
    return faces, time.process_time() - started


def peer(images: list[Pixels], name: str, python: str) -> Found:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "images.npz", *images)
        command = [python, str(Path(__file__).with_name("eyenet_peers.py")), name, str(file)]
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return [[Face.from_eyes(e[:2], e[2:]) for e in eyes] for eyes in result["eyes"]], result["seconds"]


def shown(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def compare(data: Path, name: str, methods: dict[str, Callable[[list[Pixels]], Found]], repeats: int) -> None:
    with open_set(data, name.removesuffix("-spun"), spun=name.endswith("-spun")) as project:
        truth = project.layer()
        images = [project.pixels(image) for image in project.images()]
        truths = [project.faces(truth, image) for image in project.images()]
        done = [project.marks(truth, image).done for image in project.images()]
    if name == "bioid":
        methods = methods | {"eyenet, portraits": partial(ours, preset="portraits")}
    for method, find in methods.items():
        faces, seconds = min((find(images) for _ in range(repeats)), key=lambda found: found[1])
        figures = score_faces(truths, faces, done)
        cells = [
            *(name, method, f"{figures.matched}/{figures.faces}"),
            str(figures.false_positives) if any(done) else "–",
            *(shown(f1 if any(done) else None, ".3f") for f1 in (figures.f1, figures.f1_within_9)),
            *(shown(mae, ".2f") for mae in (figures.roll.mae, figures.roll.baseline_mae)),
            *(shown(share, ".1%") for share in (figures.roll.within, figures.eyes.within_005)),
            f"{1000 * seconds / len(images):.1f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


def time_large_photo(photo: Path | None) -> None:
    """A 24-megapixel JPEG, from the file to its faces, with every core."""
    pixels = cv2.resize(load_image(photo) if photo else portrait()[0], (6000, 4000))
    grain = np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8)  # as a sensor adds
    estimator, times = create_estimator("eyenet"), []
    with tempfile.TemporaryDirectory() as folder:
        PIL.Image.fromarray(cv2.add(pixels, grain)).save(file := Path(folder) / "large.jpg", quality=92)
        for _ in range(5):
            started = time.perf_counter()
            image = load_image(file)
            decoded = time.perf_counter()
            faces = estimator.estimate(image).faces
            times.append((time.perf_counter() - started, decoded - started))
        megabytes = file.stat().st_size / 1e6
    total, decoding = np.median(times, axis=0)
    print(f"24 megapixels, {megabytes:.1f} MB: {total:.2f} s ({decoding:.2f} s decoding), {len(faces)} faces")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mediapipe", metavar="PYTHON")
    parser.add_argument("--dlib", metavar="PYTHON")
    parser.add_argument("--sets", nargs="*", choices=SETS, default=SETS)
    parser.add_argument("--photo", type=Path, help="the picture to enlarge to 24 megapixels")
    parser.add_argument("--repeats", type=int, default=1, help="the quickest of these passes is timed")
    arguments = parser.parse_args()
    time_large_photo(arguments.photo)
    sys.stdout.write(
        "\n| Set | Method | Found | False | F1 | F1 within 9° | Roll MAE | MAE of 0° | Within 5° "
        f"| Eyes within 0.05 | CPU ms |\n{'|---' * 11}|\n"
    )
    cv2.setNumThreads(1)
    pythons = {"mediapipe": arguments.mediapipe, "dlib": arguments.dlib}
    peers = {name: partial(peer, name=name, python=python) for name, python in pythons.items() if python}
    for each in arguments.sets:
        compare(arguments.data, each, {"eyenet": ours, **peers}, arguments.repeats)
