"""The headline figures, what they rest on, and the run that would complete them."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
)

from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR
from eyeline.core.evaluation.measures import ROLL, Measure
from eyeline.core.reporting import summary
from eyeline.gui.inspection.inspector import inspector_of
from eyeline.gui.inspection.view import View, bold_font
from eyeline.gui.widgets.builders import described, native_keys, plain_label, tooltip

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace

_SHORT = {"MAE if always 0°": "Always 0°", "F1 within ±9°": "F1 in ±9°"}


class SummaryView(View):
    def __init__(self, window: "Workspace") -> None:
        super().__init__(inspector_of(window))
        self._window = window
        self.title, self.basis = plain_label(), plain_label()
        self.title.setFont(bold_font())
        self.basis.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.basis.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.title.setWordWrap(False)
        self.values: dict[str, QToolButton] = {}
        grid = QGridLayout()
        grid.setSpacing(1)
        grid.setColumnMinimumWidth(2, 8)
        for index, name in enumerate(summary.HEADLINE):
            self.values[name] = described(QToolButton(autoRaise=True), name)
            self.values[name].clicked.connect(lambda _=False, index=index: self._list_faces(index))
            self.values[name].setMinimumWidth(self.fontMetrics().horizontalAdvance("88.88°") + 12)
            self.values[name].setFixedHeight(self.fontMetrics().height() + 4)
            column, row = divmod(index, 4)
            grid.addWidget(QLabel(_SHORT.get(name, name)), row, 3 * column)
            grid.addWidget(self.values[name], row, 3 * column + 1)
        self.run = described(QPushButton("Run"), "Run", "Run the estimator on the images that it lacks")
        self.run.clicked.connect(lambda: complete_runs(window))
        self.more = described(
            QPushButton("Inspect…"), "Inspect", native_keys("Every figure and plot, and studies (Ctrl+J)")
        )
        self.more.clicked.connect(window.commands["inspect"].trigger)
        buttons, layout = QHBoxLayout(), QVBoxLayout(self)
        buttons.addWidget(self.run)
        buttons.addWidget(self.more)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.title)
        layout.addLayout(grid)
        layout.addWidget(self.basis, 1)
        layout.addLayout(buttons)

    def refresh(self) -> None:
        inspector, evaluation = self.inspector, self.inspector.evaluation
        self.run.setVisible(can_complete(self._window))
        self.run.setText("Run on the rest" if inspector.layers else f"Run {DEFAULT_ESTIMATOR}")
        if not evaluation:
            self.title.setText("Roll error and detection")
            self.basis.clear()
            for button in self.values.values():
                button.setText(summary.NO_VALUE)
            return
        angle = self._angle.name
        kind = "Assisted labels: " * evaluation.assisted
        self.title.setText(f"{kind}{angle.capitalize()} error of {evaluation.layers[0].name}")
        for line in summary.headline(evaluation.figures(), angle):
            self.values[line.label].setText(line.texts[0])
            self.values[line.label].setToolTip(tooltip(f"{line.help}. Click for the faces"))
        self.basis.setText(summary.basis_and_advice(evaluation))
        for label in (self.title, self.basis):
            label.setToolTip(tooltip(label.text()))

    @property
    def _angle(self) -> Measure:
        return self.inspector.options.measure if self.inspector.options.measure.signed else ROLL

    def _list_faces(self, index: int) -> None:
        if evaluation := self.inspector.evaluation:
            self.inspector.select_behind(summary.headline(evaluation.figures())[index].key, self._angle)


def can_complete(window: "Workspace") -> bool:
    inspector = inspector_of(window)
    if not inspector.layers:
        return bool(window.session.document.project) and not window.session.layers.blind
    is_short = inspector.evaluation and inspector.evaluation.figures().left_out.pending
    return bool(is_short) and any(layer.estimator for layer in inspector.layers)


def complete_runs(window: "Workspace") -> None:
    layers = inspector_of(window).layers
    if not layers:
        window.runner.start(DEFAULT_ESTIMATOR)
    for layer in layers:
        if layer.estimator:
            window.runner.start(
                layer.estimator, layer.parameters, is_shown=layer == window.session.layers.run
            )
