"""Faces that are upside down among the rest, as those with swapped sides are. Every row is counted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyeline.core.formats.checking.sample import Looker, Seen, misfit, one_of_each_scene, spread
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.placement import Placement

_IMAGES = 3
_LEAST_FACES, _LEAST_SHARE = 4, 0.3  # to be more than a few bad rows
_ON_ONE_AXIS = 0.7  # 1 if every eye line is parallel, and 0 if they lie at all angles


class Swapped(NamedTuple):
    said: str = ""
    are_many: bool = False


def swapped_rows(looker: Looker, entries: list[ImportedImage], given: Placement) -> Swapped:
    rows = [(entry, face) for entry in entries for face in entry.faces if face.right_eye and face.left_eye]
    total = len(rows)
    rows = [(entry, face) for entry, face in rows if not (face.ignored or face.is_profile)]
    rolls = np.radians([face.roll or 0 for _, face in rows])
    axis = np.exp(2j * rolls).mean() if rows else 0j
    is_odd = np.cos(rolls - np.angle(axis) / 2) < 0
    odd = np.flatnonzero(is_odd if is_odd.sum() <= len(rows) / 2 else ~is_odd)
    if abs(axis) < _ON_ONE_AXIS or not len(odd):
        return Swapped()
    odd_parts: dict[ImportedImage, ImportedImage] = {}
    for entry, face in spread([rows[at] for at in odd], 3 * _IMAGES):
        odd_parts.setdefault(entry, replace(entry, faces=[])).faces.append(face)
    sample = list(looker.look_at(list(odd_parts.values()), _IMAGES))
    right, wrong = (_count_fitting(sample, p) for p in (given, replace(given, swap_eyes=not given.swap_eyes)))
    if right > wrong or all(seen.is_blank for seen in sample):
        return Swapped()
    said = (
        f"{len(odd):,} of its {total:,} faces, such as on {rows[odd[0]][0].image.path}, are upside down "
        f"among the rest, and {'seem to' if wrong else 'may'} have their left and right swapped"
    )
    if not wrong and len(one_of_each_scene(sample)) < 2:  # as of an animal that runs to and fro
        return Swapped(said)
    count = len(odd) * (wrong / (right + wrong) if wrong else 1)
    return Swapped(said, count >= max(_LEAST_FACES, _LEAST_SHARE * len(rows)))


def _count_fitting(sample: list[Seen], placement: Placement) -> int:
    return sum(
        any(misfit(label, found) < 1.5 for found in seen.found)
        for seen in sample
        for label in placement.on_picture(seen.labels, seen.size, seen.tag)
    )
