"""BioID: a `.eye` file beside each image, with the subject's left eye first."""

import re
from collections.abc import Iterator
from pathlib import Path

from eyeline.core.formats.base import Format, Output
from eyeline.core.formats.export_context import Export
from eyeline.core.formats.files import numbers, read_rows
from eyeline.core.formats.import_context import Reading, imported_face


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


def _write(export: Export) -> Iterator[Output]:
    for item in export.each():
        export.note("done images with no face, left out", not item.faces)
        export.leave_out("faces besides the largest on their image", max(0, len(item.faces) - 1))
        if item.faces and (eyes := max(item.faces, key=lambda face: face.size).visible_eyes):
            row = "\t".join(map(str, export.whole(*eyes[1], *eyes[0])))
            yield Output(f"{export.stem(item)}.eye", f"#LX\tLY\tRX\tRY\n{row}\n", item.image.path)


FORMAT = Format(
    name="bioid",
    title="BioID .eye files",
    suffixes=(".eye",),
    per_image=True,
    marks_every_face=True,
    recognises=_recognises,
    read=_read,
    write=_write,
)
