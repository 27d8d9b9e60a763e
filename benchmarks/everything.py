"""Time every feature through the API, the command line and the window, at growing sizes.

    python benchmarks/everything.py PHOTOS [--sizes 100 1000] [--surfaces api cli window] [--labels-only]

PHOTOS is a folder of JPEG or WebP portraits, which are linked over and over up to each size. The labels and
the predictions to score are made up, since only time is measured. They fit LFW's photos, and
an import's check may stop them on others. `--labels-only` leaves out estimating and training, for sizes
such as 100,000. The window needs a display; its second figure is the longest time for which the
GUI thread did not answer.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ESTIMATORS = {"eyenet": 1, "rvm-tree": 1, "sweep": 10}  # each runs on one image in so many
Steps = Iterator[tuple[str, Callable[[], object]]]


def make_input(scratch: Path, photos: Path, size: int) -> None:
    """A tenth of the images go into the subfolder `few`."""
    sources = [
        shutil.copy(file, scratch) for file in sorted(photos.rglob("*")) if file.suffix in (".jpg", ".webp")
    ]
    chance, names = random.Random(0), []
    for number in range(size):
        source = Path(sources[number % len(sources)])
        names.append(f"{'rest' if number % 10 else 'few'}/{number}{source.suffix}")
        (scratch / "input" / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "input" / names[-1]).hardlink_to(source)
    for file in ("labels.csv", "theirs.csv"):
        rows = ["image,right_eye_x,right_eye_y,left_eye_x,left_eye_y,yaw,pitch,done"]
        rows += [
            f"{n},105,112,145,{chance.gauss(112, 2):.2f},{chance.gauss(0, 20):.1f},{chance.gauss(0, 9):.1f},1"
            for n in names
        ]
        (scratch / file).write_text("\n".join(rows))


def api_steps(scratch: Path, estimating: bool) -> Steps:
    from eyeline.core.estimators.batch import run_batch
    from eyeline.core.estimators.runs import run_for
    from eyeline.core.estimators.rvm_tree import samples, settings, training
    from eyeline.core.evaluation.evaluation import Evaluation
    from eyeline.core.evaluation.scoring import score_layer
    from eyeline.core.formats.exporting import export_layer
    from eyeline.core.formats.importing import ImportOptions, import_labels
    from eyeline.core.reporting.html_report import report_html
    from eyeline.core.store.project import Project

    with Project.open(scratch / "input", scan=False) as project:
        yield "open", lambda: (project.scan(), project.images())
        yield "import", lambda: import_labels(project, scratch / "labels.csv")
        import_labels(project, scratch / "theirs.csv", ImportOptions(as_run=True))
        theirs = project.layer("theirs")
        yield "evaluate", lambda: score_layer(project, theirs)
        yield "report", lambda: report_html(project, Evaluation.load(project, [theirs]))
        yield "export", lambda: export_layer(project, "coco", scratch / "api.json")
        for name, step in ESTIMATORS.items() if estimating else ():
            images = project.images("few" if step > 1 else None)
            yield name, lambda name=name, images=images: run_batch(project, run_for(project, name), images)
        if estimating:
            poses = samples.pose_labels(project, project.layer())
            yield "train", lambda: training.train(poses, project.pixels, settings.settings_from({}))


def cli_steps(scratch: Path, estimating: bool) -> Steps:
    def eyeline(line: str) -> Callable[[], object]:
        def run() -> str:
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-m", "eyeline.cli", *line.split()]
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


def window_steps(scratch: Path, estimating: bool) -> Steps:
    from everything_window import steps

    return steps(scratch, ESTIMATORS if estimating else {})


def measure(surface: str, scratch: Path, estimating: bool) -> None:
    figures = {}
    for name, step in globals()[f"{surface}_steps"](scratch, estimating):
        began = time.perf_counter()
        remark = step()
        is_remark = surface != "api"
        figures[name] = f"{time.perf_counter() - began:.2f} s" + f", {remark}" * is_remark
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--surfaces", nargs="+", default=["api", "cli", "window"])
    parser.add_argument("--labels-only", action="store_true")
    arguments = parser.parse_args()
    columns: dict[str, dict[str, str]] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            make_input(scratch, arguments.photos, size)
            for surface in arguments.surfaces:
                (scratch / "input" / "project.eyeline").unlink(missing_ok=True)
                shutil.rmtree(scratch / "input" / ".project.eyeline.backups", ignore_errors=True)
                command = [
                    sys.executable,
                    __file__,
                    "--child",
                    surface,
                    temporary,
                    str(arguments.labels_only),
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
        measure(sys.argv[2], Path(sys.argv[3]), sys.argv[4] == "False")
    else:
        main()
