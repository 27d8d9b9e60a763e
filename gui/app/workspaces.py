"""Label, Review and Inspect: where the panels lie in each, and the layouts that the user makes of them."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QTabBar

from eyeline.gui.state.settings import recall_list, settings
from eyeline.gui.widgets.lazy_dock import LazyDock

LABEL, REVIEW, INSPECT = "label", "review", "inspect"
LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea
_SMALL_WINDOW = 1366, 768
_ROOMY, _LEAST = 240, 1  # heights; Qt raises the second to what the panel needs


class Group(NamedTuple):
    """Panels that share an area as tabs. `spare` ones stay closed until they are asked for."""

    area: Qt.DockWidgetArea
    size: int  # in a small window; it grows with a larger one
    shown: tuple[str, ...]
    spare: tuple[str, ...] = ()


_ABOUT_THE_FACE = "face", "pose", "layers", "view"
LAYOUTS = {
    LABEL: (
        Group(LEFT, 192, ("images", "learning")),
        Group(RIGHT, 236, _ABOUT_THE_FACE),
        Group(BOTTOM, _LEAST, ("timeline",), ("sweep", "tree")),
    ),
    REVIEW: (),
    INSPECT: (
        Group(LEFT, 700, ("errors",)),
        Group(RIGHT, 276, ("faces",), ("images", *_ABOUT_THE_FACE)),
        Group(BOTTOM, 256, ("sweep", "tree", "timeline")),
    ),
}


def panels_of(workspace: str) -> list[str]:
    return [name for group in LAYOUTS[workspace] for name in (*group.shown, *group.spare)]


class _Aside(NamedTuple):
    """Panels that are out of the way for a while, and the layout that brings them back."""

    panels: Collection[str]
    layout: QByteArray


class Workspaces(QObject):
    changed = Signal()  # `current`, or which panels are set aside
    current = LABEL

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._docks: Mapping[str, LazyDock] = {}
        self._has_content: Mapping[str, Callable[[], object]] = {}
        self._had_content: dict[str, bool] = {}
        self._closed = set(recall_list("layouts/closed"))  # such as "label/timeline"
        self._aside: _Aside | None = None

    def start(self, docks: Mapping[str, LazyDock], has_content: Mapping[str, Callable[[], object]]) -> None:
        """A panel that is named in `has_content` takes room only while that is true."""
        self._docks, self._has_content = docks, has_content
        for name, dock in docks.items():
            dock.wanted.connect(partial(self._make_room, name))
            dock.closed.connect(partial(self._note_closed, name))
            dock.toggleViewAction().triggered.connect(lambda on, dock=dock: dock.reveal() if on else None)
        self._enter()

    def show(self, workspace: str) -> None:
        if workspace != self.current:
            self.save()
            self.current = workspace
            self._enter()

    def save(self) -> None:
        stored, layout = settings(), self._aside.layout if self._aside else self._window.saveState()
        stored.setValue(f"layouts/{self.current}", layout)
        stored.setValue("layouts/closed", sorted(self._closed))

    def reset(self) -> None:
        settings().remove(f"layouts/{self.current}")
        self._closed -= {self._key(name) for name in self._docks}
        self._enter()

    def follow_content(self) -> None:
        for name, has_content in self._has_content.items():
            has = bool(has_content())
            if has != self._had_content.get(name) and not self._aside:
                self._had_content[name] = has
                is_offered = any(name in group.shown for group in LAYOUTS[self.current])
                if is_offered or not has:
                    self._docks[name].setVisible(has and self._key(name) not in self._closed)

    def fold_or_unfold(self, panel: str) -> None:
        """A bottom panel, between its least height and a roomy one."""
        dock = self._docks[panel]
        is_roomy = panel in panels_of(self.current) and dock.isVisible() and dock.height() > _ROOMY // 2
        dock.reveal()
        self._window.resizeDocks([dock], [_LEAST if is_roomy else _ROOMY], Qt.Orientation.Vertical)

    # Setting panels aside

    def toggle_panels(self) -> None:
        everything = tuple(self._docks)
        self._set_aside(() if self._aside and self._aside.panels == everything else everything)

    @property
    def are_plots_enlarged(self) -> bool:
        return bool(self._aside and "errors" not in self._aside.panels)

    def enlarge_plots(self, is_enlarged: bool) -> None:
        """They take the room of the panels under them."""
        if is_enlarged != self.are_plots_enlarged:
            self._set_aside(())
            below = [n for n, dock in self._docks.items() if self._window.dockWidgetArea(dock) == BOTTOM]
            self._set_aside([name for name in below if name != "errors" and is_enlarged])

    def _set_aside(self, panels: Collection[str]) -> None:
        aside, self._aside = self._aside, None
        if aside:
            self._restore(aside.layout)
            self.follow_content()
        if panels:
            self._aside = _Aside(panels, self._window.saveState())
            for name in panels:
                self._docks[name].hide()
        self.changed.emit()

    # Layouts

    def _enter(self) -> None:
        self._aside, self._had_content = None, {}
        here, layout = panels_of(self.current), settings().value(f"layouts/{self.current}")
        for name, dock in self._docks.items():
            dock.toggleViewAction().setVisible(name in here)
            if name not in here:
                dock.hide()
        if not (isinstance(layout, QByteArray) and self._restore(layout)):
            self._arrange()
        self.follow_content()
        self.changed.emit()

    def _restore(self, layout: QByteArray) -> bool:
        # Qt makes new tab bars, and the present ones would show through the docks until they are deleted.
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            bar.hide()
        return self._window.restoreState(layout)

    def _arrange(self) -> None:
        window, is_inspecting = self._window, self.current == INSPECT
        window.setCorner(Qt.Corner.BottomLeftCorner, BOTTOM)
        window.setCorner(Qt.Corner.BottomRightCorner, BOTTOM if is_inspecting else RIGHT)
        for dock in self._docks.values():
            dock.setFloating(False)
            window.removeDockWidget(dock)
        for area, _, shown, spare in LAYOUTS[self.current]:
            first = self._docks[shown[0]]
            window.addDockWidget(area, first)
            for name in (*shown[1:], *spare):
                window.tabifyDockWidget(first, self._docks[name])
            for name in shown:
                self._docks[name].setVisible(bool(self._has_content.get(name, lambda: True)()))
            first.raise_()
        for area, size, shown, spare in LAYOUTS[self.current]:
            is_height = area == BOTTOM
            scale = window.size().toTuple()[is_height] / _SMALL_WINDOW[is_height]
            direction = Qt.Orientation.Vertical if is_height else Qt.Orientation.Horizontal
            docks = [self._docks[name] for name in (*shown, *spare)]
            window.resizeDocks(docks, [round(size * max(scale, 1))] * len(docks), direction)

    def _make_room(self, panel: str) -> None:
        if panel not in panels_of(self.current):
            self.show(LABEL if panel in panels_of(LABEL) else INSPECT)
        elif self._aside and panel in self._aside.panels:
            self._set_aside(())
        self._closed.discard(self._key(panel))
        dock = self._docks[panel]
        if dock.isHidden() and any(x.area == BOTTOM and panel in x.spare for x in LAYOUTS[self.current]):
            dock.show()
            self._window.resizeDocks([dock], [_ROOMY], Qt.Orientation.Vertical)

    def _note_closed(self, panel: str) -> None:
        self._closed.add(self._key(panel))

    def _key(self, panel: str) -> str:
        return f"{self.current}/{panel}"
