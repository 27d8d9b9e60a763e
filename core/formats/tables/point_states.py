"""Other programs' columns about a point, such as `nose_visible`, `nose_occluded` and `nose_score`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from eyeline.core.formats.details import flag
from eyeline.core.formats.points.landmarks import thinned
from eyeline.core.formats.points.scores import are_scores, full_score, state_of_score
from eyeline.core.formats.tables.columns import SCORE_WORDS, plain
from eyeline.core.formats.tables.point_columns import NOTHING
from eyeline.core.formats.tables.units import heading_of
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE

_COLUMN = re.compile(
    rf"(?P<point>.+?)[_ .-]?(?:(?P<score>{'|'.join(SCORE_WORDS)})"
    r"|(?:is[_ ]?)?(?:(?P<occluded>occluded|occlusion|occ|invisible)|visible|visibility|vis|v))",
    re.IGNORECASE,
)
_COCO = {-1: ABSENT, 0: ABSENT, 1: HIDDEN, 2: VISIBLE}


class PointStates:
    """A column whose cells are neither states nor scores stays an attribute, and so does a score."""

    def __init__(
        self,
        points: Iterable[str],
        columns: Iterable[str],
        rows: Sequence[Mapping[str, str]],
        number: Callable[[str, str], float],
    ) -> None:
        self._states: dict[str, tuple[str, dict[str, int]]] = {}  # a column's point, and what its cells mean
        names = {plain(name): name for name in points}
        values: dict[str, dict[str, float]] = {}
        matches = {column: _COLUMN.fullmatch(heading_of(column).name) for column in columns}
        found = {column: m for column, m in matches.items() if m and plain(m["point"]) in names}
        for column in found:
            cells = {cell for row in rows if (cell := row.get(column, "")).lower() not in NOTHING}
            with suppress(ValueError):
                values[column] = {
                    c: flag(c, "") if c.isalpha() else number(c.rstrip("% "), "") for c in cells
                }
        self.scores = [
            column
            for column, cells_as in values.items()
            if found[column]["score"] or (not found[column]["occluded"] and are_scores(cells_as.values()))
        ]
        is_percent = any(heading_of(column).unit == "percent" for column in self.scores)
        scores = (
            values[column].get(row.get(column, ""), 0) for column in self.scores for row in thinned(rows)
        )
        full = 100 if is_percent else full_score(scores)
        is_coco = any(
            2 in values[column].values()
            for column in values.keys() - self.scores
            if not found[column]["occluded"]
        )
        for column, cells_as in values.items():
            match = found[column]
            if column in self.scores:
                states = {cell: max(HIDDEN, state_of_score(score, full)) for cell, score in cells_as.items()}
            elif {*cells_as.values()} <= _COCO.keys():
                meaning = _COCO if is_coco else {-1: HIDDEN, 0: HIDDEN, 1: VISIBLE}
                if match["occluded"]:
                    meaning = {-1: VISIBLE, 0: VISIBLE, 1: HIDDEN, 2: HIDDEN}
                states = {cell: meaning[int(value)] for cell, value in cells_as.items()}
            else:
                continue
            self._states[column] = names[plain(match["point"])], states

    def take(self, attributes: dict[str, str]) -> dict[str, int]:
        """The points of a row that are hidden or absent. Columns of states leave its attributes."""
        unseen: dict[str, int] = {}
        for column, (point, meaning) in self._states.items():
            cell = attributes.get(column, "") if column in self.scores else attributes.pop(column, "")
            if (state := meaning.get(cell, VISIBLE)) < unseen.get(point, VISIBLE):
                unseen[point] = state
        return unseen
