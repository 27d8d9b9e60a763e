"""Finding room on a picture for captions, so that none lies over another."""

from itertools import product
from typing import NamedTuple, Self

_GAP = 2
_BAND = 64  # captions are listed by the bands of this height that they touch, to keep a crowd quick
_ROWS = 2  # farther from its face, a caption would seem to belong to another
_SHIFTS = 0, -0.3, 0.3, -0.6, 0.6  # sideways, in widths


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Area") -> bool:
        is_beside = self.right <= other.left or other.right <= self.left
        return not (is_beside or self.bottom <= other.top or other.bottom <= self.top)


class CaptionRoom:
    """Whichever caption asks first gets its best place."""

    def __init__(self, width: float, height: float) -> None:
        self._width, self._height = width, height
        self._taken: dict[int, list[Area]] = {}

    def take(self, width: float, height: float, beside: Area, above: bool) -> Area | None:
        """A free place in the picture, above or below an area. None if all near it are taken."""
        for row, is_above, shift in product(range(_ROWS), (above, not above), _SHIFTS):
            away = _GAP + row * (height + _GAP)
            left = (beside.left + beside.right - width) / 2 + shift * min(width, beside.right - beside.left)
            top = beside.top - height - away if is_above else beside.bottom + away
            left, top = max(min(left, self._width - width), 0), max(min(top, self._height - height), 0)
            area = Area(left, top, left + width, top + height)
            if not any(area.overlaps(each) for band in _bands(area) for each in self._taken.get(band, ())):
                for band in _bands(area):
                    self._taken.setdefault(band, []).append(area)
                return area
        return None

    def release(self, area: Area) -> None:
        for band in _bands(area):
            self._taken[band].remove(area)

    def copy(self) -> Self:
        made = type(self)(self._width, self._height)
        made._taken = {band: list(areas) for band, areas in self._taken.items()}
        return made


def _bands(area: Area) -> range:
    return range(int(area.top // _BAND), int(area.bottom // _BAND) + 1)
