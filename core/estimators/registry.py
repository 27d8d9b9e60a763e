"""Estimators by name. Other packages add theirs to the entry point group `eyeline.estimators`."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.base import Estimator
from eyeline.core.estimators.parameters import build, with_preset

GROUP = "eyeline.estimators"
DEFAULT_ESTIMATOR = "eyenet"
FUNCTION, ONNX = "function", "onnx"

Choice = str | os.PathLike[str] | Callable[..., object]
"""An estimator's name, FILE.py:FUNCTION, MODEL.toml, or a function itself."""

_FUNCTION_IN_FILE = re.compile(r"(.+\.py)(?::([^:/\\]*))?", re.IGNORECASE | re.DOTALL)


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


def _learned() -> type[Estimator]:
    from eyeline.core.estimators.learned.estimator import Learned

    return Learned


def _function() -> type[Estimator]:
    from eyeline.core.estimators.own.function.estimator import Function

    return Function


def _onnx() -> type[Estimator]:
    from eyeline.core.estimators.own.onnx_model.estimator import OnnxModel

    return OnnxModel


@cache
def estimator_entries() -> dict[str, Callable[[], type[Estimator]]]:
    """The function that loads each estimator. A plug-in cannot replace a built-in one."""
    built_in = {"eyenet": _eyenet, "sweep": _sweep, "rvm-tree": _rvm_tree, "learned": _learned}
    built_in |= {FUNCTION: _function, ONNX: _onnx}
    from importlib.metadata import entry_points  # slow to load, and not needed for the first image

    plug_ins = {entry.name: entry.load for entry in entry_points(group=GROUP) if entry.name not in built_in}
    return {**built_in, **plug_ins}


def estimator_type(name: str) -> type[Estimator]:
    entries = estimator_entries()
    if name not in entries:
        raise EyelineError(
            f'There is no estimator "{name}". Choose from: {", ".join(entries)}, '
            "or give FILE.py:FUNCTION or MODEL.toml."
        )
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


def is_file_choice(text: str) -> bool:
    return bool(_FUNCTION_IN_FILE.fullmatch(text)) or text.lower().endswith((".toml", ".onnx"))


def resolve(choice: Choice, settings: Mapping[str, object] | None = None) -> tuple[str, dict[str, object]]:
    """The estimator's name, and the settings together with those that the choice itself gives."""
    settings = dict(settings or {})
    if callable(choice):
        from eyeline.core.estimators.own.function.callables import attached

        return FUNCTION, settings | {"function": attached(choice)}
    text = os.fspath(choice)
    if text in estimator_entries() or not is_file_choice(text):
        return text, settings
    if match := _FUNCTION_IN_FILE.fullmatch(text):
        return FUNCTION, settings | {"file": match[1]} | ({"function": match[2]} if match[2] else {})
    return ONNX, settings | {"model": text}


def create_estimator(choice: Choice = DEFAULT_ESTIMATOR, /, **settings: object) -> Estimator:
    name, settings = resolve(choice, settings)
    return estimator_type(name)(parameters_for(name, settings))
