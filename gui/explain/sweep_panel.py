"""Keeps the two levels' views in step with the image, the run and the selected face."""

from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget

from eyeline.core import Cancelled, Context, EyelineError, Image, Pixels, Project, Replay
from eyeline.core.estimators.parameters import build
from eyeline.core.estimators.sweep.level2 import Verdict
from eyeline.core.estimators.sweep.parameters import SweepParameters
from eyeline.core.estimators.sweep.replay import Stage, Subject
from eyeline.core.estimators.sweep.trace import Decision, Trace
from eyeline.gui.explain.level1_view import Level1View
from eyeline.gui.explain.level2_view import Level2View
from eyeline.gui.explain.page import Page, run_of, run_on
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.services.tasks import Task
from eyeline.gui.widgets.builders import described, listen

ESTIMATOR = "sweep"
_STAGE_PIXELS = 400
_OUTCOMES = {Decision.ACCEPTED: "accepted", Decision.REJECTED: "rejected", Decision.OUTDONE: "gave way"}


class _Request(NamedTuple):
    replay: Replay
    subject: Subject | None
    step: float
    threshold: float


class SweepPanel(QTabWidget):
    def __init__(self, session: Session, runner: Runner) -> None:
        super().__init__()
        self._session = session
        self.level1, self.level2 = Level1View(), Level2View()
        self.pages = self._page2, self._page1 = Page(self.level2, ESTIMATOR), Page(self.level1, ESTIMATOR)
        self._replay: Replay | None = None
        self._subjects: list[Subject] = []
        self._followed: str | None = None  # the id of the selected face that was last followed
        self._staged: Replay | None = None
        self._asked: _Request | None = None
        self._task: Task | None = None

        self.setTabPosition(QTabWidget.TabPosition.West)
        self.setDocumentMode(True)
        tip = "Level 1 finds candidates, and Level 2 judges each and gives its roll"
        described(self.tabBar(), "Level", tip)
        self.addTab(self._page2, "Level 2")
        self.addTab(self._page1, "Level 1")

        # Once per turn of the event loop, when the image and its picture agree again.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        listen(self._soon.start, session.faces.changed, session.pictures.changed)
        self._session.selection.changed.connect(self._follow_selection)
        self._session.document.changed.connect(self._forget)
        self.level1.candidate_chosen.connect(self._open_candidate)
        listen(self._request, self.level2.chooser.currentIndexChanged, self.level2.preview_changed)
        self.level2.chooser.activated.connect(self._select_on_canvas)
        self.level2.locate.clicked.connect(self._locate)
        self.level2.save.clicked.connect(self._save_plot)
        for run in (self.level2.run, *(page.run for page in self.pages)):
            run.clicked.connect(lambda: run_on(session.images.current, runner, session.layers, ESTIMATOR))

    @property
    def is_settled(self) -> bool:
        """Whether the views show what was last asked for."""
        return not (self._soon.isActive() or self._task)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._soon.start()

    def _refresh(self) -> None:
        session = self._session
        project, image, picture = session.document.project, session.images.current, session.pictures.current
        if not self.isVisible():
            return
        if session.layers.blind:
            self._stand_by("Blind mode hides the sweep. Press B to leave it.")
        elif not (project and image):
            self._stand_by("Open some photos to see how sweep finds each face's roll.")
        elif not picture:
            self._stand_by(session.pictures.error or "Loading…")
        else:
            try:
                self._load(project, image, picture.pixels)
            except EyelineError as error:
                self._stand_by(str(error))

    def _load(self, project: Project, image: Image, pixels: Pixels) -> None:
        run = run_of(self._session.layers, ESTIMATOR)
        stored = project.trace(run, image) if run else None
        parameters = build(SweepParameters, run.parameters if run else {})
        trace = Trace.from_json(stored) if stored else Trace()
        replay = self._replay
        if not replay or replay.parameters != parameters:
            self.level2.set_parameters(parameters)
            replay = None
        if not replay or replay.image is not pixels or replay.trace != trace:
            replay = self._replay = Replay(pixels, parameters, trace)
            self._subjects, self._followed = [], None
        estimates = project.faces(run, image) if run else []
        self._list(replay.subjects(self._session.faces.scene.labels, estimates))
        self.level2.run.setVisible(not stored)
        shown = self._session.layers.run
        self.level2.disown(shown.name if shown and shown != run else "")
        if not stored:
            self._page1.say("Run sweep to see what Level 1 finds at each orientation.", offers_run=True)
        if not self._subjects:
            lack = "Level 1 found no candidate here. Click" if stored else "Run sweep, or click"
            self._page2.say(f"{lack} a face's two eyes to see Level 2 turn that face.", not stored)

    def _stand_by(self, text: str) -> None:
        self._replay, self._subjects = None, []
        for page in self.pages:
            page.say(text)

    def _forget(self) -> None:
        self._replay = self._staged = self._asked = self._task = None

    def _list(self, subjects: list[Subject]) -> None:
        chooser, before = self.level2.chooser, self._subject()
        self._subjects = subjects
        has_run = bool(self._replay and self._replay.trace.orientations)
        with QSignalBlocker(chooser):
            chooser.clear()
            chooser.addItems([_title(subject, has_run) for subject in subjects])
            if before:
                self._choose(before.key)
            self._follow_selection()
        self._request()

    def _subject(self) -> Subject | None:
        row = self.level2.chooser.currentIndex()
        return self._subjects[row] if 0 <= row < len(self._subjects) else None

    def _choose(self, key: int | str) -> None:
        keys = [subject.key for subject in self._subjects]
        if key in keys:
            self.level2.chooser.setCurrentIndex(keys.index(key))

    def _follow_selection(self) -> None:
        face = self._session.selection.face
        if face is None:
            self._followed = None
        elif face.id != self._followed:
            for subject in self._subjects:
                truth, candidate = subject.truth, subject.candidate
                if face.id in (truth and truth.id, candidate and candidate.face_id):
                    self._followed = face.id
                    self._choose(subject.key)
                    break

    def _select_on_canvas(self) -> None:
        if subject := self._subject():
            estimate = subject.candidate and self._session.faces.scene.faces.get(subject.candidate.face_id)
            face = subject.truth or estimate
            self._followed = face.id if face else None
            self._session.selection.select(face)

    def _locate(self) -> None:
        if subject := self._subject():
            self._session.selection.zoom_to(subject.square.face())

    def _save_plot(self) -> None:
        # Loaded here, so that the panel opens without the evaluation and the charts.
        from eyeline.core.reporting.charts.sweep_sequence import sequence_chart
        from eyeline.gui.charts.save_dialog import save_chart

        view = self.level2
        if view.subject and view.verdict:
            save_chart(
                self._session, self, sequence_chart(view.verdict, view.subject.truth, view.raw.isChecked())
            )

    def _open_candidate(self, index: int) -> None:
        self._choose(index)
        self._select_on_canvas()
        self.setCurrentWidget(self._page2)

    def _wanted(self) -> _Request | None:
        return _Request(self._replay, self._subject(), *self.level2.preview()) if self._replay else None

    def _request(self) -> None:
        """A replay serves one thread, so one task runs at a time, and the newest request is next."""
        wanted = self._wanted()
        if wanted is None or wanted == self._asked:
            return
        if self._task:
            if self._asked and wanted[:2] != self._asked[:2]:
                self._task.cancel()
            return
        replay, subject, step, threshold = self._asked = wanted
        needs_stages = replay is not self._staged and bool(replay.trace.orientations)

        def work(task: Task) -> tuple[Verdict | None, list[Stage]]:
            verdict = subject and replay.sweep(subject, step, threshold, Context(progress=task))
            return verdict, replay.stages(_STAGE_PIXELS) if needs_stages else []

        self._task = self._session.tasks.start(work, lambda made: self._show(wanted, *made), self._fail)

    def _show(self, request: _Request, verdict: Verdict | None, stages: list[Stage]) -> None:
        self._task = None
        if request.replay is self._replay:
            if stages:
                self._staged = request.replay
                self.level1.show_stages(stages)
                self._page1.reveal()
            if verdict and request.subject and request.subject == self._subject():
                self.level2.show_verdict(request.subject, verdict)
                self.level1.mark(request.subject.key)
                self._page2.reveal()
            else:
                self._asked = request._replace(subject=None)
        self._request()

    def _fail(self, error: Exception) -> None:
        self._task = self._asked = None
        if isinstance(error, Cancelled):
            self._request()
        elif isinstance(error, EyelineError):
            self._stand_by(str(error))
        else:
            raise error


def _title(subject: Subject, has_run: bool) -> str:
    square, candidate = subject.square, subject.candidate
    place = f"at {square.x:.0f}, {square.y:.0f}"
    if candidate is None or isinstance(subject.key, str):
        return f"{'Missed' if has_run else 'Marked'} {place}"
    return f"{subject.key + 1}: {_OUTCOMES[candidate.outcome]}, {square.side:.0f} px {place}"
