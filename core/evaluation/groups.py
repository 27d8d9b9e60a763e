"""Faces in groups, by the value of an attribute."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eyeline.core.attributes import Attribute, Kind, value_text
from eyeline.core.evaluation.measures import round_step
from eyeline.core.face_table import Column, Mask

MOST_GROUPS = 200
NOT_SET = "(not set)"
_MOST_PLAIN_NUMBERS = 12
_BINS = 10


class Group(NamedTuple):
    label: str
    holds: Callable[[Column], Mask]  # takes a column of values


def groups_of(attribute: Attribute, values: Column) -> list[Group]:
    """Between them they hold each of the values once. Numbers have NaN for unset, and the rest are text."""
    if attribute.kind is Kind.NUMBER:
        groups = [*_number_groups(values[~np.isnan(values)]), Group(NOT_SET, np.isnan)]
    else:
        groups = [*_text_groups(values[values != ""], attribute.choices), _equal_to("", NOT_SET)]
    return [group for group in groups if group.holds(values).any()]


def _equal_to(value: float | str, label: str = "") -> Group:
    return Group(label or value_text(value), lambda values: np.asarray(values == value))


def _text_groups(values: Column, choices: tuple[str, ...]) -> list[Group]:
    counts = Counter(values.tolist())
    named = set(sorted(counts, key=lambda text: (-counts[text], text))[:MOST_GROUPS])
    order = {choice: place for place, choice in enumerate(choices)}
    groups = [
        _equal_to(text) for text in sorted(named, key=lambda t: (order.get(t, math.inf), t.casefold(), t))
    ]

    def is_other(values: Column) -> Mask:
        return np.array([text != "" and text not in named for text in values.tolist()], bool)

    return [*groups, Group(f"(rarer values: {len(counts) - len(named):,})", is_other)]


def _number_groups(values: Column) -> list[Group]:
    distinct = np.unique(values)
    if len(distinct) <= _MOST_PLAIN_NUMBERS:
        return [_equal_to(value, f"{value:.6g}" if value % 1 else "") for value in distinct.tolist()]
    # Outliers go into open bins at the ends, so that they do not leave the rest in one.
    low, high = np.percentile(values, [2, 98], method="nearest").tolist()
    if low == high:
        low, high = distinct[[0, -1]].tolist()
    step = round_step(high / _BINS - low / _BINS)
    places = range(math.floor(low / step), math.floor(high / step) + 2)
    edges = sorted({float(f"{place * step:.15g}") for place in places})
    return [_between(*ends) for ends in pairwise([-math.inf, *edges, math.inf])]


def _between(low: float, high: float) -> Group:
    if low == -math.inf:
        label = f"below {value_text(high)}"
    elif high == math.inf:
        label = f"{value_text(low)} or more"
    else:
        label = f"{value_text(low)} to under {value_text(high)}"
    return Group(label, lambda values: np.asarray((values >= low) & (values < high)))
