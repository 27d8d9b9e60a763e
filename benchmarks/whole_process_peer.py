"""MediaPipe from a folder or a video to a CSV of eyes. `whole_process.py` runs this in its environment.

python benchmarks/whole_process_peer.py FOLDER|VIDEO OUT.csv
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import mediapipe
import numpy as np


def pictures(source: Path) -> Iterator[np.ndarray]:
    if source.is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(source.glob("*.jpg")))
        return
    video = cv2.VideoCapture(str(source))
    while (frame := video.read()[1]) is not None:
        yield frame


if __name__ == "__main__":
    source, out = map(Path, sys.argv[1:])
    # One face is its cheapest setting: on a video it then searches only when it has lost that face.
    mesh = mediapipe.solutions.face_mesh.FaceMesh(source.is_dir(), max_num_faces=1, refine_landmarks=True)
    with out.open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["frame", "right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y"])
        for number, bgr in enumerate(pictures(source)):
            height, width = bgr.shape[:2]
            for face in mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)).multi_face_landmarks or ():
                eyes = face.landmark[468], face.landmark[473]
                table.writerow([number, *(v for e in eyes for v in (e.x * width - 0.5, e.y * height - 0.5))])
