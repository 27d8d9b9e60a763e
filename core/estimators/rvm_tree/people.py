"""Which faces show the same person or video, so that folds can keep them apart."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.samples import Labelled

PEOPLE_SOURCES = ("column", "folder", "pattern")


class People(NamedTuple):
    groups: Indices  # one a face
    unknown: int  # faces whose person is not known: each of their images is a group


def people_of(labelled: Sequence[Labelled], source: str = "column", pattern: str = "") -> People:
    """By the faces' person column, their folder, or what a regular expression finds in the file name.

    Where that names nobody, the frames of one video still stay together.
    """
    expression = _compiled(pattern) if source == "pattern" else None
    keys, unknown = [], 0
    for image, face in labelled:
        path = PurePosixPath(image.path)
        if expression:
            match = expression.search(path.name)
            name = (match[min(expression.groups, 1)] or "") if match else ""
        else:
            name = str(path.parent) if source == "folder" else face.person.strip()
        unknown += not name and image.frame is None
        keys.append(f"person {name}" if name else f"file {image.path}")
    if expression and unknown == len(labelled) > 0:
        example = PurePosixPath(labelled[0].image.path).name
        raise EyelineError(f'The pattern "{pattern}" matches no file name, such as {example}.')
    numbers: dict[str, int] = {}
    return People(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp), unknown)


def _compiled(pattern: str) -> re.Pattern[str]:
    if not pattern:
        raise EyelineError(r"Give a pattern that finds the person in a file name, such as person(\d\d).")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise EyelineError(f'The pattern "{pattern}" is not a regular expression: {error}.') from error
