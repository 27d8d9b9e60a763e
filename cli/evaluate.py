"""`eyeline evaluate`."""

import json
from typing import Annotated

import typer

from eyeline.cli.common import EstimatorName, Folder, Jobs, ProjectFile, Settings, completed_run, opened


def evaluate(
    folder: Folder,
    estimator: EstimatorName = None,
    layer: Annotated[str | None, typer.Option(metavar="NAME", help="Score this run or label layer.")] = None,
    truth: Annotated[str | None, typer.Option(metavar="NAME", help="The layer to score against.")] = None,
    settings: Settings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
    jobs: Jobs = None,
    project_file: ProjectFile = None,
) -> None:
    """Score an estimator or a layer against the labels, after running what is missing."""
    from eyeline.core.evaluation.scoring import score_layer

    with opened(folder, project_file) as (project, images):
        against = project.layer(truth)
        scored = project.layer(layer) if layer else completed_run(project, images, estimator, settings, jobs)
        figures = score_layer(project, scored, against, images)
    print(json.dumps(figures.as_dict(), allow_nan=False, indent=None if as_json else 2))
