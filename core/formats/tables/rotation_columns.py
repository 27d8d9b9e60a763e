"""A head's rotation in a table as a quaternion, a matrix or a vector."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import product

from eyeline.core.formats.tables.columns import plain
from eyeline.core.formats.tables.point_columns import NOTHING
from eyeline.core.formats.tables.sheets import listed_numbers
from eyeline.core.geometry.conventions import Convention, Form

_QUATERNIONS = ("q", "quat", "quaternion", "rot", "rotation", "orientation")
_MATRICES = ("r", "m", "rot", "rotation", "rmat", "rotmat", "matrix", "rotationmatrix")
_VECTORS = ("rvec", "rotvec", "rotationvector")
_LIST = re.compile(rf"(?:pred|head|pose)?(?:{'|'.join((*_QUATERNIONS[1:], *_MATRICES[4:], *_VECTORS))})")


def _cells(side: int, first: int) -> list[str]:
    return [f"{row}{column}" for row, column in product(range(first, first + side), repeat=2)]


def _numbers(count: int, first: int) -> list[str]:
    return [str(first + step) for step in range(count)]


# A transform's 4 x 4 cells have the rotation in their first three rows and columns.
_SPELLINGS: tuple[tuple[Form, Sequence[str], Sequence[str]], ...] = (
    ("quaternion", _QUATERNIONS, "xyzw"),
    *(("matrix", _MATRICES, _cells(3, first)) for first in (0, 1)),
    *(("matrix", _MATRICES, _numbers(count, first)) for count in (16, 9) for first in (0, 1)),
    *(("quaternion", _QUATERNIONS[:3], _numbers(4, first)) for first in (0, 1)),
    *(("vector", _VECTORS, parts) for parts in ("xyz", _numbers(3, 0), _numbers(3, 1))),
)


@dataclass(frozen=True)
class RotationColumns:
    places: tuple[int, ...]  # a column for each number, or one that holds a list
    form: Form | None  # None where only the list's length tells
    has_named_parts: bool = False  # `places` are a quaternion's x, y, z and w

    def numbers(self, cells: Sequence[str], number: Callable[[str, str], float]) -> tuple[float, ...]:
        """From the cells at `places`. Empty if they are."""
        texts = listed_numbers(cells[0]) if len(cells) == 1 else cells
        if all(text.strip().lower() in NOTHING for text in texts):
            return ()
        return tuple(number(text, "the rotation") for text in texts)

    def convention(self, stated: Convention | None, size: int) -> Convention:
        """The stated one or ours, for this many numbers. Columns that name their parts settle the order."""
        form = self.form or {3: "", 4: "quaternion"}.get(size, "matrix")
        if self.has_named_parts:
            form = "xyzw"
        elif form == "quaternion" and not (stated and stated.parts):
            raise ValueError("the order of the quaternion's parts is unknown. Add xyzw or wxyz to --angles")
        elif not form and not (stated and stated.form == "vector"):
            raise ValueError("three numbers in a list may be angles or a vector. Give each a column")
        return stated.changed(form or "vector") if stated else Convention.parse(form)


def rotation_columns(header: Sequence[str], used: Collection[int]) -> RotationColumns | None:
    names = {plain(cell): at for at, cell in reversed(list(enumerate(header))) if at not in used}
    for form, prefixes, parts in _SPELLINGS:
        for prefix in prefixes:
            if all(prefix + part in names for part in parts):
                return RotationColumns(tuple(names[prefix + part] for part in parts), form, parts == "xyzw")
    for name, at in names.items():
        if _LIST.fullmatch(name):
            return RotationColumns((at,), "vector" if name.endswith(_VECTORS) else None)
    return None
