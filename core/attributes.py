"""Attributes: named values on a face or an image."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Literal, NamedTuple

from eyeline.core.errors import EyelineError

Value = str | float | bool
Values = Mapping[str, Value]  # never changed in place. An attribute that is not set has no entry
Holder = Literal["face", "image"]

SPLIT = "split"
EYE_OPENNESS = {"right": "right_eye_open", "left": "left_eye_open"}
"""Numbers on an estimate: 0 is shut and 1 an ordinary alert look. An eye that cannot be seen has none."""
_FLAGS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    FLAG = "flag"
    CHOICE = "choice"


class Attribute(NamedTuple):
    """A definition. Its name is unique in a project, whatever holds it."""

    name: str
    holder: Holder
    kind: Kind = Kind.TEXT
    choices: tuple[str, ...] = ()
    shortcut: str = ""  # the key that sets it in the window
    people: str = ""  # for the split: the rule that named people when it was made, as `WhoIsWho.rule`

    @staticmethod
    def implied_by(name: str, holder: Holder, value: Value) -> "Attribute":
        """For a value that is stored before its attribute is defined."""
        kind = Kind.FLAG if isinstance(value, bool) else Kind.TEXT if isinstance(value, str) else Kind.NUMBER
        return Attribute(name, holder, kind)

    @property
    def is_typed(self) -> bool:
        """As opposed to picked."""
        return self.kind in (Kind.TEXT, Kind.NUMBER)

    def parse(self, given: Value) -> Value:
        """The checked value, from text or from a value."""
        text = value_text(given).strip()
        if self.kind is Kind.TEXT:
            return value_text(given)
        if self.kind is Kind.NUMBER:
            try:
                if math.isfinite(number := float(text)):
                    return number
            except ValueError:
                pass
            raise EyelineError(f'{self.name} must be a number, not "{text}".')
        allowed: Mapping[str, Value] = (
            _FLAGS if self.kind is Kind.FLAG else {c.casefold(): c for c in self.choices}
        )
        if text not in self.choices and text.casefold() not in allowed:
            expected = "1 or 0" if self.kind is Kind.FLAG else f"one of {', '.join(self.choices)}"
            raise EyelineError(f'{self.name} must be {expected}, not "{text}".')
        return text if text in self.choices else allowed[text.casefold()]


def value_text(value: Value | None) -> str:
    """As a table or a filter writes it: a flag is 1 or 0, and a whole number has no fraction."""
    if value is None or isinstance(value, str):
        return value or ""
    return str(int(value)) if value == int(value) and abs(value) < 1e15 else repr(float(value))


def values_in_words(held: Iterable[Values]) -> list[str]:
    """Each once, such as `glasses` for a flag that is on, and `split=test`."""
    pairs = ((name, value) for values in held for name, value in values.items() if value is not False)
    return list(
        dict.fromkeys(name if value is True else f"{name}={value_text(value)}" for name, value in pairs)
    )


def with_value(values: Values, name: str, value: Value | None) -> Values:
    """None or empty text takes the attribute away."""
    others = {key: each for key, each in values.items() if key != name}
    return others if value is None or value == "" else others | {name: value}


def without_openness(values: Values) -> Values:
    return {name: value for name, value in values.items() if name not in EYE_OPENNESS.values()}


def merged(stored: Values, before: Values, after: Values) -> Values:
    """What is stored, with only the values that changed from before to after."""
    for name in {**before, **after}:
        if before.get(name) != after.get(name) or type(before.get(name)) is not type(after.get(name)):
            stored = with_value(stored, name, after.get(name))
    return stored
