"""The table of pairs, on which every figure, plot and list rests.

It has a row for each true face, in the same order whichever layer is scored, and one for each estimate left
over. Its columns:

    image, truth_id, estimate_id    an id is "" where there is no such face
    outcome, has_truth              an Outcome, and whether the row is a true face's
    x, y, size                      of the true face, or else of the estimate
    true_ANGLE, ANGLE, ANGLE_error  for roll, yaw and pitch; the error is estimate minus truth, wrapped
    confidence, has_eyes            of the estimate, and whether the true face has two visible eyes
    borrowed                        whether the estimate took its place from the label. It has no eye error
    eye_error                       the worse eye's distance over the true IPD, even if the estimate hides it
    right_x ... left_y              the estimate's two visible eyes less the true ones, over the true IPD
    profile                         whether the true face is one. It then has no roll or pitch error
    geodesic                        where both faces have all three angles
    aflw_ANGLE_error                the same, where the true face is within that set's protocol
    assisted, roll_assisted, pose_assisted    whether that part of the label came from an estimator
    either_assisted                 between people, where those three are false: if either label did
    done, image_assisted            whether the image is done, and whether it holds an assisted label
    ranked, ranked_assisted         the estimate's Outcome, and its label's kind, if the most confident
                                    estimates choose first: a pairing that holds at every threshold
    nme, has_points                 the mean point error, and whether the true face has what that takes
    clip, who                       from `Clusters`: a number for the row's clip and for its person, or -1
    maybe_trained                   whether the estimate's model was trained on pictures that it does not name
    by                              the value that the row is grouped by, if any

Where the layers share more than eyes, it has these too. Errors are in percent of the normaliser.

    nme_NORMALISER, lacks_normaliser    over each of the normalisers, and whether the chosen one is wanting
    point_errors, worst_point           a column for each shared point, and the place of the largest
    hidden_points, absent_points        how many of the true face's are so
    lacking_points                      how many of its visible points the estimate does not give
    stray_above, mirrored               what suspect labels are found by
"""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.shared_points import SharedPoints
from eyeline.core.face import ANGLES, PROFILE_YAW
from eyeline.core.face_table import EYE_COLUMNS, Column, Rows, Table, rolls_like, take
from eyeline.core.geometry.conventions import AFLW2000, AFLW2000_MOST_DEGREES, Convention
from eyeline.core.geometry.plane import wrap
from eyeline.core.geometry.rotations import geodesic
from eyeline.core.matching import NO_PARTNER, find_partners
from eyeline.core.scheme import Scheme


class Outcome(IntEnum):
    MATCHED = 0
    MISSED = 1
    FALSE_POSITIVE = 2
    UNLABELLED = 3  # an estimate without a label, on an image that is not done
    IGNORED = 4
    PENDING = 5
    FAILED = 6
    UNCONFIRMED = 7  # the faces of either side were made on other pixels
    FILTERED = 8
    TRAINED_ON = 9  # the picture trained the model of a scored layer

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class ImageStates(NamedTuple):
    """Image ids: done in the truth, processed or failed in what is scored, and unconfirmed in either."""

    done: Column
    processed: Column
    failed: Column
    unconfirmed: Column
    filtered: Column  # where an estimate without a label counts as nothing
    trained: Column  # by the model of any layer that is scored
    maybe_trained: Column  # by this layer's model, which does not say


def pair_table(
    truths: Table,
    estimates: Table,
    states: ImageStates,
    points: SharedPoints | None = None,
    scheme: Scheme | None = None,
) -> Table:
    """`scheme` is that of the estimates' points, if they are to be scored."""
    estimates = take(estimates, np.isin(estimates["image"], states.processed))
    partners = find_partners(truths, estimates)
    left_over = np.setdiff1d(np.arange(len(estimates["image"])), partners)
    image = np.concatenate([truths["image"], estimates["image"][left_over]])
    order = np.argsort(image, kind="stable")
    t = np.concatenate([np.arange(len(partners)), np.full(len(left_over), NO_PARTNER)])[order]
    e = np.concatenate([partners, left_over])[order]
    truth, estimate, image = _rows(truths, t), _rows(estimates, e), image[order]

    done = np.isin(image, states.done)
    ranked = _rows(truths, np.append(_ranked_partners(truths, estimates), NO_PARTNER)[e])
    pairs: Table = {
        "image": image,
        "has_truth": t != NO_PARTNER,
        "truth_id": truth["id"],
        "estimate_id": estimate["id"],
        "outcome": _outcomes(truth, estimate, image, states),
        "ranked": _outcomes(ranked, estimate, image, states),
        "ranked_assisted": ranked["assisted"],
        "done": done,
        "image_assisted": np.isin(image, truths["image"][truths["assisted"] & ~truths["ignored"]]),
        "maybe_trained": np.isin(image, states.maybe_trained),
        "confidence": estimate["confidence"],
        "borrowed": estimate["borrowed"],
        **{name: truth[name] for name in ("assisted", "roll_assisted", "pose_assisted")},
        **{name: np.where(t == NO_PARTNER, estimate[name], truth[name]) for name in ("x", "y", "size")},
    }
    estimate["roll"] = rolls_like(truth, estimate)
    for angle in ANGLES:
        pairs[f"true_{angle}"], pairs[angle] = truth[angle], estimate[angle]
        pairs[f"{angle}_error"] = wrap(estimate[angle] - truth[angle])
    pairs["profile"] = np.abs(wrap(truth["yaw"])) > PROFILE_YAW
    pairs["roll_error"][pairs["profile"]] = pairs["pitch_error"][pairs["profile"]] = np.nan
    if "was_assisted" in truth:
        pairs["either_assisted"] = truth["was_assisted"] | estimate["was_assisted"]
    if points and scheme:
        pairs |= points.errors(truths, t, estimates, e, scheme)
    else:
        pairs |= {"nme": np.full(len(t), np.nan), "has_points": np.zeros(len(t), bool)}
    return pairs | _eye_errors(truth, estimate) | _rotation_errors(truth, estimate)


def _rows(faces: Table, rows: Rows) -> Table:
    """NO_PARTNER takes the blank that is added at the end."""
    blanks = {"f": np.nan, "b": False, "O": "", "i": NO_PARTNER}
    plain = ((name, column) for name, column in faces.items() if column.ndim == 1)
    return {name: np.append(c, np.array(blanks[c.dtype.kind], c.dtype))[rows] for name, c in plain}


def _ranked_partners(truths: Table, estimates: Table) -> Rows:
    """Each estimate's true face."""
    partners = find_partners(truths, estimates, np.nan_to_num(estimates["confidence"], nan=np.inf))
    found = np.flatnonzero(partners != NO_PARTNER)
    inverse = np.full(len(estimates["image"]), NO_PARTNER)
    inverse[partners[found]] = found
    return inverse


def _outcomes(truth: Table, estimate: Table, image: Column, states: ImageStates) -> Column:
    has_truth, has_estimate = truth["image"] != NO_PARTNER, estimate["image"] != NO_PARTNER
    first_that_holds = {
        Outcome.FILTERED: np.where(has_truth, truth.get("filtered", False), np.isin(image, states.filtered)),
        Outcome.UNCONFIRMED: np.isin(image, states.unconfirmed),
        Outcome.IGNORED: truth["ignored"] | estimate["ignored"],
        Outcome.TRAINED_ON: np.isin(image, states.trained),
        Outcome.FAILED: np.isin(image, states.failed),
        Outcome.PENDING: ~np.isin(image, states.processed),
        Outcome.MATCHED: has_truth & has_estimate,
        Outcome.MISSED: ~has_estimate,
        Outcome.FALSE_POSITIVE: np.isin(image, states.done),
    }
    outcomes = np.select(list(first_that_holds.values()), list(first_that_holds), Outcome.UNLABELLED)
    return outcomes.astype(np.int8)


def _eye_errors(truth: Table, estimate: Table) -> Table:
    ipd = truth["ipd"]
    scale = np.where(estimate["borrowed"], np.nan, ipd)
    shifts = {name: (estimate[name] - truth[name]) / scale for name in EYE_COLUMNS}
    distances = (np.hypot(shifts[f"{side}_x"], shifts[f"{side}_y"]) for side in ("right", "left"))
    # Were hidden eyes passed over, calling the hard ones hidden would lower the error.
    errors = {"eye_error": np.maximum(*distances), "has_eyes": ~np.isnan(ipd)}
    return errors | {name: np.where(np.isnan(estimate["ipd"]), np.nan, s) for name, s in shifts.items()}


def angle_errors(true: Column, estimated: Column, convention: Convention) -> Column:
    """Rows of our yaw, pitch and roll give the errors of the convention's own three, in degrees.

    In AFLW2000's, the faces that its protocol leaves out get NaN.
    """
    in_degrees = replace(convention, radians=False)
    true, estimated = in_degrees.named_from_ours(true), in_degrees.named_from_ours(estimated)
    if in_degrees != AFLW2000:
        return wrap(estimated - true)

    def other_triple(angles: Column) -> Column:
        return wrap(180 + angles * (-1, 1, 1))

    def is_beyond(angles: Column) -> Column:
        return np.asarray(np.abs(angles).max(axis=1) > AFLW2000_MOST_DEGREES + 1e-6)

    # Two triples give each rotation. Taking the wrong one would read as half a turn of pitch and of roll.
    rows = np.flatnonzero(np.abs(true[:, 0]) > PROFILE_YAW)
    own, other = true[rows], other_triple(true[rows])
    true[rows] = own = np.where(is_beyond(own)[:, None], other, own)
    errors = wrap(estimated - true)
    others = wrap(other_triple(estimated[rows]) - own)
    is_nearer = np.abs(others).sum(axis=1) < np.abs(errors[rows]).sum(axis=1)
    errors[rows[is_nearer]] = others[is_nearer]
    errors[is_beyond(true)] = np.nan
    return errors


def _rotation_errors(truth: Table, estimate: Table) -> Table:
    poses = [np.column_stack([faces[angle] for angle in ANGLES]) for faces in (truth, estimate)]
    whole = ~np.isnan(poses[0] + poses[1]).any(axis=1)
    errors = np.full((4, len(whole)), np.nan)
    if whole.any():
        errors[0, whole] = geodesic(*(pose[whole] for pose in poses))
        true_angles, angles = (np.roll(pose[whole], -1, axis=1) for pose in poses)  # roll comes last there
        errors[1:, whole] = np.roll(angle_errors(true_angles, angles, AFLW2000), 1, axis=1).T
    return dict(zip(("geodesic", *(f"aflw_{angle}_error" for angle in ANGLES)), errors, strict=True))
