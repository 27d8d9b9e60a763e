"""Computes proposals for the current image and the next few, as results of the default run."""

from functools import partial

from PySide6.QtCore import QObject

from eyeline.core import (
    DEFAULT_ESTIMATOR,
    Context,
    EyelineError,
    Face,
    Image,
    Layer,
    Marks,
    Point,
    Project,
    create_estimator,
    run_for,
)
from eyeline.core.estimators.base import Estimator, Proposer
from eyeline.core.estimators.work import estimate_image
from eyeline.core.labelling.proposals import unlabelled
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, Task, TaskSlot
from eyeline.gui.widgets.builders import Soon, listen

IMAGES_AHEAD = 3


class Proposals(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session.document)
        self._session, self._layers = session, session.layers
        self._estimator: Estimator | None = None  # used by one task at a time
        self._task = TaskSlot(session.tasks)
        self._recovery = Recovery(self, self._keep_ahead, session.messages.say)
        soon = Soon(self, 15, self._keep_ahead)  # lets the picture be painted first
        session.document.changed.connect(self._recovery.reset)
        listen(soon.ask, session.pictures.changed, session.images.all_changed)
        listen(soon.ask, session.layers.changed, session.options.changed)

    def why_not_ready(self) -> str:
        """Empty if the current image's proposals are on show."""
        project, scene = self._session.document.project, self._session.faces.scene
        if scene.proposals or scene.marks.done or self._session.pictures.error:
            return ""
        if not self._layers.may_propose:
            return "Proposals are off. Space marks the image done."
        why = self._recovery.problem or "The proposals are not ready yet."
        if not (project and scene.image and scene.proposal_run):
            return why
        marks = project.marks(scene.proposal_run, scene.image)
        return "" if marks.done else marks.error or why

    def propose_at(self, point: Point | None) -> None:
        session = self._session
        if not ((picture := session.pictures.current) and point):
            return

        def look(_: Task) -> Face | None:
            estimator = create_estimator(DEFAULT_ESTIMATOR)
            return estimator.propose_at(picture.pixels, point) if isinstance(estimator, Proposer) else None

        if self._layers.may_propose:
            session.tasks.start(look, partial(self._offer, session.images.current))
        else:
            session.messages.say("Proposals are off.")

    def _offer(self, image: Image | None, face: Face | None) -> None:
        session, scene = self._session, self._session.faces.scene
        if not face:
            session.messages.say("No face was found there. Click its two eyes instead.")
        elif scene.image == image and unlabelled([*scene.labels, *scene.proposals], [face]):
            session.faces.add_proposal(face)
            session.selection.select(face)
        elif scene.image == image:
            session.messages.say("That face is marked already.")

    def _keep_ahead(self) -> None:
        session, run = self._session, self._layers.proposal_run
        project, image = session.document.project, session.images.current
        if not session.options["proposals"]:
            self._layers.set_proposal_run(None)
        # It waits for the picture, which loading the networks would slow down.
        if self._task or not (self._layers.may_propose and project and image and session.pictures.current):
            return
        wanted = [image, *session.images.neighbours(*range(1, IMAGES_AHEAD + 1))]
        try:
            pending = [i for i in wanted if not i.missing and (not run or project.marks(run, i) == Marks())]
        except EyelineError as error:
            self._failed(error)
            return
        if pending:
            work = partial(self._estimate, project, run, pending[0])
            self._task.start(work, partial(self._stored, pending[0]), self._failed)
        else:
            self._recovery.reset()

    def _estimate(self, project: Project, run: Layer | None, image: Image, task: Task) -> Layer | None:
        """The run that holds the result, or None if it was deleted meanwhile."""
        self._estimator = self._estimator or create_estimator(DEFAULT_ESTIMATOR)
        if not isinstance(self._estimator, Proposer):
            raise EyelineError(f"{DEFAULT_ESTIMATOR} finds no eyes.")
        run = run or run_for(project, DEFAULT_ESTIMATOR)
        [image] = project.catch_up([image])
        if not project.marks(run, image).done:
            load = partial(self._session.pictures.pixels, project)
            result = estimate_image(self._estimator, image, load, Context(progress=task))
            try:
                project.store_results(run, [result])
            except EyelineError:
                if any(layer.id == run.id for layer in project.layers()):
                    raise
                return None
        return run

    def _stored(self, image: Image, run: Layer | None) -> None:
        try:
            self._layers.set_proposal_run(run)
            if run:
                self._session.edits.announce(Changed({run.id}, {image.id}))
        except EyelineError as error:
            self._failed(error)
            return
        self._recovery.reset()
        self._keep_ahead()

    def _failed(self, error: Exception) -> None:
        self._recovery.failed("There are no proposals for now.", error)
