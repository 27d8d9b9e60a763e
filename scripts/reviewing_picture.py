"""Make the manual's picture of Review: python scripts/reviewing_picture.py

It shows the demo's labels against `eyenet`, after an eye has been moved on three of them.
"""

from pathlib import Path

from offscreen import application, save, wait, window_on

from eyeline import core
from eyeline.core.labelling.operations import on_faces
from eyeline.gui.app import views

SLIPS = {0: (9, 14), 1: (-14, -6), 6: (3, -10)}  # by the image's place, in pixels


def prepare(folder: Path) -> None:
    with core.Project.open(folder) as project:
        images = project.images()
        for place, step in SLIPS.items():
            project.apply(core.plan_edit(project, on_faces.move_points([1], step), [images[place]]).edit)
        core.run_estimator(project, "eyenet")


def main(scratch: Path) -> None:
    prepare(folder := core.write_demo(scratch / "demo"))
    with window_on(folder, (1200, 620)) as window:
        window.commands["review"].trigger()
        view = views.review_grid(window)
        view.controls.stages["labels"].click()
        view.controls.against.activated.emit(view.controls.against.findText("eyenet"))
        view.zoom.setValue(190)
        wait(lambda: view.page and not (view.listing.is_busy or window.runner.progress))
        window.session.messages.say("")
        save(window, "reviewing")


if __name__ == "__main__":
    with application() as temporary:
        main(temporary)
