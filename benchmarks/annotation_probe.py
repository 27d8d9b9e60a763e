"""One measurement for annotation.py, run by the Python of the tool that is measured."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

tool, job, folder, launched = sys.argv[1], sys.argv[2], Path(sys.argv[3]), float(sys.argv[4])
binding = "PySide6" if tool == "eyeline" else "PyQt5"
if tool == "labelme":
    importlib.import_module("labelme.app")
QtCore, QtGui, QtWidgets = (importlib.import_module(f"{binding}.Qt{n}") for n in ("Core", "Gui", "Widgets"))
Qt, Event = QtCore.Qt, QtCore.QEvent.Type
figures: dict[str, float] = {}


class Eyeline:
    def __init__(self) -> None:
        importlib.import_module("eyeline.cli.main")
        importlib.import_module("eyeline.cli.launch").load_window()
        from eyeline.gui.app.application import create_application, open_window

        self.application = create_application()
        self.window = open_window([folder])
        self.canvas, self.session = self.window.canvas, self.window.session

    def has_picture(self) -> bool:
        return self.session.pictures.shown is not None

    def is_listed(self) -> bool:
        return bool(self.session.images.all)

    def step(self, forward: bool) -> None:
        self.window.menus.actions["next" if forward else "previous"].trigger()

    def eye(self) -> Any:
        """The eye's centre, which takes the six points of its outline with it in `ibug68`."""
        return self.canvas.viewport.to_widget(self.session.faces.scene.labels[110].right_eye.point)

    def zoom(self, factor: float) -> None:
        self.canvas.zoom_by(factor)


class Labelme:
    def __init__(self) -> None:
        self.application = QtWidgets.QApplication([])
        self.window = sys.modules["labelme.app"].MainWindow(file_or_dir=str(folder))
        self.window.show()
        self.canvas = self.window._canvas_widgets.canvas

    def has_picture(self) -> bool:
        return not self.canvas.pixmap.isNull()

    def is_listed(self) -> bool:
        return True

    def step(self, forward: bool) -> None:
        self.window._open_next_image() if forward else self.window._open_prev_image()

    def eye(self) -> Any:
        point = [shape for shape in self.canvas.shapes if shape.shape_type == "point"][220].points[0]
        return (point + self.canvas._compute_image_origin_offset()) * self.canvas.scale

    def zoom(self, factor: float) -> None:
        control = self.window._canvas_widgets.zoom_widget
        control.setValue(round(control.value() * factor))


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        subject.application.processEvents()
        time.sleep(0.001)


def rest(seconds: float) -> None:
    until = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > until)


def mouse(kind: Any, at: Any, button: Any) -> None:
    none = Qt.MouseButton.NoButton
    changed, held = (
        none if kind == Event.MouseMove else button,
        none if kind == Event.MouseButtonRelease else button,
    )
    on_screen = QtCore.QPointF(subject.canvas.mapToGlobal(at.toPoint()))
    event = QtGui.QMouseEvent(kind, at, on_screen, changed, held, Qt.KeyboardModifier.NoModifier)
    subject.application.sendEvent(subject.canvas, event)


def time_frames(name: str, start: Any, button: Any) -> None:
    """The median time from a mouse move to the painted frame. The mouse ends where it began.

    The CPU time is the window's own thread's, which other work on the machine changes little.
    """
    mouse(Event.MouseMove, start, Qt.MouseButton.NoButton)
    mouse(Event.MouseButtonPress, start, button)
    times, cpu_times = [], []
    for step in (*range(8, 38), *range(38, -1, -2)):
        began, cpu_began = time.perf_counter(), time.thread_time()
        mouse(Event.MouseMove, start + QtCore.QPointF(step, step / 2), button)
        subject.canvas.repaint()
        subject.application.processEvents()
        times.append(time.perf_counter() - began)
        cpu_times.append(time.thread_time() - cpu_began)
    mouse(Event.MouseButtonRelease, start, button)
    figures[f"{name} ms"], figures[f"{name} CPU ms"] = 1000 * median(times), 1000 * median(cpu_times)


def peak_megabytes() -> float:
    """Linux's `ru_maxrss` would count the peak of the process that started this one."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def step_milliseconds(forward: bool = True) -> tuple[float, float]:
    """On the clock, and of the window's own thread."""
    began, cpu_began = time.perf_counter(), time.thread_time()
    subject.step(forward)
    wait(subject.has_picture)
    subject.canvas.repaint()
    return 1000 * (time.perf_counter() - began), 1000 * (time.thread_time() - cpu_began)


subject: Any = Eyeline() if tool == "eyeline" else Labelme()
wait(lambda: subject.has_picture() and subject.window.windowHandle().isExposed())
subject.canvas.repaint()
figures["first image s"], figures["first image CPU s"] = time.time() - launched, time.process_time()
wait(subject.is_listed)
figures["listed s"] = time.time() - launched
if job == "edit":
    subject.window.resize(1366, 768)
    rest(4)
    time_frames("drag", subject.eye(), Qt.MouseButton.LeftButton)
    for name, factor in (("pan all faces", 1.2), ("pan zoomed in", 4)):
        subject.zoom(factor)
        rest(0.2)
        middle = QtCore.QPointF(subject.canvas.visibleRegion().boundingRect().center())
        time_frames(name, middle, Qt.MouseButton.MiddleButton)
    time_frames("drag zoomed in", subject.eye(), Qt.MouseButton.LeftButton)
    for name, steps in (("next", 5), ("previous", 1)):
        times = [(rest(1.5), step_milliseconds(name == "next"))[1] for _ in range(steps)]
        figures[f"{name} photo ms"], figures[f"{name} photo CPU ms"] = map(median, zip(*times, strict=True))
    for viewed in range(6, 41):
        step_milliseconds()
        if viewed in (20, 40):
            figures[f"peak MB after {viewed}"] = peak_megabytes()
print(json.dumps(figures), flush=True)
os._exit(0)
