"""Opening projects, and keeping one elsewhere when its folder cannot be written."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from eyeline.core import Project, demo, restore
from eyeline.core.errors import Damaged, EyelineError, SaveError
from eyeline.core.files.folder import MEDIA_SUFFIXES, PROJECT_FILE, first_media, is_media
from eyeline.core.labelling.proposals import BLIND_LAYER
from eyeline.core.store.backups import Backup, backups_of
from eyeline.core.store.identity.root import is_project_file, project_file_for
from eyeline.gui.dialogs.restore import RestoreDialog
from eyeline.gui.dialogs.save_problem import ask_where_to_save
from eyeline.gui.services.image_list import ImageList
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.services.watcher import Watcher
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import Soon, listen, show_problem


class Opener(QObject):
    def __init__(self, session: Session, image_list: ImageList, parent: QWidget) -> None:
        super().__init__(parent)
        self._list = image_list
        self._session, self._document, self._parent = session, session.document, parent
        self._watching = TaskSlot(session.tasks)
        session.edits.set_recovery(self._recover)
        # Settings are flushed to disk, which would slow each step to the next image.
        self._pause = Soon(self, 2000, self._remember_place)
        self._place: tuple[Path, dict[str, str]] | None = None
        session.document.changed.connect(self._remember_place)
        listen(self._note_place, session.images.current_changed, session.layers.changed)

    def open(self, paths: Sequence[Path], project_file: Path | None = None) -> None:
        """Show the first path, in the project that holds them all. A failure leaves the open one as it is."""
        paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - links stay where they are
        self._remember_place()
        try:
            folder, file = self._locate(paths, project_file)
            self._start(folder, file)
            self._go_to(paths[0])
        except Damaged as error:
            damaged = file or project_file_for(folder)
            if backups_of(damaged):
                reason = f"{damaged} is damaged. Choose a backup to go back to."
                self._offer_backups(damaged, paths, file, reason)
            else:
                show_problem(self._parent, str(error))
        except EyelineError as error:
            show_problem(self._parent, str(error))
        if project := self._document.project:
            self._watching.start(lambda task: Watcher(self._session, project, task).run())

    def choose_backup(self) -> None:
        if project := self._document.project:
            self._offer_backups(project.file, [project.root], project.file)
        else:
            show_problem(
                self._parent, "Open a folder first. If its project is damaged, its backups are listed."
            )

    def _offer_backups(self, file: Path, paths: Sequence[Path], named: Path | None, reason: str = "") -> None:
        tasks, say = self._session.tasks, self._session.messages.say

        def go_back_to(backup: Backup) -> None:
            self._document.set_project(None)  # its undo steps belong to what is being replaced
            try:
                tasks.wait_for(lambda _: restore(file, backup), "Restoring…", self._parent, False)
            finally:
                self.open(paths, named)
            say(f"Restored the backup of {backup.date}. What it replaced is a backup now.")

        dialog = RestoreDialog(backups_of(file), tasks, self._parent, reason)
        dialog.chosen.connect(go_back_to)
        dialog.open()

    def open_last(self) -> None:
        if root := next((root for root in settings.recent_projects() if root.is_dir()), None):
            self.open([root])
        else:
            self.open_demo()

    def open_demo(self) -> None:
        folder = demo.demo_folder()
        self._session.tasks.start(lambda _: demo.write_demo(folder), lambda _: self.open([folder]))

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Open a folder", self._start_folder()):
            self.open([Path(folder)])

    def choose_images(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in MEDIA_SUFFIXES)
        kinds, options = f"Images and videos ({patterns})", QFileDialog.Option.HideNameFilterDetails
        start = self._start_folder()
        files, _ = QFileDialog.getOpenFileNames(self._parent, "Open images", start, kinds, options=options)
        if files:
            self.open([Path(file) for file in files])

    def _start_folder(self) -> str:
        project = self._document.project
        return str(project.root if project and project.root != demo.demo_folder() else Path.home())

    def _locate(self, paths: list[Path], project_file: Path | None) -> tuple[Path, Path | None]:
        """What to open, and the project file if that is kept elsewhere."""
        for path in paths:
            if not path.exists():
                raise EyelineError(f"{path} does not exist.")
            if is_project_file(path):
                return path, None
            if path.is_file() and not is_media(path.name):
                raise EyelineError(f"{path.name} is not a kind of image or video that Eyeline opens.")
        folder = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
        if project_file:
            return folder, project_file.absolute()
        for above in (folder, *folder.parents):
            if elsewhere := settings.recall(above, "file"):
                if Path(elsewhere).exists():
                    return above, Path(elsewhere)
                settings.remember(above, file="")
                raise EyelineError(
                    f"The project for {above} was kept in {elsewhere}, which is gone. Name its new place "
                    "with --project FILE, or open the folder again to go on without it."
                )
            if (above / PROJECT_FILE).exists():
                break
        return folder, None

    def _start(self, folder: Path, file: Path | None) -> None:
        while True:
            try:
                project = Project.open(folder, file, scan=False)
                break
            except SaveError as error:
                if not (
                    file := ask_where_to_save(self._parent, error, folder, file or project_file_for(folder))
                ):
                    return
        root, present = project.root, self._document.project
        is_open = present and (present.root, present.file) == (root, project.file)
        if present and is_open and not present.database.is_read_only:
            project.close()
            return
        layers = [project.find_layer(settings.recall(root, name)) for name in ("labels", "run")]
        is_blind = bool(settings.recall(root, "blind"))
        self._document.set_project(project)
        self._session.layers.set_blind(is_blind)
        for layer in filter(None, layers):
            self._session.layers.choose(layer)
        if is_blind and layers[0] and layers[0].name == BLIND_LAYER:
            self._list.set_filter("Flagged")
        settings.add_recent_project(root)
        self._remember_file(project)

    def _go_to(self, path: Path) -> None:
        if not (project := self._document.project):
            return
        try:
            start: Path | None = (path := project.root / project.relative(path))
        except EyelineError:  # the user gave up opening it
            return
        first = demo.FIRST_TO_LABEL if project.root == demo.demo_folder() else ""
        last = project.root / (settings.recall(project.root, "image") or first)
        if path.is_dir():
            if path != project.root:
                self._list.set_search(project.relative(path) + "/")
            start = last if last.is_file() and last.is_relative_to(path) else first_media(path)
        if start:
            try:
                image = project.image(start)
            except SaveError as error:
                if self._recover(error):
                    self._go_to(path)
                return
            frame = int((start == last and settings.recall(project.root, "frame")) or 0)
            with suppress(EyelineError):  # the video may have become shorter
                image = project.image(start, frame)
            self._session.images.show(image)

    def _note_place(self) -> None:
        project, image, layers = self._document.project, self._session.images.current, self._session.layers
        if project and image and layers.labels:
            place = {"image": image.path, "frame": str(image.frame or 0), "labels": layers.labels.name}
            place |= {"run": layers.run.name if layers.run else "", "blind": "yes" if layers.blind else ""}
            self._place = project.root, place
            self._pause.start()

    def _remember_place(self) -> None:
        if self._place:
            settings.remember(self._place[0], **self._place[1])
        self._place = None

    def _remember_file(self, project: Project) -> None:
        is_elsewhere = project.file != project.root / PROJECT_FILE
        settings.remember(project.root, file=str(project.file) if is_elsewhere else "")

    def _recover(self, error: SaveError) -> bool:
        """Ask what to do about a failed write. True once it is worth trying again."""
        project = self._document.project
        while project and (file := ask_where_to_save(self._parent, error, project.root, project.file)):
            try:
                if file != project.file or (file.parent.exists() and not file.exists()):
                    project.keep_in(file)
                    self._remember_file(project)
                    self._session.messages.say(f"The project is now kept in {file}.")
                project.database.check_present()
                return True
            except SaveError as again:
                error = again
        return False
