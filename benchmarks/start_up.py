"""How long the GUI thread is held as the window starts, and as each workspace first opens.

    python benchmarks/start_up.py [FOLDER] [--runs 5]

It needs a display (xvfb-run will do). Without a folder it times the first start, with the demo. Figures are
the GUI thread's CPU time, which other work on the machine changes little. Each run is a new process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

QUIET_SECONDS = 2


def measure(paths: list[Path]) -> dict[str, float]:
    from PySide6.QtCore import QTimer

    from eyeline.gui.app.application import create_application, open_window

    application = create_application()
    window = open_window(paths)
    figures: dict[str, float] = {}
    stage, last = "longest hold at start-up", time.thread_time()

    def until(condition: Callable[[], object], then_seconds: float = 0) -> Iterator[None]:
        while not condition():
            yield
        end = time.monotonic() + then_seconds
        while time.monotonic() < end:
            yield

    def steps() -> Iterator[None]:
        nonlocal stage
        yield from until(lambda: window.session.pictures.current)
        figures["first image"] = 1000 * time.thread_time()
        yield from until(lambda: "eyeline.gui.review.view" in sys.modules, QUIET_SECONDS)
        for workspace in ("inspect", "review", "label"):
            stage = f"longest hold in {workspace.capitalize()}"
            window.commands[workspace].trigger()
            yield from until(lambda: True, (4 if workspace == "inspect" else 1) * QUIET_SECONDS)
        application.quit()

    def end_turn() -> None:
        nonlocal last
        now = time.thread_time()
        figures[stage], last = max(figures.get(stage, 0), 1000 * (now - last)), now

    script, pulse = steps(), QTimer(interval=5)
    application.eventDispatcher().awake.connect(end_turn)  # input is taken once in each turn of the loop
    pulse.timeout.connect(lambda: next(script, None))
    pulse.start()
    application.exec()
    return figures


def in_new_process(folder: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        variables = {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, __file__, *folder, "--runs", "0"]
        return dict(json.loads(subprocess.check_output(command, env=os.environ | variables)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="*")
    parser.add_argument("--runs", type=int, default=5, help="0 measures in this process")
    arguments = parser.parse_args()
    if not arguments.runs:
        print(json.dumps(measure([Path(each) for each in arguments.folder])))
        return
    runs = [in_new_process(arguments.folder) for _ in range(arguments.runs)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name}: median {median(values):.0f} ms, most {max(values):.0f} ms")


if __name__ == "__main__":
    main()
