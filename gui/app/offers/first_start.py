"""What happens when the demo opens: its estimators run, and a welcome offers three things to try."""

from PySide6.QtCore import QObject

from eyeline.core import DEFAULT_ESTIMATOR, demo
from eyeline.gui.app import views
from eyeline.gui.app.parts import WindowParts
from eyeline.gui.app.workspaces import REVIEW
from eyeline.gui.panels.welcome import Welcome
from eyeline.gui.widgets.builders import listen

_HOW_TO_MARK = "Click the centre of one eye in the photo below, and then the other."
_MARKED = "That is saved. Drag an eye to correct it, or press Space to go on to the next photo."


class FirstStart(QObject):
    def __init__(self, window: WindowParts) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._has_run = self._is_marking = self._awaits_sweep = False
        trials = {
            "Mark a face": self._mark,
            "Check many at once": self._review,
            "See the errors": self._inspect,
        }
        self.welcome = Welcome(window.opener.choose_folder, trials)
        self.welcome.dismissed.connect(lambda: self._session.options.set("welcome", False))
        window.editor.face_clicked.connect(self._show_outcome)
        ends = self._session.images.current_changed, self._session.document.closing, self.welcome.dismissed
        listen(self._end_marking, *ends, window.workspaces.changed)
        listen(self._run_estimators, self._session.images.all_changed, window.workspaces.changed)
        listen(self._show, self._session.document.changed, self._session.options.changed)
        self._session.layers.changed.connect(self._show_sweep)
        self._session.document.closing.connect(self._forget_runs)
        window.runner.progressed.connect(self._hush)

    @property
    def _is_demo(self) -> bool:
        project = self._session.document.project
        return project is not None and project.root == demo.demo_folder()

    def _show(self) -> None:
        self.welcome.setVisible(self._is_demo and self._session.options["welcome"])

    def _run_estimators(self) -> None:
        """So that every panel has something to show."""
        session, runner = self._session, self._window.runner
        is_due = not self._has_run and self._window.workspaces.current != REVIEW
        if is_due and self._is_demo and session.images.all:
            self._has_run = True
            for name in demo.ESTIMATORS:
                runner.start(name, is_shown=name == demo.ESTIMATORS[0] and not session.layers.run)

    def _forget_runs(self) -> None:
        """Opening another folder stops them, so they go on when the demo is opened again."""
        self._has_run = self._awaits_sweep = False

    def _hush(self) -> None:
        """A newcomer is better served by the next step than by news of runs that they did not start."""
        if self.welcome.isVisible() and not self._window.runner.progress:
            self._session.messages.say("")

    def _mark(self) -> None:
        """Blind, since a suggested eye would lie just where the user is asked to click."""
        session = self._session
        if session.faces.scene.labels or session.faces.scene.marks.done:
            self._window.navigator.next_not_done()
        self._is_marking = True
        session.layers.set_blind(True)
        self._window.canvas.setFocus()
        self.welcome.say(_HOW_TO_MARK)

    def _show_outcome(self) -> None:
        if self._is_marking:
            self._end_marking()
            self.welcome.say(_MARKED)

    def _end_marking(self) -> None:
        if self._is_marking:
            self._is_marking = False
            self._session.layers.set_blind(False)
        self.welcome.say()

    def _review(self) -> None:
        self._session.layers.set_blind(False)
        self._session.options.set("proposals", True)
        if (runner := self._window.runner).progress:  # the other estimators can wait
            runner.cancel()
            runner.start(DEFAULT_ESTIMATOR, is_shown=False)
            self._has_run = False
        self._window.workspaces.show(REVIEW)

    def _inspect(self) -> None:
        session = self._session
        self._awaits_sweep = True
        session.layers.set_blind(False)
        if image := next((each for each in session.images.all if each.path == demo.GROUP), None):
            session.images.show(image)
            session.selection.select(next(iter(session.faces.scene.labels), None))
        views.open_errors(self._window).show_histograms()
        views.open_level2(self._window)

    def _show_sweep(self) -> None:
        """Its errors are the ones that the Level 2 view explains. Its run may not have begun yet."""
        runs = [layer for layer in self._session.layers.all if layer.estimator == "sweep"]
        if self._awaits_sweep and self._is_demo and runs:
            self._awaits_sweep = False
            self._session.layers.choose(runs[0])
