"""The figures as a table with a column for each layer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from typing import NamedTuple

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import GEODESIC, MEASURES, POINT, ROLL, YAW, Measure
from eyeline.core.evaluation.metrics import EYE_FIGURES, Figures, LeftOut, PointFigures, intervals_of
from eyeline.core.evaluation.shared_points import NORMALISERS
from eyeline.core.evaluation.significance import Interval
from eyeline.core.face import ANGLES
from eyeline.core.wording import (
    listed,
)

NO_VALUE = "–"

Value = float | str | Interval | None
Style = Callable[[float], str]
_Spec = tuple[str, str, Style, str]  # a Line without its values

COUNT: Style = "{:,}".format
DEGREES: Style = "{:z.2f}°".format
SIGNED_DEGREES: Style = "{:+z.2f}°".format
RATIO: Style = "{:z.3f}".format
PERCENT: Style = "{:.1%}".format
FINE_PERCENT: Style = "{:.2%}".format


class Line(NamedTuple):
    label: str
    key: str  # the name of the figure in its dataclass
    style: Style
    help: str
    values: Sequence[Value]

    @property
    def texts(self) -> list[str]:
        return [text_of(value, self.style) for value in self.values]


class Section(NamedTuple):
    title: str
    lines: list[Line]
    measure: Measure | None = None
    assisted: bool = False


class Headline(NamedTuple):
    title: str  # in lower case, as in "pose error and detection"
    lines: list[Line]
    measures: list[Measure | None]  # of each line


def text_of(value: Value, style: Style) -> str:
    if value is None or isinstance(value, str):
        return value or NO_VALUE
    return " to ".join(map(style, value)) if isinstance(value, tuple) else style(value)


def headline(evaluation: Evaluation, measure: Measure | None = None) -> Headline:
    """The first layer's few figures that are always in sight, for what its labels hold. None is blank.

    A pose set shows all its angles. Any other shows the details of the angle that is the `measure`.
    """
    figures, measure = evaluation.figures(), measure or evaluation.main_measure
    parts: dict[str, list[tuple[Line, Measure | None]]] = {}

    def add(part: str, source: object, specs: Sequence[_Spec], of: Measure | None, **labels: str) -> None:
        lines = {line.key: line for line in _lines([source], specs) if line.values[0] is not None}
        if found := [(lines[key]._replace(label=text), of) for key, text in labels.items() if key in lines]:
            parts.setdefault(part, []).extend(found)

    is_pose_set = evaluation.main_measure in (GEODESIC, YAW)
    if measure.signed and not is_pose_set:
        labels = {"mae": "MAE", "rmse": "RMSE", "std": "STD", "baseline_mae": "MAE if always 0°"}
        add(f"{measure.name} error", figures.angle(measure.name), _ANGLE, measure, **labels)
    elif is_pose_set or measure is GEODESIC:
        add("pose error", figures.rotation, _ROTATION, GEODESIC, geodesic_mean="Geodesic")
        for angle in ("yaw", "pitch", "roll"):
            add("pose error", figures.angle(angle), _ANGLE, MEASURES[angle], mae=f"{angle.capitalize()} MAE")
        add("pose error", figures.rotation, _ROTATION, GEODESIC, aflw_mae="AFLW2000 MAE")
    if figures.points and figures.points.count:
        labels = {"nme": "NME", "auc": "AUC", "failure_rate": "Failures"}
        add("point error", figures.points, _point_specs(figures.points), POINT, **labels)
    if not measure.signed and "pose error" not in parts:
        add("eye error", figures.eyes, _EYES, MEASURES["eye"], mean="Eye error")
        add("roll error", figures.roll, _ANGLE, ROLL, mae="Roll MAE")
    if not figures.borrowed:
        add("detection", figures, _DETECTION, None, precision="Precision", recall="Recall", f1="F1")
    elif figures.missed:
        add("misses", figures, _DETECTION, None, missed="Missed")
    if measure.signed and "pose error" not in parts:
        add("detection", figures, _DETECTION, None, f1_within_9="F1 within ±9°")
    title = listed(parts or ["figures"])
    lines = [each for part in parts.values() for each in part]
    return Headline(title.replace(" error, ", ", "), [line for line, _ in lines], [of for _, of in lines])


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """The first row is the header. A spreadsheet takes no name in it for a formula."""
    from eyeline.core.formats.tables.sheets import (  # the Errors panel opens without the formats
        as_text,
        sheet_text,
    )

    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return sheet_text(list(map(str, next(safe))), safe)


def csv_rows(evaluation: Evaluation) -> Iterator[list[object]]:
    """The table with plain numbers. An interval takes two rows."""
    yield ["section", "figure", *(layer.name for layer in evaluation.layers)]
    yield from _csv_rows(evaluation)
    for group, alone in evaluation.groups.items():
        assert evaluation.scope.by
        name = f"{evaluation.scope.by.attribute.name} {group.label}"
        yield from ([f"{name}: {title}", *rest] for title, *rest in _csv_rows(alone))


def _csv_rows(evaluation: Evaluation) -> Iterator[list[object]]:
    for title, lines, *_ in all_sections(evaluation):
        for label, *_, values in lines:
            if any(isinstance(value, tuple) for value in values):
                for end, name in enumerate(("from", "to")):
                    ends = (value[end] if isinstance(value, tuple) else None for value in values)
                    yield [title, f"{label}, {name}", *ends]
            else:
                yield [title, label, *values]
    left_out = [evaluation.figures(index).left_out for index in range(len(evaluation.layers))]
    for field in fields(LeftOut):
        if any(counts := [getattr(each, field.name) for each in left_out]):
            yield ["Left out", field.name.replace("_", " ").capitalize(), *counts]


def sections(evaluation: Evaluation) -> list[Section]:
    """To show: what the labels hold comes first, and no line is blank."""
    main = evaluation.main_measure
    leading = (
        [] if main is ROLL else [POINT] if main is POINT else [GEODESIC, YAW, MEASURES["pitch"], ROLL, POINT]
    )

    def place(section: Section) -> tuple[bool, int]:
        is_leading = section.measure in leading and "verdict" not in {line.key for line in section.lines}
        return section.assisted, leading.index(section.measure) if section.measure and is_leading else len(
            leading
        )

    def shown(line: Line) -> Line:
        values = list(line.values)
        for index, pairs in enumerate(evaluation.pairs_by_layer[: len(values)]):
            if line.key == "false_positives" and values[index] is None and not pairs.borrowed:
                values[index] = "unknown"
            elif line.key == "recall" and pairs.borrowed and not pairs.misses.any():
                values[index] = None
        return line._replace(values=values)

    def says_something(line: Line) -> bool:
        blank = (None, 0) if line.key == "precision_estimates" else (None,)
        return any(value not in blank for value in line.values)

    ordered = sorted(all_sections(evaluation), key=place)
    return [each._replace(lines=list(filter(says_something, map(shown, each.lines)))) for each in ordered]


def all_sections(evaluation: Evaluation) -> list[Section]:
    """A section always has the same lines here. Assisted labels follow the rest, named as such."""
    figures = [evaluation.figures(index) for index in range(len(evaluation.layers))]
    found = [*_sections(figures), *_paired_sections(evaluation)]
    if evaluation.is_group:
        found = _with_intervals(found, evaluation)
    apart = found if evaluation.assisted else list(_sections([f.assisted for f in figures if f.assisted]))
    named = [
        s._replace(title=f"Assisted labels: {s.title[0].lower()}{s.title[1:]}", assisted=True) for s in apart
    ]
    return named if evaluation.assisted else found + named


def _with_intervals(found: list[Section], evaluation: Evaluation) -> list[Section]:
    intervals = [intervals_of(pairs) for pairs in evaluation.pairs_by_layer]

    def with_interval(line: Line) -> list[Line]:
        if (key := "eye_mean" if line.key == "mean" else line.key) not in intervals[
            0
        ] or key == "geodesic_mean":
            return [line]
        return [line, line._replace(label=f"{line.label}, 95% interval", values=[i[key] for i in intervals])]

    return [s._replace(lines=[each for line in s.lines for each in with_interval(line)]) for s in found]


def _lines(columns: Sequence[object], specs: Sequence[_Spec]) -> list[Line]:
    return [Line(*spec, [getattr(column, spec[1], None) for column in columns]) for spec in specs]


def _sections(figures: Sequence[Figures]) -> Iterator[Section]:
    angles = {angle: [each.angle(angle) for each in figures] for angle in ANGLES}
    if any(each.faces or each.false_positives for each in figures):
        yield Section("Detection", _lines(figures, _DETECTION))
    for angle, columns in angles.items():
        if any(column.count for column in columns):
            within = f"Within ±{figures[0].tolerance:g}°", "within", PERCENT, _OF_ALL
            specs = *_ANGLE[:-2], within, *_ANGLE[-2:]
            yield Section(MEASURES[angle].title, _lines(columns, specs), MEASURES[angle])
    if any(each.rotation.count for each in figures):
        yield Section(
            "Rotation error", _lines([f.rotation for f in figures], _ROTATION), MEASURES["geodesic"]
        )
    if any(each.eyes.count for each in figures):
        yield Section("Eye error over IPD", _lines([f.eyes for f in figures], _EYES), MEASURES["eye"])
    if points := next((each.points for each in figures if each.points), None):
        lines = _lines([each.points for each in figures], _point_specs(points))
        yield Section(f"Point error over {NORMALISERS[points.normaliser].words}", lines, POINT)
    for angle, columns in angles.items():
        if any(column.faces for column in columns):
            yield Section(f"True {angle}", _lines(columns, _DATA_SET))


def _paired_sections(evaluation: Evaluation) -> Iterator[Section]:
    first = evaluation.layers[0].name
    for measure in MEASURES.values():
        row = [None, *(differences.get(measure.name) for differences in evaluation.differences)]
        if any(row):
            signed: Style = "{:+z.2%}".format if measure is POINT else partial(measure.text, sign="+")
            mean = "NME" if measure is POINT else "MAE"
            specs = (
                ("Faces that both found", "count", COUNT, "The comparison is on these faces alone"),
                (f"{mean} difference", "difference", signed, f"This layer's {mean} less the first layer's"),
                ("95% interval", "interval", signed, "Of the difference, by a paired bootstrap"),
                ("Verdict", "verdict", signed, "Better or worse only where the interval leaves out zero"),
            )
            yield Section(f"{measure.title}, paired with {first}", _lines(row, specs), measure)


def _point_specs(points: PointFigures) -> list[_Spec]:
    limit = f"{100 * points.failure_limit:g}%"
    others = (each for each in NORMALISERS.values() if each.name != points.normaliser)
    return [
        ("Shared points", "points", COUNT, "The points that the truth and every layer with points have"),
        ("Faces with points", "faces", COUNT, "True faces with a visible point and the normaliser"),
        _COMPARED,
        ("NME", "nme", FINE_PERCENT, "The mean distance from the visible true points, over the normaliser"),
        ("NME, 95% interval", "nme_interval", FINE_PERCENT, _BOOTSTRAP),
        ("Median", "median", FINE_PERCENT, "The median of the faces' NME"),
        (f"AUC to {limit}", "auc", "{:.4f}".format, "The area under the cumulative error curve, out of 1"),
        (f"Failures over {limit}", "failure_rate", FINE_PERCENT, _OF_ALL),
        ("Failures, 95% interval", "failure_interval", FINE_PERCENT, "Wilson's interval"),
        *(
            (f"NME over {n.words}", f"nme_{n.name}", FINE_PERCENT, "On the faces that have it")
            for n in others
        ),
        ("Missed", "missed", COUNT, "Each is a failure, and has no NME"),
        ("Estimates without points", "estimates_without_points", COUNT, "Each is a failure, and has no NME"),
        ("Points that estimates lack", "lacking_points", COUNT, "Each counts as a whole face away"),
        ("Left out: hidden points", "hidden_points", COUNT, "True points that are marked hidden"),
        ("Left out: absent points", "absent_points", COUNT, "True points that are not marked"),
        ("Left out: faces without points", "faces_without_points", COUNT, "No shared point but the eyes"),
        ("Left out: no normaliser", "faces_without_normaliser", COUNT, "True faces that lack its points"),
    ]


_OF_ALL = "A share of all true faces that have this label, so a miss counts as wrong"
_BOOTSTRAP = "By a bootstrap over the faces, which takes those of one clip or person together"
_UPRIGHT = "A match over 9° off in roll counts as a miss and a false positive"
_GEODESIC = "The angle of the one turn from the true pose to the estimate"
_COMPARED = "Faces compared", "count", COUNT, "Matched faces that have this on both sides"
_DETECTION = (
    ("Faces", "faces", COUNT, "True faces on the images that every layer has processed"),
    ("Matched", "matched", COUNT, "True faces with an estimate within 2 × IPD"),
    ("Missed", "missed", COUNT, "True faces without an estimate"),
    ("False positives", "false_positives", COUNT, "Estimates without a label, on images marked done"),
    ("Estimates on done images", "precision_estimates", COUNT, "What the precision rests on"),
    ("Precision", "precision", RATIO, "The share of the estimates on done images that match a label"),
    ("Recall", "recall", RATIO, "The share of the true faces that were found"),
    ("F1", "f1", RATIO, "The harmonic mean of precision and recall"),
    ("F1 within ±9°", "f1_within_9", RATIO, _UPRIGHT),
)
_ANGLE = (
    _COMPARED,
    ("MAE", "mae", DEGREES, "The mean absolute error"),
    ("MAE, 95% interval", "mae_interval", DEGREES, _BOOTSTRAP),
    ("MAE if always 0°", "baseline_mae", DEGREES, "What always answering upright scores on the same faces"),
    ("RMSE", "rmse", DEGREES, "The root of the mean squared error"),
    ("STD", "std", DEGREES, "The standard deviation of the absolute error"),
    ("Median", "median", DEGREES, "The median absolute error"),
    ("Bias (mean shift)", "bias", SIGNED_DEGREES, "The mean of estimate minus truth"),
    ("Pearson's r", "pearson", "{:z.4f}".format, "The correlation between the two layers' angles"),
)
_ROTATION = (
    _COMPARED,
    ("Geodesic, mean", "geodesic_mean", DEGREES, _GEODESIC),
    ("Geodesic, mean, 95% interval", "geodesic_interval", DEGREES, _BOOTSTRAP),
    ("Geodesic, median", "geodesic_median", DEGREES, "The median of that angle"),
    ("Faces within ±99°", "aflw_count", COUNT, "AFLW2000's protocol leaves the others out of its figures"),
    *(
        (f"AFLW2000 {angle} MAE", f"aflw_{angle}_mae", DEGREES, "In the Euler order of published tables")
        for angle in ("yaw", "pitch", "roll")
    ),
    ("AFLW2000 mean MAE", "aflw_mae", DEGREES, "The mean over yaw, pitch and roll, as in published tables"),
)
_EYES = (
    _COMPARED,
    ("Mean", "mean", RATIO, "The worse eye's distance from its label, over the distance between the eyes"),
    ("Median", "median", RATIO, "The median of the same"),
    *((f"Within {limit:g}", key, PERCENT, _OF_ALL) for key, limit in EYE_FIGURES.items()),
)
_DATA_SET = (
    ("Faces", "faces", COUNT, "True faces that have this angle"),
    ("MAR", "mar", DEGREES, "The mean absolute rotation of the true faces"),
    ("Range", "range", "{:+z.1f}°".format, "The smallest and the largest true angle"),
)
