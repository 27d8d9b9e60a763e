"""BioID: a `.eye` file beside each image, with the subject's left eye first."""

import re
from pathlib import Path

from eyeline.core.formats.base import Format
from eyeline.core.formats.files import numbers, read_rows
from eyeline.core.formats.reading import Reading, imported_face


def _recognises(file: Path, head: str) -> bool:
    return file.suffix.lower() == ".eye" or bool(re.match(r"#\s*LX\s+LY\s+RX\s+RY", head, re.IGNORECASE))


def _read(reading: Reading) -> None:
    rows = [(line, words) for line, words in read_rows(reading.file) if not words[0].startswith("#")]
    for line, words in rows or [(1, [])]:
        with reading.at(line):
            entry = reading.namesake()
            if len(words) != 4:
                raise ValueError(f"there are {len(words)} values where LX LY RX RY should be")
            left_x, left_y, right_x, right_y = numbers(words)
            entry.faces.append(imported_face((right_x, right_y), (left_x, left_y)))


FORMAT = Format(
    name="bioid",
    title="BioID .eye files",
    suffixes=(".eye",),
    per_image=True,
    marks_every_face=True,
    recognises=_recognises,
    read=_read,
)
