"""Which of a table's columns are ours, and which only share a name with ours."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from math import dist
from pathlib import Path
from statistics import median

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, SIDES, Face, Origin
from eyeline.core.formats.annotation_files import FormatError, read_head
from eyeline.core.formats.details import ESTIMATED, PLAIN_MARKS, TRAINED_ON, flag, training_from
from eyeline.core.formats.tables.point_columns import (
    NOTHING,
    is_placeholder,
)
from eyeline.core.formats.tables.sheets import (
    find_header,
    from_text,
    number_reader,
)
from eyeline.core.formats.tables.units import ANGLE_UNITS, PLACE_UNITS, SHARES, heading_of

EYE_COLUMNS = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")
BOX = ("x", "y", "size")
NUMBERS = ("frame", *BOX, *ANGLES, *EYE_COLUMNS, "confidence")
COLUMNS = (
    *("image", *NUMBERS, "right_eye_hidden", "left_eye_hidden", "own_box", "ignored"),
    *("eyes_source", "pose_source", "person", "note", *PLAIN_MARKS),
)
_READ = (*COLUMNS, TRAINED_ON)  # the last is written only where a picture has it
# Version 1 lacks this column, and leaves `review` empty where a frame now has 0. Either tells them apart.
TIME = "time"
SCORE_WORDS = ("score", "conf", "confidence", "likelihood", "prob", "probability")
_SCORED = (
    *("", "face", "det", "detection", "detector", "face det", "face detection", "box", "bbox"),
    *("landmark", "landmarks", "keypoint", "keypoints", "pred", "prediction", "model"),
)
_PREDICTED = ("pred", "predicted", "prediction", "est", "estimated")
_NOT_PREDICTED = re.compile(
    "gt|tru(e|th)|label|target|ref|actual|real|annot|err|diff|delta|^d$|abs|mae|loss|std|sigma|var|conf|score"
    "|bin|class|gaze|eye|cam|body|rad|deg|rate|speed|vel"
)
_OF_ANGLES = ("head", "pose", "head pose", "angle", *_PREDICTED)
_OTHER_NAMES = {
    "image": (
        *("file", "file name", "image name", "image file", "image path", "path", "file path", "photo"),
        *("img", "img name", "img file", "img path", "fname"),
    ),
    "confidence": tuple(f"{what} {word}" for what in _SCORED for word in (*SCORE_WORDS, "confidence score")),
    **{
        angle: tuple(name for word in _OF_ANGLES for name in (f"{word} {angle}", f"{angle} {word}"))
        for angle in ANGLES
    },
    "note": ("notes",),
    "eyes_source": ("source",),
}
TEXTS = ("image", "person", "note", "image_note")
NO_ANGLE = (999, 1000, 9999, 99999)  # with either sign, these stand for an angle that is not known
any_number = number_reader([".", ","])
_FLAGS = ("own_box", "ignored", *PLAIN_MARKS[:3])


class UnknownColumns(FormatError):
    """The user has to say what the table's columns mean."""

    def __init__(self, file: Path, header: list[str], lacking: list[str]) -> None:
        names = ", ".join(name[:30] for name in header[:30] if name)
        instead = ", nor for a box or angles" if set(EYE_COLUMNS) <= set(lacking) else ""
        super().__init__(file, f"no column for {', '.join(lacking)}{instead}. Its columns are: {names}.")
        self.lacking = lacking


def header_of(file: Path) -> tuple[list[str], dict[str, str]]:
    """A table's column names, and those that are recognised, by our name."""
    cells = find_header(read_head(file), is_known).cells
    return [cell for cell in cells if cell], {ours: cells[at] for ours, at in positions_in(cells, {}).items()}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Without case, spacing or a unit."""
    return re.sub(r"[\W_]", "", heading_of(name).name.casefold())


_MEANINGS = {plain(name): ours for ours in _READ for name in (ours, *_OTHER_NAMES.get(ours, ()))}


def is_known(name: str) -> bool:
    return plain(name) in _MEANINGS


def positions_in(header: list[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Where each of our columns is. Choosing an empty name leaves a column unread."""
    positions = {}
    for ours, theirs in chosen.items():
        if ours not in _READ:
            raise ValueError(f'"{ours}" is not one of Eyeline\'s columns: {", ".join(_READ)}')
        if theirs:
            names = header if theirs in header else [name.casefold() for name in header]
            if (wanted := theirs if theirs in header else theirs.strip().casefold()) not in names:
                raise ValueError(f'it has no column "{theirs}", only {", ".join(header[:30])}')
            positions[ours] = names.index(wanted)
    free = [(at, plain(name)) for at, name in enumerate(header) if at not in positions.values()]
    for at, name in sorted(free, key=lambda column: column[1] != plain(_MEANINGS.get(column[1], ""))):
        if (meaning := _MEANINGS.get(name)) and meaning not in chosen:
            positions.setdefault(meaning, at)
    return positions


def predicted_twin(header: list[str], positions: Mapping[str, int], angle: str) -> str:
    """Another column that may hold this angle's prediction, such as `pred_yaw` or `yaw_hat` beside `yaw`.

    One under an unknown name counts beside a bare name, if each of the table's angles has such a column.
    """
    others = {plain(cell): cell for at, cell in enumerate(header) if at not in positions.values()}
    angles = [each for each in ANGLES if each in positions]
    for name, cell in others.items():
        before, found, after = name.partition(angle)
        is_unknown = (
            plain(header[positions[angle]]) == angle
            and not _NOT_PREDICTED.search(before + after)
            and all(before + each + after in others for each in angles)
        )
        if found and (before + after in _PREDICTED or (before + after and is_unknown)):
            return cell
    return ""


def lacking_from(positions: Mapping[str, int], points_give_eyes: bool) -> list[str]:
    eyes, box = ([name for name in names if name not in positions] for names in (EYE_COLUMNS, BOX))
    image = [] if "image" in positions else ["image"]
    if not eyes or (not box and len(eyes) % 2 == 0) or (points_give_eyes and len(eyes) == len(EYE_COLUMNS)):
        return image
    return image + (box if len(box) == 1 < len(eyes) else eyes)


def _can_be_ours(name: str, cell: str) -> bool:
    if name in ("eyes_source", "pose_source"):
        return cell.lower().startswith((*Origin, ESTIMATED))
    try:
        if name in _FLAGS:
            flag(cell, name)
        elif name == TRAINED_ON:
            training_from(cell)
        elif name in ANGLES:
            return abs(angle := any_number(cell, name)) <= 360 or abs(angle) in NO_ANGLE
        elif name in NUMBERS:
            return not cell[0].isalpha()
    except ValueError:
        return False
    return True


def namesakes(positions: Mapping[str, int], header: list[str], sample: list[list[str]]) -> set[str]:
    """The optional columns that only share a name with ours, going by the first rows."""
    found, has_eyes = set(), positions.keys() >= set(EYE_COLUMNS)
    for name, at in positions.items():
        cells = [cell for row in sample if (cell := "".join(row[at : at + 1]).strip()).lower() not in NOTHING]
        is_optional = (
            name not in EYE_COLUMNS and (has_eyes or name not in BOX) and not header[at].endswith("_source")
        )
        if is_optional and cells and not any(_can_be_ours(name, cell) for cell in cells):
            found.add(name)
    if "own_box" not in positions:
        found |= _foreign_box(
            {name: at for name, at in positions.items() if name not in found}, header, sample
        )
    return found


def _foreign_box(positions: Mapping[str, int], header: list[str], sample: list[list[str]]) -> set[str]:
    """Those of x, y and size that are not the face's, such as a box's corner or the file's size."""
    box, has_eyes = positions.keys() & set(BOX), positions.keys() >= set(EYE_COLUMNS)
    if not has_eyes:
        return set() if len(box) == len(BOX) else box
    if box not in ({"size"}, set(BOX)) or heading_of(header[positions["size"]]).unit in ("bytes", "lengths"):
        return box
    if any(heading_of(header[positions[name]]).unit in SHARES for name in (*box, *EYE_COLUMNS)):
        return box
    sizes, offsets = [], []
    for row in sample:
        with suppress(ValueError, IndexError, ZeroDivisionError, EyelineError):
            given = {name: any_number(row[positions[name]], name) for name in (*box, *EYE_COLUMNS)}
            right, left = ((given[f"{side}_eye_x"], given[f"{side}_eye_y"]) for side in SIDES)
            if is_placeholder(np.array([right, left])).any():
                continue
            face = Face.from_eyes(right, left)
            centre = given.get("x", face.x), given.get("y", face.y)
            offsets.append(dist(centre, (face.x, face.y)) / given["size"])
            sizes.append(given["size"] / face.size)
    if not sizes:
        return box if box == {"size"} else set()
    most = 2 if box == {"size"} else 5  # a turned head has close eyes
    return set() if 1 / most < median(sizes) < most and median(offsets) < 0.45 else box


def units_of(name: str) -> Mapping[str, float]:
    """Those that one of our columns of numbers can be in, each with its factor."""
    if name in ANGLES:
        return ANGLE_UNITS
    return {"frame": {}, "size": {"pixels": 1.0}, "confidence": SHARES}.get(name, PLACE_UNITS)


def attribute_columns(header: list[str], used: set[int]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for at, cell in enumerate(header):
        if (name := from_text(cell)) and at not in used:
            columns[f"{name}_{at + 1}" if name in columns else name] = at
    return columns
