"""The figures by value: a table for each kind of figure, with a row for each value and layer."""

from collections.abc import Collection
from typing import NamedTuple

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.groups import Group
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.reporting import summary
from eyeline.core.reporting.basis import NO_PRECISION
from eyeline.core.reporting.summary import Line, Section

# What fits the width of a terminal or a page. Intervals go with the figure of the same key.
MAIN_FIGURES = {
    *("faces", "count", "recall", "precision", "mae", "mae_interval", "rmse", "within", "mean"),
    *(
        "geodesic_mean",
        "geodesic_interval",
        "nme",
        "nme_interval",
        "auc",
        "failure_rate",
        "difference",
        "interval",
        "verdict",
    ),
}


class GroupRow(NamedTuple):
    group: Group
    layer: int
    texts: list[str]


class GroupTable(NamedTuple):
    section: Section
    header: list[str]
    columns: list[Line]  # those after the first, which names the row
    rows: list[GroupRow]

    @property
    def texts(self) -> list[list[str]]:
        return [self.header, *(row.texts for row in self.rows)]


def group_tables(
    evaluation: Evaluation, keys: Collection[str] | None = None, progress: Progress = UNWATCHED
) -> list[GroupTable]:
    """With `keys`, only those figures, and only the tables that are left with more than a count."""
    found: dict[str, dict[Group, Section]] = {}
    for group, alone in progress.each(list(evaluation.groups.items())):
        for section in summary.all_sections(alone):
            found.setdefault(section.title, {})[group] = section
    tables = [_table(evaluation, sections, keys) for sections in found.values()]
    return [table for table in tables if keys is None or len(table.columns) > 1]


def group_note(evaluation: Evaluation) -> str:
    """Empty unless the groups lack a precision that the whole has."""
    return NO_PRECISION if evaluation.scope.groups_faces and not evaluation.pairs.chosen else ""


def _table(
    evaluation: Evaluation, sections: dict[Group, Section], keys: Collection[str] | None
) -> GroupTable:
    first = next(iter(sections.values()))
    places = [
        place
        for place, line in enumerate(first.lines)
        if (keys is None or line.key in keys)
        and any(value is not None for each in sections.values() for value in each.lines[place].values)
    ]
    rows = []
    for group, section in sections.items():
        lines = [section.lines[place] for place in places]
        for index, layer in enumerate(evaluation.layers):
            if any(line.values[index] is not None for line in lines):
                name = f"{group.label}: {layer.name}" if len(evaluation.layers) > 1 else group.label
                rows.append(GroupRow(group, index, [name, *(line.texts[index] for line in lines)]))
    assert evaluation.scope.by
    columns = [first.lines[place] for place in places]
    labels = ["95% interval" if line.label.endswith("95% interval") else line.label for line in columns]
    return GroupTable(first, [evaluation.scope.by.attribute.name, *labels], columns, rows)
