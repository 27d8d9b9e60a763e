"""OpenFace's CSV: a file for each video or image, with 68 points and a pose for each face that it found."""

import posixpath
import re
from itertools import chain, islice
from pathlib import Path

from eyeline.core.files.folder import is_video
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.base import Format
from eyeline.core.formats.details import ESTIMATED, Details
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import face_with
from eyeline.core.formats.tables.columns import positions_in
from eyeline.core.formats.tables.media_tables import media_of, whole_row
from eyeline.core.formats.tables.point_columns import PointColumns, PointPlaces
from eyeline.core.formats.tables.sheets import decimal_marks, find_header, number_reader, read_sheet
from eyeline.core.geometry.conventions import Convention
from eyeline.core.points import Points
from eyeline.core.scheme import built_in_scheme
from eyeline.core.wording import count_of

_ANGLES = ("pose_Rx", "pose_Ry", "pose_Rz")
_OPENFACE = Convention.parse("openface,pitch,yaw,roll")
_OF_ROWS = ("frame", "face", "face_id", "timestamp", "confidence", "success")
_SOURCE = f"{ESTIMATED}:openface"
_SEQUENCE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")
_UNREAD = {
    "gaze_": "columns of gaze",
    "eye_lmk_": "columns of eye points",
    "[XYZ]_|pose_T": "columns of places in 3D",
    "p_": "columns of shape parameters",
    "AU": "columns of action units",
}


def _recognises(_: Path, head: str) -> bool:
    if head[:1] in "{[<" or not re.search("pose_Rx|x_67|gaze_0_x|AU01_r", head):
        return False
    header = find_header(head, _OF_ROWS.__contains__).cells
    is_numbered = {"frame", "success"} <= {*header} or "face" in header
    return is_numbered and "confidence" in header and "image" not in positions_in(header, {})


def _pose(angles: list[float]) -> Details:
    yaw, pitch, roll = _OPENFACE.to_ours(angles)
    return {"roll": roll, "yaw": yaw, "pitch": pitch, "pose_source": _SOURCE}


def _drawn_copies(context: ImportContext) -> list[str]:
    """OpenFace saves the picture with its results drawn on beside the table, by default in `processed`."""
    file, root = context.file, context.project.root
    beside = context.names.with_stem(file.stem, file.parent.as_posix())
    if file.parent.name == "processed":
        return [*beside]
    if not file.with_name(f"{file.stem}_of_details.txt").exists():
        return []
    # Namesakes that each have a table beside them are all originals.
    namesakes = context.names.with_stem(file.stem)
    return [] if all((root / path).with_name(file.name).exists() for path in namesakes) else [*beside]


def _sequence(context: ImportContext, copies: list[str]) -> list[str]:
    """The images of the folder that the table is named after, in OpenFace's order, unless a video is."""
    stem, root = context.file.stem, context.project.root
    if any(is_video(path) and path not in copies for path in context.names.with_stem(stem)):
        return []
    stills = sorted(each.path for each in context.images if each.path.endswith(_SEQUENCE_SUFFIXES))
    folders = {root / folder for folder in set(map(posixpath.dirname, stills))}
    named = sorted(folder for folder in folders if folder.name == stem)
    named = [folder for folder in named if folder.parent in context.file.parents[:2]] or named
    if len(named) > 1:
        raise FormatError(context.file, f"it could be about {' or '.join(map(str, named[:3]))}.")
    return [file.as_posix() for path in stills if (file := root / path).parent in named]


def _read(context: ImportContext) -> None:
    sheet, scheme = read_sheet(context.file, _OF_ROWS.__contains__), built_in_scheme("ibug68")
    header = sheet.header.cells
    context.has_fixed_angles = True
    places = {name: at for at, name in enumerate(header)}
    if not places.keys() >= {f"{axis}_{at}" for axis in "xy" for at in range(len(scheme))}:
        raise FormatError(context.file, "it lacks the points x_0 to y_67. Run OpenFace with -2Dfp.")
    columns = PointColumns(
        {
            name: PointPlaces(places[f"x_{at}"], places[f"y_{at}"], None)
            for at, name in enumerate(scheme.names)
        }
    )
    unread = {*header} - {"", *_OF_ROWS, *_ANGLES, *(header[at] for at in columns.places)}
    for name in sorted(unread):
        kinds = (kind for start, kind in _UNREAD.items() if re.match(start, name))
        context.pass_over(next(kinds, f'columns named "{name}"'))
    copies = _drawn_copies(context)
    stills = _sequence(context, copies) if "frame" in places else []
    media = "" if stills else media_of(context, context.file.stem, "frame" in places, copies)
    if "frame" not in places:
        context.entry(media)  # it was processed even if no face was found
    first = list(islice(sheet.rows, None if stills else 200))
    if stills:
        frames = ("".join(cells[places["frame"] :][:1]).strip() for _, cells in first)
        if (last := max(map(int, filter(str.isdecimal, frames)), default=0)) != len(stills):
            reason = (
                f"its last frame is {last}, and the folder of that name has {count_of(len(stills), 'image')}."
            )
            raise FormatError(context.file, reason)
    marks = decimal_marks(chain.from_iterable(cells for _, cells in first), sheet.header.delimiter)
    number = number_reader(marks)
    for line, cells in chain(first, sheet.rows):
        with context.at(line):
            row = whole_row(cells, len(header), is_last=not sheet.ends_cleanly)
            if row[0].strip() == header[0]:
                continue  # files joined end to end repeat their header
            names = ("frame", "confidence", "success", *_ANGLES)
            values = {name: number(row[places[name]], name) for name in names if name in places}
            if (frame := values.get("frame")) is not None and (frame < 1 or frame % 1):
                raise ValueError(f"frame is {frame:g}, and OpenFace counts whole frames from 1")
            index = None if frame is None else int(frame) - 1
            entry = context.entry(stills[index or 0]) if stills else context.entry(media, index)
            if not values.get("success", 1):
                context.pass_over("rows where OpenFace found no face")
                continue
            details: Details = {"confidence": values["confidence"], "eyes_source": _SOURCE}
            if values.keys() >= {*_ANGLES}:
                details |= _pose([values[name] for name in _ANGLES])
            if "face_id" in places:
                details["face_id"] = f"face {row[places['face_id']].strip()}"
            xy, _ = columns.read(columns.pack(row), number, marks)
            face = face_with(Points.of(scheme, xy), None, details)
            entry.faces.append(face.with_roll(details["roll"]) if "roll" in details else face)


FORMAT = Format("openface", "OpenFace CSV files", [".csv"], _recognises, _read, per_image=True)
