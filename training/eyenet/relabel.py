"""The refiner labels what MediaPipe could not: profiles, and eyes behind sunglasses."""

import argparse
import cmath
from pathlib import Path

import cv2
import numpy as np
import torch

from eyeline.core.estimators.eyenet import outputs
from eyeline.core.estimators.eyenet.patches import FACE_PIXELS, FACE_SPAN, cut, standardise
from eyeline.core.geometry.frame import Frame
from training.eyenet.matte import over
from training.eyenet.networks import Network
from training.eyenet.store import FACE_FRAME, FAIRFACE, Grey, Store, set_rotation, yaw_of
from training.eyenet.surroundings import Surroundings
from training.eyenet.train import load

VIEWS = np.array([cmath.rect(zoom, turn) for zoom, turn in ((0.93, -0.08), (1.07, 0.08))])
MESH_POINTS_UP_TO = 68  # degrees of yaw
# MediaPipe reads most faces of these yaws well, so a doubtful one is likely a profile that was read short.
UNLIKELY_YAWS = (25, 52)
SURELY_SEEN, SURELY_COVERED = -2.2, 0.0  # logits


class Reading:
    """The refiner's answers for several views of a face, in the canvas's face units."""

    def __init__(self, refiner: Network, canvas: Grey, frame: Frame) -> None:
        views = [FACE_FRAME.holding(Frame(frame.centre, frame.axis * view)) for view in VIEWS]
        batch = standardise(np.array([cut(canvas, view, FACE_PIXELS, FACE_SPAN) for view in views]))
        with torch.no_grad():
            rows = refiner(torch.from_numpy(np.concatenate([batch, batch[..., ::-1]]))).numpy()
        rows[len(batch) :] = outputs.mirrored_faces(rows[len(batch) :])
        axes = frame.axis * np.tile(VIEWS, 2)[:, None]
        self.points = (
            frame.centre + rows[:, outputs.FACE_POINTS].copy().view("c8") * outputs.POINT_UNIT * axes
        )
        change = rows[:, outputs.FACE_CHANGE].copy().view("c8") * outputs.CHANGE_UNIT
        self.frame = Frame(complex(self.points[:, -1].mean()), complex((axes * np.exp(change)).mean()))
        directions = (rows[:, outputs.FACE_DIRECTIONS] * outputs.DIRECTION_UNIT + outputs.LEVEL).reshape(
            -1, 2, 3
        )
        across = (directions[..., 0] + 1j * directions[..., 1]) * axes / abs(axes)
        self.directions = np.stack([across.real, -across.imag, directions[..., 2]], axis=2)
        self.eyes_covered = float(rows[:, outputs.FACE_COVERED][:, :2].mean())

    @property
    def rotation(self) -> np.ndarray:
        up, forward = self.directions.mean(axis=0)
        left, _, right = np.linalg.svd(np.c_[np.cross(up, forward), up, forward])
        return np.asarray(left @ right)


def relabel(work: Path) -> None:
    store, refiner = Store(work, "r+"), load("refiner", work).eval()
    surroundings, labels = Surroundings(store, 5), store.labels
    for index in np.flatnonzero(labels["doubtful"] | np.isnan(labels["eyes_covered"])):
        label, canvas = labels[index], store.faces[index]
        is_crop = label["doubtful"] and label["source"] == FAIRFACE
        if is_crop:  # its borrowed hair and ears would only repeat the last answer
            canvas = over(canvas, cv2.GaussianBlur(canvas, (0, 0), 12), store.mattes[index])
        reading = Reading(refiner, canvas, Frame(complex(label["centre"]), complex(label["axis"])))
        if label["point_weight"] == 0:
            reading = Reading(refiner, canvas, reading.frame)
        if np.isnan(label["eyes_covered"]) and not SURELY_SEEN < reading.eyes_covered < SURELY_COVERED:
            label["eyes_covered"] = reading.eyes_covered > SURELY_SEEN
        if not label["doubtful"]:
            continue
        is_unlikely = UNLIKELY_YAWS[0] < np.degrees(np.arcsin(abs(reading.rotation[2, 0]))) < UNLIKELY_YAWS[1]
        if not is_unlikely:
            set_rotation(label, reading.rotation)
            label["pose_weight"] = 0.6 / (1 + (reading.directions.std(axis=0).mean() / 0.06) ** 2)
        elif label["meshed"]:
            continue
        elif is_crop:
            set_rotation(label, reading.rotation)
            label["pose_weight"] = 0.01
        if not label["meshed"] or abs(yaw_of(label)) > MESH_POINTS_UP_TO:
            trust = 1 / (1 + (reading.points[:, :5].std(axis=0).mean() / 0.025) ** 2)
            label["points"], label["point_weight"] = reading.points.mean(axis=0)[:-1], 0.45 * trust
            (label["centre"], label["axis"]), label["frame_weight"] = reading.frame, 0.6 * trust
            label["meshed"] = False
        if is_crop:
            surroundings.add(index)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    torch.set_num_threads(1)
    relabel(parser.parse_args().work)
