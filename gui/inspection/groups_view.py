"""The figures for each value of an attribute."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QLabel

from eyeline.core.evaluation.selection import ALL, selection_for, within_group
from eyeline.core.reporting import basis
from eyeline.core.reporting.group_tables import GroupTable, group_note, group_tables
from eyeline.core.store.filters import fields_of
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.inspection.inspector_view import InspectorView
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import choice, column, plain_label, row, tooltip


class GroupsView(InspectorView):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector)
        self.by = choice("By", "Give every figure for each value of this")
        self.by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.by.setMinimumContentsLength(14)
        self.by.activated.connect(lambda: inspector.ask(by=self.by.currentData()))
        self.section = choice("Which figures", "The kind of figure to show for each value")
        self.section.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.section.activated.connect(self._choose)
        self.table = TextTable("Figures by value", "Click a value or a figure to list the faces behind it")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.clicked.connect(self._list_faces)
        self.table.activated.connect(self._list_faces)
        self.message, self.note = plain_label(centred=True), plain_label()
        self._tables: list[GroupTable] = []
        self._chosen = ""
        self._task = TaskSlot(inspector.session.tasks)
        choices = row(QLabel("By"), self.by, self.section, None)
        layout = column(choices, self.table, self.note, grow=self.table, on=self, margins=(0, 6, 0, 0))
        layout.addWidget(self.message, 1)
        inspector.session.edits.written.connect(self._list_fields)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list_fields()

    def _list_fields(self) -> None:
        project = self.inspector.session.document.project
        if not self.isVisible():
            return
        names = ["", *(fields_of(project) if project else ())]
        if names != [self.by.itemData(index) for index in range(self.by.count())]:
            self.by.clear()
            for name in names:
                self.by.addItem(name or "Nothing", name)
        self.by.setCurrentIndex(self.by.findData(self.inspector.question.by))

    def refresh(self) -> None:
        self._list_fields()
        self._task.abandon()
        evaluation = self.inspector.evaluation
        if not evaluation:
            self._show([], self.inspector.status)
        elif not evaluation.scope.by:
            self._show([], 'Choose an attribute beside "By" to see every figure for each of its values.')
        else:
            self._task.start(
                lambda task: group_tables(evaluation, progress=task),
                lambda tables: self._show(tables, basis.advice(evaluation), group_note(evaluation)),
            )

    def _show(self, tables: list[GroupTable], why_empty: str, note: str = "") -> None:
        self._tables, titles = tables, [table.section.title for table in tables]
        self.message.setText(why_empty)
        self.message.setVisible(not tables)
        self.note.setText(note)
        for part in (self.section, self.table):
            part.setVisible(bool(tables))
        self.section.clear()
        self.section.addItems(titles)
        if self._chosen in titles:
            self.section.setCurrentText(self._chosen)
        else:
            measure = self.inspector.options.measure
            self.section.setCurrentIndex(
                next((n for n, t in enumerate(tables) if t.section.measure == measure), 0)
            )
        if tables:
            self._fill()

    def _choose(self) -> None:
        self._chosen = self.section.currentText()
        self._fill()

    def _fill(self) -> None:
        table = self._tables[self.section.currentIndex()]
        self.note.setVisible(table.section.measure is None)
        self.table.set_texts(table.header, [each.texts for each in table.rows])
        for place, line in enumerate(table.columns, 1):
            if item := self.table.horizontalHeaderItem(place):
                item.setToolTip(tooltip(line.help))
        self.table.resizeColumnsToContents()

    def _list_faces(self, index: QModelIndex) -> None:
        inspector, table = self.inspector, self._tables[self.section.currentIndex()]
        (group, layer, _), section = table.rows[index.row()], table.section
        self._chosen = section.title
        inspector.turn_to(section, layer)
        faces = ALL
        if index.column():
            faces = selection_for(table.columns[index.column() - 1].key, section.measure, inspector.tolerance)
        inspector.select(within_group(faces, table.header[0], group))
