"""The turned crops: one large, and all of them as a filmstrip."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.wording import count_of
from eyeline.gui.canvas.drawing import stroke
from eyeline.gui.explain.crop_strip import Strip
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described

RUN, HIT, MISS = theme.ESTIMATE, theme.PROPOSAL, theme.IGNORED


def colour_at(verdict: Verdict, index: int) -> str:
    return RUN if index in verdict.run else HIT if verdict.hits[index] else MISS


def describe_angle(verdict: Verdict, index: int) -> str:
    outcome = "hit, in the run" if index in verdict.run else "hit" if verdict.hits[index] else "miss"
    return f"{verdict.roll_at(index):+.1f}°: {outcome}"


def _paint_crop(painter: QPainter, area: QRectF, verdict: Verdict, index: int, width: float) -> None:
    angle, _, box = verdict.looks[index]
    pixels = verdict.crop.turned(angle)
    painter.drawImage(area, theme.to_qimage(pixels))
    if box:
        zoom = area.width() / len(pixels)
        x, y, side = (box[0] + 0.5) * zoom, (box[1] + 0.5) * zoom, box[2] * zoom
        path = QPainterPath()
        path.addRect(area.left() + x - side / 2, area.top() + y - side / 2, side, side)
        stroke(painter, path, colour_at(verdict, index), width)


class CropView(QWidget):
    """A square as tall as its row."""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Turned crop", "The crop at the scrubber's angle, with the detector's box on a hit")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.verdict: Verdict | None = None
        self.index = 0

    def show_angle(self, verdict: Verdict, index: int) -> None:
        self.verdict, self.index = verdict, index
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(self.height(), self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.verdict:
            side = min(self.width(), self.height())
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                _paint_crop(painter, QRectF(0, 0, side, side), self.verdict, self.index, 2)


class Filmstrip(Strip):
    def __init__(self) -> None:
        tip = "The crop at each angle: ✓ is a hit, in orange if it is in the chosen run, and ✗ a miss"
        super().__init__("Filmstrip", tip, 28, self._paint)
        self._verdict: Verdict | None = None
        self.setMinimumHeight(48)
        self.setMaximumHeight(110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def show_verdict(self, verdict: Verdict) -> None:
        self._verdict = verdict
        counts = (count_of(look.raw, "raw detection") for look in verdict.looks)
        self.fill([f"{describe_angle(verdict, index)}, {count}" for index, count in enumerate(counts)])

    def _paint(self, painter: QPainter, cell: QRectF, index: int) -> None:
        if not (verdict := self._verdict):
            return
        side = min(cell.width(), cell.height())
        _paint_crop(painter, QRectF(cell.left(), cell.top(), side, side), verdict, index, 1)
        mark = QRectF(cell.left(), min(cell.top() + side, cell.bottom() - 11), side, 11)
        painter.fillRect(mark, QColor(colour_at(verdict, index)))
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(mark, Qt.AlignmentFlag.AlignCenter, "✓" if verdict.hits[index] else "✗")
