"""How quickly inspection follows the user on a large project: python benchmarks/inspection.py [--faces N]

The project is synthetic: one photo under many names, labels with poses, and two runs with random errors.
Each time runs from the user's action until the visible plots, table and gallery have been painted.
"""

import argparse
import contextlib
import io
import json
import os
import pkgutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from eyeline.core.demo import portrait
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.scoring import score_layer
from eyeline.core.face import IMPORTED, Face
from eyeline.core.files.folder import PROJECT_FILE
from eyeline.core.geometry.plane import offset, similarity
from eyeline.core.points import Points
from eyeline.core.reporting.html_report import report_html
from eyeline.core.scheme import built_in_scheme
from eyeline.core.store.edits import Change, Edit, FaceChange, LayerChange, MarksChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer, Marks, Result
from eyeline.gui.app import views
from eyeline.gui.app.window import MainWindow
from eyeline.gui.inspection.chart_pages import ChartPage

FACES_AN_IMAGE = 4
REPEATS = 9
PEERS = {
    "pycocotools": ("pycocotools.coco:COCO", "pycocotools.cocoeval:COCOeval"),
    "faster-coco-eval": ("faster_coco_eval:COCO", "faster_coco_eval:COCOeval_faster"),
}
_WITH_PEAK = """
import re, sys, time
from eyeline.cli.main import run
assert not run(sys.argv[1:])
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{time.process_time():.1f} s of CPU, {peak / 1024:,.0f} MB")
"""


def make_project(folder: Path, faces: int, with_points: bool = False) -> None:
    random = np.random.default_rng(0)
    pixels, face = portrait()
    scheme = built_in_scheme("ibug68")
    shape = np.array(scheme.shape)
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(faces // FACES_AN_IMAGE):
        file = folder / f"{index:06}.jpg"
        if index % 1000:
            os.link(folder / f"{index - index % 1000:06}.jpg", file)
        else:
            PIL.Image.fromarray(np.tile(pixels[:256, 100:356], (1, FACES_AN_IMAGE, 1))).save(file)

    def posed(place: int, roll: float, ipd: float, **details: object) -> Face:
        middle = face.x - 100 + 256 * place, face.y - 20
        if with_points:
            xy = (ipd * shape + random.normal(0, 0.03 * ipd, shape.shape)) @ similarity((0, 0), (0, 0), roll)[
                :, :2
            ].T
            return Face(points=Points.of(scheme, xy + middle), **details)
        return Face.from_eyes(offset(middle, roll, -ipd / 2), offset(middle, roll, ipd / 2), **details)

    with Project.open(folder, folder / PROJECT_FILE) as project:
        runs = {
            project.add_layer(Layer(name=n, is_run=True)): s for n, s in (("first", 1.0), ("second", 1.2))
        }
        truth, changes = project.layer(), list[Change]()
        results: dict[Layer, list[Result]] = {run: [] for run in runs}
        for image in project.images():
            changes.append(MarksChange(truth.id, image.id, Marks(), Marks(done=True)))
            found: dict[Layer, list[Face]] = {run: [] for run in runs}
            for place in range(FACES_AN_IMAGE):
                pose, ipd = random.normal(0, (25, 30, 15)).clip(-89, 89), random.uniform(20, 50)
                label = posed(place, pose[0], ipd, yaw=pose[1], pitch=pose[2], eyes_source=IMPORTED)
                if random.random() > 0.01:
                    changes.append(FaceChange(truth.id, image.id, None, label))
                for run, noise in runs.items():
                    if random.random() > (pose[1] / 120) ** 2:
                        roll, yaw, pitch = pose + noise * random.standard_t(4, 3) * (1 + abs(pose[1]) / 40)
                        found[run].append(
                            posed(place, roll, ipd, yaw=yaw, pitch=pitch, confidence=random.beta(5, 2))
                        )
            for run in runs:
                results[run].append(Result(image, found[run]))
        if with_points:
            changes.append(LayerChange(truth, replace(truth, scheme=scheme)))
        project.apply(Edit("label", changes))
        for run in runs:
            project.store_results(run, results[run])


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def show(name: str, seconds: list[float]) -> None:
    print(
        f"{name:46}{1000 * statistics.median(seconds):9,.0f} ms, at most {1000 * max(seconds):,.0f}",
        flush=True,
    )


def rest(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def measure_core(folder: Path) -> None:
    with Project.open(folder, scan=False) as project:
        truth, first, second = project.layers()
        images = project.images()

        show(
            "Load and score one run",
            [timed(lambda: Evaluation.load(project, [first], truth, images).figures())],
        )
        both = Evaluation.load(project, [first, second], truth, images)
        show("The report on two runs", [timed(lambda: report_html(project, both))])


def measure_command(folder: Path) -> None:
    """In a process of its own, for its peak memory. It needs Linux."""
    for options in ((), ("--compare", "second"), ("--where", "size>60", "--by", "abs_yaw")):
        command = [sys.executable, "-c", _WITH_PEAK, "evaluate", str(folder), "--layer", "first", *options]
        started = time.perf_counter()
        usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
        print(f"evaluate {' '.join(options):37}{time.perf_counter() - started:9.1f} s, {usage}", flush=True)


def measure_peers(folder: Path) -> None:
    """COCO's evaluators, cut down to one overlap and one size range: from a file to precision and recall."""
    with Project.open(folder, scan=False) as project:
        truth, first, _ = project.layers()
        images = project.images()
        labels, found = (
            [
                {
                    "image_id": image,
                    "category_id": 1,
                    "bbox": [f.x - f.size / 2, f.y - f.size / 2, f.size, f.size],
                }
                | {"area": f.size**2, "iscrowd": 0, "score": f.confidence}
                for image, faces in project.all_faces(layer).items()
                for f in faces
            ]
            for layer in (truth, first)
        )
        show("Eyeline", [timed(lambda: score_layer(project, first, truth, images)) for _ in range(3)])
    labels = [label | {"id": number} for number, label in enumerate(labels, 1)]
    data = {
        "info": {},
        "images": [{"id": i.id} for i in images],
        "categories": [{"id": 1}],
        "annotations": labels,
    }
    texts = json.dumps(data), json.dumps(found)
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("labels.json", "found.json")]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)

        def score(reader: str, evaluator: str) -> None:
            with contextlib.redirect_stdout(io.StringIO()):
                coco = pkgutil.resolve_name(reader)(str(files[0]))
                scorer = pkgutil.resolve_name(evaluator)(coco, coco.loadRes(str(files[1])), "bbox")
                scorer.params.iouThrs, scorer.params.maxDets = np.array([0.5]), [100]
                scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e10]], ["all"]
                scorer.evaluate()
                scorer.accumulate()

        del labels, found, data, texts
        for name, classes in PEERS.items():
            show(name, [timed(lambda classes=classes: score(*classes))])


def measure_window(folder: Path) -> None:
    main = MainWindow()
    main.session.options.set("proposals", False)
    main.resize(1366, 768)
    main.show()
    main.opener.open([folder])
    window = views.open_errors(main)
    session, inspector = main.session, window.inspector

    def settle(is_ready: Callable[[], object] = lambda: True) -> None:
        while not is_ready():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()
        QApplication.processEvents()

    def rested(action: Callable[[int], object]) -> list[float]:
        times = []
        for repeat in range(REPEATS):
            rest(150)
            times.append(timed(lambda repeat=repeat: action(repeat)))
        return times

    def edit(_: int) -> None:
        before, face = inspector.evaluation, session.faces.scene.labels[0]
        moved = face.transformed(similarity(face.centre, face.centre, 1))
        session.edits.apply(
            Edit("turn", [FaceChange(session.layers.labels.id, session.images.current.id, face, moved)])
        )
        settle(lambda: inspector.evaluation is not before)

    def select(repeat: int) -> None:
        plot = window.tabs.currentWidget().frames[0].plot
        bars = plot.chart.series[0]
        at = plot.position_of(bars.x[len(bars.x) // 2 + repeat % 3], 0.5 * plot.chart.ranges()[1][1])
        QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
        settle()

    def scroll(repeat: int) -> None:
        bar = main.docks["faces"].content().gallery.verticalScrollBar()
        bar.setValue(bar.maximum() * (repeat + 1) // (REPEATS + 1))
        settle()

    for runs in (1, 2):
        if runs == 2:
            inspector.compare_with(session.layers.all[2])
        settle(lambda: inspector.evaluation and inspector.evaluation.figures().faces)
        rest(3000)  # the folder's first scan and backup
        settle(lambda: inspector.evaluation)
        for index in range(window.tabs.count()):
            if isinstance(window.tabs.widget(index), ChartPage) and window.tabs.isTabVisible(index):
                window.tabs.setCurrentIndex(index)
                show(f"{runs} run(s), {window.tabs.tabText(index)}: edit", rested(edit))
                show(f"{runs} run(s), {window.tabs.tabText(index)}: selection", rested(select))
    show("Gallery: a jump to a new screenful", rested(scroll))
    main.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=101_000, help="1% are left unlabelled")
    parser.add_argument("--points", action="store_true", help="give every face 68 points")
    parser.add_argument("--keep", type=Path, help="make the project here, or reuse it")
    parser.add_argument(
        "--only", choices=("core", "command", "window", "peers"), help="the peers must be installed"
    )
    arguments = parser.parse_args()
    application = QApplication([])
    with tempfile.TemporaryDirectory(prefix="eyeline-") as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        project_folder = arguments.keep or Path(scratch) / "photos"
        if not (project_folder / PROJECT_FILE).exists():
            make_project(project_folder, arguments.faces, arguments.points)
        measures = {
            "core": measure_core,
            "command": measure_command,
            "window": measure_window,
            "peers": measure_peers,
        }
        for name in [arguments.only] if arguments.only else ["core", "window"]:
            measures[name](project_folder)
