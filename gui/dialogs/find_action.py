"""Finding any action by a few letters of its name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import NO_MARGINS, Dialog, column, described, plain_label

_SIZE, _FROM_THE_TOP = (660, 420), 70
_LIST_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


class Entry(NamedTuple):
    text: str
    menu: str
    keys: str
    run: Callable[[], object]
    obstacle: str = ""  # why it cannot be used now
    also: str = ""  # other words that find it


def matching(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Those with every word. A key that is typed whole comes first, then names in which the words start."""
    words = query.lower().split()

    def rank(entry: Entry) -> tuple[bool, int, bool]:
        name = entry.text.lower()
        is_its_key = "".join(words) in entry.keys.lower().split(", ") and bool(words)
        return not is_its_key, -sum(f" {word}" in f" {name}" for word in words), bool(entry.obstacle)

    def has_words(entry: Entry) -> bool:
        return all(word in f"{entry.text} {entry.menu} {entry.keys} {entry.also}".lower() for word in words)

    return sorted(filter(has_words, entries), key=rank)


class FindAction(Dialog):
    def __init__(self, entries: Sequence[Entry], parent: QWidget) -> None:
        super().__init__(parent, "Find an action", _SIZE)
        self.setWindowFlags(Qt.WindowType.Popup)
        self.move(parent.mapToGlobal(QPoint((parent.width() - self.width()) // 2, _FROM_THE_TOP)))
        self._entries, self.found = entries, list(entries)
        self.search = described(QLineEdit(placeholderText="What do you want to do?"), "Find an action")
        self.list = described(QTreeWidget(columnCount=3), "Actions")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("Estimate") + 16)
        header.resizeSection(2, self.fontMetrics().horizontalAdvance("Ctrl+Shift+Z, Ctrl+Y") + 16)
        self.note = theme.styled(plain_label(), "quiet")
        frame = theme.styled(QFrame(), "card")
        column(self.search, self.list, self.note, grow=self.list, on=frame)
        column(frame, on=self, margins=NO_MARGINS)

        self.search.textChanged.connect(self._show)
        self.search.returnPressed.connect(self._run)
        self.search.installEventFilter(self)
        self.list.itemClicked.connect(self._run)
        self.list.currentItemChanged.connect(self._explain)
        self._show("")
        self.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _LIST_KEYS
        ):
            QApplication.sendEvent(self.list, event)
            return True
        return False

    @property
    def _chosen(self) -> Entry | None:
        row = self.list.currentIndex().row()
        return self.found[row] if 0 <= row < len(self.found) else None

    def _show(self, query: str) -> None:
        self.list.clear()
        self.found, colours = matching(self._entries, query), theme.colours()
        for entry in self.found:
            item = QTreeWidgetItem(self.list, [entry.text, entry.menu, entry.keys])
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 10))
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setForeground(1, QColor(colours.quiet))
            for place in range(3) if entry.obstacle else ():
                item.setForeground(place, QColor(colours.disabled))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._explain()

    def _explain(self) -> None:
        entry = self._chosen
        self.note.setText((entry.obstacle or "Enter does it. Esc closes.") if entry else "Nothing matches.")

    def _run(self) -> None:
        if (entry := self._chosen) and not entry.obstacle:
            self.accept()
            entry.run()
