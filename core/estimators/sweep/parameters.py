"""Every setting of the method. The defaults are ours, and `PAPER` is the method as published."""

from dataclasses import dataclass

from eyeline.core.estimators.parameters import parameter

CASCADES = ("alt2", "alt", "default", "alt_tree")


@dataclass(frozen=True)
class SweepParameters:
    step: float = parameter(3.0, "Degrees between the angles of Level 2", 0.25, 45, main=True)
    threshold: float = parameter(
        21.0, "The confidence that accepts a face: degrees of unbroken hits", 0, 180, main=True
    )
    reach: float = parameter(39.0, "Level 2 sweeps from minus this angle to plus this angle", 5, 90)
    cascade: str = parameter(
        "alt2", "One of OpenCV's frontal face cascades, or a cascade file", choices=CASCADES, refers="file"
    )
    candidates: str = parameter(
        "cascade",
        "Where Level 1 gets its candidates: the cascade at each orientation, or eyenet (much faster)",
        choices=("cascade", "eyenet"),
    )
    orientations: tuple[float, ...] = parameter(
        (0.0, -30.0, 30.0, -60.0, 60.0, -90.0, 90.0, 180.0, -120.0, 120.0, -150.0, 150.0),
        "The rolls at which Level 1 looks, in this order",
        -180,
        180,
    )
    min_face: int = parameter(20, "The smallest face that Level 1 looks for, in pixels", 10, 5000, main=True)
    min_face_share: float = parameter(
        1 / 80, "The smallest face as a share of the image's longer side. The larger limit applies", 0, 1
    )
    level1_scale: float = parameter(1.19, "The ratio between the face sizes that Level 1 tries", 1.02, 2)
    level1_neighbours: int = parameter(0, "A candidate needs more raw detections than this", 0, 50)
    octaves: bool = parameter(True, "Search a halved image for each doubling of the face size (faster)")
    enlarge: float = parameter(1.4, "The side of the Level 2 crop over the side of the candidate", 1, 3)
    crop_size: int = parameter(100, "The side of the Level 2 crop, in pixels", 40, 400)
    level2_min_face: float = parameter(0.55, "The smallest face in Level 2, as a share of the crop", 0, 0.9)
    level2_scale: float = parameter(1.15, "The ratio between the face sizes that Level 2 tries", 1.02, 2)
    level2_neighbours: int = parameter(12, "A hit needs more raw detections than this", 0, 50)
    fill_corners: bool = parameter(True, "Fill the corners of a turned crop from the photo, not with black")
    equalise: bool = parameter(True, "Detect in a copy with even contrast too, for backlit faces")
    mirror: bool = parameter(True, "Detect in each crop's mirror image too, to cancel the cascade's bias")
    recentre: bool = parameter(True, "Centre the crop and the sweep on what a few first angles find")
    weighted: bool = parameter(True, "Weight the run's mean by the raw detections at each angle")
    sure: float = parameter(
        36.0, "Under this confidence, or with weak hits, a face waits for stronger rivals. 0: never", 0, 180
    )


PAPER = {
    "threshold": 21,
    "reach": 40,
    "orientations": (0, -5, 10, -20, 25, -35, 40, -50, -90, 90, -135, 135, 180),
    "min_face_share": 1 / 32,
    "level1_scale": 1.15,
    "level1_neighbours": 3,
    "octaves": False,
    "enlarge": 1.25,
    "level2_min_face": 1 / 8,
    "level2_scale": 1.2,
    "level2_neighbours": 3,
    "fill_corners": False,
    "equalise": False,
    "mirror": False,
    "recentre": False,
    "weighted": False,
    "sure": 0,
}
