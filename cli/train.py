"""`eyeline train`, `eyeline cross-validate` and `eyeline fetch`: models from a project's labels."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from eyeline import core
from eyeline.cli.estimate import print_parameters
from eyeline.cli.shared.common import Inputs, Overwrite, Pattern, People, parse_settings, progress_bar, say
from eyeline.cli.shared.plots import Plots
from eyeline.cli.study import print_study
from eyeline.core.errors import EyelineError
from eyeline.core.wording import count_lines

_SETTINGS_HELP = (
    "A setting of rvm-tree, or preset=paper. May be repeated; `eyeline train --settings` lists them."
)
TrainingSettings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_SETTINGS_HELP)
]
LabelLayer = Annotated[str | None, typer.Option(metavar="NAME", help="The layer that holds the labels.")]


def _list_settings(asked: bool) -> None:
    if asked:
        print_parameters(core.Settings)
        raise typer.Exit


def train(
    inputs: Inputs,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    estimator: Annotated[
        str, typer.Option(metavar="NAME", help="rvm-tree learns yaw and pitch, and learned any points.")
    ] = "rvm-tree",
    layer: LabelLayer = None,
    settings: TrainingSettings = None,
    _list: Annotated[
        bool, typer.Option("--settings", callback=_list_settings, is_eager=True, help="List the settings.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on a layer's labels."""
    if estimator == "rvm-tree":
        _train_tree(inputs, output, layer, settings, overwrite)
    elif estimator != "learned":
        raise EyelineError(f'"{estimator}" cannot be trained. Choose from: rvm-tree, learned.')
    elif settings:
        raise EyelineError("Training learned takes no settings. Give --set to `eyeline estimate`.")
    else:
        _learn(inputs, output, layer, overwrite)
    setting = shlex.quote(f"model={output}")
    say(f"Run it with: eyeline estimate FOLDER --estimator {estimator} --set {setting}")


def _train_tree(
    inputs: Inputs, output: Path, layer: str | None, settings: list[str] | None, overwrite: bool
) -> None:
    from eyeline.core.estimators.rvm_tree.model_file import FORMAT

    chosen = core.settings_from(parse_settings(settings))
    with inputs.opened_whole() as (project, images), progress_bar("Training") as progress:
        to = FORMAT.destination(project, project.layer(layer), output, images, overwrite)
        to.check()
        labelled = core.pose_labels(project, project.layer(layer), images, inputs.where)
        trained = core.train(labelled, project.pixels, chosen, progress)
        written = to.write_file(FORMAT.pack(trained.tree), [image.id for image, _ in labelled])
    say(*trained.notes, trained.summary, *count_lines(written.notes))


def _learn(inputs: Inputs, output: Path, layer: str | None, overwrite: bool) -> None:
    from eyeline.core.estimators.learned.backbone.install import is_installed
    from eyeline.core.estimators.learned.model_file import FORMAT

    with inputs.opened_whole() as (project, images):
        to = FORMAT.destination(project, project.layer(layer), output, images, overwrite)
        to.check()
        if not is_installed():
            fetch()
        with progress_bar("Learning") as progress:
            learning = core.learn(project, project.layer(layer), images, inputs.where, progress=progress)
        written = to.write_file(FORMAT.pack(learning.model), [each.image.id for each in learning.examples])
    say(*learning.notes, learning.summary, *count_lines(written.notes))


def fetch(
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Take model.safetensors from here.")
    ] = None,
) -> None:
    """Get the pretrained features that learned needs, from the Hugging Face hub or a folder."""
    from eyeline.core.estimators.learned.backbone import install

    if not folder:
        say(f"Fetching {install.REPOSITORY} ({install.MEGABYTES} MB) from the Hugging Face hub, once.")
    with progress_bar("Fetching") as progress:
        install.install(folder, progress)
    say(f"Installed it as {install.installed_file()}.")


def cross_validate(
    inputs: Inputs,
    plots: Plots,
    study: Annotated[
        str, typer.Option(metavar="NAME", help="single, kernel, width, grid, depth, branching or features.")
    ] = "single",
    folds: Annotated[int, typer.Option(metavar="K", help="The number of folds.")] = 4,
    split: Annotated[
        str, typer.Option(metavar="SHARES", help="75/25 or 25/75 trains and tests once, in place of folds.")
    ] = "folds",
    people: People = "column",
    pattern: Pattern = "",
    shuffled: Annotated[
        bool, typer.Option("--shuffled", help="As the paper does: a person can be on both sides.")
    ] = False,
    chunk: Annotated[
        int, typer.Option(metavar="N", help="Validate within sets of N faces; the paper has 5000.")
    ] = 0,
    layer: LabelLayer = None,
    settings: TrainingSettings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as one JSON object.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Measure rvm-tree on faces that it was not trained on, or study one of its settings."""
    from eyeline.core.estimators.parameters import build
    from eyeline.core.evaluation.studies import cross_validation
    from eyeline.core.evaluation.studies.folds import FoldPlan
    from eyeline.core.reporting.study_tables import study_charts

    chosen = core.settings_from(parse_settings(settings))
    splitting = {"split": split, "folds": folds, "shuffled": shuffled, "chunk": chunk}
    plan = build(FoldPlan, splitting | {"people": people, "pattern": pattern})
    with inputs.opened_whole() as (project, images), progress_bar("Validating") as progress:
        truth = project.layer(layer)
        names = [f"rvm-{study}-{name}" for name in cross_validation.chart_names(study)]
        files = plots.files(project, [truth], images, overwrite)
        files.check(names)
        labelled = core.pose_labels(project, truth, images, inputs.where)
        result = cross_validation.cross_validate(study, labelled, project.pixels, chosen, plan, progress)
        files.write(dict(zip(names, study_charts(result), strict=True)), [image for image, _ in labelled])
    print_study(result, as_json)
