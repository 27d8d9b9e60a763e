"""What the commands share. The engine loads on first use, so that `--help` is quick."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.core.errors import EyelineError, SaveError

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of images.", show_default=False)]
ProjectFile = Annotated[
    Path | None,
    typer.Option("--project", metavar="FILE", help="Keep the project file here, outside the folder."),
]
ESTIMATOR_HELP = "A name from `eyeline estimators`, or your own FILE.py:FUNCTION or MODEL.toml."
EstimatorName = Annotated[str | None, typer.Option("--estimator", metavar="NAME", help=ESTIMATOR_HELP)]
AnswerAngles = Annotated[
    str | None,
    typer.Option("--angles", metavar="CONVENTION", help="That of your function's or model's answers."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A parameter, or preset=NAME. May be repeated."),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="How many cores to use; by default all.")
]
Where = Annotated[
    str | None,
    typer.Option(metavar="FILTER", help='Only the images and faces that pass, as in "split=test, size>40".'),
]
People = Annotated[
    str, typer.Option(metavar="SOURCE", help="Who is who: column (the faces' person) or folder.")
]
Pattern = Annotated[
    str, typer.Option(metavar="REGEX", help=r"Find the person in the file name, as with person(\d\d).")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are not an earlier copy of this output.")
]


@dataclass(frozen=True)
class Inputs:
    """The images that a command works on. A parameter of this type stands for these five."""

    folder: Folder
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Use every Nth frame of each clip.")] = 1
    numbered: Annotated[
        bool, typer.Option("--numbered", help="For --every and splits, numbered images are a clip too.")
    ] = False
    where: Where = None
    project_file: ProjectFile = None

    @contextmanager
    def opened(
        self, layer: str | None = None, create: bool = False
    ) -> Iterator[tuple["core.Project", list["core.Image"]]]:
        """The project, and the images that pass the filter in this layer, by default the truth."""
        with self.opened_whole(create) as (project, images):
            yield project, self.narrowed(project, project.layer(layer), images) if self.where else images

    def narrowed(
        self, project: "core.Project", layer: "core.Layer", images: list["core.Image"]
    ) -> list["core.Image"]:
        """Says what the filter leaves out. Work on faces must still apply its conditions on faces."""
        wanted = core.Filter.parse(project, self.where)
        given = core.tracked_faces(project, layer, images) if layer.is_run and wanted.on_faces else None
        images, notes = wanted.narrow(project, layer, images, given)
        say(*notes)
        return images

    @contextmanager
    def opened_whole(self, create: bool = False) -> Iterator[tuple["core.Project", list["core.Image"]]]:
        """The project, and all its images under the folder. Commands that only read do not `create` one."""
        try:
            with core.open_for_work(self.folder, self.project_file, create) as project:
                project.sampling = core.Sampling(self.every, self.numbered)
                images = project.images(under=self.folder.absolute())
                say(*core.opening_notices(project, images))
                if not images:
                    raise EyelineError(
                        f"The project of {project.root} lists no image in {self.folder}. It passes over "
                        "names that start with a dot, its own exports, and links to its own folders."
                    )
                yield project, images
        except SaveError as error:
            raise EyelineError(f"{error} Use --project FILE to keep the project elsewhere.") from error


@dataclass(frozen=True)
class Workers:
    """Where a command runs its estimator. A parameter of this type stands for these two."""

    jobs: Jobs = None
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None


def say(*lines: str) -> None:
    """Messages go to standard error, which leaves standard output to results."""
    for line in lines:
        print(line, file=sys.stderr)


def parse_settings(settings: list[str] | None, option: str = "--set") -> dict[str, object]:
    parsed: dict[str, object] = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise typer.BadParameter(f'write KEY=VALUE, not "{setting}".', param_hint=option)
        parsed[key.strip().replace("-", "_")] = value
    return parsed


def estimator_settings(
    estimator: str, settings: dict[str, object], angles: str | None = None, labels: str | None = None
) -> dict[str, object]:
    """With --angles and --truth, which a user's own function or model takes as parameters."""
    from eyeline.core.estimators.registry import FUNCTION, ONNX, resolve

    if resolve(estimator)[0] in (FUNCTION, ONNX):
        return {key: value for key, value in (("angles", angles), ("labels", labels)) if value} | settings
    if angles:
        raise typer.BadParameter(
            f"it is for the answers of your own function or model, and {estimator} answers in Eyeline's "
            "convention. `eyeline export --angles` writes others.",
            param_hint="--angles",
        )
    return settings


def takes_angles(estimator: str, settings: dict[str, object], unless_stated: bool) -> bool:
    """Whether it is a user's own function, or a user's own model of pose."""
    from eyeline.core.estimators.own.onnx_model.description import read_description
    from eyeline.core.estimators.registry import FUNCTION, ONNX, resolve

    name, settings = resolve(estimator, settings)
    if name == ONNX and "model" in settings:
        stated = read_description(Path(str(settings["model"])).expanduser()).settings
        return bool(stated.pose) and not (unless_stated and stated.angles)
    return name == FUNCTION


@contextmanager
def progress_bar(title: str, waits: bool = False) -> Iterator["core.Progress"]:
    """One that `waits` appears with the first report. Its thread would keep a run from forking."""
    if not sys.stderr.isatty():
        yield core.Progress()
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(escape(title), total=None)

    def show(done: float, total: float | None) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        if not waits:
            show(0, None)
        yield core.Progress(show)
    finally:
        bar.stop()


def complete(
    project: "core.Project", run: "core.Layer", images: list["core.Image"], workers: Workers
) -> None:
    """Compute what the run lacks, naming each image that fails. A traceback is shown once."""
    shown: set[str] = set()

    def name_failures(results: Sequence[core.Result]) -> None:
        for line, _, traceback in (result.error.partition("\n") for result in results if result.error):
            say(f"Skipped {line}")
            if traceback and (frames := traceback.rpartition("\n")[0]) not in shown:
                shown.add(frames)
                say(traceback)

    with progress_bar(run.name, waits=True) as progress:
        core.run_estimator(
            project, run, images=images, progress=progress, on_stored=name_failures, **asdict(workers)
        )
