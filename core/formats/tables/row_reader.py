"""The face in one row of a table, in pixels and degrees."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from math import dist, isnan, nan, radians
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import EyelineError
from eyeline.core.face import ANGLES, SIDES, Face
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.details import ESTIMATED, IMAGE_DETAILS, Details, eye_from, face_from
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage, StatedPose
from eyeline.core.formats.points.landmarks import SAME_PLACE_WITHIN, SENTINELS, Layout, face_with
from eyeline.core.formats.points.point_names import places_by_number
from eyeline.core.formats.poses.converting import OTHER_ROLLS, SAME_ROLL_WITHIN, stated_convention
from eyeline.core.formats.tables.angle_units import count_maybe_radians, roll_unit
from eyeline.core.formats.tables.box_columns import BoxColumns
from eyeline.core.formats.tables.columns import (
    BOX,
    EYE_COLUMNS,
    NO_ANGLE,
    NUMBERS,
    TEXTS,
    units_of,
)
from eyeline.core.formats.tables.image_columns import ImageColumns
from eyeline.core.formats.tables.point_columns import (
    NOTHING,
    PLACEHOLDERS,
    PointColumns,
    is_placeholder,
)
from eyeline.core.formats.tables.point_states import PointStates
from eyeline.core.formats.tables.sheets import (
    from_text,
)
from eyeline.core.formats.tables.table_layout import TableLayout
from eyeline.core.formats.tables.units import SHARES, heading_of
from eyeline.core.geometry.conventions import OURS, YAW_PITCH_ROLL
from eyeline.core.geometry.plane import Floats, wrap
from eyeline.core.points import ABSENT, HIDDEN, VISIBLE, Points
from eyeline.core.scheme import EYES

ROWS_SAMPLED = 200
_MAYBE_PLACEHOLDERS = frozenset((*SENTINELS, *NO_ANGLE, *(-angle for angle in NO_ANGLE)))
_NO_PLACE = {"x": 0.0, "y": 0.0, "size": 1.0}
_LARGE = 1000  # pixels, above which a size is worth checking against the image


class Row(NamedTuple):
    line: int
    width: int
    is_too_long: bool
    cells: dict[str, str]  # of our columns, by our name
    attributes: dict[str, str]
    points: str  # as `PointColumns.pack` joins them
    box: Sequence[str]
    rotation: Sequence[str]
    convention: str


def _is_all_nan(cells: Mapping[str, str], key: str) -> bool:
    """Whether the whole point or box that this column belongs to is NaN."""
    names = BOX if key in BOX else (f"{key[:-1]}x", f"{key[:-1]}y")
    return all(cells.get(name, "nan").strip().lower() == "nan" for name in names)


@dataclass
class RowReader:
    context: ImportContext
    positions: Mapping[str, int]
    number: Callable[[str, str], float]
    marks: list[str]  # decimal
    columns: PointColumns
    states: PointStates
    of_image: ImageColumns
    is_ours: bool
    table: TableLayout
    units: dict[str, str] = field(default_factory=dict)  # of our columns that state one
    point_units: list[str] = field(default_factory=list)  # of each point's x and y, if any is not in pixels
    has_said_box: bool = False
    layout: Layout | None = None
    eyes_at: Sequence[int] = ()  # where the eye columns go among the points, if those do not give the eyes

    def find_units(self, header: list[str]) -> None:
        for name, at in self.positions.items():
            if name in NUMBERS and (heading := heading_of(header[at])).unit:
                if heading.unit in units_of(name):
                    self.units[name] = heading.unit
                elif heading.has_unknown_unit and name in self.context.options.columns:
                    self.context.warn(
                        f'"{header[at]}" has no unit that Eyeline knows, and is read as it stands'
                    )
                else:
                    allowed = " or ".join(units_of(name)) or "frames counted from 0"
                    reason = f'the unit of "{header[at]}" cannot be converted. It has to be in {allowed}.'
                    raise FormatError(self.context.file, reason)
        units = [heading_of(header[at]).unit for at in self.columns.places[: 2 * len(self.columns.names)]]
        self.point_units = units if SHARES.keys() & units else []

    def settle_angles(self, rows: list[dict[str, str]]) -> None:
        unstated = {name for name in ANGLES if name in self.positions} - self.units.keys()
        if "roll" in unstated and (unit := roll_unit(rows[:ROWS_SAMPLED], self.number)):
            unstated.remove("roll")
            self.units["roll"] = unit
        self.context.maybe_radians += count_maybe_radians(unstated, rows, self.number)

    def settle_box(self, box: BoxColumns, rows: list[Row]) -> None:
        """Numbers such as x, y, w and h may start at a corner or at the centre. The labels tell which."""
        project, sample = self.context.project, []
        for row in rows:
            with suppress(ValueError, EyelineError):  # which reading the row reports
                image = self._entry(row).image
                if (numbers := box.numbers(row.box, self.number)) and (
                    faces := project.faces(project.layer(), image)
                ):
                    sample.append((numbers, self.context.size_of(image), faces))
        self.table = self.table._replace(box=box.told_by_labels(sample))

    def find_layout(self, fullest: list[Row]) -> None:
        landmarks, names = self.context.landmarks, self.columns.names
        xy, eyes = np.full((len(names), 2), nan), np.full((2, 2), nan)
        has_eyes, sample = self.positions.keys() >= set(EYE_COLUMNS), []
        for row in fullest:
            with suppress(ValueError):  # which reading the row reports
                values = self._values(row.cells)
                xy = self.columns.read(row.points, self.number, self.marks)[0]
                if not self.is_ours:
                    self._drop_placeholders(values)
                    xy[is_placeholder(xy)] = nan
                eyes = self._eyes(values)[0]
                sample.append(xy)
                if has_eyes:
                    break
        try:
            self.layout = (
                landmarks.beside_eyes(names, xy, eyes)
                if has_eyes
                else landmarks.named(names, np.array(sample or [xy]), is_ordered=False)
            )
            if not self.layout:
                right, left = self.positions["right_eye_x"], self.positions["left_eye_x"]
                order = np.argsort(
                    [right, left, *(point.x for point in self.columns.points.values())]
                ).tolist()
                self.eyes_at = list(range(len(order))) if places_by_number(names) else order
                names = [(*EYES.names, *names)[at] for at in self.eyes_at]
                self.layout = landmarks.named(names, np.vstack([eyes, xy])[self.eyes_at], is_ordered=False)
        except EyelineError as error:
            raise FormatError(self.context.file, str(error)) from error

    def _entry(self, row: Row) -> ImportedImage:
        if not (name := from_text(row.cells.get("image", ""))).strip():
            raise ValueError("the row names no image")
        frame = row.cells.get("frame", "").strip()
        index = None if frame.lower() in NOTHING else self.number(frame, "frame")
        if index is not None and index % 1:
            raise ValueError(f"frame is {frame}, which is not a whole number")
        return self.context.entry(
            self.of_image.path(name, row.attributes), None if index is None else int(index)
        )

    def read(self, row: Row) -> None:
        entry = self._entry(row)
        del row.cells["image"]
        row.cells.pop("frame", None)
        self.of_image.note_size(row.line, entry, row.attributes)
        values = self._values(row.cells)
        placeholders = 0 if self.is_ours else self._drop_placeholders(values)
        self._convert(values, entry)
        attributes = row.attributes
        unseen = self.states.take(attributes) if attributes else {}
        for eye in unseen.keys() & EYES.names if unseen else ():
            if unseen[eye] == HIDDEN and f"{eye}_x" in values:
                values[f"{eye}_hidden"] = True
            else:
                values.pop(f"{eye}_x", None)
                values.pop(f"{eye}_y", None)
        if attributes and self.marks == [","]:
            attributes = {key: re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell) for key, cell in attributes.items()}
        points = None
        if row.points:
            xy, states = self.columns.read(row.points, self.number, self.marks)
            if not self.is_ours:
                placeholders += int((absent := is_placeholder(xy)).sum())
                xy[absent] = nan
            if unseen:
                states = np.minimum(states, [unseen.get(name, VISIBLE) for name in self.columns.names])
                xy[states == ABSENT] = nan
            points = self._points(self._in_pixels(xy, entry), states, values)
        if placeholders:
            self.context.pass_over(PLACEHOLDERS, placeholders)
        marks = {key: values.pop(key) for key in IMAGE_DETAILS if key in values}
        if row.box:
            self._add_box(row, entry, values, points)
        has_place = bool(points) or not values.keys().isdisjoint(EYE_COLUMNS + BOX)
        pose = self._pose(row, values)
        if not has_place and (placeholders or unseen) and (self.table.has_own_places or not pose):
            entry.take_marks(marks)  # the face may be there, unmarked, so the image is not done
            self.context.pass_over("rows with no point")
        elif not has_place and not pose and not self.table.has_own_places:
            entry.take_marks(
                marks or {"done": bool(self.table.box)}
            )  # a row for an image where none was found
        elif values or points or pose:
            entry.take_marks(marks)
            scores = self.states.scores
            if not self.is_ours and ("confidence" in values or (scores and any(map(attributes.get, scores)))):
                values.setdefault("eyes_source", f"{ESTIMATED}:{self.context.file.stem}")
                if "yaw" in values or "pitch" in values or row.rotation:
                    values.setdefault("pose_source", values["eyes_source"])
            if pose and not has_place:
                entry.placeless.append(face := self._face(values | _NO_PLACE, attributes, None))
            else:
                entry.faces.append(face := self._face(values, attributes, points))
            if pose and (face.has_pose or not pose.is_as_read or not face.visible_eyes):
                self.context.poses[face.id] = pose
            elif pose and abs(wrap(pose.values[2] - (face.roll or 0))) > SAME_ROLL_WITHIN:
                self.context.pass_over(OTHER_ROLLS)
        else:
            entry.take_marks(marks or {"done": True})
            entry.attributes |= attributes

    def _add_box(self, row: Row, entry: ImportedImage, values: Details, points: Points | None) -> None:
        columns = self.table.box
        assert columns
        has_place = values.keys() >= set(EYE_COLUMNS) or values.keys() >= set(BOX) or points
        if (has_place and self.table.has_own_places) or not (
            numbers := columns.numbers(row.box, self.number)
        ):
            return
        box = columns.box(numbers, lambda: self.context.size_of(entry.image))
        values |= {"x": box.centre[0], "y": box.centre[1], "size": box.height}
        if columns.assumption and not self.has_said_box:
            self.has_said_box = True
            self.context.warn(columns.assumption)

    def _pose(self, row: Row, values: Details) -> StatedPose | None:
        stated = stated_convention(self.context, row.convention)
        if (columns := self.table.rotation) and (numbers := columns.numbers(row.rotation, self.number)):
            try:
                convention = columns.convention(stated, len(numbers))
            except ValueError as error:
                if not columns.form:  # the length of this row's list may be at fault
                    raise
                raise FormatError(self.context.file, f"{error}.") from error
            convention.to_ours(numbers)  # which refuses what is no rotation
            return StatedPose(numbers, convention, stated is None)
        if values.keys().isdisjoint(ANGLES):
            return None
        for name in ANGLES if self.context.options.as_run or not self.table.has_own_places else ():
            if isinstance(word := values.get(name), str):  # which beside a label's eyes is an attribute
                values[name] = self.number(word, name)
        angles = [angle if isinstance(angle := values.get(name), float) else nan for name in YAW_PITCH_ROLL]
        if all(map(isnan, angles)):
            return None
        if stated and stated.form != "angles":
            if row.convention:
                raise ValueError(f"the row has angles, and {stated} is a {stated.form}")
            raise FormatError(self.context.file, f"it has angles, and {stated} is a {stated.form}.")
        if stated and stated.radians:  # a column that states its unit is in degrees by now
            angles = [
                radians(a) if name in self.units else a
                for name, a in zip(YAW_PITCH_ROLL, angles, strict=True)
            ]
        return StatedPose(tuple(angles), stated or OURS, stated is None)

    def _values(self, cells: dict[str, str]) -> Details:
        row: Details = {}
        for key, cell in cells.items():
            if key in TEXTS:
                row[key] = from_text(cell)
            elif key in NUMBERS and cell[-1].isdigit() and not cell.lstrip()[0].isalpha():  # the usual case
                row[key] = self.number(cell, key)
            elif (word := cell.strip().lower()) not in NOTHING or (
                word == "nan" and key in EYE_COLUMNS + BOX
            ):
                is_number = key in NUMBERS and (key in EYE_COLUMNS + BOX or not word[0].isalpha())
                if not is_number:
                    row[key] = cell
                elif word == "nan" and not self.is_ours and _is_all_nan(cells, key):
                    row[key] = SENTINELS[1]
                else:
                    row[key] = self.number(
                        cell.rstrip("% ") if self.units.get(key) == "percent" else cell, key
                    )
        return row

    def _drop_placeholders(self, values: Details) -> int:
        """Returns how many points and values were dropped."""
        if _MAYBE_PLACEHOLDERS.isdisjoint(values.values()):
            return 0
        groups: list[tuple[str, ...]] = [
            names
            for names in (EYE_COLUMNS[:2], EYE_COLUMNS[2:], BOX)
            if values.get(names[0]) in SENTINELS and values[names[0]] == values.get(names[1])
            if names != BOX or values.get("size", 0) <= 0
        ]
        groups += [
            (name,) for name in ANGLES if isinstance(v := values.get(name), float) and abs(v) in NO_ANGLE
        ]
        if values.get("confidence") == -1:
            groups.append(("confidence",))
        for name in chain(*groups):
            values.pop(name, None)
        return len(groups)

    def _convert(self, values: Details, entry: ImportedImage) -> None:
        """To pixels and degrees."""
        for name, unit in self.units.items():
            if isinstance(values.get(name), float):
                values[name] *= units_of(name)[unit]
                if unit in SHARES and name != "confidence":
                    values[name] = values[name] * self.context.size_of(entry.image)[name[-1] == "y"] - 0.5
        size = values.get("size", 0)
        if size > _LARGE and not self.is_ours and size > 4 * max(self.context.size_of(entry.image)):
            raise ValueError(f"size is {size:g}, which is far larger than the image")

    def _in_pixels(self, xy: Floats, entry: ImportedImage) -> Floats:
        for at, unit in enumerate(self.point_units):
            if unit in SHARES:
                xy.flat[at] = xy.flat[at] * SHARES[unit] * self.context.size_of(entry.image)[at % 2] - 0.5
        return xy

    def _eyes(self, values: Details) -> tuple[Floats, list[int]]:
        eyes = [eye_from(side, values) for side in SIDES]
        xy = np.array([eye.point if eye else (nan, nan) for eye in eyes])
        return xy, [VISIBLE if eye and eye.visible else HIDDEN for eye in eyes]

    def _points(self, xy: Floats, states: NDArray[np.uint8], values: Details) -> Points | None:
        assert self.layout
        if self.eyes_at:
            eyes, eye_states = self._eyes(values)
            xy, states = (
                np.vstack([eyes, xy])[self.eyes_at],
                np.concatenate([eye_states, states])[self.eyes_at],
            )
        points = self.layout.points(xy, states)
        return points if points.count else None

    def _face(self, values: Details, attributes: dict[str, str], points: Points | None) -> Face:
        def made(details: Details) -> Face:
            face = face_with(points, None, details) if points else face_from(None, None, None, details)
            return replace(face, attributes={**face.attributes, **attributes}) if attributes else face

        face = made(values)
        for side in SIDES if points and not self.eyes_at else ():
            given, eye = eye_from(side, values), face.eye(side)
            if given and eye and dist(given.point, eye.point) > 2 * SAME_PLACE_WITHIN:
                self.context.warn(f"the {side} eye is not where its points are, and is taken from them")
        if "own_box" in self.positions or face.own_box or "size" not in values:
            return face
        box = values.get("x", face.x), values.get("y", face.y), values["size"]
        is_derived = dist(box, (face.x, face.y, face.size)) < 0.05 + 0.002 * face.size
        return face if is_derived else made(values | {"own_box": True})
