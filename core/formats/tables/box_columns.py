"""A face's box in a table, in the spellings that detectors use."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import dist, log
from statistics import median

from eyeline.core.face import Face
from eyeline.core.formats.details import Box
from eyeline.core.formats.points.landmarks import SENTINELS
from eyeline.core.formats.tables.columns import plain
from eyeline.core.formats.tables.point_columns import NOTHING
from eyeline.core.formats.tables.sheets import listed_numbers
from eyeline.core.formats.tables.units import SHARES, heading_of

Numbers = tuple[float, ...]

READINGS = {
    "xyxy": "its left, top, right and bottom",
    "xywh": "its left, top, width and height",
    "cxcywh": "its centre, width and height",
    "yxyx": "its top, left, bottom and right",
}
_PREFIX = "(?:pred|det|detection)?(?:face|head)?(?:boundingbox|bbox|box|bb|rect|roi)?"
_LIST = re.compile(
    rf"(?:pred|det)?(?:face|head)?(?:boundingbox|bbox|box|rect)(?P<reading>{'|'.join(READINGS)})?"
)
_STARTS = ("xmin ymin", "minx miny", "left top", "x0 y0", "x1 y1", "startx starty", "topleftx toplefty")
_ENDS = ("xmax ymax", "maxx maxy", "right bottom", "x1 y1", "x2 y2", "endx endy", "bottomrightx bottomrighty")
_CENTRES = ("cx cy", "xc yc", "xcenter ycenter", "xcentre ycentre", "centerx centery", "centrex centrey")
_SIZES = ("w h", "width height")
# The likeliest first, since a `width` beside two corners is the image's.
_SPELLINGS = (
    *((f"{start} {end}", ("xyxy",)) for start, end in zip(_STARTS, _ENDS, strict=True)),
    ("x y x2 y2", ("xyxy",)),
    *((f"{start} {size}", ("xywh",)) for size in _SIZES for start in _STARTS),
    *((f"{centre} {size}", ("cxcywh",)) for size in (*_SIZES, "size size") for centre in _CENTRES),
    *((f"x y {size}", ("xywh", "cxcywh")) for size in _SIZES),
)
_MOST_SHARE = 1.5  # of the image's side: a box may reach past the edge
_MOST_STRETCH = log(3)
_CLEARLY = 1.5  # times as far from the labels as the best reading


@dataclass(frozen=True)
class BoxColumns:
    places: tuple[int, ...]  # four columns, or one that holds a list
    readings: tuple[str, ...]  # that the numbers could have, the likeliest first
    share: float = 0.0  # what makes a number a share of the image's side, if it is not in pixels
    is_share_assumed: bool = False

    @property
    def assumption(self) -> str:
        """What the import has to say about how it reads them."""
        said = []
        if len(self.readings) > 1:
            names = " or ".join(f"bbox_{reading}" for reading in self.readings)
            said.append(f"each box is read as {READINGS[self.readings[0]]}, which the file does not say")
            said.append(f"To settle that, name its columns left, top or cx, cy, or name a list {names}")
        if self.is_share_assumed:
            said.insert(0, "its boxes are read as shares of the image")
        return ". ".join([*said[:1], *(each[0].upper() + each[1:] for each in said[1:])])

    def numbers(self, cells: Sequence[str], number: Callable[[str, str], float]) -> Numbers | None:
        """From the cells at `places`. None stands for no box."""
        texts = listed_numbers(cells[0]) if len(cells) == 1 else cells
        if all(text.strip().lower() in NOTHING for text in texts):
            return None
        if len(texts) != 4:
            raise ValueError(f"the box has {len(texts)} numbers, and needs 4")
        values = tuple(number(text, "the box") for text in texts)
        return None if len({*values}) == 1 and values[0] in SENTINELS else values

    def box(self, numbers: Numbers, size_of_image: Callable[[], tuple[int, int]]) -> Box:
        box = _box(numbers, self.readings[0])
        if min(box.width, box.height) <= 0:
            raise ValueError(f"the box has no area, if its numbers are {READINGS[self.readings[0]]}")
        if not self.share:
            return box
        sides = 2 * size_of_image()
        return Box(*(edge * self.share * side - 0.5 for edge, side in zip(box, sides, strict=True)))

    def told_by_shape(self, sample: Sequence[Numbers], may_be_shares: bool) -> "BoxColumns | None":
        """With the readings that give boxes like a face's, or None if there is none."""
        if not sample:
            return self
        readings = tuple(each for each in self.readings if _stretch(sample, each) < _MOST_STRETCH)
        if may_be_shares and not self.share and max(map(max, sample)) <= _MOST_SHARE:
            # Shares with a size are nearly always YOLO's, which start at the centre.
            readings = tuple(sorted(readings, key=lambda each: each == "xywh"))
            return replace(self, readings=readings, share=1.0, is_share_assumed=True) if readings else None
        return replace(self, readings=readings) if readings else None

    def told_by_labels(self, sample: Iterable[tuple[Numbers, tuple[int, int], list[Face]]]) -> "BoxColumns":
        """With the readings whose boxes lie about as well on the images' faces as the best one's."""
        misfits: dict[str, list[float]] = {reading: [] for reading in self.readings}
        for numbers, size, faces in sample:
            for reading, found in misfits.items():
                found.append(_misfit(replace(self, readings=(reading,)), numbers, size, faces))
        if not misfits[self.readings[0]]:
            return self
        usual = {reading: median(found) for reading, found in misfits.items()}
        limit = _CLEARLY * min(usual.values())
        return replace(self, readings=tuple(each for each in self.readings if usual[each] <= limit))


def box_columns(header: Sequence[str], used: Collection[int]) -> BoxColumns | None:
    names = {plain(cell): at for at, cell in reversed(list(enumerate(header))) if at not in used}
    prefixes = {found[0] for name in names if (found := re.match(_PREFIX, name))} | {""}
    for words, readings in _SPELLINGS:
        for prefix in sorted(prefixes, key=lambda each: (-len(each), each)):
            if all(prefix + word in names for word in words.split()):
                return _with_unit(tuple(names[prefix + word] for word in words.split()), readings, header)
    for name, at in names.items():
        if found := _LIST.fullmatch(name):
            stated = found["reading"] or plain(heading_of(header[at]).unit)
            return _with_unit((at,), (stated,) if stated in READINGS else tuple(READINGS), header)
    return None


def _with_unit(places: tuple[int, ...], readings: tuple[str, ...], header: Sequence[str]) -> BoxColumns:
    return BoxColumns(places, readings, SHARES.get(heading_of(header[places[0]]).unit, 0.0))


def _box(numbers: Numbers, reading: str) -> Box:
    a, b, c, d = numbers
    if reading == "cxcywh":
        return Box.around(a, b, c, d)
    return Box(*{"xyxy": (a, b, c, d), "xywh": (a, b, a + c, b + d), "yxyx": (b, a, d, c)}[reading])


def _stretch(sample: Sequence[Numbers], reading: str) -> float:
    """How far from square the boxes usually are. It is endless if more than a few have no area."""
    boxes = [box for each in sample if min((box := _box(each, reading)).width, box.height) > 0]
    if len(boxes) < 0.7 * len(sample):
        return float("inf")
    return median(abs(log(box.width / box.height)) for box in boxes)


def _misfit(columns: BoxColumns, numbers: Numbers, size: tuple[int, int], faces: list[Face]) -> float:
    with suppress(ValueError):
        box = columns.box(numbers, lambda: size)
        return min(dist(box.centre, f.centre) / f.size + abs(log(box.height / f.size)) / 2 for f in faces)
    return float("inf")
