"""Asking where a plot, a table or the report should go, and writing it there."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from eyeline import core
from eyeline.core import Cancelled, EyelineError
from eyeline.core.reporting.charts.chart import Chart
from eyeline.core.reporting.charts.plot_file import PLOT_KINDS, plot_bytes
from eyeline.core.reporting.summary import csv_text
from eyeline.core.wording import count_lines
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets.builders import may_replace, show_problem

RowsMaker = Callable[[], Iterable[Sequence[object]]]
ContentMaker = Callable[[Path, Task], str | bytes]

_FILTERS = {
    ".pdf": "PDF drawing",
    ".png": "PNG image",
    ".svg": "SVG drawing",
    ".csv": "CSV table",
    ".md": "Markdown table",
    ".tex": "LaTeX table",
    ".html": "Web page",
    ".json": "JSON file",
}


def save_chart(session: Session, parent: QWidget, chart: Chart) -> None:
    """At a column's width and on white, whatever the window's theme and size."""
    suffixes = [f".{kind}" for kind in PLOT_KINDS]
    save_as(
        session, parent, chart.title, suffixes, lambda file, _: plot_bytes(chart, file.suffix[1:].lower())
    )


def save_table(session: Session, parent: QWidget, name: str, rows: RowsMaker) -> None:
    save_as(session, parent, name, (".csv",), lambda *_: csv_text(rows()))


def save_as(
    session: Session, parent: QWidget, name: str, suffixes: Sequence[str], content: ContentMaker
) -> None:
    """`content` is made off the GUI thread."""
    if not (project := session.document.project):
        return
    filters = {f"{_FILTERS[suffix]} (*{suffix})": suffix for suffix in suffixes}
    # Beside the project's folder: inside it, a plot would be listed as one of its photos.
    suggested = project.root.parent / "-".join(re.findall(r"\w+", f"{project.root.name} {name}".lower()))
    chosen, kind = QFileDialog.getSaveFileName(parent, "Save as", str(suggested), ";;".join(filters))
    if not chosen:
        return
    # The dialog has asked about replacing the name as it was typed, and about no other.
    is_as_typed = Path(chosen).suffix.lower() in suffixes
    file = Path(chosen if is_as_typed else chosen + filters.get(kind, suffixes[0]))
    exists = file.exists()
    if exists and not is_as_typed and not may_replace(parent.window(), f"{file} exists."):
        return
    try:
        to = core.destination(project, file, name, overwrite=exists)
        written = session.tasks.wait_for(
            lambda task: to.write_file(content(file, task)), "Saving…", parent.window()
        )
    except Cancelled:
        return
    except EyelineError as error:
        show_problem(parent.window(), str(error))
    else:
        session.messages.say(" ".join([f"Wrote {file}.", *count_lines(written.notes)]))
