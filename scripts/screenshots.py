"""Make the manual's screenshots from the demo: python scripts/screenshots.py [FOLDER]"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QWidget

from eyeline.core.demo import ESTIMATORS, write_demo
from eyeline.gui.app import views
from eyeline.gui.app.application import create_application, open_window

SETTLE_SECONDS = 3


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.005)


def main(out: Path, scratch: Path) -> None:
    def save(widget: QWidget, name: str) -> None:
        until = time.monotonic() + SETTLE_SECONDS
        wait(lambda: time.monotonic() > until)
        widget.grab().save(str(out / f"{name}.webp"), quality=88)

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    window = open_window([write_demo(scratch / "demo")])
    window.showNormal()
    window.resize(1366, 768)
    session = window.session
    for name in ESTIMATORS:
        window.runner.start(name, is_shown=name == "sweep")
    wait(lambda: session.images.all and not window.runner.progress)
    out.mkdir(parents=True, exist_ok=True)
    session.images.show(next(image for image in session.images.all if "group" in image.path))
    session.selection.select(session.faces.scene.labels[0])
    save(window, "window")
    inspection = views.open_inspection(window)
    inspection.resize(1280, 720)
    save(inspection, "inspection")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(
            Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "images",
            Path(temporary),
        )
