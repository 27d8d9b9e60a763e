"""Lists with an image's name and numbers on each line, told apart by content and by their points' shape."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyeline.core.face import Face
from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import NUMBER, FormatError, numbers, read_text
from eyeline.core.formats.details import Box
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.points.landmarks import face_with, is_sentinel, layout_of
from eyeline.core.geometry.plane import Floats
from eyeline.core.known_layouts import known_layout
from eyeline.core.scheme import Scheme

UNUSED_BOXES = "boxes of faces whose eyes give their size"
_SAMPLED_ROWS = 200
_LEAST_LIKENESS = 0.85  # five random points reach it once in 150 times
_EYES_NOSE_AND_MOUTH = {5: [0, 1, 2, 3, 4], 6: [0, 1, 2, 3, 5], 98: [96, 97, 54, 76, 82]}

Row = tuple[int, str, list[str]]  # the line's number, the image's name or "", and the other words


@dataclass(frozen=True)
class NumberList:
    """One kind of list. Its functions get a row's numbers; `fits` checks those that are no points."""

    layout: str
    counts: tuple[int, ...]
    points: Callable[[Floats], Floats]
    details: Callable[[Floats], Mapping[str, Any]] = lambda _: {}
    fits: Callable[[Floats], bool] = lambda _: True
    has_boxes: bool = False

    def recognises(self, _: Path, head: str) -> bool:
        verdicts = self._verdicts(list(rows_of(head.splitlines()[:_SAMPLED_ROWS])))
        return 2 * sum(verdicts) >= len(verdicts) > 0

    def read(
        self,
        context: ImportContext,
        rows: Sequence[Row] | None = None,
        more: Mapping[str, Mapping[str, Any]] = {},
    ) -> None:
        """Add a face for each row, with `more` details by the image's name. Headings are passed over."""
        rows = list(rows_of(read_text(context.file).splitlines())) if rows is None else rows
        verdicts = self._verdicts(rows[:: 1 + len(rows) // _SAMPLED_ROWS])
        if 2 * sum(verdicts) < len(verdicts) and not context.landmarks.given:
            count = len(known_layout(self.layout))
            reason = f"its {count} points mostly lack the shape of a face. Give their scheme with --points."
            raise FormatError(context.file, reason)
        for line, name, words in rows:
            if not (name or re.fullmatch(NUMBER, "".join(words[-3:-2]))):
                continue
            with context.at(line):
                if not name:
                    raise ValueError("the row names no image")
                entry = context.entry(name, beside=True)
                row = row_of(words, self.counts)
                points, scheme = self.points(row), known_layout(self.layout)
                details = {**self.details(row), **more.get(name, {})}
                entry.faces.append(listed_face(context, scheme, points, None, details))
                if self.has_boxes:
                    context.pass_over(UNUSED_BOXES)

    def _verdicts(self, rows: Sequence[Row]) -> list[bool]:
        """For each row of the right length, whether it holds a face."""
        verdicts = []
        for _, name, words in rows:
            with suppress(ValueError):
                if name:
                    row = row_of(words, self.counts)
                    verdicts.append(self.fits(row) and _is_like_a_face(self.points(row)))
        return verdicts


def rows_of(lines: Iterable[str]) -> Iterator[Row]:
    """The name comes first or last, and may have spaces. Comments are left out."""
    for line, text in enumerate(lines, 1):
        if not (words := text.split()) or words[0].startswith("#"):
            continue
        end = next((at for at, word in enumerate(words, 1) if is_media(f"_{word}".rstrip('"'))), 0)
        start = 0
        while end == len(words) and re.fullmatch(NUMBER, words[start]):
            start += 1
        yield line, " ".join(words[start:end]).strip('"'), words[:start] + words[end:]


def row_of(words: list[str], counts: tuple[int, ...]) -> Floats:
    if len(words) not in counts:
        raise ValueError(f"there are {len(words)} numbers where {counts[0]} should be")
    return np.array(numbers(words))


def listed_face(
    context: ImportContext, scheme: Scheme, xy: Floats, box: Box | None, details: Mapping[str, Any]
) -> Face:
    """The points are in the format's own scheme, unless the user gives another."""
    layout = context.landmarks.unnamed(xy) if context.landmarks.given else layout_of(scheme)
    return face_with(layout.points(np.where(_is_absent(xy)[:, None], np.nan, xy)), box, details)


def _is_absent(xy: Floats) -> NDArray[np.bool_]:
    return np.array([is_sentinel(x, y) for x, y in xy.tolist()])


def _is_like_a_face(xy: Floats) -> bool:
    """Whether they match a typical face's at some place, size and roll, with the sides either way round."""
    five, typical = xy[_EYES_NOSE_AND_MOUTH[len(xy)]], np.array(known_layout("five").shape)
    if (is_given := ~_is_absent(five)).sum() < 4:
        return False
    theirs, ours = ((each - each.mean(axis=0)) @ (1, 1j) for each in (five[is_given], typical[is_given]))
    agreement = max(abs(np.vdot(ours, theirs)), abs(np.dot(ours, theirs)))
    return bool(agreement**2 > _LEAST_LIKENESS * (np.linalg.norm(ours) * np.linalg.norm(theirs)) ** 2)
