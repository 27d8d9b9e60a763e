"""`.pts` landmark files: iBUG's and FG-NET's 68 points, BioID's 20, and our two, right eye first."""

import re
from collections.abc import Iterator
from pathlib import Path

from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError, numbers, read_rows
from eyeline.core.formats.base import Format
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.landmarks import fgnet_eyes, ibug_eyes, imported_face
from eyeline.core.geometry.plane import Point

_IBUG_ORIGIN = 1


def _recognises(file: Path, head: str) -> bool:
    return file.suffix.lower() == ".pts" or bool(re.search(r"^\s*n_points\s*:", head[:200], re.MULTILINE))


def _read(context: ImportContext) -> None:
    rows = list(read_rows(context.file))
    with context.at():
        stem = context.file.stem
        entry = context.namesake(stem if context.names.with_stem(stem) else re.sub(r"_\d+$", "", stem))
        points: list[Point] = []
        declared, closed = None, False
        for line, words in rows:
            context.at(line, entry)
            key, colon, value = "".join(words).partition(":")
            if colon and key.lower() == "n_points" and value.isdecimal():
                declared = int(value)
            elif words == ["}"]:
                closed = True
            elif declared is not None and not (colon or closed or words == ["{"] or key.startswith("#")):
                if len(words) != 2:
                    raise ValueError(f"there are {len(words)} values where x and y should be")
                x, y = numbers(words)
                points.append((x, y))
        if declared is None:
            raise FormatError(context.file, "it has no n_points line, so it is not a pts file.")
        if not closed:
            raise ValueError("the file is cut off")
        if len(points) != declared:
            raise ValueError(f"it declares {declared} points and holds {len(points)}")
        entry.faces.append(_face(points))


def _face(points: list[Point]) -> Face:
    if len(points) in (2, 20):
        return imported_face(points[0], points[1], _IBUG_ORIGIN if len(points) == 2 else 0)
    if len(points) != 68:
        raise ValueError(f"it has {len(points)} points, and the eyes are known only among 2, 20 or 68")
    pupils = fgnet_eyes(points)
    return imported_face(*pupils) if pupils else imported_face(*ibug_eyes(points), _IBUG_ORIGIN)


def _write(export: ExportContext) -> Iterator[OutputFile]:
    for item in export.each():
        export.note("done images with no face, left out", not item.faces)
        for index, face in enumerate(item.faces, 1):
            eyes = face.visible_eyes or ()
            rows = "".join(f"{short(x + _IBUG_ORIGIN)} {short(y + _IBUG_ORIGIN)}\n" for x, y in eyes)
            name = export.stem(item, f"_{index}" if len(item.faces) > 1 else "")
            yield item.file(f"{name}.pts", f"version: 1\nn_points: 2\n{{\n{rows}}}\n")


FORMAT = Format("pts", "Landmark .pts files", [".pts"], _recognises, _read, _write, per_image=True)
