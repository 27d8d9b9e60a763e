"""The few figures that are always in sight. A click on one lists the faces behind it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QToolButton

from eyeline.core.reporting import summary
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.widgets.builders import described
from eyeline.gui.widgets.theme import styled

_SHORT = {"MAE if always 0°": "Always 0°", "F1 within ±9°": "F1 in ±9°", "AFLW2000 MAE": "AFLW2000"}
_MOST_IN_A_ROW = 9
_VALUE_SCALE = 1.3


class HeadlineView(InspectorView):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector)
        self.values: dict[str, QToolButton] = {}  # by their labels
        self._headline = summary.Headline("", [], [])
        self._cells: list[tuple[QLabel, QToolButton]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 2)
        self._grid.setSpacing(0)

    def refresh(self) -> None:
        evaluation, measure = self.inspector.evaluation, self.inspector.options.measure
        self._headline = summary.headline(evaluation, measure) if evaluation else summary.Headline("", [], [])
        self.setAccessibleName(self._headline.title.capitalize())
        lines, self.values = self._headline.lines, {}
        # It keeps its height while another layer is scored, so that the plots under it hold still.
        is_scoring = not evaluation and self.inspector.layers
        self.setMinimumHeight(self.height() if is_scoring else 0)
        if len(lines) != len(self._cells):
            self._lay_out(len(lines))
        for line, (name, value) in zip(lines, self._cells, strict=True):
            name.setText(_SHORT.get(line.label, line.label))
            value.setText(line.texts[0])
            self.values[line.label] = described(value, line.label, f"{line.help}. Click for the faces")

    def _lay_out(self, count: int) -> None:
        for widget in (widget for cell in self._cells for widget in cell):
            widget.hide()
            widget.deleteLater()
        font, centred = self.font(), Qt.AlignmentFlag.AlignCenter
        font.setPointSizeF(_VALUE_SCALE * font.pointSizeF())
        font.setBold(True)
        self._cells = [(styled(QLabel(alignment=centred), "quiet"), QToolButton()) for _ in range(count)]
        for index, (name, value) in enumerate(self._cells):
            value.clicked.connect(partial(self._list_faces, index))
            value.setFont(font)
            value.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            line, place = divmod(index, count if count <= _MOST_IN_A_ROW else (count + 1) // 2)
            self._grid.addWidget(value, 2 * line, place)
            self._grid.addWidget(name, 2 * line + 1, place)

    def _list_faces(self, index: int) -> None:
        self.inspector.select_figure(self._headline.lines[index].key, self._headline.measures[index])
