"""Tables as spreadsheets save them, and cells that a spreadsheet will not take for formulas."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from eyeline.core.files.atomic_write import as_bytes
from eyeline.core.files.folder import MEDIA_SUFFIXES
from eyeline.core.formats.annotation_files import FormatError, number, read_head, read_text

_DELIMITERS = ",;\t|"
# As NumPy's savetxt writes it. Other lists with spaces are formats of their own, so it has to name an angle.
_SPACED_HEADER = re.compile(
    r"(?:# *)?(?=.*(?:yaw|pitch|roll))(\w+(?: +\w+)+) *\r?\n(?![^\n]*[,;\t|])", re.IGNORECASE
)
_MOST_TITLE_ROWS = 50
_FORMULA = re.compile(r"'*[=+\-@\s]")
_TYPESET = str.maketrans({"−": "-", "–": "-", "°": None, **dict.fromkeys(" \xa0\u202f\u2009'’")})
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?") for mark, other in (".,", ",.")
}
# No image is 33,000 pixels wide, so only the likes of 1,234 can have a thousands separator.
_MAYBE_THOUSANDS = r"[-+]?(?:[1-9]|[12]\d|3[012])[.,]\d{3}"


class Header(NamedTuple):
    delimiter: str
    row: int
    cells: list[str]


class Sheet(NamedTuple):
    header: Header
    rows: Iterator[tuple[int, list[str]]]  # with their line numbers; none is blank
    ends_cleanly: bool


def find_header(text: str, is_known: Callable[[str], bool]) -> Header:
    """The row, under any delimiter, with the most known names; failing that, the first of the widest."""
    start = text[: 1 << 16]
    best, best_score = Header(",", 0, []), (0, 0)
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            for row, cells in enumerate(islice(_reader(start, delimiter), _MOST_TITLE_ROWS)):
                names = [cell for cell in cells if any(map(str.isalpha, cell))]
                if (score := (sum(map(is_known, names)), len(names))) > best_score:
                    best, best_score = Header(delimiter, row, [cell.strip() for cell in cells]), score
    if best_score[0] < 2 and (spaced := _SPACED_HEADER.match(start)):
        return Header(" ", 0, spaced[1].split())
    return best


def is_table(file: Path) -> bool:
    head = read_head(file)
    if not head or head[0] in "[{<" or "\0" in head:
        return False
    names_images = any(suffix in head.lower() for suffix in MEDIA_SUFFIXES)
    widths = Counter(map(len, islice(_reader(head, find_header(head, lambda _: False).delimiter), 200)))
    width, rows = widths.most_common(1)[0]
    is_regular = (width >= 4 or bool(_SPACED_HEADER.match(head))) and 2 * rows >= widths.total()
    return file.suffix.lower() in (".csv", ".tsv", ".xlsx") or (names_images and is_regular)


def read_sheet(file: Path, is_known: Callable[[str], bool]) -> Sheet:
    text = read_text(file)
    header = find_header(text, is_known)
    rows = _rows(file, _reader(text, header.delimiter), header.row)
    return Sheet(header, rows, text.endswith(("\n", "\r")))


def _rows(file: Path, reader: Iterator[list[str]], header_row: int) -> Iterator[tuple[int, list[str]]]:
    line = 1
    try:
        for index, cells in enumerate(reader):
            if index > header_row and any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1  # type: ignore[attr-defined]
    except csv.Error as error:
        raise FormatError(file, f"not valid CSV ({error}). A quote may be left open.", line) from error


def decimal_marks(cells: Iterable[str], delimiter: str) -> list[str]:
    """Those that these cells clearly use."""
    text = "\n".join(cells)
    if "," not in text and delimiter == ",":
        return ["."]
    plain = text.translate(_TYPESET)
    return [m for m in ".," if re.search(rf"^(?!{_MAYBE_THOUSANDS}$).*\{m}\d+$", plain, re.MULTILINE)]


def number_reader(marks: list[str]) -> Callable[[str, str], float]:
    """A function of a cell and its column's name, which reads numbers that have these decimal marks."""

    has_points = marks == ["."]

    def read(cell: str, name: str) -> float:
        if has_points:
            try:  # `suppress` would take longer than the number
                return number(cell, name)
            except ValueError:
                pass
        plain = unicodedata.normalize("NFKC", cell).strip().translate(_TYPESET)
        if len(marks) != 1 and re.fullmatch(_MAYBE_THOUSANDS, plain):
            doubt = "which may be thousands or a fraction. Add a digit or drop the mark"
            raise ValueError(f'{name} is "{cell}", {doubt}')
        for mark in marks:
            if _GROUPED[mark].fullmatch(plain):
                plain = plain.replace(".,".replace(mark, ""), "")
        if plain.endswith("%") and name == "confidence":
            return number(plain[:-1].replace(",", "."), name) / 100
        try:
            return number(plain.replace(",", "."), name)
        except ValueError:
            return number(cell, name)  # so that the message shows the cell as it is

    return read


def listed_numbers(cell: str) -> list[str]:
    """The words of a list in one cell, as Python, NumPy or PyTorch prints it."""
    bare = re.sub(r"(?:dtype|device|grad_fn)=[^,)]*|[a-z][\w.]*\(", " ", cell)
    return re.findall(r"[^\s,;()\[\]]+", bare)


def as_text(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running the cell."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def sheet_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Cells of text must have been through `as_text`."""
    stream = io.BytesIO()
    # The writer quotes a cell for the line ends that it uses itself, so it is given both.
    lines = SimpleNamespace(write=lambda line: stream.write(as_bytes(f"{line[:-2]}\n")))
    writer = csv.writer(lines, lineterminator="\r\n")
    writer.writerow(header)
    writer.writerows(rows)
    return stream.getvalue()


def sheet_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return sheet_bytes(header, rows).decode()


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(
        io.BytesIO(text.encode()), "utf-8", newline=""
    )  # StringIO takes 4 bytes a letter
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
