"""Our CSV: a row a face, and a row with only its name for a done image that has none."""

from collections.abc import Iterator

from eyeline.core.attributes import Kind, Value, value_text
from eyeline.core.face import ANGLES
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import TRAINED_ON, TRAINING_WORDS, escaped
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.poses.pose_details import CONVENTION, value_names
from eyeline.core.formats.tables.columns import COLUMNS, TIME
from eyeline.core.formats.tables.point_columns import (
    columns_of_points,
    point_cells,
    point_header,
)
from eyeline.core.formats.tables.rows import read_table
from eyeline.core.formats.tables.sheets import (
    as_text,
    sheet_bytes,
)
from eyeline.core.formats.tables.table_layout import recognises
from eyeline.core.geometry.conventions import OURS
from eyeline.core.store.records import Marks


def _cell(value: Value | None, is_like_flag: bool) -> str:
    """Numbers that are all 0 or 1 get a fraction, so that they are not read back as a flag."""
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.1f}" if is_like_flag and value is not None else value_text(value)


def _rows(
    export: ExportContext, has_clips: bool, has_training: bool, places: list[int], of_pose: list[str]
) -> Iterator[list[object]]:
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
        trained_on = [TRAINING_WORDS.get(marks.training)] if has_training else []
        if not faces:
            blanks = [None] * (len(COLUMNS) - len(start) - len(end))
            rest = [
                *[None] * (len(of_pose) + 3 * len(places)),
                *(_cell(of_image.get(k), v) for k, v in like_flags.items()),
            ]
            shown = [None] * len(end) if marks == Marks(done=True) else end
            yield [*start, *blanks, *shown, *time, *trained_on, *rest]
        for face in faces:
            details, right, left = export.plain_details(face), face.right_eye, face.left_eye
            points = (*(right or (None, None))[:2], *(left or (None, None))[:2])
            angles = map(details.get, ANGLES) if export.convention else (face.roll, face.yaw, face.pitch)
            numbers = face.x, face.y, face.size, *angles, *points, face.confidence
            flags = right and not right.visible, left and not left.visible, face.own_box, face.ignored
            cells = [None if value is None else short(value) for value in numbers]
            if export.convention:  # every digit, since radians and profiles magnify any rounding
                cells[3:6] = numbers[3:6]
            yield [
                *start,
                *cells,
                *[1 if value else None for value in flags],
                *[as_text(details.get(key, "")) for key in ("eyes_source", "pose_source", "person", "note")],
                *end,
                *time,
                *trained_on,
                *[as_text(v) if isinstance(v := details.get(key), str) else v for key in of_pose],
                *(point_cells(face.points_in(export.layer.scheme), places) if places else ()),
                *[
                    _cell(face.attributes.get(key, of_image.get(key)), like)
                    for key, like in like_flags.items()
                ],
            ]


def _write(export: ExportContext) -> Iterator[OutputFile]:
    has_clips = any(item.image.frame is not None for item in export.items)
    has_training = any(item.marks.training for item in export.items)
    places, of_points = point_header(export.layer.scheme)
    names = [each.name for each in export.attributes]
    like_points = columns_of_points([*of_points, *names], ()).values()
    has_own_rolls = any(face.roll_offset for item in export.items for face in item.faces)
    convention = export.convention or (OURS if has_own_rolls else None)
    of_pose = (
        [CONVENTION, *(() if convention.form == "angles" else value_names(convention))] if convention else []
    )
    taken = {
        TIME,
        CONVENTION,
        *of_pose,
        *of_points,
        *([*of_points, *names][at] for point in like_points for at in point if at is not None),
    }
    of_attributes = escaped(dict.fromkeys(names, ""), taken)
    optional = [name for name, is_used in ((TIME, has_clips), (TRAINED_ON, has_training)) if is_used]
    header = [*COLUMNS, *optional, *of_pose, *map(as_text, (*of_points, *of_attributes))]
    yield OutputFile(
        export.out.name, sheet_bytes(header, _rows(export, has_clips, has_training, places, of_pose))
    )


FORMAT = Format(
    "csv",
    "CSV table",
    [".csv", ".tsv", ".txt", ".xlsx"],
    recognises,
    read_table,
    _write,
    Holds.STILLS | Holds.FRAMES,
)
