"""The keys that set attributes. The window's own keys always come first."""

from functools import partial
from string import ascii_uppercase, digits

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from eyeline.core import Attribute
from eyeline.gui.app.parts import WindowParts

_OFFERED = (
    *digits[1:],
    "0",
    *ascii_uppercase,
    *(f"Shift+{letter}" for letter in ascii_uppercase),
    *(f"F{number}" for number in range(2, 10)),
)


def free_keys(window: WindowParts) -> list[str]:
    taken = {key.toString() for action in window.commands.values() for key in action.shortcuts()}
    return [key for key in _OFFERED if key not in taken]


def keyed_attributes(window: WindowParts) -> dict[str, Attribute]:
    """By key. One that came with a file and is not free does nothing."""
    wanted = {QKeySequence(x.shortcut).toString(): x for x in reversed(window.attributes.all) if x.shortcut}
    return {key: wanted[key] for key in free_keys(window) if key in wanted}


class AttributeKeys(QObject):
    def __init__(self, window: WindowParts) -> None:
        super().__init__(window)
        self._window = window
        self._actions: list[QAction] = []
        window.attributes.redefined.connect(self._bind)

    def _bind(self) -> None:
        for action in self._actions:
            self._window.removeAction(action)
            action.deleteLater()
        self._actions = []
        for key, attribute in keyed_attributes(self._window).items():
            self._actions.append(action := QAction(self, shortcut=QKeySequence(key), autoRepeat=False))
            action.triggered.connect(partial(self._press, attribute))
        self._window.addActions(self._actions)

    def _press(self, attribute: Attribute) -> None:
        if not self._window.canvas.isVisible():
            return
        self._window.canvas.cancel_drag()
        self._window.player.pause()
        if attribute.is_typed:
            self._window.docks["face"].reveal()
        self._window.attributes.press(attribute)
