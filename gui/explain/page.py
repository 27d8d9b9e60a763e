"""What the Sweep and Tree panels share: finding their run, and a notice while there is nothing to show."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from eyeline.core import Image, Layer
from eyeline.gui.services.runner import Runner
from eyeline.gui.state.layers import Layers
from eyeline.gui.widgets.builders import button, column, plain_label, row, widget_of


def run_of(layers: Layers, estimator: str) -> Layer | None:
    """The current run if it is this estimator's, or else the newest that is. Blind mode has none."""
    runs = layers.visible_run, *reversed(layers.visible)
    return next((run for run in runs if run and run.estimator == estimator), None)


def run_on(image: Image | None, runner: Runner, layers: Layers, estimator: str) -> None:
    if image and (run := run_of(layers, estimator)):
        runner.start_like(run, [image])
    elif image:
        runner.start(estimator, images=[image])


class Page(QStackedWidget):
    """A view, or in its place a notice that says what to do."""

    def __init__(self, view: QWidget, estimator: str) -> None:
        super().__init__()
        self.message, self.run = plain_label(centred=True), button(f"Run {estimator} on this image")
        self.addWidget(widget_of(column(None, self.message, row(None, self.run, None), None)))
        self.addWidget(view)

    def say(self, text: str, offers_run: bool = False) -> None:
        self.message.setText(text)
        self.run.setVisible(offers_run)
        self.setCurrentIndex(0)

    def reveal(self) -> None:
        self.setCurrentIndex(1)
