"""The bar that chooses what is scored against what, and how it is plotted."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLabel, QMenu, QWidget

from eyeline.core.evaluation.measures import MEASURES
from eyeline.gui.inspection.inspector import Inspector
from eyeline.gui.widgets.builders import NO_MARGINS, button, check_box, choice, described, row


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
        self.measure.addItems([measure.title for measure in MEASURES.values()])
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
        layout = row(*layers, *plots, self.whole_range, grow=self.scored, on=self, margins=NO_MARGINS)
        layout.setStretchFactor(self.truth, 1)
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
        self.measure.setCurrentText(measure.title)
        with QSignalBlocker(self.tolerance), QSignalBlocker(self.bin_width):
            self.tolerance.setValue(inspector.tolerance)
            self.bin_width.setSuffix(measure.unit)
            self.bin_width.setSingleStep(0.25 if measure.unit == "°" else 0.01)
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
