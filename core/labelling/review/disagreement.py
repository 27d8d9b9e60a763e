"""How far each face lies from the same face in another layer."""

import math
from collections.abc import Sequence

import numpy as np

from eyeline.core.face import ANGLES, Face
from eyeline.core.face_table import Column, Table, rolls_like, table_of, take
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.rotations import geodesic
from eyeline.core.labelling.merging.differences import eye_distance
from eyeline.core.matching import NO_PARTNER, find_partners
from eyeline.core.scheme import Scheme
from eyeline.core.store.filters import Gap


def gaps_between(
    faces: Sequence[Sequence[Face]], others: Sequence[Sequence[Face]], is_done: Sequence[bool], scheme: Scheme
) -> list[Gap]:
    """One for each face, image after image. `is_done` says where the other layer has all its faces."""
    ours, theirs = table_of(faces, scheme), table_of(others, scheme)
    partners = find_partners(ours, theirs)
    rows = np.flatnonzero(partners != NO_PARTNER)
    a, b = take(ours, rows), take(theirs, partners[rows])
    own, flat = [f for some in faces for f in some], [f for some in others for f in some]
    units = np.array([eye_distance(own[row]) for row in rows.tolist()])
    lone = Gap(None, math.inf, None)
    gaps = [lone if is_done[image] else Gap() for image in ours["image"].tolist()]
    measured = rows, partners[rows], 100 * _distances(a, b) / units, _turns(a, b)
    for row, partner, percent, degrees in zip(*(each.tolist() for each in measured), strict=True):
        gaps[row] = Gap(flat[partner], percent, None if math.isnan(degrees) else degrees)
    return gaps


def _distances(a: Table, b: Table) -> Column:
    """Of the shared point that is furthest off, since a mean hides one slip. Or else of the centres."""
    furthest = np.fmax.reduce(np.abs(a["points"] - b["points"]), axis=1)
    return np.asarray(np.where(np.isnan(furthest), np.hypot(a["x"] - b["x"], a["y"] - b["y"]), furthest))


def _turns(a: Table, b: Table) -> Column:
    """The one turn between whole poses, or else the largest difference among the angles that both have."""
    a, b = a | {"roll": rolls_like(b, a)}, b | {"roll": rolls_like(a, b)}
    ours, theirs = (np.column_stack([table[name] for name in ANGLES]) for table in (a, b))
    turns = np.fmax.reduce(np.abs(wrap(ours - theirs)), axis=1)
    if (is_whole := ~np.isnan(ours + theirs).any(axis=1)).any():
        turns[is_whole] = geodesic(ours[is_whole], theirs[is_whole])
    return np.asarray(turns)
