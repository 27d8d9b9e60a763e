"""An Excel workbook's sheet of labels, as CSV text."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from eyeline.core.files.folder import MEDIA_SUFFIXES

_MOST_ROWS = 1 << 20  # as in Excel
_NUMBER_CELL = re.compile(r'(?:^|,)"?-?[0-9]')


class Workbook(NamedTuple):
    text: str
    other_sheets: list[str]  # the names of those that hold anything


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() == ".xlsx"


def read_workbook(file: Path, most_bytes: int) -> Workbook:
    """The first sheet that is most like a table of labels. Raises ValueError with the reason."""
    status = file.stat()
    return _read(file, most_bytes, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=1)  # an import looks at its file several times
def _read(file: Path, most_bytes: int, _: tuple[int, int]) -> Workbook:
    from zipfile import ZipFile

    try:
        with ZipFile(file) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise _Refused(f"unpacked, it is over the limit of {most_bytes // 10**6} MB. Split it")
            sheets = {name: text for name, text in _sheets(file, most_bytes) if text.strip()}
    except _Refused:
        raise
    except Exception as error:  # openpyxl raises many types for a damaged file
        raise ValueError(f"a damaged or encrypted workbook ({error})") from error
    text = sheets.pop(max(sheets, key=lambda name: _likeness(sheets[name]), default=""), "")
    return Workbook(text, list(sheets))


def _likeness(text: str) -> tuple[bool, bool]:
    """Whether a row has the three numbers that a face needs at least, and whether it names an image."""
    rows = (
        (len(_NUMBER_CELL.findall(line)) >= 3, any(map(line.__contains__, MEDIA_SUFFIXES)))
        for line in text[: 1 << 16].lower().splitlines()
    )
    return max(rows)


class _Refused(ValueError):
    pass


def _sheets(file: Path, room: int) -> Iterator[tuple[str, str]]:
    from openpyxl import load_workbook  # slow to load

    # One reading gives the formulas, and another their saved results.
    with (
        closing(load_workbook(file, read_only=True)) as book,
        closing(load_workbook(file, read_only=True, data_only=True)) as results,
    ):
        for sheet in sorted(book.worksheets, key=lambda each: each.sheet_state != "visible"):
            writer = csv.writer(stream := io.StringIO())
            for row in _rows(sheet, results[sheet.title]):
                if (room := room - writer.writerow(row)) < 0:
                    raise _Refused("its cells are over the limit of a file's size. Split it")
            yield sheet.title, stream.getvalue()


def _rows(sheet: Any, results: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    results.reset_dimensions()
    saved = enumerate(results.iter_rows())
    for index, row in enumerate(sheet.iter_rows()):
        if index >= _MOST_ROWS:
            raise _Refused("it has more rows than a sheet can")
        if any(cell.data_type == "f" for cell in row):
            formulas, row = row, next(cells for at, cells in saved if at == index)
            for formula, cell in zip(formulas, row, strict=True):
                if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise _Refused(f"the formula in {formula.coordinate} has no result. Save it from Excel")
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> object:
    if isinstance(cell.value, bool) or not isinstance(cell.value, int | float):
        return cell.value
    return f"{100 * cell.value:.12g}%" if "%" in cell.number_format else cell.value
