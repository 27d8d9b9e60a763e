"""The Tree dock: how rvm-tree reached its pose for the selected face."""

from dataclasses import replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from eyeline.core import Face, Layer, Marks
from eyeline.core.estimators.rvm_tree.settings import ESTIMATOR
from eyeline.core.estimators.rvm_tree.trace import Walk, read_walk
from eyeline.core.estimators.rvm_tree.tree import OUTPUTS
from eyeline.core.geometry.plane import wrap
from eyeline.core.labelling.pose import estimate_for
from eyeline.core.reporting.charts.tree_path import closing_chart
from eyeline.gui.charts.chart_frame import ChartFrame
from eyeline.gui.charts.text_table import TextTable
from eyeline.gui.explain.feature_view import FeatureView
from eyeline.gui.explain.page import Page, run_of, run_on
from eyeline.gui.explain.tree_view import TreeView
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.builders import listen, row


class TreePanel(Page):
    def __init__(self, session: Session, runner: Runner) -> None:
        super().__init__(page := QWidget(), ESTIMATOR)
        self._session = session
        self._shown: object = None
        self.run.clicked.connect(lambda: run_on(session.images.current, runner, session.layers, ESTIMATOR))
        self.features, self.tree, self.chart = FeatureView(), TreeView(), ChartFrame(session)
        self.table = TextTable("Each node's pose", "Each node's prediction ± one deviation, in degrees")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setSizeAdjustPolicy(TextTable.SizeAdjustPolicy.AdjustToContents)
        columns = row(on=page, margins=(4, 4, 4, 4))
        for widget, stretch in ((self.features, 3), (self.tree, 11), (self.table, 0), (self.chart, 8)):
            columns.addWidget(widget, stretch)
        listen(self._refresh, session.selection.changed, session.pictures.changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, scene, face = self._session, self._session.faces.scene, self._session.selection.face
        project, image = session.document.project, session.images.current
        run = run_of(session.layers, ESTIMATOR)
        if project and run and image and run != session.layers.run and run in session.layers.visible:
            scene = replace(scene, estimates=project.faces(run, image))
        estimate = estimate_for(scene, face) if face else next(iter(scene.estimates), None)
        truth = estimate and scene.truth_of.get(estimate.id)
        picture = session.pictures.current
        subject = estimate, truth, picture is None
        if estimate and subject == self._shown:
            return
        walk = None
        if project and run and image and estimate:
            walk = read_walk(project.trace(run, image), estimate.id)
        self._shown = subject
        if not walk:
            self._explain_emptiness(run)
            return
        self.reveal()
        self.features.show_walk(picture.pixels if picture else None, walk)
        self.tree.show_walk(walk, truth.yaw if truth else None)
        self.table.set_texts(["Level", *(angle.capitalize() for angle in OUTPUTS)], _rows(walk, truth))
        self.chart.set_chart(closing_chart(walk, truth))

    def _explain_emptiness(self, run: Layer | None) -> None:
        session = self._session
        project, image = session.document.project, session.images.current
        if not (project and image):
            self.say("Open a folder of photos to see how rvm-tree finds each head's pose.")
        elif session.layers.blind:
            self.say("Blind mode hides estimates. Press B to leave it.")
        elif run and (marks := project.marks(run, image)) != Marks():
            missed = "missed this face" if project.faces(run, image) else "found no face here"
            advice = "To use the labelled faces, set Faces to their layer under Estimate > Run an estimator."
            self.say(marks.error or f"{run.name} {missed}. {advice}")
        else:
            self.say("This shows a face's path through the tree of rvm-tree, node by node.", offers_run=True)


def _rows(walk: Walk, truth: Face | None) -> list[list[str]]:
    rows = [
        [str(level), *(f"{a:+.1f} ± {d:.1f}" for a, d in zip(visit.angles, visit.deviations, strict=True))]
        for level, visit in enumerate(walk.visits, 1)
    ]
    answer = walk.visits[-1].answer
    rows.append(["Answer", *(f"{value:+.1f}" for value in answer)])
    if truth:
        labels = [getattr(truth, angle) for angle in OUTPUTS]
        errors = [None if label is None else wrap(a - label) for a, label in zip(answer, labels, strict=True)]
        for name, values in (("Label", labels), ("Error", errors)):
            rows.append([name, *("–" if value is None else f"{value:+.1f}" for value in values)])
    return rows
