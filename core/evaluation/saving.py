"""Writing tables, plots and reports, with the same care as any export."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.formats.base import Output
from eyeline.core.formats.saving import save
from eyeline.core.formats.sheets import as_text, sheet_text
from eyeline.core.store.folder import is_media
from eyeline.core.store.project import Project


def save_output(project: Project, file: Path, content: str | bytes, overwrite: bool = False) -> None:
    """Whole or not at all. Replacing a file that Eyeline did not write takes `overwrite`.

    The project's file and photos are never replaced.
    """
    file = file.resolve()
    is_photo = is_media(file.name) and file.is_relative_to(project.root.resolve())
    if is_photo and file.exists():
        raise EyelineError(f"{file} is part of the project, and is never written to. Choose another name.")
    save([Output(file.name, content)], file.parent, str(file), set(), {project.file.resolve()}, overwrite)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """The first row is the header. A spreadsheet takes no name in it for a formula."""
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return sheet_text(list(map(str, next(safe))), safe)
