"""Make the README's animation, and the picture of the Learning panel, by driving the real window.

python scripts/teaching_animation.py PORTRAITS POINTS.csv

PORTRAITS is a folder of pictures that may be published, one face in each. The table says where a simulated
user clicks: it has a column `image`, and NAME_x and NAME_y for each of the points below. The weights of
`learned` must be installed (`eyeline fetch`).
"""

import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageQt
from offscreen import IMAGES, application, copy_portraits, pause, save, wait, window_on
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from eyeline.core import Edit, LayerChange, Point, Project, Scheme
from eyeline.gui.app import views
from eyeline.gui.app.window import MainWindow
from eyeline.gui.state.settings import Options

NAMES = ("right_eye", "left_eye", "nose", "mouth_right", "mouth_left", "chin")
SCHEME = Scheme.named("portrait", NAMES, lines=((3, 4),))
PICTURES, SIZE, CAPTION_HEIGHT = 40, (1250, 640), 44
TOLERANCE = 0.08  # in eye distances: the user corrects a point that is further off


def write_project(portraits: Path, table: Path, folder: Path) -> dict[str, list[Point]]:
    """Gives each picture's points, by its name."""
    rows = copy_portraits(portraits, table, folder, PICTURES)
    with Project.open(folder) as project:
        layer = project.layer()
        project.apply(Edit("choose points", [LayerChange(layer, replace(layer, scheme=SCHEME))]))
    return {
        name: [(float(row[f"{each}_x"]), float(row[f"{each}_y"])) for each in NAMES]
        for name, row in rows.items()
    }


class Film:
    def __init__(self, window: MainWindow, points: dict[str, list[Point]]) -> None:
        self.window, self._points = window, points
        self.session, self.caption = window.session, ""
        self.frames: list[tuple[PIL.Image.Image, int]] = []
        window.teaching.started.connect(window.docks["images"].reveal)
        pause(1)

    def shoot(self, milliseconds: int) -> None:
        pause(0.1)
        frame = PIL.Image.new("RGB", (SIZE[0], SIZE[1] + CAPTION_HEIGHT), "#1b2733")
        frame.paste(PIL.ImageQt.fromqpixmap(self.window.grab()), (0, CAPTION_HEIGHT))
        middle, font = (SIZE[0] / 2, CAPTION_HEIGHT / 2), PIL.ImageFont.load_default(22)
        PIL.ImageDraw.Draw(frame).text(middle, self.caption, "white", font, "mm")
        self.frames.append((frame, milliseconds))

    def command(self, name: str) -> None:
        QApplication.sendEvent(self.window.canvas, QEvent(QEvent.Type.Leave))  # or the crosshair would stay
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
    wait(lambda: len(grid.page) > PICTURES // 4)
    pause(2)
    film.shoot(2600)


def show_the_curve(film: Film) -> None:
    """It counts only labels that were made without proposals."""
    film.command("label")
    film.command("blind")
    for _ in range(9):
        film.command("next_undone")
        film.click_points(0)
        film.command("done")
    film.command("blind")
    film.command("next_undone")
    film.settle()
    learning = film.window.docks["learning"].reveal()
    wait(lambda: learning.curve)
    save(film.window, "learning")


def main(portraits: Path, table: Path, scratch: Path) -> None:
    points = write_project(portraits, table, scratch / "portraits")
    for option in ("loupe", "pose", "proposals"):
        Options().set(option, False)
    with window_on(scratch / "portraits", SIZE) as window:
        record(film := Film(window, points))
        (first, *others), durations = zip(*film.frames, strict=True)
        show_the_curve(film)
    out = IMAGES / "teaching.webp"
    first.save(out, save_all=True, append_images=others, duration=durations, quality=30, minimize_size=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with application() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2]), temporary)
