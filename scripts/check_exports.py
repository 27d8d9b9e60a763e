"""Check our exports against the field's own readers: coordinates, and which point is which.

    python scripts/check_exports.py [READER...]

It needs uv, which gives each reader a throw-away environment, since their dependencies clash.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from math import dist
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from eyeline.core.face import CLICKED, Eye, Face
from eyeline.core.formats.exporting import export_layer
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES, Scheme, built_in_scheme
from eyeline.core.store.project import Project


class Check(NamedTuple):
    format: str
    out: str
    packages: tuple[str, ...]
    origin: float  # the reader's coordinate for the centre of the first pixel
    tolerance: float = 0.001
    holds_hidden_eyes: bool = True


CHECKS = {
    "pycocotools": Check("coco", "coco.json", ("pycocotools",), 0),
    "labelme": Check("labelme", "labelme", ("labelme",), 0.5),
    "datumaro_cvat": Check("cvat", "cvat/default.xml", ("datumaro",), 0.5, 0.01),  # it keeps two decimals
    "datumaro_coco": Check("coco", "set/annotations/person_keypoints_default.json", ("datumaro",), 0, 0.01),
    "dlib": Check("dlib", "dlib.xml", ("dlib-bin", "numpy", "pillow"), 0, 0.5**0.5),
    "label_studio": Check("label-studio", "studio.json", ("label-studio-sdk",), 0.5),
    "menpo": Check("pts", "pts", ("menpo", "setuptools<80"), 0, holds_hidden_eyes=False),
}
UPRIGHT = Face.from_eyes((40.25, 50.75), (80.125, 55.3), eyes_source=CLICKED, note='=<a> & "b"')
UPSIDE_DOWN = Face.from_eyes((150.6, 120.1), (110.9, 112.35), eyes_source=CLICKED)
HIDDEN_EYE = Face(right_eye=Eye(60.2, 70.4, False), left_eye=Eye(95.7, 64.9), eyes_source=CLICKED, yaw=50)
LABELS = {
    **{f"exif{orientation}.jpg": [UPRIGHT, UPSIDE_DOWN] for orientation in range(1, 9)},
    "sub/Zoë & 眼.jpg": [UPSIDE_DOWN],
    "hidden.jpg": [HIDDEN_EYE],
}


def with_points(face: Face, scheme: Scheme) -> Face:
    """The scheme's typical shape on the face's eyes, and attributes."""
    if scheme == EYES:
        return face
    right, left = np.array(face.right_eye.point), np.array(face.left_eye.point)
    (dx, dy), states = 0.6 * (left - right), np.full(len(scheme), VISIBLE)
    states[list(scheme.right_eye)] = VISIBLE if face.right_eye.visible else HIDDEN
    xy = np.array(scheme.shape) @ [[dx, dy], [-dy, dx]] + (right + left) / 2
    return replace(face, points=Points.of(scheme, xy, states), attributes={"glasses": True, "a <b>": "&"})


def labelled_project(folder: Path, scheme: Scheme) -> Project:
    for index, name in enumerate(LABELS, 1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        exif = PIL.Image.Exif()
        exif[0x0112] = index if name.startswith("exif") else 1
        PIL.Image.new("RGB", (240, 180), "grey").save(folder / name, exif=exif)
    project = Project.open(folder)
    for name, faces in LABELS.items():
        project.add_faces(project.layer(), project.image(name), [with_points(face, scheme) for face in faces])
    return project


def worst_error(check: Check, scheme: Scheme, found: list) -> tuple[int, float]:
    """The number of faces, and the furthest that a point lies from the same point of ours."""
    errors = []
    for name, faces in LABELS.items():
        ours = [face for face in faces if face.visible_eyes or check.holds_hidden_eyes]
        theirs = [eyes for image, *eyes in found if Path(image).stem == Path(name).stem]
        assert len(theirs) == len(ours), f"{name}: {len(theirs)} faces, where there are {len(ours)}"
        for face, eyes in zip(ours, theirs, strict=True):
            points = with_points(face, scheme).points_in(scheme)
            for eye, (x, y, visible) in zip(map(points.__getitem__, scheme.names), eyes, strict=True):
                assert visible in (None, eye.visible), f"{name}: a point's visibility differs"
                errors.append(dist(eye.point, (x - check.origin, y - check.origin)))
    return len(errors) // len(scheme), max(errors)


def main(readers: list[str], scheme: Scheme) -> int:
    uv = shutil.which("uv") or sys.exit("This script needs uv: pip install uv")
    script, failures = Path(__file__).with_name("independent_readers.py"), 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        labelled_project(Path(scratch) / "photos", scheme) as project,
    ):
        for images in ("cvat/images", "set/images/default"):  # where Datumaro looks for them
            shutil.copytree(project.root, Path(scratch) / images, ignore=shutil.ignore_patterns("project.*"))
        for reader in readers or CHECKS:
            check = CHECKS[reader]
            out = export_layer(project, check.format, Path(scratch) / check.out).out
            packages = [f"--with={package}" for package in check.packages]
            command = [
                uv,
                "run",
                "-q",
                "--isolated",
                "--no-project",
                "-p",
                "3.11",
                *packages,
                script,
                reader,
                out,
                *scheme.names,
            ]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            try:
                assert not result.returncode, result.stderr[-2000:]
                faces, error = worst_error(check, scheme, json.loads(result.stdout))
                assert error <= check.tolerance, f"a point is {error:.3f} px off"
                print(
                    f"{reader:14} {check.format:13} {scheme.name:7} {faces} faces, worst error {error:.6f} px"
                )
            except AssertionError as failure:
                failures += 1
                print(f"{reader:14} {check.format:13} {scheme.name:7} FAILED: {failure}")
    return failures


if __name__ == "__main__":
    sys.exit(sum(main(sys.argv[1:], built_in_scheme(name)) for name in ("eyes", "five", "ibug68")))
