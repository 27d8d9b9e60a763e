"""Our CSV: a row a face, and a row with only its name for a done image that has none."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from math import dist
from pathlib import Path

from eyeline.core.face import ANGLES, SIDES, Eye, Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, read_head
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import IMAGE_DETAILS, Details, face_from, flag
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.sheets import as_text, find_header, from_text, number_reader, read_sheet, sheet_text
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
_NOTHING = {"na", "n/a", "#n/a", "null", "none", "-", "–", "—"}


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


def _lacking(positions: Mapping[str, int]) -> list[str]:
    eyes, box = ([name for name in names if name not in positions] for names in (_EYES, _BOX))
    image = [] if "image" in positions else ["image"]
    if not eyes or (not box and len(eyes) % 2 == 0):
        return image
    return image + (box if len(box) == 1 < len(eyes) else eyes)


def _recognises(_: Path, head: str) -> bool:
    first = head[:4000].lower()
    if head[:1] in "{<" or not ("eye" in first or "size" in first):
        return False
    return not _lacking(_positions(find_header(head, _is_known).cells, {}))


def _read(context: ImportContext) -> None:
    chosen = {_plain(name) for name in context.options.columns.values()}
    sheet = read_sheet(context.file, lambda name: _is_known(name) or _plain(name) in chosen)
    header = sheet.header.cells
    try:
        positions = _positions(header, context.options.columns)
    except ValueError as error:
        raise FormatError(context.file, f"{error}.") from error
    if lacking := _lacking(positions):
        raise UnknownColumns(context.file, header, lacking)
    if positions.keys() >= {"frame", "eyes_source", "review"} and _TIME not in header:
        review = positions["review"]
        context.is_version_1 = not any(
            cells[review : review + 1] in (["0"], ["0.0"]) for _, cells in sheet.rows
        )
    numeric = [at for name, at in positions.items() if name in _NUMBERS]
    for at in numeric:
        if header.count(header[at]) > 1:
            raise FormatError(context.file, f'two columns are named "{header[at]}". Rename or delete one.')
    cells_of_numbers = (cells[at] for _, cells in sheet.rows for at in numeric if at < len(cells))
    read_number = number_reader(cells_of_numbers, sheet.header.delimiter)
    for line, cells in sheet.rows:
        with context.at(line):
            row = {name: cells[at] for name, at in positions.items() if at < len(cells) and cells[at]}
            if row.get("image", "").strip() == header[positions["image"]]:
                continue  # files joined end to end repeat their header
            if "".join(cells[len(header) :]).strip():
                raise ValueError(f"the row has {len(cells)} cells, and the header {len(header)}")
            is_short = len(row) > 1 and len(cells) < len(header)
            if is_short and not sheet.ends_cleanly and line == sheet.rows[-1][0]:
                raise ValueError("the file is cut off in this row")
            _read_row(context, row, read_number, "own_box" in positions)


def _read_row(
    context: ImportContext, cells: dict[str, str], number: Callable[[str, str], float], says_own: bool
) -> None:
    if not (name := from_text(cells.pop("image", ""))).strip():
        raise ValueError("the row names no image")
    frame = cells.pop("frame", "").strip()
    index = None if not frame or frame.lower() in (*_NOTHING, "nan") else number(frame, "frame")
    if index is not None and index % 1:
        raise ValueError(f"frame is {frame}, which is not a whole number")
    entry = context.entry(name, None if index is None else int(index))
    row: Details = {}
    for key, cell in cells.items():
        if key in _TEXTS:
            row[key] = from_text(cell)
        elif (word := cell.strip().lower()) and word not in _NOTHING:
            if key not in _NUMBERS:
                row[key] = cell
            elif word != "nan" or key in _EYES or key in _BOX:
                row[key] = number(cell, key)
    entry.take_marks(row or {"done": True})
    if not row.keys() <= {*IMAGE_DETAILS}:
        entry.faces.append(_face(row, says_own))


def _face(row: Details, says_own: bool) -> Face:
    eyes: list[Eye | None] = []
    for side in SIDES:
        x, y, hidden = row.get(f"{side}_eye_x"), row.get(f"{side}_eye_y"), f"{side}_eye_hidden"
        if (x is None) != (y is None):
            raise ValueError(f"{side}_eye_{'x' if x is None else 'y'} is empty")
        eyes.append(None if x is None or y is None else Eye(x, y, not flag(row.get(hidden), hidden)))
    face = face_from(eyes[0], eyes[1], None, row)
    if says_own or face.own_box or "size" not in row:
        return face
    given = row.get("x", face.x), row.get("y", face.y), row["size"]
    is_derived = dist(given, (face.x, face.y, face.size)) < 0.05 + 0.002 * face.size
    return face if is_derived else face_from(eyes[0], eyes[1], None, row | {"own_box": True})


def _rows(export: ExportContext, has_clips: bool) -> Iterator[list[object]]:
    for image, name, faces, marks, _ in export.each():
        start = as_text(name), image.frame
        review = None if image.frame is None else 0  # unconfirmed images are not exported
        end = int(marks.done), 1 if marks.flagged else None, review, as_text(marks.note)
        index = None if image.missing else export.project.media.clip_index(image)
        time = [short(float(index.seconds[image.frame])) if index else None] if has_clips else []
        if not faces:
            blanks = [None] * (len(COLUMNS) - len(start) - len(end))
            yield [*start, *blanks, *([None] * len(end) if marks == Marks(done=True) else end), *time]
        for face in faces:
            details, right, left = export.details(face), face.right_eye, face.left_eye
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
            ]


def _write(export: ExportContext) -> Iterator[OutputFile]:
    has_clips = any(item.image.frame is not None for item in export.items)
    header = (*COLUMNS, _TIME) if has_clips else COLUMNS
    yield OutputFile(export.out.name, sheet_text(header, _rows(export, has_clips)))


FORMAT = Format(
    "csv", "CSV table", [".csv", ".tsv", ".txt"], _recognises, _read, _write, Holds.STILLS | Holds.FRAMES
)
