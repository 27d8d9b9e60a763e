"""Cells that hold what Python prints for an array: one wrapped number, or a list of points."""

import re
from collections.abc import Iterator, Sequence

from eyeline.core.formats.annotation_files import NUMBER
from eyeline.core.formats.tables.columns import plain
from eyeline.core.formats.tables.sheets import listed_numbers

_WRAPPED = re.compile(
    rf"\s*(?:(?:tensor|array|np\.\w+)\(\[*|\[+)\s*({NUMBER}|nan)\s*\]*(?:,\s*\w+=.*)?\)?\s*"
)
_POINTS = re.compile(
    "(?:pred|predicted)?(?:face|facial)?(?:landmarks?|keypoints|points|pts|kps|kpts|lms|lmks?)"
)
_INNERMOST = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_FEWEST_POINTS = 5

Rows = Iterator[tuple[int, list[str]]]  # with their line numbers


def with_plain_cells(header: list[str], sample: Sequence[list[str]], rows: Rows) -> tuple[list[str], Rows]:
    """`tensor(1.5)` and `[1.5]` become 1.5, and a list of points becomes the columns x_0, y_0 and so on."""
    columns = [[cell for row in sample for cell in row[at : at + 1]] for at in range(len(header))]
    wrapped = [at for at, cells in enumerate(columns) if any(map(_WRAPPED.fullmatch, cells))]
    if wrapped:
        rows = (_unwrapped(line, cells, wrapped) for line, cells in rows)
    for at, name in enumerate(header):
        count = max(map(len, map(_points, columns[at])), default=0) if _POINTS.fullmatch(plain(name)) else 0
        if count >= _FEWEST_POINTS:
            names = [f"{axis}_{place}" for place in range(count) for axis in "xy"]
            return [*header[:at], *names, *header[at + 1 :]], _spread(rows, at, count)
    return header, rows


def _unwrapped(line: int, cells: list[str], places: list[int]) -> tuple[int, list[str]]:
    for at in places:
        if at < len(cells) and (found := _WRAPPED.fullmatch(cells[at])):
            cells[at] = found[1]
    return line, cells


def _points(cell: str) -> list[list[str]]:
    """The x and y of each, if the cell lists pairs or triples."""
    points = [
        listed_numbers(each) for each in _INNERMOST.findall(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell))
    ]
    return [point[:2] for point in points] if all(len(point) in (2, 3) for point in points) else []


def _spread(rows: Rows, at: int, count: int) -> Rows:
    """Any other text is kept whole, so that reading it as a number reports the row."""
    for line, cells in rows:
        if at < len(cells):
            points, rest = _points(cells[at]), cells[at].strip("[] ")
            cells[at : at + 1] = (
                [n for point in points for n in point] if len(points) == count else [rest] * 2 * count
            )
        yield line, cells
