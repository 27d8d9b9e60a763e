"""One peer's eyes and CPU time for a file of images. `eyenet.py` runs this in the peer's own environment.

python benchmarks/eyenet_peers.py mediapipe|dlib IMAGES.npz
"""

import json
import sys
import time
from collections.abc import Callable

import numpy as np

Finder = Callable[[np.ndarray], list[list[float]]]
"""From an RGB image to the right eye's x and y and the left eye's x and y, for each face."""


def mediapipe_finder() -> Finder:
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(True, max_num_faces=200, refine_landmarks=True)

    def find(rgb: np.ndarray) -> list[list[float]]:
        height, width = rgb.shape[:2]
        faces = mesh.process(rgb).multi_face_landmarks or []
        irises = [(face.landmark[468], face.landmark[473]) for face in faces]
        return [[v for eye in pair for v in (eye.x * width - 0.5, eye.y * height - 0.5)] for pair in irises]

    return find


def dlib_finder() -> Finder:
    import dlib
    import face_recognition_models

    detector = dlib.get_frontal_face_detector()
    predictor = dlib.shape_predictor(face_recognition_models.pose_predictor_five_point_model_location())

    def find(rgb: np.ndarray) -> list[list[float]]:
        shapes = [np.array([(p.x, p.y) for p in predictor(rgb, box).parts()]) for box in detector(rgb, 1)]
        return [[*points[2:4].mean(axis=0), *points[:2].mean(axis=0)] for points in shapes]

    return find


if __name__ == "__main__":
    finder = {"mediapipe": mediapipe_finder, "dlib": dlib_finder}[sys.argv[1]]()
    images = [i if i.ndim == 3 else np.dstack([i] * 3) for i in np.load(sys.argv[2]).values()]
    finder(images[0])
    started = time.process_time()
    eyes = [finder(image) for image in images]
    json.dump({"eyes": eyes, "seconds": time.process_time() - started}, sys.stdout)
