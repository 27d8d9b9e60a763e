"""The bar that chooses what is scored against what, and how it is plotted."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLabel, QLineEdit, QMenu, QWidget

from eyeline.core.evaluation.measures import MEASURES, POINT
from eyeline.core.evaluation.shared_points import NORMALISERS
from eyeline.core.store.filters import fields_of
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    button,
    check_box,
    choice,
    column,
    described,
    row,
    widget_of,
)


class Controls(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.scored = choice("Scored layer", "The run or label layer whose faces are listed")
        self.truth = choice("True layer", "The layer that is taken as the truth")
        for role, box in (("scored", self.scored), ("truth", self.truth)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
            box.activated.connect(partial(self._choose, role))
        self.compare = button("Compare", "Overlay other layers, scored on the same faces")
        self.others = QMenu(self)
        self.others.aboutToShow.connect(self._list_others)
        self.compare.setMenu(self.others)
        tip = "Labels accepted from an estimator flatter it, so they are scored apart"
        self.labels = choice("Kind of label", tip, ["Independent labels", "Assisted labels"])
        self.measure = choice("Error", "The error that is plotted, and that ranks the faces")
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.activated.connect(lambda index: inspector.choose_measure([*MEASURES.values()][index]))
        self.tolerance = QDoubleSpinBox(maximum=180, decimals=1, suffix="°")
        self.bin_width = QDoubleSpinBox(maximum=180)
        self.bin_width.setSpecialValueText("Auto")
        described(self.tolerance, "Tolerance", "For the share within a tolerance").setKeyboardTracking(False)
        described(self.bin_width, "Bin width", "Of the error histograms").setKeyboardTracking(False)
        tip = "Stretch the error axis to the largest error, instead of gathering outliers in the end bars"
        self.whole_range = check_box("Whole range", tip)
        self.labels.activated.connect(self._set_scoring)
        self.tolerance.valueChanged.connect(self._set_scoring)
        self.bin_width.valueChanged.connect(lambda width: inspector.set_options(bin_width=width))
        self.whole_range.clicked.connect(lambda checked: inspector.set_options(whole_range=checked))

        layers = QLabel("Score"), self.scored, QLabel("against"), self.truth, self.compare, self.labels
        plots = self.measure, QLabel("Within ±"), self.tolerance, QLabel("Bins"), self.bin_width
        layout = row(*layers, *plots, self.whole_range, grow=self.scored)
        layout.setStretchFactor(self.truth, 1)
        self.question = QuestionBar(inspector)
        column(layout, self.question, on=self, margins=NO_MARGINS)
        inspector.choices_changed.connect(self._show_choices)
        self._show_choices()

    def _show_choices(self) -> None:
        inspector, layers = self._inspector, self._inspector.session.layers.all
        for box, chosen in ((self.scored, next(iter(inspector.layers), None)), (self.truth, inspector.truth)):
            box.clear()
            box.addItems([layer.name for layer in layers])
            box.setCurrentIndex(layers.index(chosen) if chosen in layers else -1)
        self.compare.setText(f"Compare ({len(inspector.layers) - 1})" if inspector.layers[1:] else "Compare")
        self.labels.setCurrentIndex(inspector.assisted)
        measure = inspector.options.measure
        has_points = measure is POINT or (inspector.evaluation and inspector.evaluation.scope.points)
        self.measure.clear()
        self.measure.addItems([each.title for each in MEASURES.values() if has_points or each is not POINT])
        self.measure.setCurrentText(measure.title)
        with QSignalBlocker(self.tolerance), QSignalBlocker(self.bin_width):
            self.tolerance.setValue(inspector.tolerance)
            self.bin_width.setSuffix(measure.unit)
            self.bin_width.setSingleStep(0.01 if measure.name == "eye" else 0.25)
            self.bin_width.setValue(inspector.options.bin_width)

    def _list_others(self) -> None:
        inspector = self._inspector
        self.others.clear()
        for layer in inspector.session.layers.all:
            if layer not in (inspector.truth, *inspector.layers[:1]):
                entry = self.others.addAction(layer.name.replace("&", "&&"))
                entry.setCheckable(True)
                entry.setChecked(layer in inspector.layers)
                entry.toggled.connect(partial(inspector.compare_with, layer))
        if self.others.isEmpty():
            self.others.addAction("Run another estimator, or import predictions").setEnabled(False)

    def _choose(self, role: str, index: int) -> None:
        self._inspector.choose(role, self._inspector.session.layers.all[index])

    def _set_scoring(self) -> None:
        self._inspector.set_scoring(bool(self.labels.currentIndex()), self.tolerance.value())


class QuestionBar(QWidget):
    """The filter, the attribute to group by, and how points are scored."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.where = QLineEdit(placeholderText="All faces, or a filter such as split=test, size>40")
        described(self.where, "Filter", "Score only the true faces that pass. Press Enter to apply it")
        self.where.setClearButtonEnabled(True)
        self.where.editingFinished.connect(lambda: inspector.ask(where=self.where.text().strip()))
        self.where.textChanged.connect(lambda text: None if text else inspector.ask(where=""))
        self.by = choice("By", "Give every figure for each value of this")
        self.by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.by.setMinimumContentsLength(14)
        self.by.activated.connect(lambda: inspector.ask(by=self.by.currentData()))
        tip = "What a point's error is a share of"
        self.normaliser = choice("Normaliser", tip, (each.words for each in NORMALISERS.values()))
        self.normaliser.activated.connect(lambda index: inspector.ask(normaliser=[*NORMALISERS][index]))
        self.failure_limit = QDoubleSpinBox(minimum=0.1, maximum=100, decimals=1, suffix="%")
        tip = "A face with a larger NME is a failure, and the AUC ends here"
        described(self.failure_limit, "Failure limit", tip).setKeyboardTracking(False)
        self.failure_limit.valueChanged.connect(lambda limit: inspector.ask(failure_limit=limit / 100))
        points = QLabel("NME over"), self.normaliser, QLabel("Failure over"), self.failure_limit
        self._points = widget_of(row(*points, margins=NO_MARGINS))
        parts = QLabel("Where"), self.where, QLabel("By"), self.by, self._points
        row(*parts, grow=self.where, on=self, margins=NO_MARGINS)
        self._where = ""
        inspector.choices_changed.connect(self._show_choices)
        inspector.session.edits.written.connect(self._list_fields)
        self._show_choices()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_fields()

    def _show_choices(self) -> None:
        question, evaluation = self._inspector.question, self._inspector.evaluation
        if question.where != self._where:  # otherwise what is being typed stays
            self._where = question.where
            self.where.setText(question.where)
        self._list_fields()
        points = evaluation.scope.points if evaluation else None
        self._points.setVisible(bool(points or question.normaliser))
        if points:
            self.normaliser.setCurrentIndex(
                [*NORMALISERS].index(question.normaliser or points.normaliser.name)
            )
            with QSignalBlocker(self.failure_limit):
                self.failure_limit.setValue(100 * (question.failure_limit or points.failure_limit))

    def _list_fields(self) -> None:
        project = self._inspector.session.document.project
        if not self.isVisible():
            return
        names = ["", *(fields_of(project) if project else ())]
        if names != [self.by.itemData(index) for index in range(self.by.count())]:
            self.by.clear()
            for name in names:
                self.by.addItem(name or "Nothing", name)
        self.by.setCurrentIndex(self.by.findData(self._inspector.question.by))
