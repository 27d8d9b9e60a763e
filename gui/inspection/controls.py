"""The bar that chooses what is scored against what."""

from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame, QLabel, QLineEdit, QMenu, QWidget

from eyeline.core.evaluation.measures import MEASURES, POINT
from eyeline.core.evaluation.shared_points import NORMALISERS
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.widgets.builders import button, choice, described, form, keep_keys, row
from eyeline.gui.widgets.theme import styled

_WIDEST_CHOICE = 260


class Controls(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector, self._where = inspector, ""
        self.scored = choice("Scored layer", "The run or label layer whose faces are listed")
        self.truth = choice("True layer", "The layer that is taken as the truth")
        for role, box in (("scored", self.scored), ("truth", self.truth)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(3)
            box.setMaximumWidth(_WIDEST_CHOICE)
            box.activated.connect(partial(self._choose, role))
        self.compare = button("Compare", "Overlay other layers, scored on the same faces")
        self.others = QMenu(self)
        self.others.aboutToShow.connect(self._list_others)
        self.compare.setMenu(self.others)
        self.measure = choice("Error", "The error that is plotted, and that ranks the faces")
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.activated.connect(lambda index: inspector.choose_measure([*MEASURES.values()][index]))
        self.where = QLineEdit(placeholderText="Filter, such as size>40", clearButtonEnabled=True)
        described(self.where, "Filter", "Score only the true faces that pass. Press Enter to apply it")
        self.where.editingFinished.connect(lambda: inspector.ask(where=self.where.text().strip()))
        self.where.textChanged.connect(lambda text: None if text else inspector.ask(where=""))
        self.scoring = ScoringOptions(inspector, self)
        self.options = button("Options", "Which labels count, and the limits", self._open_options)
        keep_keys(self.scored, self.truth, self.compare, self.measure, self.options)

        layers = QLabel("Score"), self.scored, QLabel("against"), self.truth, self.compare
        layout = row(
            *layers, self.measure, self.where, self.options, on=self, margins=(8, 0, 4, 0), spacing=6
        )
        for widget, stretch in ((self.scored, 4), (self.truth, 3), (self.where, 5)):
            layout.setStretchFactor(widget, stretch)
        inspector.choices_changed.connect(self._show_choices)
        self._show_choices()

    def _show_choices(self) -> None:
        inspector, layers = self._inspector, self._inspector.session.layers.all
        for box, chosen in ((self.scored, next(iter(inspector.layers), None)), (self.truth, inspector.truth)):
            box.clear()
            box.addItems([layer.name for layer in layers])
            box.setCurrentIndex(layers.index(chosen) if chosen in layers else -1)
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
        self.compare.setText(f"Compare ({len(inspector.layers) - 1})" if inspector.layers[1:] else "Compare")
        measure = inspector.options.measure
        has_points = measure is POINT or (inspector.evaluation and inspector.evaluation.scope.points)
        self.measure.clear()
        self.measure.addItems([each.title for each in MEASURES.values() if has_points or each is not POINT])
        self.measure.setCurrentText(measure.title)
        if inspector.question.where != self._where:  # otherwise what is being typed stays
            self._where = inspector.question.where
            self.where.setText(self._where)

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

    def _open_options(self) -> None:
        self.scoring.adjustSize()
        corner = self.options.mapToGlobal(self.options.rect().bottomRight())
        self.scoring.move(corner + QPoint(-self.scoring.width(), 4))
        self.scoring.show()


class ScoringOptions(QFrame):
    """A pop-up with the choices that are seldom changed."""

    def __init__(self, inspector: Inspector, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        styled(self, "card")
        self._inspector = inspector
        tip = "Labels accepted from an estimator flatter it, so they are scored apart"
        self.labels = choice("Kind of label", tip, ["Independent labels", "Assisted labels"])
        self.labels.activated.connect(self._set_scoring)
        self.tolerance = QDoubleSpinBox(maximum=180, decimals=1, prefix="±", suffix="°")
        described(self.tolerance, "Tolerance", "For the share within a tolerance").setKeyboardTracking(False)
        self.tolerance.valueChanged.connect(self._set_scoring)
        tip = "What a point's error is a share of"
        self.normaliser = choice("Normaliser", tip, (each.words for each in NORMALISERS.values()))
        self.normaliser.activated.connect(lambda index: inspector.ask(normaliser=[*NORMALISERS][index]))
        self.failure_limit = QDoubleSpinBox(minimum=0.1, maximum=100, decimals=1, suffix="%")
        tip = "A face with a larger NME is a failure, and the AUC ends here"
        described(self.failure_limit, "Failure limit", tip).setKeyboardTracking(False)
        self.failure_limit.valueChanged.connect(lambda limit: inspector.ask(failure_limit=limit / 100))
        points = {"NME over": self.normaliser, "Failure over": self.failure_limit}
        self._form = form({"Score on": self.labels, "Tolerance": self.tolerance, **points}, on=self)
        inspector.choices_changed.connect(self._show_choices)
        self._show_choices()

    def _show_choices(self) -> None:
        inspector, question = self._inspector, self._inspector.question
        points = inspector.evaluation.scope.points if inspector.evaluation else None
        self.labels.setCurrentIndex(inspector.assisted)
        for field in (self.normaliser, self.failure_limit):
            self._form.setRowVisible(field, bool(points or question.normaliser))
        with QSignalBlocker(self.tolerance), QSignalBlocker(self.failure_limit):
            self.tolerance.setValue(inspector.tolerance)
            if points:
                name = question.normaliser or points.normaliser.name
                self.normaliser.setCurrentIndex([*NORMALISERS].index(name))
                self.failure_limit.setValue(100 * (question.failure_limit or points.failure_limit))

    def _set_scoring(self) -> None:
        self._inspector.set_scoring(bool(self.labels.currentIndex()), self.tolerance.value())
