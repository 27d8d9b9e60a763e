"""The unit in a column's name, as in `yaw (rad)`, `yaw_deg` or `x %`."""

import re
from functools import lru_cache
from math import pi
from typing import NamedTuple

_SPELLINGS = {
    "pixels": r"px|pix|pixels?",
    "degrees": r"°|º|degs?|degrees?",
    "radians": r"rads?|radians?",
    "percent": r"%|pct|per ?cent(?:age)?|0 ?(?:-|–|\.\.|to) ?100",
    "fractions": r"norm|normali[sz]ed|rel|relative|fractions?|0 ?(?:-|–|\.\.|,|to) ?1",
    "lengths": r"mm|cm|inch(?:es)?|(?:milli|centi)?met(?:re|er)s?",
    "bytes": r"[kmg]i?b|bytes?",
}
_BRACKETED = re.compile(r"(.+?)[\s_]*[(\[]\s*(?:in )?([^()\[\]]+?)\s*[)\]]", re.IGNORECASE)
_SUFFIXED = re.compile(
    rf"(.+?)(?:[\s_/,.-]+(?:in[ _])?|(?=[%°]))({'|'.join(_SPELLINGS.values())})", re.IGNORECASE
)
# What a value is multiplied by. A coordinate in `SHARES` is then a share of the image's width or height.
SHARES = {"percent": 0.01, "fractions": 1.0}
ANGLE_UNITS = {"degrees": 1.0, "radians": 180 / pi}
PLACE_UNITS = {"pixels": 1.0, **SHARES}


class Heading(NamedTuple):
    name: str
    unit: str  # empty if it has none, and as written if it is unknown

    @property
    def has_unknown_unit(self) -> bool:
        return bool(self.unit) and self.unit not in _SPELLINGS


@lru_cache(maxsize=4096)
def heading_of(cell: str) -> Heading:
    if len(cell) > 200 or not (found := _BRACKETED.fullmatch(cell) or _SUFFIXED.fullmatch(cell)):
        return Heading(cell, "")
    known = (unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, found[2], re.IGNORECASE))
    return Heading(found[1], next(known, found[2]))
