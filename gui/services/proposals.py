"""Computes proposals for the current image and the next few, and then for the sample that Shift+N ranks."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from eyeline.core import DEFAULT_ESTIMATOR, EyelineError, Face, Image, Layer, Point, Project
from eyeline.core.estimators.runs import unchosen_files
from eyeline.core.labelling.proposals import shown_in, unlabelled
from eyeline.core.labelling.teaching.live_run import LEARNED, find_live_run
from eyeline.core.labelling.teaching.next_image import Scout
from eyeline.core.labelling.teaching.proposers import LiveProposer, RunProposer, can_propose
from eyeline.core.scheme import FIVE
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.learning.teaching import Teaching
from eyeline.gui.services.learning.weights import has_weights
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, Task, TaskSlot
from eyeline.gui.state import settings
from eyeline.gui.widgets.builders import Soon, listen

IMAGES_AHEAD = 3

Proposer = RunProposer | LiveProposer
Stored = tuple[Layer | None, Image | None]  # the run is None if it was deleted meanwhile


class Proposals(QObject):
    settled = Signal()  # nothing is left to compute
    choice_lapsed = Signal(object)  # the run that proposed last time, which needs the user's word again

    def __init__(self, session: Session, teaching: Teaching) -> None:
        super().__init__(session.document)
        self._session, self._layers, self._teaching = session, session.layers, teaching
        self._task = TaskSlot(session.tasks)
        self._recovery = Recovery(self, self._keep_ahead, session.messages.say)
        self._soon = Soon(self, 15, self._keep_ahead)  # lets the picture be painted first
        self._is_paused = False
        self._reset()
        session.document.resetting.connect(self._reset)
        session.images.current_changed.connect(self._let_go)
        session.selection.changed.connect(self._hold_if_selected)
        teaching.changed.connect(self._follow_teaching)
        session.pictures.give_way_to(lambda: self.is_busy)
        listen(self._soon.ask, session.pictures.changed, session.pictures.neighbour_decoded)
        listen(self._soon.ask, session.images.all_changed, session.layers.changed, session.options.changed)

    def _reset(self) -> None:
        self._recovery.reset()
        self._fixed: RunProposer | None = None
        self._last_run_id: int | None = None
        self._held: Image | None = None  # its proposals are on show, and a new model does not move them
        self._scouts: dict[int, Scout] = {}  # by layer id
        self._is_sample_ready = False

    @property
    def is_busy(self) -> bool:
        return bool(self._task) or self._soon.isActive()

    @property
    def chosen(self) -> Layer | None:
        """The run that proposes while nothing is learned. None stands for `eyenet`."""
        return self._fixed.chosen if self._fixed else None

    @property
    def proposer(self) -> Proposer | None:
        """None while there is none for the layer's points, or its model is being learned again."""
        project, layer, teaching = self._session.document.project, self._layers.labels, self._teaching
        if not (project and layer):
            return None
        if teaching.taught:
            return LiveProposer(project, teaching.taught)
        if self._live_run():
            return None
        if not self._fixed:
            self._fixed = RunProposer(project, self._recalled(project))
        elif self.chosen and all(each.id != self.chosen.id for each in self._layers.all):
            self._fixed = RunProposer(project)
        return self._fixed if self.chosen or can_propose(FIVE, layer.scheme) else None

    def choose(self, run: Layer | None) -> None:
        """Propose from a run that has passed `check_proposer`, or with None from `eyenet`."""
        if project := self._session.document.project:
            settings.remember(project.root, proposer=str(run.id) if run else "")
            self._task.abandon()
            self._fixed = RunProposer(project, run)
            if self._teaching.is_on:
                self._teaching.stop()
            self._session.options.set("proposals", True)
            self._show(run)

    def set_paused(self, is_paused: bool) -> None:
        """A new model then changes no proposal, as the review grid needs."""
        self._is_paused = is_paused
        self._soon.ask()

    def why_not_ready(self) -> str:
        """Empty if the current image's proposals are on show."""
        project, scene = self._session.document.project, self._session.faces.scene
        if scene.proposals or scene.marks.done or self._session.pictures.error:
            return ""
        if not self._layers.may_propose:
            return "Proposals are off. Space marks the image done."
        if not (self.proposer or self._teaching.is_updating):
            return f"{DEFAULT_ESTIMATOR} knows none of these points. Space marks the image done."
        why = self._recovery.problem or "The proposals are not ready yet."
        if not (project and scene.image and scene.proposal_run):
            return why
        proposer, marks = self.proposer, project.marks(scene.proposal_run, scene.image)
        if not proposer or self._is_due(proposer, scene.proposal_run, scene.image):
            return why  # a newer model may find what an earlier one missed
        if (found := project.faces(scene.proposal_run, scene.image)) and not shown_in(scene.scheme, found):
            return f'"{scene.proposal_run.name}" gives none of these points. Space marks the image done.'
        return "" if marks.done else marks.error or why

    def propose_at(self, point: Point | None) -> None:
        session = self._session
        if not ((picture := session.pictures.current) and point):
            return
        if not self._layers.may_propose:
            session.messages.say("Proposals are off.")
        elif proposer := self.proposer:
            offer = partial(self._offer, session.images.current)
            session.tasks.start(lambda _: proposer.propose_at(picture.pixels, point), offer)
        elif self._teaching.is_updating:
            session.messages.say("The model is not ready yet.")
        else:
            session.messages.say(f"{DEFAULT_ESTIMATOR} knows none of these points.")

    def show_most_telling(self) -> None:
        """Go to the image that would teach the model most."""
        images, say = self._session.images, self._session.messages.say
        if not (scout := self._scout()):
            say("This needs Estimate > Learn from my labels.")
        elif not self._layers.may_propose:
            say("Proposals are off.")
        elif choice := scout.choose(images.listed, images.current):
            images.show(choice.image)
            say(choice.reason)
        else:
            say("Every other listed image has labels, is done, or has had its turn.")

    def _offer(self, image: Image | None, face: Face | None) -> None:
        session, scene = self._session, self._session.faces.scene
        if not face:
            session.messages.say("No face was found there. Click its points instead.")
        elif scene.image == image and unlabelled([*scene.labels, *scene.proposals], [face]):
            session.faces.add_proposal(face)
            session.selection.select(face)
        elif scene.image == image:
            session.messages.say("That face is marked already.")

    # Whose proposals

    def _live_run(self) -> Layer | None:
        layer, teaching = self._layers.labels, self._teaching
        is_learning = teaching.is_on and not teaching.problem
        return find_live_run(self._layers.all, layer) if layer and is_learning else None

    def _recalled(self, project: Project) -> Layer | None:
        chosen = settings.recall(project.root, "proposer")
        run = next((each for each in self._layers.all if str(each.id) == chosen and each.estimator), None)
        if run and (unchosen_files(project, run) or (run.estimator == LEARNED and not has_weights())):
            self.choice_lapsed.emit(run)
            return None
        return run

    def _scout(self) -> Scout | None:
        project, layer = self._session.document.project, self._layers.labels
        if not (project and layer and self._teaching.is_on):
            return None
        return self._scouts.setdefault(layer.id, Scout(project, layer))

    def _show(self, run: Layer | None) -> None:
        """The estimates of the run that proposed before would lie over the new proposals."""
        self._layers.set_proposal_run(run)
        if run and run.id != self._last_run_id:
            before, self._last_run_id = self._last_run_id, run.id
            if self._layers.run and self._layers.run.id == before:
                self._layers.choose(run)

    # Computing them

    def _let_go(self) -> None:
        self._held, self._is_sample_ready = None, False

    def _hold_if_selected(self) -> None:
        if self._session.selection.chosen:
            self._held = self._session.images.current

    def _follow_teaching(self) -> None:
        self._is_sample_ready = False
        self._soon.ask()

    def _keep_ahead(self) -> None:
        session = self._session
        project, image = session.document.project, session.images.current
        if not session.options["proposals"]:
            self._layers.set_proposal_run(None)
        if self._task:
            return
        work = None
        # It waits for the picture, which loading the networks would slow down.
        if self._layers.may_propose and project and image and session.pictures.current:
            try:
                work = self._next_work(project, image)
            except EyelineError as error:
                self._failed(error)
                return
        if work:
            self._task.start(work, self._stored, self._failed)
        else:
            self._recovery.reset()
            self.settled.emit()

    def _next_work(self, project: Project, current: Image) -> Callable[[Task], Stored] | None:
        proposer, teaching = self.proposer, self._teaching
        run, is_learned = self._run_of(proposer), isinstance(proposer, LiveProposer)
        if run or not isinstance(proposer, RunProposer):
            self._show(run)
        if is_learned and self._is_paused:
            return None
        if proposer and self._is_due(proposer, run, current):
            return partial(self._renew, project, proposer, run, current)
        self._held = current
        is_model_coming = teaching.taught and teaching.is_updating and not teaching.taught.waiting
        if not proposer or is_model_coming:
            return None
        for image in self._session.images.neighbours(*range(1, IMAGES_AHEAD + 1)):
            if self._session.pictures.has_decoded(image) and self._is_due(proposer, run, image):
                return partial(self._renew, project, proposer, run, image)
        if (
            isinstance(proposer, LiveProposer)
            and run
            and not self._is_sample_ready
            and (scout := self._scout())
        ):
            return partial(self._sample, proposer, run, scout, self._session.images.listed)
        return None

    def _run_of(self, proposer: Proposer | None) -> Layer | None:
        """None if it has still to be found or added."""
        if not isinstance(proposer, RunProposer):
            return self._live_run()
        if chosen := proposer.chosen:
            return next(each for each in self._layers.all if each.id == chosen.id)
        run = self._layers.proposal_run
        return run if run and run.estimator == DEFAULT_ESTIMATOR else None

    def _is_due(self, proposer: Proposer, run: Layer | None, image: Image) -> bool:
        return not image.missing and (not run or proposer.is_due(run, image, image == self._held))

    def _renew(
        self, project: Project, proposer: Proposer, run: Layer | None, image: Image, task: Task
    ) -> Stored:
        run = proposer.run() if isinstance(proposer, LiveProposer) or not run else run
        [image] = project.catch_up([image])
        load = partial(self._session.pictures.pixels, project)
        try:
            proposer.renew(run, image, load, task, lambda: image == self._held)
        except EyelineError:
            if any(layer.id == run.id for layer in project.layers()):
                raise
            return None, image
        return run, image

    def _sample(
        self, proposer: LiveProposer, run: Layer, scout: Scout, listed: list[Image], task: Task
    ) -> Stored:
        is_due = partial(self._is_due, proposer, run)
        if image := scout.wanted(listed, is_due):
            if is_due(image):
                self._renew(proposer.project, proposer, run, image, task)
            scout.look_at(run, image)
        return run, image

    def _stored(self, stored: Stored) -> None:
        run, image = stored
        self._is_sample_ready = not image
        try:
            if not run or run not in self._layers.all:
                self._layers.reload()
            self._show(run)
            if run and image:
                self._session.edits.announce(Changed({run.id}, {image.id}))
        except EyelineError as error:
            self._failed(error)
            return
        self._recovery.reset()
        self._keep_ahead()

    def _failed(self, error: Exception) -> None:
        self._recovery.failed("There are no proposals for now.", error)
