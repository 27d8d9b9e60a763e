"""The CPU time of `eyeline estimate` over MediaPipe's, each as a whole process from files to a CSV.

python benchmarks/whole_process.py PHOTOS PORTRAITS CLIP MEDIAPIPE_PYTHON [--cases ...] [--repeats N]

PHOTOS is a folder of small JPEGs. The pictures in the folder PORTRAITS are enlarged. CLIP shows one face.
"""

import argparse
import csv
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image

from eyeline.core.images import load_image

CASES = ("small", "small-portraits", "1280", "4000", "clip-portraits", "clip")
WITH_PORTRAITS_PRESET = CASES[1:5]
COUNTS = {"small": 1000, "small-portraits": 1000, "1280": 300, "4000": 60}
ENLARGED = 6  # different pictures; the rest are copies
EYES = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


class Timing(NamedTuple):
    cpu: float
    wall: float


def enlarged(portrait: Path, height: int, file: Path) -> Path:
    """Three by four, with the grain of a sensor, so that the file is as large as a camera's."""
    pixels = load_image(portrait)
    spare = max(0, pixels.shape[1] - pixels.shape[0] * 3 // 4) // 2
    pixels = cv2.resize(pixels[:, spare : pixels.shape[1] - spare], (height * 3 // 4, height))
    grain = np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8)
    PIL.Image.fromarray(cv2.add(pixels, grain)).save(file, quality=92)
    return file


def lay_out(case: str, given: argparse.Namespace, folder: Path) -> Path:
    folder.mkdir()
    if case.startswith("clip"):
        return Path(shutil.copy(given.clip, folder))
    if case.startswith("small"):
        sources = sorted(given.photos.rglob("*.jpg"))
    else:
        portraits = enumerate(sorted(given.portraits.iterdir())[:ENLARGED])
        sources = [enlarged(file, int(case), folder.with_name(f"{case}-{n}.jpg")) for n, file in portraits]
    for number, source in enumerate(islice(cycle(sources), COUNTS[case])):
        shutil.copyfile(source, folder / f"{number:04}.jpg")
    return folder


def timed(command: list[object]) -> Timing:
    """Workers count too. Both programs keep their compiled modules, as they do when pip installs them."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if (done := subprocess.run(list(map(str, command)), capture_output=True, env=environment)).returncode:
        sys.exit(done.stderr.decode())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Timing(sum(after[:2]) - sum(before[:2]), time.perf_counter() - began)


def estimate(source: Path, out: Path, *options: str) -> Timing:
    """In a new project each time."""
    with tempfile.TemporaryDirectory() as folder:
        places = ["--project", f"{folder}/project.eyeline", "-o", out, "--overwrite"]
        return timed([Path(sys.executable).with_name("eyeline"), "estimate", source, *places, *options])


def faces_in(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8-sig") as stream:
        return [row for row in csv.DictReader(stream) if row[EYES[0]]]


def jitter(file: Path) -> str:
    """How far each frame lies off the line between its neighbours: the mean, and the 95th percentile."""
    rows = faces_in(file)
    frames = np.array([int(row["frame"]) for row in rows])
    is_inner = (np.diff(frames)[1:] == 1) & (np.diff(frames)[:-1] == 1)

    def off(*names: str) -> str:
        values = np.array([[float(row[name]) for name in names] for row in rows])
        steps = np.diff(values, 2, axis=0)[is_inner] / 2
        apart = np.hypot(steps[:, ::2], steps[:, 1::2]) if len(names) > 1 else abs(steps)
        return f"{apart.mean():.3f} ({np.percentile(apart, 95):.2f})"

    angles = (off(name) if name in rows[0] else "–" for name in ("roll", "yaw", "pitch"))
    return " | ".join((off(*EYES), *angles))


def compare(case: str, given: argparse.Namespace, scratch: Path) -> None:
    source, ours, theirs = lay_out(case, given, scratch / case), scratch / "ours.csv", scratch / "theirs.csv"
    options = ["--set", "preset=portraits"] if case in WITH_PORTRAITS_PRESET else []
    peer = [given.mediapipe, Path(__file__).with_name("whole_process_peer.py"), source, theirs]
    timings = [(estimate(source, ours, *options), timed(peer)) for _ in range(given.repeats)]
    own, other = map(min, zip(*timings, strict=True))
    faces, cpu = f"{len(faces_in(ours))}; {len(faces_in(theirs))}", f"{own.cpu:.2f}; {other.cpu:.2f}"
    print(f"| {case} | {faces} | {cpu} | {own.cpu / other.cpu:.2f} | {own.wall:.2f}; {other.wall:.2f} |")
    if case == "clip":
        searching = estimate(source, searched := scratch / "searched.csv", "--set", "search_every=0")
        print("\n| Jitter | Eyes, px | Roll, ° | Yaw, ° | Pitch, ° |\n|---|---|---|---|---|")
        print(f"| Following | {jitter(ours)} |")
        print(f"| Searching every frame, in {searching.cpu:.2f} s | {jitter(searched)} |")
        print(f"| MediaPipe | {jitter(theirs)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photos", "portraits", "clip", "mediapipe"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--repeats", type=int, default=2, help="the quickest of these passes counts")
    arguments = parser.parse_args()
    print("Each cell gives Eyeline's figure, and then MediaPipe's.\n")
    print("| Case | Faces | CPU s | Ratio | Wall s |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        for each in sorted(arguments.cases, key=CASES.index):
            compare(each, arguments, Path(temporary))
