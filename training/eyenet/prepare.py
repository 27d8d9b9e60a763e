"""Decode the training photos once, so that each training sample costs only a warp or two."""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from eyeline.core.geometry.rotations import rotation_of
from training.eyenet import clutter
from training.eyenet.matte import crop_matte, studio_matte
from training.eyenet.store import (
    CANVAS,
    CLOSE_FRAME,
    FAIRFACE,
    LABEL,
    LONDON,
    POINTING,
    POINTS,
    SOURCES,
    TURNED,
    Grey,
    Store,
    halve,
    set_rotation,
    yaw_of,
)
from training.eyenet.surroundings import Surroundings
from training.eyenet.turning import add_turned_views
from training.splits import is_held_out

Row = dict[str, str]

# The mesh stops turning near 60 degrees, so known profiles take their yaw from how they were posed.
LONDON_PROFILE_YAW = 82.0
POINTING_YAW_SCALE, POINTING_PITCH_SCALE = 0.8, 0.43
MESH_READS_SHORT_FROM, MESH_STRETCH, MESH_DOUBTFUL_FROM = 38.0, 0.45, 56.0
SPAN = CANVAS / CLOSE_FRAME.size
TURNED_VIEWS = 12_000
FAVOUR = (1.0, 1.5, 0.5, 2.0, 0.5)  # of each source
FAVOUR_OF_BLACK_FACES = 1.5  # without it they are found least often
DARK_LENS = 0.62  # of the brightness of the cheeks. Darker eye sockets may be sunglasses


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


def set_pose(label: np.void, roll: float, yaw: float, pitch: float) -> None:
    set_rotation(label, rotation_of([roll, yaw, pitch]).as_matrix())


def label_from_mesh(row: Row, label: np.void) -> Frame:
    frame, yaw = mesh_frame(row), float(row["yaw"])
    label["points"] = frame.from_image(np.array([point(row, name) for name in POINTS]))
    label["lid_gaps"] = float(row["right_lid_gap"]), float(row["left_lid_gap"])
    short = max(0, abs(yaw) - MESH_READS_SHORT_FROM)
    yaw, pitch = yaw + math.copysign(MESH_STRETCH * short, yaw), float(row["pitch"])
    set_pose(label, -head_tilt(yaw, pitch, 0), yaw, pitch)
    label["point_weight"] = 1 / (1 + (float(row["eye_disagreement"]) / 0.025) ** 2)
    label["pose_weight"] = 1 / (1 + (float(row["pose_disagreement"]) / 7) ** 2 + (short / 12) ** 2)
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
    set_pose(label, 0, 0, 0)
    frame = label_from_mesh(row, label) if row["size"] else None
    if "profile" in row["image"]:
        side = 1 if "left" in row["image"] else -1
        set_pose(label, 0, side * LONDON_PROFILE_YAW, 0)
        label["pose_weight"] = 0.15
        return frame or london_profile_frame(grey, side, others)
    if frame:
        return frame
    if posed:
        yaw, pitch = POINTING_YAW_SCALE * float(posed["yaw"]), POINTING_PITCH_SCALE * float(posed["pitch"])
        tilt = head_tilt(yaw, pitch, 0)
        set_pose(label, -tilt, yaw, pitch)
        label["pose_weight"] = 0.05
        size = float(np.median([other.size for other in others]))
        centre = complex(float(posed["x"]) - 0.04 * size * yaw / 72, float(posed["y"]))
        return Frame.of(centre, size, tilt)
    # FairFace's own alignment puts a face near the middle of its crop.
    label["frame_weight"] = 0.05
    return Frame.of(complex(0.5, 0.48) * len(grey), len(grey), 0)


def may_wear_sunglasses(close_up: Grey, label: np.void) -> bool:
    def brightness(below: float) -> float:
        places = (CLOSE_FRAME.to_image(complex(eye) + 1j * below) for eye in label["points"][:2])
        return max(float(cv2.getRectSubPix(close_up, (16, 10), (at.real, at.imag)).mean()) for at in places)

    return not label["meshed"] or brightness(0.045) < DARK_LENS * brightness(0.22)


def labelled_photos(data: Path, work: Path) -> Iterator[tuple[Path, Grey, Frame, np.void]]:
    """Each usable photo's path and pixels, and its face's frame and label."""
    posed = {row["image"]: row for row in read_rows(data / "pointing04.csv")}
    black = {row["image"] for row in read_rows(data / "fairface-groups.csv") if row["race"] == "Black"}
    rows = read_rows(work / "labels.csv")
    frames_of = defaultdict(list)
    for row in rows:
        if row["size"]:
            frames_of[row["person"]].append(mesh_frame(row))
    for number, row in enumerate(rows):
        if row["size"] or abs(float(posed.get(row["image"], {}).get("pitch", 0))) < 90:
            label = np.zeros(1, LABEL)[0]
            label["row"], label["source"] = number, SOURCES.index(row["archive"].removesuffix("04"))
            label["held_out"] = is_held_out(row["person"])
            label["favour"] = FAVOUR_OF_BLACK_FACES if row["image"] in black else FAVOUR[label["source"]]
            grey = np.asarray(cv2.imread(str(path := data / row["image"]), cv2.IMREAD_GRAYSCALE))
            label["frame"] = frame = label_face(
                row, grey, posed.get(row["image"]), frames_of[row["person"]], label
            )
            label["doubtful"] = not label["meshed"] or abs(yaw_of(label)) >= MESH_DOUBTFUL_FROM
            yield path, grey, frame, label


def decode(data: Path, extra: Path, work: Path) -> None:
    photos = list(labelled_photos(data, work))
    labels = np.zeros(len(photos) + TURNED_VIEWS, LABEL)
    labels["source"], labels["favour"] = TURNED, FAVOUR[TURNED]
    faces, mattes = (np.zeros((len(labels), CANVAS, CANVAS), np.uint8) for _ in range(2))
    close_ups = np.zeros((len(photos), CANVAS, CANVAS), np.uint8)
    borders = [crop_matte(176, roundness) for roundness in (2.6, 3.5, 6)]
    portraits = []
    for index, (path, grey, frame, label) in enumerate(photos):
        wide = cut(grey, frame, 2 * CANVAS, 2 * SPAN)
        faces[index] = halve(wide)
        close_ups[index] = wide[CANVAS // 2 : -CANVAS // 2, CANVAS // 2 : -CANVAS // 2]
        if label["source"] == FAIRFACE:
            mattes[index] = cut(borders[index % len(borders)], frame, CANVAS, 2 * SPAN)
            label["eyes_covered"] = np.nan if may_wear_sunglasses(close_ups[index], label) else 0
        elif not label["held_out"] and label["meshed"]:
            portraits.append((grey, frame, SOURCES[label["source"]]))
        if label["source"] in (LONDON, POINTING):
            matte = halve(cut(studio_matte(np.asarray(cv2.imread(str(path)))), frame, 2 * CANVAS, 2 * SPAN))
            if matte[68:92, 76:84].min() == 255:  # one with holes in the face is left out
                mattes[index] = matte
        labels[index] = label
    tiles = clutter.make_tiles(data, extra, portraits, close_ups[~labels["held_out"][: len(photos)]])
    arrays = {"faces": faces, "small_faces": np.array([halve(face) for face in faces]), "mattes": mattes}
    for name, array in {**arrays, "close_ups": close_ups, "tiles": tiles, "labels": labels}.items():
        np.save(work / f"{name}.npy", array)
    print(f"{len(photos)} faces and {len(tiles)} tiles without a face")


def prepare(data: Path, extra: Path, work: Path) -> None:
    decode(data, extra, work)
    store = Store(work, "r+")
    surroundings = Surroundings(store, 2)
    for index in np.flatnonzero(store.labels["source"] == FAIRFACE):
        surroundings.add(index)
    add_turned_views(store, np.load(work / "meshes.npy", mmap_mode="r"), data / "ict-heads.npz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked training sets")
    parser.add_argument("extra", type=Path, help="the folder that backgrounds.txt is relative to")
    parser.add_argument("work", type=Path, help="the folder of labels.csv, which gains 4 GB of arrays")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    prepare(arguments.data, arguments.extra, arguments.work)
