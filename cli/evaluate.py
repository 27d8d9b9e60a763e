"""`eyeline evaluate`."""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.shared.common import (
    ESTIMATOR_HELP,
    Inputs,
    Overwrite,
    Settings,
    Workers,
    complete,
    estimator_settings,
    parse_settings,
    say,
    takes_angles,
)
from eyeline.cli.shared.method_tables import MethodTables
from eyeline.cli.shared.outputs import check, leaving_no_empty_run, write
from eyeline.cli.shared.plots import Plots
from eyeline.cli.shared.tables import print_table

TruthName = Annotated[
    str | None, typer.Option("--truth", metavar="NAME", help="The layer to score against; by default truth.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="OUT.html", help="Write a self-contained report.")
]
CsvFile = Annotated[Path | None, typer.Option("--csv", metavar="OUT.csv", help="Write the figures as CSV.")]

_SUSPECTS_SHOWN = 10


def evaluate(
    inputs: Inputs,
    workers: Workers,
    plots: Plots,
    tables: MethodTables,
    estimators: Annotated[
        list[str] | None,
        typer.Option("--estimator", metavar="NAME", help=f"{ESTIMATOR_HELP} May be repeated."),
    ] = None,
    settings: Settings = None,
    layer: Annotated[str | None, typer.Option(metavar="NAME", help="Score this run or label layer.")] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another layer or estimator, on the same faces. May be repeated."),
    ] = None,
    truth: TruthName = None,
    tolerance: Annotated[
        float, typer.Option(min=0, max=180, metavar="DEGREES", help="For the share within a tolerance.")
    ] = 5,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Also give the figures for each value of this.")
    ] = None,
    normaliser: Annotated[
        str | None, typer.Option(metavar="NAME", help="What NME is a share of: corners, pupils, box or size.")
    ] = None,
    failure_limit: Annotated[
        float | None, typer.Option(metavar="NME", help="Where failures begin and the AUC ends, such as 0.08.")
    ] = None,
    as_json: AsJson = False,
    angles: Annotated[
        str | None,
        typer.Option(metavar="CONVENTION", help="That of the table, and of your function's answers."),
    ] = None,
    report: ReportFile = None,
    csv: CsvFile = None,
    faces: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each face, worst first.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score estimators or layers against the labels, after running what is missing."""
    from eyeline.core.estimators.shared_settings import share_settings
    from eyeline.core.evaluation.scoring import labelled_images
    from eyeline.core.evaluation.shared_points import check_point_options
    from eyeline.core.reporting import basis, summary
    from eyeline.core.reporting.face_list import FaceList, ImageIndex
    from eyeline.core.reporting.group_tables import group_note
    from eyeline.core.store.filters import field_named

    if layer is not None and (estimators or settings):
        raise typer.BadParameter("give it or --estimator and --set, not both.", param_hint="--layer")
    if math.isnan(tolerance):
        raise typer.BadParameter("give a number of degrees.", param_hint="--tolerance")
    check_point_options(normaliser, failure_limit)
    tables.check(angles)
    with inputs.opened_whole() as (project, images):
        where = core.Filter.parse(project, inputs.where)
        if by is not None:
            field_named(project, by)

        def to_score() -> list[core.Image]:
            return labelled_images(project, against, where.narrow(project, against, images).images)

        def run_of(name: str, own: dict[str, object] | None = None) -> core.Layer:
            # A model's file that states a convention keeps it where --angles may be meant for another.
            is_shared = bool(tables.files) or len([*(estimators or ()), *(compare or ())]) > 1
            is_taken = angles and takes_angles(name, own or {}, unless_stated=is_shared)
            chosen = estimator_settings(name, own or {}, angles if is_taken else None, truth)
            return core.run_for(project, name, chosen)

        with leaving_no_empty_run(project):
            against = (
                project.layer() if truth is None else _named(project, truth, partial(core.run_for, project))
            )
            labelled = None if against.estimator else to_score()
            others = [_named(project, name, run_of) for name in compare or ()]
            if layer is None:
                shared = share_settings(estimators or [core.DEFAULT_ESTIMATOR], parse_settings(settings))
                first = [run_of(name, own) for name, own in shared.items()]
            else:
                first = [_named(project, layer, run_of)]
            layers = list(dict.fromkeys([*first, *others]))
            if (
                angles
                and not tables.files
                and all(each.parameters.get("angles") != angles for each in layers)
            ):
                say(
                    "--angles is not used. A file's convention is given on import, and a model's in its file."
                )
            files = {"figures": csv, "faces": faces, "report": report, **tables.files}
            to = {
                kind: core.destination(project, file, kind, [against, *layers], images, overwrite)
                for kind, file in files.items()
                if file
            }
            check(list(to.values()))
            plot_files = plots.files(project, [against, *layers], images, overwrite)
        if labelled is None:
            _complete(project, against, images, workers)
            labelled = to_score()
        for each in layers:
            _complete(project, each, labelled, workers)
        evaluation = core.Evaluation.load(
            project,
            layers,
            against,
            images,
            tolerance,
            where=inputs.where,
            by=by,
            normaliser=normaliser,
            failure_limit=failure_limit,
        )
        # Files come first, since a pipe that closes early ends the command.
        if tables.files:
            methods = core.methods_table(project, evaluation, tables.groups, angles)
            for kind, file in tables.files.items():
                write(to[kind], methods.text(file.suffix[1:].lower(), file.stem), labelled)
        if csv:
            write(to["figures"], summary.csv_text(summary.csv_rows(evaluation)), labelled)
        if faces:
            rows = FaceList(evaluation, ImageIndex(images)).csv_rows()
            write(to["faces"], summary.csv_text(rows), labelled)
        if report:
            write(to["report"], core.report_html(project, evaluation), labelled)
        if plots.plots:
            plot_files.write(core.evaluation_charts(evaluation), labelled)
        if as_json:
            print(json.dumps(evaluation.as_dict(), allow_nan=False))
        else:
            _print(evaluation, images)
        if advice := basis.advice(evaluation):
            say(advice)
        if note := group_note(evaluation):
            say(note)


def _named(project: "core.Project", name: str, run_of: Callable[[str], "core.Layer"]) -> "core.Layer":
    """The layer with this name, or else this estimator's run with its default settings."""
    from eyeline.core.estimators.registry import estimator_entries, is_file_choice

    is_new_run = not project.find_layer(name) and (name in estimator_entries() or is_file_choice(name))
    return run_of(name) if is_new_run else project.layer(name)


def _complete(
    project: "core.Project", layer: "core.Layer", images: list["core.Image"], workers: Workers
) -> None:
    from eyeline.core.estimators.batch import pending_images
    from eyeline.core.estimators.runs import recipe_of

    if not layer.estimator:
        return
    try:
        if not pending_images(project, layer, images):
            return
        recipe_of(project, layer)
    except core.EyelineError as error:  # what an older model found can still be scored
        say(str(error))
        return
    complete(project, layer, images, workers)


def _print(evaluation: "core.Evaluation", images: list["core.Image"]) -> None:
    from eyeline.core.evaluation.selection import SUSPECTS
    from eyeline.core.reporting import basis, summary
    from eyeline.core.reporting.face_list import IMAGE, FaceList, ImageIndex
    from eyeline.core.reporting.group_tables import MAIN_FIGURES, group_tables

    print(basis.basis(evaluation))
    names = [layer.name for layer in evaluation.layers]
    if sections := summary.sections(evaluation):
        print_table([[[s.title, *names], *([line.label, *line.texts] for line in s.lines)] for s in sections])
    for table in group_tables(evaluation, MAIN_FIGURES):
        (name, *labels), *rows = table.texts
        print_table([[[f"{table.section.title}, by {name}", *labels], *rows]])
    if suspects := FaceList(evaluation, ImageIndex(images), SUSPECTS):
        shown = range(min(len(suspects), _SUSPECTS_SHOWN))
        rows = [[suspects.text(place, IMAGE), suspects.caption(place)] for place in shown]
        print_table([[["Suspect labels", f"{len(shown)} of {len(suspects):,}"], *rows]])
