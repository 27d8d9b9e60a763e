"""Make the manual's picture of Review: python scripts/reviewing_picture.py

It shows the demo's labels against `eyenet`, after an eye has been moved on three of them.
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from screenshots import wait

from eyeline import core
from eyeline.core.labelling.operations import on_faces
from eyeline.gui.app import views
from eyeline.gui.app.application import create_application, open_window

OUT = Path(__file__).parent.parent / "docs" / "images" / "reviewing.webp"
SLIPS = {0: (9, 14), 1: (-14, -6), 6: (3, -10)}  # by the image's place, in pixels


def prepare(folder: Path) -> None:
    with core.Project.open(folder) as project:
        images = project.images()
        for place, step in SLIPS.items():
            project.apply(core.plan_edit(project, on_faces.move_points([1], step), [images[place]]).edit)
        core.run_estimator(project, "eyenet")


def main(scratch: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    prepare(folder := core.write_demo(scratch / "demo"))
    window = open_window([folder])
    is_loaded: list[bool] = []
    window.showNormal()
    window.resize(1200, 620)
    wait(lambda: window.session.images.all)
    window.commands["review"].trigger()
    view = views.review_grid(window)
    view.controls.stages["labels"].click()
    view.controls.against.activated.emit(view.controls.against.findText("eyenet"))
    view.zoom.setValue(190)
    wait(lambda: view.page and not view.listing.is_busy and len(view.gallery.painted) == len(view.page) < 15)
    window.plot_queue.add(lambda: is_loaded.append(True))  # after the toolbar's icons
    wait(lambda: is_loaded)
    window.grab().save(str(OUT), quality=88)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
