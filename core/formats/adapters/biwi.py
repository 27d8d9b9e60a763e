"""BIWI: `frame_00003_pose.txt` has a head's rotation and its centre in mm, as the depth camera sees them."""

from pathlib import Path

import numpy as np

from eyeline.core.face import SIZE_PER_IPD
from eyeline.core.formats.annotation_files import read_text
from eyeline.core.formats.base import Format
from eyeline.core.formats.details import face_from
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import row_of
from eyeline.core.geometry.conventions import Convention
from eyeline.core.geometry.plane import Floats

_FACE_MM = SIZE_PER_IPD * 63  # from an adult's usual distance between the eyes
_BIWI = Convention.parse("biwi")


def _recognises(file: Path, _: str) -> bool:
    return file.name.startswith("frame_") and file.name.lower().endswith("_pose.txt")


def _camera(folder: Path) -> Floats:
    """The colour camera's matrix, four distortion values, its rotation and shift, and its picture's size."""
    if not (file := folder / "rgb.cal").is_file():
        raise ValueError(
            "it has no place in the picture without the camera's calibration, rgb.cal, beside it"
        )
    try:
        return row_of(read_text(file).split(), (27,))
    except ValueError as error:
        raise ValueError(f"in rgb.cal, {error}") from None


def _read(context: ImportContext) -> None:
    words = read_text(context.file).split()
    context.has_fixed_angles = True
    with context.at():
        entry = context.namesake(context.file.stem.removesuffix("_pose") + "_rgb")
        pose, camera = row_of(words, (12,)).reshape(4, 3), _camera(context.file.parent)
        matrix, turn, shift = camera[:9].reshape(3, 3), camera[13:22].reshape(3, 3), camera[22:25]
        rotation, centre = turn @ pose[:3], turn @ pose[3] + shift
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or centre[2] <= 0:
            raise ValueError("it is not a rotation and a place in front of the camera")
        if context.size_of(entry.image) != tuple(camera[25:]):
            raise ValueError(f"{entry.image.path} does not have the size that rgb.cal is for")
        x, y, _ = matrix @ centre / centre[2]
        yaw, pitch, roll = _BIWI.to_ours(rotation)
        place = {"x": x, "y": y, "size": _FACE_MM * matrix[0, 0] / centre[2]}
        entry.faces.append(face_from(None, None, None, place | {"roll": roll, "yaw": yaw, "pitch": pitch}))


FORMAT = Format("biwi", "BIWI pose files", [".txt"], _recognises, _read, per_image=True)
