"""Estimators by name. Other packages add theirs to the entry point group `eyeline.estimators`."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, cast

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import build

GROUP = "eyeline.estimators"
DEFAULT_ESTIMATOR = "eyenet"

# Imported on first use, to keep start-up quick.
_BUILT_IN = {
    "eyenet": "eyeline.core.estimators.eyenet:Eyenet",
    "sweep": "eyeline.core.estimators.sweep:Sweep",
    "rvm-tree": "eyeline.core.estimators.rvm_tree:RvmTree",
}


@cache
def estimator_entries() -> dict[str, EntryPoint]:
    entries = {name: EntryPoint(name, target, GROUP) for name, target in _BUILT_IN.items()}
    return entries | {entry.name: entry for entry in entry_points(group=GROUP) if entry.name not in entries}


def estimator_type(name: str) -> type[Estimator]:
    entries = estimator_entries()
    if name not in entries:
        raise EyelineError(f'There is no estimator "{name}". Choose from: {", ".join(entries)}.')
    try:
        return cast(type[Estimator], entries[name].load())
    except ImportError as error:
        raise EyelineError(f'The estimator "{name}" cannot be loaded: {error}.') from error


def estimator_summary(name: str) -> str:
    return (estimator_type(name).__doc__ or "").strip().partition("\n")[0]


def parameters_for(name: str, settings: Mapping[str, object]) -> Any:
    """The estimator's parameters. The setting `preset` picks a named set, which the others override."""
    kind = estimator_type(name)
    settings = dict(settings)
    preset = str(settings.pop("preset", "default"))
    presets: dict[str, Mapping[str, object]] = {"default": {}, **kind.presets}
    if preset not in presets:
        raise EyelineError(f'{name} has no preset "{preset}". Choose from: {", ".join(presets)}.')
    return build(kind.Parameters, {**presets[preset], **settings})


def create_estimator(name: str = DEFAULT_ESTIMATOR, /, **settings: object) -> Estimator:
    return estimator_type(name)(parameters_for(name, settings))
