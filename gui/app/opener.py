"""Opening projects, and keeping one elsewhere when its folder cannot be written."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from eyeline.core.errors import Damaged, EyelineError, SaveError
from eyeline.core.files.folder import MEDIA_SUFFIXES, PROJECT_FILE, first_media, is_media
from eyeline.core.labelling.proposals import BLIND_LAYER
from eyeline.core.store.backups import Backup, backups_of
from eyeline.core.store.identity.root import is_project_file, project_file_for
from eyeline.core.store.project import Project
from eyeline.core.store.restore import restore
from eyeline.gui.dialogs.restore import RestoreDialog
from eyeline.gui.services.session import Session
from eyeline.gui.services.watcher import Watcher
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import message_box, show_problem


class Opener(QObject):
    subfolder_opened = Signal(str)
    blind_sample_resumed = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._watcher = Watcher(session)
        session.edits.set_recovery(self._recover)
        # Settings are flushed to disk, which would slow each step to the next image.
        self._pause = QTimer(self, singleShot=True, interval=2000)
        self._place: tuple[Path, dict[str, str]] | None = None
        self._pause.timeout.connect(self._remember_place)
        session.document.changed.connect(self._remember_place)
        session.images.current_changed.connect(self._note_place)
        session.layers.changed.connect(self._note_place)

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
                self._offer_backups(
                    damaged, paths, file, f"{damaged} is damaged. Choose a backup to go back to."
                )
            else:
                show_problem(self._window, str(error))
        except EyelineError as error:
            show_problem(self._window, str(error))
        self._watcher.start()

    def choose_backup(self) -> None:
        if project := self._session.document.project:
            self._offer_backups(project.file, [project.root], project.file)
        else:
            show_problem(
                self._window, "Open a folder first. If its project is damaged, its backups are listed."
            )

    def _offer_backups(self, file: Path, paths: Sequence[Path], named: Path | None, reason: str = "") -> None:
        def go_back_to(backup: Backup) -> None:
            self._session.document.set_project(None)  # its undo steps belong to what is being replaced
            try:
                self._session.tasks.wait_for(
                    lambda _: restore(file, backup), "Restoring…", self._window, False
                )
            finally:
                self.open(paths, named)
            self._session.messages.say(
                f"Restored the backup of {backup.date}. What it replaced is a backup now."
            )

        dialog = RestoreDialog(backups_of(file), self._session.tasks, self._window, reason)
        dialog.chosen.connect(go_back_to)
        dialog.open()

    def open_last(self) -> None:
        if root := next((root for root in settings.recent_projects() if root.is_dir()), None):
            self.open([root])
        else:
            self.open_demo()

    def open_demo(self) -> None:
        from eyeline.core.demo import demo_folder, write_demo

        self.open([write_demo(demo_folder())])

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a folder", self._start_folder()):
            self.open([Path(folder)])

    def choose_images(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in MEDIA_SUFFIXES)
        options = QFileDialog.Option.HideNameFilterDetails
        files, _ = QFileDialog.getOpenFileNames(
            self._window,
            "Open images",
            self._start_folder(),
            f"Images and videos ({patterns})",
            options=options,
        )
        if files:
            self.open([Path(file) for file in files])

    def _start_folder(self) -> str:
        return str(self._session.document.project.root if self._session.document.project else Path.home())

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
                if not (file := self._ask_for_place(error, folder, file or project_file_for(folder))):
                    return
        root, present = project.root, self._session.document.project
        if (
            present
            and not present.database.is_read_only
            and (present.root, present.file) == (root, project.file)
        ):
            project.close()
            return
        layers = [project.find_layer(settings.recall(root, name)) for name in ("labels", "run")]
        is_blind = bool(settings.recall(root, "blind"))
        self._session.document.set_project(project)
        self._session.layers.set_blind(is_blind)
        for layer in filter(None, layers):
            self._session.layers.choose(layer)
        if is_blind and layers[0] and layers[0].name == BLIND_LAYER:
            self.blind_sample_resumed.emit()
        settings.add_recent_project(root)
        self._remember_file(project)

    def _go_to(self, path: Path) -> None:
        if not (project := self._session.document.project):
            return
        try:
            start: Path | None = (path := project.root / project.relative(path))
        except EyelineError:  # the user gave up opening it
            return
        last = project.root / settings.recall(project.root, "image")
        if path.is_dir():
            if path != project.root:
                self.subfolder_opened.emit(project.relative(path) + "/")
            start = last if last.is_file() and last.is_relative_to(path) else first_media(path)
        if start:
            try:
                image = project.image(start)
            except SaveError as error:
                if self._recover(error):
                    self._go_to(path)
                return
            with suppress(EyelineError):  # the video may have become shorter
                image = project.image(
                    start, int((start == last and settings.recall(project.root, "frame")) or 0)
                )
            self._session.images.show(image)

    def _note_place(self) -> None:
        session = self._session
        if session.document.project and session.images.current and session.layers.labels:
            run = session.layers.run.name if session.layers.run else ""
            place = {
                "image": session.images.current.path,
                "frame": str(session.images.current.frame or 0),
                "labels": session.layers.labels.name,
                "run": run,
                "blind": "yes" * session.layers.blind,
            }
            self._place = session.document.project.root, place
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
        project = self._session.document.project
        while project and (file := self._ask_for_place(error, project.root, project.file)):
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

    def _ask_for_place(self, error: SaveError, root: Path, file: Path) -> Path | None:
        """Another file, the same one to try again, or None to give up this change."""
        more = "Try again once that is mended, or keep the project elsewhere with every edit so far."
        box = message_box(self._window, str(error), more)
        elsewhere = box.addButton("Keep project elsewhere…", QMessageBox.ButtonRole.AcceptRole)
        again = box.addButton("Try again", QMessageBox.ButtonRole.ActionRole)
        box.addButton("Give up this change", QMessageBox.ButtonRole.RejectRole)
        while True:
            box.exec()
            if box.clickedButton() is not elsewhere:
                box.deleteLater()
                return file if box.clickedButton() is again else None
            suggested = (
                user_data_path("Eyeline", appauthor=False, ensure_exists=True) / f"{root.name}.eyeline"
            )
            chosen, _ = QFileDialog.getSaveFileName(
                self._window,
                "Keep the project in",
                str(suggested),
                "Eyeline projects (*.eyeline)",
                options=QFileDialog.Option.DontConfirmOverwrite,
            )
            if chosen:
                box.deleteLater()
                return Path(chosen)
