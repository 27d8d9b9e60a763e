"""DeepLabCut's CSV: header rows for the scorer, individuals, parts and coordinates, then a row an image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.files.atomic_write import OutputFile
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.base import Format, Holds
from eyeline.core.formats.details import ESTIMATED, Details
from eyeline.core.formats.export_context import ExportContext, short
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.points.landmarks import Layout, face_with
from eyeline.core.formats.tables.media_tables import media_of, whole_row
from eyeline.core.formats.tables.point_columns import (
    NOTHING,
    PLACEHOLDERS,
    PointColumns,
    PointPlaces,
    is_placeholder,
)
from eyeline.core.formats.tables.sheets import (
    as_text,
    decimal_marks,
    from_text,
    number_reader,
    read_sheet,
    sheet_bytes,
)
from eyeline.core.geometry.plane import Floats
from eyeline.core.points import HIDDEN, VISIBLE

_CUT_OFF = 0.6  # DeepLabCut's default `pcutoff`, below which it does not show a point
_NOBODY = "single"  # the individual that holds the points of the scene
_ROWS_SAMPLED = 200
_LEVELS = re.compile(r"(?:^|[\r\n])[ \"]*scorer\b[^\r\n]*\W+(?:bodyparts|individuals)\b", re.IGNORECASE)


class _Individual(NamedTuple):
    name: str
    columns: PointColumns
    likelihoods: list[int]


def _individuals(levels: dict[str, list[str]], first: int) -> list[_Individual]:
    places: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for at, coordinate in enumerate(levels["coords"]):
        if at >= first and coordinate:
            name = levels["individuals"][at] if "individuals" in levels else ""
            part = levels["bodyparts"][at]
            if coordinate not in ("x", "y", "likelihood"):
                raise ValueError(f'it has the coordinate "{coordinate}", and only x and y in pixels are read')
            if places[name][part].setdefault(coordinate, at) != at:
                raise ValueError(f'it has "{part}" twice, as a file from several scorers does')
    for part, columns in chain.from_iterable(parts.items() for parts in places.values()):
        if lacking := {"x", "y"} - columns.keys():
            raise ValueError(f'the body part "{part}" has no column for {min(lacking)}')
    return [
        _Individual(
            name,
            PointColumns({part: PointPlaces(at["x"], at["y"], None) for part, at in parts.items()}),
            [at["likelihood"] for at in parts.values()] if "likelihood" in levels["coords"] else [],
        )
        for name, parts in places.items()
    ]


def _read(context: ImportContext) -> None:
    sheet = read_sheet(context.file, lambda name: name.strip().lower() == "scorer")
    levels = {"scorer": sheet.header.cells}
    for _, cells in islice(sheet.rows, 3):
        levels[cells[0].strip().lower()] = [from_text(cell.strip()) for cell in cells]
        if "coords" in levels:
            break
    levels["coords"] = [cell.lower() for cell in levels["coords"]]
    first = next((at for at, cell in enumerate(levels["coords"]) if at and cell), 0)
    width, scorer = len(levels["coords"]), levels["scorer"][first]
    individuals, rows = _individuals(levels, first), list(sheet.rows)
    numbers = chain.from_iterable(cells[first:] for _, cells in rows[:_ROWS_SAMPLED])
    marks = decimal_marks(numbers, sheet.header.delimiter)
    reader = _Reader(context, number_reader(marks), marks, scorer)
    for each in individuals:
        if each.name != _NOBODY:
            reader.find_layout(each, [cells for _, cells in rows[:_ROWS_SAMPLED] if len(cells) >= width])
    video = ""
    for line, cells in rows:
        name = "/".join(filter(None, map(from_text, cells[:first])))
        is_frame = name.strip().isdecimal() and "likelihood" in levels["coords"]
        if is_frame and not video:
            video = media_of(
                context, re.sub(r"(?<=.)(DLC|DeepCut)_.*", "", context.file.stem.split(scorer)[0])
            )
        with context.at(line):
            if name.strip().lower() in levels:
                continue  # files joined end to end repeat their header
            entry = context.entry(video, int(name)) if is_frame else context.entry(name, beside=True)
            row = whole_row(cells, width, is_last=cells is rows[-1][1] and not sheet.ends_cleanly)
            context.pass_over("rows with no point", not any(map(str.strip, row[first:])))
            for each in individuals:
                with context.at(line, entry):
                    reader.read(each, row, entry)


class _Reader:
    def __init__(
        self, context: ImportContext, number: Callable[[str, str], float], marks: list[str], scorer: str
    ) -> None:
        self._context, self._number, self._marks, self._scorer = context, number, marks, scorer
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def find_layout(self, individual: _Individual, sample: list[list[str]]) -> None:
        if (names := tuple(individual.columns.names)) in self._layouts:
            return
        xy = None
        with suppress(ValueError):  # which reading the row reports
            xy = self._places(individual, max(sample, key=lambda row: len(individual.columns.pack(row))))
        try:
            self._layouts[names] = self._context.landmarks.named(names, xy, is_ordered=False)
        except EyelineError as error:
            raise FormatError(self._context.file, str(error)) from error

    def _places(self, individual: _Individual, row: list[str]) -> Floats:
        return individual.columns.read(individual.columns.pack(row), self._number, self._marks)[0]

    def read(self, individual: _Individual, row: list[str], entry: ImportedImage) -> None:
        context, xy = self._context, self._places(individual, row)
        xy[absent := is_placeholder(xy)] = np.nan
        context.pass_over(PLACEHOLDERS, int(absent.sum()))
        if not (present := ~np.isnan(xy[:, 0])).any():
            return
        if individual.name == _NOBODY:
            context.pass_over("points that belong to no individual", int(present.sum()))
            return
        states = np.full(len(xy), VISIBLE)
        details: Details = {}
        if individual.likelihoods:
            cells = (row[at].strip() for at in individual.likelihoods)
            scores = np.array([0 if c.lower() in NOTHING else self._number(c, "a likelihood") for c in cells])
            states[scores < _CUT_OFF] = HIDDEN
            if (states[present] == HIDDEN).all():
                context.pass_over(f"individuals with no likelihood of {_CUT_OFF} or more")
                return
            details["confidence"] = float(scores[present].clip(0, 1).mean())
        if individual.likelihoods or self._scorer.startswith(("DLC_", "DeepCut_")):
            details["eyes_source"] = f"{ESTIMATED}:deeplabcut"
        if not re.fullmatch(r"(individual[0-9]+)?", individual.name):
            details["individual"] = individual.name
        points = self._layouts[tuple(individual.columns.names)].points(xy, states)
        entry.faces.append(face_with(points, None, details))


def _write(export: ExportContext) -> Iterator[OutputFile]:
    names, rows = export.layer.scheme.names, []
    for item in export.each():
        faces = [face for face in item.faces if not export.loose_eyes(face)]
        export.leave_out("faces whose points do not give their eyes", len(item.faces) - len(faces))
        points = [point for face in faces for point in export.landmarks(face)]
        export.note("hidden points, written as visible", sum(not p.visible for p in points if p))
        cells = [cell for point in points for cell in (map(short, point.point) if point else ("", ""))]
        export.note("images with no face, not written", not item.faces)
        if faces:
            rows.append([as_text(item.name), *cells])
    width = max([1 + 2 * len(names), *map(len, rows)])
    count = width // (2 * len(names))
    scorer = (
        export.out.stem.removeprefix("CollectedData_") if "CollectedData_" in export.out.stem else "eyeline"
    )
    individuals = ["individuals", *(f"individual{1 + at // (2 * len(names))}" for at in range(width - 1))]
    levels = [
        *([individuals] if count > 1 else []),
        ["bodyparts", *[as_text(name) for name in names for _ in "xy"] * count],
        ["coords", *"xy" * len(names) * count],
    ]
    padded = ([*row, *[""] * (width - len(row))] for row in rows)
    header = ["scorer", *[as_text(scorer)] * (width - 1)]
    yield OutputFile(export.out.name, sheet_bytes(header, chain(levels, padded)))


def _recognises(_: Path, head: str) -> bool:
    return head[:1] not in "{[<" and bool(_LEVELS.search(head))


FORMAT = Format("deeplabcut", "DeepLabCut CSV", [".csv"], _recognises, _read, _write, Holds.POINTS)
