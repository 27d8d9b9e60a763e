"""The table of every figure, with a column for each layer."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView

from eyeline.core.reporting import basis, summary
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import bold_font, column, plain_label, tooltip


class FiguresView(InspectorView):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector)
        self.table = TextTable("Figures", "Click a figure to list the faces behind it")
        self.table.setAlternatingRowColors(True)  # a lone column lies far from the names
        self.table.clicked.connect(self._list_faces)
        self.table.activated.connect(self._list_faces)
        self._rows: list[tuple[summary.Section, str]] = []
        self.message = plain_label(centred=True)
        self._task = TaskSlot(inspector.session.tasks)
        column(self.table, self.message, on=self, margins=(0, 4, 0, 0))
        self.table.hide()

    def refresh(self) -> None:
        self._task.abandon()
        if evaluation := self.inspector.evaluation:
            self._task.start(
                lambda _: summary.sections(evaluation),
                lambda sections: self._show(sections, basis.advice(evaluation)),
            )
        else:
            self._show([], self.inspector.status)

    def _list_faces(self, index: QModelIndex) -> None:
        inspector, (section, key) = self.inspector, self._rows[index.row()]
        inspector.turn_to(section, index.column() - 1)
        inspector.select_figure(key, section.measure)

    def _show(self, sections: list[summary.Section], why_empty: str) -> None:
        self.message.setText(why_empty)
        self.message.setVisible(not sections)
        self.table.setVisible(bool(sections))
        names = [layer.name for layer in self.inspector.layers]
        rows, tips = [], []
        self._rows = [(s, key) for s in sections for key in ("", *(line.key for line in s.lines))]
        for title, lines, *_ in sections:
            rows += [[title, *[""] * len(names)], *([line.label, *line.texts] for line in lines)]
            tips += ["", *(line.help for line in lines)]
        for items, tip in zip(self.table.set_texts(["Figure", *names], rows), tips, strict=True):
            for item in items:
                item.setToolTip(tooltip(tip or items[0].text()))
                if not tip:
                    item.setFont(bold_font())
                    item.setBackground(QColor(128, 128, 128, 45))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.table.resizeColumnToContents(0)
