"""What a table's header and first rows say that it holds: where its faces are, and how they are turned."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eyeline.core.face import ANGLES
from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import NUMBER, FormatError
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.point_names import tell_eyes
from eyeline.core.formats.poses.pose_details import CONVENTION
from eyeline.core.formats.tables.box_columns import BoxColumns, box_columns
from eyeline.core.formats.tables.columns import (
    BOX,
    EYE_COLUMNS,
    UnknownColumns,
    any_number,
    is_known,
    lacking_from,
    positions_in,
    predicted_twin,
)
from eyeline.core.formats.tables.point_columns import PointPlaces, columns_of_points
from eyeline.core.formats.tables.rotation_columns import RotationColumns, rotation_columns
from eyeline.core.formats.tables.sheets import find_header

_MOST_STRAY_POINTS = 2  # in a table with no eyes and no box, where they are something else, such as a gaze
_MOST_STRAY_NUMBERS = 3  # columns, in labels with angles alone: more may be eyes under unknown names
_FEWEST_UNREAD_NUMBERS = 10  # five points

Sample = Sequence[Sequence[str]]


class TableLayout(NamedTuple):
    positions: dict[str, int]  # of our columns
    points: dict[str, PointPlaces]
    box: BoxColumns | None
    rotation: RotationColumns | None
    convention_at: int | None
    has_own_places: bool  # eyes, points that give them, or a centre and size. A box then only fills in

    @property
    def taken(self) -> set[int]:
        """The columns of the box and the rotation that are no attributes."""
        box = self.box.places if self.box and not self.has_own_places else ()
        convention = () if self.convention_at is None else (self.convention_at,)
        return {*box, *(self.rotation.places if self.rotation else ()), *convention}


def recognises(_: Path, head: str) -> bool:
    if head[:1] in "{<" or not re.search(r"eye|size|\d_x|x_?\d", head[:4000].lower()):
        return False
    positions = positions_in(header := find_header(head, is_known).cells, {})
    return not lacking_from(positions, tell_eyes(list(columns_of_points(header, positions.values()))))


def layout_of(context: ImportContext, header: list[str], sample: Sample) -> TableLayout:
    """Raises UnknownColumns if the table says neither where its faces are nor how they are turned."""
    positions = _positions(context, header, sample)
    convention_at = header.index(CONVENTION) if CONVENTION in header else None
    has_angles, stated = not positions.keys().isdisjoint(ANGLES), context.convention
    is_wanted = convention_at is not None or (stated and stated.form != "angles")
    has_turn = "yaw" in positions or "pitch" in positions
    rotation = rotation_columns(header, positions.values()) if is_wanted or not has_turn else None
    if rotation and len(rotation.places) == 1 and not _are_lists(sample, rotation.places[0]):
        rotation = None
    used = {*positions.values(), *(rotation.places if rotation else ())}
    points = columns_of_points(header, used, sample)
    gives_eyes = tell_eyes(list(points)) or bool(points and context.landmarks.given)
    lacking = lacking_from(positions, gives_eyes)
    has_own_places = not set(lacking) - {"image"}
    of_points = {at for point in points.values() for at in point if at is not None}
    numbered = {at for name, point in points.items() if name.isdecimal() for at in point if at is not None}
    taken = used - {positions.get(name) for name in BOX} | numbered
    box = _box(context, header, sample, used | of_points if has_own_places else taken)
    layout = TableLayout(positions, points, box, rotation, convention_at, has_own_places)
    if not has_own_places and positions.keys().isdisjoint(EYE_COLUMNS):
        positions = {name: at for name, at in positions.items() if name not in BOX}
        if box:
            points = columns_of_points(header, {*used, *box.places}, sample)
        elif (has_angles or rotation) and _has_no_places(context, layout, header, sample):
            points = {}
            _tell_unread_places(context, layout, header, sample)
        else:
            raise UnknownColumns(context.file, header, lacking)
        layout, lacking = layout._replace(positions=positions, points=points), lacking[: "image" in lacking]
    if lacking:
        raise UnknownColumns(context.file, header, lacking)
    return layout


def _positions(context: ImportContext, header: list[str], sample: Sample) -> dict[str, int]:
    chosen = context.options.columns
    try:
        positions = positions_in(header, chosen)
    except ValueError as error:
        raise FormatError(context.file, f"{error}.") from error
    if "image" not in positions and "image" not in chosen and sample:
        free = (at for at in range(len(header)) if at not in positions.values())
        naming = [at for at in free if (cells := _cells(sample, at)) and all(map(is_media, cells))]
        if len(naming) == 1:
            positions["image"] = naming[0]
    for angle in ANGLES if context.options.as_run else ():
        if angle in positions and angle not in chosen and (twin := predicted_twin(header, positions, angle)):
            reason = f'both "{header[positions[angle]]}" and "{twin}" could be the predicted {angle}.'
            raise FormatError(context.file, f"{reason} Say which, as in --column {angle}={twin}.")
    return positions


def _cells(sample: Sample, at: int) -> list[str]:
    return [cell for row in sample if (cell := "".join(row[at : at + 1]).strip())]


def _are_lists(sample: Sample, at: int) -> bool:
    return any(len(re.findall(NUMBER, cell)) > 2 for cell in _cells(sample, at))


def _box(context: ImportContext, header: list[str], sample: Sample, used: set[int]) -> BoxColumns | None:
    if not (box := box_columns(header, used)):
        return None
    found = []
    for row in sample:
        with suppress(ValueError, IndexError):
            found.append(box.numbers([row[at] for at in box.places], any_number))
    if sample and not found:
        return None
    options = context.options
    is_scaled = options.coordinates in ("normalised", "percent") or options.scale or options.labelled_size
    return box.told_by_shape([each for each in found if each], may_be_shares=not is_scaled)


def _has_no_places(context: ImportContext, layout: TableLayout, header: list[str], sample: Sample) -> bool:
    """Whether nothing in the table looks like a position that was not understood."""
    if (
        len(layout.points) > _MOST_STRAY_POINTS
        or box_columns(header, ())
        or _has_part_of_box(layout.positions)
    ):
        return False
    others = (at for at in range(len(header)) if at not in {*layout.positions.values(), *layout.taken})
    numbers = sum(any(re.fullmatch(NUMBER, cell) for cell in _cells(sample, at)) for at in others)
    return context.options.as_run or numbers <= _MOST_STRAY_NUMBERS


def _tell_unread_places(
    context: ImportContext, layout: TableLayout, header: list[str], sample: Sample
) -> None:
    others = [at for at in range(len(header)) if at not in {*layout.positions.values(), *layout.taken}]
    cells = ("".join(_cells(sample, at)[:1]) for at in others)
    if (count := sum(len(re.findall(NUMBER, cell)) for cell in cells)) >= _FEWEST_UNREAD_NUMBERS:
        context.warn(
            f"a row's {count:,} other numbers are not read as points. "
            "If they are points, name their columns x_0, y_0 and so on"
        )


def _has_part_of_box(positions: Mapping[str, int]) -> bool:
    return "x" in positions and "y" in positions
