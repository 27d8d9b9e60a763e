"""The offer to import, when a folder that has no labels yet holds annotation files."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from eyeline.core import Edit
from eyeline.core.labelling.nested_projects import nested_labels
from eyeline.gui.app.workspace import Workspace
from eyeline.gui.services.tasks import Task

if TYPE_CHECKING:
    from eyeline.core.formats.detect_format import LabelSet


def search(root: Path, task: Task) -> list["LabelSet"]:
    from eyeline.core.formats.detect_format import find_labels  # off the GUI thread, and after start-up

    return find_labels(root, task)


def open_import(window: Workspace, found: "LabelSet | Path | None" = None) -> None:
    from eyeline.gui.dialogs.import_ import ImportDialog

    window.banner.dismiss()
    ImportDialog(window.session, window, found).open()


def open_dropped(window: Workspace, paths: list[Path]) -> None:
    """An annotation file that is dropped on an open project is imported, and anything else opened."""
    from eyeline.core.formats.registry import LABEL_SUFFIXES

    if window.session.images.current and len(paths) == 1 and paths[0].name.lower().endswith(LABEL_SUFFIXES):
        open_import(window, paths[0])
    else:
        window.opener.open(paths)


class ImportOffer(QObject):
    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._forget()
        self._session.document.changed.connect(self._forget)
        self._session.images.all_changed.connect(self._look)

    def _forget(self) -> None:
        self._has_looked = self._has_nested = False

    def _look(self) -> None:
        project = self._session.document.project
        if self._has_looked or not project or not self._session.images.all:
            return
        self._has_looked = True

        def work(task: Task) -> list["LabelSet"]:
            is_labelled = any(project.face_counts(layer) for layer in project.layers() if not layer.is_run)
            return [] if is_labelled else search(project.root, task)

        self._session.tasks.start(work, self._offer)
        if project.survey.projects:
            self._session.tasks.start(lambda _: nested_labels(project), self._offer_nested)

    def _offer_nested(self, nested: tuple[list[str], Edit]) -> None:
        def copy() -> None:
            if project := self._session.document.project:  # afresh, since labelling may have gone on
                edit = self._session.tasks.wait_for(
                    lambda _: nested_labels(project)[1], "Reading…", self._window
                )
                self._session.edits.apply(edit)

        if folders := nested[0]:
            self._has_nested = True
            names = ", ".join(folders[:3]) + " and more" * (len(folders) > 3)
            text = f"Labels were made in {names} as a project of its own, and are not in this one."
            self._window.banner.offer(text, "Copy them here", copy)

    def _offer(self, sets: list["LabelSet"]) -> None:
        if sets and not self._has_nested:
            names = ", ".join(map(str, sets[:3])) + " and more" * (len(sets) > 3)
            text = f"This folder holds labels: {names}."
            self._window.banner.offer(text, "Import…", lambda: open_import(self._window, sets[0]))
