"""Write poses.csv: each photo's eyes and pose after relabelling, for training `rvm-tree`."""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from eyeline.core.geometry.frame import Frame, as_xy
from eyeline.core.geometry.rotations import angles_of
from training.eyenet.prepare import read_rows
from training.eyenet.store import TURNED, Store, rotation_matrix

NAMES = ("archive", "image", "person")
EYES = [f"{side}_eye_{axis}" for side in ("right", "left") for axis in "xy"]


def write_table(work: Path, target: Path) -> None:
    rows, labels = read_rows(work / "labels.csv"), Store(work).labels
    with target.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*NAMES, "size", "roll", "yaw", "pitch", *EYES, "trust"])
        for label in labels[labels["source"] != TURNED]:
            canvas = Frame(*label["frame"].tolist())
            roll, yaw, pitch = angles_of(Rotation.from_matrix(rotation_matrix(label)))
            eyes = as_xy(canvas.to_image(label["points"][:2].astype(complex))).ravel()
            trust = np.minimum(label["point_weight"], label["pose_weight"])
            values = canvas.size * abs(label["axis"]), roll + canvas.tilt, yaw, pitch, *eyes, trust
            writer.writerow([*(rows[label["row"]][name] for name in NAMES), *(f"{v:.3f}" for v in values)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path, help="the folder to write into")
    arguments = parser.parse_args()
    write_table(arguments.work, arguments.data / "poses.csv")
