"""Pointing'04: the person, pitch and yaw are in the name, and a text file ends with the face's box."""

import re
from pathlib import Path

from eyeline.core.formats.annotation_files import NUMBER, numbers, read_rows
from eyeline.core.formats.base import Format
from eyeline.core.formats.details import Box, face_from
from eyeline.core.formats.import_context import ImportContext

_NAME = re.compile(r"person(?:ne)?(?P<person>\d\d)\d{3}(?P<pitch>[-+]\d+)(?P<yaw>[-+]\d+)", re.IGNORECASE)


def _recognises(file: Path, _: str) -> bool:
    return file.suffix.lower() == ".txt" and bool(_NAME.fullmatch(file.stem))


def _read(context: ImportContext) -> None:
    rows = list(read_rows(context.file))
    context.has_fixed_angles = True
    with context.at(rows[-1][0]):
        if not (name := _NAME.fullmatch(context.file.stem)):
            raise ValueError("its name is not like person01100-90+0.txt")
        entry = context.namesake()
        words = [word for _, words in rows for word in words][-4:]
        if len(words) < 4 or not all(re.fullmatch(NUMBER, word) for word in words):
            raise ValueError("it does not end with a box's centre, width and height")
        entry.faces.append(face_from(None, None, Box.around(*numbers(words)), name.groupdict()))


FORMAT = Format(
    "pointing04",
    "Pointing'04 text files",
    [".txt"],
    _recognises,
    _read,
    per_image=True,
    marks_every_face=True,
)
