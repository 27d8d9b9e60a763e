"""The Learning dock: what has been learned, whether more labels help, and labels that disagree."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget

from eyeline.core import EYES, EyelineError
from eyeline.core.colours import SERIES
from eyeline.core.reporting.charts.chart import Chart, Series
from eyeline.core.wording import count_of
from eyeline.gui.charts.chart_plot import ChartPlot
from eyeline.gui.services.learning.teaching import Teaching
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import TaskSlot
from eyeline.gui.widgets.builders import (
    NO_MARGINS,
    Soon,
    bold_font,
    button,
    column,
    described,
    keep_keys,
    listen,
    plain_label,
    scrolling,
    widget_of,
)

if TYPE_CHECKING:
    from eyeline.core.estimators.learned.learning.curve import Curve

_PAUSE_MS, _PLOT_HEIGHT = 500, 190
_INVITATION = (
    "Label three faces or more, with any points. Eyeline can then learn from them and propose the rest."
)


class LearningPanel(QStackedWidget):
    """The curve takes seconds, so it is measured only while it is on show and nothing else is computed."""

    def __init__(
        self, session: Session, teaching: Teaching, proposals: Proposals, commands: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        self._session, self._teaching, self._proposals = session, teaching, proposals
        self.setContentsMargins(0, 4, 0, 0)  # `visibleRegion` is empty if the scroll area covers everything
        self._task = TaskSlot(session.tasks)
        self.curve: Curve | None = None
        self._stamp = ""  # of the labels that the curve is for
        self.status, self.verdict, self.notes = plain_label(), plain_label(), plain_label()
        self.verdict.setFont(bold_font())
        self.plot, self._doubts_title = ChartPlot(), plain_label()
        self.plot.setFixedHeight(_PLOT_HEIGHT)
        self.plot.setMinimumWidth(1)  # the panel is narrow
        self.doubts = described(QListWidget(), "Labels that disagree", "Click one to see it")
        self.doubts.setWordWrap(True)
        self.doubts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.start = button("Learn from my labels", clicked=teaching.start)
        tip = "Go to the image that would teach the model most (Shift+N)"
        self.next = button("Next to teach", tip, commands["next_to_teach"].trigger)
        tip = "Write the model to a file, for other folders and the command line"
        self.save = button("Save model…", tip, commands["save_model"].trigger)
        keep_keys(self.start, self.next, self.save, self.doubts)

        invitation = plain_label(_INVITATION, centred=True)
        self.addWidget(widget_of(column(None, invitation, self.start, None)))
        parts = column(
            *(self.status, self.verdict, self.plot, self.notes, self._doubts_title, self.doubts),
            None,
            margins=NO_MARGINS,
        )
        parts.setStretchFactor(self.doubts, 100)
        text = scrolling(widget_of(parts))
        self.addWidget(widget_of(column(text, self.next, self.save, grow=text, margins=(6, 2, 2, 4))))

        self._soon = Soon(self, _PAUSE_MS, self._measure)
        teaching.changed.connect(self._follow)
        proposals.settled.connect(self._soon.ask)
        listen(self._open, self.doubts.itemClicked, self.doubts.itemActivated)
        self._follow()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._task.abandon()

    def _follow(self) -> None:
        if self._teaching.is_updating or not self._teaching.taught:
            self._task.abandon()
        if not self._teaching.taught:
            self._take("", None)
        self._soon.start()
        self._show_texts()

    def _measure(self) -> None:
        teaching = self._teaching
        taught, teacher = teaching.taught, teaching.teacher
        is_free = not (self._task or teaching.is_updating or self._proposals.is_busy)
        is_seen = not self.visibleRegion().isEmpty()
        if is_free and is_seen and taught and teacher and taught.stamp != self._stamp:
            task = self._task.start(teacher.curve, lambda curve: self._take(taught.stamp, curve), self._fail)
            task.on_progress = lambda done, total: self._show_texts(f" Measuring: {done} of {total}…")

    def _fail(self, error: Exception) -> None:
        self.verdict.setText(f"The curve cannot be measured. {error}")
        if not isinstance(error, EyelineError):
            raise error

    def _take(self, stamp: str, curve: "Curve | None") -> None:
        self._stamp, self.curve = stamp if curve else "", curve
        self.plot.set_chart(chart := _chart(curve))
        self.plot.setVisible(bool(chart.series))
        self.doubts.clear()
        for doubt in curve.doubts if curve else ():
            what = (
                f"{doubt.point} is {doubt.error:.2f} eye distances off"
                if doubt.point
                else "no face is found there"
            )
            self.doubts.addItem(f"{doubt.image}: {what}")
        checked = f"{len(curve.doubts)} of {curve.checked} checked" if curve and curve.checked else ""
        self._doubts_title.setText(checked and f"Labels that disagree: {checked}")
        self.doubts.setVisible(self.doubts.count() > 0)
        self._show_texts()

    def _show_texts(self, progress: str = "") -> None:
        teaching, taught, curve = self._teaching, self._teaching.taught, self.curve
        self.setCurrentIndex(int(teaching.is_on))
        self.start.setEnabled(self._session.document.project is not None)
        for each in (self.next, self.save):
            each.setEnabled(bool(taught))
        if not taught:
            self.status.setText(teaching.problem or "Learning…")
            self.verdict.clear()
            self.notes.clear()
            return
        status, notes = taught.learning.summary.replace("`", ""), list(taught.learning.notes)
        if taught.waiting:
            status += f" Learning {count_of(taught.waiting, 'more image')}…"
        elif teaching.is_updating:
            status += " Updating…"
        if curve and curve.assisted:
            notes.append(
                f"Left out of the curve: {count_of(curve.assisted, 'label')} that began as proposals. "
                "For more that count, label in blind mode (B)."
            )
        if curve and (misses := [str(step.faces) for step in curve.steps if math.isinf(step.error)]):
            notes.append(f"Models of {', '.join(misses)} faces missed most of the others.")
        if curve and self._stamp != taught.stamp:
            notes.append("The curve is from before your last edit.")
        self.status.setText(status + progress)
        self.verdict.setText(curve.verdict if curve else "The curve is measured when you pause.")
        self.notes.setText("\n".join(notes))

    def _open(self, item: QListWidgetItem) -> None:
        if self.curve:
            session, doubt = self._session, self.curve.doubts[self.doubts.row(item)]
            session.images.show(session.images.by_id(doubt.image.id))
            if face := session.faces.scene.faces.get(doubt.face.id):
                session.selection.reveal(face)
                scheme = session.faces.scene.scheme
                if doubt.point in scheme.names and scheme != EYES:
                    session.selection.select_points([scheme.names.index(doubt.point)])


def _chart(curve: "Curve | None") -> Chart:
    steps = [step for step in (curve.steps if curve else ()) if math.isfinite(step.error)]

    def describe(index: int) -> str:
        step = steps[index]
        return f"From {step.faces:,} faces: {step.error:.3f} eye distances, on {step.graded:,} others"

    x, y = np.log2([step.faces for step in steps]), np.array([step.error for step in steps])
    return Chart(
        "Learning curve",
        "Faces learned",
        "Error (eye distances)",
        [Series("", "marked line", x, y, SERIES[0], describe)] if steps else [],
        x_ticks=[(at, f"{step.faces:,}") for at, step in zip(x.tolist(), steps, strict=True)],
    )
