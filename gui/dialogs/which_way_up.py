"""Asks which way is up when the eyes lie one above the other."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QToolButton, QWidget

from eyeline.core import Face, Pixels
from eyeline.core.geometry.warp import upright_crop
from eyeline.core.labelling.clicks import turned_over
from eyeline.gui.widgets.builders import Dialog, column, described, plain_label, row
from eyeline.gui.widgets.theme import to_qimage

_SIDE = 180


class UpDialog(Dialog):
    chosen = Signal(object)

    def __init__(self, pixels: Pixels, face: Face, parent: QWidget) -> None:
        super().__init__(parent, "Which way is up?")
        column(plain_label("Choose the picture in which the face is upright."), options := row(), on=self)
        for number, option in enumerate((face, turned_over(face)), 1):
            side = round(_SIDE * self.devicePixelRatioF())
            crop, _ = upright_crop(pixels, option.centre, 1.4 * option.size, option.roll or 0.0, side, 0)
            button = described(QToolButton(), f"This way up ({number})")
            button.setText(button.accessibleName())
            button.setShortcut(str(number))
            button.setIcon(QPixmap.fromImage(to_qimage(crop)))
            button.setIconSize(QSize(_SIDE, _SIDE))
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.clicked.connect(lambda _=False, option=option: self._choose(option))
            options.addWidget(button)

    def _choose(self, face: Face) -> None:
        self.accept()
        self.chosen.emit(face)
