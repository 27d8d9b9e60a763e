"""Small builders that keep controls described and users' text plain."""

import html
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, QSize, Qt, QTimer, SignalInstance
from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QWidget,
)

from eyeline.gui.widgets.theme import Role, styled

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout
Margins = tuple[int, int, int, int]  # left, top, right, bottom
NO_MARGINS = (0, 0, 0, 0)
_ROOM_FOR_A_FRAME = 48


class Dialog(QDialog):
    """A titled dialog that is deleted when it closes."""

    def __init__(self, parent: QWidget | None, title: str, size: tuple[int, int] | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setContentsMargins(4, 4, 4, 4)
        self._least_height = size[1] if size else 0
        if size:
            self.resize(*size)

    def fit_height_soon(self, may_shrink: bool = True) -> None:
        """As tall as its content needs, within the screen, once the layouts know of a change."""
        QTimer.singleShot(0, self, lambda: self._fit_height(may_shrink))

    def _fit_height(self, may_shrink: bool) -> None:
        if not (layout := self.layout()) or self.isMaximized():
            return
        for widget in self.findChildren(QScrollArea):
            widget.updateGeometry()
        layout.activate()
        wanted = layout.totalHeightForWidth(self.width()) if layout.hasHeightForWidth() else 0
        room = self.screen().availableGeometry()
        least = self._least_height if may_shrink else self.height()
        height = max(wanted or layout.totalSizeHint().height(), least)
        self.resize(self.width(), min(height, room.height() - _ROOM_FOR_A_FRAME))
        if self.isVisible() and (beyond := self.frameGeometry().bottom() - room.bottom()) > 0:
            self.move(self.x(), self.y() - beyond)


class Soon(QTimer):
    """Makes a call once after a pause, however often it is asked for meanwhile."""

    def __init__(self, parent: QObject, milliseconds: int, call: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(call)

    def ask(self) -> None:
        if not self.isActive():
            self.start()


def described(widget: W, name: str, tip: str = "") -> W:
    """Give a control its accessible name and tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(tip or name))
    return widget


def tooltip(text: str) -> str:
    """Qt would read a file name such as <b>.jpg as markup."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def plain_label(text: str = "", centred: bool = False) -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    if centred:
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label


class Note(QLabel):
    """A label that wraps in a form. There, Qt's own would keep the height that it needs when narrow."""

    def __init__(self, text: str = "", role: Role = "quiet") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        styled(self, role)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.fontMetrics().height())


def browse_button(name: str, clicked: Callable[[], object]) -> QPushButton:
    made = button("Choose…", clicked=clicked, name=name)
    made.setAutoDefault(False)
    return made


def button(
    text: str, tip: str = "", clicked: Callable[[], object] | None = None, name: str = ""
) -> QPushButton:
    """Its accessible name is its text, unless `name` says more."""
    made = described(QPushButton(text), name or text.rstrip("…"), tip)
    if clicked:
        made.clicked.connect(clicked)
    return made


def check_box(text: str, tip: str = "", clicked: Callable[..., object] | None = None) -> QCheckBox:
    made = described(QCheckBox(text), text, tip)
    if clicked:
        made.clicked.connect(clicked)
    return made


def choice(name: str, tip: str = "", items: Iterable[str] = ()) -> QComboBox:
    made = described(QComboBox(), name, tip)
    made.addItems(list(items))
    return made


def keep_keys(*widgets: QWidget) -> None:
    """A click on these leaves the keyboard's focus where it is."""
    for widget in widgets:
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)


def listen(slot: Callable[..., object], *signals: SignalInstance) -> None:
    for signal in signals:
        signal.connect(slot)


def row(
    *parts: Part | None,
    grow: Part | None = None,
    on: QWidget | None = None,
    margins: Margins | None = None,
    spacing: int = -1,
) -> QBoxLayout:
    """Side by side, as the layout of `on`. The part `grow`, or a None among them, takes the spare room."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, on)
    layout.setSpacing(spacing)
    if margins:
        layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def column(
    *parts: Part | None,
    grow: Part | None = None,
    on: QWidget | None = None,
    margins: Margins | None = None,
    spacing: int = -1,
) -> QBoxLayout:
    """As `row`, from the top down."""
    layout = row(*parts, grow=grow, on=on, margins=margins, spacing=spacing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def form(rows: Mapping[str, Part], on: QWidget | None = None) -> QFormLayout:
    layout = QFormLayout(on)
    for label, part in rows.items():
        layout.addRow(label, part)
    return layout


def align_forms(*forms: QLayout | None) -> None:
    """Their fields start at one place, which stays when folded rows are shown."""
    labels = [
        label
        for each in forms
        if isinstance(each, QFormLayout)
        for line in range(each.rowCount())
        if (item := each.itemAt(line, QFormLayout.ItemRole.LabelRole)) and (label := item.widget())
    ]
    for label in labels:
        label.setMinimumWidth(0)
    widest = max(label.sizeHint().width() for label in labels)
    for label in labels:
        label.setMinimumWidth(widest)


def rule() -> QFrame:
    """A line between two parts of a column."""
    line = styled(QFrame(), "rule")
    line.setFixedHeight(1)
    return line


def bold_font() -> QFont:
    font = QFont()
    font.setBold(True)
    return font


def grid(rows: Sequence[Sequence[QWidget]], stretches: Sequence[int], margins: Margins) -> QGridLayout:
    """Equal columns. The first widget of a short row spans more, and `stretches` are the first rows'."""
    layout, columns = QGridLayout(), max(map(len, rows))
    layout.setContentsMargins(*margins)
    layout.setSpacing(4)
    for line, (first, *others) in enumerate(rows):
        layout.addWidget(first, line, 0, 1, columns - len(others))
        for place, widget in enumerate(others, columns - len(others)):
            layout.addWidget(widget, line, place)
    for place in range(columns):
        layout.setColumnStretch(place, 1)
    for line, stretch in enumerate(stretches):
        layout.setRowStretch(line, stretch)
    return layout


def pages(hint: str, content: QLayout, on: QStackedWidget | None = None) -> QStackedWidget:
    """Page 0 shows the hint, for when there is nothing to show, and page 1 the content."""
    stack = on or QStackedWidget()
    stack.addWidget(plain_label(hint, centred=True))
    stack.addWidget(widget_of(content))
    return stack


def widget_of(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class _ScrollArea(QScrollArea):
    def sizeHint(self) -> QSize:
        """All of its content as it is now. Qt's own hint is taken once, and is at most 24 lines."""
        if not (widget := self.widget()):
            return super().sizeHint()
        hint = widget.sizeHint()
        return (
            QSize(hint.width(), widget.heightForWidth(self.width())) if widget.hasHeightForWidth() else hint
        )


def scrolling(widget: QWidget | None = None) -> QScrollArea:
    area = _ScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    if widget:
        area.setWidget(widget)
    return area


def native_keys(text: str) -> str:
    """Write "Ctrl+" in the text. On macOS, Qt gives that role to the Command key."""
    return text.replace("Ctrl+", "Cmd+") if sys.platform == "darwin" else text


def row_of(wide: QWidget, *others: QWidget) -> QBoxLayout:
    """Side by side, with the first taking the spare width."""
    return row(wide, *others, grow=wide)


def message_box(parent: QWidget | None, text: str, more: str = "") -> QMessageBox:
    text = f"{text}\n\n{more}" if more else text
    box = QMessageBox(QMessageBox.Icon.Warning, "Eyeline", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def show_problem(parent: QWidget | None, text: str, details: str = "") -> None:
    box = message_box(parent, text)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.show()


def ask(parent: QWidget, question: str, more: str, yes: str = "Yes", is_final: bool = False) -> bool:
    """For something that cannot be undone, `is_final` makes Cancel the default."""
    box = message_box(parent, question, more)
    agree = box.addButton(yes, QMessageBox.ButtonRole.YesRole)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(cancel if is_final else agree)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


def may_replace(parent: QWidget, reason: str) -> bool:
    return ask(parent, reason, "Replacing it cannot be undone.", "Replace", is_final=True)
