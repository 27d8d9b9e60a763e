"""A study's result as a table and as charts."""

from collections.abc import Iterator

import numpy as np

from eyeline.core.estimators.parameters import format_value
from eyeline.core.estimators.rvm_tree.tree import OUTPUTS
from eyeline.core.evaluation.studies.result import HeldOutErrors, StudyResult, Trial
from eyeline.core.reporting.charts.chart import Chart, Series, colour_of
from eyeline.core.reporting.summary import COUNT, DEGREES, PERCENT, RATIO, Style, text_of

_COLUMNS: dict[str, tuple[str, Style]] = {
    "matched": ("Matched", COUNT),
    "roll_mae": ("Roll MAE", DEGREES),
    "baseline_mae": ("Always 0°", DEGREES),
    "yaw_mae": ("Yaw MAE", DEGREES),
    "pitch_mae": ("Pitch MAE", DEGREES),
    "within_5": ("In ±5°", PERCENT),
    "precision": ("Precision", RATIO),
    "recall": ("Recall", RATIO),
    "f1": ("F1", RATIO),
    "milliseconds": ("ms", "{:,.1f}".format),
    **{f"tested_{angle}_mae": (angle.capitalize(), "{:.1f}".format) for angle in OUTPUTS},
    "tested_yaw_within_5": ("Yaw < 5°", "{:.0%}".format),
    "tested_yaw_within_10": ("Yaw < 10°", "{:.0%}".format),
    "nodes": ("Nodes", "{:.3g}".format),
    "vectors": ("Vectors", "{:.0f}".format),
}
# Each chart's title, its y axis and its columns.
_CHARTS = {
    "mae": ("MAE by {}", "MAE (°)", "roll_mae", "yaw_mae", "pitch_mae"),
    "f1": ("F1 by {}", "Share (0 to 1)", "precision", "recall", "f1"),
    "time": ("Time by {}", "One image on one core (ms)", "milliseconds"),
    "errors": ("Error", "Mean absolute error (°)", *(f"tested_{angle}_mae" for angle in OUTPUTS)),
    "nodes": ("Nodes in the tree", "Nodes", "nodes"),
    "vectors": ("Relevance vectors in the tree", "Relevance vectors", "vectors"),
}
_HELD_OUT_FIGURES = ("mae", "std", "within_5", "within_10", "within_deviation")
_BARS_WIDTH = 0.8  # of one value's bars together
_LARGEST_ERROR = 30


def study_texts(result: StudyResult) -> list[list[str]]:
    """A header, and a row for each trial."""
    keys = _known_columns(result)
    rows = [[format_value(trial.value), *(_cell(trial, key) for key in keys)] for trial in result.trials]
    return [[result.study.varied, *(_COLUMNS[key][0] for key in keys)], *rows]


def study_csv_rows(result: StudyResult) -> Iterator[list[object]]:
    """A header, and a row for each trial. Cross-validation has one for each of its angles."""
    if isinstance(result.trials[0].figures, HeldOutErrors):
        yield [result.json["study"], "angle", *_HELD_OUT_FIGURES, "nodes", "vectors"]
        for row in result.json["rows"]:
            for angle in filter(row.get, OUTPUTS):
                yield [
                    row["label"],
                    angle,
                    *map(row[angle].get, _HELD_OUT_FIGURES),
                    row["nodes"],
                    row["vectors"],
                ]
        return
    yield [result.study.varied, *result.trials[0].measures]
    for value, _, measures in result.trials:
        yield [value if type(value) in (int, float) else format_value(value), *measures.values()]


def study_charts(result: StudyResult) -> list[Chart]:
    return [
        _distribution(result.trials[-1]) if name == "distribution" else _by_value(result, *_CHARTS[name])
        for name in result.charts
    ]


def _cell(trial: Trial, key: str) -> str:
    text = text_of(trial.measures.get(key), _COLUMNS[key][1])
    deviation = trial.measures.get(key.removesuffix("mae") + "std")
    return text if deviation is None else f"{text} ± {deviation:.1f}"


def _by_value(result: StudyResult, title: str, y_label: str, *keys: str) -> Chart:
    """Lines over numbers, and bars over other values."""
    trials, varied = result.trials, result.study.varied
    labels = [format_value(trial.value) for trial in trials]
    is_numeric = all(type(trial.value) in (int, float) for trial in trials)
    xs = np.array([trial.value for trial in trials] if is_numeric else range(len(trials)), float)
    order, known = np.argsort(xs), [key for key in keys if key in _known_columns(result)]
    width = 0 if is_numeric else _BARS_WIDTH / max(1, len(known))

    def series(key: str) -> Series:
        name, _ = _COLUMNS[key]
        ys = np.array([trial.measures.get(key) for trial in trials], float)[order]
        return Series(
            name,
            "marked line" if is_numeric else "bars",
            xs[order] + (known.index(key) - (len(known) - 1) / 2) * width,
            ys if is_numeric else np.nan_to_num(ys),
            colour_of(keys.index(key)),
            lambda index: f"{_cell(trials[order[index]], key)} at {varied}={labels[order[index]]}",
        )

    return Chart(
        f"Recall by {varied}" if known == ["recall"] else title.format(varied),
        result.axis,
        y_label,
        list(map(series, known)),
        empty="" if known else "No independent label was matched in any trial.",
        bar_width=width,
        x_ticks=[] if is_numeric else [(float(x), label[:24]) for x, label in enumerate(labels)],
    )


def _distribution(trial: Trial) -> Chart:
    held_out, limits = trial.figures, np.linspace(0, _LARGEST_ERROR, 2 * _LARGEST_ERROR + 1)
    assert isinstance(held_out, HeldOutErrors)

    def line(angle: str) -> Series:
        sizes = np.sort(held_out.sizes(angle))
        shares = 100 * np.searchsorted(sizes, limits) / len(sizes)
        colour = colour_of(OUTPUTS.index(angle))
        return Series(angle.capitalize(), "line", limits, shares, colour, lambda i: f"{shares[i]:.0f}%")

    series = [line(angle) for angle in OUTPUTS if held_out.of(angle)]
    return Chart("The tree's errors", "Absolute error (°)", "Faces below it (%)", series)


def _known_columns(result: StudyResult) -> list[str]:
    return [key for key in _COLUMNS if any(trial.measures.get(key) is not None for trial in result.trials)]
