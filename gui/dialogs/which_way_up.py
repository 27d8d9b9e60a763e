"""Asks which way is up when the eyes lie one above the other."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QGridLayout, QToolButton, QWidget

from eyeline.core.face import Face
from eyeline.core.geometry.pixels import Pixels
from eyeline.core.geometry.warp import upright_crop
from eyeline.core.labelling.clicks import turned_over
from eyeline.gui.widgets.builders import described, plain_label
from eyeline.gui.widgets.theme import to_qimage

_SIDE = 180


class UpDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, pixels: Pixels, face: Face, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Which way is up?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        layout = QGridLayout(self)
        layout.addWidget(plain_label("Choose the picture in which the face is upright."), 0, 0, 1, 2)
        for column, option in enumerate((face, turned_over(face))):
            side = round(_SIDE * self.devicePixelRatioF())
            crop, _ = upright_crop(pixels, option.centre, 1.4 * option.size, option.roll or 0.0, side, 0)
            button = described(QToolButton(), f"This way up ({column + 1})")
            button.setText(button.accessibleName())
            button.setShortcut(str(column + 1))
            button.setIcon(QPixmap.fromImage(to_qimage(crop)))
            button.setIconSize(QSize(_SIDE, _SIDE))
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.clicked.connect(lambda _=False, option=option: self._choose(option))
            layout.addWidget(button, 1, column)

    def _choose(self, face: Face) -> None:
        self.accept()
        self.chosen.emit(face)
