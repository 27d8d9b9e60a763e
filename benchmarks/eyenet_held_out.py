"""eyenet on the people who were kept out of its training: faces found, and pose errors by group.

python -m benchmarks.eyenet_held_out DATA WORK

The two folders are those of training/eyenet/README.md. Of WORK it needs only labels.csv.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

from eyeline.core.estimators.registry import create_estimator
from eyeline.core.evaluation.scoring import score_faces
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.images import load_image
from eyeline.core.matching import match_faces
from training.splits import is_held_out

Row = dict[str, str]


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def estimate(data: Path, rows: list[Row]) -> list[list[Face]]:
    estimator = create_estimator("eyenet")
    return [estimator.estimate(load_image(data / row["image"])).faces for row in rows]


def model_label(row: Row) -> Face:
    right, left = ((float(row[f"{side}_eye_x"]), float(row[f"{side}_eye_y"])) for side in ("right", "left"))
    face = Face.from_eyes(right, left)
    details = {name: float(row[name]) for name in ("size", "yaw", "pitch")}
    return Face.from_eyes(right, left, x=face.x, y=face.y, own_box=True, **details)


def pointing(data: Path) -> None:
    rows = [
        r for r in read(data / "pointing04.csv") if is_held_out(r["person"]) and abs(int(r["pitch"])) <= 60
    ]
    truths = [[Face(x=float(r["x"]), y=float(r["y"]), size=float(r["height"]))] for r in rows]
    found = estimate(data, rows)
    for name, least_yaw in (("all", 0), ("full profiles", 90)):
        chosen = [i for i, row in enumerate(rows) if abs(int(row["yaw"])) >= least_yaw]
        figures = score_faces([truths[i] for i in chosen], [found[i] for i in chosen])
        print(
            f"Pointing'04, {name}: {figures.matched}/{figures.faces} found, {figures.false_positives} false"
        )


def london_profiles(data: Path, labels: list[Row]) -> None:
    rows = [row for row in labels if "profile" in row["image"]]
    firsts = [faces[0] for faces in estimate(data, rows) if faces]
    yaw, tilt = (np.mean([abs(getattr(face, angle)) for face in firsts]) for angle in ("yaw", "tilt"))
    hidden = sum(face.visible_eyes is None for face in firsts)
    print(f"London profiles: {len(firsts)}/{len(rows)} found, {hidden} with a hidden eye, ", end="")
    print(f"mean absolute yaw {yaw:.0f}° and tilt {tilt:.1f}°")


def fairface(data: Path, labels: list[Row]) -> None:
    missed = [row for row in labels if row["image"].startswith("val/") and not row["size"]]
    print(
        f"FairFace that MediaPipe missed: {sum(map(bool, estimate(data, missed)))}/{len(missed)} with a face"
    )
    rows = [row for row in labels if row["image"].startswith("val/") and row["size"]]
    truths, found = [[model_label(row)] for row in rows], estimate(data, rows)

    pairs = [match_faces(truth, faces)[0] for truth, faces in zip(truths, found, strict=True)]
    ranked = sorted((e.confidence, abs(wrap(e.roll - t.roll))) for t, e in pairs if t and e)
    quarters = ", ".join(f"{part[:, 1].mean():.2f}°" for part in np.array_split(np.array(ranked), 4))
    print(f"Roll MAE by quarter, least confident first: {quarters}; Spearman {spearmanr(ranked)[0]:.2f}")

    facts = {row["image"]: row for row in read(data / "fairface-groups.csv")}
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        for key in ("all", "gender", "race", "age"):
            groups[key, facts[row["image"]].get(key, "All")].append(index)
    print(f"\n| Group | Faces | Found | Yaw MAE | Pitch MAE | Roll MAE | Median eye error |\n{'|---' * 7}|")
    for (_, name), chosen in sorted(groups.items()):
        figures = score_faces([truths[i] for i in chosen], [found[i] for i in chosen], done=False)
        maes = " | ".join(f"{figures.angle(angle).mae:.2f}°" for angle in ("yaw", "pitch", "roll"))
        print(f"| {name} | {figures.faces} | {figures.recall:.1%} | {maes} | {figures.eyes.median:.3f} |")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1])
    held_out = [row for row in read(Path(sys.argv[2]) / "labels.csv") if is_held_out(row["person"])]
    pointing(folder)
    london_profiles(folder, held_out)
    fairface(folder, held_out)
