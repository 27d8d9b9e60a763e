"""The choices of random_actions.py. Events enter by Qt's windows, so keys, menus and modality all apply."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QGraphicsView,
    QLineEdit,
    QMenu,
    QProgressDialog,
    QPushButton,
    QSplitterHandle,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from eyeline.gui.app.actions import ACTIONS
from eyeline.gui.app.window import MainWindow

Event = tuple[str, Callable[[], object]]  # what to call it in the log, and how to send it
Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier

# No text or key has a slash or a tilde, so a path that is typed stays in the scratch folder.
WORDS = "", "Ada", "Ada, Bo", "0", "2", "-1", "0.5", "nan", "40", "size>40", "split=test", "<b>É&", "a b", "("
KEYS = [key for action in ACTIONS for key in action.keys if key != "/"]
CONTROL_KEYS = "Return", "Tab", "Space", "Up", "Down", "Left", "Right", "Del", "End", "Ctrl+A", "Ctrl+Z"
MODIFIERS = *[Modifier.NoModifier] * 7, Modifier.ShiftModifier, Modifier.ControlModifier, Modifier.AltModifier
CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox),
    *(QGraphicsView, QLineEdit, QSplitterHandle, QTabBar),
)


class RandomUser:
    def __init__(self, window: MainWindow, random: Random, met: Counter[str]) -> None:
        self._window, self._random, self._met = window, random, met

    def step(self) -> Iterator[Event]:
        window, random = self._window, self._random
        dialogs = [w for w in window.findChildren(QDialog) if w.isVisible()]
        for field in (field for dialog in dialogs for field in dialog.findChildren(QLineEdit)):
            if os.sep in field.text():  # cut short, it would name another folder
                field.setReadOnly(True)
        modal = QApplication.activeModalWidget()
        if popup := QApplication.activePopupWidget():
            return self._in_popup(popup)
        if dialog := modal or (dialogs[-1] if dialogs and random.random() < 0.8 else None):
            return self._in_dialog(dialog)
        self._met[f"workspace: {window.workspaces.current}"] += 1
        moves: dict[Callable[[], Iterator[Event]], int] = {
            self._menu: 5,
            self._context_menu: 3,
            lambda: self._use(self._control_in(window)): 8,
            lambda: self._key(window, random.choice(KEYS)): 4,
            self._key_on_picture: 5,
            self._on_picture: 5 if window.canvas.isVisible() else 0,
            lambda: self._key(window, f"Ctrl+{random.choice('1123')}"): 1,
            lambda: self._key(window, random.choice(("Ctrl+Z", "Ctrl+Y", "A", "D", "D"))): 2,
        }
        return random.choices(list(moves), list(moves.values()))[0]()

    def _in_popup(self, popup: QWidget) -> Iterator[Event]:
        actions = [a for a in popup.actions() if a.isEnabled() and a.text()]
        if self._random.random() < (0.05 if actions or not isinstance(popup, QMenu) else 0.3):
            yield from self._key(popup, "Esc")
        elif isinstance(popup, QMenu) and actions:
            action: QAction = self._random.choice(actions)
            yield from self._click(popup, popup.actionGeometry(action).center(), name=action.text())
        elif isinstance(popup, QMenu) or popup.findChildren(QAbstractButton):
            yield from self._use(self._control_in(popup))
        else:
            for key in ("Home", *["Down"] * self._random.randrange(8), "Return"):
                yield from self._key(popup, key)

    def _in_dialog(self, dialog: QWidget) -> Iterator[Event]:
        self._met[f"dialog: {dialog.windowTitle().partition(':')[0]}"] += 1
        chance = self._random.random()
        if chance < (0.08 if dialog.findChildren(QAbstractButton) else 0.5):
            yield from self._key(dialog, "Esc")
        elif isinstance(dialog, QProgressDialog):
            yield from [("", lambda: None)] * 10
        elif chance < 0.2 and (default := [b for b in dialog.findChildren(QPushButton) if b.isDefault()]):
            yield from self._use(default[0] if _may_use(default[0], dialog) else dialog)
        elif chance < 0.3:
            yield from self._key(dialog, self._random.choice(CONTROL_KEYS))
        else:
            yield from self._use(self._control_in(dialog))

    def _menu(self) -> Iterator[Event]:
        bar = self._window.menuBar()
        sizes = [sum(each.menu.startswith(title.text()) for each in ACTIONS) for title in bar.actions()]
        [action] = self._random.choices(bar.actions(), sizes)
        return self._click(bar, bar.actionGeometry(action).center(), name=action.text())

    def _context_menu(self) -> Iterator[Event]:
        views = [*self._window.findChildren(QAbstractItemView), self._window.canvas]
        view = self._random.choice([view for view in views if _may_use(view, self._window)] or [self._window])
        return self._click(view, self._place_in(view), Button.RightButton)

    def _key_on_picture(self) -> Iterator[Event]:
        if centre := self._window.centralWidget().focusWidget():
            yield "", centre.setFocus
        yield from self._key(self._window, self._random.choice(KEYS))

    def _on_picture(self) -> Iterator[Event]:
        """Often on an eye, which a random place would seldom hit."""
        canvas = self._window.canvas
        eyes = [eye for face in canvas.scene.faces.values() for eye in face.visible_eyes or ()]
        at = canvas.viewport.to_widget(self._random.choice(eyes)).toPoint() if eyes else None
        is_on_eye = at is not None and canvas.rect().contains(at) and self._random.random() < 0.5
        yield from self._use(canvas, at if is_on_eye else None)
        if not is_on_eye and canvas.editor.first_eye and not QApplication.activePopupWidget():
            yield from self._click(canvas, self._place_in(canvas))

    def _control_in(self, top: QWidget) -> QWidget:
        """Qt's controls, and our own widgets that take the mouse."""
        controls = [
            widget
            for widget in top.findChildren(QWidget)
            if isinstance(widget, CONTROLS) or type(widget).mousePressEvent is not QWidget.mousePressEvent
            if _may_use(widget, top)
        ]
        return self._random.choice(controls or [top])

    def _place_in(self, widget: QWidget) -> QPoint:
        """Rows start at the top, so that is chosen more often."""
        room, random = widget.visibleRegion().boundingRect(), self._random
        down = random.random() ** (2 if isinstance(widget, QAbstractItemView) else 1)
        return room.topLeft() + QPoint(int(random.random() * room.width()), int(down * room.height()))

    def _use(self, widget: QWidget, at: QPoint | None = None) -> Iterator[Event]:
        random, at = self._random, self._place_in(widget) if at is None else at
        if isinstance(widget, QAbstractButton):
            yield from self._click(widget, QPoint(10, widget.height() // 2))
        elif isinstance(widget, QComboBox):
            yield from self._click(widget, QPoint(widget.width() - 8, widget.height() // 2))
        elif isinstance(widget, QLineEdit | QAbstractSpinBox):
            top = widget.window()
            yield from self._click(widget, at)
            for key in ("Ctrl+A", "Backspace") if isValid(widget) and widget.hasFocus() else ():
                yield from self._key(top, key)
            word = random.choice(WORDS)
            yield f"type {word!r}", partial(_type, widget, word)
            yield from self._key(top, random.choice(("Return", "Tab")))
        elif (chance := random.random()) < 0.4:
            yield from self._click(widget, at, keys=random.choice(MODIFIERS))
            if chance < 0.1 and isValid(widget):
                yield from self._key(widget.window(), random.choice(CONTROL_KEYS))
        elif chance < 0.55:
            yield from self._click(widget, at, Button.RightButton)
        elif chance < 0.62:
            yield f"double-click {_name(widget)}", _mouse(QTest.mouseDClick, widget, at)
        elif chance < 0.72:
            yield f"wheel on {_name(widget)}", partial(_wheel, widget, at, random.choice((-360, 120, 360)))
        else:
            yield from self._drag(widget, at)

    def _drag(self, widget: QWidget, start: QPoint) -> Iterator[Event]:
        """Now and then a key is pressed on the way."""
        random, top = self._random, widget.window()
        end, keys = start + QPoint(random.randint(-90, 90), random.randint(-90, 90)), random.choice(MODIFIERS)
        moves = [partial(_move, top, widget.mapTo(top, at)) for at in ((start + end) / 2, end)]
        release = _mouse(QTest.mouseRelease, widget, end, keys=keys)
        yield f"drag on {_name(widget)}", _mouse(QTest.mousePress, widget, start, keys=keys)
        yield from (("", move) for move in moves)
        if random.random() < 0.15:
            yield from self._key(top, random.choice(KEYS))
        yield "release", release

    def _click(
        self,
        widget: QWidget,
        at: QPoint,
        button: Button = Button.LeftButton,
        keys: Modifier = Modifier.NoModifier,
        name: str = "",
    ) -> Iterator[Event]:
        top, text = widget.window(), f"{'click' if button == Button.LeftButton else 'right-click'} "
        text, click = text + (name or _name(widget)), _mouse(QTest.mouseClick, widget, at, button, keys)
        move = partial(_move, top, widget.mapTo(top, at))
        yield from self._activate(top)
        yield "", move
        yield text, click

    def _key(self, top: QWidget, key: str) -> Iterator[Event]:
        def send() -> None:
            if _is_up(top):
                combination = QKeySequence(key)[0]
                QTest.keyClick(top.windowHandle(), combination.key(), combination.keyboardModifiers())

        yield from self._activate(top)
        yield key, send

    def _activate(self, top: QWidget) -> Iterator[Event]:
        """As a window manager would."""
        is_blocked = QApplication.activePopupWidget() or QApplication.activeModalWidget() not in (None, top)
        if _is_up(top) and not (is_blocked or top.isActiveWindow()):
            yield "", top.activateWindow


def _name(widget: QWidget) -> str:
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return text or widget.accessibleName() or type(widget).__name__


def _may_use(widget: QWidget, top: QWidget) -> bool:
    is_shown = widget.isVisible() and widget.window() is top and not widget.visibleRegion().isEmpty()
    return is_shown and widget.isEnabled() and _name(widget) != "Download"


def _is_up(widget: QWidget) -> bool:
    return isValid(widget) and widget.isVisible()


def _mouse(
    send: Callable[..., None],
    widget: QWidget,
    at: QPoint,
    button: Button = Button.LeftButton,
    keys: Modifier = Modifier.NoModifier,
) -> Callable[[], object]:
    top = widget.window()
    at = widget.mapTo(top, at)
    return lambda: _is_up(top) and send(top.windowHandle(), button, keys, _within(top, at))


def _within(top: QWidget, at: QPoint) -> QPoint:
    """QTest warns of a place outside the window, and takes (0, 0) for its centre."""
    size = top.windowHandle().size()
    return QPoint(min(max(at.x(), 1), size.width() - 1), min(max(at.y(), 1), size.height() - 1))


def _move(top: QWidget, at: QPoint) -> None:
    if _is_up(top):
        QTest.mouseMove(top.windowHandle(), _within(top, at))


def _type(field: QWidget, word: str) -> None:
    if _is_up(field) and field.hasFocus():
        for letter in word:
            QTest.sendKeyEvent(QTest.KeyAction.Click, field, Qt.Key.Key_unknown, letter, Modifier.NoModifier)


def _wheel(widget: QWidget, at: QPoint, angle: int) -> None:
    if _is_up(widget):
        place, target = QPointF(widget.mapToGlobal(at)), widget.childAt(at) or widget
        rest = Button.NoButton, Modifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
        event = QWheelEvent(target.mapFromGlobal(place), place, QPoint(), QPoint(0, angle), *rest)
        QApplication.sendEvent(target, event)
