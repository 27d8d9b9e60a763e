"""eyenet on hard faces: masks beside YuNet, AFLW2000's poses beside opentrack, and LFPW's nose and mouth.

python benchmarks/eyenet_hard.py DATA [--peers FOLDER]

DATA holds the unpacked sets. FOLDER holds yunet_n.onnx and head-pose-0.4-small-int8.onnx.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from datasets import open_set

from eyeline.core.estimators.registry import create_estimator
from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.images import load_image
from eyeline.core.matching import match_faces

Faces = Sequence[Sequence[Face]]
Box = tuple[str, float, float, float, float]  # its kind, left, top, right and bottom

LARGE = 32  # pixels, on a box's longer side
OPENTRACK = """model = "{}"
crops = "eyenet"
scale = 1.2
shift = [0, -0.08]
mean = 127.5
std = 255
pose = "quat"
angles = "opentrack"
"""


def masks_row(boxes: Sequence[Sequence[Box]], found: Faces) -> str:
    """A face is found if an estimate's centre is in its box. An estimate serves one box, the nearest."""
    hits, unmatched = [], 0
    for own, faces in zip(boxes, found, strict=True):
        inside = sorted(
            (abs(complex(face.x - (left + right) / 2, face.y - (top + bottom) / 2)), box, number)
            for box, (_, left, top, right, bottom) in enumerate(own)
            for number, face in enumerate(faces)
            if left <= face.x <= right and top <= face.y <= bottom
        )
        served: dict[int, int] = {}
        for _, box, number in inside:
            if box not in served and number not in served.values():
                served[box] = number
        unmatched += len(faces) - len(served)
        hits += [
            (box in served, kind == "with_mask", max(right - left, bottom - top) >= LARGE)
            for box, (kind, left, top, right, bottom) in enumerate(own)
        ]
    is_found, is_masked, is_large = np.array(hits).T
    groups = is_masked & is_large, ~is_masked & is_large, ~is_large, np.ones_like(is_found)
    return " | ".join([*(f"{is_found[group].mean():.1%}" for group in groups), str(unmatched)])


def pose_row(truths: Faces, found: Faces) -> str:
    whole = score_faces(truths, found, done=False)
    profiles = [[face for face in faces if face.is_profile] for faces in truths]
    beyond = score_faces(profiles, found, done=False)
    angles = whole.rotation
    maes = angles.aflw_yaw_mae, angles.aflw_pitch_mae, angles.aflw_roll_mae, angles.aflw_mae
    cells = [f"{whole.recall:.1%}", *(f"{mae:.2f}°" for mae in maes)]
    return " | ".join([*cells, f"{beyond.recall:.1%}", f"{beyond.rotation.aflw_yaw_mae:.2f}°"])


def points_row(truths: Faces, found: Faces) -> str:
    errors = []
    for labels, faces in zip(truths, found, strict=True):
        label, estimate = match_faces(labels, faces)[0]
        true = label.points.xy
        apart = (
            np.linalg.norm(estimate.points.xy[2:] - true[[30, 48, 54]], axis=1) if estimate else [np.inf] * 3
        )
        errors.append(np.divide(apart, np.linalg.norm(true[36] - true[45])))
    medians = [*np.median(errors, axis=0), np.median(np.mean(errors, axis=1))]
    return " | ".join([f"{np.isfinite(errors).mean():.1%}", *(f"{each:.3f}" for each in medians)])


def ours(name: str = "eyenet", **settings: object) -> Callable[[Pixels], list[Face]]:
    estimator = create_estimator(name, **settings)
    return lambda image: estimator.estimate(image).faces


def yunet(peers: Path) -> Callable[[Pixels], list[Face]]:
    detector = cv2.FaceDetectorYN.create(str(peers / "yunet_n.onnx"), "", (320, 320), 0.6)

    def find(image: Pixels) -> list[Face]:
        detector.setInputSize(image.shape[1::-1])
        rows = detector.detect(
            cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.ndim == 3 else cv2.COLOR_GRAY2BGR)
        )[1]
        boxes = [] if rows is None else rows[:, :4].tolist()
        return [Face(x=x + width / 2, y=y + height / 2, size=height) for x, y, width, height in boxes]

    return find


def labelled(data: Path, name: str) -> tuple[list[Pixels], Faces]:
    with open_set(data, name) as project:
        images = project.images()
        return [project.pixels(i) for i in images], [project.faces(project.layer(), i) for i in images]


def main(data: Path, peers: Path | None, scratch: Path) -> None:
    folder, boxes = data / "masks" / "masks", defaultdict(list)
    for row in csv.DictReader((folder / "boxes.csv").read_text().splitlines()):
        boxes[row["image"]].append(
            (row["kind"], *(float(row[e]) for e in ("left", "top", "right", "bottom")))
        )
    images = [load_image(next(folder.rglob(name))) for name in boxes]
    finders = {
        "eyenet": ours(),
        "eyenet, crowds": ours(preset="crowds"),
        "min_face=8, threshold=0.6": ours(min_face=8, threshold=0.6),
    }
    print("| Masks | Masked, 32 px and up | Others, 32 px and up | Smaller | All | Unmatched |")
    for name, find in (finders | ({"YuNet": yunet(peers)} if peers else {})).items():
        print(f"| {name} | {masks_row(list(boxes.values()), [find(image) for image in images])} |")

    images, truths = labelled(data, "aflw2000-quarter")
    finders = {"eyenet": ours(), "rvm-tree, on eyenet's faces": ours("rvm-tree")}
    if peers:
        model = (peers / "head-pose-0.4-small-int8.onnx").resolve().as_posix()
        (description := scratch / "opentrack.toml").write_text(OPENTRACK.format(model))
        finders["opentrack, on eyenet's faces"] = ours(str(description))
    print("\n| AFLW2000 | Found | Yaw | Pitch | Roll | Mean | Found beyond 60° | Yaw there |")
    for name, find in finders.items():
        print(f"| {name} | {pose_row(truths, [find(image) for image in images])} |")

    images, truths = labelled(data, "lfpw-test")
    print("\n| LFPW | Found | Nose | Right corner | Left corner | Mean of the three |")
    print(f"| eyenet | {points_row(truths, [finders['eyenet'](image) for image in images])} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments.data, arguments.peers, Path(temporary))
