"""Computes proposals for the current image and the next few, as results of the default run."""

from PySide6.QtCore import QObject, QTimer

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Context, Estimator, Proposer
from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR, create_estimator
from eyeline.core.estimators.runs import run_for
from eyeline.core.estimators.work import estimate_image
from eyeline.core.face import Face
from eyeline.core.geometry.plane import Point
from eyeline.core.labelling.proposals import unlabelled
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image, Layer, Marks
from eyeline.gui.services.edits import Changed
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Recovery, Task
from eyeline.gui.state.settings import Options

IMAGES_AHEAD = 3


class Proposals(QObject):
    def __init__(self, session: Session, options: Options) -> None:
        super().__init__(session.document)
        self._session, self._options = session, options
        self._estimator: Estimator | None = None  # used by one task at a time
        self._task: Task | None = None
        self._recovery = Recovery(self, self._keep_ahead, session.messages.say)
        self._pause = QTimer(self, singleShot=True, interval=15)  # lets the picture be painted first
        self._pause.timeout.connect(self._keep_ahead)
        session.document.changed.connect(self._start_project)
        for signal in (
            session.pictures.changed,
            session.images.all_changed,
            session.layers.changed,
            options.changed,
        ):
            signal.connect(self._keep_ahead_soon)

    def why_not_ready(self) -> str:
        """Empty if the current image's proposals are on show."""
        session = self._session
        if session.faces.scene.proposals or session.faces.scene.marks.done or session.pictures.error:
            return ""
        if not session.layers.may_propose:
            return "Proposals are off. Space marks the image done."
        why = self._recovery.problem or "The proposals are not ready yet."
        if not (session.document.project and session.images.current and session.layers.proposal_run):
            return why
        marks = session.document.project.marks(session.layers.proposal_run, session.images.current)
        return "" if marks.done else marks.error or why

    def propose_at(self, point: Point | None) -> None:
        session = self._session
        project, picture, image = session.document.project, session.pictures.current, session.images.current
        if not (project and picture and point):
            return
        if not session.layers.may_propose:
            session.messages.say("Proposals are off.")
            return

        def look(_: Task) -> Face | None:
            estimator = create_estimator(DEFAULT_ESTIMATOR)
            return estimator.propose_at(picture.pixels, point) if isinstance(estimator, Proposer) else None

        def offer(face: Face | None) -> None:
            scene = session.faces.scene
            if not face:
                session.messages.say("No face was found there. Click its two eyes instead.")
            elif session.images.current != image:
                return
            elif unlabelled([*scene.labels, *scene.proposals], [face]):
                session.faces.add_proposal(face)
                session.selection.select(face)
            else:
                session.messages.say("That face is marked already.")

        session.tasks.start(look, offer)

    def _start_project(self) -> None:
        self._task = None
        self._recovery.reset()

    def _keep_ahead_soon(self) -> None:
        if not self._pause.isActive():
            self._pause.start()

    def _keep_ahead(self) -> None:
        session = self._session
        project, run = session.document.project, session.layers.proposal_run
        if not self._options["proposals"]:
            session.layers.set_proposal_run(None)
            return
        # The picture comes first: loading the networks would slow it down.
        if self._task or not session.layers.may_propose:
            return
        if not (project and session.images.current and session.pictures.current):
            return
        wanted = [session.images.current, *session.images.neighbours(*range(1, IMAGES_AHEAD + 1))]
        try:
            pending = [i for i in wanted if not i.missing and (not run or project.marks(run, i) == Marks())]
        except EyelineError as error:
            self._failed(error)
            return
        if pending:
            image = pending[0]
            self._task = session.tasks.start(
                lambda task: self._work(task, project, run, image),
                lambda run: self._stored(run, image),
                self._failed,
            )
        else:
            self._recovery.reset()

    def _work(self, task: Task, project: Project, run: Layer | None, image: Image) -> Layer | None:
        """The run that holds the result, or None if it was deleted meanwhile."""
        self._estimator = self._estimator or create_estimator(DEFAULT_ESTIMATOR)
        if not isinstance(self._estimator, Proposer):
            raise EyelineError(f"{DEFAULT_ESTIMATOR} finds no eyes.")
        run = run or run_for(project, DEFAULT_ESTIMATOR)
        [image] = project.catch_up([image])
        if not project.marks(run, image).done:
            pictures, context = self._session.pictures, Context(progress=task)
            result = estimate_image(self._estimator, image, lambda i: pictures.pixels(project, i), context)
            try:
                project.store_results(run, [result])
            except EyelineError:
                if any(layer.id == run.id for layer in project.layers()):
                    raise
                return None
        return run

    def _stored(self, run: Layer | None, image: Image) -> None:
        session, self._task = self._session, None
        try:
            session.layers.set_proposal_run(run)
            if run:
                session.edits.announce(Changed({run.id}, {image.id}))
        except EyelineError as error:
            self._failed(error)
            return
        self._recovery.reset()
        self._keep_ahead()

    def _failed(self, error: Exception) -> None:
        self._task = None
        self._recovery.failed("There are no proposals for now.", error)
