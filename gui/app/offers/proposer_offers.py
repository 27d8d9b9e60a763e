"""Choosing what proposes, and the banners that offer to learn or to take up the last choice again."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QInputDialog

from eyeline.core import DEFAULT_ESTIMATOR, Cancelled, EyelineError, Layer, Project, run_for
from eyeline.core.labelling.teaching.live_run import is_live
from eyeline.core.labelling.teaching.offer import reason_to_learn
from eyeline.core.labelling.teaching.proposers import check_proposer
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.learning.weights import may_start
from eyeline.gui.services.tasks import Task, TaskSlot
from eyeline.gui.widgets.builders import Soon, listen, show_problem

_PAUSE_MS = 700
_IMAGES_JUDGED = 20
_FROM_LABELS = "A model that learns from my labels"


def open_proposer_dialog(w: WindowParts) -> None:
    runs = [run for run in w.session.layers.all if run.estimator and not is_live(run)]
    choices: dict[str, Layer | None] = {DEFAULT_ESTIMATOR: None}
    choices |= {run.name: run for run in runs if run.name != DEFAULT_ESTIMATOR}
    dialog = QInputDialog(w)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Choose what proposes")
    dialog.setLabelText(
        "To add an estimator or a model of your own to this list,\nrun it on one image first."
    )
    dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
    dialog.setComboBoxItems([_FROM_LABELS, *choices])
    present = next((run.name for run in runs if w.proposals.chosen and run.id == w.proposals.chosen.id), None)
    dialog.setTextValue(_FROM_LABELS if w.teaching.is_on else present or DEFAULT_ESTIMATOR)
    dialog.textValueSelected.connect(
        lambda name: w.teaching.start() if name == _FROM_LABELS else _propose_from(w, choices[name])
    )
    dialog.open()


def _propose_from(w: WindowParts, run: Layer | None) -> None:
    project, layer, tasks = w.session.document.project, w.session.layers.labels, w.session.tasks
    if not (project and layer and run):
        w.proposals.choose(None)
        return

    def checked(_: Task) -> Layer:
        """It is another run if the files have changed."""
        chosen = run_for(project, run.estimator, run.parameters)
        check_proposer(project, chosen, layer)
        return chosen

    if w.runner.may_use(run, run.parameters) and may_start(run.estimator, tasks, w):
        try:
            chosen = tasks.wait_for(checked, f"Loading {run.name}…", w, cancellable=False)
        except Cancelled:
            return
        except EyelineError as error:
            show_problem(w, str(error))
            return
        w.session.layers.reload()
        w.proposals.choose(chosen)


class ProposerOffers(QObject):
    def __init__(self, window: WindowParts) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._task = TaskSlot(self._session.tasks)
        self._soon = Soon(self, _PAUSE_MS, self._look)
        self._forget()
        self._session.document.changed.connect(self._forget)
        self._session.edits.written.connect(self._note)
        listen(self._soon.ask, self._session.images.all_changed, self._session.layers.changed)
        window.proposals.choice_lapsed.connect(self._offer_again)
        window.teaching.started.connect(self._close_offer)

    def _forget(self) -> None:
        self._recent: list[int] = []  # the ids of images with new labels or results
        self._settled: set[int] = set()  # the ids of layers that have had the offer, or need none
        self._sampled: dict[int, list[int]] = {}  # by layer id, some images that had labels at first
        self._text = ""

    def _note(self, changed: Changed) -> None:
        if changed.image_ids and len(changed.image_ids) <= _IMAGES_JUDGED:
            older = [id_ for id_ in self._recent if id_ not in changed.image_ids]
            self._recent = [*changed.image_ids, *older][:_IMAGES_JUDGED]
        else:
            self._sampled = {}
        self._soon.start()

    def _look(self) -> None:
        session, teaching = self._session, self._window.teaching
        project, layer = session.document.project, session.layers.labels
        if not (project and layer and session.layers.may_propose) or layer.id in self._settled:
            return
        if teaching.is_on or teaching.was_declined:
            self._settled.add(layer.id)
        elif not self._window.proposals.chosen:
            work = partial(_reason, project, layer, self._recent, self._sampled)
            self._task.start(work, partial(self._offer, layer), _pass_over)

    def _offer(self, layer: Layer, reason: str) -> None:
        w = self._window
        if not reason or layer != self._session.layers.labels or w.teaching.is_on:
            return
        # The banner could come under the pointer, so it waits for the end of a click or a drag.
        if not w.banner.isHidden() or w.editor.is_placing or QApplication.mouseButtons():
            self._soon.start()
            return
        self._settled.add(layer.id)
        self._text = f"{reason} Eyeline can learn from your labels, and propose the rest."
        w.banner.offer(self._text, "Learn from my labels", w.teaching.start, w.teaching.stop)

    def _close_offer(self) -> None:
        if self._window.banner.text.text() == self._text:
            self._window.banner.dismiss()

    def _offer_again(self, run: Layer) -> None:
        w = self._window
        text = f'Last time, proposals came from "{run.name}".'
        w.banner.offer(text, "Use it again…", lambda: _propose_from(w, run), lambda: w.proposals.choose(None))


def _reason(project: Project, layer: Layer, recent: list[int], sampled: dict[int, list[int]], _: Task) -> str:
    if layer.id not in sampled:
        sampled[layer.id] = list(project.face_counts(layer))[:_IMAGES_JUDGED]
    return reason_to_learn(project, layer, {*recent, *sampled[layer.id]})


def _pass_over(error: Exception) -> None:
    """If the project cannot be read just now, the next edit looks again."""
    if not isinstance(error, EyelineError):
        raise error
