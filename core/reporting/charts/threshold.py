"""Precision, recall and F1 against the confidence threshold."""

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import count
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.selection import FaceSelection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, Kind, Series, Span, colour_of
from eyeline.core.reporting.charts.series import why_empty
from eyeline.core.reporting.summary import NO_VALUE, RATIO

TITLE = "Precision, recall and F1 by threshold"
_MOST_STEPS = 300


class ThresholdCurve:
    """What is left when estimates below a confidence are dropped. Those without one are always kept."""

    def __init__(self, pairs: EligiblePairs) -> None:
        confidence = np.nan_to_num(pairs["confidence"], nan=np.inf, posinf=np.inf)
        matched, false = (pairs["ranked"] == kind.value for kind in (Outcome.MATCHED, Outcome.FALSE_POSITIVE))
        self._found = np.sort(
            confidence[matched & (pairs["ranked_assisted"] == pairs.assisted)]
        )  # for recall
        self._true, self._false = (np.sort(confidence[pairs.precision_images & c]) for c in (matched, false))
        self._faces = count(pairs.labels())
        known = np.concatenate([self._found, self._false])
        self.levels = known[np.isfinite(known)]
        if len(self.levels) > _MOST_STEPS:
            self.levels = np.linspace(self.levels.min(), self.levels.max(), _MOST_STEPS)
        self.levels = np.unique(self.levels)

    def at(self, thresholds: Column) -> tuple[dict[str, Column], Column, Column]:
        """The ratios, with NaN where there is none, and the counts of misses and false positives."""
        kept = (len(c) - np.searchsorted(c, thresholds) for c in (self._found, self._true, self._false))
        found, true, false = kept
        with np.errstate(invalid="ignore", divide="ignore"):
            precision, recall = true / (true + false), found / self._faces
            f1 = np.where(recall == 0, 0, 2 * precision * recall / (precision + recall))
        return {"precision": precision, "recall": recall, "F1": f1}, self._faces - found, false

    def sentence(self, threshold: float) -> str:
        ratios, (missed,), (false,) = self.at(np.array([threshold]))
        texts = (
            f"{name} {NO_VALUE if np.isnan(value) else RATIO(value)}" for name, (value,) in ratios.items()
        )
        return f"At {threshold:.3g}: {', '.join(texts)}; {missed:,} missed, {false:,} false"


def by_threshold(evaluation: Evaluation, _: ChartOptions) -> Chart:
    """Of the first layer alone: each estimator has its own scale of confidence."""
    curve = ThresholdCurve(evaluation.pairs)
    if not len(curve.levels) or not evaluation.pairs.labels().any():
        return Chart(TITLE, empty=why_empty(evaluation, "estimates with a confidence"))
    xs, ratios = curve.levels, curve.at(curve.levels)[0]
    kind: Kind = "marked line" if len(xs) < 40 else "line"

    def line(name: str, colour: str, ys: Column) -> Series:
        return Series(name, kind, xs, ys, colour, lambda i: f"{ys[i]:.3f} at {xs[i]:.3g}")

    def select(x: Span, _: Span) -> FaceSelection:
        if x[0] == x[1]:
            return below(x[0])
        return _by_confidence(f"Confidence {x[0]:.3g} to {x[1]:.3g}", x[0], np.nextafter(x[1], np.inf))

    lines = (line(name, colour_of(index), ys) for index, (name, ys) in enumerate(ratios.items()))
    labels = f"Confidence threshold of {evaluation.layers[0].name}", "Share (0 to 1)"
    series = [each for each in lines if not np.isnan(each.y).all()]
    title = "Recall by threshold" if [each.name for each in series] == ["recall"] else TITLE
    return Chart(title, *labels, series, select=select)


def below(threshold: float) -> FaceSelection:
    """The estimates that this threshold would drop."""
    return _by_confidence(f"Confidence below {threshold:.3g}", -np.inf, threshold)


def _by_confidence(title: str, low: float, high: float) -> FaceSelection:
    def rows(now: Evaluation) -> Mask:
        pairs, confidence = now.pairs, now.pairs["confidence"]
        return np.asarray((pairs.matches | pairs.false_positives) & (confidence >= low) & (confidence < high))

    return FaceSelection(title, rows)
