"""Use the window at random: python scripts/random_actions.py [--seed N] [--steps N] [--weights FOLDER]

It clicks, drags and types in the workspaces, menus and dialogs, on the demo's photos and a clip in a scratch
folder. It fails on an exception, a warning or a hang, if the window shows other labels than are stored, if
undoing everything does not restore them, or if the project reopens differently. A seed fixes the choices, but
not how far the background work has got. It needs a display (xvfb-run will do) or QT_QPA_PLATFORM=offscreen.
"""

import argparse
import faulthandler
import os
import shutil
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from types import TracebackType
from typing import Any

import numpy as np
from PySide6.QtCore import QSettings, QThread, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog
from random_user import Event, RandomUser

from eyeline.core import (
    Attribute,
    AttributeChange,
    Cancelled,
    Edit,
    EyelineError,
    Face,
    Kind,
    Layer,
    LayerChange,
    Project,
    demo,
    export_layer,
    import_labels,
)
from eyeline.core.attributes import EYE_OPENNESS
from eyeline.core.estimators.learned.backbone.install import install
from eyeline.core.scheme import built_in_scheme
from eyeline.core.video.writer import ClipWriter
from eyeline.gui.app.application import create_application, open_window, report_exception

HANG_SECONDS = 120
STEPS_BETWEEN_UNDOING_ALL = 200
PAUSE_MS = 10
SCHEMES = "eyes", "five", "ibug68"
PLATFORM_NOTICE = "This plugin does not support"


def make_folder(folder: Path, scheme: str = "eyes") -> Path:
    """A few of the demo's photos, a clip of a face that drifts, and two people's labels."""
    whole = demo.write_demo(demo.demo_folder())
    folder.mkdir(parents=True)
    with Project.open(whole) as project:
        export_layer(project, "csv", labels := folder.parent / "labels.csv")
    for photo in (*sorted(whole.glob("*.jpg"))[:20:4], whole / demo.GROUP, whole / demo.FIRST_TO_LABEL):
        shutil.copy(photo, folder)
    pixels, clip = demo.portrait()[0], ClipWriter(folder / "10_clip.mp4", 10)
    for frame in range(12):
        clip.add(np.ascontiguousarray(pixels[:240, 60 + 4 * frame :][:, :320]), frame / 10, (frame + 1) / 10)
    clip.finish()
    with Project.open(folder) as project:
        import_labels(project, labels)
        truth, other = project.layer(), project.add_layer(Layer(name="Ada"))
        for image in project.images():
            pairs = filter(None, (face.visible_eyes for face in project.faces(truth, image)))
            project.add_faces(
                other, image, [Face.from_eyes(*np.add(eyes, (3, 2)).tolist()) for eyes in pairs]
            )
        changes = [
            LayerChange(truth, replace(truth, scheme=built_in_scheme(scheme))),
            AttributeChange(None, Attribute("glasses", "face", Kind.FLAG)),
            AttributeChange(None, Attribute("light", "image", Kind.CHOICE, ("day", "night"))),
        ]
        project.apply(Edit("set up", changes))
    return folder


def confine(scratch: Path) -> None:
    """Settings and data go to the scratch folder. Writing elsewhere, and the network, are refused."""
    homes = (
        "HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_CACHE_HOME",
        "TMPDIR",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    )
    os.environ.update(dict.fromkeys(homes, str(scratch)), HF_HUB_OFFLINE="1")
    os.chdir(scratch)
    tempfile.tempdir, sys.dont_write_bytecode = str(scratch), True
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.getaddrinfo", "webbrowser.open"):
            raise RuntimeError(f"{event} was refused")
        is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        paths = arguments[:2] if event == "os.rename" else arguments[:1]
        if is_writing or event in ("os.mkdir", "os.remove", "os.rename"):
            for path in (Path(os.fsdecode(each)) for each in paths if not isinstance(each, int)):
                if not (path.resolve().is_relative_to(scratch) or str(path) == os.devnull):
                    raise RuntimeError(f"{event} of {path} was refused")

    sys.addaudithook(refuse)


def answer_file_dialogs(random: Random, folder: Path) -> None:
    """They belong to the system, and could lead anywhere."""
    (out := folder.parent / "out").mkdir()

    def existing() -> str:
        files = [file for file in folder.parent.rglob("*") if file.is_file() and file.parent != folder]
        usual = [folder.parent / "labels.csv", folder / demo.GROUP]
        return str(random.choice(sorted(files) if random.random() < 0.5 else usual))

    def new(parent: object, title: str, suggested: str = "", kinds: str = "", **_: object) -> tuple[str, str]:
        return str(out / (Path(suggested).name or "file")), random.choice(kinds.split(";;"))

    answers: dict[str, Callable[..., object]] = {
        "getExistingDirectory": lambda parent, title, *_: str(folder if title.startswith("Open") else out),
        "getOpenFileName": lambda *_, **__: (existing(), ""),
        "getOpenFileNames": lambda *_, **__: ([existing()], ""),
        "getSaveFileName": new,
    }
    for name, answer in answers.items():
        setattr(QFileDialog, name, answer)


def labels_of(project: Project) -> dict[object, object]:
    """Everything that an edit can change."""
    # A run defines the eyes' openness, and a run is not undone.
    own = (each for each in project.attributes() if each.name not in EYE_OPENNESS.values())
    found: dict[object, object] = {("attribute", each.name): each for each in own}
    found |= {("image", id_): values for id_, values in project.all_image_attributes().items() if values}
    for layer in (layer for layer in project.layers() if not layer.is_run):
        found["layer", layer.id] = layer
        found |= {(layer.id, id_): marks for id_, marks in project.all_marks(layer).items() if any(marks)}
        for id_, faces in project.all_faces(layer).items():
            found |= {(layer.id, id_, face.id): face for face in faces}
    return found


class Run:
    """Sends one event at a time from a timer, which goes on while a dialog waits for its answer."""

    def __init__(self, folder: Path, random: Random, steps: int, is_verbose: bool) -> None:
        self._is_verbose = is_verbose
        self.faults, self.met = Counter[str](), Counter[str]()
        self._recent = deque[str](maxlen=25)
        self._waiting_levels: list[int] = []  # of the event loops in which events are still being handled
        self._window = open_window([folder])
        self._session = self._window.session
        self._window.commands["quit"].triggered.disconnect()
        self._note_start()
        self._session.document.changed.connect(self._note_start)
        self._user = RandomUser(self._window, random, self.met)
        self._events = self._script(steps)
        sys.excepthook = self._exception
        sys.unraisablehook = threading.excepthook = lambda x: self._exception(None, x.exc_value, None)
        warnings.showwarning = lambda text, kind, file, line, *_: self._fault(f"{file}:{line}: {text}")  # type: ignore[assignment]
        qInstallMessageHandler(self._qt_message)
        self._send_soon()

    def _fault(self, text: str) -> None:
        if not self.faults[text]:
            print(f"\nFAULT {text}\nafter: {'; '.join(self._recent)}", flush=True)
        self.faults[text] += 1

    def _exception(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, EyelineError | Cancelled):
            report_exception(self._window, error, trace)
        else:
            self._fault("".join(traceback.format_exception(error)))

    def _qt_message(self, kind: QtMsgType, _: object, text: str) -> None:
        if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg) and not text.startswith(PLATFORM_NOTICE):
            self._fault(f"Qt: {text}")

    def _send_soon(self) -> None:
        QTimer.singleShot(PAUSE_MS, self._send)

    def _send(self) -> None:
        level = QThread.currentThread().loopLevel()
        if level in self._waiting_levels:
            self._send_soon()
            return
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            text, event = next(self._events)
        except Exception as error:
            if not isinstance(error, StopIteration):
                self._fault(traceback.format_exc())
            self._window.close()
            QApplication.exit()
            return
        self._send_soon()
        if text:
            self._recent.append(text)
        if text and self._is_verbose:
            print(text, flush=True)
        self._waiting_levels.append(level)
        try:
            event()
        finally:
            self._waiting_levels.pop()

    def _script(self, steps: int) -> Iterator[Event]:
        yield from self._until(lambda: self._session.images.all and self._session.pictures.current)
        for step in range(1, steps + 1):
            yield from self._user.step()
            if not (self._waiting_levels or QApplication.activeModalWidget()):
                self._check_what_is_shown()
            if step % STEPS_BETWEEN_UNDOING_ALL == 0 or step == steps:
                yield from self._check_undo()
        yield from self._check_reopening()

    def _until(self, condition: Callable[[], object]) -> Iterator[Event]:
        limit = time.monotonic() + HANG_SECONDS
        while not condition():
            if time.monotonic() > limit:
                faulthandler.dump_traceback()
                raise TimeoutError("The window has not become ready.")
            yield "", lambda: None

    def _close_dialogs(self) -> Iterator[Event]:
        def is_clear() -> bool:
            dialogs = [w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()]
            top = QApplication.activePopupWidget() or QApplication.activeModalWidget()
            if top := top or next(iter(dialogs), None):
                QTimer.singleShot(0, top, top.close)
            return not (top or self._waiting_levels)

        yield from self._until(is_clear)

    @property
    def _project(self) -> Project:
        assert self._session.document.project
        return self._session.document.project

    def _note_start(self) -> None:
        if self._session.document.project:
            self._at_start = labels_of(self._project)

    def _compare(self, what: str, wanted: dict[object, object], found: dict[object, object]) -> None:
        if keys := [key for key in wanted | found if wanted.get(key) != found.get(key)]:
            self._fault(f"{what}, in {len(keys)} places:\n{wanted.get(keys[0])}\n{found.get(keys[0])}")

    def _check_what_is_shown(self) -> None:
        session, project = self._session, self._project
        scene, image, layer = session.faces.scene, session.images.current, session.layers.labels
        if not (image and layer):
            return
        face = None if self._window.canvas.drag else session.selection.face
        pairs = {
            "image": (image, scene.image),
            "layer": (project.layer(layer.name), scene.layer),
            "labels": (project.faces(layer, image), scene.labels),
            "marks": (project.marks(layer, image), scene.marks),
            "selected face": (face and scene.faces.get(face.id), face),
            "picture's error": ("", session.pictures.error),
            "blind mode's estimates": ([], scene.estimates + scene.proposals if session.layers.blind else []),
        }
        for name, (wanted, shown) in pairs.items():
            self._compare(f"The window shows another {name}", {name: wanted}, {name: shown})

    def _check_undo(self) -> Iterator[Event]:
        def retrace(name: str, count: int) -> Iterator[Event]:
            for _ in range(count):
                yield name, self._window.commands[name].trigger
                yield from self._until(lambda: not self._waiting_levels)

        yield from self._close_dialogs()
        self._session.document.finish_input()
        self._window.editor.cancel()
        now, count = labels_of(self._project), len(self._session.edits.history.undoable)
        self.met.update(f"edit: {edit.title}" for edit in self._session.edits.history.undoable)
        yield from retrace("undo", count)
        self._compare("Undoing everything left other labels", self._at_start, labels_of(self._project))
        yield from retrace("redo", count)
        self._compare("Redoing everything left other labels", now, labels_of(self._project))

    def _check_reopening(self) -> Iterator[Event]:
        root, before = self._project.root, labels_of(self._project)
        yield "close", self._window.close
        self._window = open_window([root])
        self._session, sys.excepthook = self._window.session, self._exception
        yield from self._until(lambda: self._session.images.all and not self._session.pictures.is_loading)
        self._compare("The project reopened with other labels", before, labels_of(self._project))
        self._check_what_is_shown()
        yield "close", self._window.close


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--weights", type=Path, help="a folder with the weights of `learned`, to use it too")
    parser.add_argument("--verbose", action="store_true", help="print each event, as a crash would lose them")
    arguments = parser.parse_args()
    weights, random = arguments.weights and arguments.weights.resolve(), Random(arguments.seed)
    faulthandler.enable()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        confine(scratch := Path(temporary).resolve())
        folder = make_folder(scratch / "work" / "photos", SCHEMES[arguments.seed % len(SCHEMES)])
        if weights:
            install(weights)
        application = create_application()
        application.setQuitOnLastWindowClosed(False)
        answer_file_dialogs(random, folder)
        run = Run(folder, random, arguments.steps, arguments.verbose)
        application.exec()
        faulthandler.cancel_dump_traceback_later()
    print("\nMet:", ", ".join(f"{name} ({count})" for name, count in sorted(run.met.items())))
    print(f"Seed {arguments.seed}, {arguments.steps} steps: {len(run.faults)} faults.")
    return int(bool(run.faults))


if __name__ == "__main__":
    sys.exit(main())
