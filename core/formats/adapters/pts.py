"""`.pts` landmark files: points with no names, such as iBUG's 68 or our two eyes, right eye first."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eyeline.core.face import Face
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import NUMBER, FormatError, numbers, read_json, read_rows
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.export_context import ExportContext, json_text, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import face_with, is_sentinel
from eyeline.core.geometry.plane import Point
from eyeline.core.scheme import Scheme

_DESCRIPTION = ".eyeline-points"  # in an export of ours, since the files cannot say what their points are


def _origin(scheme: Scheme) -> int:
    """The coordinate of the first pixel's centre."""
    return 0 if scheme.name in ("bioid20", "fgnet68") else 1


def _recognises(file: Path, head: str) -> bool:
    return file.suffix.lower() == ".pts" or bool(re.search(r"^\s*n_points\s*:", head[:200], re.MULTILINE))


def _read(context: ImportContext) -> None:
    if (folder := context.file.parent) not in context.cache:
        file = next(filter(Path.is_file, (above / _DESCRIPTION for above in context.file.parents)), None)
        context.cache[folder] = file and read_json(file)
    context.landmarks.described = None
    context.describe(context.cache[folder])
    rows = list(read_rows(context.file))
    with context.at():
        entry = _entry_of(context)
        points: list[Point] = []
        declared, closed = None, False
        is_bare = all(re.fullmatch(NUMBER, word) for _, words in rows[:1] for word in words)
        for line, words in rows:
            context.at(line, entry)
            key, colon, value = "".join(words).partition(":")
            if colon and key.lower() == "n_points" and value.isdecimal():
                declared = int(value)
            elif words == ["}"]:
                closed = True
            elif (is_bare or declared is not None) and not (
                colon or closed or words == ["{"] or key.startswith("#")
            ):
                if len(words) != 2:
                    raise ValueError(f"there are {len(words)} values where x and y should be")
                x, y = numbers(words)
                points.append((x, y))
        if not is_bare:
            if declared is None:
                raise FormatError(context.file, "it has no n_points line, so it is not a pts file.")
            if not closed:
                raise ValueError("the file is cut off")
            if len(points) != declared:
                raise ValueError(f"it declares {declared} points and holds {len(points)}")
        entry.faces.append(_face(context, points))


def _entry_of(context: ImportContext) -> ImportedImage:
    """The files of an image's several faces are numbered, as in `photo_2.pts`."""
    stem = context.file.stem
    shorter = re.sub(r"_\d+$", "", stem)
    is_numbered = not context.names.knows(stem) and context.names.knows(shorter)
    return context.namesake(shorter if is_numbered else stem)


def _face(context: ImportContext, points: list[Point]) -> Face:
    xy = np.array(points, float).reshape(-1, 2)
    if not context.landmarks.described:
        xy[[is_sentinel(*point) for point in points]] = np.nan
    layout = context.landmarks.unnamed(xy)
    return face_with(layout.points(xy - _origin(layout.scheme)))


def _write(export: ExportContext) -> Iterator[OutputFile]:
    origin = _origin(export.layer.scheme)
    if not export.has_only_eyes:
        yield OutputFile(_DESCRIPTION, json_text({"scheme": export.description["scheme"]}))
    for item in export.each():
        export.note("done images with no face, left out", not item.faces)
        for index, face in enumerate(item.faces, 1):
            points = [point for point in export.landmarks(face) if point]
            if len(points) < len(export.layer.scheme):
                export.leave_out("faces that lack some of the points")
                continue
            export.note("hidden points, written as visible", sum(not point.visible for point in points))
            export.note(
                "faces written without their eyes, which their points do not give",
                bool(export.loose_eyes(face)),
            )
            rows = "".join(f"{short(x + origin)} {short(y + origin)}\n" for x, y, _ in points)
            name = export.stem(item, f"_{index}" if len(item.faces) > 1 else "")
            yield item.file(f"{name}.pts", f"version: 1\nn_points: {len(points)}\n{{\n{rows}}}\n")


FORMAT = Format(
    "pts", "Landmark .pts files", [".pts"], _recognises, _read, _write, Holds.POINTS, per_image=True
)
