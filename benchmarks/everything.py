"""Time every feature through the API, the command line and the window, at growing sizes.

    python benchmarks/everything.py PHOTOS [--sizes 100 1000] [--surfaces api cli window] [--labels-only]
        [--scheme NAME] [--processor]

PHOTOS is a folder of JPEG or WebP portraits, which are linked over and over up to each size. The labels and
the predictions to score are made up, since only time is measured. They fit LFW's photos, and
an import's check may stop them on others. `--labels-only` leaves out estimating, training and splitting, for
sizes such as 100,000. Tracks are timed on a video with as many frames. The window needs a display; its second
figure is the longest time for which the GUI thread did not answer. `--processor` gives processor time, for
a machine that has other work.
"""

import argparse
import json
import math
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ESTIMATORS = {"eyenet": 1, "rvm-tree": 1, "sweep": 10}  # each runs on one image in so many
Steps = Iterator[tuple[str, Callable[[], object]]]


def make_input(scratch: Path, photos: Path, size: int, scheme: str = "eyes") -> None:
    """A tenth of the images go into the subfolder `few`."""
    from eyeline.core import built_in_scheme

    sources = [
        shutil.copy(file, scratch) for file in sorted(photos.rglob("*")) if file.suffix in (".jpg", ".webp")
    ]
    chance, names, points = random.Random(0), [], built_in_scheme(scheme)
    for number in range(size):
        source = Path(sources[number % len(sources)])
        names.append(f"{'rest' if number % 10 else 'few'}/{number}{source.suffix}")
        (scratch / "input" / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "input" / names[-1]).hardlink_to(source)
    for file in ("labels.csv", "theirs.csv"):
        rows = [f"image,{''.join(f'{name}_x,{name}_y,' for name in points.names)}yaw,pitch,done"]
        for name in names:
            slope = chance.gauss(0, 0.05)
            places = (f"{125 + 40 * x:.2f},{112 + 40 * (y + slope * x):.2f}," for x, y in points.shape)
            rows.append(f"{name},{''.join(places)}{chance.gauss(0, 20):.1f},{chance.gauss(0, 9):.1f},1")
        (scratch / file).write_text("\n".join(rows))


def make_clip(scratch: Path, size: int) -> None:
    """A small video, and predictions in which two faces sway. Each is lost for a moment now and then."""
    import numpy as np

    from eyeline.core.video.writer import ClipWriter

    (scratch / "clip").mkdir()
    writer, rows = ClipWriter(scratch / "clip" / "clip.mp4", 30), []
    for frame in range(size):
        writer.add(np.full((64, 128, 3), frame % 256, np.uint8), frame / 30, (frame + 1) / 30)
        for start in (20, 80) if frame % 97 else ():
            x = start + 8 * math.sin(frame / start)
            rows.append(f"clip.mp4,{frame},{x:.2f},24,{x + 14:.2f},25,{x - start:.1f},0,0.9")
    writer.finish()
    header = "image,frame,right_eye_x,right_eye_y,left_eye_x,left_eye_y,yaw,pitch,confidence"
    (scratch / "found.csv").write_text("\n".join([header, *rows]))


def label_as_colleague(scratch: Path) -> None:
    from eyeline import core

    with core.Project.open(scratch / "share") as project:
        core.import_labels(project, scratch / "theirs.csv", core.ImportOptions(check=False))


def api_steps(scratch: Path, estimating: bool) -> Steps:
    from eyeline import core
    from eyeline.core.labelling.operations import on_faces, on_images
    from eyeline.core.labelling.tracks.clip import clips_with

    with core.Project.open(scratch / "input", scan=False) as project:
        history = core.History(project.apply)

        def merge() -> None:
            merging = core.LayerMerge(project, "truth", "colleague")
            project.apply((plan := merging.plan()).edit)
            project.apply(merging.decide(plan.disagreements, "mean"))

        yield "open", lambda: (project.scan(), project.images())
        yield "import", lambda: core.import_labels(project, scratch / "labels.csv")
        core.import_labels(project, scratch / "theirs.csv", core.ImportOptions(as_run=True))
        theirs = project.layer("theirs")
        yield "evaluate", lambda: core.score_layer(project, theirs)
        yield "report", lambda: core.report_html(project, core.Evaluation.load(project, [theirs]))
        yield "export", lambda: core.export_layer(project, "coco", scratch / "api.json")
        for name, step in ESTIMATORS.items() if estimating else ():
            images = project.images("few" if step > 1 else None)
            yield name, lambda n=name, i=images: core.run_batch(project, core.run_for(project, n), i)
        if estimating:
            poses = core.pose_labels(project, project.layer())
            yield "train", lambda: core.train(poses, project.pixels, core.settings_from({}))
            yield "split", lambda: project.apply(core.plan_split(project, core.SplitSettings()).edit)
        yield "deal", lambda: project.apply(core.plan_deal(project, ["me", "colleague"]).edit)
        yield "hand over", lambda: core.hand_over(project, "colleague", scratch / "share")
        label_as_colleague(scratch)
        yield "import a project", lambda: core.import_labels(project, scratch / "share" / "project.eyeline")
        yield "compare people", lambda: core.score_layer(project, project.layer("colleague"))
        yield "merge", merge
        yield "merge again", lambda: core.LayerMerge(project, "truth", "colleague").plan()
        yield "flag all", lambda: history.apply(core.plan_edit(project, on_images.set_flagged()).edit)
        yield "move all", lambda: history.apply(core.plan_edit(project, on_faces.shift((1, 0))).edit)
        yield "undo that", history.undo
        yield "delete a layer", lambda: history.apply(core.delete_layer(project, project.layer("colleague")))
    with core.Project.open(scratch / "clip") as project:
        core.import_labels(project, scratch / "found.csv", core.ImportOptions(as_run=True, check=False))

        def tracks_of(layer: str) -> core.Tracks:
            [clip] = clips_with(project, images, images).values()
            return core.read_tracks(project, project.layer(layer), clip)

        def accept() -> None:
            own, found = tracks_of("truth"), tracks_of("found")
            project.apply(core.accept_track(project, own, found, found.names[0]).edit)

        images = project.images()
        yield "tracks", lambda: tracks_of("found")
        yield "accept a track", accept


def cli_steps(scratch: Path, estimating: bool) -> Steps:
    def eyeline(line: str) -> Callable[[], object]:
        def run() -> str:
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-m", "eyeline.cli", *shlex.split(line)]
            _, status, usage = os.wait4(
                subprocess.Popen(command, cwd=scratch, stdout=quiet, stderr=quiet).pid, 0
            )
            assert status == 0, line
            return f"{usage.ru_maxrss >> 10} MB"

        return run

    yield "--help", eyeline("--help")
    yield "import", eyeline("import input labels.csv")
    eyeline("import input theirs.csv --run")()
    yield "evaluate", eyeline("evaluate input --layer theirs --json")
    yield "report", eyeline("evaluate input --layer theirs --report cli.html")
    yield "export", eyeline("export input --format coco -o cli.json")
    for name, step in ESTIMATORS.items() if estimating else ():
        folder = "input/few" if step > 1 else "input"
        yield name, eyeline(f"estimate {folder} --estimator {name}")
        if name != "rvm-tree":
            yield (
                f"{name}, one job",
                eyeline(f"estimate {folder} --estimator {name} --jobs 1 --project {name}.one"),
            )
    if estimating:
        yield "train", eyeline("train input -o model.npz")
        yield "split", eyeline("split input")
    yield "deal", eyeline("deal input --to me,colleague")
    yield "hand over", eyeline("hand-over input colleague -o share")
    eyeline("import share theirs.csv --no-check")()
    yield "import a project", eyeline("import input share/project.eyeline")
    yield "compare people", eyeline("evaluate input --layer colleague --json")
    yield "merge", eyeline("merge input truth colleague --rest mean")
    yield "merge again", eyeline("merge input truth colleague")
    eyeline("import clip found.csv --run --no-check")()
    yield "tracks", eyeline("tracks clip")
    yield "accept a track", eyeline("tracks clip --accept 'track 1'")


def window_steps(scratch: Path, estimating: bool) -> Steps:
    from everything_window import steps

    return steps(scratch, ESTIMATORS if estimating else {})


def processor_time() -> float:
    """With that of the child processes that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(surface: str, scratch: Path, estimating: bool, in_processor_time: bool) -> None:
    figures, clock = {}, processor_time if in_processor_time else time.perf_counter
    for name, step in globals()[f"{surface}_steps"](scratch, estimating):
        began = clock()
        remark = step()
        is_remark = surface != "api"
        figures[name] = f"{clock() - began:.2f} s" + f", {remark}" * is_remark
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--surfaces", nargs="+", default=["api", "cli", "window"])
    parser.add_argument("--labels-only", action="store_true")
    parser.add_argument("--scheme", default="eyes")
    parser.add_argument("--processor", action="store_true")
    arguments = parser.parse_args()
    columns: dict[str, dict[str, str]] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            make_input(scratch, arguments.photos, size, arguments.scheme)
            if arguments.surfaces != ["window"]:
                make_clip(scratch, size)
            for surface in arguments.surfaces:
                shutil.rmtree(scratch / "share", ignore_errors=True)
                for folder in (scratch / "input", scratch / "clip"):
                    (folder / "project.eyeline").unlink(missing_ok=True)
                    shutil.rmtree(folder / ".project.eyeline.backups", ignore_errors=True)
                command = [
                    sys.executable,
                    __file__,
                    "--child",
                    surface,
                    temporary,
                    str(arguments.labels_only),
                    str(arguments.processor),
                ]
                home = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(scratch / "home"))
                output = subprocess.check_output(command, env=os.environ | home)
                columns[f"{surface}, {size:,}"] = json.loads(output)
    order = [name for surface in arguments.surfaces for name in columns if name.startswith(surface)]
    print(f"| | {' | '.join(order)} |\n{'|---' * (len(order) + 1)}|")
    for feature in dict.fromkeys(feature for column in columns.values() for feature in column):
        print(f"| {feature} | {' | '.join(columns[name].get(feature, '') for name in order)} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measure(sys.argv[2], Path(sys.argv[3]), sys.argv[4] == "False", sys.argv[5] == "True")
    else:
        main()
