"""Decode the training photos once, so that each training sample costs only a warp or two."""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from training.eyenet import clutter
from training.eyenet.store import CANVAS, CLOSE_FRAME, LABEL, POINTS, SOURCES, Grey
from training.splits import is_held_out

Row = dict[str, str]

# The mesh stops turning near 60 degrees, so known profiles take their yaw from how they were posed.
LONDON_PROFILE_YAW = 82.0
POINTING_YAW_SCALE, POINTING_PITCH_SCALE = 0.8, 0.43
SPAN = CANVAS / CLOSE_FRAME.size


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def head_tilt(yaw: float, pitch: float, roll: float) -> float:
    """The lean of the head's long axis, which unlike the eye line's is well defined in profile."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    return roll + math.degrees(math.atan2(math.sin(yaw) * math.sin(pitch), math.cos(pitch)))


def point(row: Row, name: str) -> complex:
    return complex(float(row[f"{name}_x"]), float(row[f"{name}_y"]))


def mesh_frame(row: Row) -> Frame:
    corners = [point(row, name) for name in ("right_eye", "left_eye", "mouth_right", "mouth_left")]
    tilt = head_tilt(float(row["yaw"]), float(row["pitch"]), float(row["roll"]))
    return Frame.of(sum(corners) / 4, float(row["size"]), tilt)


def label_from_mesh(row: Row, label: np.void) -> Frame:
    frame = mesh_frame(row)
    points = np.array([point(row, name) for name in POINTS])
    yaw = float(row["yaw"])
    slope = np.angle(points[1] - points[0], deg=True)
    label["points"] = (points - frame.centre) / frame.axis
    label["yaw"], label["pitch"] = yaw, float(row["pitch"])
    label["roll"] = (slope if abs(yaw) < 45 else float(row["roll"])) - frame.tilt
    label["point_weight"] = 1 / (1 + (float(row["eye_disagreement"]) / 0.025) ** 2)
    label["pose_weight"] = 1 / (1 + (float(row["pose_disagreement"]) / 7) ** 2)
    label["frame_weight"] = max(label["point_weight"], 0.3)
    label["meshed"] = True
    return frame


def london_profile_frame(grey: Grey, side: int, others: list[Frame]) -> Frame:
    """Place a profile by the tip of its nose, which stands out against the plain backdrop."""
    size = float(np.median([frame.size for frame in others]))
    y = float(np.median([frame.centre.imag for frame in others]))
    top = int(y - 0.15 * size)
    band = grey[top : int(y + 0.25 * size), ::side].astype(int)
    depth = (abs(band - band[:, 4:5]) > 35)[:, 4:].argmax(axis=1) + 4
    x = depth.min() + 0.2 * size
    y = top + float(np.flatnonzero(depth <= depth.min() + 1).mean()) - 0.02 * size
    return Frame.of(complex(x if side > 0 else grey.shape[1] - 1 - x, y), size, 0)


def label_face(row: Row, grey: Grey, posed: Row | None, others: list[Frame], label: np.void) -> Frame:
    """Fill in `label`, roughly where the mesh missed the face, and return the face's frame."""
    label["axis"], label["frame_weight"] = 1, 0.15
    frame = label_from_mesh(row, label) if row["size"] else None
    if "profile" in row["image"]:
        side = 1 if "left" in row["image"] else -1
        label["yaw"], label["pose_weight"] = side * LONDON_PROFILE_YAW, 0.7
        return frame or london_profile_frame(grey, side, others)
    if posed:
        yaw = POINTING_YAW_SCALE * float(posed["yaw"])
        if frame:
            if abs(yaw) >= 60 and abs(yaw) > abs(label["yaw"]):
                label["yaw"] = yaw
            return frame
        pitch = POINTING_PITCH_SCALE * float(posed["pitch"])
        tilt = head_tilt(yaw, pitch, 0)
        label["yaw"], label["pitch"], label["roll"], label["pose_weight"] = yaw, pitch, -tilt, 0.4
        size = float(np.median([other.size for other in others]))
        centre = complex(float(posed["x"]) - 0.04 * size * yaw / 72, float(posed["y"]))
        return Frame.of(centre, size, tilt)
    if frame:
        return frame
    # FairFace's own alignment puts a face near the middle of its crop.
    label["frame_weight"] = 0.05
    return Frame.of(complex(0.5, 0.48) * len(grey), len(grey), 0)


def halve(grey: Grey) -> Grey:
    return np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def crop_mask(side: int, roundness: float) -> Grey:
    """A soft mask that hides the square border of a tight crop."""
    across = abs(np.linspace(-1, 1, side)) ** roundness
    radius = (across[:, None] + across) ** (1 / roundness)
    return np.asarray(np.clip((1 - radius) / 0.14, 0, 1) * 255, np.uint8)


def add_surroundings(faces: Grey, masks: Grey, labels: NDArray[np.void], tiles: Grey) -> None:
    """Give each tight crop the hair, neck and shoulders of a portrait that is turned alike."""
    rng = np.random.default_rng(2)
    hosts = np.flatnonzero((labels["source"] > 0) & ~labels["held_out"] & labels["meshed"])
    favour = np.array([0, 3.0, 0.5, 6.0])[labels["source"][hosts]]
    yaws, pitches = labels["yaw"][hosts], labels["pitch"][hosts]
    middle = np.s_[60:100, 60:100]
    for index in np.flatnonzero(labels["source"] == 0):
        label = labels[index]
        if label["meshed"] and rng.random() < 0.75:
            distance = np.hypot(yaws - label["yaw"], (pitches - label["pitch"]) / 2)
            chances = favour * np.exp(-distance / 6)
            host = faces[rng.choice(hosts, p=chances / chances.sum())]
            around = host * (faces[index][middle].mean() / host[middle].mean())
        else:
            around = tiles[rng.integers(len(tiles))][:CANVAS, :CANVAS] * rng.uniform(0.4, 1)
        alpha = masks[index] / np.float32(255)
        faces[index] = np.clip(alpha * faces[index] + (1 - alpha) * around, 0, 255)


def labelled_photos(
    data: Path, sources: tuple[str, ...] = SOURCES
) -> Iterator[tuple[int, Path, Grey, Frame, np.void]]:
    """Each usable photo's place in the store, its path and pixels, and its face's frame and label."""
    posed = {row["image"]: row for row in read_rows(data / "pointing04.csv")}
    rows = [
        row
        for row in read_rows(data / "labels.csv")
        if row["size"] or abs(float(posed.get(row["image"], {}).get("pitch", 0))) < 90
    ]
    frames_of = defaultdict(list)
    for row in rows:
        if row["size"]:
            frames_of[row["person"]].append(mesh_frame(row))
    for index, row in enumerate(rows):
        label = np.zeros(1, LABEL)[0]
        label["source"] = next(n for n, name in enumerate(SOURCES) if name in row["archive"])
        label["held_out"] = is_held_out(row["person"])
        if SOURCES[label["source"]] in sources:
            grey = np.asarray(cv2.imread(str(path := data / row["image"]), cv2.IMREAD_GRAYSCALE))
            frame = label_face(row, grey, posed.get(row["image"]), frames_of[row["person"]], label)
            yield index, path, grey, frame, label


def prepare(data: Path, extra: Path, work: Path) -> None:
    photos = list(labelled_photos(data))
    labels = np.array([label for *_, label in photos], LABEL)
    faces, close_ups, masks = (np.zeros((len(photos), CANVAS, CANVAS), np.uint8) for _ in range(3))
    borders = [crop_mask(176, roundness) for roundness in (2.6, 3.5, 6)]
    portraits = []
    for index, _, grey, frame, label in photos:
        wide = cut(grey, frame, 2 * CANVAS, 2 * SPAN)
        faces[index] = halve(wide)
        close_ups[index] = wide[CANVAS // 2 : -CANVAS // 2, CANVAS // 2 : -CANVAS // 2]
        if label["source"] == 0:
            masks[index] = cut(borders[index % len(borders)], frame, CANVAS, 2 * SPAN)
        elif not label["held_out"] and label["meshed"]:
            portraits.append((grey, frame, SOURCES[label["source"]]))

    tiles = clutter.make_tiles(data, extra, portraits, close_ups[~labels["held_out"]])
    add_surroundings(faces, masks, labels, tiles)
    work.mkdir(parents=True, exist_ok=True)
    small_faces = np.array([halve(face) for face in faces])
    arrays = {"faces": faces, "small_faces": small_faces, "close_ups": close_ups, "tiles": tiles}
    for name, array in {**arrays, "labels": labels}.items():
        np.save(work / f"{name}.npy", array)
    print(f"{len(labels)} faces and {len(tiles)} tiles without a face")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked photos with their label files")
    parser.add_argument("extra", type=Path, help="the folder that backgrounds.txt is relative to")
    parser.add_argument("work", type=Path, help="where to write about 3 GB of arrays")
    arguments = parser.parse_args()
    prepare(arguments.data, arguments.extra, arguments.work)
