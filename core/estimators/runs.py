"""Which run holds the results of an estimator with given settings, so that none is computed twice.

A project is data. A run that names a file or a program is carried on only from the recipe that `run_for` was
given in this process, and never from what the project stores. So pass `run_for` only what the user chose.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import format_value
from eyeline.core.estimators.recipes import Recipe, outside_parameters, plain_values
from eyeline.core.estimators.registry import DEFAULT_ESTIMATOR, Choice, estimator_type
from eyeline.core.estimators.sources import has_changed_files, source_of
from eyeline.core.store.edits import Edit, LayerChange
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer
from eyeline.core.wording import free_name

LIVE_VERSION = "live "  # starts the version of a run whose model follows the labels in the window

_chosen: dict[tuple[Path, int], Recipe] = {}  # by project file and run id


class NotChosen(EyelineError):
    """A run would take a file that only the project names."""


def run_for(
    project: Project, estimator: Choice = DEFAULT_ESTIMATOR, settings: Mapping[str, object] | None = None
) -> Layer:
    """The project's run of this estimator with these settings, added if it has none."""
    recipe = Recipe.of(estimator, settings or {})
    run = _found_or_added(project, recipe)
    _chosen[project.file, run.id] = recipe
    return run


def recipe_of(project: Project, run: Layer) -> Recipe:
    """What carries on the run."""
    if not run.estimator:
        raise EyelineError(f'"{run.name}" was not made by an estimator, so it cannot be run.')
    if run.version.startswith(LIVE_VERSION):
        raise EyelineError(
            f'"{run.name}" has only the results that the window computed. '
            "Press Shift+R there for the rest, or save its model and run that."
        )
    if names := unchosen_files(project, run):
        raise NotChosen(
            f'"{run.name}" is not carried on, since only the project names {" and ".join(names)}. '
            "If you trust that, choose it yourself as the estimator."
        )
    recipe = _chosen_recipe(project, run) or Recipe.of(run.estimator, run.parameters)
    if recipe.version != run.version or has_changed_files(project, run):
        raise EyelineError(f'"{run.name}" was made with another version of its model. Start a new run.')
    recipe.check_files()
    return recipe


def estimator_of(project: Project, run: Layer) -> Estimator:
    """A new instance that carries on the run."""
    return recipe_of(project, run).build()


def unchosen_files(project: Project, run: Layer, keys: Collection[str] | None = None) -> list[str]:
    """The files and programs that the run names, unless the user has chosen them for this project.

    Ask this before a stored run's estimator and parameters are used for anything else. `keys` narrows it
    to some parameters.
    """
    if _chosen_recipe(project, run):
        return []
    outside = outside_parameters(run.estimator, run.parameters)
    return [format_value(run.parameters[key]) for key in outside if keys is None or key in keys]


def run_name(recipe: Recipe) -> str:
    """The estimator, its nearest preset and what differs from that, as in `sweep (paper, step=1)`."""
    kind, title, values = estimator_type(recipe.estimator), recipe.estimator, recipe.values
    if hasattr(kind, "title_of"):
        title, values = kind.title_of(values)

    def details(preset: str) -> list[str]:
        base = plain_values(recipe.estimator, {"preset": preset})
        changed = [f"{key}={Path(format_value(v)).name}" for key, v in values.items() if v != base[key]]
        return changed if preset == "default" else [preset, *changed]

    shortest = min(map(details, ("default", *kind.presets)), key=lambda parts: sum("=" in p for p in parts))
    return f"{title} ({', '.join(shortest)})" if shortest else title


def _found_or_added(project: Project, recipe: Recipe) -> Layer:
    name = run_name(recipe)
    stored = {key: str(value) if isinstance(value, str) else value for key, value in recipe.values.items()}
    wanted = Layer(
        name=name, is_run=True, estimator=recipe.estimator, parameters=stored, version=recipe.version
    )
    layers = project.layers()
    for layer in layers:
        if _is_run_of(layer, recipe) and not has_changed_files(project, layer):
            return layer
    # Scripts ask for a run by name, so the name passes to the estimator's newest version.
    outdated = next((each for each in layers if each.name == name and _is_outdated(each, recipe)), None)
    renamed, taken = [], {layer.name for layer in layers}
    if outdated:
        older = free_name(f"{name}, version {outdated.version}", taken)
        renamed.append(LayerChange(outdated, replace(outdated, name=older)))
    attempt = wanted if outdated else replace(wanted, name=free_name(name, taken))
    # Bad settings leave no empty run behind.
    source, estimator = source_of(project, recipe.estimator, recipe.values), recipe.build()
    if source and getattr(estimator, "needs_labels", False) and not project.face_counts(source.layer):
        raise EyelineError(
            f'{name} crops the labelled faces, and "{source.layer.name}" has none. '
            "Import labels, or have the faces found with --set crops=eyenet."
        )
    try:
        project.apply(Edit("add layer", [*renamed, LayerChange(None, attempt)]))
        return attempt
    except EyelineError:
        if not project.find_layer(attempt.name):
            raise
    return _found_or_added(project, recipe)  # another thread or process took the name first


def _is_outdated(layer: Layer, recipe: Recipe) -> bool:
    """Whether an earlier release made it. Runs of a model file that has changed are numbered instead."""
    return (
        layer.estimator == recipe.estimator
        and layer.version != recipe.version
        and not layer.version.startswith(LIVE_VERSION)
        and not outside_parameters(layer.estimator, layer.parameters)
    )


def _chosen_recipe(project: Project, run: Layer) -> Recipe | None:
    recipe = _chosen.get((project.file, run.id))
    return recipe if recipe and _is_run_of(run, recipe) else None


def _is_run_of(layer: Layer, recipe: Recipe) -> bool:
    return (layer.estimator, layer.version, layer.parameters) == (
        recipe.estimator,
        recipe.version,
        recipe.values,
    )
