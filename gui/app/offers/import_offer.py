"""The offer to import, when a folder that has no labels yet holds annotation files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from eyeline.core import Project
from eyeline.core.labelling.nested_projects import nested_labels
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.services.tasks import Task

if TYPE_CHECKING:
    from eyeline.core.formats.detect_format import LabelSet


def open_import(window: WindowParts, found: "LabelSet | Path | None" = None) -> None:
    from eyeline.gui.dialogs.formats.import_ import ImportDialog

    window.banner.dismiss()
    ImportDialog(window.session, window, found).open()


def open_dropped(window: WindowParts, paths: list[Path]) -> None:
    """An annotation file that is dropped on an open project is imported, and anything else opened."""
    from eyeline.core.formats.registry import LABEL_SUFFIXES

    if window.session.images.current and len(paths) == 1 and paths[0].name.lower().endswith(LABEL_SUFFIXES):
        open_import(window, paths[0])
    else:
        window.opener.open(paths)


class ImportOffer(QObject):
    def __init__(self, window: WindowParts) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._forget()
        self._session.document.changed.connect(self._forget)
        self._session.images.all_changed.connect(self._look)

    def _forget(self) -> None:
        self._has_looked = self._has_nested = False

    def _look(self) -> None:
        project, tasks = self._session.document.project, self._session.tasks
        if project and self._session.images.all and not self._has_looked:
            self._has_looked = True
            tasks.start(partial(_label_sets, project), self._offer)
            if project.survey.projects:
                tasks.start(lambda _: nested_labels(project)[0], self._offer_nested)

    def _offer(self, sets: list["LabelSet"]) -> None:
        if sets and not self._has_nested:
            text = f"This folder holds labels: {_first_few(sets)}."
            self._window.banner.offer(text, "Import…", lambda: open_import(self._window, sets[0]))

    def _offer_nested(self, folders: list[str]) -> None:
        if folders:
            self._has_nested = True
            text = (
                f"Labels were made in {_first_few(folders)} as a project of its own, and are not in this one."
            )
            self._window.banner.offer(text, "Copy them here", self._copy_nested)

    def _copy_nested(self) -> None:
        """It reads them again, since labelling may have gone on."""
        if project := self._session.document.project:
            _, edit = self._session.tasks.wait_for(lambda _: nested_labels(project), "Reading…", self._window)
            self._session.edits.apply(edit)


def _label_sets(project: Project, task: Task) -> list["LabelSet"]:
    if any(project.face_counts(layer) for layer in project.layers() if not layer.is_run):
        return []
    from eyeline.core.formats.detect_format import find_labels  # off the GUI thread, and after start-up

    return find_labels(project.root, task)


def _first_few(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:3])) + (" and more" if len(items) > 3 else "")
