"""MTFL: a name, five x, five y and four attributes a row, counting pixels from 1."""

from pathlib import Path

from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.landmarks import imported_face
from eyeline.core.formats.number_lists import listed_counts, read_list


def _recognises(_: Path, head: str) -> bool:
    counts = listed_counts(head)
    return counts.count(14) > counts.count(12)


def _read(context: ImportContext) -> None:
    read_list(context, (14, 10), lambda row: imported_face((row[0], row[5]), (row[1], row[6]), origin=1))


FORMAT = Format("mtfl", "MTFL list", [".txt"], _recognises, _read)
