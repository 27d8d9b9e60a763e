"""Label the faces that MediaPipe missed, mostly profiles, with the refiner's own averaged answers."""

import argparse
import cmath
from pathlib import Path

import numpy as np
import torch

from eyeline.core.estimators.eyenet import outputs
from eyeline.core.estimators.eyenet.patches import FACE_PIXELS, FACE_SPAN, cut, standardise
from eyeline.core.geometry.frame import Frame
from training.eyenet.networks import Network
from training.eyenet.store import FACE_FRAME, SOURCES, Grey, Store
from training.eyenet.train import load

VIEWS = [cmath.rect(zoom, turn) for zoom in (0.93, 1.07) for turn in (-0.1, 0.1)]
# The refiner learnt its yaw from a mesh that stops turning, and so reads profiles short.
STRETCH_FROM, STRETCH, WIDEST_YAW = 45.0, 0.4, 85.0


@torch.no_grad()
def read(refiner: Network, canvas: Grey, frame: Frame) -> tuple[np.ndarray, complex, np.ndarray]:
    """Each view's points (the centre last) and pose, and their mean axis, in the canvas's face units."""
    axes = frame.axis * np.array(VIEWS)
    on_canvas = [Frame(FACE_FRAME.to_image(frame.centre), FACE_FRAME.axis * axis) for axis in axes]
    batch = standardise(np.array([cut(canvas, view, FACE_PIXELS, FACE_SPAN) for view in on_canvas]))
    rows = refiner(torch.from_numpy(np.concatenate([batch, batch[..., ::-1]]))).numpy()
    rows[len(batch) :] = outputs.mirrored_faces(rows[len(batch) :])
    axes = np.tile(axes, 2)
    points = rows[:, outputs.FACE_POINTS].copy().view(np.complex64) * outputs.POINT_UNIT
    change = rows[:, outputs.FACE_CHANGE].copy().view(np.complex64)[:, 0] * outputs.CHANGE_UNIT
    pose = rows[:, outputs.FACE_POSE] * outputs.POSE_UNIT
    pose[:, 2] += np.angle(axes, deg=True)
    return frame.centre + points * axes[:, None], complex((axes * np.exp(change)).mean()), pose


def relabel(work: Path) -> None:
    store, refiner = Store(work), load("refiner", work).eval()
    labels = np.load(work / "labels.npy")
    for index in np.flatnonzero(~labels["meshed"]):
        label, frame = labels[index], Frame(0, 1)
        for _ in range(2):
            points, axis, pose = read(refiner, store.faces[index], frame)
            frame = Frame(complex(points[:, -1].mean()), axis)
        trust = 1 / (1 + (points[:, :2].std(axis=0).mean() / 0.025) ** 2)
        label["points"], label["point_weight"] = points.mean(axis=0)[:-1], 0.4 * trust
        label["centre"], label["frame_weight"] = frame.centre, 0.6 * trust
        if label["source"] == SOURCES.index("fairface"):
            yaw, label["pitch"], label["roll"] = pose.mean(axis=0)
            label["yaw"] = np.sign(yaw) * min(
                abs(yaw) + STRETCH * max(0, abs(yaw) - STRETCH_FROM), WIDEST_YAW
            )
            label["axis"], label["pose_weight"] = frame.axis, 0.5 / (1 + (pose.std(axis=0).mean() / 5) ** 2)
            # MediaPipe finds most three-quarter views, so these are likely profiles that were read short.
            if 30 < abs(label["yaw"]) < 56:
                label["pose_weight"], label["point_weight"] = 0, 0.3 * label["point_weight"]
    np.save(work / "relabelled.npy", labels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    torch.set_num_threads(1)
    relabel(parser.parse_args().work)
