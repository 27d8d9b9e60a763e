"""Narrowing a dialog's work to what the image list shows, and by a filter."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from eyeline.core import Image
from eyeline.core.wording import count_of
from eyeline.gui.state.images import Images
from eyeline.gui.widgets.builders import NO_MARGINS, check_box, described, row


def filter_field() -> QLineEdit:
    field = QLineEdit(placeholderText="Such as split=test, size>40", clearButtonEnabled=True)
    return described(field, "Filter", "Only the images and faces that pass, as with --where")


class ImageScope(QWidget):
    changed = Signal()

    def __init__(self, images: Images) -> None:
        super().__init__()
        self._images = images
        self.filter = filter_field()
        self.only_listed = check_box("Listed images", "Only what the Images panel shows", self.changed.emit)
        row(self.filter, self.only_listed, grow=self.filter, on=self, margins=NO_MARGINS)
        self.filter.editingFinished.connect(self.changed)
        images.listed_changed.connect(self._count)
        self._count()

    @property
    def images(self) -> list[Image] | None:
        """None for all."""
        return self._images.listed if self.only_listed.isChecked() else None

    @property
    def where(self) -> str | None:
        return self.filter.text().strip() or None

    def _count(self) -> None:
        self.only_listed.setEnabled(bool(self._images.listed) or self.only_listed.isChecked())
        self.only_listed.setText(f"Only the {count_of(len(self._images.listed), 'listed image')}")
