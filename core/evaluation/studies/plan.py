"""What a study varies, checked before any image is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.parameters import Parameter, Value, describe, format_value
from eyeline.core.estimators.registry import (
    DEFAULT_ESTIMATOR,
    Choice,
    estimator_entries,
    estimator_type,
    parameters_for,
    resolve,
)
from eyeline.core.evaluation.studies.conditions import CONDITIONS
from eyeline.core.store.records import Layer

MOST_VALUES = 200


class Preset(NamedTuple):
    title: str
    varied: str
    values: str


PRESETS = {
    "step": Preset("Step factor, 1 to 20", "step", "1:20"),
    "threshold": Preset("Confidence threshold", "threshold", "3:60:3"),
    "low-resolution": Preset("Low resolution: 80 px wide, then up to 240", "width", "original,80"),
    "spin": Preset("Spin each image by a random angle", "spin", "original,random"),
    "turn": Preset("Turn the images all the way round", "spin", "-135:180:45"),
}


@dataclass(frozen=True)
class Study:
    estimator: str
    settings: Mapping[str, object]
    varied: str
    values: tuple[Value, ...]

    @property
    def alters_images(self) -> bool:
        return self.varied not in describe(estimator_type(self.estimator).Parameters)

    def settings_for(self, value: Value) -> dict[str, object]:
        return dict(self.settings) if self.alters_images else {**self.settings, self.varied: value}

    def parameters_for(self, value: Value) -> Any:
        return parameters_for(self.estimator, self.settings_for(value))


def variables(estimator: str) -> dict[str, Parameter]:
    """The estimator's parameters, and then the ways to alter the images."""
    parameters = describe(estimator_type(estimator).Parameters)
    return parameters | {name: c for name, (c, _) in CONDITIONS.items() if name not in parameters}


def estimator_for(varied: str) -> str:
    """The default estimator if it has this to vary, and otherwise the first that does."""
    preferred = ["sweep"] if varied in ("step", "threshold") else []  # the paper studies these two
    names = (*preferred, DEFAULT_ESTIMATOR, *estimator_entries())
    return next((name for name in names if varied in variables(name)), DEFAULT_ESTIMATOR)


def presets_for(estimator: str) -> dict[str, Preset]:
    """Those whose parameter the estimator has, in a range that it allows."""
    return {name: preset for name, preset in PRESETS.items() if _fits(estimator, preset)}


def plan_preset(estimator: Choice, name: str, settings: Mapping[str, object] | None = None) -> Study:
    estimator, settings = resolve(estimator, settings)
    if name not in (presets := presets_for(estimator)):
        raise EyelineError(f'{estimator} has no study "{name}". Choose from: {", ".join(presets)}.')
    return plan_study(estimator, presets[name].varied, presets[name].values, settings)


def plan_study(
    estimator: Choice, varied: str, values: str, settings: Mapping[str, object] | None = None
) -> Study:
    """`values` is a list with commas, in which FROM:TO or FROM:TO:STEP stands for a range, ends included.

    Semicolons separate the values of a parameter that is itself a list.
    """
    estimator, settings = resolve(estimator, settings)
    known = variables(estimator)
    if varied not in known:
        raise EyelineError(f'{estimator} has no "{varied}" to vary. Choose from: {", ".join(known)}.')
    parameter = known[varied]
    condition, words = CONDITIONS.get(varied, (None, ()))
    is_list = parameter.type not in (bool, int, float, str)
    parsed: list[Value] = []
    for part in filter(None, map(str.strip, values.split(";" if is_list or ";" in values else ","))):
        if parameter is condition and part.lower() in words:
            parsed.append(part.lower())
        elif parameter.type in (int, float) and ":" in part:
            parsed += map(parameter.parse, _range(part))
        else:
            parsed.append(parameter.parse(part))
        if len(parsed) > MOST_VALUES:
            raise _too_many()
    if not parsed:
        raise EyelineError(f"Give values for {varied}, as a list (1,2,5) or a range (1:20, or 0:1:0.1).")
    study = Study(estimator, settings, varied, tuple(dict.fromkeys(parsed)))
    for value in study.values:
        study.parameters_for(value)
    return study


def changed_settings(run: Layer, varied: str) -> dict[str, object]:
    """What a run sets otherwise than by default, as the starting point of a study of one more parameter."""
    known = variables(run.estimator)
    stored = {key: value for key, value in run.parameters.items() if key in known and key != varied}
    return {key: value for key, value in stored.items() if known[key].parse(value) != known[key].default}


def suggested_values(parameter: Parameter) -> str:
    """Something sensible to start from."""
    if parameter.name in CONDITIONS:
        return next(preset.values for preset in PRESETS.values() if preset.varied == parameter.name)
    if parameter.type is bool or parameter.choices:
        return ",".join(parameter.choices or ("false", "true"))
    if not isinstance(parameter.default, int | float):
        return format_value(parameter.default)
    around = (
        parameter.default * factor if parameter.default else factor for factor in (0.5, 0.75, 1, 1.5, 2)
    )
    allowed = (min(max(value, parameter.minimum), parameter.maximum) for value in around)
    return ",".join(dict.fromkeys(f"{round(v) if parameter.type is int else v:.6g}" for v in allowed))


def _range(text: str) -> list[float]:
    try:
        start, stop, step = map(float, [*text.split(":"), "1"] if text.count(":") == 1 else text.split(":"))
        steps = math.floor((stop - start) / step + 1e-9)
    except (ValueError, ArithmeticError):
        steps = -1
    if steps < 0:
        raise EyelineError(f'"{text}" is not a range. Write FROM:TO or FROM:TO:STEP, as in 1:20 or 0:1:0.1.')
    if steps >= MOST_VALUES:
        raise _too_many()
    return [round(start + index * step, 10) for index in range(steps + 1)]


def _too_many() -> EyelineError:
    return EyelineError(f"A study takes at most {MOST_VALUES} values. Use a larger step.")


def _fits(estimator: str, preset: Preset) -> bool:
    try:
        plan_study(estimator, preset.varied, preset.values)
    except EyelineError:
        estimator_type(estimator)  # an unknown estimator is not a missing preset
        return False
    return True


def why_no_study(layer: Layer | None) -> str:
    """Empty unless it is a run that came from a file."""
    if not (layer and layer.is_run) or layer.estimator:
        return ""
    return (
        f'"{layer.name}" is a file of predictions, and a study asks the model again with other pictures or '
        "settings. Give the model itself, as FILE.py:FUNCTION or MODEL.toml."
    )
