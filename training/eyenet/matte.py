"""Cut the studio portraits out of their plain walls, so that a profile is learnt against any background."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from eyeline.core.estimators.eyenet.patches import cut
from training.eyenet.prepare import SPAN, halve, labelled_photos
from training.eyenet.store import CANVAS, Grey, Store


def matte_of(photo: Grey) -> Grey:
    """255 on whatever is darker or redder than the wall, which the top corners show."""
    lab = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_BGR2Lab), (3, 3), 0).astype(np.float32)
    lightness, redness, _ = np.moveaxis(lab - np.median(lab[5:60, np.r_[10:50, -50:-10]], axis=(0, 1)), 2, 0)
    person = np.maximum(-lightness / 45, redness / 4) > 1
    person[:, :6] = False  # Pointing'04 has a black left edge
    person = binary_fill_holes(cv2.morphologyEx(person.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7))))
    return np.asarray(cv2.erode(person.astype(np.uint8) * 255, np.ones((3, 3))))


def write_mattes(data: Path, work: Path) -> None:
    mattes = np.zeros_like(Store(work).faces)
    for index, path, _, frame, _ in labelled_photos(data, sources=("london", "pointing")):
        matte = halve(cut(matte_of(np.asarray(cv2.imread(str(path)))), frame, 2 * CANVAS, 2 * SPAN))
        # A matte that has holes in the face is left out.
        if matte[68:92, 76:84].min() == 255:
            mattes[index] = matte
    np.save(work / "mattes.npy", mattes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    write_mattes(arguments.data, arguments.work)
