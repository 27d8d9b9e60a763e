"""List what the networks take for a face in the tiles that have none, for the refiner to learn."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

from eyeline.core.estimators.eyenet import networks
from eyeline.core.estimators.eyenet.detector import SMALLEST_FACE, find_candidates
from eyeline.core.estimators.eyenet.refiner import has_face, look
from eyeline.core.geometry.pyramid import Pyramid
from training.eyenet.export import export
from training.eyenet.store import MISTAKE, Store

MOST_PER_TILE = 16
LOWEST_CANDIDATE_SCORE = 0.08
WORTH_FOLLOWING = 0.03


def mine(work: Path, smallest: float) -> None:
    mistakes = []
    for tile, grey in enumerate(Store(work).tiles):
        pyramid = Pyramid(grey)
        frames = [frame for frame, _ in find_candidates(pyramid, smallest, LOWEST_CANDIDATE_SCORE, has_face)]
        frames = frames[:MOST_PER_TILE]
        # The estimator looks again where the refiner points, which is toward whatever is most like a face.
        for _ in range(3):
            heads = look(pyramid, frames)
            mistakes += [(tile, *frame, head.score) for frame, head in zip(frames, heads, strict=True)]
            frames = [head.frame for head in heads if head.score > WORTH_FOLLOWING and head.frame.size > 12]
    found = np.array(mistakes, MISTAKE)
    print(f"{len(found)} mistakes, of which the refiner makes {(found['score'] > 0.5).sum()}")
    if (earlier := work / "mistakes.npy").exists():
        found = np.concatenate([found, (old := np.load(earlier))[old["score"] > WORTH_FOLLOWING]])
    np.save(work / "mistakes.npy", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--smallest", type=float, default=SMALLEST_FACE, help="another size finds others")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        networks.MODELS = Path(folder)
        for name in ("detector", "refiner"):
            export(name, arguments.work, networks.MODELS / f"{name}.onnx")
        mine(arguments.work, arguments.smallest)
