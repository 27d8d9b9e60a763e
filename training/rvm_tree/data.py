"""The open training sets as labelled faces. The folder holds the unpacked archives and their label files."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

from eyeline.core.estimators.rvm_tree.samples import Labelled
from eyeline.core.face import CENTRE_BELOW_EYES, Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import midpoint, offset, slope
from eyeline.core.images import load_image
from eyeline.core.store.records import Image

Row = dict[str, str]


def loader(folder: Path) -> Callable[[Image], Pixels]:
    return lambda image: load_image(folder / image.path)


def mesh_rows(folder: Path) -> list[Row]:
    """The model-labelled faces: those that Face Mesh found."""
    return [row for row in _rows(folder / "labels.csv") if row["yaw"]]


def mesh_face(row: Row, own_box: bool = True) -> Labelled:
    """With the mesh's size, as a detector gives it, or else with the box that two clicked eyes imply."""
    right, left = ((float(row[f"{side}_eye_x"]), float(row[f"{side}_eye_y"])) for side in ("right", "left"))
    size = float(row["size"])
    x, y = offset(midpoint(right, left), slope(right, left), down=CENTRE_BELOW_EYES * size)
    box = {"x": x, "y": y, "size": size, "own_box": own_box}
    return Labelled(Image(0, row["image"]), Face.from_eyes(right, left, **box, **_pose(row)))


def pointing_faces(folder: Path) -> list[Labelled]:
    """Pointing'04 with its own boxes and angles, which are on another scale than the mesh's."""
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
