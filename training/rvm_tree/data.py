"""The open training sets as labelled faces. The folder holds the unpacked archives and their label files."""

import csv
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from eyeline.core.estimators.eyenet.faces import HIDDEN_EYE_YAW
from eyeline.core.estimators.rvm_tree.samples import Labelled
from eyeline.core.face import CENTRE_BELOW_EYES, Eye, Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import midpoint, offset, slope
from eyeline.core.images import load_image
from eyeline.core.store.records import Image
from training.eyenet.prepare import head_tilt

Row = dict[str, str]

_LEAST_TRUST = 0.2


def loader(folder: Path) -> Callable[[Image], Pixels]:
    return lambda image: load_image(folder / image.path)


def posed_rows(folder: Path) -> list[Row]:
    """The model-labelled faces of poses.csv, less those whose labels are in doubt."""
    return [row for row in _rows(folder / "poses.csv") if float(row["trust"]) > _LEAST_TRUST]


def posed_face(row: Row, own_box: bool = True) -> Labelled:
    """With the label's size, as a detector gives it, or else with the box that two clicked eyes imply."""
    right, left = ((float(row[f"{side}_eye_x"]), float(row[f"{side}_eye_y"])) for side in ("right", "left"))
    size, roll, yaw, pitch = (float(row[name]) for name in ("size", "roll", "yaw", "pitch"))
    if is_profile := abs(yaw) >= HIDDEN_EYE_YAW:
        # Toward full profile, roll and pitch grow large and cancel. Much the same head has less of both.
        less = pitch * math.cos(math.radians(yaw)) / math.cos(math.radians(HIDDEN_EYE_YAW))
        roll, pitch = head_tilt(yaw, pitch, roll) - head_tilt(yaw, less, 0), less
    else:
        roll = slope(right, left)
    x, y = offset(midpoint(right, left), roll, down=CENTRE_BELOW_EYES * size)
    face = Face(
        right_eye=Eye(*right, yaw < HIDDEN_EYE_YAW),
        left_eye=Eye(*left, -yaw < HIDDEN_EYE_YAW),
        **{"x": x, "y": y, "size": size, "own_box": own_box or is_profile},
        **{"roll": roll, "yaw": yaw, "pitch": pitch, "person": row["person"]},
    )
    return Labelled(Image(0, row["image"]), face)


def pointing_faces(folder: Path) -> list[Labelled]:
    """Pointing'04 with its own boxes and angles, which are on another scale than the model labels'."""
    faces = []
    for row in _rows(folder / "pointing04.csv"):
        face = Face(x=float(row["x"]), y=float(row["y"]), size=float(row["height"]), **_pose(row))
        faces.append(Labelled(Image(0, row["image"]), face))
    return faces


def fairface_groups(folder: Path) -> dict[str, Row]:
    return {row["image"]: row for row in _rows(folder / "fairface-groups.csv")}


def _pose(row: Row) -> dict[str, float | str]:
    return {"yaw": float(row["yaw"]), "pitch": float(row["pitch"]), "person": row["person"]}


def _rows(file: Path) -> Iterator[Row]:
    with file.open(newline="", encoding="utf-8") as stream:
        yield from csv.DictReader(stream)
