"""Make the README's animation by driving the real window.

python scripts/teaching_animation.py PORTRAITS POINTS.csv [OUT.webp]

PORTRAITS is a folder of pictures that may be published, one face in each. The table says where a simulated
user clicks: it has a column `image`, and NAME_x and NAME_y for each of the points below. The weights of
`learned` must be installed (`eyeline fetch`).
"""

import csv
import math
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageQt
from PySide6.QtCore import QEvent, QPointF, QSettings, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from eyeline.core import Edit, LayerChange, Point, Project, Scheme
from eyeline.gui.app import views
from eyeline.gui.app.application import create_application, open_window

NAMES = ("right_eye", "left_eye", "nose", "mouth_right", "mouth_left", "chin")
SCHEME = Scheme.named("portrait", NAMES, lines=((3, 4),))
PICTURES, SIZE, CAPTION_HEIGHT = 40, (1100, 600), 44
TOLERANCE = 0.08  # in eye distances: the user corrects a point that is further off


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.005)


def pause(seconds: float) -> None:
    until = time.monotonic() + seconds
    wait(lambda: time.monotonic() > until)


def write_project(portraits: Path, table: Path, folder: Path) -> dict[str, list[Point]]:
    """Gives each picture's points, by its name."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["chin_x"] and (portraits / row["image"]).is_file()]
    folder.mkdir()
    points = {}
    for number, row in enumerate(rows[:: len(rows) // PICTURES][:PICTURES], 1):
        name = f"{number:02}{Path(row['image']).suffix}"
        shutil.copyfile(portraits / row["image"], folder / name)
        points[name] = [(float(row[f"{each}_x"]), float(row[f"{each}_y"])) for each in NAMES]
    with Project.open(folder) as project:
        layer = project.layer()
        project.apply(Edit("choose points", [LayerChange(layer, replace(layer, scheme=SCHEME))]))
    return points


class Film:
    def __init__(self, folder: Path, points: dict[str, list[Point]]) -> None:
        self.window, self._points = open_window([folder]), points
        self.session, self.caption = self.window.session, ""
        self.frames: list[tuple[PIL.Image.Image, int]] = []
        self.window.showNormal()
        for name, dock in self.window.docks.items():
            dock.setVisible(name == "images")
        self.window.resize(*SIZE)
        self.window.teaching.started.connect(self.window.docks["learning"].close)
        for option in ("loupe", "pose", "proposals"):
            self.session.options.set(option, False)
        wait(lambda: self.session.images.all and self.session.pictures.current)
        pause(1)

    def shoot(self, milliseconds: int) -> None:
        pause(0.1)
        frame = PIL.Image.new("RGB", (SIZE[0], SIZE[1] + CAPTION_HEIGHT), "#1b2733")
        frame.paste(PIL.ImageQt.fromqpixmap(self.window.grab()), (0, CAPTION_HEIGHT))
        middle, font = (SIZE[0] / 2, CAPTION_HEIGHT / 2), PIL.ImageFont.load_default(22)
        PIL.ImageDraw.Draw(frame).text(middle, self.caption, "white", font, "mm")
        self.frames.append((frame, milliseconds))

    def command(self, name: str) -> None:
        self.window.commands[name].trigger()
        wait(lambda: self.session.pictures.current)

    def settle(self) -> None:
        wait(lambda: not (self.window.teaching.is_updating or self.window.proposals.is_busy))

    def click_points(self, milliseconds: int) -> None:
        for point in self._points[self.session.images.current.path]:
            self._mouse(QEvent.Type.MouseButtonPress, point)
            self._mouse(QEvent.Type.MouseButtonRelease, point)
            self.shoot(milliseconds)

    def correct_points(self) -> None:
        truth = self._points[self.session.images.current.path]
        for place, target in enumerate(truth):
            [face] = self.session.faces.scene.labels or self.session.faces.scene.proposals
            start = face.points_in(SCHEME).xy[place]
            if math.dist(start, target) > TOLERANCE * math.dist(*truth[:2]):
                self._mouse(QEvent.Type.MouseButtonPress, tuple(start))
                for point in np.linspace(start, target, 4)[1:]:
                    self._mouse(QEvent.Type.MouseMove, tuple(point))
                    self.shoot(130)
                self._mouse(QEvent.Type.MouseButtonRelease, target)

    def _mouse(self, kind: QEvent.Type, point: Point) -> None:
        canvas, left, none = self.window.canvas, Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        at = canvas.viewport.to_widget(point) - QPointF(0.5, 0.5)
        changed = none if kind == QEvent.Type.MouseMove else left
        held = none if kind == QEvent.Type.MouseButtonRelease else left
        keys = Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(canvas, QMouseEvent(kind, at, canvas.mapToGlobal(at), changed, held, keys))


def record(film: Film) -> None:
    window = film.window
    film.caption = "Label three faces, with any points"
    film.shoot(600)
    for milliseconds in (260, 130, 130):
        film.click_points(milliseconds)
        film.command("done_next")
    film.caption = "Eyeline offers to learn them"
    film.session.options.set("proposals", True)
    wait(window.banner.isVisible)
    film.shoot(1800)
    window.banner.accept.click()
    film.settle()
    film.caption = "It proposes the rest. Correct what is off, and press W"
    for number in range(6):
        if number >= 3:
            film.caption = "Shift+N goes to the image that would teach it most"
            film.command("next_to_teach")
            film.settle()
        film.shoot(900)
        film.correct_points()
        film.shoot(400)
        film.command("accept")
        film.settle()
    film.caption = "Then accept its proposals a page at a time"
    grid = views.review_grid(window)
    film.command("review")
    wait(lambda: grid.page)
    pause(1)
    film.shoot(2600)


def main(portraits: Path, table: Path, out: Path, scratch: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    film = Film(scratch / "portraits", write_project(portraits, table, scratch / "portraits"))
    record(film)
    film.window.close()
    (first, *others), durations = zip(*film.frames, strict=True)
    first.save(out, save_all=True, append_images=others, duration=durations, quality=50, minimize_size=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    default = Path(__file__).parent.parent / "docs" / "images" / "teaching.webp"
    with tempfile.TemporaryDirectory() as temporary:
        main(
            Path(sys.argv[1]),
            Path(sys.argv[2]),
            Path(sys.argv[3]) if sys.argv[3:] else default,
            Path(temporary),
        )
