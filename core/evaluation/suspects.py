"""Labels to look at again: where two estimators agree with each other and not with the label.

For points one other layer is enough, since the rest of its face vouches for it.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from eyeline.core.estimators.registry import FUNCTION, ONNX
from eyeline.core.evaluation.measures import MEASURES
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.shared_points import stray_factor
from eyeline.core.face import ANGLES
from eyeline.core.face_table import EYE_COLUMNS, Column, Mask, Rows, Table
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.rotations import geodesic
from eyeline.core.matching import find_candidates
from eyeline.core.store.records import Layer

UPSIDE_DOWN = 135.0
# How far from the label two estimates must both be. They must also be twice as close to each other.
ROLL_OFF = 7.0
POSE_OFF = MEASURES["yaw"].far_off
EYE_OFF = 0.2
SIDE_ON = 45.0  # of yaw
# An estimator without eyes can still confirm one with them, by agreeing this well on the roll.
ROLL_AGREES = 4.0
_SAMPLE = 2000  # faces, for each point's usual error


class Reason(IntEnum):
    """The surest come last."""

    NONE = 0
    NO_FACE_FOUND = 1
    POSE_DIFFERS = 2
    SLIPPED_POINT = 3
    UNLABELLED_FACE = 4
    SWAPPED_EYES = 5
    MIRRORED_NUMBERING = 6

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ") if self else ""


def witnesses(first: Layer, others: Sequence[Layer]) -> list[Layer]:
    """The layers that can confirm what the first finds. Two runs of one estimator share its mistakes."""
    distinct = [other for other in others if _method(other) != _method(first)]
    return sorted(distinct, key=lambda other: _finder(other) == _finder(first))


def _method(layer: Layer) -> object:
    """Each of the user's own functions and ONNX models is a method by itself."""
    return layer.version if layer.estimator in (FUNCTION, ONNX) else layer.estimator or layer.id


def _finder(layer: Layer) -> object:
    """A run that takes another estimator's detections cannot confirm that one's faces."""
    return layer.parameters.get("detector") or _method(layer)


def suspect_reasons(layers: Sequence[Layer], tables: Sequence[Table]) -> Column:
    """A Reason for each row of the first layer's table."""
    reasons = _eye_and_pose_reasons(layers, tables)
    if pointed := [table for table in tables if "point_errors" in table]:
        rows = np.flatnonzero(tables[0]["has_truth"])
        reasons[rows] = np.maximum(reasons[rows], _point_reasons(*pointed))
    return reasons


def _point_reasons(first: Table, *others: Table) -> Column:
    """For each true face. A further layer with points clears a label by siding with it."""
    rows = np.flatnonzero(first["has_truth"])
    errors, matched = first["point_errors"], first["outcome"][rows] == Outcome.MATCHED.value
    is_mirrored = matched & first["mirrored"][rows]
    doubted = np.flatnonzero(
        matched & ~np.isnan(first["stray_above"][rows]) & (first["lacking_points"][rows] == 0)
    )
    at, sample = rows[doubted], rows[matched & ~is_mirrored]
    sample = np.sort(errors[sample[:: 1 + len(sample) // _SAMPLE]].astype(float), axis=0)  # NaN comes last
    strays = errors[at] > first["stray_above"][at, None]
    if len(sample) > 2:
        middles = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0) // 2
        strays &= errors[at] > stray_factor(len(middles)) * sample[middles, np.arange(len(middles))]
    for other in others:
        its = np.flatnonzero(other["has_truth"])
        strays &= ~(other["point_errors"][its[doubted]] < errors[at] / 2)
        is_mirrored &= ~(other["nme"][its] < first["nme"][rows] / 2)
    reasons = np.zeros(len(rows), np.int8)
    reasons[doubted[strays.any(axis=1)]] = Reason.SLIPPED_POINT
    reasons[is_mirrored] = Reason.MIRRORED_NUMBERING
    return reasons


def _eye_and_pose_reasons(layers: Sequence[Layer], tables: Sequence[Table]) -> Column:
    first = tables[0]
    reasons = np.zeros(len(first["image"]), np.int8)
    wanted = witnesses(layers[0], layers)
    others = {layer: t for layer, t in zip(layers, tables, strict=True) if layer in wanted}
    if not others:
        return reasons
    doubted = np.logical_or.reduce([_is_doubted(table) for table in (first, *others.values())])
    rows = np.flatnonzero(first["has_truth"])[doubted]
    verdicts = []
    for layer, other in others.items():
        verdicts.append(_label_reasons(first, rows, other, np.flatnonzero(other["has_truth"])[doubted]))
        if _finder(layer) != _finder(layers[0]):
            reasons[_unlabelled_in_both(first, other)] = Reason.UNLABELLED_FACE
    # Most of the estimators must doubt the label.
    agreeing = 1 + np.count_nonzero(verdicts, axis=0)
    reasons[rows] = np.where(2 * agreeing > 1 + len(others), np.max(verdicts, axis=0), Reason.NONE)
    return reasons


def _is_side_on(pairs: Table) -> Mask:
    """There the eyes are too close together to judge by, and a small turn changes the roll greatly."""
    return np.asarray(np.abs(pairs["true_yaw"]) > SIDE_ON)


def _is_doubted(pairs: Table) -> Mask:
    """For each true face."""
    limits = {"roll_error": ROLL_OFF, "yaw_error": POSE_OFF, "pitch_error": POSE_OFF, "eye_error": EYE_OFF}
    off = np.logical_or.reduce([np.abs(pairs[name]) > limit for name, limit in limits.items()])
    off |= _is_side_on(pairs) & (pairs["geodesic"] > POSE_OFF)
    matched, missed = pairs["outcome"] == Outcome.MATCHED.value, pairs["outcome"] == Outcome.MISSED.value
    return np.asarray(((off & matched) | missed)[pairs["has_truth"]])


def _label_reasons(a: Table, rows_a: Rows, b: Table, rows_b: Rows) -> Column:
    def both_off(name: str, limit: float) -> Mask:
        one, other = a[name][rows_a], b[name][rows_b]
        return _agree(np.abs(one), np.abs(other), np.abs(wrap(one - other)), limit)

    def eye_slipped(side: str) -> Mask:
        one, other = (t[f"{side}_x"][r] + 1j * t[f"{side}_y"][r] for t, r in ((a, rows_a), (b, rows_b)))
        return _agree(np.abs(one), np.abs(other), np.abs(one - other), EYE_OFF)

    def one_eye_off(pairs: Table, rows: Rows, witness: Table, its_rows: Rows) -> Mask:
        right, left = (np.hypot(pairs[f"{s}_x"][rows], pairs[f"{s}_y"][rows]) for s in ("right", "left"))
        far, near = np.maximum(right, left), np.minimum(right, left)
        same_roll = np.abs(wrap(pairs["roll"][rows] - witness["roll"][its_rows])) < ROLL_AGREES
        has_no_eyes = np.isnan(witness["right_x"][its_rows])
        return np.asarray((far > EYE_OFF) & (4 * near < far) & same_roll & has_no_eyes)

    slipped = eye_slipped("right") | eye_slipped("left")
    slipped |= one_eye_off(a, rows_a, b, rows_b) | one_eye_off(b, rows_b, a, rows_a)
    is_side_on = _is_side_on(a)[rows_a]
    slipped &= ~is_side_on
    poses = (np.column_stack([t[angle][r] for angle in ANGLES]) for t, r in ((a, rows_a), (b, rows_b)))
    rotated = is_side_on & _agree(a["geodesic"][rows_a], b["geodesic"][rows_b], geodesic(*poses), POSE_OFF)
    has_eyes, turned = a["has_eyes"][rows_a], both_off("roll_error", ROLL_OFF) & ~is_side_on
    first_that_holds = {
        Reason.SWAPPED_EYES: has_eyes & both_off("roll_error", UPSIDE_DOWN),
        Reason.SLIPPED_POINT: (has_eyes & turned) | slipped,
        Reason.POSE_DIFFERS: turned
        | rotated
        | both_off("yaw_error", POSE_OFF)
        | both_off("pitch_error", POSE_OFF),
        Reason.NO_FACE_FOUND: (a["outcome"][rows_a] == Outcome.MISSED)
        & (b["outcome"][rows_b] == Outcome.MISSED),
    }
    return np.select(list(first_that_holds.values()), list(first_that_holds), Reason.NONE)


def _agree(one: Column, other: Column, apart: Column, limit: float) -> Mask:
    nearer = np.minimum(one, other)
    return np.asarray((nearer > limit) & (2 * apart < nearer))


def _unlabelled_in_both(a: Table, b: Table) -> Rows:
    """On images that someone has worked on: on the rest, no face is labelled yet."""
    unmatched = Outcome.FALSE_POSITIVE, Outcome.UNLABELLED
    rows_a, rows_b = (np.flatnonzero(np.isin(table["outcome"], unmatched)) for table in (a, b))
    rows_a = rows_a[a["done"][rows_a] | np.isin(a["image"][rows_a], a["image"][a["has_truth"]])]
    box = "image", "x", "y", "size"
    boxes_a, boxes_b = {name: a[name][rows_a] for name in box}, {name: b[name][rows_b] for name in box}
    boxes_a |= dict.fromkeys((*EYE_COLUMNS, "ipd"), np.full(len(rows_a), np.nan))
    boxes_a["own_box"] = np.ones(len(rows_a), bool)
    is_confirmed = np.zeros(len(rows_a), bool)
    for near in find_candidates(boxes_a, boxes_b):
        ratio = boxes_a["size"][near.truths] / boxes_b["size"][near.estimates]
        alike = (ratio > 0.5) & (ratio < 2) & (near.distances < 0.4 * boxes_a["size"][near.truths])
        is_confirmed[near.truths[alike]] = True
    return rows_a[is_confirmed]
