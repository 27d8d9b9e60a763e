"""The window's part of everything.py. Each step gives the longest stall of the GUI thread during it."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QFileDialog

from eyeline.core.formats.importing import ImportOptions, import_labels
from eyeline.gui.app.application import create_application, open_window
from eyeline.gui.services.edits import Changed


class Pulse(QTimer):
    """Finds the longest stall between two turns of the event loop, on Linux.

    So that other programs add little, a stall is the lesser of two times: that in which the GUI thread ran or
    was blocked, and the CPU time of all threads. Waiting for another thread counts, but not for the disk.
    """

    def __init__(self) -> None:
        super().__init__(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._statistics = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        self.timeout.connect(self.beat)
        self.restart()

    def restart(self) -> None:
        self.last, self.longest = self._clocks(), 0.0
        self.start()

    def beat(self) -> None:
        before, self.last = self.last, self._clocks()
        self.longest = max(self.longest, min(now - then for now, then in zip(self.last, before, strict=True)))

    def _clocks(self) -> tuple[float, float]:
        waited_for_a_core = int(os.pread(self._statistics, 100, 0).split()[1]) / 1e9
        return time.perf_counter() - waited_for_a_core, time.process_time()


def wait(condition: Callable[[], object]) -> None:
    loop = QEventLoop()
    while loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents) is None or not condition():
        pass


def rest(seconds: float) -> None:
    until = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > until)


def wait_until_loaded(window: object) -> None:
    """The window loads the plots' library behind itself."""
    loaded = []
    window.plot_queue.add(lambda: loaded.append(True))
    wait(lambda: loaded)


def steps(scratch: Path, estimators: Mapping[str, int]) -> Iterator[tuple[str, Callable[[], object]]]:
    application = create_application()
    window, pulse = open_window([scratch / "input"]), Pulse()
    session, actions = window.session, window.menus.actions

    def watched(
        start: Callable[[], object], is_over: Callable[[], object] = lambda: True
    ) -> Callable[[], str]:
        def step() -> str:
            pulse.restart()
            start()
            wait(is_over)
            application.processEvents()
            pulse.beat()
            return f"{1000 * pulse.longest:.0f} ms"

        return step

    def showing(name: str) -> object:
        return next(
            (w for w in application.topLevelWidgets() if type(w).__name__ == name and w.isVisible()), None
        )

    def press_in(dialog: str, action: str, fill: Callable[..., object], button: str = "go") -> None:
        actions[action].trigger()
        wait(lambda: showing(dialog))
        fill(opened := showing(dialog))
        wait(getattr(opened, button).isEnabled)
        getattr(opened, button).click()

    def inspector_is_current() -> Callable[[], object]:
        from eyeline.gui.app import views

        calls: list[bool] = []

        def is_current() -> bool:
            if not calls:
                calls.append(False)
                views.inspector(window).when_current(lambda: calls.append(True))
            return calls[-1]

        return is_current

    yield "open", watched(lambda: None, lambda: session.images.all and session.layers.proposal_run)
    wait_until_loaded(window)
    rest(2)
    yield (
        "import",
        watched(lambda: press_in("ImportDialog", "import", lambda d: d.choose(scratch / "labels.csv"))),
    )
    yield "undo the import", watched(actions["undo"].trigger)
    actions["redo"].trigger()
    import_labels(session.document.project, scratch / "theirs.csv", ImportOptions(as_run=True))
    session.edits.announce(Changed())
    session.layers.choose(session.document.project.layer("theirs"))
    rest(3)
    yield "evaluate", watched(window.docks["errors"].reveal, inspector_is_current())
    yield (
        "edit a label",
        watched(lambda: [actions[n].trigger() for n in ("next_face", "nudge Up")], inspector_is_current()),
    )
    yield "next image", watched(actions["next"].trigger, lambda: session.pictures.current)
    yield "search", watched(lambda: window.image_list.set_search("7"), lambda: not window.image_list.is_busy)
    window.image_list.set_search("")
    for name in ("pose", "layers", "tree", "timeline"):
        yield f"{name} panel", watched(window.docks[name].reveal)
    yield "Inspect", watched(actions["inspect"].trigger, inspector_is_current())
    yield "Label", watched(actions["label"].trigger)
    QFileDialog.getSaveFileName = lambda *_, **__: (str(scratch / "window.html"), "")
    yield "report", watched(actions["report"].trigger, (scratch / "window.html").exists)

    def fill_export(dialog: object) -> None:
        dialog.format.setCurrentIndex(dialog.format.findData("coco"))
        dialog.out.setText(str(scratch / "window.json"))

    yield (
        "export",
        watched(lambda: press_in("ExportDialog", "export", fill_export), (scratch / "window.json").exists),
    )
    for name, step in estimators.items():
        images = session.document.project.images("few") if step > 1 else None
        yield (
            name,
            watched(
                lambda n=name, i=images: window.runner.start(n, images=i), lambda: not window.runner.progress
            ),
        )
    if estimators:
        model = scratch / "input" / "pose-model-1.npz"
        yield "train", watched(lambda: press_in("TrainingDialog", "train", id, "start"), model.exists)
    window.close()
