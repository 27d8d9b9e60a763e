"""Our CSV: a row a face, and a row with only its name for a done image that has none."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from math import dist, nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import Kind, Value, value_text
from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, SIDES, SIZE_PER_IPD, Face, Origin
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, read_head
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import ESTIMATED, IMAGE_DETAILS, Details, escaped, eye_from, face_from, flag
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import (
    SAME_PLACE_WITHIN,
    Layout,
    face_with,
    places_by_number,
    tell_eyes,
)
from eyeline.core.formats.points.point_columns import (
    NOTHING,
    PointColumns,
    columns_of_points,
    point_cells,
    point_header,
)
from eyeline.core.formats.sheets import (
    as_text,
    decimal_marks,
    find_header,
    from_text,
    number_reader,
    read_sheet,
    sheet_bytes,
)
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES
from eyeline.core.store.records import Marks

_EYES = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")
_BOX = ("x", "y", "size")
_NUMBERS = ("frame", *_BOX, *ANGLES, *_EYES, "confidence")
COLUMNS = (
    *("image", *_NUMBERS, "right_eye_hidden", "left_eye_hidden", "own_box", "ignored"),
    *("eyes_source", "pose_source", "person", "note", *IMAGE_DETAILS),
)
# Version 1 lacks this column, and leaves `review` empty where a frame now has 0. Either tells them apart.
_TIME = "time"
_OTHER_NAMES = {
    "image": ("file", "file name", "image name", "image file", "image path", "path", "file path", "photo"),
    "confidence": ("score",),
    "note": ("notes",),
    "eyes_source": ("source",),
}
_TEXTS = ("image", "person", "note", "image_note")
_FLAGS = ("own_box", "ignored", *IMAGE_DETAILS[:3])
_ROWS_SAMPLED = 200


class _Row(NamedTuple):
    line: int
    width: int
    is_too_long: bool
    cells: dict[str, str]  # of our columns, by our name
    attributes: dict[str, str]
    points: str  # as `PointColumns.pack` joins them


class UnknownColumns(FormatError):
    """The user has to say what the table's columns mean."""

    def __init__(self, file: Path, header: list[str], lacking: list[str]) -> None:
        names = ", ".join(name[:30] for name in header[:30] if name)
        super().__init__(file, f"no column for {', '.join(lacking)}. Its columns are: {names}.")
        self.lacking = lacking


def header_of(file: Path) -> tuple[list[str], dict[str, str]]:
    """A table's column names, and those that are recognised, by our name."""
    cells = find_header(read_head(file), _is_known).cells
    return [cell for cell in cells if cell], {ours: cells[at] for ours, at in _positions(cells, {}).items()}


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """Without case, spacing or a unit in brackets."""
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", name.casefold())


_MEANINGS = {_plain(name): ours for ours in COLUMNS for name in (ours, *_OTHER_NAMES.get(ours, ()))}


def _is_known(name: str) -> bool:
    return _plain(name) in _MEANINGS


def _positions(header: list[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Where each of our columns is. Choosing an empty name leaves a column unread."""
    positions = {}
    for ours, theirs in chosen.items():
        if ours not in COLUMNS:
            raise ValueError(f'"{ours}" is not one of Eyeline\'s columns: {", ".join(COLUMNS)}')
        if theirs:
            names = header if theirs in header else [name.casefold() for name in header]
            if (wanted := theirs if theirs in header else theirs.strip().casefold()) not in names:
                raise ValueError(f'it has no column "{theirs}", only {", ".join(header[:30])}')
            positions[ours] = names.index(wanted)
    free = [(at, _plain(name)) for at, name in enumerate(header) if at not in positions.values()]
    for at, name in sorted(free, key=lambda column: column[1] != _plain(_MEANINGS.get(column[1], ""))):
        if (meaning := _MEANINGS.get(name)) and meaning not in chosen:
            positions.setdefault(meaning, at)
    return positions


def _lacking(positions: Mapping[str, int], points_give_eyes: bool) -> list[str]:
    eyes, box = ([name for name in names if name not in positions] for names in (_EYES, _BOX))
    image = [] if "image" in positions else ["image"]
    if not eyes or (not box and len(eyes) % 2 == 0) or (points_give_eyes and len(eyes) == len(_EYES)):
        return image
    return image + (box if len(box) == 1 < len(eyes) else eyes)


def _recognises(_: Path, head: str) -> bool:
    if head[:1] in "{<" or not re.search(r"eye|size|\d_x|x_?\d", head[:4000].lower()):
        return False
    positions = _positions(header := find_header(head, _is_known).cells, {})
    return not _lacking(positions, tell_eyes(list(columns_of_points(header, positions.values()))))


def _can_be_ours(name: str, cell: str) -> bool:
    if name in ("eyes_source", "pose_source"):
        return cell.lower().startswith((*Origin, ESTIMATED))
    try:
        if name in _FLAGS:
            flag(cell, name)
        elif name in _NUMBERS:
            return not cell[0].isalpha()
    except ValueError:
        return False
    return True


def _namesakes(positions: Mapping[str, int], header: list[str], sample: list[list[str]]) -> set[str]:
    """The optional columns that only share a name with ours, going by the first rows."""
    found, has_eyes = set(), positions.keys() >= set(_EYES)
    for name, at in positions.items():
        cells = [cell for row in sample if (cell := "".join(row[at : at + 1]).strip()).lower() not in NOTHING]
        is_optional = (
            name not in _EYES and (has_eyes or name not in _BOX) and not header[at].endswith("_source")
        )
        if is_optional and cells and not any(_can_be_ours(name, cell) for cell in cells):
            found.add(name)
    if "size" in positions and not positions.keys() & {"x", "y", "own_box"}:
        ratios, number = [], number_reader([".", ","])
        for row in sample if has_eyes else ():
            with suppress(ValueError, IndexError, ZeroDivisionError):
                size, *eyes = (number(row[positions[name]], name) for name in ("size", *_EYES))
                ratios.append(size / (SIZE_PER_IPD * dist(eyes[:2], eyes[2:])))
        if not (ratios and 0.5 < median(ratios) < 2):  # such as the size of the file
            found.add("size")
    return found


def _attribute_columns(header: list[str], used: set[int]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for at, cell in enumerate(header):
        if (name := from_text(cell)) and at not in used:
            columns[f"{name}_{at + 1}" if name in columns else name] = at
    return columns


def _read(context: ImportContext) -> None:
    chosen = context.options.columns
    sheet = read_sheet(
        context.file, lambda name: _is_known(name) or _plain(name) in map(_plain, chosen.values())
    )
    header, first = sheet.header.cells, list(islice(sheet.rows, _ROWS_SAMPLED))
    try:
        positions = _positions(header, chosen)
    except ValueError as error:
        raise FormatError(context.file, f"{error}.") from error
    sample = [cells for _, cells in first]
    points = columns_of_points(header, positions.values(), sample)
    if lacking := _lacking(positions, tell_eyes(list(points)) or bool(points and context.landmarks.given)):
        raise UnknownColumns(context.file, header, lacking)
    is_ours = positions.keys() >= {"frame", "eyes_source", "review"}
    namesakes = _namesakes(positions, header, sample) - chosen.keys()
    positions = {name: at for name, at in positions.items() if name not in namesakes}
    for at in (*(at for name, at in positions.items() if name in _NUMBERS), *(p.x for p in points.values())):
        if header.count(header[at]) > 1:
            raise FormatError(context.file, f'two columns are named "{header[at]}". Rename or delete one.')
    columns = PointColumns(points)
    time = [header.index(_TIME)] if is_ours and _TIME in header else []
    others = _attribute_columns(header, {*positions.values(), *columns.places, *time})
    rows = [_row(*row, len(header), positions, others, columns) for row in chain(first, sheet.rows)]
    if is_ours and not time:
        context.is_version_1 = not any(row.cells.get("review") in ("0", "0.0") for row in rows)
    numbers = (cell for row in rows for name, cell in row.cells.items() if name in _NUMBERS)
    some_points = (cell for row in rows[:_ROWS_SAMPLED] for cell in columns.unpack(row.points))
    marks = decimal_marks(chain(numbers, some_points), sheet.header.delimiter)
    reader = _Reader(context, positions, number_reader(marks), marks, columns)
    if points:
        reader.find_layout(sorted(rows, key=lambda row: -len(row.points))[:_ROWS_SAMPLED])
    for row in rows:
        with context.at(row.line):
            if row.cells.get("image", "").strip() == header[positions["image"]]:
                continue  # files joined end to end repeat their header
            if row.is_too_long:
                raise ValueError(f"the row has {row.width} cells, and the header {len(header)}")
            is_short = row.width < len(header) and (len(row.cells) > 1 or row.points)
            if is_short and not sheet.ends_cleanly and row is rows[-1]:
                raise ValueError("the file is cut off in this row")
            reader.read(row)


def _row(
    line: int,
    cells: list[str],
    width: int,
    ours: dict[str, int],
    others: dict[str, int],
    points: PointColumns,
) -> _Row:
    given = len(cells)
    cells += [""] * (width - given)
    return _Row(
        line,
        given,
        given > width and any(map(str.strip, cells[width:])),
        {name: cells[at] for name, at in ours.items() if cells[at]},
        {name: from_text(cell) for name, at in others.items() if (cell := cells[at].strip())}
        if others
        else {},
        points.pack(cells),
    )


@dataclass
class _Reader:
    context: ImportContext
    positions: Mapping[str, int]
    number: Callable[[str, str], float]
    marks: list[str]  # decimal
    columns: PointColumns
    layout: Layout | None = None
    eyes_at: Sequence[int] = ()  # where the eye columns go among the points, if those do not give the eyes

    def find_layout(self, fullest: list[_Row]) -> None:
        landmarks, names = self.context.landmarks, self.columns.names
        xy, eyes = np.full((len(names), 2), nan), np.full((2, 2), nan)
        for row in fullest:
            with suppress(ValueError):  # which reading the row reports
                eyes = self._eyes(self._values(row.cells))[0]
                xy = self.columns.read(row.points, self.number, self.marks)[0]
                break
        has_eyes = self.positions.keys() >= set(_EYES)
        try:
            self.layout = (
                landmarks.beside_eyes(names, xy, eyes)
                if has_eyes
                else landmarks.named(names, xy, is_ordered=False)
            )
            if not self.layout:
                right, left = self.positions["right_eye_x"], self.positions["left_eye_x"]
                order = np.argsort(
                    [right, left, *(point.x for point in self.columns.points.values())]
                ).tolist()
                self.eyes_at = list(range(len(order))) if places_by_number(names) else order
                names = [(*EYES.names, *names)[at] for at in self.eyes_at]
                self.layout = landmarks.named(names, np.vstack([eyes, xy])[self.eyes_at], is_ordered=False)
        except EyelineError as error:
            raise FormatError(self.context.file, str(error)) from error

    def read(self, row: _Row) -> None:
        if not (name := from_text(row.cells.pop("image", ""))).strip():
            raise ValueError("the row names no image")
        frame = row.cells.pop("frame", "").strip()
        index = None if frame.lower() in NOTHING else self.number(frame, "frame")
        if index is not None and index % 1:
            raise ValueError(f"frame is {frame}, which is not a whole number")
        entry = self.context.entry(name, None if index is None else int(index))
        values = self._values(row.cells)
        attributes = row.attributes
        if attributes and self.marks == [","]:
            attributes = {key: re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell) for key, cell in attributes.items()}
        points = self._points(row.points, values) if row.points else None
        marks = {key: values.pop(key) for key in IMAGE_DETAILS if key in values}
        if values or points:
            entry.take_marks(marks)
            entry.faces.append(self._face(values, attributes, points))
        else:
            entry.take_marks(marks or {"done": True})
            entry.attributes |= attributes

    def _values(self, cells: dict[str, str]) -> Details:
        row: Details = {}
        for key, cell in cells.items():
            if key in _TEXTS:
                row[key] = from_text(cell)
            elif (word := cell.strip().lower()) not in NOTHING or (word == "nan" and key in _EYES + _BOX):
                is_number = key in _NUMBERS and (key in _EYES + _BOX or not word[0].isalpha())
                row[key] = self.number(cell, key) if is_number else cell
        return row

    def _eyes(self, values: Details) -> tuple[Floats, list[int]]:
        eyes = [eye_from(side, values) for side in SIDES]
        xy = np.array([eye.point if eye else (nan, nan) for eye in eyes])
        return xy, [VISIBLE if eye and eye.visible else HIDDEN for eye in eyes]

    def _points(self, packed: str, values: Details) -> Points | None:
        assert self.layout
        xy, states = self.columns.read(packed, self.number, self.marks)
        if self.eyes_at:
            eyes, eye_states = self._eyes(values)
            xy, states = (
                np.vstack([eyes, xy])[self.eyes_at],
                np.concatenate([eye_states, states])[self.eyes_at],
            )
        points = self.layout.points(xy, states)
        return points if points.count else None

    def _face(self, values: Details, attributes: dict[str, str], points: Points | None) -> Face:
        def made(details: Details) -> Face:
            face = face_with(points, None, details) if points else face_from(None, None, None, details)
            return replace(face, attributes={**face.attributes, **attributes}) if attributes else face

        face = made(values)
        for side in SIDES if points and not self.eyes_at else ():
            given, eye = eye_from(side, values), face.eye(side)
            if given and eye and dist(given.point, eye.point) > 2 * SAME_PLACE_WITHIN:
                self.context.warn(f"the {side} eye is not where its points are, and is taken from them")
        if "own_box" in self.positions or face.own_box or "size" not in values:
            return face
        box = values.get("x", face.x), values.get("y", face.y), values["size"]
        is_derived = dist(box, (face.x, face.y, face.size)) < 0.05 + 0.002 * face.size
        return face if is_derived else made(values | {"own_box": True})


def _cell(value: Value | None, is_like_flag: bool) -> str:
    """Numbers that are all 0 or 1 get a fraction, so that they are not read back as a flag."""
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.1f}" if is_like_flag and value is not None else value_text(value)


def _rows(export: ExportContext, has_clips: bool, places: list[int]) -> Iterator[list[object]]:
    values = [
        each for item in export.items for each in (item.attributes, *(f.attributes for f in item.faces))
    ]
    like_flags = {
        each.name: each.kind is Kind.NUMBER and all(v.get(each.name, 0) in (0, 1) for v in values)
        for each in export.attributes
    }
    for image, name, faces, marks, of_image, _ in export.each():
        start = as_text(name), image.frame
        review = None if image.frame is None else 0  # unconfirmed images are not exported
        end = int(marks.done), 1 if marks.flagged else None, review, as_text(marks.note)
        index = None if image.missing else export.project.media.clip_index(image)
        time = [short(float(index.seconds[image.frame])) if index else None] if has_clips else []
        if not faces:
            blanks = [None] * (len(COLUMNS) - len(start) - len(end))
            rest = [*[None] * (3 * len(places)), *(_cell(of_image.get(k), v) for k, v in like_flags.items())]
            yield [*start, *blanks, *([None] * len(end) if marks == Marks(done=True) else end), *time, *rest]
        for face in faces:
            details, right, left = export.plain_details(face), face.right_eye, face.left_eye
            points = (*(right or (None, None))[:2], *(left or (None, None))[:2])
            numbers = face.x, face.y, face.size, face.roll, face.yaw, face.pitch, *points, face.confidence
            flags = right and not right.visible, left and not left.visible, face.own_box, face.ignored
            yield [
                *start,
                *[None if value is None else short(value) for value in numbers],
                *[1 if value else None for value in flags],
                *[as_text(details.get(key, "")) for key in ("eyes_source", "pose_source", "person", "note")],
                *end,
                *time,
                *(point_cells(face.points_in(export.layer.scheme), places) if places else ()),
                *[
                    _cell(face.attributes.get(key, of_image.get(key)), like)
                    for key, like in like_flags.items()
                ],
            ]


def _write(export: ExportContext) -> Iterator[OutputFile]:
    has_clips = any(item.image.frame is not None for item in export.items)
    places, of_points = point_header(export.layer.scheme)
    names = [each.name for each in export.attributes]
    like_points = columns_of_points([*of_points, *names], ()).values()
    taken = {
        _TIME,
        *of_points,
        *([*of_points, *names][at] for point in like_points for at in point if at is not None),
    }
    of_attributes = escaped(dict.fromkeys(names, ""), taken)
    header = [*COLUMNS, *([_TIME] if has_clips else []), *map(as_text, (*of_points, *of_attributes))]
    yield OutputFile(export.out.name, sheet_bytes(header, _rows(export, has_clips, places)))


FORMAT = Format(
    "csv", "CSV table", [".csv", ".tsv", ".txt"], _recognises, _read, _write, Holds.STILLS | Holds.FRAMES
)
