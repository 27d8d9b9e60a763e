"""MTFL: a name, five x, five y and four attributes a row, counting pixels from 1."""

from pathlib import Path

from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import Reading, imported_face
from eyeline.core.formats.number_lists import listed_counts, listed_rows


def _recognises(_: Path, head: str) -> bool:
    counts = listed_counts(head)
    return counts.count(14) > counts.count(12)


def _read(reading: Reading) -> None:
    for line, entry, values in listed_rows(reading, (14, 10)):
        with reading.at(line, entry):
            entry.faces.append(imported_face((values[0], values[5]), (values[1], values[6]), origin=1))


FORMAT = Format(name="mtfl", title="MTFL list", suffixes=(".txt",), recognises=_recognises, read=_read)
