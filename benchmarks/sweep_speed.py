"""How fast `sweep` is: a folder beside a plain loop over OpenCV, and the first face in the window.

python benchmarks/sweep_speed.py DATA [--every 8] [--photo LARGE.jpg]
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import cv2
from datasets import open_set
from PySide6.QtCore import QEventLoop, QSettings
from sweep_accuracy import VARIANTS

from eyeline.core.estimators.batch import run_batch
from eyeline.core.estimators.runs import run_for
from eyeline.core.estimators.sweep.parameters import PAPER
from eyeline.core.estimators.sweep.sequence import choose_run
from eyeline.core.geometry.warp import turn_image
from eyeline.gui.app.application import create_application
from eyeline.gui.app.window import MainWindow


def plain_loop(files: list[Path]) -> None:
    """The published method as one would first write it, on one thread."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    for file in files:
        grey = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        smallest = grey.shape[1] // 32, grey.shape[0] // 32
        for orientation in PAPER["orientations"]:
            turned, matrix = turn_image(grey, -orientation)
            for x, y, side, _ in cascade.detectMultiScale(turned, 1.15, 3, minSize=smallest):
                centre = float(x + side / 2), float(y + side / 2)
                crop = cv2.resize(cv2.getRectSubPix(turned, (int(side * 1.25),) * 2, centre), (100, 100))
                turns = (cv2.getRotationMatrix2D((49.5, 49.5), angle, 1) for angle in range(-40, 41, 3))
                crops = (cv2.warpAffine(crop, turn, (100, 100)) for turn in turns)
                hits = [len(cascade.detectMultiScale(each, 1.2, 3, minSize=(12, 12))) > 0 for each in crops]
                if len(choose_run(hits, 3)) * 3 >= 21:
                    at = cv2.invertAffineTransform(matrix) @ (*centre, 1)
                    cv2.ellipse(grey, (tuple(at), (0.8 * side, float(side)), orientation), 128, cv2.FILLED)


def time_folder(project, images) -> None:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    started = time.perf_counter()
    plain_loop([project.root / image.path for image in images])
    rates = {"plain loop": len(images) / (time.perf_counter() - started)}
    cv2.setNumThreads(threads)
    for name, settings in VARIANTS.items():
        chosen = project.images() if name == "eyenet" else images  # too quick to time on a few
        started = time.perf_counter()
        run_batch(project, run_for(project, "sweep", settings), chosen)
        rates[name] = len(chosen) / (time.perf_counter() - started)
    print("| Method | Images a second | Against the plain loop |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.1f} | {rate / rates['plain loop']:.1f} × |")


def time_window(label: str, files: list[Path]) -> None:
    """From the start of a run on the open image until its first face is painted, and until it ends."""
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        window = MainWindow()
        window.session.options.set("proposals", False)
        window.show()
        session, firsts, ends = window.session, [], []
        window.opener.open([Path(folder)])
        wait(lambda: session.images.all)
        for image in session.images.all:
            session.images.show(image)
            wait(lambda: session.pictures.current and window.has_started)
            started = time.perf_counter()
            window.runner.start("sweep", {}, [image])
            wait(lambda: session.faces.scene.estimates or not window.runner.progress)
            window.canvas.repaint()
            firsts.append(time.perf_counter() - started)
            wait(lambda: not window.runner.progress)
            ends.append(time.perf_counter() - started)
        window.close()
    first, end = statistics.median(firsts), statistics.median(ends)
    print(f"{label}: first face {first:.2f} s (slowest {max(firsts):.2f} s), all orientations {end:.2f} s")


def wait(condition) -> None:
    while not condition():
        QEventLoop().processEvents()
        time.sleep(0.002)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--every", type=int, default=8, help="time every nth BioID image")
    parser.add_argument("--photo", type=Path, help="time the window on this photo too")
    parser.add_argument("--only", choices=("folder", "window"))
    arguments = parser.parse_args()
    with open_set(arguments.data, "bioid") as project, tempfile.TemporaryDirectory() as settings:
        images = project.images()[:: arguments.every]
        if arguments.only != "window":
            time_folder(project, images)
        if arguments.only != "folder":
            os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
            application = create_application()
            QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
            time_window("BioID", [project.root / image.path for image in images[:10]])
            if arguments.photo:
                time_window(arguments.photo.name, [arguments.photo])
            application.quit()


if __name__ == "__main__":
    main()
