"""`eyeline estimate` and `eyeline estimators`."""

import math
import os
from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.export import is_stream, write_out
from eyeline.cli.shared.common import (
    AnswerAngles,
    EstimatorName,
    Inputs,
    Overwrite,
    Settings,
    Workers,
    complete,
    estimator_settings,
    parse_settings,
)
from eyeline.cli.shared.outputs import leaving_no_empty_run
from eyeline.core.errors import EyelineError


def estimate(
    inputs: Inputs,
    workers: Workers,
    estimator: EstimatorName = None,
    settings: Settings = None,
    angles: AnswerAngles = None,
    out: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="OUT.csv", help="Instead of standard output.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run an estimator on every image, and print the faces as CSV."""
    # This process does no algebra. Idle threads would spin, and would keep it from forking its workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from eyeline.core.formats.exporting import export_destination

    if out and out.suffix.lower() in (".json", ".xml"):
        raise typer.BadParameter("this writes CSV. For other formats, use `eyeline export`.", param_hint="-o")
    estimator = estimator or core.DEFAULT_ESTIMATOR
    chosen = estimator_settings(estimator, parse_settings(settings), angles)
    with inputs.opened(create=True) as (project, images):
        with leaving_no_empty_run(project):
            run = core.run_for(project, estimator, chosen)
            options = core.ExportOptions(
                layer=run.name, images=images, overwrite=overwrite, folder=inputs.folder.absolute()
            )
            if out and not is_stream(out):
                export_destination(project, "csv", out, options).check()
        complete(project, run, images, workers)
        if project.done_ids(run).isdisjoint(image.id for image in images):
            raise EyelineError("No image could be processed.")
        write_out(project, "csv", out, options)


def estimators() -> None:
    """List the estimators, with their presets and parameters."""
    from eyeline.core.estimators import registry

    for name in registry.estimator_entries():
        kind = registry.estimator_type(name)
        title = f"{name} (default)" if name == core.DEFAULT_ESTIMATOR else name
        print(f"{title}: {registry.estimator_summary(name)}")
        if kind.presets:
            print(f"  preset=default\n      Or: {', '.join(kind.presets)}.")
        print_parameters(kind.Parameters)
        print()


def print_parameters(parameters_type: type) -> None:
    from eyeline.core.estimators.parameters import describe, format_value

    for parameter in describe(parameters_type).values():
        choices = f" Choices: {', '.join(filter(None, parameter.choices))}." if parameter.choices else ""
        if math.isfinite(parameter.minimum) and math.isfinite(parameter.maximum):
            choices = f" From {parameter.minimum:g} to {parameter.maximum:g}."
        print(f"  {parameter.name}={format_value(parameter.default)}")
        print(f"      {parameter.help.rstrip('.')}.{choices}")
