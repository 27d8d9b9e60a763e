"""Kill the window at random moments while it edits, and check the project against what it had shown.

python benchmarks/kill.py [TIMES]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from eyeline.core.demo import write_demo
from eyeline.core.store.project import Project


class Outcome(NamedTuple):
    edits: int
    lost: int
    killed_while_writing: int


def kill_repeatedly(scratch: Path, times: int, seed: int = 0) -> Outcome:
    """The child prints each state as the window shows it, and each edit before it is written."""
    folder, chance = write_demo(scratch / "demo"), random.Random(seed)
    edits = lost = writing = 0
    for _ in range(times):
        with Project.open(folder) as project:
            expected = {str(i.id): repr(project.faces(project.layer(), i)) for i in project.images()}
        command = [sys.executable, __file__, "--edit", str(folder), str(chance.random())]
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
            assert child.stdout
            lines = [child.stdout.readline() for _ in range(4)]
            time.sleep(chance.uniform(0, 0.15))
            assert child.poll() is None, "the window ended by itself"
            child.kill()
            lines += child.stdout.readlines()
        in_flight: dict[str, str] = {}
        for kind, states in (json.loads(line) for line in lines if line.endswith("\n")):
            in_flight = states if kind == "writing" else {}
            if kind == "shown":
                expected |= states
                edits += 1
        writing += bool(in_flight)
        with Project.open(folder) as project:
            stored = {str(i.id): repr(project.faces(project.layer(), i)) for i in project.images()}
        lost += stored not in (expected, expected | in_flight)
    return Outcome(edits, lost, writing)


def edit_forever(folder: Path, seed: str) -> None:
    from PySide6.QtCore import QPoint, QSettings, Qt
    from PySide6.QtTest import QTest

    from eyeline.core.store.edits import Edit, FaceChange, History
    from eyeline.gui.app.application import create_application
    from eyeline.gui.app.window import MainWindow

    application = create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder.parent / "settings"))
    window, chance = MainWindow(), random.Random(seed)
    window.has_started = True  # no panels, for a quick start
    window.session.options.set("proposals", False)
    window.show()
    window.opener.open([folder])
    session = window.session
    project, layer = session.document.project, session.layers.labels
    assert project and layer

    def announced_write(edit: Edit) -> None:
        for change in (c for c in edit.changes if isinstance(c, FaceChange)):
            faces = {face.id: face for face in project.faces(layer, session.images.by_id(change.image_id))}
            faces.pop(change.before.id if change.before else "", None)
            faces |= {change.after.id: change.after} if change.after else {}
            print(
                json.dumps(["writing", {change.image_id: repr([faces[k] for k in sorted(faces)])}]),
                flush=True,
            )
        project.apply(edit)

    session.edits.history = History(announced_write)
    steps = 0, 0
    while True:
        application.processEvents()
        # After the whole action, since an undo saves first and then goes to its image.
        if session.images.current and steps != (
            steps := (len(session.edits.history.undoable), len(session.edits.history.redoable))
        ):
            print(
                json.dumps(["shown", {session.images.current.id: repr(session.faces.scene.labels)}]),
                flush=True,
            )
        key = chance.choice(["click"] * 3 + ["Right", "Up", "U", "Del", "Tab", "Ctrl+Z", "Ctrl+Y", "A", "D"])
        if key == "click":
            at = window.canvas.rect().center() + QPoint(chance.randint(-90, -30), chance.randint(-60, 60))
            for step in (0, 70):
                QTest.mouseClick(window.canvas, Qt.MouseButton.LeftButton, pos=at + QPoint(step, 0))
            window.editor.first_eye = None
        else:
            next(
                a
                for a in window.menus.actions.values()
                if key in map(str, (k.toString() for k in a.shortcuts()))
            ).trigger()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--edit"]:
        edit_forever(Path(sys.argv[2]), sys.argv[3])
    with tempfile.TemporaryDirectory() as temporary:
        print(kill_repeatedly(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 200))
