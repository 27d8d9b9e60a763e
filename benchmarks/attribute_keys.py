"""The CPU time of the window's thread for setting an image attribute by key, its undo, and a filter.

python benchmarks/attribute_keys.py FOLDER        it is changed: every image gets the attribute `light`
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from eyeline import core
from eyeline.gui.app.application import create_application, open_window

LIGHT = core.Attribute("light", "image", core.Kind.CHOICE, ("day", "night"), "8")


def main(folder: Path) -> None:
    with core.Project.open(folder) as project:
        if LIGHT not in project.attributes():
            project.apply(core.define_attribute(project, LIGHT))
            project.apply(core.set_attribute(project, LIGHT.name, "day"))
    application, window = create_application(), open_window([folder])
    window.session.options.set("proposals", False)

    def wait(condition: Callable[[], object]) -> None:
        while not condition():
            application.processEvents()
            time.sleep(0.02)

    def milliseconds(act: Callable[[], object]) -> float:
        start = time.thread_time()
        act()
        application.processEvents()
        return 1000 * (time.thread_time() - start)

    wait(lambda: window.image_list.statuses.image_values and window.session.images.all)
    print(f"{len(window.session.images.all):,} images")
    for name, act in (("key", lambda: window.attributes.press(LIGHT)), ("undo", window.session.edits.undo)):
        print(f"{name}: {median(milliseconds(act) for _ in range(30)):.1f} ms")
    start = time.process_time()
    window.image_list.set_search("light=night")
    wait(lambda: not window.session.images.listed)
    print(f"filter, on every thread: {time.process_time() - start:.2f} s")
    window.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
