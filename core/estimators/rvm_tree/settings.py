"""How a tree is trained. The dialog and `--set` both derive from these fields."""

from collections.abc import Mapping
from dataclasses import dataclass

from eyeline.core.estimators.eyenet import Eyenet
from eyeline.core.estimators.parameters import build, parameter, with_preset
from eyeline.core.estimators.rvm_tree.kernels import KERNELS
from eyeline.core.estimators.sweep import Sweep

ESTIMATOR = "rvm-tree"

DETECTORS: dict[str, type[Eyenet | Sweep]] = {"eyenet": Eyenet, "sweep": Sweep}


@dataclass(frozen=True)
class Settings:
    features: str = parameter(
        "gradients",
        "Histograms of gradient direction, or the paper's grid of mean intensities.",
        choices=("gradients", "grid"),
        main=True,
    )
    grid: int = parameter(15, "Cells along each side of the intensity grid.", 2, 40)
    cells: int = parameter(9, "Cells along each side for gradient histograms.", 2, 14)
    directions: int = parameter(
        32, "Each node keeps this many directions of the features. 0 keeps the features whole.", 0, 128
    )
    kernel: str = parameter("gaussian", "How a face is compared with a relevance vector.", choices=KERNELS)
    width: float = parameter(13.0, "The kernel's width. Two faces are typically 10 to 20 apart.", 0.5, 200)
    max_vectors: int = parameter(400, "The most relevance vectors that a node may keep.", 1, 2000)
    depth: int = parameter(3, "Levels of the tree. 1 is a single machine.", 1, 5, main=True)
    branching: int = parameter(3, "Children of each node below the root, which has two.", 2, 5)
    root_split: str = parameter(
        "middle", "The root divides at the middle of the labels' yaws, or at 0°.", choices=("middle", "zero")
    )
    min_faces: int = parameter(100, "A node needs this many faces, or its parent answers.", 10, 100_000)
    overlap: float = parameter(
        3.0, "A child also learns from this many of its parent's yaw deviations beyond its range.", 0, 10
    )
    blend: bool = parameter(
        True, "Average each node with the answer before it. Off, the last node answers alone."
    )
    boxes: str = parameter(
        "both",
        "Crop at the labelled boxes, at the detector's, or at both. Use the boxes that the model will meet.",
        choices=("both", "labels", "detector"),
        main=True,
    )
    detector: str = parameter("eyenet", "The estimator whose boxes those are.", choices=DETECTORS)
    copies: int = parameter(1, "Further crops of each face, slightly shifted, scaled and turned.", 0, 8)
    mirror: bool = parameter(True, "Also learn from the mirror image of each crop.")
    seed: int = parameter(0, "The same seed and labels give the same model and folds.", 0, 2**31 - 1)


PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "paper": {
        "features": "grid",
        "directions": 0,
        "max_vectors": 2000,
        "overlap": 0,
        "blend": False,
        "root_split": "zero",
        "boxes": "labels",
        "copies": 0,
        "mirror": False,
    },
}


def settings_from(given: Mapping[str, object]) -> Settings:
    return build(Settings, with_preset(given, PRESETS, "Training"))
