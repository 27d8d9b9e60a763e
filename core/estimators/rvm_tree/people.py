"""Which faces show the same person or video, so that folds can keep them apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.rvm_tree.evidence import Indices
from eyeline.core.estimators.rvm_tree.samples import Labelled
from eyeline.core.store.people import WhoIsWho


class People(NamedTuple):
    groups: Indices  # one a face
    unknown: int  # faces whose person is not known: each of their images is a group


def people_of(labelled: Sequence[Labelled], source: str = "column", pattern: str = "") -> People:
    """Where the source names nobody, the frames of one video still stay together."""
    who = WhoIsWho(source, pattern)
    who.check(image for image, _ in labelled)
    keys, unknown = [], 0
    for image, face in labelled:
        person = who.person(image, face.person)
        unknown += not person and image.frame is None
        keys.append(person or f"file {image.path}")
    numbers: dict[str, int] = {}
    return People(np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp), unknown)
