"""How a file's numbers relate to the picture, where that is not as its format says."""

import re
from dataclasses import dataclass, replace

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import Face
from eyeline.core.geometry.plane import Floats, compose, slope, wrap
from eyeline.core.images import exif_orientation
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

COORDINATES = {
    "stored": "measured before the photo's orientation tag is applied",
    "yx": "written with y before x",
    "normalised": "shares of the width and height, from 0 to 1",
    "percent": "percentages of the width and height",
    "y-up": "measured up from the bottom edge",
    "mirrored": "made on a mirrored copy",
    "turned-90": "made on a copy turned 90° clockwise",
    "turned-180": "made on a copy turned 180°",
    "turned-270": "made on a copy turned 90° anticlockwise",
    "letterboxed": "made on a copy padded to a square",
}
DECLARED = "declared"  # as a labelled size: the one that the file gives for each image
USUAL_SCALES = (*(a / b for a in range(1, 6) for b in range(1, 6)), 8, 10, 1 / 8, 1 / 10)
USUAL_SIDES = (*range(64, 513, 32), 100, 112, 200, 300, 500, 600, 640, 720, 768, 800, 1000, 1024, 1280, 1920)
_UNITS = {"normalised": 1, "percent": 100}
_ORIENTATIONS = {"yx": 5, "y-up": 4, "mirrored": 2, "turned-90": 8, "turned-180": 3, "turned-270": 6}
# What these formats' readers take off each number, which has to be undone where it was not in pixels.
_ORIGINS = {
    "labelme": 0.5,
    "cvat": 0.5,
    "cvat-video": 0.5,
    "via": 0.5,
    "pts": 1.0,
    "mtfl": 1.0,
    "aflw2000": 1.0,
}
_SIZE = re.compile(r"([1-9]\d{0,5})(?:[x×]([1-9]\d{0,5}))?")


@dataclass(frozen=True)
class Placement:
    """The fields are those of `ImportOptions`."""

    format: str
    swap_eyes: bool = False
    coordinates: str | None = None
    scale: float | None = None
    labelled_size: str | None = None

    def __post_init__(self) -> None:
        if self.coordinates not in (None, *COORDINATES):
            raise EyelineError(f"The coordinates must be one of: {', '.join(COORDINATES)}.")
        if self.scale is not None and not 1e-4 <= self.scale <= 1e4:
            raise EyelineError("The scale must be a number from 0.0001 to 10,000.")
        if self.labelled_size not in (None, DECLARED) and not _SIZE.fullmatch(self.labelled_size or ""):
            raise EyelineError(f"Give the labelled size as 640x480, its longer side as 640, or {DECLARED}.")
        if self.labelled_size == DECLARED and self.coordinates:
            raise EyelineError("With other coordinates, give the labelled size in numbers.")
        if sum(map(bool, (self.scale, self.labelled_size, self.coordinates in _UNITS))) > 1:
            raise EyelineError("Give only one of a scale, a labelled size and coordinates in other units.")

    @property
    def moves(self) -> bool:
        return bool(self.coordinates or self.scale or self.labelled_size)

    def described(self) -> dict[str, str]:
        """Each option as the command takes it, and what it says of the labels."""
        said = {}
        if self.coordinates:
            said[f"--coordinates {self.coordinates}"] = COORDINATES[self.coordinates]
        if self.scale:
            said[f"--scale {self.scale:g}"] = f"made on copies about {1 / self.scale:.3g} times the size"
        if size := self.labelled_size:
            said[f"--labelled-size {size}"] = f"made on copies resized to about {size} pixels"
        if self.swap_eyes:
            said["--swap-eyes"] = "named from the viewer's side, with left and right swapped"
        return said

    def advice(self, best: "Placement") -> str:
        """How to get from these options to better ones."""
        needed = best.described()
        advice = [f"with {' '.join(needed)}"] if needed else []
        if unwanted := [option for option in self.described() if option not in needed]:
            advice.append(f"without {' '.join(unwanted)}")
        cause = f"They seem to be {', and '.join(needed.values())}. " if needed else ""
        if best.scale or best.labelled_size:
            cause += "The number is an estimate, so give the true one if you know it. "
        return f"{cause}Import them {' and '.join(advice)}."

    def applied(self, faces: list[Face], project: Project, image: Image) -> list[Face]:
        """Raises ImageError if that takes the image's size, and it cannot be read."""
        if self.moves and faces:
            is_tagged = self.coordinates == "stored" and image.frame is None
            tag = exif_orientation(project.root / image.path) if is_tagged else 1
            return self.on_picture(faces, project.size_of(image), tag)
        return [_swapped(face) for face in faces] if self.swap_eyes else faces

    def on_picture(self, faces: list[Face], size: tuple[int, int], tag: int) -> list[Face]:
        """`size` is the upright picture's, and `tag` its orientation."""
        if self.moves:
            orientation = (
                tag if self.coordinates == "stored" else _ORIENTATIONS.get(self.coordinates or "", 1)
            )
            theirs = (size[1], size[0]) if orientation > 4 else size
            matrix = compose(showing(orientation, size), self._resizing(*theirs))
            if self.coordinates == "letterboxed":
                matrix = self._unpadding(*size)
            is_copy = self.coordinates not in (None, "yx", "y-up", *_UNITS)
            faces = [face.transformed(matrix) if is_copy else _renumbered(face, matrix) for face in faces]
        return [_swapped(face) for face in faces] if self.swap_eyes else faces

    def explains(self, declared: tuple[float, float], size: tuple[int, int]) -> bool:
        """Whether a copy of the declared size is the one that the options describe."""
        if self.coordinates == "letterboxed":
            size = max(size), max(size)
        is_turned = _ORIENTATIONS.get(self.coordinates or "", 1) > 4
        may_be_turned = is_turned or self.coordinates == "stored"
        for theirs in (size, size[::-1]) if may_be_turned else (size,):
            factors = self._resizing(*theirs).diagonal()
            if (np.abs(declared * factors - theirs) < np.maximum(factors, 1)).all():
                return True
        return False

    def _unpadding(self, width: int, height: int) -> Floats:
        """With no size or scale given, the numbers were shares of the square, and read as the picture's."""
        side = max(width, height)
        is_sized = self.scale or self.labelled_size
        theirs = self if is_sized else replace(self, labelled_size=f"{width}x{height}")
        matrix = theirs._resizing(side, side)
        matrix[:, 2] -= (side - width) / 2, (side - height) / 2
        return matrix

    def _resizing(self, width: int, height: int) -> Floats:
        edge = 0.5  # from the picture's edge to where the numbers, as they were read, are 0
        across = down = self.scale or 1.0
        if unit := _UNITS.get(self.coordinates or ""):
            across, down, edge = width / unit, height / unit, _ORIGINS.get(self.format, 0.0)
        elif size := _SIZE.fullmatch(self.labelled_size or ""):
            across = down = max(width, height) / int(size[1])
            if size[2]:
                across, down = width / int(size[1]), height / int(size[2])
        return np.array([[across, 0, across * edge - 0.5], [0, down, down * edge - 0.5]])


def showing(orientation: int, size: tuple[int, int]) -> Floats:
    """From stored pixels to the picture of this size that an EXIF orientation shows."""
    matrix = np.eye(2, 3)[::-1].copy() if orientation > 4 else np.eye(2, 3)
    for axis, flipped_by in enumerate(((2, 3, 6, 7), (3, 4, 7, 8))):
        if orientation in flipped_by:
            matrix[axis] = -matrix[axis] + (0, 0, size[axis] - 1)
    return matrix


def _follows_eyes(face: Face, within: float) -> bool:
    right, left = face.right_eye, face.left_eye
    return bool(right and left and abs(wrap((face.roll or 0) - slope(right.point, left.point))) < within)


def _renumbered(face: Face, matrix: Floats) -> Face:
    """The picture was the same, so the sides, the pose and a roll that the file gives all hold."""
    moved = face.transformed(matrix)
    if np.linalg.det(matrix[:, :2]) < 0:
        moved = moved.with_sides_swapped()
    is_derived = _follows_eyes(face, 1e-6)
    return replace(moved, roll=None if is_derived else face.roll, yaw=face.yaw)


def _swapped(face: Face) -> Face:
    """The roll turns over only if it followed the eyes as they were named."""
    swapped = face.with_sides_swapped()
    return swapped if _follows_eyes(face, 90) else replace(swapped, roll=face.roll)
