"""Write labels.csv with MediaPipe Face Mesh 0.10.21. Run it in an environment that has that release."""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from scipy.spatial.transform import Rotation

LANDMARKS = {
    "right_eye": 468, "left_eye": 473, "right_eye_outer": 33, "right_eye_inner": 133,
    "left_eye_inner": 362, "left_eye_outer": 263, "nose": 1, "mouth_right": 61, "mouth_left": 291,
    "chin": 152,
}  # fmt: skip
MIRRORED = [473, 468, 263, 362, 133, 33, 1, 291, 61, 152]
FOREHEAD, CHIN, SURFACE = 10, 152, slice(468)
COLUMNS = [
    *("archive", "image", "person", "size", "yaw", "pitch", "roll"),
    *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy"),
    *("eye_disagreement", "pose_disagreement"),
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


def frontal_shape(data: Path, mesher: Mesher) -> np.ndarray:
    """The mean of London's neutral front views and their mirror images."""
    fronts = [read_rgb(path) for path in sorted(data.glob("neutral_front/*.webp"))]
    meshes = [mesher(view) for rgb in fronts for view in (rgb, rgb[:, ::-1])]
    return np.mean([shape_of(mesh) for mesh in meshes if mesh is not None], axis=0)


def measure(rgb: np.ndarray, mesher: Mesher, frontal: np.ndarray) -> list[float]:
    """The columns from `size` on, as the mean of the photo and its mirror image, or none of them."""
    meshes = mesher(rgb), mesher(rgb[:, ::-1])
    if meshes[0] is None or meshes[1] is None:
        return []
    size = np.mean([np.linalg.norm(mesh[FOREHEAD] - mesh[CHIN]) for mesh in meshes])
    turns = [Rotation.align_vectors(shape_of(mesh), frontal)[0] for mesh in meshes]
    poses = -np.array([turn.as_euler("ZYX", degrees=True)[[1, 2, 0]] for turn in turns])
    poses[1] *= (-1, 1, -1)
    points = meshes[0][list(LANDMARKS.values()), :2]
    mirrored = meshes[1][MIRRORED, :2] * (-1, 1) + (rgb.shape[1] - 1, 0)
    eye_gap = np.linalg.norm(points[:2] - mirrored[:2], axis=1).max() / size
    return [
        size,
        *poses.mean(axis=0),
        *((points + mirrored) / 2).ravel(),
        eye_gap,
        np.ptp(poses, axis=0).max(),
    ]


def label(data: Path, target: Path) -> None:
    mesher = Mesher()
    frontal = frontal_shape(data, mesher)
    with target.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for archive, path, person in photos(data):
            values = [f"{value:.3f}" for value in measure(read_rgb(path), mesher, frontal)]
            row = [archive, path.relative_to(data).as_posix(), person, *values]
            writer.writerow(row + [""] * (len(COLUMNS) - len(row)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked photos")
    parser.add_argument("target", type=Path, help="the CSV file to write")
    arguments = parser.parse_args()
    label(arguments.data, arguments.target)
