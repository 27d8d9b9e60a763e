"""The faces of a selection as a sortable table."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from eyeline.core.evaluation.evaluation import Evaluation
from eyeline.core.evaluation.measures import MEASURES, POINT, Measure
from eyeline.core.evaluation.pairs import Outcome
from eyeline.core.evaluation.selection import ALL, SUSPECTS, FaceSelection
from eyeline.core.evaluation.suspects import Reason
from eyeline.core.face import ANGLES, Face
from eyeline.core.face_table import Column
from eyeline.core.store.face_tables import read_face
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image


class Field(NamedTuple):
    column: str
    title: str
    style: Callable[[float], str] = "{:z.1f}°".format


class ListedFace(NamedTuple):
    """Where a row's faces are. An id is empty where there is no such face."""

    image_id: int
    truth_id: str
    estimate_id: str


class Order(NamedTuple):
    column: str
    descending: bool


IMAGE = Field("image", "Image")
OUTCOME = Field("outcome", "Outcome", lambda code: str(Outcome(int(code))))
SUSPICION = Field("suspicion", "Suspicion", lambda code: str(Reason(int(code))))
_ERRORS = {
    name: Field(measure.column, measure.title, partial(measure.text, sign="+" if measure.signed else ""))
    for name, measure in MEASURES.items()
}
_AT_POINTS = _ERRORS["point"]._replace(column="at_points", title="Error there")
_DETAILS = (
    *(f for a in ANGLES for f in (_ERRORS[a], Field(f"true_{a}", f"True {a}"), Field(a, a.capitalize()))),
    _ERRORS["eye"],
    _ERRORS["geodesic"],
    Field("confidence", "Confidence", "{:.3g}".format),
    Field("size", "Size", "{:.0f} px".format),
)


class ImageIndex:
    """Images by id, and their places in natural order."""

    def __init__(self, images: list[Image]) -> None:
        self.by_id: Mapping[int, Image] = {image.id: image for image in images}
        self.places = np.zeros(max(self.by_id, default=0) + 1)
        self.places[list(self.by_id)] = np.arange(len(images))


class FaceList:
    """By default the worst come first: misses, false positives by confidence, and then by error."""

    def __init__(
        self,
        evaluation: Evaluation,
        images: ImageIndex,
        selection: FaceSelection = ALL,
        measure: Measure | None = None,
        order: Order | None = None,
    ) -> None:
        measure = measure or evaluation.main_measure
        self.evaluation, self.images, self.selection, self.measure = evaluation, images, selection, measure
        self._columns = dict(evaluation.tables[0])
        if selection is SUSPECTS:
            self._columns[SUSPICION.column] = evaluation.suspects
        self._error, self._details = _ERRORS[measure.name], list(_DETAILS)
        if points := evaluation.pairs.points:
            names = points.names
            self._worst = Field("worst_point", "Worst point", lambda place: names[int(place)])
            self._details[:0] = _ERRORS["point"], self._worst
            if selection.point_error:
                self._columns[_AT_POINTS.column], self._error = selection.point_error(evaluation), _AT_POINTS
        self.mask = selection.rows(evaluation)
        rows = np.flatnonzero(self.mask)
        by_column = order is not None and order.column in self._columns
        keys = self._keys(order, rows) if order and by_column else -self._badness(rows)
        # A tiny share of the image's place is added to break ties, which costs less than a second key.
        ties = images.places[self._columns["image"][rows]] * (1e-6 / len(images.places))
        self.rows = rows[np.argsort(keys + ties)]
        details = [self._error, *(field for field in self._details if field is not self._error)]
        self.fields = [
            IMAGE,
            SUSPICION if selection is SUSPECTS else OUTCOME,
            *(field for field in details if not np.isnan(self._columns[field.column]).all()),
        ]

    def __len__(self) -> int:
        return len(self.rows)

    def entry(self, place: int) -> ListedFace:
        columns, row = self._columns, self.rows[place]
        return ListedFace(int(columns["image"][row]), columns["truth_id"][row], columns["estimate_id"][row])

    def place_of(self, entry: ListedFace) -> int | None:
        column, wanted = "truth_id" if entry.truth_id else "estimate_id", entry.truth_id or entry.estimate_id
        places = np.flatnonzero(self._columns["image"][self.rows] == entry.image_id)
        return next((int(p) for p in places if self._columns[column][self.rows[p]] == wanted), None)

    def image(self, place: int) -> Image:
        return self.images.by_id[self.entry(place).image_id]

    def faces(self, project: Project, place: int) -> tuple[Face | None, Face | None]:
        """The true face and the estimate, as the project holds them now."""
        image_id, truth_id, estimate_id = self.entry(place)
        truth, scored = self.evaluation.truth, self.evaluation.layers[0]
        return read_face(project, truth, image_id, truth_id), read_face(
            project, scored, image_id, estimate_id
        )

    def box(self, place: int) -> Face:
        """Where the row's face was when it was scored."""
        return Face(**{name: self._columns[name][self.rows[place]].item() for name in ("x", "y", "size")})

    def text(self, place: int, field: Field) -> str:
        if field is IMAGE:
            return str(self.image(place))
        value = self._columns[field.column][self.rows[place]]
        return "" if np.isnan(value) else field.style(value)

    def caption(self, place: int) -> str:
        """The error, or else what kind of row it is."""
        error = self.text(place, self._error)
        if error and self.selection is not SUSPECTS:
            return error
        kind = self.text(place, self.fields[1])
        if kind == str(Reason.SLIPPED_POINT) and self.evaluation.pairs.points:
            return f"{kind} {self.text(place, self._worst)}".rstrip()
        return kind

    def csv_rows(self) -> Iterator[list[object]]:
        """A header, and then plain numbers with empty cells for what a face lacks."""
        numbers = ["x", "y", *(field.column for field in _DETAILS)]
        # Not the names of the `csv` format, so that an import never takes this table for labels.
        names = {n: f"face_{n}" for n in ("x", "y", "size")} | {a: f"estimated_{a}" for a in ANGLES}
        last = self._last_columns()
        if self.evaluation.pairs.points:
            numbers.append(POINT.column)
            names[POINT.column] = "nme_percent"
        header = [OUTCOME.column, SUSPICION.column, *(names.get(n, n) for n in numbers)]
        yield ["image", "frame", *header, *last]
        columns = [self._columns["image"], self._columns["outcome"], self.evaluation.suspects]
        columns += [self._columns[name].round(4) for name in numbers]
        rows = zip(*(c[self.rows].tolist() for c in columns), strict=True)
        for (image_id, outcome, reason, *values), *texts in zip(rows, *last.values(), strict=True):
            image, words = self.images.by_id[image_id], (OUTCOME.style(outcome), SUSPICION.style(reason))
            yield [image.path, image.frame, *words, *(None if math.isnan(v) else v for v in values), *texts]

    def _last_columns(self) -> dict[str, list[object]]:
        columns: dict[str, list[object]] = {}
        if self.evaluation.pairs.points:
            columns[self._worst.column] = [self.text(place, self._worst) for place in range(len(self))]
        if by := self.evaluation.scope.by:
            values = self._columns["by"][self.rows].tolist()
            columns[f"by_{by.attribute.name}"] = [
                v if isinstance(v, str) or not math.isnan(v) else None for v in values
            ]
        return columns

    def _keys(self, order: Order, rows: Column) -> Column:
        keys = self._columns[order.column][rows]
        keys = self.images.places[keys] if order.column == IMAGE.column else keys.astype(float)
        return -keys if order.descending else keys

    def _badness(self, rows: Column) -> Column:
        error = np.abs(self._columns[self._error.column][rows])
        if self._error is _ERRORS["geodesic"]:  # a face that has only a roll is off by that much
            error = np.where(np.isnan(error), np.abs(self._columns["roll_error"][rows]), error)
        error[error > 180] = 199 - 180 / error[error > 180]  # keeps their order, below the misses
        error[np.isnan(error)] = -1
        outcome = self._columns["outcome"][rows]
        unmatched = ~self._columns["has_truth"][rows]
        confidence = np.nan_to_num(self._columns["confidence"][rows[unmatched]])
        error[unmatched] = 200 + confidence / (1 + np.abs(confidence))
        error[outcome == Outcome.MISSED.value] = 300
        if self.selection is SUSPECTS:
            error += 400.0 * self._columns[SUSPICION.column][rows]
        return np.asarray(error)
