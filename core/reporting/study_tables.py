"""A study's result as a table and as charts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eyeline.core.estimators.parameters import format_value
from eyeline.core.evaluation.studies.running import StudyResult, Trial
from eyeline.core.evaluation.unconfirmed import unconfirmed_text
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of
from eyeline.core.reporting.summary import COUNT, DEGREES, PERCENT, RATIO, Style, text_of
from eyeline.core.wording import count_of

_AXIS_LABELS = {"width": "Width before enlarging (px)", "spin": "Turn (°)", "step": "Step (°)"}


class StudyColumn(NamedTuple):
    key: str
    title: str
    style: Style
    value: Callable[[Trial], float | None]


COLUMNS = {
    column.key: column
    for column in (
        StudyColumn("matched", "Matched", COUNT, lambda t: t.figures.matched),
        StudyColumn("roll_mae", "Roll MAE", DEGREES, lambda t: t.figures.roll.mae),
        StudyColumn("baseline_mae", "Always 0°", DEGREES, lambda t: t.figures.roll.baseline_mae),
        StudyColumn("yaw_mae", "Yaw MAE", DEGREES, lambda t: t.figures.yaw.mae),
        StudyColumn("pitch_mae", "Pitch MAE", DEGREES, lambda t: t.figures.pitch.mae),
        StudyColumn("within_5", "In ±5°", PERCENT, lambda t: t.figures.roll.within),
        StudyColumn("precision", "Precision", RATIO, lambda t: t.figures.precision),
        StudyColumn("recall", "Recall", RATIO, lambda t: t.figures.recall),
        StudyColumn("f1", "F1", RATIO, lambda t: t.figures.f1),
        StudyColumn("milliseconds", "ms", "{:,.1f}".format, lambda t: 1000 * t.seconds),
    )
}


def study_basis(result: StudyResult) -> str:
    figures, study = result.trials[0].figures, result.study
    settings = ", ".join(f"{key}={format_value(value)}" for key, value in study.settings.items())
    omitted = (figures.left_out.assisted, "assisted label"), (figures.left_out.ignored, "ignored face")
    parts = [count_of(*item) for item in (*omitted, (len(result.skipped), "failed image")) if item[0]]
    if figures.left_out.unconfirmed_images:
        parts.insert(0, unconfirmed_text(figures.left_out.unconfirmed, figures.left_out.unconfirmed_images))
    return (
        f"{study.estimator}{f' ({settings})' if settings else ''} "
        f"on {count_of(figures.faces, 'independent label')} in {count_of(result.images, 'image')}. "
        f"Left out: {', '.join(parts) or 'nothing'}."
    )


def study_texts(result: StudyResult) -> list[list[str]]:
    """A header, and a row for each trial."""
    columns = _known_columns(result)
    rows = [[format_value(t.value), *(text_of(c.value(t), c.style) for c in columns)] for t in result.trials]
    return [[result.study.varied, *(column.title for column in columns)], *rows]


def study_csv_rows(result: StudyResult) -> Iterator[list[object]]:
    yield [result.study.varied, "faces", *COLUMNS]
    for trial in result.trials:
        value = trial.value if type(trial.value) in (int, float) else format_value(trial.value)
        yield [value, trial.figures.faces, *(column.value(trial) for column in COLUMNS.values())]


def study_charts(result: StudyResult) -> list[Chart]:
    """MAE, F1 and time."""
    labels = [format_value(trial.value) for trial in result.trials]
    is_numeric = all(type(trial.value) in (int, float) for trial in result.trials)
    xs = np.array([t.value for t in result.trials] if is_numeric else range(len(labels)), float)
    order, varied = np.argsort(xs), result.study.varied
    known = _known_columns(result)

    def line(index: int, column: StudyColumn) -> Series:
        ys = np.array([column.value(trial) for trial in result.trials], float)[order]

        def describe(i: int) -> str:
            return f"{column.style(ys[i])} at {varied}={labels[order[i]]}"

        return Series(column.title, "marked line", xs[order], ys, colour_of(index), describe)

    def chart(title: str, y_label: str, *keys: str) -> Chart:
        series = [line(i, COLUMNS[key]) for i, key in enumerate(keys) if COLUMNS[key] in known]
        return Chart(
            f"{title} by {varied}",
            _AXIS_LABELS.get(varied, varied),
            y_label,
            series,
            empty="" if series else "No independent label was matched in any trial.",
            bar_width=0 if is_numeric else 0.6,
            x_ticks=[]
            if is_numeric
            else [(float(x), label[:24]) for x, label in zip(xs, labels, strict=True)],
        )

    return [
        chart("MAE", "MAE (°)", "roll_mae", "yaw_mae", "pitch_mae"),
        chart("F1", "Share (0 to 1)", "precision", "recall", "f1"),
        chart("Time", "One image on one core (ms)", "milliseconds"),
    ]


def _known_columns(result: StudyResult) -> list[StudyColumn]:
    return [c for c in COLUMNS.values() if any(c.value(trial) is not None for trial in result.trials)]
