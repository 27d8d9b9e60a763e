"""`eyeline train` and `eyeline cross-validate`: rvm-tree models from a project's pose labels."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyeline.cli.common import (
    Every,
    Folder,
    Numbered,
    ProjectFile,
    opened,
    parse_settings,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    from eyeline.core.estimators.rvm_tree.studies import Study

_SETTINGS_HELP = (
    "A training setting, or preset=paper. May be repeated; `eyeline train --settings` lists them."
)
TrainingSettings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_SETTINGS_HELP)
]
LabelLayer = Annotated[str | None, typer.Option(metavar="NAME", help="The layer that holds the poses.")]


def _list_settings(asked: bool) -> None:
    if asked:
        from eyeline.cli.estimate import print_parameters
        from eyeline.core.estimators.rvm_tree.settings import Settings

        print_parameters(Settings)
        raise typer.Exit


def train(
    folder: Folder,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    layer: LabelLayer = None,
    settings: TrainingSettings = None,
    _list: Annotated[
        bool, typer.Option("--settings", callback=_list_settings, is_eager=True, help="List the settings.")
    ] = False,
    every: Every = 1,
    numbered: Numbered = False,
    project_file: ProjectFile = None,
) -> None:
    """Train an rvm-tree model on the faces that have yaw and pitch."""
    from eyeline.core.estimators.rvm_tree import training
    from eyeline.core.estimators.rvm_tree.model_file import check_destination, save_model
    from eyeline.core.estimators.rvm_tree.samples import pose_labels
    from eyeline.core.estimators.rvm_tree.settings import settings_from

    chosen = settings_from(parse_settings(settings))
    check_destination(output)
    with (
        opened(folder, project_file, every, numbered) as (project, images),
        _progress("Training") as progress,
    ):
        labelled = pose_labels(project, project.layer(layer), images)
        trained = training.train(labelled, project.pixels, chosen, progress)
    save_model(trained.tree, output)
    for line in (*trained.notes, trained.summary):
        say(line)
    say(f"Run it with: eyeline estimate FOLDER --estimator rvm-tree --set {shlex.quote(f'model={output}')}")


def cross_validate(
    folder: Folder,
    study: Annotated[
        str,
        typer.Option(metavar="NAME", help="single, kernel, width, grid, depth, branching or features."),
    ] = "single",
    folds: Annotated[int, typer.Option(metavar="K", help="The number of folds.")] = 4,
    split: Annotated[
        str, typer.Option(metavar="SHARES", help="75/25 or 25/75 trains and tests once, in place of folds.")
    ] = "folds",
    people: Annotated[
        str, typer.Option(metavar="SOURCE", help="Who is who: column (the faces' person) or folder.")
    ] = "column",
    pattern: Annotated[
        str, typer.Option(metavar="REGEX", help=r"Find the person in the file name, as with person(\d\d).")
    ] = "",
    shuffled: Annotated[
        bool, typer.Option("--shuffled", help="As the paper does: a person can be on both sides.")
    ] = False,
    chunk: Annotated[
        int, typer.Option(metavar="N", help="Validate within sets of N faces; the paper has 5000.")
    ] = 0,
    layer: LabelLayer = None,
    settings: TrainingSettings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as one JSON object.")] = False,
    plots: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the plots here, as SVG.")] = None,
    every: Every = 1,
    numbered: Numbered = False,
    project_file: ProjectFile = None,
) -> None:
    """Measure rvm-tree on faces that it was not trained on, or study one of its settings."""
    from eyeline.core.estimators.parameters import build
    from eyeline.core.estimators.rvm_tree.samples import pose_labels
    from eyeline.core.estimators.rvm_tree.settings import settings_from
    from eyeline.core.estimators.rvm_tree.studies import run_study
    from eyeline.core.estimators.rvm_tree.validation import Plan

    chosen = settings_from(parse_settings(settings))
    splitting = {"split": split, "folds": folds, "shuffled": shuffled, "chunk": chunk}
    plan = build(Plan, splitting | {"people": people, "pattern": pattern})
    with (
        opened(folder, project_file, every, numbered) as (project, images),
        _progress("Validating") as progress,
    ):
        labelled = pose_labels(project, project.layer(layer), images)
        result = run_study(study, labelled, project.pixels, chosen, plan, progress)
    for note in result.notes:
        say(note)
    if as_json:
        print(json.dumps(result.as_dict(), allow_nan=False))
    else:
        _print_table(result)
    if plots:
        from eyeline.core.estimators.rvm_tree.charts import write_charts

        say(f"Wrote {', '.join(map(str, write_charts(result, plots)))}.")


def _print_table(study: "Study") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from eyeline.core.estimators.rvm_tree.studies import HEADINGS, STUDIES

    columns = (Column(heading, justify="right") for heading in HEADINGS)
    table = Table("", *columns, title=STUDIES[study.name], caption=study.caption, box=box.SIMPLE_HEAD)
    for row in study.rows:
        table.add_row(row.label, *row.cells())
    Console(width=110).print(table)


@contextmanager
def _progress(title: str) -> Iterator[Callable[[float], None]]:
    shown = 0
    with progress_bar(title, 100) as advance:

        def show(share: float) -> None:
            nonlocal shown
            advance(round(100 * share) - shown)
            shown = round(100 * share)

        yield show
