"""Choosing an estimator and its parameters."""

from dataclasses import asdict

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QScrollArea, QWidget

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.registry import (
    DEFAULT_ESTIMATOR,
    estimator_entries,
    estimator_summary,
    estimator_type,
    parameters_for,
)
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import described, plain_label
from eyeline.gui.widgets.parameter_form import ParameterForm


class RunDialog(QDialog):
    def __init__(self, session: Session, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Run an estimator")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(520, 580)
        self._session, self._runner = session, runner
        self.estimator = described(QComboBox(), "Estimator")
        self.estimator.addItems(list(estimator_entries()))
        self.preset = described(QComboBox(), "Preset", "Fill in a named set of parameters")
        self._summary = plain_label()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        self.problem = plain_label()
        self.problem.setStyleSheet(f"color: {theme.PROBLEM}")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.this_image = described(
            buttons.addButton("This image", buttons.ButtonRole.ActionRole), "Run on this image"
        )
        self.all_images = described(
            buttons.addButton("All images", buttons.ButtonRole.ActionRole), "Run on all images"
        )
        layout = QFormLayout(self)
        layout.addRow("Estimator", self.estimator)
        layout.addRow(self._summary)
        layout.addRow("Preset", self.preset)
        for widget in (self._scroll, self.problem, buttons):
            layout.addRow(widget)
        self.all_images.setDefault(True)

        run = (
            session.layers.run
            if session.layers.run and session.layers.run.estimator in estimator_entries()
            else None
        )
        self.estimator.setCurrentText(run.estimator if run else DEFAULT_ESTIMATOR)
        self._show_estimator()
        if run:
            self.form.set_values(run.parameters)
        self.estimator.currentTextChanged.connect(self._show_estimator)
        self.preset.textActivated.connect(self._fill_preset)
        self.this_image.clicked.connect(lambda: self._start(everything=False))
        self.all_images.clicked.connect(lambda: self._start(everything=True))
        buttons.rejected.connect(self.reject)

    def _show_estimator(self) -> None:
        name = self.estimator.currentText()
        kind = estimator_type(name)
        self._summary.setText(estimator_summary(name))
        self.preset.clear()
        self.preset.addItems(["default", *kind.presets])
        self.form = ParameterForm(kind.Parameters, tuple(layer.name for layer in self._session.layers.all))
        self._scroll.setWidget(self.form)

    def _fill_preset(self, preset: str) -> None:
        self.form.set_values(asdict(parameters_for(self.estimator.currentText(), {"preset": preset})))

    def _start(self, everything: bool) -> None:
        try:
            settings = asdict(self.form.parameters())
        except EyelineError as error:
            self.problem.setText(str(error))
            return
        image = self._session.images.current
        self._runner.start(
            self.estimator.currentText(), settings, [image] if image and not everything else None
        )
        self.accept()
