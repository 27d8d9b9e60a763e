"""Choosing an estimator and its parameters."""

from dataclasses import asdict

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from eyeline.core import EyelineError, Filter, Image
from eyeline.core.estimators import registry
from eyeline.core.labelling.teaching.live_run import is_live
from eyeline.gui.dialogs.image_scope import ImageScope
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    Dialog,
    Note,
    Part,
    align_forms,
    button,
    choice,
    column,
    form,
    plain_label,
    rule,
    scrolling,
)
from eyeline.gui.widgets.parameter_form import ParameterForm


class RunDialog(Dialog):
    def __init__(self, session: Session, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent, "Run an estimator", (560, 0))
        self._session, self._runner, layers = session, runner, session.layers
        self.scope = ImageScope(session.images)
        self.estimator = choice("Estimator", items=registry.estimator_entries())
        self.preset = choice("Preset", "Fill in a named set of parameters")
        self._summary, self._scroll = Note(), scrolling()
        self.problem = theme.styled(plain_label(), "problem")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.this_image = button("This image", clicked=lambda: self._start(False), name="Run on this image")
        self.all_images = button("All images", clicked=lambda: self._start(True), name="Run on all images")
        for start in (self.this_image, self.all_images):
            buttons.addButton(start, buttons.ButtonRole.ActionRole)
        rows: dict[str, Part] = {"Estimator": self.estimator, "": self._summary, "Only where": self.scope}
        self._choices = form({**rows, "Preset": self.preset})
        column(self._choices, rule(), self._scroll, self.problem, buttons, grow=self._scroll, on=self)
        self.all_images.setDefault(True)

        run = layers.run if layers.run and layers.run.estimator in registry.estimator_entries() else None
        run = None if run and is_live(run) else run  # it has no model file to fill in
        self._stored = run  # whose parameters fill the form
        self.estimator.setCurrentText(run.estimator if run else registry.DEFAULT_ESTIMATOR)
        self._show_estimator()
        if run:
            self.form.set_values(run.parameters)
        self._filled = {key: self.form.text_of(key) for key in self.form.fields}
        self.estimator.currentTextChanged.connect(self._show_estimator)
        self.preset.textActivated.connect(self._fill_preset)
        self.scope.changed.connect(self._name_the_button)
        buttons.rejected.connect(self.reject)

    def _show_estimator(self) -> None:
        name = self.estimator.currentText()
        kind = registry.estimator_type(name)
        self._summary.setText(registry.estimator_summary(name))
        self.preset.clear()
        self.preset.addItems(["default", *kind.presets])
        self.form = ParameterForm(kind.Parameters, tuple(layer.name for layer in self._session.layers.all))
        self._choices.setRowVisible(self.preset, bool(kind.presets))
        self._scroll.setWidget(self.form)
        align_forms(self._choices, self.form.layout())
        self.fit_height_soon()

    def _fill_preset(self, preset: str) -> None:
        parameters = registry.parameters_for(self.estimator.currentText(), {"preset": preset})
        self.form.set_values(asdict(parameters))

    def _name_the_button(self) -> None:
        is_all = self.scope.images is None and not self.scope.where
        self.all_images.setText("All images" if is_all else "Those images")

    def _narrowed(self) -> list[Image] | None:
        project, layer, images = (
            self._session.document.project,
            self._session.layers.labels,
            self.scope.images,
        )
        if not (project and layer and self.scope.where):
            return images
        wanted = Filter.parse(project, self.scope.where)
        return self._session.tasks.wait_for(
            lambda _: wanted.narrow(project, layer, images).images, "Filtering…", self, cancellable=False
        )

    def _start(self, everything: bool) -> None:
        current = self._session.images.current
        try:
            settings = asdict(self.form.parameters())
            images = self._narrowed() if everything or not current else [current]
        except EyelineError as error:
            self.problem.setText(str(error))
            return
        kept = [key for key in settings if self.form.text_of(key) == self._filled.get(key)]
        if self._stored and not self._runner.may_use(self._stored, kept):
            return
        self._runner.start(self.estimator.currentText(), settings, images)
        self.accept()
