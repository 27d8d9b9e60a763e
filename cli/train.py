"""`eyeline train` and `eyeline cross-validate`: rvm-tree models from a project's pose labels."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyeline.cli.common import Inputs, Overwrite, parse_settings, progress_bar, say
from eyeline.cli.outputs import check, write
from eyeline.core.wording import count_lines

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
    inputs: Inputs,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    layer: LabelLayer = None,
    settings: TrainingSettings = None,
    _list: Annotated[
        bool, typer.Option("--settings", callback=_list_settings, is_eager=True, help="List the settings.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train an rvm-tree model on the faces that have yaw and pitch."""
    from eyeline.core.estimators.rvm_tree import training
    from eyeline.core.estimators.rvm_tree.model_file import model_bytes, model_destination
    from eyeline.core.estimators.rvm_tree.samples import pose_labels
    from eyeline.core.estimators.rvm_tree.settings import settings_from

    chosen = settings_from(parse_settings(settings))
    with (
        inputs.opened() as (project, images),
        _progress("Training") as progress,
    ):
        to = model_destination(project, project.layer(layer), output, images, overwrite)
        to.check()
        labelled = pose_labels(project, project.layer(layer), images)
        trained = training.train(labelled, project.pixels, chosen, progress)
        written = to.write_file(model_bytes(trained.tree), [image.id for image, _ in labelled])
    for line in (*trained.notes, trained.summary, *count_lines(written.notes)):
        say(line)
    say(f"Run it with: eyeline estimate FOLDER --estimator rvm-tree --set {shlex.quote(f'model={output}')}")


def cross_validate(
    inputs: Inputs,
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
    overwrite: Overwrite = False,
) -> None:
    """Measure rvm-tree on faces that it was not trained on, or study one of its settings."""
    from eyeline.core.estimators.parameters import build
    from eyeline.core.estimators.rvm_tree.charts import chart_names, study_charts
    from eyeline.core.estimators.rvm_tree.samples import pose_labels
    from eyeline.core.estimators.rvm_tree.settings import settings_from
    from eyeline.core.estimators.rvm_tree.studies import run_study
    from eyeline.core.estimators.rvm_tree.validation import Plan
    from eyeline.core.reporting.charts.svg import chart_svg
    from eyeline.core.store.destinations import destination

    chosen = settings_from(parse_settings(settings))
    splitting = {"split": split, "folds": folds, "shuffled": shuffled, "chunk": chunk}
    plan = build(Plan, splitting | {"people": people, "pattern": pattern})
    with (
        inputs.opened() as (project, images),
        _progress("Validating") as progress,
    ):
        truth = project.layer(layer)
        files = {name: plots / f"rvm-{study}-{name}.svg" for name in chart_names(study)} if plots else {}
        to = {name: destination(project, f, "plot", [truth], images, overwrite) for name, f in files.items()}
        check(list(to.values()))
        labelled = pose_labels(project, truth, images)
        result = run_study(study, labelled, project.pixels, chosen, plan, progress)
        for name in to:
            write(to[name], chart_svg(study_charts(result)[name]), [image for image, _ in labelled])
    for note in result.notes:
        say(note)
    if as_json:
        print(json.dumps(result.as_dict(), allow_nan=False))
    else:
        _print_table(result)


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
    with progress_bar(title) as progress:
        yield lambda share: progress.report(100 * share, 100)
