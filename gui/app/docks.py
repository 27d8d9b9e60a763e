"""The table of docks. A panel is built when it is first seen, which keeps start-up quick."""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QTabBar, QWidget

if TYPE_CHECKING:
    from eyeline.gui.app.window import MainWindow

LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea
_LEAST_WIDTHS = {LEFT: 200, RIGHT: 260}
_FIRST_SIZES = {LEFT: 230, RIGHT: 280, BOTTOM: 250}


class Panel(NamedTuple):
    """`widget` names a class that takes the main window. Panels in one area share it as tabs."""

    name: str
    title: str
    area: Qt.DockWidgetArea
    widget: str


PANELS = (
    Panel("images", "Images", LEFT, "eyeline.gui.panels.images:ImagesPanel"),
    Panel("face", "Face", RIGHT, "eyeline.gui.panels.face:FacePanel"),
    Panel("pose", "Pose", RIGHT, "eyeline.gui.panels.pose:PosePanel"),
    Panel("layers", "Layers", RIGHT, "eyeline.gui.panels.layers:LayersPanel"),
    Panel("view", "View", RIGHT, "eyeline.gui.panels.view:ViewPanel"),
    Panel("sweep", "Sweep", BOTTOM, "eyeline.gui.explain.sweep_panel:SweepPanel"),
    Panel("tree", "Tree", BOTTOM, "eyeline.gui.explain.tree_panel:TreePanel"),
    Panel("errors", "Errors", BOTTOM, "eyeline.gui.inspection.panel:ErrorsPanel"),
    Panel("timeline", "Timeline", BOTTOM, "eyeline.gui.panels.timeline:TimelinePanel"),
)


class Dock(QDockWidget):
    def __init__(self, panel: Panel, window: "MainWindow") -> None:
        super().__init__(panel.title, window)
        self.setObjectName(panel.name)
        self._panel, self._window = panel, window
        self._content: QWidget | None = None
        self._is_seen = False
        self.setWidget(QWidget())
        self.setMinimumWidth(_LEAST_WIDTHS.get(panel.area, 0))
        self.visibilityChanged.connect(self._note_visibility)
        window.started.connect(self._build_soon)

    def content(self) -> QWidget:
        if self._content is None:
            self._content = pkgutil.resolve_name(self._panel.widget)(self._window)
            placeholder = self.widget()
            self.setWidget(self._content)
            if placeholder:
                placeholder.deleteLater()
        return self._content

    def reveal(self) -> QWidget:
        """Bring the panel to the front, and return it."""
        self.show()
        self.raise_()
        return self.content()

    def _note_visibility(self, is_seen: bool) -> None:
        self._is_seen = is_seen
        self._build_soon()

    def _build_soon(self) -> None:
        if self._is_seen and self._window.has_started and self._content is None:
            QTimer.singleShot(0, self, self.content)


def arrange(window: "MainWindow") -> None:
    """The layout of a first start."""
    window.setCorner(Qt.Corner.BottomRightCorner, RIGHT)
    for area, size in _FIRST_SIZES.items():
        docks = [window.docks[panel.name] for panel in PANELS if panel.area == area]
        for dock in docks:
            dock.setFloating(False)
            window.addDockWidget(area, dock)
            dock.show()
            if dock is not docks[0]:
                window.tabifyDockWidget(docks[0], dock)
        if docks:
            docks[0].raise_()
            direction = Qt.Orientation.Vertical if area == BOTTOM else Qt.Orientation.Horizontal
            window.resizeDocks(docks[:1], [size], direction)
    hide_spare_tab_bars(window)


def hide_spare_tab_bars(window: "MainWindow") -> None:
    """Qt leaves the bars of earlier layouts showing through the docks. It brings back those it needs."""
    for bar in window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        bar.hide()
