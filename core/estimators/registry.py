"""Estimators by name. Other packages add theirs to the entry point group `eyeline.estimators`."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import build, with_preset

GROUP = "eyeline.estimators"
DEFAULT_ESTIMATOR = "eyenet"


# Each is imported on first use, to keep start-up quick.
def _eyenet() -> type[Estimator]:
    from eyeline.core.estimators.eyenet import Eyenet

    return Eyenet


def _sweep() -> type[Estimator]:
    from eyeline.core.estimators.sweep import Sweep

    return Sweep


def _rvm_tree() -> type[Estimator]:
    from eyeline.core.estimators.rvm_tree import RvmTree

    return RvmTree


@cache
def estimator_entries() -> dict[str, Callable[[], type[Estimator]]]:
    """The function that loads each estimator. A plug-in cannot replace a built-in one."""
    built_in = {"eyenet": _eyenet, "sweep": _sweep, "rvm-tree": _rvm_tree}
    plug_ins = {entry.name: entry.load for entry in entry_points(group=GROUP) if entry.name not in built_in}
    return {**built_in, **plug_ins}


def estimator_type(name: str) -> type[Estimator]:
    entries = estimator_entries()
    if name not in entries:
        raise EyelineError(f'There is no estimator "{name}". Choose from: {", ".join(entries)}.')
    try:
        return entries[name]()
    except ImportError as error:
        raise EyelineError(f'The estimator "{name}" cannot be loaded: {error}.') from error


def estimator_summary(name: str) -> str:
    return (estimator_type(name).__doc__ or "").strip().partition("\n")[0]


def parameters_for(name: str, settings: Mapping[str, object]) -> Any:
    """The estimator's parameters. `settings` may name a `preset`."""
    kind = estimator_type(name)
    return build(kind.Parameters, with_preset(settings, kind.presets, name))


def create_estimator(name: str = DEFAULT_ESTIMATOR, /, **settings: object) -> Estimator:
    return estimator_type(name)(parameters_for(name, settings))
