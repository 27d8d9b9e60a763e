"""One table of methods, with the protocol in its caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eyeline.core.errors import EyelineError
from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import GEODESIC
from eyeline.core.geometry.conventions import AFLW2000, OURS, Convention
from eyeline.core.reporting import basis, summary
from eyeline.core.reporting.methods import columns as figures, markup
from eyeline.core.reporting.methods.caption import caption_of
from eyeline.core.reporting.methods.columns import MethodColumn
from eyeline.core.store.project import Project

# The groups of columns, and what each takes of the labels and of some method.
COLUMN_GROUPS = {
    "pose": "an angle",
    "geodesic": "yaw, pitch and roll",
    "points": "the same points besides the eyes",
    "eyes": "two visible eyes",
    "detection": "faces",
}


@dataclass(frozen=True)
class MethodsTable:
    methods: Sequence[str]
    missed: Sequence[int]
    groups: Sequence[str]
    columns: Sequence[MethodColumn]
    caption: str

    def text(self, kind: str, name: str = "methods") -> str:
        """As `tex`, `md` or `csv`. The name is for LaTeX's label."""
        markup.check_table_kind(kind)
        if kind == "csv":
            return summary.csv_text(markup.csv_rows(self.methods, self.columns, self.missed, self.caption))
        if kind == "tex":
            return markup.latex(self.methods, self.columns, self.caption, name)
        return markup.markdown(self.methods, self.columns, self.caption)


def methods_table(
    project: Project,
    evaluation: Evaluation,
    columns: Sequence[str] = (),
    angles: str | Convention | None = None,
    names: Mapping[str, str] | None = None,
) -> MethodsTable:
    """A row for each layer of the evaluation, under its own name unless `names` gives another.

    `columns` names groups in COLUMN_GROUPS, and by default follows what the labels hold. Whole poses are
    compared in AFLW2000's angles, as in published tables, unless `angles` gives another convention.
    """
    check_table_options(columns, angles)
    layers = [layer.name for layer in evaluation.layers]
    if unknown := set(names or ()) - set(layers):
        raise EyelineError(f'No method is called "{min(unknown)}". They are: {", ".join(layers)}.')
    convention = Convention.parse(angles) if angles else _usual_convention(evaluation)
    groups = {
        name: _columns(name, evaluation, convention)
        for name in dict.fromkeys(columns or _usual_groups(evaluation))
    }
    for name, found in groups.items():
        if not found:
            raise EyelineError(_why_empty(name, evaluation, convention))
    shown = [column for found in groups.values() for column in found]
    time = figures.time_column(project, evaluation)
    shown += [time] if _has_values(time) else []
    methods = [(names or {}).get(name, name) for name in layers]
    missed = [figures.missed_faces(pairs) for pairs in evaluation.pairs_by_layer]
    caption = caption_of(
        project.root.name, evaluation, dict(zip(layers, methods, strict=True)), shown, convention
    )
    return MethodsTable(methods, missed, list(groups), shown, caption)


def check_table_options(columns: Sequence[str], angles: str | Convention | None) -> None:
    for name in columns:
        if name not in COLUMN_GROUPS:
            raise EyelineError(f'A table has no columns "{name}". Choose from: {", ".join(COLUMN_GROUPS)}.')
    if angles and (convention := Convention.parse(angles)).form != "angles":
        raise EyelineError(
            f"A table measures yaw, pitch and roll, and the convention {convention} is a {convention.form}. "
            "Choose one with angles, such as aflw2000 or eyeline."
        )


def _usual_convention(evaluation: Evaluation) -> Convention:
    """AFLW2000's, unless it would cost faces: it takes all three angles, each within its limit."""
    pairs = evaluation.pairs
    has_whole_poses = any(each.rows("geodesic").any() for each in evaluation.pairs_by_layer)
    unfit = figures.beyond_aflw2000(pairs) | ~pairs.measurable(GEODESIC)
    return AFLW2000 if has_whole_poses and not (unfit & pairs.rows("true_yaw")).any() else OURS


def _usual_groups(evaluation: Evaluation) -> list[str]:
    def has(*columns: str) -> bool:
        return any(pairs.rows(column).any() for pairs in evaluation.pairs_by_layer for column in columns)

    if has("yaw_error", "pitch_error"):
        return ["pose"]
    if has("nme"):
        return ["points"]
    groups = [name for name, column in (("pose", "roll_error"), ("eyes", "eye_error")) if has(column)]
    return groups or ["detection"]


def _columns(group: str, evaluation: Evaluation, convention: Convention) -> list[MethodColumn]:
    makers = {
        "pose": lambda: figures.pose_columns(evaluation, convention),
        "geodesic": lambda: figures.geodesic_columns(evaluation),
        "points": lambda: figures.point_columns(evaluation),
        "eyes": lambda: figures.eye_columns(evaluation),
        "detection": lambda: figures.detection_columns(evaluation),
    }
    return list(filter(_has_values, makers[group]()))


def _has_values(column: MethodColumn) -> bool:
    return any(value is not None for value, _ in column.cells)


def _why_empty(group: str, evaluation: Evaluation, convention: Convention) -> str:
    if not figures.scored_faces(evaluation.pairs).any():
        return f"There is nothing to put in a table. {basis.advice(evaluation)}"
    needs = COLUMN_GROUPS["geodesic" if group == "pose" and not convention.keeps_angles_apart else group]
    within = f" in the convention {convention}" if group == "pose" else ""
    return f"The {group} columns{within} need faces that every method found, with {needs} on both sides."
