"""List what the detector takes for a face in the tiles that have none, for the refiner to learn."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from eyeline.core.estimators.eyenet.detector import frames_in
from eyeline.core.estimators.eyenet.patches import local_contrast
from training.eyenet.store import Store
from training.eyenet.train import load

MISTAKE = np.dtype([("tile", "i4"), ("centre", "c8"), ("axis", "c8")])
PER_OCTAVE = {1: 14, 2: 7, 4: 3}
LOWEST_SCORE = 0.08


@torch.no_grad()
def mine(work: Path) -> None:
    detector, mistakes = load("detector", work).eval(), []
    tiles = Store(work).tiles
    for start in range(0, len(tiles), 16):
        for factor, most in PER_OCTAVE.items():
            shrunk = [
                cv2.resize(tile, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
                for tile in tiles[start : start + 16]
            ]
            images = torch.from_numpy(np.array([local_contrast(tile) for tile in shrunk]))[:, None]
            with torch.autocast("cpu", torch.bfloat16):
                maps = detector(images).float().numpy()
            for tile, cells in enumerate(maps, start):
                found = sorted(frames_in(cells, LOWEST_SCORE), key=lambda each: -each.score)
                mistakes += [(tile, *each.frame.shrunk(1 / factor)) for each in found[:most]]
    np.save(work / "mistakes.npy", np.array(mistakes, MISTAKE))
    print(f"{len(mistakes)} mistakes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    torch.set_num_threads(1)
    mine(parser.parse_args().work)
