"""`eyeline explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from eyeline import core
from eyeline.cli.shared.common import (
    Inputs,
    Overwrite,
    ProjectFile,
    Settings,
    Workers,
    complete,
    parse_settings,
)
from eyeline.cli.shared.plots import Plots
from eyeline.core.errors import EyelineError

if TYPE_CHECKING:
    from eyeline.core.reporting.charts.chart import Chart

_PLOT_NAMES = {"sweep": "level2", "rvm-tree": "tree"}


class _Told(NamedTuple):
    centre: tuple[float, float]
    text: str
    chart: "Chart"


def explain(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A photo or a video.", show_default=False)],
    plots: Plots,
    frame: Annotated[int | None, typer.Option(min=0, metavar="N", help="The frame of a video.")] = None,
    estimator: Annotated[str, typer.Option(metavar="NAME", help="sweep or rvm-tree.")] = "sweep",
    settings: Settings = None,
    raw: Annotated[bool, typer.Option("--raw", help="For sweep, plot the count of raw detections.")] = False,
    project_file: ProjectFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Say and plot why sweep accepted or rejected each candidate in one image, or how rvm-tree got a pose."""
    if estimator not in _PLOT_NAMES:
        raise typer.BadParameter(f"choose {' or '.join(_PLOT_NAMES)}.", param_hint="--estimator")
    if raw and estimator != "sweep":
        raise typer.BadParameter("only sweep has raw detections.", param_hint="--raw")
    with Inputs(image, project_file=project_file).opened_whole(create=True) as (project, images):
        chosen = [each for each in images if each.frame == frame]
        if len(chosen) != 1:
            raise EyelineError(f"Name one photo, or a video and one of its frames with --frame, not {image}.")
        [shown], truth = chosen, project.layer()
        run = core.run_for(project, estimator, parse_settings(settings))
        files = plots.files(project, [truth, run], chosen, overwrite)
        complete(project, run, chosen, Workers(jobs=1))
        if not (trace := project.trace(run, shown)):
            raise EyelineError(project.marks(run, shown).error or f"{run.name} has no trace of {shown}.")
        labels = [] if project.marks(truth, shown).review else project.faces(truth, shown)
        if estimator == "sweep":
            told, rest = _candidates(project, run, shown, trace, labels, raw)
        else:
            told, rest = _paths(trace, labels, project.faces(run, shown))
        stem = Path(shown.path).stem if frame is None else f"{Path(shown.path).stem}-{frame}"
        start = f"{stem}-{_PLOT_NAMES[estimator]}"
        files.write({f"{start}-{number}": each.chart for number, each in enumerate(told, 1)}, chosen)
    for number, ((x, y), text, _) in enumerate(told, 1):
        print(f"{number}: at {x:.0f}, {y:.0f}. {text}")
    print(rest)


def _candidates(
    project: "core.Project",
    run: "core.Layer",
    image: "core.Image",
    trace: dict[str, Any],
    labels: list["core.Face"],
    raw: bool,
) -> tuple[list[_Told], str]:
    from eyeline.core.estimators.parameters import build
    from eyeline.core.estimators.sweep import explain as reasons
    from eyeline.core.estimators.sweep.parameters import SweepParameters
    from eyeline.core.estimators.sweep.trace import Trace
    from eyeline.core.reporting.charts.sweep_sequence import sequence_chart

    replay = core.Replay(
        project.pixels(image), build(SweepParameters, run.parameters), Trace.from_json(trace)
    )
    subjects = replay.subjects(labels, project.faces(run, image))
    told = [
        _Told(each.square.centre, reasons.explain(each, verdict), sequence_chart(verdict, each.truth, raw))
        for each, verdict in zip(subjects, map(replay.sweep, subjects), strict=True)
        if each.truth or any(verdict.hits)
    ]
    return told, f"Other candidates, with no hit at any angle: {len(subjects) - len(told):,}"


def _paths(
    trace: dict[str, Any], labels: list["core.Face"], estimates: list["core.Face"]
) -> tuple[list[_Told], str]:
    from eyeline.core.estimators.rvm_tree.trace import read_walk
    from eyeline.core.matching import match_faces
    from eyeline.core.reporting.charts.tree_path import closing_chart

    pairs, told = match_faces(labels, estimates), []
    for truth, estimate in pairs:
        if estimate and (walk := read_walk(trace, estimate.id)):
            answers = (", ".join(f"{angle:+.1f}°" for angle in visit.answer) for visit in walk.visits)
            text = f"Yaw, pitch and roll after each level: {'; '.join(answers)}."
            told.append(_Told(estimate.centre, text, closing_chart(walk, truth)))
    return told, f"Labelled faces that were not found: {sum(not estimate for _, estimate in pairs):,}"
