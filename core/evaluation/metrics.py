"""The figures of one layer against another. One that cannot be computed is None, never 0 or NaN."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.measures import MEASURES, POINT
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.shared_points import NORMALISERS, SharedPoints
from eyeline.core.evaluation.significance import (
    Clustering,
    Interval,
    clustering_of,
    error_interval,
    mean_interval,
    rate_interval,
)
from eyeline.core.face import ANGLES
from eyeline.core.face_table import Column, Mask

TOLERANCE = 5.0
UPRIGHT_TOLERANCE = 9.0
EYE_FIGURES = {"within_005": 0.05, "within_010": 0.1, "within_025": 0.25}


@dataclass(frozen=True)
class AngleFigures:
    """In degrees. Errors are over the `count` matches that have the angle on both sides."""

    faces: int  # true faces with this angle
    count: int
    mae: float | None = None
    mae_interval: Interval | None = None
    rmse: float | None = None
    std: float | None = None  # of the absolute error, so that RMSE² = MAE² + STD²
    median: float | None = None  # of the absolute error
    bias: float | None = None  # the mean signed error: between two label layers, their shift
    within: float | None = None  # the share of `faces` within the tolerance: a miss counts as wrong
    baseline_mae: float | None = None  # of always answering 0°, on the same matches
    pearson: float | None = None
    mar: float | None = None  # the mean absolute true angle
    range: Interval | None = None  # of the true angles


@dataclass(frozen=True)
class EyeFigures:
    """The worse eye's distance over the true IPD. The shares are of `faces`: a miss counts as wrong."""

    faces: int
    count: int
    mean: float | None
    median: float | None
    within_005: float | None
    within_010: float | None
    within_025: float | None


@dataclass(frozen=True)
class PointFigures:
    """A face's NME is the mean distance over its visible true points, as a share of the normaliser."""

    normaliser: str
    points: int  # that the layers share
    faces: int  # true faces with a visible point besides the eyes, and the normaliser
    count: int  # those whose estimate has points
    nme: float | None  # the mean over `count`
    nme_interval: Interval | None
    median: float | None
    nme_corners: float | None  # each over the faces that have that normaliser
    nme_pupils: float | None
    nme_box: float | None
    nme_size: float | None
    failure_limit: float
    auc: float | None  # under the cumulative error curve of `faces`, up to the limit, from 0 to 1
    failure_rate: float | None  # the share of `faces` that is over the limit, or has no NME
    failure_interval: Interval | None
    missed: int  # of `faces`, without an estimate
    estimates_without_points: int
    lacking_points: int  # that estimates do not give. Each counts as a whole face away
    hidden_points: int  # this and the rest are true points and faces that are left out
    absent_points: int
    faces_without_points: int
    faces_without_normaliser: int


@dataclass(frozen=True)
class RotationFigures:
    """Over the matches with all three angles: the geodesic error, and MAE in AFLW2000's Euler order."""

    count: int
    geodesic_mean: float | None = None
    geodesic_median: float | None = None
    aflw_roll_mae: float | None = None
    aflw_yaw_mae: float | None = None
    aflw_pitch_mae: float | None = None
    aflw_mae: float | None = None
    geodesic_interval: Interval | None = None
    aflw_count: int = 0  # those of `count` whose true angles, in that order, are all within ±99°


@dataclass(frozen=True)
class LeftOut:
    """What the figures do not count."""

    pending: int  # true faces on images that a scored layer has not processed
    failed: int  # true faces on images that one failed on
    ignored: int
    unlabelled: int  # estimates without a label, on images that are not done
    assisted: int  # faces whose eyes are assisted
    assisted_poses: int
    unconfirmed: int  # true faces on images where the faces of any layer were made on other pixels
    unconfirmed_images: int
    filtered: int  # true faces that do not pass the filter
    trained_on: int  # true faces on pictures that trained the model of a scored layer
    profiles: int  # true faces beyond 60° of yaw, which are left out of the roll and pitch figures alone


@dataclass(frozen=True)
class Figures:
    faces: int
    matched: int
    missed: int
    false_positives: int | None  # None if no image is done, and under a condition on faces
    precision_estimates: int  # what precision rests on: the estimates on done images
    precision: float | None
    recall: float | None
    f1: float | None
    f1_within_9: float | None  # a match more than 9° off in roll counts as a miss and a false positive
    tolerance: float
    roll: AngleFigures
    yaw: AngleFigures
    pitch: AngleFigures
    eyes: EyeFigures
    rotation: RotationFigures
    points: PointFigures | None  # None where the layers share only eyes
    left_out: LeftOut
    borrowed: bool  # the places are the labels' own, so `recall` is only the share that was answered
    maybe_trained_on: int  # of `faces`, where the model does not say which pictures trained it
    clusters: Clustering | None  # None where the intervals take each face alone
    assisted: "Figures | None"  # the same on assisted labels, if there are any

    def angle(self, name: str) -> AngleFigures:
        return {"roll": self.roll, "yaw": self.yaw, "pitch": self.pitch}[name]

    def as_dict(self) -> dict[str, Any]:
        """Some fields are there only when they have something to say."""
        optional = "points", "filtered", "trained_on", "profiles", "borrowed", "maybe_trained_on", "clusters"
        return asdict(self, dict_factory=lambda items: {k: v for k, v in items if v or k not in optional})


def figures_of(pairs: EligiblePairs, tolerance: float = TOLERANCE) -> Figures:
    matched, missed, false_positives = count(pairs.matches), count(pairs.misses), count(pairs.false_positives)
    estimates = count(pairs.true_positives) + false_positives
    precision, recall = share(estimates - false_positives, estimates), share(matched, matched + missed)
    left_out = _left_out(pairs)
    has_assisted = not pairs.assisted and (left_out.assisted or left_out.assisted_poses)
    assisted = EligiblePairs(pairs.table, True, pairs.points, pairs.chosen)
    return Figures(
        faces=matched + missed,
        matched=matched,
        missed=missed,
        false_positives=false_positives if pairs.knows_false_positives else None,
        precision_estimates=estimates,
        precision=precision,
        recall=recall,
        f1=f1_of(precision, recall),
        f1_within_9=_upright_f1(pairs, estimates, matched + missed),
        tolerance=tolerance,
        roll=angle_figures(pairs, "roll", tolerance),
        yaw=angle_figures(pairs, "yaw", tolerance),
        pitch=angle_figures(pairs, "pitch", tolerance),
        eyes=_eye_figures(pairs),
        rotation=_rotation_figures(pairs),
        points=_point_figures(pairs, pairs.points) if pairs.points else None,
        left_out=left_out,
        borrowed=pairs.borrowed,
        maybe_trained_on=count(pairs.labels() & pairs["maybe_trained"]),
        clusters=clustering_of(pairs.clusters(pairs.labels())),
        assisted=figures_of(assisted, tolerance) if has_assisted else None,
    )


def angle_figures(pairs: EligiblePairs, angle: str, tolerance: float = TOLERANCE) -> AngleFigures:
    everyone, errors = pairs.values(f"true_{angle}"), pairs.values(f"{angle}_error")
    if not len(everyone):
        return AngleFigures(0, 0)
    true = pairs[f"true_{angle}"][pairs.rows(f"{angle}_error")]
    sizes, found = np.abs(errors), len(errors) > 0
    return AngleFigures(
        faces=len(everyone),
        count=len(errors),
        mae=mean(sizes),
        mae_interval=mean_interval(sizes, pairs.clusters(pairs.rows(f"{angle}_error"))),
        rmse=float(np.sqrt(errors @ errors / len(errors))) if found else None,
        std=float(sizes.std()) if found else None,
        median=_median(sizes),
        bias=mean(errors),
        within=_within(pairs, sizes, tolerance, len(everyone)),
        baseline_mae=mean(np.abs(true)),
        pearson=_pearson(true, true + errors),  # unwrapped, so that 179° and -179° are close
        mar=mean(np.abs(everyone)),
        range=(float(everyone.min()), float(everyone.max())),
    )


def count(rows: Mask) -> int:
    return int(np.count_nonzero(rows))


def is_within(errors: Column, limit: float) -> Mask:
    """An error of just the limit is inside it, however it was rounded."""
    return np.asarray(np.abs(errors) <= limit + 1e-9)


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def mean(values: Column) -> float | None:
    return float(values.mean()) if len(values) else None


def f1_of(precision: float | None, recall: float | None) -> float | None:
    if recall == 0:
        return 0.0
    return None if precision is None or recall is None else 2 * precision * recall / (precision + recall)


def _median(values: Column) -> float | None:
    if not len(values):
        return None
    middle = len(values) // 2
    # np.median partitions around several positions at once, which is five times slower.
    parted = np.partition(values, middle)
    return float(parted[middle] if len(values) % 2 else (parted[middle] + parted[:middle].max()) / 2)


def _within(pairs: EligiblePairs, errors: Column, tolerance: float, faces: int) -> float | None:
    if not len(errors) and pairs.has(Outcome.MATCHED).any():
        return None  # the layer finds faces, and does not give this measure
    return share(count(is_within(errors, tolerance)), faces)


def _pearson(a: Column, b: Column) -> float | None:
    if len(a) < 3 or min(np.ptp(a), np.ptp(b)) < 1e-9:
        return None
    a, b = a - a.mean(), b - b.mean()
    return float(np.clip(a @ b / np.sqrt((a @ a) * (b @ b)), -1, 1))


def _upright_f1(pairs: EligiblePairs, estimates: int, faces: int) -> float | None:
    if pairs.matches.any() and not pairs.rows("roll_error").any():
        return None
    upright = is_within(pairs["roll_error"], UPRIGHT_TOLERANCE) | ~pairs.rows("true_roll")
    precision = share(count(pairs.true_positives & upright), estimates)
    return f1_of(precision, share(count(pairs.matches & upright), faces))


def _eye_figures(pairs: EligiblePairs) -> EyeFigures:
    faces, errors = count(pairs.measurable(MEASURES["eye"])), pairs.values("eye_error")
    shares = (_within(pairs, errors, limit, faces) for limit in EYE_FIGURES.values())
    return EyeFigures(faces, len(errors), mean(errors), _median(errors), *shares)


def _point_figures(pairs: EligiblePairs, points: SharedPoints) -> PointFigures:
    scored, compared, limit = pairs.measurable(POINT), pairs.rows("nme"), points.failure_limit
    faces, errors, missed = count(scored), pairs.values("nme") / 100, count(scored & pairs.misses)
    failures = faces - count(is_within(errors, limit))
    without_normaliser = count(pairs.labels() & pairs["lacks_normaliser"])
    corners, pupils, box, size = (mean(pairs.values(f"nme_{name}") / 100) for name in NORMALISERS)
    return PointFigures(
        normaliser=points.normaliser.name,
        points=len(points),
        faces=faces,
        count=len(errors),
        nme=mean(errors),
        nme_interval=mean_interval(errors, pairs.clusters(compared)),
        median=_median(errors),
        nme_corners=corners,
        nme_pupils=pupils,
        nme_box=box,
        nme_size=size,
        failure_limit=limit,
        auc=float(np.maximum(0, 1 - errors / limit).sum() / faces) if faces else None,
        failure_rate=share(failures, faces),
        failure_interval=rate_interval(pairs, ~is_within(pairs["nme"] / 100, limit), scored),
        missed=missed,
        estimates_without_points=faces - missed - len(errors),
        lacking_points=int(pairs["lacking_points"].sum(where=compared)),
        hidden_points=int(pairs["hidden_points"].sum(where=scored)),
        absent_points=int(pairs["absent_points"].sum(where=scored)),
        faces_without_points=count(pairs.labels()) - faces - without_normaliser,
        faces_without_normaliser=without_normaliser,
    )


def intervals_of(pairs: EligiblePairs) -> dict[str, Interval | None]:
    """The 95% intervals that Figures lacks, for telling groups apart."""
    return {
        "recall": rate_interval(pairs, pairs.matches, pairs.labels()),
        "precision": rate_interval(pairs, pairs.true_positives, pairs.true_positives | pairs.false_positives),
        "eye_mean": error_interval(pairs, "eye_error"),
        "geodesic_mean": error_interval(pairs, "geodesic"),
    }


def _rotation_figures(pairs: EligiblePairs) -> RotationFigures:
    if not len(geodesic := pairs.values("geodesic")):
        return RotationFigures(0)
    sizes = [np.abs(pairs.values(f"aflw_{angle}_error")) for angle in ANGLES]
    roll, yaw, pitch = map(mean, sizes)
    return RotationFigures(
        count=len(geodesic),
        geodesic_mean=mean(geodesic),
        geodesic_median=_median(geodesic),
        aflw_roll_mae=roll,
        aflw_yaw_mae=yaw,
        aflw_pitch_mae=pitch,
        aflw_mae=mean(np.concatenate(sizes)),
        geodesic_interval=error_interval(pairs, "geodesic"),
        aflw_count=len(sizes[0]),
    )


def _left_out(pairs: EligiblePairs) -> LeftOut:
    other = EligiblePairs(pairs.table, assisted=True)
    poses = other.rows("true_yaw") | other.rows("true_pitch") | (other.rows("true_roll") & ~other.labels())
    outcomes = (Outcome.PENDING, Outcome.FAILED, Outcome.IGNORED, Outcome.UNLABELLED)
    pending, failed, ignored, unlabelled = (count(pairs.has(outcome)) for outcome in outcomes)
    assisted = (0, 0) if pairs.assisted else (count(other.labels()), count(poses))
    unconfirmed = pairs.has(Outcome.UNCONFIRMED)
    faces, images = count(unconfirmed & pairs["has_truth"]), np.unique(pairs["image"][unconfirmed])
    filtered, trained = (
        count(pairs.has(o) & pairs["has_truth"]) for o in (Outcome.FILTERED, Outcome.TRAINED_ON)
    )
    return LeftOut(
        pending,
        failed,
        ignored,
        unlabelled,
        *assisted,
        faces,
        len(images),
        filtered,
        trained,
        count(pairs.profiles),
    )
