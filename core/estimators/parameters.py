"""Typed parameters, declared once as dataclass fields. The dialog and `--set` both derive from them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar, get_type_hints

from eyeline.core.errors import EyelineError

T = TypeVar("T")
Value = bool | int | float | str | tuple[float, ...]
Refers = Literal["", "file", "program", "layer", "labels"]

_SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def parameter(
    default: T,
    help: str,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    choices: Iterable[str] = (),
    refers: Refers = "",
    main: bool = False,
) -> T:
    """A field of type bool, int, float, str or tuple[float, ...].

    Text may refer to a "file" (its `choices` are then built-in names, and any path is allowed too), to a
    "program", or to a "layer", whose faces reach the estimator as `Context.faces`. "labels" is a layer too,
    by default the project's labels, for an estimator that may do without them.

    If some parameters are `main`, a dialog shows those and folds the others away.
    """
    details = {"help": help, "minimum": minimum, "maximum": maximum, "refers": refers, "main": main}
    return field(default=default, metadata={**details, "choices": tuple(choices)})


class Attached(str):
    """A value that stands for an object of the caller's. A run stores only the text."""

    is_portable = True  # whether it can be pickled

    def __deepcopy__(self, _: object) -> "Attached":
        return self


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Value
    help: str = ""
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    refers: Refers = ""
    main: bool = False

    def parse(self, given: object) -> Value:
        """The checked value, from text or from a value."""
        if isinstance(given, Attached):
            return given
        text = format_value(given).strip()
        if self.type is bool:
            if text.lower() not in _SWITCHES:
                raise self._refusal("true or false", text)
            return _SWITCHES[text.lower()]
        if self.type is str:
            if self.choices and not self.refers and text not in self.choices:
                raise self._refusal(f"one of {', '.join(self.choices)}", text)
            return text
        if self.type in (int, float):
            return self._number(text)
        return tuple(self._number(part) for part in text.replace(",", " ").split() or [""])

    def _number(self, text: str) -> float:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        whole = self.type is int
        if not (math.isfinite(number) and self.minimum <= number <= self.maximum) or (whole and number % 1):
            bounded = math.isfinite(self.minimum) or math.isfinite(self.maximum)
            limits = f" from {self.minimum:g} to {self.maximum:g}" if bounded else ""
            raise self._refusal(f"a whole number{limits}" if whole else f"a number{limits}", text)
        return int(number) if whole else number

    def _refusal(self, expected: str, text: str) -> EyelineError:
        return EyelineError(f'{self.name} must be {expected}, not "{text}".')


def describe(parameters_type: type[Any]) -> dict[str, Parameter]:
    types = get_type_hints(parameters_type)
    defaults = parameters_type()
    return {
        f.name: Parameter(f.name, types[f.name], getattr(defaults, f.name), **f.metadata)
        for f in fields(parameters_type)
    }


def build(parameters_type: type[T], settings: Mapping[str, object]) -> T:
    """Checked parameters, with defaults for what `settings` leaves out."""
    known = describe(parameters_type)
    if unknown := sorted(settings.keys() - known.keys()):
        raise EyelineError(f'There is no parameter "{unknown[0]}". Choose from: {", ".join(known)}.')
    return parameters_type(**{name: known[name].parse(value) for name, value in settings.items()})


def with_preset(
    settings: Mapping[str, object], presets: Mapping[str, Mapping[str, object]], owner: str
) -> dict[str, object]:
    """The setting `preset` picks a named set, which the others override."""
    others, presets = dict(settings), {"default": {}, **presets}
    if (name := str(others.pop("preset", "default"))) not in presets:
        raise EyelineError(f'{owner} has no preset "{name}". Choose from: {", ".join(presets)}.')
    return {**presets[name], **others}


def format_value(value: object) -> str:
    """Text that `Parameter.parse` reads back to the same value."""
    if isinstance(value, tuple | list):
        return ",".join(format_value(item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
