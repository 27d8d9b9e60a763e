"""A table of figures as CSV."""

from collections.abc import Iterable, Sequence

from eyeline.core.formats.sheets import as_text, sheet_text


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """The first row is the header. A spreadsheet takes no name in it for a formula."""
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return sheet_text(list(map(str, next(safe))), safe)
