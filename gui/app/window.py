"""The main window, which only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QTabWidget

from eyeline.core import Face, demo
from eyeline.gui.app.attribute_keys import AttributeKeys
from eyeline.gui.app.docks import add_docks, arrange, hide_spare_tab_bars
from eyeline.gui.app.import_offer import ImportOffer, open_dropped
from eyeline.gui.app.menus import Menus
from eyeline.gui.app.proposer_offers import ProposerOffers
from eyeline.gui.app.workspace import Workspace
from eyeline.gui.dialogs.which_way_up import UpDialog
from eyeline.gui.panels.status_bar import StatusBar
from eyeline.gui.state.settings import settings
from eyeline.gui.widgets.builders import NO_MARGINS, column, widget_of

_ROOMY_HEIGHT = 800
_LONGEST_WAIT_FOR_A_PICTURE_MS = 500


class MainWindow(Workspace):
    has_started = False
    _is_demo_filled = False
    _had_clip = False

    def __init__(self) -> None:
        super().__init__()
        self.status = StatusBar(self.canvas, self.runner, self.image_list)
        add_docks(self)
        self.menus = Menus(self)
        AttributeKeys(self)
        ImportOffer(self)
        ProposerOffers(self)

        centre = column(self.banner, self.canvas, grow=self.canvas, margins=NO_MARGINS, spacing=0)
        self.setCentralWidget(widget_of(centre))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._restore_layout()
        self._show_title()
        self.canvas.setFocus()

        self.session.images.current_changed.connect(self._show_title)
        self.session.document.changed.connect(self.banner.dismiss)
        self.session.pictures.changed.connect(self._start_after_picture)
        self.canvas.proposal_requested.connect(self.proposals.propose_at)
        self.session.images.all_changed.connect(self._fill_the_demo)
        self.player.clip_changed.connect(self._show_timeline)
        self.teaching.started.connect(self.docks["learning"].reveal)
        self.runner.set_live_lookup(self.teaching.proposer_for)
        self.canvas.engaged.connect(self.player.pause)
        self.editor.up_unknown.connect(self._ask_which_way_is_up)
        self.editor.face_clicked.connect(self._advance)
        QTimer.singleShot(_LONGEST_WAIT_FOR_A_PICTURE_MS, self, self.finish_starting)

    def finish_starting(self) -> None:
        if not self.has_started:
            self.has_started = True
            self.started.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # A move would let the file manager delete the originals.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        open_dropped(self, [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        settings().setValue("window/geometry", self.saveGeometry())
        settings().setValue("window/state", self.hidden_layout or self.saveState())
        self.session.document.set_project(None)

    def _restore_layout(self) -> None:
        screen = self.screen()
        self.resize(screen.availableSize().boundedTo(self.size().expandedTo(screen.size() * 0.9)))
        arrange(self)
        geometry, state = settings().value("window/geometry"), settings().value("window/state")
        if isinstance(geometry, QByteArray) and isinstance(state, QByteArray):
            self.restoreGeometry(geometry)
            self.restoreState(state)
        elif self.height() < _ROOMY_HEIGHT:
            self.setWindowState(Qt.WindowState.WindowMaximized)
            hide_spare_tab_bars(self)

    def _show_title(self) -> None:
        image = self.session.images.current
        self.setWindowTitle(f"{image} – Eyeline" if image else "Eyeline")

    def _start_after_picture(self) -> None:
        if not self.has_started and self.session.pictures.current:
            self.canvas.repaint()
            QTimer.singleShot(0, self, self.finish_starting)

    def _fill_the_demo(self) -> None:
        """So that every panel has something to show."""
        session, project = self.session, self.session.document.project
        is_demo = project and project.root == demo.demo_folder()
        if is_demo and session.images.all and not self.runner.progress and not self._is_demo_filled:
            self._is_demo_filled = True
            for name in demo.ESTIMATORS:
                self.runner.start(name, is_shown=name == demo.ESTIMATORS[0] and not session.layers.run)

    def _show_timeline(self) -> None:
        if self.player.frames and not self._had_clip:
            self._had_clip = True
            self.docks["timeline"].reveal()

    def _ask_which_way_is_up(self, face: Face) -> None:
        if picture := self.session.pictures.current:
            dialog = UpDialog(picture.pixels, face, self)
            dialog.chosen.connect(self.editor.add_clicked)
            self.session.images.current_changed.connect(dialog.reject)
            dialog.open()

    def _advance(self) -> None:
        if self.session.options["advance"]:
            self.navigator.step(1)
