"""Precision, recall and F1 against the confidence threshold."""

import numpy as np

from eyeline.core.evaluation.eligible_pairs import EligiblePairs
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.metrics import count
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.selection import Selection
from eyeline.core.face_table import Column, Mask
from eyeline.core.reporting.charts.chart import Chart, ChartOptions, Kind, Series, Span, colour_of
from eyeline.core.reporting.charts.parts import why_empty
from eyeline.core.reporting.summary import RATIO, text_of

TITLE = "Precision, recall and F1 by threshold"
_MOST_STEPS = 300


class ThresholdCurve:
    """What is left when estimates below a confidence are dropped. Those without one are always kept."""

    def __init__(self, pairs: EligiblePairs) -> None:
        confidence = np.nan_to_num(pairs["confidence"], nan=np.inf, posinf=np.inf)
        self._found, self._true, self._false = (np.sort(confidence[rows]) for rows in _ranked_rows(pairs))
        self._faces = count(pairs.labels())
        known = np.concatenate([self._found, self._false])
        self.levels = known[np.isfinite(known)]
        if len(self.levels) > _MOST_STEPS:
            self.levels = np.linspace(self.levels.min(), self.levels.max(), _MOST_STEPS)
        self.levels = np.unique(self.levels)

    def at(self, thresholds: Column) -> dict[str, Column]:
        """NaN where a figure cannot be computed."""
        found, true, false = (
            len(c) - np.searchsorted(c, thresholds) for c in (self._found, self._true, self._false)
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            precision, recall = true / (true + false), found / self._faces
            f1 = np.where(recall == 0, 0, 2 * precision * recall / (precision + recall))
        return {
            "precision": precision,
            "recall": recall,
            "F1": f1,
            "missed": self._faces - found,
            "false": false,
        }

    def sentence(self, threshold: float) -> str:
        at = {name: values.item() for name, values in self.at(np.array([threshold])).items()}
        ratios = (
            f"{n} {text_of(None if np.isnan(at[n]) else at[n], RATIO)}" for n in ("precision", "recall", "F1")
        )
        return f"At {threshold:.3g}: {', '.join(ratios)}; {at['missed']:,} missed, {at['false']:,} false"


def by_threshold(evaluation: Evaluation, _: ChartOptions) -> Chart:
    """Of the first layer alone: each estimator has its own scale of confidence."""
    curve = ThresholdCurve(evaluation.pairs)
    if not len(curve.levels) or not evaluation.pairs.labels().any():
        return Chart(TITLE, empty=why_empty(evaluation, "estimates with a confidence"))
    values = curve.at(curve.levels)

    def line(index: int, name: str) -> Series:
        kind: Kind = "marked line" if len(curve.levels) < 40 else "line"
        ys = values[name]
        return Series(
            name, kind, curve.levels, ys, colour_of(index), lambda i: f"{ys[i]:.3f} at {curve.levels[i]:.3g}"
        )

    def select(x: Span, _: Span) -> Selection:
        if x[0] == x[1]:
            return below(x[0])
        return _by_confidence(f"Confidence {x[0]:.3g} to {x[1]:.3g}", x[0], np.nextafter(x[1], np.inf))

    series = [
        line(i, name)
        for i, name in enumerate(("precision", "recall", "F1"))
        if not np.isnan(values[name]).all()
    ]
    return Chart(
        TITLE, f"Confidence threshold of {evaluation.layers[0].name}", "Share (0 to 1)", series, select=select
    )


def below(threshold: float) -> Selection:
    """The estimates that this threshold would drop."""
    return _by_confidence(f"Confidence below {threshold:.3g}", -np.inf, threshold)


def _by_confidence(title: str, low: float, high: float) -> Selection:
    def rows(now: Evaluation) -> Mask:
        pairs, confidence = now.pairs, now.pairs["confidence"]
        return np.asarray((pairs.matches | pairs.false_positives) & (confidence >= low) & (confidence < high))

    return Selection(title, rows)


def _ranked_rows(pairs: EligiblePairs) -> tuple[Mask, Mask, Mask]:
    """Estimates that count toward recall, and the true and false ones that count toward precision."""
    matched = pairs["ranked"] == Outcome.MATCHED.value
    false = pairs["ranked"] == Outcome.FALSE_POSITIVE.value
    found = matched & (pairs["ranked_assisted"] == pairs.assisted)
    return found, matched & pairs.precision_images, false & pairs.precision_images
