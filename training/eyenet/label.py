"""Write labels.csv and meshes.npy with MediaPipe Face Mesh 0.10.21, in an environment that has it."""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

LANDMARKS = {
    "right_eye": 468, "left_eye": 473, "right_eye_outer": 33, "right_eye_inner": 133,
    "left_eye_inner": 362, "left_eye_outer": 263, "nose": 4, "mouth_right": 61, "mouth_left": 291,
    "chin": 152,
}  # fmt: skip
EYES = [468, 473]
# For each eye, three points on its upper lid and those below them.
LIDS = [([160, 159, 158], [144, 145, 153]), ([387, 386, 385], [373, 374, 380])]
EYE_CORNERS = [33, 133], [263, 362]
UNDER_NOSE = 2
BELOW_TIP = 1  # people mark the tip of the nose a little below the mesh's
FOREHEAD, CHIN, SURFACE = 10, 152, slice(468)
COLUMNS = [
    *("archive", "image", "person", "size", "yaw", "pitch", "roll"),
    *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy"),
    *("eye_disagreement", "pose_disagreement", "right_lid_gap", "left_lid_gap"),
]


class Mesher:
    def __init__(self) -> None:
        self.model = mediapipe.solutions.face_mesh.FaceMesh(
            static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3
        )

    def __call__(self, rgb: np.ndarray) -> np.ndarray | None:
        """478 points in pixels: x right, y down, z away from the camera."""
        # The detector misses a face that fills the picture.
        margin = len(rgb) // 4
        padded = cv2.copyMakeBorder(rgb, *[margin] * 4, cv2.BORDER_REPLICATE)
        if not (faces := self.model.process(padded).multi_face_landmarks):
            return None
        height, width = padded.shape[:2]
        points = np.array([(p.x * width, p.y * height, p.z * width) for p in faces[0].landmark])
        return points - (margin + 0.5, margin + 0.5, 0)


def photos(data: Path) -> Iterator[tuple[str, Path, str]]:
    """Each face photo's archive, path and person."""
    for path in sorted(data.glob("*/*.webp")):
        folder = path.parent.name
        if folder in ("train", "val"):
            yield "fairface", path, f"{folder}/{path.stem}"
        elif folder.startswith(("neutral", "smiling")):
            yield "london", path, f"london-{path.stem[:3]}"
        elif folder.startswith("Person"):
            yield "pointing04", path, f"pointing-{folder[-2:]}"
        elif folder == "200x250":
            yield "congress", path, f"{folder}/{path.stem}"


def read_rgb(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def shape_of(mesh: np.ndarray) -> np.ndarray:
    """The surface about its middle at unit scale, with y up and z toward the camera."""
    centred = (mesh[SURFACE] - mesh[SURFACE].mean(axis=0)) * (1, -1, -1)
    return centred / np.linalg.norm(centred)


def frontal_shape(data: Path, mesher: Mesher) -> tuple[np.ndarray, np.ndarray]:
    """The mean of London's neutral front views and their mirror images, and each point's mirror twin."""
    fronts = [read_rgb(path) for path in sorted(data.glob("neutral_front/*.webp"))]
    meshes = [mesher(view) for rgb in fronts for view in (rgb, rgb[:, ::-1])]
    shape = np.mean([shape_of(mesh) for mesh in meshes if mesh is not None], axis=0)
    twins = linear_sum_assignment(cdist(shape * (-1, 1, 1), shape, "sqeuclidean"))[1]
    return shape, np.r_[twins, 473, 476, 475, 474, 477, 468, 471, 470, 469, 472]


def pose_of(mesh: np.ndarray, frontal: np.ndarray) -> np.ndarray:
    """Yaw, pitch and roll, from the face above the lips, which an open mouth does not move."""
    rigid = frontal[:, 1] > frontal[UNDER_NOSE, 1] - 0.002
    seen, level = (shape[rigid] - shape[rigid].mean(axis=0) for shape in (shape_of(mesh), frontal))
    return -Rotation.align_vectors(seen, level)[0].as_euler("ZYX", degrees=True)[[1, 2, 0]]


def lid_gaps(mesh: np.ndarray) -> list[float]:
    """The distance between each eye's lids, over that between its corners."""
    gaps = [np.linalg.norm(mesh[upper] - mesh[lower], axis=1).mean() for upper, lower in LIDS]
    return [
        gap / np.linalg.norm(np.subtract(*mesh[ends])) for gap, ends in zip(gaps, EYE_CORNERS, strict=True)
    ]


def measure(
    rgb: np.ndarray, mesher: Mesher, frontal: np.ndarray, twins: np.ndarray
) -> tuple[list[float], np.ndarray]:
    """The columns from `size` on and the mesh, as the mean of the photo and its mirror image."""
    seen, mirrored = mesher(rgb), mesher(rgb[:, ::-1])
    if seen is None or mirrored is None:
        return [], np.full((len(twins), 3), np.nan)
    meshes = seen, mirrored[twins] * (-1, 1, 1) + (rgb.shape[1] - 1, 0, 0)
    size = np.mean([np.linalg.norm(mesh[FOREHEAD] - mesh[CHIN]) for mesh in meshes])
    poses = np.array([pose_of(mesh, frontal) for mesh in meshes])
    mean = np.mean(meshes, axis=0)
    eye_gap = np.linalg.norm((meshes[0] - meshes[1])[EYES, :2], axis=1).max() / size
    points = mean[list(LANDMARKS.values()), :2]
    points[list(LANDMARKS).index("nose")] += 0.2 * (mean[BELOW_TIP] - mean[LANDMARKS["nose"]])[:2]
    return [
        size,
        *poses.mean(axis=0),
        *points.ravel(),
        eye_gap,
        np.ptp(poses, axis=0).max(),
        *lid_gaps(mean),
    ], mean


def label(data: Path, work: Path) -> None:
    mesher, meshes = Mesher(), []
    frontal, twins = frontal_shape(data, mesher)
    work.mkdir(parents=True, exist_ok=True)
    with (work / "labels.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for archive, path, person in photos(data):
            values, mesh = measure(read_rgb(path), mesher, frontal, twins)
            row = [archive, path.relative_to(data).as_posix(), person, *(f"{value:.3f}" for value in values)]
            writer.writerow(row + [""] * (len(COLUMNS) - len(row)))
            meshes.append(mesh)
    np.save(work / "meshes.npy", np.array(meshes, np.float32))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked photos")
    parser.add_argument("work", type=Path, help="the folder to write into")
    arguments = parser.parse_args()
    label(arguments.data, arguments.work)
