"""`eyeline study`."""

import json
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.evaluate import AsJson, CsvFile, ReportFile, TruthName
from eyeline.cli.shared.common import (
    AnswerAngles,
    EstimatorName,
    Inputs,
    Overwrite,
    Settings,
    Workers,
    estimator_settings,
    parse_settings,
    progress_bar,
    say,
)
from eyeline.cli.shared.outputs import check, write
from eyeline.cli.shared.plots import Plots
from eyeline.cli.shared.tables import print_table


def study(
    inputs: Inputs,
    plots: Plots,
    workers: Workers,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="step, threshold, low-resolution, spin or turn.")
    ] = None,
    vary: Annotated[
        str | None,
        typer.Option(
            metavar="KEY=VALUES", help="A parameter, width or spin, as in step=1,2,5 or step=1:9:2."
        ),
    ] = None,
    estimator: EstimatorName = None,
    settings: Settings = None,
    angles: AnswerAngles = None,
    truth: TruthName = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use N of the labelled images.")
    ] = None,
    as_json: AsJson = False,
    report: ReportFile = None,
    csv: CsvFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Vary one parameter, the resolution or the spin, and give MAE, F1 and time for each value."""
    from eyeline.core.evaluation.studies.plan import PRESETS, estimator_for, plan_preset, plan_study
    from eyeline.core.evaluation.studies.running import CHARTS, run_study, study_images
    from eyeline.core.reporting.study_tables import study_charts, study_csv_rows
    from eyeline.core.reporting.summary import csv_text
    from eyeline.core.store.destinations import destination

    if bool(preset) == bool(vary):
        raise typer.BadParameter(f"give either --preset ({', '.join(PRESETS)}) or --vary KEY=VALUES.")
    if estimator:
        _refuse_imported_run(inputs, estimator)
    if preset:
        estimator = estimator or estimator_for(PRESETS[preset].varied if preset in PRESETS else "")
        planned = plan_preset(
            estimator, preset, estimator_settings(estimator, parse_settings(settings), angles)
        )
    else:
        [(varied, values)] = parse_settings([vary or ""], "--vary").items()
        estimator = estimator or estimator_for(varied)
        own = estimator_settings(estimator, parse_settings(settings), angles)
        planned = plan_study(estimator, varied, str(values), own)
    with inputs.opened(truth) as (project, images):
        against = project.layer(truth)
        chosen = study_images(project, against, images, sample)
        name = f"{planned.estimator} study of {planned.varied}"
        to = {
            kind: destination(project, file, f"{name}, {kind}", [against], chosen, overwrite)
            for kind, file in (("figures", csv), ("report", report))
            if file
        }
        check(list(to.values()))
        names = [f"{chart}-by-{planned.varied}" for chart in CHARTS]
        files = plots.files(project, [against], chosen, overwrite, f"{name}, plot")
        files.check(names)
        with progress_bar(f"{planned.estimator}: {planned.varied}") as progress:
            result = run_study(
                project, planned, against, chosen, workers.jobs, progress, inputs.where, workers.scheduler
            )
        if csv:
            write(to["figures"], csv_text(study_csv_rows(result)), chosen)
        files.write(dict(zip(names, study_charts(result), strict=True)), chosen)
        if report:
            from eyeline.core.reporting.html_report import report_html

            write(to["report"], report_html(project, None, [result]), chosen)
    print_study(result, as_json)


def print_study(result: "core.StudyResult", as_json: bool) -> None:
    from eyeline.core.reporting.study_tables import study_texts

    say(*result.notes)
    if as_json:
        print(json.dumps(result.json, allow_nan=False))
    else:
        print(result.basis)
        print_table([study_texts(result)])


def _refuse_imported_run(inputs: Inputs, name: str) -> None:
    from eyeline.core.errors import EyelineError
    from eyeline.core.estimators.registry import estimator_entries
    from eyeline.core.evaluation.studies.plan import why_no_study

    if name not in estimator_entries() and ".py:" not in name and not name.endswith(".toml"):
        with inputs.opened_whole() as (project, _):
            if reason := why_no_study(project.find_layer(name)):
                raise EyelineError(reason)
