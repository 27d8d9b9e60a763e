"""The toolbar: the three workspaces, the common actions of the current one, and the way to any other."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QKeySequence, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from eyeline.gui.app import views
from eyeline.gui.app.actions import ACTIONS, TOOLBARS
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.workspaces import INSPECT, LAYOUTS
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.lazy_dock import LazyWidget

_ICON_SIZE = QSize(18, 18)


class Toolbar(QToolBar):
    def __init__(self, window: WindowParts) -> None:
        super().__init__("Toolbar", movable=False, iconSize=_ICON_SIZE)
        self.setObjectName("toolbar")
        self._window, self._shown = window, ""
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        blank = QPixmap(_ICON_SIZE)
        blank.fill(Qt.GlobalColor.transparent)
        for action in (action for action in ACTIONS if action.icon):
            window.commands[action.name].setIcon(QIcon(blank))  # holds the place until the icons load
        for name in LAYOUTS:
            self.addAction(window.commands[name])
            theme.styled(self._name_button(name, name.capitalize()), "segment")
        self._first_own = len(self.actions())
        self._scoring = LazyWidget(lambda: views.scoring_bar(window), window.plot_queue)
        self._scoring_entry, self._gap = self.addWidget(self._scoring), self.addWidget(gap := QWidget())
        for widget in (self._scoring, gap):
            widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addAction(find := window.commands["find"])
        self._name_button("find", f"Find  {find.shortcut().toString(QKeySequence.SequenceFormat.NativeText)}")
        window.workspaces.changed.connect(self._show)
        self._show()
        window.plot_queue.add(self._set_icons)

    def _show(self) -> None:
        current = self._window.workspaces.current
        if current == self._shown:
            return
        self._shown, entries = current, self.actions()
        for entry in entries[self._first_own : entries.index(self._scoring_entry)]:
            self.removeAction(entry)
            if entry.isSeparator():
                entry.deleteLater()
        for group in TOOLBARS[current]:
            self.insertSeparator(self._scoring_entry)
            for name, word in group.items():
                self.insertAction(self._scoring_entry, self._window.commands[name])
                self._name_button(name, word)
        self._scoring_entry.setVisible(current == INSPECT)
        self._gap.setVisible(current != INSPECT)
        if current == INSPECT:
            self._scoring.build_soon()

    def _name_button(self, name: str, word: str) -> QWidget:
        command = self._window.commands[name]
        command.setIconText(word)
        button = self.widgetForAction(command)
        button.setAccessibleName(command.text())
        return button

    def _set_icons(self) -> None:
        for action in (action for action in ACTIONS if action.icon):
            self._window.commands[action.name].setIcon(theme.icon(action.icon))
