"""What the subcommands share. Engine imports wait inside functions, so that `--help` is quick."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

if TYPE_CHECKING:
    from eyeline.core.store.project import Project
    from eyeline.core.store.records import Image, Layer, Result

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of images.", show_default=False)]
ProjectFile = Annotated[
    Path | None,
    typer.Option("--project", metavar="FILE", help="Keep the project file here, outside the folder."),
]
EstimatorName = Annotated[
    str | None, typer.Option("--estimator", metavar="NAME", help="See `eyeline estimators`.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A parameter, or preset=NAME. May be repeated."),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="How many cores to use; by default all.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are not an earlier copy of this output.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Every = Annotated[int, typer.Option(min=1, metavar="N", help="Use every Nth frame of each clip.")]
Numbered = Annotated[bool, typer.Option("--numbered", help="For --every, numbered images are a clip too.")]


class Workers(NamedTuple):
    jobs: int | None
    scheduler: str | None = None


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to results."""
    print(message, file=sys.stderr)


@contextmanager
def opened(
    folder: Path, project_file: Path | None, every: int = 1, numbered: bool = False, create: bool = False
) -> Iterator[tuple["Project", list["Image"]]]:
    """The project, and its images under `folder`. Commands that only read do not `create` one."""
    from eyeline.core.errors import EyelineError, SaveError
    from eyeline.core.files.folder import is_media, walk
    from eyeline.core.labelling.nested_projects import nested_labels
    from eyeline.core.store.identity.root import is_project_file, project_file_for
    from eyeline.core.store.project import Project
    from eyeline.core.store.sampling import Sampling

    # Checked first, so that a mistyped folder is not left with a project file.
    if folder.is_file() and not (is_media(folder.name) or is_project_file(folder)):
        raise EyelineError(f"{folder} is not a folder, an image or a video.")
    if folder.is_dir() and not any(files for _, files in walk(folder)):
        raise EyelineError(f"There are no images in {folder}.")
    if (
        folder.exists()
        and not create
        and not (file := project_file or project_file_for(folder.absolute())).exists()
    ):
        advice = "Click eyes in the window, use `eyeline import`, or name the project with --project"
        raise EyelineError(f"There are no labels or runs, since {file} does not exist. {advice}.")
    try:
        with Project.open(folder, project_file) as project:
            project.sampling = Sampling(every, numbered)
            images = project.images(under=folder.absolute())
            for warning in project.notices():
                say(warning)
            if inner := nested_labels(project)[0]:
                say(f"{inner[0]} has labels in a project of its own. The window offers to copy them here.")
            for path, warning in project.cut_off_videos().items():
                if any(image.path == path for image in images):
                    say(warning)
            yield project, images
    except SaveError as error:
        raise EyelineError(f"{error} Use --project FILE to keep the project elsewhere.") from error


def parse_settings(settings: list[str] | None, option: str = "--set") -> dict[str, object]:
    parsed: dict[str, object] = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise typer.BadParameter(f'write KEY=VALUE, not "{setting}".', param_hint=option)
        parsed[key.strip().replace("-", "_")] = value
    return parsed


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar by a count."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda count: bar.advance(task, count)


def complete(project: "Project", run: "Layer", images: list["Image"], workers: Workers) -> "Layer":
    """Compute what the run lacks, naming each image that fails."""
    from eyeline.core.estimators.batch import pending_images, run_batch

    pending = pending_images(project, run, images)
    with progress_bar(run.name, len(pending)) as advance:

        def report(results: Sequence["Result"]) -> None:
            advance(len(results))
            for result in results:
                if result.error:
                    say(f"Skipped {result.error}")

        run_batch(project, run, pending, workers.jobs, report, scheduler=workers.scheduler)
    return run
