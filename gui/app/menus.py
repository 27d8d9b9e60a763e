"""Turns the action table into menus and shortcuts, and keeps their state current."""

from itertools import groupby

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from eyeline.gui.app import views
from eyeline.gui.app.action import Action
from eyeline.gui.app.actions import ACTIONS, CONTEXT_MENU, MENUS
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import listen


class Menus(QObject):
    def __init__(self, window: WindowParts) -> None:
        super().__init__(window)
        self._window = window
        self.actions = window.commands
        self.actions.update({action.name: self._create(action) for action in ACTIONS})
        self._recent = QMenu("Open recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        for title in MENUS:
            self._add_menu(title)
        session = window.session
        listen(self.refresh, session.selection.changed, session.edits.written, session.options.changed)
        listen(
            self.refresh, window.editor.first_eye_changed, window.runner.progressed, window.teaching.changed
        )
        window.player.clip_changed.connect(self.refresh)
        own = [self.actions[name] for name in CONTEXT_MENU]
        window.canvas.menu_requested.connect(lambda at: views.show_canvas_menu(window, own, at))
        session.many.menu_requested.connect(lambda request: views.show_many_menu(window, request))
        window.workspaces.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for action in ACTIONS:
            self.actions[action.name].setEnabled(not action.obstacle(self._window))
            if action.checked:
                self.actions[action.name].setChecked(bool(action.checked(self._window)))
        history = self._window.session.edits.history
        for name, steps in (("undo", history.undoable), ("redo", history.redoable)):
            self.actions[name].setText(f"{name.capitalize()} {steps[-1].title if steps else ''}".strip())

    def _create(self, action: Action) -> QAction:
        created = QAction(action.text, self, checkable=action.checked is not None, autoRepeat=action.repeats)
        created.setShortcuts([QKeySequence(key) for key in action.keys])
        created.setToolTip(f"{action.text} ({action.key_text})" if action.keys else action.text)
        created.setIconVisibleInMenu(False)
        created.triggered.connect(lambda: self._trigger(action))
        if action.on_canvas:
            created.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self._window.canvas.addAction(created)
        else:
            self._window.addAction(created)
        return created

    def _trigger(self, action: Action) -> None:
        self._window.canvas.cancel_drag()
        if action.name != "play" and not action.menu.startswith("View"):
            self._window.player.pause()
        action.run(self._window)
        self.refresh()

    def _add_menu(self, title: str) -> None:
        actions = [action for action in ACTIONS if action.menu.split()[0] == title and action.in_menu]
        menu = self._window.menuBar().addMenu(title)
        for group, members in groupby(actions, lambda action: action.menu):
            menu.addSeparator()
            if group == "View 9":
                menu.addActions([dock.toggleViewAction() for dock in self._window.docks.values()])
            menu.addActions([self.actions[action.name] for action in members])
            if group == "File":
                menu.addMenu(self._recent)

    def _list_recent(self) -> None:
        self._recent.clear()
        for root in settings.recent_projects():
            entry = self._recent.addAction(str(root).replace("&", "&&"))
            entry.triggered.connect(lambda _=False, root=root: self._window.opener.open([root]))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing opened yet").setEnabled(False)
