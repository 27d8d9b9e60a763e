"""The main window, which only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from eyeline.core import Face
from eyeline.gui.app import views
from eyeline.gui.app.attribute_keys import AttributeKeys
from eyeline.gui.app.docks import add_docks, start_workspaces
from eyeline.gui.app.menus import Menus
from eyeline.gui.app.offers.first_start import FirstStart
from eyeline.gui.app.offers.import_offer import ImportOffer, open_dropped
from eyeline.gui.app.offers.proposer_offers import ProposerOffers
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.preloader import Preloader, make_widget_classes
from eyeline.gui.app.toolbar import Toolbar
from eyeline.gui.app.workspaces import INSPECT, LABEL, REVIEW
from eyeline.gui.dialogs.which_way_up import UpDialog
from eyeline.gui.panels.status_bar import StatusBar
from eyeline.gui.state.settings import settings
from eyeline.gui.widgets.stage import Stage

_ROOMY_HEIGHT = 800
_LONGEST_WAIT_FOR_A_PICTURE_MS = 500
_HINTS = {
    REVIEW: "Esc goes back to Label.",
    INSPECT: "Click a figure or a bar to list its faces, and a face to see why. J and K step through them.",
}


class MainWindow(WindowParts):
    has_started = False

    def __init__(self) -> None:
        super().__init__()
        self.status = StatusBar(self.canvas, self.runner, self.image_list)
        self.panel_queue.add(make_widget_classes)
        add_docks(self)
        self.menus = Menus(self)
        AttributeKeys(self)
        ImportOffer(self)
        ProposerOffers(self)

        self.welcome = FirstStart(self).welcome
        self._preloader = Preloader(self, self.plot_queue.open)
        self._stage = Stage(self.canvas, top=self.welcome, bottom=self.banner)
        self._centre = QStackedWidget()
        # Review's larger least size would widen the window as the panels of another workspace come back.
        self._centre.setMinimumSize(self.canvas.minimumSize())
        self._centre.addWidget(self._stage)
        self.setCentralWidget(self._centre)
        self.toolbar = Toolbar(self)
        self.addToolBar(self.toolbar)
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
        self.workspaces.changed.connect(self._show_centre)
        self.teaching.started.connect(self._show_learning)
        self.runner.set_live_lookup(self.teaching.proposer_for)
        self.canvas.engaged.connect(self.player.pause)
        self.editor.up_unknown.connect(self._ask_which_way_is_up)
        self.editor.face_clicked.connect(self._advance)
        QTimer.singleShot(_LONGEST_WAIT_FOR_A_PICTURE_MS, self, self.finish_starting)

    def finish_starting(self) -> None:
        if not self.has_started:
            self.has_started = True
            self.panel_queue.open()
            self._preloader.start()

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
        self.workspaces.save()
        self._preloader.stop()
        self.session.document.set_project(None)

    def _restore_layout(self) -> None:
        screen = self.screen()
        self.resize(screen.availableSize().boundedTo(self.size().expandedTo(screen.size() * 0.9)))
        if isinstance(geometry := settings().value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.height() < _ROOMY_HEIGHT:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        start_workspaces(self)

    def _show_centre(self) -> None:
        current = self.workspaces.current
        centre = views.review_grid(self) if current == REVIEW else self._stage
        if self._centre.indexOf(centre) < 0:
            self._centre.addWidget(centre)
        self._centre.setCurrentWidget(centre)
        self._stage.set_cards_in_sight(current == LABEL)
        centre.setFocus()
        self.status.set_standing_hint(_HINTS.get(current, ""))

    def _show_learning(self) -> None:
        if self.workspaces.current == LABEL:
            self.docks["learning"].reveal()

    def _show_title(self) -> None:
        image = self.session.images.current
        self.setWindowTitle(f"{image} – Eyeline" if image else "Eyeline")

    def _start_after_picture(self) -> None:
        if not self.has_started and self.session.pictures.current:
            self.canvas.repaint()
            QTimer.singleShot(0, self, self.finish_starting)

    def _ask_which_way_is_up(self, face: Face) -> None:
        if picture := self.session.pictures.current:
            dialog = UpDialog(picture.pixels, face, self)
            dialog.chosen.connect(self.editor.add_clicked)
            self.session.images.current_changed.connect(dialog.reject)
            dialog.open()

    def _advance(self) -> None:
        if self.session.options["advance"]:
            self.navigator.step(1)
