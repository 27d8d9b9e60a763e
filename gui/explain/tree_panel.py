"""The Tree dock: how rvm-tree reached its pose for the selected face."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from eyeline.core.estimators.rvm_tree.charts import closing_chart
from eyeline.core.estimators.rvm_tree.settings import ESTIMATOR
from eyeline.core.estimators.rvm_tree.trace import Walk, read_walk
from eyeline.core.estimators.rvm_tree.tree import ANGLES
from eyeline.core.face import Face
from eyeline.core.geometry.plane import wrap
from eyeline.core.store.records import Layer, Marks
from eyeline.gui.explain.feature_view import FeatureView
from eyeline.gui.explain.tree_view import TreeView
from eyeline.gui.inspection.chart_views import ChartFrame
from eyeline.gui.inspection.tables import TextTable
from eyeline.gui.services.pose_editor import estimate_for
from eyeline.gui.widgets.builders import described, plain_label

if TYPE_CHECKING:
    from eyeline.gui.app.workspace import Workspace


class TreePanel(QStackedWidget):
    def __init__(self, window: "Workspace") -> None:
        super().__init__()
        self._session, self._runner = window.session, window.runner
        self._shown: object = None
        self.message = plain_label(centred=True)
        self.run = described(
            QPushButton("Run rvm-tree on this image"),
            "Run rvm-tree",
            "Estimate this image's poses, and show how",
        )
        self.run.clicked.connect(self._run)
        self.features, self.tree, self.chart = FeatureView(), TreeView(), ChartFrame(window.session)
        self.table = TextTable("Each node's pose", "Each node's prediction ± one deviation, in degrees")
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setSizeAdjustPolicy(TextTable.SizeAdjustPolicy.AdjustToContents)

        waiting = QVBoxLayout(empty := QWidget())
        waiting.addStretch()
        waiting.addWidget(self.message)
        waiting.addWidget(self.run, alignment=Qt.AlignmentFlag.AlignHCenter)
        waiting.addStretch()
        columns = QHBoxLayout(page := QWidget())
        columns.setContentsMargins(4, 4, 4, 4)
        for widget, stretch in ((self.features, 3), (self.tree, 11), (self.table, 0), (self.chart, 8)):
            columns.addWidget(widget, stretch)
        self.addWidget(empty)
        self.addWidget(page)
        self._session.selection.changed.connect(self._refresh)
        self._session.pictures.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _run(self) -> None:
        session = self._session
        run = self._tree_run()
        if session.images.current:
            self._runner.start(ESTIMATOR, run.parameters if run else {}, [session.images.current])

    def _tree_run(self) -> Layer | None:
        """The current run if it is one of rvm-tree's, and otherwise the latest that is."""
        runs = self._session.layers.run, *reversed(self._session.layers.all)
        return next((run for run in runs if run and run.estimator == ESTIMATOR), None)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, scene = self._session, self._session.faces.scene
        project, run, image, face = (
            session.document.project,
            self._tree_run(),
            session.images.current,
            session.selection.face,
        )
        if project and run and image and run != session.layers.run and not session.layers.blind:
            scene = replace(scene, estimates=project.faces(run, image))
        estimate = estimate_for(scene, face) if face else next(iter(scene.estimates), None)
        truth = estimate and scene.truth_of.get(estimate.id)
        picture = session.pictures.current
        showing = estimate, truth, picture is None
        if estimate and showing == self._shown:
            return
        walk = None
        if project and run and image and estimate:
            walk = read_walk(project.trace(run, image), estimate.id)
        self._shown = showing
        self.setCurrentIndex(walk is not None)
        if not walk:
            self._explain_emptiness()
            return
        self.features.show_walk(picture.pixels if picture else None, walk)
        self.tree.show_walk(walk, truth.yaw if truth else None)
        self.table.set_texts(["Level", *(angle.capitalize() for angle in ANGLES)], _rows(walk, truth))
        self.chart.set_chart(closing_chart(walk, truth))

    def _explain_emptiness(self) -> None:
        session = self._session
        project, run, image = session.document.project, self._tree_run(), session.images.current
        can_run = False
        if not (project and image):
            text = "Open a folder of photos to see how rvm-tree finds each head's pose."
        elif session.layers.blind:
            text = "Blind mode hides estimates. Press B to leave it."
        elif run and (marks := project.marks(run, image)) != Marks():
            missed = "missed this face" if project.faces(run, image) else "found no face here"
            advice = "To use the labelled faces, set Faces to their layer under Estimate > Run an estimator."
            text = marks.error or f"{run.name} {missed}. {advice}"
        else:
            text, can_run = "This shows a face's path through the tree of rvm-tree, node by node.", True
        self.message.setText(text)
        self.run.setVisible(can_run)


def _rows(walk: Walk, truth: Face | None) -> list[list[str]]:
    rows = [
        [str(level), *(f"{a:+.1f} ± {d:.1f}" for a, d in zip(visit.angles, visit.deviations, strict=True))]
        for level, visit in enumerate(walk.visits, 1)
    ]
    answer = walk.visits[-1].answer
    rows.append(["Answer", *(f"{value:+.1f}" for value in answer)])
    if truth:
        labels = [getattr(truth, angle) for angle in ANGLES]
        errors = [None if label is None else wrap(a - label) for a, label in zip(answer, labels, strict=True)]
        for name, values in (("Label", labels), ("Error", errors)):
            rows.append([name, *("–" if value is None else f"{value:+.1f}" for value in values)])
    return rows
