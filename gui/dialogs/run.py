"""Choosing an estimator and its parameters."""

from dataclasses import asdict

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QWidget

from eyeline.core import EyelineError
from eyeline.core.estimators import registry
from eyeline.gui.services.runner import Runner
from eyeline.gui.state.images import Images
from eyeline.gui.state.layers import Layers
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import Dialog, button, choice, plain_label, scrolling
from eyeline.gui.widgets.parameter_form import ParameterForm


class RunDialog(Dialog):
    def __init__(self, images: Images, layers: Layers, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent, "Run an estimator", (520, 580))
        self._images, self._layers, self._runner = images, layers, runner
        self.estimator = choice("Estimator", items=registry.estimator_entries())
        self.preset = choice("Preset", "Fill in a named set of parameters")
        self._summary, self._scroll = plain_label(), scrolling()
        self.problem = plain_label()
        self.problem.setStyleSheet(f"color: {theme.PROBLEM}")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.this_image = button("This image", clicked=lambda: self._start(False), name="Run on this image")
        self.all_images = button("All images", clicked=lambda: self._start(True), name="Run on all images")
        for start in (self.this_image, self.all_images):
            buttons.addButton(start, buttons.ButtonRole.ActionRole)
        layout = QFormLayout(self)
        layout.addRow("Estimator", self.estimator)
        layout.addRow(self._summary)
        layout.addRow("Preset", self.preset)
        for widget in (self._scroll, self.problem, buttons):
            layout.addRow(widget)
        self.all_images.setDefault(True)

        run = layers.run if layers.run and layers.run.estimator in registry.estimator_entries() else None
        self.estimator.setCurrentText(run.estimator if run else registry.DEFAULT_ESTIMATOR)
        self._show_estimator()
        if run:
            self.form.set_values(run.parameters)
        self.estimator.currentTextChanged.connect(self._show_estimator)
        self.preset.textActivated.connect(self._fill_preset)
        buttons.rejected.connect(self.reject)

    def _show_estimator(self) -> None:
        name = self.estimator.currentText()
        kind = registry.estimator_type(name)
        self._summary.setText(registry.estimator_summary(name))
        self.preset.clear()
        self.preset.addItems(["default", *kind.presets])
        self.form = ParameterForm(kind.Parameters, tuple(layer.name for layer in self._layers.all))
        self._scroll.setWidget(self.form)

    def _fill_preset(self, preset: str) -> None:
        parameters = registry.parameters_for(self.estimator.currentText(), {"preset": preset})
        self.form.set_values(asdict(parameters))

    def _start(self, everything: bool) -> None:
        try:
            settings = asdict(self.form.parameters())
        except EyelineError as error:
            self.problem.setText(str(error))
            return
        images = [self._images.current] if self._images.current and not everything else None
        self._runner.start(self.estimator.currentText(), settings, images)
        self.accept()
