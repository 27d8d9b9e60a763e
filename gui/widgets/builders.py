"""Small builders that keep controls described and users' text plain."""

import html
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMessageBox, QWidget

W = TypeVar("W", bound=QWidget)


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


def row_of(wide: QWidget, *others: QWidget) -> QHBoxLayout:
    """Side by side, with the first taking the spare width."""
    row = QHBoxLayout()
    row.addWidget(wide, 1)
    for widget in others:
        row.addWidget(widget)
    return row


def message_box(parent: QWidget | None, text: str, more: str = "") -> QMessageBox:
    box = QMessageBox(
        QMessageBox.Icon.Warning, "Eyeline", "\n\n".join(filter(None, (text, more))), parent=parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def show_problem(parent: QWidget | None, text: str, details: str = "") -> None:
    box = message_box(parent, text)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.show()
