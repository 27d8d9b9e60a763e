"""Other programs' columns about a point, such as `nose_visible`, `nose_occluded` and `nose_score`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from eyeline.core.formats.details import flag
from eyeline.core.formats.points.landmarks import VISIBLE_FROM_SCORE
from eyeline.core.formats.tables.columns import SCORE_WORDS, plain
from eyeline.core.formats.tables.point_columns import NOTHING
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
        self.scores: list[str] = []
        self._states: dict[str, tuple[str, dict[str, int]]] = {}  # a column's point, and what its cells mean
        names = {plain(name): name for name in points}
        values: dict[str, dict[str, float]] = {}
        found = [m for m in map(_COLUMN.fullmatch, columns) if m and plain(m["point"]) in names]
        for match in found:
            cells = {cell for row in rows if (cell := row.get(match[0], "")).lower() not in NOTHING}
            with suppress(ValueError):
                values[match[0]] = {c: flag(c, "") if c.isalpha() else number(c, "") for c in cells}
        is_coco = any(2 in values.get(m[0], {}).values() for m in found if not (m["score"] or m["occluded"]))
        for match in found:
            if (cells_as := values.get(column := match[0])) is None:
                continue
            if match["score"] or (not match["occluded"] and any(value % 1 for value in cells_as.values())):
                self.scores.append(column)
                states = {cell: HIDDEN for cell, score in cells_as.items() if score < VISIBLE_FROM_SCORE}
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
