"""One candidate's sweep: the crop, the plot, the filmstrip, the reason, and the controls of a preview."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLabel, QSizePolicy, QSlider, QToolButton, QWidget

from eyeline.core.estimators.parameters import describe
from eyeline.core.estimators.sweep.explain import explain, is_preview
from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.replay import Subject
from eyeline.gui.explain.hits_plot import HitsPlot
from eyeline.gui.explain.sweep_crops import CropView, Filmstrip, describe_angle
from eyeline.gui.widgets import theme
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    check_box,
    choice,
    column,
    described,
    plain_label,
    row,
    scrolling,
    widget_of,
)

_PLAY_MS_PER_DEGREE = 30
_SIDE_WIDTH = 390


class Level2View(QWidget):
    preview_changed = Signal()  # `step` or `threshold`

    def __init__(self) -> None:
        super().__init__()
        self.subject: Subject | None = None
        self.verdict: Verdict | None = None
        self._parameters = SweepParameters()
        self._timer = QTimer(self)

        self.chooser = choice("Candidate", "Level 1's candidates, and marked faces that it missed")
        self.locate = _button("Zoom", "Zoom the picture to this candidate", "magnify-scan")
        self.run = _button("Run", "Run sweep on this image", "play-outline")
        self.whose = theme.styled(plain_label(), "heading")
        self.sentence = described(plain_label(), "Reason", "Why Level 2 accepted or rejected this candidate")
        self.crop, self.plot, self.filmstrip = CropView(), HitsPlot(), Filmstrip()
        self.play = _button("Play", "Turn the crop through the sweep", "play")
        self.scrubber = described(QSlider(Qt.Orientation.Horizontal), "Angle", "Turn the crop")
        self.readout = QLabel()
        self.raw = check_box("Raw detections", "Plot their count at each angle")
        self.step, self.threshold = _preview_box("step"), _preview_box("threshold")
        self.reset = _button("Reset", "Go back to the run's step and threshold", "restore")
        self.save = _button("Save", "Save this plot as PDF, SVG or PNG", "content-save-outline")
        self._arrange()

        self.play.setCheckable(True)
        self.play.toggled.connect(lambda is_on: self._timer.start() if is_on else self._timer.stop())
        self._timer.timeout.connect(self._advance)
        self.scrubber.valueChanged.connect(self._show_angle)
        self.filmstrip.currentRowChanged.connect(self.scrubber.setValue)
        self.plot.angle_clicked.connect(self._go_to)
        self.raw.toggled.connect(self._draw_plot)
        self.step.valueChanged.connect(self.preview_changed)
        self.threshold.valueChanged.connect(self.preview_changed)
        self.reset.clicked.connect(self._end_preview)

    def set_parameters(self, parameters: SweepParameters) -> None:
        """The run's, which a preview starts from."""
        self._parameters = parameters
        with QSignalBlocker(self):
            self.step.setValue(parameters.step)
            self.threshold.setValue(parameters.threshold)

    def disown(self, run: str) -> None:
        """Say that this is no verdict on the run of that name, or with "" say nothing."""
        self.whose.setText(f'This shows what sweep sees, not "{run}".')
        self.whose.setVisible(bool(run))

    def preview(self) -> tuple[float, float]:
        """The step and threshold. Where a box only rounds the run's value, that value."""
        step, threshold = (
            own if abs(box.value() - own) < 0.0051 else box.value()
            for box, own in ((self.step, self._parameters.step), (self.threshold, self._parameters.threshold))
        )
        return step, threshold

    def show_verdict(self, subject: Subject, verdict: Verdict) -> None:
        before = self.verdict
        if before and before.crop is verdict.crop:
            angle = before.angles[self.scrubber.value()]
        else:
            angle = verdict.angles[verdict.run[len(verdict.run) // 2]] if verdict.run else 0.0
        self.subject, self.verdict = subject, verdict
        self.sentence.setText(explain(subject, verdict))
        self.reset.setEnabled(is_preview(verdict))
        self._timer.setInterval(round(_PLAY_MS_PER_DEGREE * verdict.step))
        with QSignalBlocker(self.filmstrip), QSignalBlocker(self.scrubber):
            self.filmstrip.show_verdict(verdict)
            self.scrubber.setMaximum(len(verdict.angles) - 1)
            self._go_to(angle)
        self._draw_plot()
        self._show_angle()
        self.filmstrip.scrollToItem(self.filmstrip.currentItem(), Filmstrip.ScrollHint.PositionAtCenter)

    def hideEvent(self, event: QHideEvent) -> None:
        self.play.setChecked(False)

    def _arrange(self) -> None:
        self.chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.readout.setFixedWidth(self.fontMetrics().horizontalAdvance("+000.0°: hit, in the run "))
        reason = scrolling(self.sentence)
        reason.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        choosing = row(self.chooser, self.locate, self.run, self.save, spacing=6)
        side = widget_of(column(choosing, self.whose, reason, grow=reason, margins=NO_MARGINS))
        side.setFixedWidth(_SIDE_WIDTH)
        top = row(self.crop, self.plot, side, grow=self.plot, spacing=6)
        preview = QLabel("Step"), self.step, QLabel("Threshold"), self.threshold, self.reset
        controls = row(self.play, self.scrubber, self.readout, self.raw, *preview, spacing=6)
        controls.insertSpacing(controls.indexOf(self.raw) + 1, 16)
        layout = column(
            top, controls, self.filmstrip, grow=self.filmstrip, on=self, margins=(4, 2, 4, 2), spacing=3
        )
        layout.setStretchFactor(top, 3)

    def _draw_plot(self) -> None:
        if self.subject and self.verdict:
            truth = self.subject.truth
            self.plot.show_verdict(self.verdict, truth.tilt if truth else None, self.raw.isChecked())

    def _show_angle(self) -> None:
        if verdict := self.verdict:
            index = self.scrubber.value()
            self.crop.show_angle(verdict, index)
            self.plot.show_angle(verdict.angles[index])
            self.filmstrip.setCurrentRow(index)
            self.readout.setText(describe_angle(verdict, index))

    def _go_to(self, angle: float) -> None:
        if verdict := self.verdict:
            self.scrubber.setValue(round((angle - verdict.angles[0]) / verdict.step))

    def _advance(self) -> None:
        self.scrubber.setValue((self.scrubber.value() + 1) % (self.scrubber.maximum() + 1))

    def _end_preview(self) -> None:
        self.set_parameters(self._parameters)
        self.preview_changed.emit()


def _button(text: str, tip: str, icon: str) -> QToolButton:
    button = described(QToolButton(), text, tip)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setIcon(theme.icon(icon))
    button.setText(text)
    return button


def _preview_box(name: str) -> QDoubleSpinBox:
    parameter = describe(SweepParameters)[name]
    tip = f"{parameter.help}.\nA change previews this candidate, and leaves the run as it is."
    box = described(QDoubleSpinBox(suffix="°"), name.capitalize(), tip)
    box.setRange(parameter.minimum, parameter.maximum)
    return box
