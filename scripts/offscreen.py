"""What the scripts that make the manual's pictures share: a window with no display, and portraits to show."""

import csv
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QWidget

from eyeline.gui.app.application import create_application, open_window
from eyeline.gui.app.window import MainWindow

IMAGES = Path(__file__).parent.parent / "docs" / "images"


@contextmanager
def application() -> Iterator[Path]:
    """Gives a scratch folder. The user's own settings are neither read nor changed."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        create_application()
        yield Path(scratch)


@contextmanager
def window_on(folder: Path, size: tuple[int, int] = (1366, 768)) -> Iterator[MainWindow]:
    window = open_window([folder])
    try:
        window.showNormal()
        window.resize(*size)
        window.workspaces.reset()
        wait(lambda: window.session.images.all and window.session.pictures.current)
        loaded: list[bool] = []
        window.plot_queue.add(lambda: loaded.append(True))  # after the toolbar's icons
        wait(lambda: loaded)
        yield window
    finally:
        window.close()


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        pause(0.02)


def save(widget: QWidget, name: str) -> None:
    pause(3)  # for thumbnails and plots
    widget.grab().save(str(IMAGES / f"{name}.webp"), quality=80)


def copy_portraits(portraits: Path, table: Path, folder: Path, count: int) -> dict[str, dict[str, str]]:
    """Copies some of the table's pictures into a folder, and gives their rows by their new names."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["chin_x"] and (portraits / row["image"]).is_file()]
    folder.mkdir(exist_ok=True)
    chosen = enumerate(rows[:: len(rows) // count][:count], 1)
    by_name = {f"face_{number:02}{Path(row['image']).suffix}": row for number, row in chosen}
    for name, row in by_name.items():
        shutil.copyfile(portraits / row["image"], folder / name)
    return by_name
