"""The demo: two public-domain portraits at known angles and sizes, most of them labelled."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
from platformdirs import user_data_path

from eyeline.core.errors import EyelineError
from eyeline.core.face import IMPORTED, Face
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.plane import centre_of, similarity
from eyeline.core.geometry.warp import warp
from eyeline.core.images import load_image
from eyeline.core.store.edits import Change, Edit, FaceChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Marks
from eyeline.resources import RESOURCES

ESTIMATORS = ("eyenet", "sweep", "rvm-tree")  # the window runs these when it opens the demo
FIRST_TO_LABEL, GROUP = "27_to_label.jpg", "23_group.jpg"

_EYES = {
    "astronaut": ((203.3, 100.6), (246.4, 102.8)),
    "grace_hopper": ((221.6, 189.8), (304.1, 186.3)),
}
_CREDITS = "CREDITS.txt"
_BACKDROP = 70
_ROLLS = (12, -8, 0, 25, -20, 5, -33, 40, -3, 18, -47, 60, -14, 90, 30, -75, -90, 135, -120, 8, -27, 160)
_SIZES = (150, 190, 120, 170, 100)
_ROLLS_LEFT_TO_LABEL = (-10, 22, -38, 70)
_GROUP_ROLLS = (-25, 10, 45, 90, -8, -60)

Scene = tuple[Pixels, list[Face]]


def portrait(name: str = "astronaut") -> tuple[Pixels, Face]:
    """`astronaut` or `grace_hopper`, with its face."""
    face = Face.from_eyes(*_EYES[name], eyes_source=IMPORTED)
    return load_image(RESOURCES / "demo" / f"{name}.jpg"), face


def demo_folder() -> Path:
    """Where the window keeps the demo."""
    return user_data_path("Eyeline", appauthor=False) / "demo"


def write_demo(folder: Path | str) -> Path:
    """Make the demo in a new or empty folder. One that is already there keeps its edits."""
    folder = Path(folder)
    if (folder / _CREDITS).exists() and (folder / PROJECT_FILE).exists():
        return folder
    from eyeline.core.files.atomic_write import Destination, OutputFile  # not needed to open the window

    scenes = {f"{number:02}_{name}.jpg": scene for number, (name, scene) in enumerate(_scenes(), 1)}
    present = {entry.name for entry in folder.glob("[!.]*")}
    is_begun = all((folder / name).exists() for name in scenes)
    if present - {*scenes, *((PROJECT_FILE, f"{PROJECT_FILE}-journal", _CREDITS) if is_begun else ())}:
        raise EyelineError(f"{folder} is not empty. Choose a new or empty folder for the demo.")
    pictures = (OutputFile(name, _jpeg(pixels)) for name, (pixels, _) in scenes.items())
    Destination(place=folder.resolve(), is_folder=True, kind="demo").write(pictures)
    _label(folder, scenes)
    # Last, since it marks the demo as complete.
    Destination(place=folder.resolve() / _CREDITS, kind="demo").write_file(RESOURCES / "demo" / _CREDITS)
    return folder


def _jpeg(pixels: Pixels) -> bytes:
    PIL.Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=92)
    return stream.getvalue()


def _label(folder: Path, scenes: dict[str, Scene]) -> None:
    with Project.open(folder, folder / PROJECT_FILE) as project:
        truth = project.layer()
        changes: list[Change] = []
        for image in project.images():
            for number, face in enumerate(scenes[image.path][1]):
                # With fixed ids, two programs that write the demo at once store each face once.
                same_face = replace(face, id=f"{image.id:08x}{number:08x}")
                changes.append(FaceChange(truth.id, image.id, None, same_face))
            if scenes[image.path][1]:
                changes.append(MarksChange(truth.id, image.id, Marks(), Marks(done=True)))
        if not project.face_counts(truth):
            project.apply(Edit("label the demo", changes))


def _scenes() -> Iterator[tuple[str, Scene]]:
    portraits = [portrait(name) for name in _EYES]

    def posed(index: int, roll: float, size: float, canvas: tuple[int, int] = (560, 480)) -> Scene:
        pixels, face = portraits[index % 2]
        matrix = similarity(face.centre, centre_of(*canvas), roll - (face.roll or 0), size / face.size)
        return warp(pixels, matrix, canvas, _BACKDROP), [face.transformed(matrix)]

    for index, roll in enumerate(_ROLLS):
        yield f"roll{roll:+}", posed(index, roll, _SIZES[index % len(_SIZES)])
    yield "group", _collage([posed(i, roll, 84 + 8 * i, (260, 260)) for i, roll in enumerate(_GROUP_ROLLS)])
    yield "upside_down", posed(1, 180, 180)
    yield "low_resolution", posed(1, 15, 34, (96, 80))
    yield "small_face", posed(0, -18, 48)
    for index, roll in enumerate(_ROLLS_LEFT_TO_LABEL):
        yield "to_label", (posed(index, roll, 180)[0], [])


def _collage(tiles: list[Scene], columns: int = 3) -> Scene:
    height, width = tiles[0][0].shape[:2]
    rows = [np.hstack([t[0] for t in tiles[i : i + columns]]) for i in range(0, len(tiles), columns)]
    faces = []
    for index, (_, [face]) in enumerate(tiles):
        moved = face.transformed(similarity((0, 0), (index % columns * width, index // columns * height)))
        faces.append(Face(right_eye=moved.right_eye, left_eye=moved.left_eye, eyes_source=IMPORTED))
    return np.vstack(rows), faces
