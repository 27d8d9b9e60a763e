"""The rows of the image list: a lazy thumbnail, the name and a status."""

from bisect import bisect_right
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from eyeline.core import EyelineError, Image
from eyeline.core.attributes import values_in_words
from eyeline.core.wording import count_of
from eyeline.gui.services.image_list import ImageList
from eyeline.gui.services.lazy_cache import LazyCache
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import tooltip

ROW_HEIGHT = 46
_THUMBNAIL_PIXELS = 84  # sharp at twice the scale
_THUMBNAILS_KEPT = 1000
_MOST_VALUES = 12

Index = QModelIndex | QPersistentModelIndex


class ImageRows(QAbstractListModel):
    def __init__(self, session: Session, image_list: ImageList) -> None:
        super().__init__(image_list)
        self._session, self._image_list = session, image_list
        self._listed = session.images.listed_indexed
        self._clip_statuses: dict[str, tuple[str, bool]] = {}
        self.thumbnails: LazyCache[Image, QImage] = LazyCache(
            session.tasks, self._load_thumbnail, self._thumbnail_ready, _THUMBNAILS_KEPT
        )
        session.images.all_changed.connect(self.thumbnails.clear)
        image_list.statuses_changed.connect(self._drop_statuses)
        image_list.rows_changed.connect(self._take_rows)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return len(self._listed.starts) - 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.image_at(index.row()).path
        if role == Qt.ItemDataRole.ToolTipRole:
            image = self.image_at(index.row())
            lines = image.path, self.status(image)[0], self._image_list.statuses.marks_of(image).note
            return tooltip("\n".join(filter(None, lines)))
        return None

    def status(self, image: Image) -> tuple[str, bool]:
        """The text, and whether it needs attention."""
        statuses = self._image_list.statuses
        if image.frame is not None and not image.missing and image.id not in statuses.errors:
            return self._clip_status(image)
        marks, count = statuses.marks_of(image), statuses.counts.get(image.id, 0)
        if image.missing:
            return "missing; labels kept", True
        if error := statuses.errors.get(image.id):
            return error.partition(": ")[2] or error, True
        is_unconfirmed = image.id in statuses.unconfirmed
        parts = (
            "unconfirmed" if is_unconfirmed else "",
            "✓ done" if marks.done else "",
            count_of(count, "face") if count or marks.done else "",
            "⚑ flagged" if marks.flagged else "",
            "note" if marks.note else "",
        )
        text = " · ".join(filter(None, parts)) or "not labelled"
        return self._with_values(text, [image]), is_unconfirmed

    def image_at(self, row: int) -> Image:
        """A video takes one row, which stands for its first listed frame."""
        return self._listed.images[self._listed.starts[row]]

    def row_of(self, image: Image | None) -> int | None:
        place = self._listed.places.get(image.id) if image else None
        return None if place is None else bisect_right(self._listed.starts, place) - 1

    def images_in(self, first_row: int, last_row: int) -> list[Image]:
        """The images behind these rows, with every listed frame of a video."""
        starts = self._listed.starts
        return self._listed.images[starts[first_row] : starts[last_row + 1]]

    def _clip_status(self, image: Image) -> tuple[str, bool]:
        if image.path not in self._clip_statuses:
            statuses, row = self._image_list.statuses, self.row_of(image) or 0
            frames = self.images_in(row, row)
            labelled = sum(1 for frame in frames if statuses.counts.get(frame.id))
            problems = ["cut off"] if image.path in statuses.cut_off else []
            if any(frame.id in statuses.unconfirmed for frame in frames):
                problems.append("unconfirmed")
            text = " · ".join([*problems, f"{labelled:,} of {count_of(len(frames), 'frame')} labelled"])
            self._clip_statuses[image.path] = self._with_values(text, frames), bool(problems)
        return self._clip_statuses[image.path]

    def _with_values(self, status: str, images: list[Image]) -> str:
        held = (values for image in images for values in self._image_list.statuses.values_of(image))
        return " · ".join([status, *values_in_words(held)[:_MOST_VALUES]])

    def _drop_statuses(self) -> None:
        self._clip_statuses = {}

    def _take_rows(self) -> None:
        self.beginResetModel()
        self._listed, self._clip_statuses = self._session.images.listed_indexed, {}
        self.endResetModel()

    def _load_thumbnail(self, image: Image) -> QImage:
        assert self._session.document.project
        return theme.to_qimage(self._session.document.project.pixels(image, _THUMBNAIL_PIXELS))

    def _thumbnail_ready(self, image: Image) -> None:
        if isinstance(error := self.thumbnails.peek(image), EyelineError):
            self._image_list.note_unreadable(image, str(error))
        if (row := self.row_of(image)) is not None:
            self.dataChanged.emit(self.index(row), self.index(row))


class RowPainter(QStyledItemDelegate):
    def __init__(self, rows: ImageRows) -> None:
        super().__init__(rows)
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        image, rect, palette = self._rows.image_at(index.row()), option.rect, option.palette
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_selected:
            painter.fillRect(rect, palette.brush(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight))
        side = ROW_HEIGHT - 4
        if not image.missing and isinstance(thumbnail := self._rows.thumbnails.get(image), QImage):
            target = QRectF(0, 0, 0, 0)
            target.setSize(thumbnail.size().scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(QRectF(rect.x() + 2, rect.y() + 2, side, side).center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, thumbnail)
        role = QPalette.ColorRole.HighlightedText if is_selected else QPalette.ColorRole.Text
        ink = palette.color(QPalette.ColorGroup.Active, role)
        status, is_problem = self._rows.status(image)
        faint = QColor(ink.red(), ink.green(), ink.blue(), 170)
        line = QRect(rect.x() + ROW_HEIGHT + 4, rect.y() + 4, rect.width() - ROW_HEIGHT - 6, side // 2 - 2)
        for text, colour, cut in (
            (image.path, ink, Qt.TextElideMode.ElideMiddle),
            (status, QColor(theme.colours().problem) if is_problem else faint, Qt.TextElideMode.ElideRight),
        ):
            painter.setPen(colour)
            elided = option.fontMetrics.elidedText(text, cut, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, elided)
            line.translate(0, line.height())
        painter.restore()
