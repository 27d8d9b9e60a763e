"""`eyeline explain`."""

from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.common import Inputs, Overwrite, ProjectFile, Settings, Workers, complete, parse_settings
from eyeline.cli.plots import Plots
from eyeline.core.errors import EyelineError


def explain(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A photo or a video.", show_default=False)],
    plots: Plots,
    frame: Annotated[int | None, typer.Option(min=0, metavar="N", help="The frame of a video.")] = None,
    settings: Settings = None,
    raw: Annotated[bool, typer.Option("--raw", help="Plot the count of raw detections.")] = False,
    project_file: ProjectFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Say why Level 2 of sweep accepted or rejected each candidate in one image, and plot its hits."""
    from eyeline.core.estimators.parameters import build
    from eyeline.core.estimators.sweep import explain as reasons
    from eyeline.core.estimators.sweep.parameters import SweepParameters
    from eyeline.core.estimators.sweep.trace import Trace
    from eyeline.core.reporting.charts.sweep_sequence import sequence_chart

    with Inputs(image, project_file=project_file).opened_whole(create=True) as (project, images):
        chosen = [each for each in images if each.frame == frame]
        if len(chosen) != 1:
            raise EyelineError(f"Name one photo, or a video and one of its frames with --frame, not {image}.")
        [shown], run, truth = (
            chosen,
            core.run_for(project, "sweep", parse_settings(settings)),
            project.layer(),
        )
        files = plots.files(project, [truth, run], chosen, overwrite)
        complete(project, run, chosen, Workers(jobs=1))
        if not (trace := project.trace(run, shown)):
            raise EyelineError(project.marks(run, shown).error or f"{run.name} has no trace of {shown}.")
        parameters = build(SweepParameters, run.parameters)
        replay = core.Replay(project.pixels(shown), parameters, Trace.from_json(trace))
        labels = [] if project.marks(truth, shown).review else project.faces(truth, shown)
        stem = Path(shown.path).stem if frame is None else f"{Path(shown.path).stem}-{frame}"
        subjects = replay.subjects(labels, project.faces(run, shown))
        swept = [(subject, replay.sweep(subject)) for subject in subjects]
        told = [(subject, verdict) for subject, verdict in swept if subject.truth or any(verdict.hits)]
        charts = (sequence_chart(verdict, subject.truth, raw) for subject, verdict in told)
        files.write({f"{stem}-level2-{number}": chart for number, chart in enumerate(charts, 1)}, chosen)
    for number, (subject, verdict) in enumerate(told, 1):
        x, y = subject.square.centre
        print(f"{number}: at {x:.0f}, {y:.0f}. {reasons.explain(subject, verdict)}")
    print(f"Other candidates, with no hit at any angle: {len(swept) - len(told):,}")
