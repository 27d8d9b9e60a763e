"""Which run holds the results of an estimator with given settings, so that none is computed twice."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import describe, format_value
from eyeline.core.estimators.registry import (
    DEFAULT_ESTIMATOR,
    create_estimator,
    estimator_type,
    parameters_for,
)
from eyeline.core.files.stamps import fingerprint
from eyeline.core.store.project import Project
from eyeline.core.store.records import Layer


def run_for(
    project: Project, estimator: str = DEFAULT_ESTIMATOR, settings: Mapping[str, object] | None = None
) -> Layer:
    """The project's run of this estimator with these settings, added if it has none."""
    wanted = _planned(estimator, settings or {})
    for attempt in chain([wanted], (replace(wanted, name=f"{wanted.name} {n}") for n in count(2))):
        layers = project.layers()
        if found := next((layer for layer in layers if _identity(layer) == _identity(wanted)), None):
            return found
        if all(layer.name != attempt.name for layer in layers):
            break
    estimator_of(attempt)  # bad settings leave no empty run behind
    source_layer(project, attempt)
    try:
        return project.add_layer(attempt)
    except EyelineError:
        if not project.find_layer(attempt.name):
            raise
    return run_for(project, estimator, settings)  # another thread or process took the name first


def estimator_of(run: Layer) -> Estimator:
    """A new instance that carries on the run."""
    if not run.estimator:
        raise EyelineError(f'"{run.name}" was not made by an estimator, so it cannot be run.')
    if _planned(run.estimator, run.parameters).version != run.version:
        raise EyelineError(f'"{run.name}" was made with another version of its model. Start a new run.')
    return create_estimator(run.estimator, **run.parameters)


def source_layer(project: Project, run: Layer) -> Layer | None:
    """The layer that the run takes its faces from, if a parameter names one."""
    for name, parameter in describe(estimator_type(run.estimator).Parameters).items():
        if parameter.refers == "layer" and run.parameters.get(name):
            return project.layer(run.parameters[name])
    return None


def _planned(estimator: str, settings: Mapping[str, object]) -> Layer:
    kind = estimator_type(estimator)
    values = _values(estimator, settings)
    name, version = _name(estimator, values), kind.version
    for key, parameter in describe(kind.Parameters).items():
        if parameter.refers == "file" and values[key] and values[key] not in parameter.choices:
            file = Path(values[key]).expanduser().absolute()
            if not (digest := fingerprint(file)):
                raise EyelineError(f"{key}: cannot read the file {file}.")
            values[key], version = str(file), f"{version}+{digest[:12]}"
    return Layer(name=name, is_run=True, estimator=estimator, parameters=values, version=version)


def _values(estimator: str, settings: Mapping[str, object]) -> dict[str, Any]:
    """As they come back from the project file."""
    return dict(json.loads(json.dumps(asdict(parameters_for(estimator, settings)))))


def _name(estimator: str, values: dict[str, Any]) -> str:
    """The estimator, its nearest preset and what differs from that, as in `sweep (paper, step=1)`."""

    def details(preset: str) -> list[str]:
        base = _values(estimator, {"preset": preset})
        changed = [f"{key}={Path(format_value(v)).name}" for key, v in values.items() if v != base[key]]
        return changed if preset == "default" else [preset, *changed]

    shortest = min(
        map(details, ("default", *estimator_type(estimator).presets)),
        key=lambda parts: sum("=" in part for part in parts),
    )
    return f"{estimator} ({', '.join(shortest)})" if shortest else estimator


def _identity(layer: Layer) -> tuple[object, ...]:
    return layer.estimator, layer.version, layer.parameters
