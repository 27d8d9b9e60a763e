"""What is being inspected. Every part of the Inspect workspace shows this one state."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from eyeline.core import DEFAULT_ESTIMATOR, Evaluation, EyelineError, Layer
from eyeline.core.evaluation.measures import Measure
from eyeline.core.evaluation.metrics import TOLERANCE
from eyeline.core.evaluation.selection import ALL, SUSPECTS, FaceSelection, selection_for
from eyeline.core.evaluation.suspects import witnesses
from eyeline.core.reporting.charts.chart import ChartOptions
from eyeline.core.reporting.face_list import FaceList, ImageIndex, Order
from eyeline.core.reporting.summary import Section
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, Task, TaskSlot


class Question(NamedTuple):
    """The keywords of `Evaluation.load`. A change to one means reading the layers again."""

    where: str = ""
    by: str = ""
    normaliser: str | None = None
    failure_limit: float | None = None


class Inspector(QObject):
    """It scores the current run against the layer being edited, unless others are chosen.

    Scoring is done off the GUI thread, image by image after an edit, and only while something shows it.
    """

    choices_changed = Signal()  # the layers or the settings
    changed = Signal()  # `evaluation` and `faces`, which are None while `status` says why
    list_replaced = Signal()  # by anything but an edit to a label

    def __init__(self, session: Session, runner: Runner) -> None:
        super().__init__(session.document)
        self.session, self.runner = session, runner
        self.options, self.tolerance = ChartOptions(), TOLERANCE
        self._views: set[QObject] = set()
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._work)
        self._task = TaskSlot(session.tasks)
        self._recovery = Recovery(self, self._reload, session.messages.say)
        self._reset()
        session.document.changed.connect(self._reset)
        session.images.all_changed.connect(self._reload)
        session.layers.changed.connect(self._follow_layers)
        session.edits.written.connect(self._note_written)

    def _reset(self) -> None:
        self.assisted, self.selection = False, ALL
        self._is_measure_chosen = False  # until it is, it follows what the labels hold
        self.question, self.problem = Question(), ""  # the problem is why the question cannot be answered
        self.order: Order | None = None
        self.evaluation: Evaluation | None = None
        self.faces: FaceList | None = None
        self.truth: Layer | None = None
        self.layers: tuple[Layer, ...] = ()
        self._chosen: dict[str, int] = {}  # by role, the ids of layers that differ from the session's
        self._compared: set[int] = set()
        self._followed: dict[str, int | None] = {}
        self._waiting: list[Callable[[], object]] = []
        self._recovery.reset()
        self._follow_layers()
        self._reload()

    @property
    def status(self) -> str:
        if not self.session.document.project:
            return "Open a folder of photos to see how an estimator does on them."
        if self.session.layers.blind:
            return "Blind mode hides estimates and their errors. Press B to leave it."
        if not self.layers:
            return "Run an estimator to see its errors against your labels."
        return self.problem or self._recovery.problem or "Scoring…"

    @property
    def chart_options(self) -> ChartOptions:
        if self.faces is None or self.selection is ALL:
            return self.options
        return self.options._replace(selected=self.faces.mask)

    @property
    def list_key(self) -> object:
        """It stays the same for as long as edits alone change the list of faces."""
        return self.selection, self.order, self.layers

    @property
    def can_complete(self) -> bool:
        if not self.layers:
            return bool(self.session.document.project) and not self.session.layers.blind
        is_short = self.evaluation and self.evaluation.figures().left_out.pending
        return bool(is_short) and any(layer.estimator for layer in self.layers)

    def complete_runs(self) -> None:
        if not self.layers:
            self.runner.start(DEFAULT_ESTIMATOR)
        for run in (layer for layer in self.layers if layer.estimator):
            self.runner.start_like(run, is_shown=run == self.session.layers.run)

    def when_current(self, call: Callable[[], object]) -> None:
        """Make the call once the figures are up to date, even if nothing shows them."""
        self._waiting = [call]
        self._work()

    # Choices

    def choose(self, role: str, layer: Layer) -> None:
        """As the "scored" layer or as the "truth"."""
        if role == "scored" and layer in self.layers[1:]:
            self._compared.add(self.layers[0].id)  # they change places
        self._chosen[role] = layer.id
        if layer.is_run == (role == "scored"):
            del self._chosen[role]
            self.session.layers.choose(layer)
        self._follow_layers()

    def compare_with(self, layer: Layer, is_compared: bool = True) -> None:
        (self._compared.add if is_compared else self._compared.discard)(layer.id)
        self._follow_layers()

    def select(self, selection: FaceSelection) -> None:
        self.selection, self.order = selection, None
        if selection is SUSPECTS and self.layers and not witnesses(self.layers[0], self.layers):
            runs = [layer for layer in self.session.layers.all if layer.is_run and layer != self.truth]
            for second in witnesses(self.layers[0], runs)[:1]:
                self.compare_with(second)
        self._list_anew()

    def turn_to(self, section: Section, layer: int) -> None:
        """Show the kind of label, the error and the layer that a figure is of."""
        if section.assisted != self.assisted:
            self.set_scoring(section.assisted, self.tolerance)
        if 0 < layer < len(self.layers):
            self.choose("scored", self.layers[layer])
        if section.measure and section.measure != self.options.measure:
            self.choose_measure(section.measure)

    def select_figure(self, key: str, measure: Measure | None) -> None:
        """List the faces that a figure rests on, ranked by its kind of error."""
        if measure and measure != self.options.measure:
            self.choose_measure(measure)
        self.select(selection_for(key, measure, self.tolerance))

    def choose_measure(self, measure: Measure) -> None:
        self._is_measure_chosen = True
        self._show_measure(measure)

    def _show_measure(self, measure: Measure) -> None:
        is_same_unit = measure.unit == self.options.measure.unit
        self.set_options(measure=measure, bin_width=self.options.bin_width if is_same_unit else 0.0)

    def sort(self, order: Order | None) -> None:
        self.order = order
        self._list_anew()

    def set_options(self, **changes: Any) -> None:
        self.options = self.options._replace(**changes)
        self.choices_changed.emit()
        self._list_anew()

    def set_scoring(self, assisted: bool, tolerance: float) -> None:
        self.assisted, self.tolerance = assisted, tolerance
        self._is_rescored = True
        self.choices_changed.emit()
        self._timer.start()

    def ask(self, **changes: Any) -> None:
        if (question := self.question._replace(**changes)) != self.question:
            if question.by != self.question.by:
                self.selection = ALL
            self.question = question
            self._reload()
            self.choices_changed.emit()

    # Scoring

    def set_in_sight(self, view: QWidget, is_in_sight: bool) -> None:
        (self._views.add if is_in_sight else self._views.discard)(view)
        if is_in_sight:
            self._timer.start()

    def _follow_layers(self) -> None:
        session, by_id = self.session, {layer.id: layer for layer in self.session.layers.all}
        roles = {"scored": session.layers.run, "truth": session.layers.labels}
        for role, layer in roles.items():
            if self._followed.get(role) != (layer and layer.id):
                self._chosen.pop(role, None)
            self._followed[role] = layer.id if layer else None
            roles[role] = by_id.get(self._chosen.get(role, -1), layer)
        scored, truth = roles["scored"], roles["truth"]
        others = [x for x in session.layers.all if x.id in self._compared and x not in (scored, truth)]
        layers = (scored, *others) if scored and not session.layers.blind else ()
        if (truth, layers) != (self.truth, self.layers):
            if (truth and truth.scheme) != (self.truth and self.truth.scheme):
                self.question = self.question._replace(normaliser=None, failure_limit=None)
            self.truth, self.layers = truth, layers
            self.evaluation = self.faces = None
            self._reload()
            self.list_replaced.emit()
        self.choices_changed.emit()
        if not self.evaluation:
            self.changed.emit()

    def _reload(self) -> None:
        self._task.abandon()
        self._needs_loading, self._is_rescored, self.problem = True, True, ""
        self._edited: set[int] = set()
        self._timer.start()

    def _note_written(self, written: Changed) -> None:
        touched = [layer for layer in (self.truth, *self.layers) if layer and written.touches(layer)]
        # An edit to images' attributes is in no layer.
        is_touched = bool(touched or (not written.layer_ids and (self.question.where or self.question.by)))
        if is_touched and (self.problem or written.image_ids is None or not (touched or written.image_ids)):
            self._reload()
        elif is_touched:
            self._edited.update(written.image_ids or ())
            self._is_rescored |= any(layer.is_run for layer in touched)
            self._timer.start()

    def _work(self) -> None:
        project, truth, layers, before = self.session.document.project, self.truth, self.layers, self.faces
        if self._task or not (self._views or self._waiting):
            return
        if not (project and layers and (self._needs_loading or self._edited or self._is_rescored)):
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()
            return
        images, edited, is_rescored = self.session.images.all, self._edited, self._is_rescored
        before = None if self._needs_loading else before
        assisted, tolerance, choices, question = (
            self.assisted,
            self.tolerance,
            self._list_choices,
            self.question,
        )
        self._needs_loading, self._edited, self._is_rescored = False, set(), False

        def score(task: Task) -> FaceList:
            if before is None or (is_rescored and not before.evaluation.has_schemes_of(project)):
                index = ImageIndex(images)
                evaluation = Evaluation.load(
                    project, layers, truth, images, progress=task, **question._asdict()
                )
            else:
                index = before.images
                evaluation = before.evaluation.updated(project, edited & index.by_id.keys())
            evaluation = replace(evaluation, assisted=assisted, tolerance=tolerance)
            evaluation.figures()
            return FaceList(evaluation, index, *choices)

        def show(faces: FaceList) -> None:
            scope = self.evaluation and self.evaluation.scope
            self.evaluation, self.faces = faces.evaluation, faces
            self._recovery.reset()
            self._is_measure_chosen &= self.options.measure in faces.evaluation.measures
            if not self._is_measure_chosen and self.options.measure != faces.evaluation.main_measure:
                self._show_measure(faces.evaluation.main_measure)
            if scope is not faces.evaluation.scope:
                self.choices_changed.emit()
            if choices != self._list_choices:
                self.faces = FaceList(faces.evaluation, faces.images, *self._list_choices)
            if is_rescored:
                self.list_replaced.emit()
            self.changed.emit()
            self._timer.start()

        self._task.start(score, show, self._fail)

    def _fail(self, error: Exception) -> None:
        self.evaluation = self.faces = None
        self._waiting = []
        try:
            if type(error) is EyelineError and self.question != Question():
                self.problem = str(error)
            else:
                self._recovery.failed("The figures cannot be computed for now.", error)
        finally:
            self.changed.emit()

    @property
    def _list_choices(self) -> tuple[FaceSelection, Measure, Order | None]:
        return self.selection, self.options.measure, self.order

    def _list_anew(self) -> None:
        if self.faces is not None:
            self.faces = FaceList(self.faces.evaluation, self.faces.images, *self._list_choices)
        self.list_replaced.emit()
        self.changed.emit()
