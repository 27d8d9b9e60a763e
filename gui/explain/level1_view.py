"""Each orientation of Level 1, with its candidates and the masks laid before it."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPolygonF, QTransform

from eyeline.core import Point
from eyeline.core.estimators.sweep.replay import Stage
from eyeline.core.estimators.sweep.trace import Decision
from eyeline.core.geometry.plane import Floats, centre_of, compose, similarity
from eyeline.core.wording import count_of
from eyeline.gui.canvas.drawing import stroke
from eyeline.gui.explain.crop_strip import Strip
from eyeline.gui.widgets import theme

_COLOURS = {Decision.ACCEPTED: theme.ESTIMATE, Decision.OUTDONE: theme.PROPOSAL, Decision.REJECTED: "#ffffff"}


class Level1View(Strip):
    candidate_chosen = Signal(int)  # its index in the trace

    def __init__(self) -> None:
        tip = "Orange squares were accepted and become masks, dashed ones were not. Click one to open it"
        super().__init__("Level 1 orientations", tip, 150, self._paint)
        self.stages: list[Stage] = []
        self._marked: int | str | None = None
        self.itemActivated.connect(lambda item: self._choose(self.row(item), None))

    def show_stages(self, stages: list[Stage]) -> None:
        self.stages = stages
        self.fill([", ".join(_captions(stage)) for stage in stages])

    def mark(self, key: int | str) -> None:
        """Set apart the candidate that Level 2 shows."""
        self._marked = key
        self.viewport().update()

    def places(self, row: int) -> dict[int, Point]:
        """Where the stage's candidates are drawn."""
        stage = self.stages[row]
        matrix = self._placing(stage, QRectF(self.visualItemRect(self.item(row))))
        to_cell = compose(matrix, stage.matrix)
        return {index: each.square.transformed(to_cell).centre for index, each in stage.candidates.items()}

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self._choose(row, (event.position().x(), event.position().y()))

    def _choose(self, row: int, point: Point | None) -> None:
        if places := self.places(row):
            self.candidate_chosen.emit(min(places, key=lambda i: math.dist(places[i], point) if point else i))

    def _picture_area(self, cell: QRectF) -> QRectF:
        return cell.adjusted(0, 0, 0, -2 * self.fontMetrics().height())

    def _placing(self, stage: Stage, cell: QRectF) -> Floats:
        area, (height, width) = self._picture_area(cell), stage.pixels.shape
        zoom = max(0.01, min(area.width() / width, area.height() / height))
        return similarity(centre_of(width, height), (area.center().x(), area.center().y()), scale=zoom)

    def _paint(self, painter: QPainter, cell: QRectF, row: int) -> None:
        stage, area = self.stages[row], self._picture_area(cell)
        matrix, (height, width) = self._placing(stage, cell), stage.pixels.shape
        picture = QRectF(0, 0, width * matrix[0, 0], height * matrix[0, 0])
        to_cell = compose(matrix, stage.matrix)
        picture.moveCenter(area.center())
        painter.fillRect(area, Qt.GlobalColor.black)
        painter.drawImage(picture, theme.to_qimage(stage.pixels))
        for mask in stage.masks:
            seen, path = mask.transformed(to_cell), QPainterPath()
            path.addEllipse(QPointF(), *seen.mask_axes)
            path = QTransform().translate(*seen.centre).rotate(seen.roll).map(path)
            stroke(painter, path, theme.ESTIMATE, 1)
        for index, candidate in stage.candidates.items():
            corners = candidate.square.transformed(to_cell).corners
            path = QPainterPath()
            path.addPolygon(QPolygonF([QPointF(*corner) for corner in (*corners, corners[0])]))
            dashed = candidate.outcome is not Decision.ACCEPTED
            stroke(painter, path, _COLOURS[candidate.outcome], 2.5 if index == self._marked else 1, dashed)
        painter.setPen(theme.text_colour())
        below = QRectF(area.bottomLeft(), cell.bottomRight())
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, "\n".join(_captions(stage)))


def _captions(stage: Stage) -> tuple[str, str]:
    if stage.orientation is None:
        return "At the end", "all faces masked"
    accepted = sum(candidate.outcome is Decision.ACCEPTED for candidate in stage.candidates.values())
    found = count_of(len(stage.candidates), "candidate")
    return f"{stage.orientation:g}°: {found}", f"{accepted} accepted" if stage.candidates else ""
