"""Make the manual's pictures of the three workspaces.

python scripts/screenshots.py PORTRAITS POINTS.csv

The arguments are those of teaching_animation.py. The table also needs the columns `yaw` and `pitch`.
"""

import sys
from pathlib import Path

from offscreen import application, copy_portraits, pause, save, wait, window_on

from eyeline import core
from eyeline.core.evaluation.selection import FALSE_POSITIVES, MATCHED
from eyeline.gui.app import views
from eyeline.gui.app.window import MainWindow
from eyeline.gui.inspection.chart_pages import ThresholdPage
from eyeline.gui.widgets import theme

PORTRAITS = 80


def run(window: MainWindow, estimator: str) -> None:
    window.runner.start(estimator)
    wait(lambda: not window.runner.progress)
    window.session.messages.say("")


def open_listed_face(window: MainWindow, place: int = 0) -> None:
    inspector = views.inspector(window)
    pause(1)
    wait(lambda: inspector.faces)
    views.stepper(window).open(inspector.faces, place)
    pause(0.5)
    wait(lambda: window.docks["sweep"].content().is_settled)


def labelling(folder: Path) -> None:
    with window_on(folder) as window:
        for _ in range(6):
            wait(lambda: window.session.faces.scene.proposals)
            window.commands["accept"].trigger()
        wait(lambda: window.session.faces.scene.proposals)
        save(window, "labelling")
        window.commands["review"].trigger()
        wait(lambda: len(views.review_grid(window).page) > PORTRAITS // 4 and not window.runner.progress)
        window.session.messages.say("")
        save(window, "proposals")


def finding_out_why(demo: Path) -> None:
    with window_on(demo) as window:
        errors = views.open_errors(window)
        run(window, "sweep")
        wait(lambda: errors.histograms.frames[1:] and errors.histograms.frames[1].plot.chart.select)
        pause(1)
        errors.histograms.frames[1].plot.picked.emit((1.7, 1.7), (1, 1))
        open_listed_face(window)
        save(window, "why-bar")
        views.inspector(window).select(FALSE_POSITIVES)
        open_listed_face(window)
        errors.tabs.setCurrentWidget(page := errors.findChild(ThresholdPage))
        window.docks["sweep"].content().level2.threshold.setValue(30)
        pause(1)
        page.frames[0].plot.picked.emit((30, 30), (1, 1))
        save(window, "why-false")


def inspecting(folder: Path) -> None:
    theme.choose("dark")
    with window_on(folder) as window:
        views.open_errors(window)
        run(window, "sweep")
        wait(lambda: views.inspector(window).faces)
        views.inspector(window).select(MATCHED)
        views.errors_panel(window).histograms.bin_width.setValue(0.5)
        session = window.session
        session.images.show(next(image for image in session.images.all if "+25" in image.path))
        session.selection.reveal(session.faces.scene.labels[0])
        save(window, "window")
    theme.choose("light")


def scoring(folder: Path) -> None:
    with window_on(folder) as window:
        views.open_errors(window)
        run(window, "eyenet")
        window.commands["enlarge"].trigger()
        open_listed_face(window)
        save(window, "scoring")


def label(folder: Path, rows: dict[str, dict[str, str]], angles: tuple[str, ...] = ()) -> Path:
    with core.Project.open(folder) as project:
        for name, row in rows.items():
            eyes = [(float(row[f"{side}_eye_x"]), float(row[f"{side}_eye_y"])) for side in core.SIDES]
            face = core.Face.from_eyes(*eyes, **{angle: float(row[angle]) for angle in angles})
            project.add_faces(project.layer(), project.image(folder / name), [face])
    return folder


def main(portraits: Path, table: Path) -> None:
    with application() as scratch:

        def copy(name: str) -> dict[str, dict[str, str]]:
            return copy_portraits(portraits, table, scratch / name, PORTRAITS)

        copy("unlabelled")
        labelling(scratch / "unlabelled")
        finding_out_why(demo := core.write_demo(scratch / "demo"))
        inspecting(label(demo, copy("demo")))
        scoring(label(scratch / "posed", copy("posed"), ("yaw", "pitch")))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
