"""Time the image list, edits of many, Review, the workspaces and a merge, with the longest stall of each.

    xvfb-run python benchmarks/review.py PHOTOS [--size 100000] [--parts list edits] [--keep FOLDER]

PHOTOS is as for everything.py. Each image gets two made-up labels, in two layers, and a made-up proposal.
`--keep` builds that project once, for several runs. Stalls are measured as in everything_window.py.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from everything import make_input
from everything_window import Pulse, rest, wait, wait_until_loaded

from eyeline.core import CLICKED, Edit, Face, FaceChange, Layer, Project, Result, delete_layer, run_for
from eyeline.core.labelling.merging.layer_merge import Choice
from eyeline.core.labelling.operations import on_faces, on_images
from eyeline.core.labelling.review.queue import Order
from eyeline.gui.app import views
from eyeline.gui.app.application import create_application, open_window
from eyeline.gui.state.many import Scope

PARTS = "list", "edits", "review", "workspaces", "merge", "layer"


def make_project(folder: Path, photos: Path, size: int) -> None:
    chance = random.Random(0)

    def face(**details: object) -> Face:
        pose = {"yaw": chance.gauss(0, 20), "pitch": chance.gauss(0, 9)}
        return Face.from_eyes((105, 112), (145, chance.gauss(112, 2)), **pose, **details)

    folder.mkdir(exist_ok=True)
    make_input(folder, photos, size)
    with Project.open(folder / "input") as project:
        images = project.images()
        project.add_layer(Layer(name="empty"))
        for layer in (project.layer(), project.add_layer(Layer(name="second"))):
            project.apply(
                Edit("", [FaceChange(layer.id, i.id, None, face(eyes_source=CLICKED)) for i in images])
            )
        found = [Result(image, [face(confidence=chance.random())]) for image in images]
        project.store_results(run_for(project, "eyenet"), found)
    shutil.copy(project.file, folder / "as-built")


class Bench:
    def __init__(self, folder: Path) -> None:
        self.window, self.pulse = open_window([folder]), Pulse()
        self.session, self.layers = self.window.session, self.window.session.layers
        self.project, self.undo = self.session.document.project, self.session.edits.undo
        self.step("Start up", lambda: None, lambda: self.session.images.all and self.layers.proposal_run, 4)
        wait_until_loaded(self.window)

    def step(
        self,
        name: str,
        start: Callable[[], object],
        is_over: Callable[[], object] = lambda: True,
        pause: float = 0.6,
    ) -> None:
        """What follows behind the window, such as freeing memory, counts too."""
        began = time.process_time()
        self.pulse.restart()
        start()
        wait(lambda: is_over() and not self.window.image_list.is_busy)
        seconds = time.process_time() - began
        rest(pause)
        print(f"| {name} | {seconds:.2f} | {1000 * self.pulse.longest:.0f} |", flush=True)

    def on_all(self, operation: object) -> None:
        self.window.editor.perform_on(Scope.of_images("", self.session.images.all), operation, self.window)

    def list(self) -> None:
        images, table = self.window.image_list, self.window.docks["images"].reveal().table
        for text in ("7", "abs_yaw>20"):
            self.step(f"Search for `{text}`", lambda text=text: images.set_search(text))
            self.step("Clear the search", lambda: images.set_search(""))
        self.step("List those not done", lambda: images.set_filter("Not done"))
        self.step("List all", lambda: images.set_filter("All"))
        self.step("Select all", table.selectAll)
        self.step("Next image", self.window.commands["next"].trigger)

    def edits(self) -> None:
        self.step("Flag every image", lambda: self.on_all(on_images.set_flagged()))
        self.step("Undo that", self.undo)
        self.step("Turn every face over", lambda: self.on_all(on_faces.turn_over()))
        self.step("Undo that", self.undo)
        self.step("Flag one image", self.window.commands["flag"].trigger)

    def review(self) -> None:
        self.step("Choose a layer", lambda: self.layers.choose(self.project.layer("empty")))

        def is_on_show() -> object:
            view = views.review_grid(self.window)
            return view.page and not view.listing.is_busy and len(view.gallery.painted) == len(view.page)

        self.step("Open Review on the proposals", self.window.commands["review"].trigger, is_on_show)
        view = views.review_grid(self.window)
        self.step("Next page", view.next.click, is_on_show)
        self.step("Accept a page", view.accept_page.click, is_on_show)
        self.step("Undo that", self.undo, is_on_show)
        order = Order("confidence>0.5", "roll")
        self.step("Sort and filter", lambda: view.listing.show("proposals", order, None), is_on_show)

        def compare() -> None:
            self.layers.choose(self.project.layer("truth"))
            view.listing.show("labels", Order(by="disagreement", descending=True), self.layers.run)

        self.step("Labels by disagreement", compare, is_on_show)
        self.step("Turn one face over", lambda: view.commands.on_selected(on_faces.turn_over()), is_on_show)
        self.step("Whole images", view.controls.stages["images"].click, is_on_show)
        self.step("Mark a page done", view.accept_page.click, is_on_show)
        self.step("Back to Label", self.window.commands["label"].trigger)

    def workspaces(self) -> None:
        commands, scored = self.window.commands, []

        def score_after(*names: str) -> None:
            scored.clear()
            for name in names:
                commands[name].trigger()
            views.inspector(self.window).when_current(lambda: scored.append(True))

        self.step("Open Inspect", lambda: score_after("inspect"), lambda: scored, 3)
        self.step("Next listed face", commands["next_listed"].trigger)
        self.step("List the suspects", commands["suspects"].trigger)
        self.step("Back to Label", commands["label"].trigger)
        self.step(
            "Turn a face over, and Inspect again",
            lambda: score_after("next_face", "turn_over", "inspect"),
            lambda: scored,
            2,
        )
        commands["label"].trigger()

    def merge(self) -> None:
        opened = []
        self.step(
            "Compare two layers",
            lambda: opened.append(views.open_merge(self.window)),
            lambda: opened[0].start.isVisible(),
        )
        [merging] = opened
        self.step("Merge the agreements", merging.start.click, merging.choices[Choice.MINE].isEnabled)
        self.step("Decide a disagreement", merging.choices[Choice.MINE].click)
        self.step("Close the merge", merging.reject)

    def layer(self) -> None:
        def delete() -> None:
            layer = self.project.layer("second")
            self.session.edits.apply(
                self.session.tasks.wait_for(lambda _: delete_layer(self.project, layer), "", self.window)
            )

        self.step("Delete a layer", delete)
        self.step("Undo that", self.undo)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.update(XDG_CONFIG_HOME=temporary, XDG_DATA_HOME=temporary)
        scratch = arguments.keep or Path(temporary)
        if not (scratch / "as-built").exists():
            make_project(scratch, arguments.photos, arguments.size)
        shutil.copy(scratch / "as-built", scratch / "input" / "project.eyeline")
        application = create_application()
        print("| | CPU seconds | Longest stall, ms |\n|---|---|---|")
        bench = Bench(scratch / "input")
        for part in arguments.parts:
            getattr(bench, part)()
        bench.window.close()
