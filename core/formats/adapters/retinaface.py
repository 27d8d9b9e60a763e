"""RetinaFace's WIDER lists: `# path`, and then a row a face with its box and perhaps five points.

SCRFD's copy of them has the image's size after its path, and gives each box by its corners.
"""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from eyeline.core.face import Face
from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import NUMBER, read_text
from eyeline.core.formats.base import Format
from eyeline.core.formats.details import Box, face_from
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import UNUSED_BOXES, listed_face, row_of
from eyeline.core.geometry.plane import Floats
from eyeline.core.scheme import FIVE

_COUNTS = 20, 19, 4
_SIZE_AT_END = re.compile(r"\s([0-9]+)\s+([0-9]+)\s*$")


def _path_in(line: str) -> str:
    if "#" not in line:
        return ""
    path = _SIZE_AT_END.sub("", line).strip().removeprefix("#").strip()
    return path if line.lstrip().startswith("#") and is_media(f"_{path}") else ""


def _recognises(_: Path, head: str) -> bool:
    lines = [line for line in head.splitlines()[:50] if line.strip()]
    rows = (row.split() for path, row in pairwise(lines) if _path_in(path))
    return any(len(row) in _COUNTS and all(re.fullmatch(NUMBER, word) for word in row) for row in rows)


def _read(context: ImportContext) -> None:
    entry, has_path, size = None, False, None
    for line, text in enumerate(read_text(context.file).splitlines(), 1):
        words = text.split()
        with context.at(line, entry):
            if path := _path_in(text):
                context.at(line)
                entry, has_path = None, True
                entry = context.entry(path, beside=True)
                if size := _SIZE_AT_END.search(text):
                    context.check_size(entry, *size.groups())
            elif words and (words[0].startswith("#") or not re.fullmatch(NUMBER, words[0])):
                context.at(line)
                entry = None  # it may be a damaged path, whose faces must not go to the image before
                if has_path:
                    raise ValueError("the line is neither an image's path nor a face")
            elif words and entry:
                row = row_of(words, _COUNTS)
                if size:
                    row[2:4] -= row[:2]
                if min(row[2:4]) == 0 and (row[6:19:3] == -1).all():
                    context.pass_over("boxes of no size")
                else:
                    entry.faces.append(_face(context, row))
            elif words:
                context.pass_over("faces that follow no image of the folder")


def _face(context: ImportContext, row: Floats) -> Face:
    left, top, width, height = row[:4].tolist()
    box = Box(left, top, left + width, top + height)
    details = {"quality": float(row[19])} if len(row) == 20 and row[19] >= 0 else {}
    triples = row[4:19].reshape(-1, 3)
    if not set(triples[:, 2]) <= {-1, 0, 1, 2}:
        raise ValueError("its points are not each an x, a y and a flag")
    if (triples[:, 2] == -1).all():
        return face_from(None, None, box, details)
    xy = np.where(triples[:, 2:] == -1, np.nan, triples[:, :2])
    if not (face := listed_face(context, FIVE, xy, box, details)).own_box:
        context.pass_over(UNUSED_BOXES)
    return face


FORMAT = Format("retinaface", "RetinaFace's WIDER list", [".txt"], _recognises, _read, marks_every_face=True)
