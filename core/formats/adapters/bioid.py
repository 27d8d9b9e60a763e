"""BioID: a `.eye` file beside each image, with the subject's left eye first."""

import re
from collections.abc import Iterator
from pathlib import Path

from eyeline.core.face import Eye
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import numbers, read_rows
from eyeline.core.formats.base import Format
from eyeline.core.formats.details import face_from
from eyeline.core.formats.export_context import ExportContext
from eyeline.core.formats.import_context import ImportContext


def _recognises(file: Path, head: str) -> bool:
    return file.suffix.lower() == ".eye" or bool(re.match(r"#\s*LX\s+LY\s+RX\s+RY", head, re.IGNORECASE))


def _read(context: ImportContext) -> None:
    rows = [(line, words) for line, words in read_rows(context.file) if not words[0].startswith("#")]
    for line, words in rows or [(1, [])]:
        with context.at(line):
            entry = context.namesake()
            if len(words) != 4:
                raise ValueError(f"there are {len(words)} values where LX LY RX RY should be")
            left_x, left_y, right_x, right_y = numbers(words)
            entry.faces.append(face_from(Eye(right_x, right_y), Eye(left_x, left_y), None, {}))


def _write(export: ExportContext) -> Iterator[OutputFile]:
    for item in export.each():
        export.note("done images with no face, left out", not item.faces)
        export.leave_out("faces besides the largest on their image", max(0, len(item.faces) - 1))
        if item.faces and (eyes := max(item.faces, key=lambda face: face.size).visible_eyes):
            row = "\t".join(map(str, export.whole(*eyes[1], *eyes[0])))
            yield item.file(f"{export.stem(item)}.eye", f"#LX\tLY\tRX\tRY\n{row}\n")


FORMAT = Format(
    "bioid", "BioID .eye files", [".eye"], _recognises, _read, _write, per_image=True, marks_every_face=True
)
