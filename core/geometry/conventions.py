"""Other people's ways of writing a head's rotation, and the conversions to and from ours.

A convention is written as words with commas between them, such as `aflw2000,-yaw,radians`. A name comes
first, and the other words change it. Two orders of rotation differ by more than signs, so those convert
through the matrix. This module uses NumPy alone, since SciPy is slow to load.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eyeline.core.errors import EyelineError
from eyeline.core.geometry.plane import Floats

Form = Literal["angles", "quaternion", "matrix", "vector"]
Angles = tuple[float, float, float]

YAW_PITCH_ROLL = ("yaw", "pitch", "roll")
_OUR_ORDER = "zyx"
_OUR_AXES = ("right", "up", "toward")
_ORDERS = ("xyz", "xzy", "yxz", "yzx", "zxy", "zyx")
_PLACE_OF_AXIS = {"y": 0, "x": 1, "z": 2}  # in yaw, pitch, roll
_DIRECTIONS = {
    "right": (1, 0, 0),
    "left": (-1, 0, 0),
    "up": (0, 1, 0),
    "down": (0, -1, 0),
    "toward": (0, 0, 1),
    "away": (0, 0, -1),
}
_SIZES: dict[Form, int] = {"angles": 3, "vector": 3, "quaternion": 4, "matrix": 9}
_MOST_SKEW = 0.1  # between a rotation's longest and shortest axes, which rounding leaves unequal

NAMED = {
    "eyeline": "zyx",
    "aflw2000": "xyz",
    "300w-lp": "xyz",
    "hopenet": "xyz",
    "fsanet": "xyz",
    "6drepnet": "xyz,inverse",
    "biwi": "xyz,axes=right-down-away",
    "openface": "xyz,-pitch,radians,axes=right-down-away",
    "opencv": "vector,axes=right-down-away",
    "opentrack": "xyzw,axes=right-down-away",
    "mediapipe": "matrix",
}


class ConventionError(EyelineError, ValueError):
    """Words that are no convention, or values that are no rotation in it."""


@dataclass(frozen=True)
class Convention:
    """Make one with `parse`. `str` gives words that parse to it again."""

    form: Form = "angles"  # what `from_ours` writes. `to_ours` also knows a matrix by its size
    order: str = _OUR_ORDER  # of the matrix product, where x is pitch, y is yaw and z is roll
    signs: tuple[int, ...] = (1, 1, 1)  # of yaw, pitch and roll, against ours
    radians: bool = False
    sequence: tuple[int, ...] = (0, 1, 2)  # which angle each of three values without names is
    meanings: tuple[int, ...] = (0, 1, 2)  # which angle the values called yaw, pitch and roll really are
    parts: str = ""  # a quaternion's: xyzw or wxyz
    axes: tuple[str, ...] = _OUR_AXES  # where x, y and z point, for all forms but angles
    head: tuple[str, ...] = ()  # where a frontal head's own axes point, if not as `axes`
    inverse: bool = False  # the rotation turns the camera into the head's axes
    text: str = field(default="eyeline", compare=False)

    def __str__(self) -> str:
        return self.text

    @classmethod
    def parse(cls, text: "str | Convention") -> "Convention":
        if isinstance(text, Convention):
            return text
        words = [word for word in re.split(r"[,\s]+", text.lower().replace("−", "-")) if word]
        if not words:
            raise ConventionError(f"An angle convention is needed. The names are {', '.join(NAMED)}.")
        name = _name_like(words[0])
        convention = _changed_by(cls(), NAMED[name].split(",")) if name else cls()
        convention = _changed_by(convention, words[1:] if name else words)
        # Text that starts with a sign would pass for an option, or in a spreadsheet for a formula.
        first = name or (f"eyeline,{words[0]}" if words[0][0] in "+-" else words[0])
        return replace(convention, text=",".join([first, *words[1:]]))

    def changed(self, words: str) -> "Convention":
        """With these words added, unless they change nothing."""
        other = Convention.parse(f"{self},{words}")
        return self if other == self else other

    @property
    def size(self) -> int:
        """How many values `from_ours` gives."""
        return _SIZES[self.form]

    @property
    def is_ours(self) -> bool:
        """Whether values that are called yaw, pitch and roll mean what ours do."""
        return self.keeps_angles_apart and self.signs == (1, 1, 1) and not self.radians and not self._swaps

    @property
    def keeps_angles_apart(self) -> bool:
        """Whether each of its angles is one of ours, so that it converts without the other two."""
        return self.form == "angles" and self.order == _OUR_ORDER

    @property
    def _swaps(self) -> bool:
        return self.meanings != (0, 1, 2)

    def to_ours(self, values: ArrayLike) -> Angles:
        """One rotation as our yaw, pitch and roll in degrees.

        Three values are angles in the convention's sequence, or its vector. Four are a quaternion, and nine
        or sixteen are a 3 x 3 or 4 x 4 matrix by rows.
        """
        flat = np.asarray(values, dtype=float).ravel()
        if not np.isfinite(flat).all():
            raise ConventionError("A rotation needs finite numbers.")
        if flat.size == 3 and self.form == "angles":
            ours = self.named_to_ours(flat[np.argsort(self.sequence)])
        else:
            (axes, head), matrix = self._axes_matrices(), self._matrix_from(flat)
            ours = _angles_of(axes @ (matrix.T if self.inverse else matrix) @ head.T, _OUR_ORDER)
        yaw, pitch, roll = ours.tolist()
        return yaw, pitch, roll

    def from_ours(self, yaw_pitch_roll: ArrayLike) -> tuple[float, ...]:
        """The values that `to_ours` turns into these angles. A matrix has nine, by rows."""
        ours = np.asarray(yaw_pitch_roll, dtype=float)
        if self.form == "angles":
            return tuple(self.named_from_ours(ours)[list(self.sequence)].tolist())
        axes, head = self._axes_matrices()
        matrix = axes.T @ matrices_of(ours) @ head
        matrix = matrix.T if self.inverse else matrix
        if self.form == "matrix":
            return tuple(matrix.ravel().tolist())
        xyzw = _quaternion_of(matrix)
        if self.form == "quaternion":
            return tuple(float(xyzw["xyzw".index(part)]) for part in self.parts)
        half = np.arctan2(np.linalg.norm(xyzw[:3]), xyzw[3])
        return tuple((2 * xyzw[:3] / np.sinc(half / np.pi)).tolist())

    def named_to_ours(self, yaw_pitch_roll: ArrayLike) -> Floats:
        """Values that are called yaw, pitch and roll, along the last axis, as ours. NaN is a missing angle.

        A missing angle stays missing, and counts as 0 where the others depend on it.
        """
        theirs = self._with_our_signs(yaw_pitch_roll)
        if self.order == _OUR_ORDER:
            return _wrapped(theirs)
        ours = _angles_of(matrices_of(np.nan_to_num(theirs), self.order), _OUR_ORDER)
        is_missing = np.isnan(theirs)
        # Without a roll, a yaw beyond 90° cannot be told as a smaller one on an upturned head.
        ours = np.where(is_missing.any(axis=-1, keepdims=True), _smaller(ours, _OUR_ORDER), ours)
        return np.where(is_missing, np.nan, ours)

    def partial_to_ours(self, yaw_pitch_roll: ArrayLike, stand_ins: ArrayLike) -> Floats:
        """As `named_to_ours`, but `stand_ins`, which are ours, count for the missing angles instead of 0."""
        given = np.asarray(yaw_pitch_roll, dtype=float)
        filled = np.where(np.isnan(given), self.named_from_ours(stand_ins), given)
        return np.where(np.isnan(self.named_to_ours(given)), np.nan, self.named_to_ours(filled))

    def named_from_ours(self, yaw_pitch_roll: ArrayLike) -> Floats:
        """The inverse of `named_to_ours`. Of the two triples that give a rotation, this is the smaller."""
        self._need_angles()
        theirs = ours = np.asarray(yaw_pitch_roll, dtype=float)
        if self.order != _OUR_ORDER:
            theirs = _smaller(_angles_of(matrices_of(np.nan_to_num(ours)), self.order), self.order)
            theirs = np.where(np.isnan(ours), np.nan, theirs)
        theirs = (np.radians(theirs) if self.radians else theirs) * self.signs + 0.0  # no negative zero
        return np.take(theirs, self.meanings, axis=-1)

    def matrices(self, yaw_pitch_roll: ArrayLike) -> Floats:
        """The rotations in our axes, for values as `named_to_ours` takes them."""
        return matrices_of(self._with_our_signs(yaw_pitch_roll), self.order)

    def _with_our_signs(self, yaw_pitch_roll: ArrayLike) -> Floats:
        self._need_angles()
        theirs = np.asarray(yaw_pitch_roll, dtype=float)[..., np.argsort(self.meanings)] * self.signs
        return np.asarray(np.degrees(theirs) if self.radians else theirs)

    def _need_angles(self) -> None:
        if self.form != "angles":
            raise ConventionError(
                f"The convention {self} is a {self.form}, and has no yaw, pitch and roll of its own."
            )

    def _axes_matrices(self) -> tuple[Floats, Floats]:
        return _matrix_of_axes(self.axes), _matrix_of_axes(self.head or self.axes)

    def _matrix_from(self, flat: Floats) -> Floats:
        if flat.size in (9, 16):
            side = 3 if flat.size == 9 else 4
            return _nearest_rotation(flat.reshape(side, side)[:3, :3])
        if flat.size == 4:
            if not self.parts:
                raise ConventionError(
                    f"A quaternion needs the order of its parts: give {self},xyzw or {self},wxyz."
                )
            return _matrix_of_quaternion(flat[[self.parts.index(part) for part in "xyzw"]])
        if flat.size == 3 and self.form == "vector":
            half = np.linalg.norm(flat) / 2
            return _matrix_of_quaternion(np.append(flat / 2 * np.sinc(half / np.pi), np.cos(half)))
        raise ConventionError(f"The convention {self} takes {self.size} numbers, and got {flat.size}.")


OURS = Convention()
AFLW2000 = Convention(order=NAMED["aflw2000"], text="aflw2000")
AFLW2000_MOST_DEGREES = 99  # that set's usual protocol leaves out poses beyond this


def matrices_of(yaw_pitch_roll: Floats, order: str = _OUR_ORDER) -> Floats:
    """Rotation matrices in our axes, from degrees with our signs along the last axis."""
    product = np.eye(3)
    for axis in order:
        product = product @ _turns(axis, -np.radians(yaw_pitch_roll[..., _PLACE_OF_AXIS[axis]]))
    return product


def _turns(axis: str, radians: Floats) -> Floats:
    about = "xyz".index(axis)
    first, second = (about + 1) % 3, (about + 2) % 3
    turns = np.zeros((*np.shape(radians), 3, 3))
    turns[..., about, about] = 1
    turns[..., first, first] = turns[..., second, second] = np.cos(radians)
    turns[..., second, first] = np.sin(radians)
    turns[..., first, second] = -np.sin(radians)
    return turns


def _angles_of(matrices: Floats, order: str) -> Floats:
    """The inverse of `matrices_of`, with the order's middle angle within ±90°."""
    i, j, k = ("xyz".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    cosine = np.hypot(matrices[..., j, k], matrices[..., k, k])
    middle = np.arctan2(sign * matrices[..., i, k], cosine)
    # At ±90° the first and last turns are about one axis, and the last takes it all.
    first = np.where(cosine < 1e-12, 0.0, np.arctan2(-sign * matrices[..., j, k], matrices[..., k, k]))
    rest = _turns(order[0], -first) @ matrices
    last = np.arctan2(sign * rest[..., j, i], rest[..., j, j])
    by_axis = dict(zip(order, (first, middle, last), strict=True))
    return _wrapped(-np.degrees(np.stack([by_axis[axis] for axis in "yxz"], axis=-1))) + 0.0


def _smaller(angles: Floats, order: str) -> Floats:
    other = angles + 180
    middle = _PLACE_OF_AXIS[order[1]]
    other[..., middle] = 180 - angles[..., middle]
    other = _wrapped(other)
    return np.where((abs(other).sum(axis=-1) < abs(angles).sum(axis=-1))[..., None], other, angles)


def _wrapped(degrees: Floats) -> Floats:
    """Within (-180, 180]. Values that are so already keep every digit."""
    return np.where((degrees > -180) & (degrees <= 180), degrees, 180 - (180 - degrees) % 360)


def _matrix_of_axes(axes: tuple[str, ...]) -> Floats:
    return np.array([_DIRECTIONS[axis] for axis in axes], dtype=float).T


def _nearest_rotation(matrix: Floats) -> Floats:
    """A matrix may carry a scale, as MediaPipe's does."""
    left, lengths, right = np.linalg.svd(matrix)
    if np.linalg.det(matrix) <= 0 or lengths[2] < (1 - _MOST_SKEW) * lengths[0]:
        raise ConventionError("The matrix is not a rotation.")
    return np.asarray(left @ right)


def _matrix_of_quaternion(xyzw: Floats) -> Floats:
    if not (length := np.linalg.norm(xyzw)):
        raise ConventionError("A quaternion of zeros is not a rotation.")
    x, y, z, w = xyzw / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.eye(3) + 2 * w * cross + 2 * cross @ cross)


def _quaternion_of(matrix: Floats) -> Floats:
    """x, y, z and w, with w never negative. Each row of the table is a multiple of the answer."""
    table, trace, skew = np.empty((4, 4)), np.trace(matrix), matrix - matrix.T
    table[:3, :3] = matrix + matrix.T + (1 - trace) * np.eye(3)
    table[3] = table[:, 3] = skew[2, 1], skew[0, 2], skew[1, 0], 1 + trace
    row = table[np.argmax(np.diag(table))]
    return np.asarray(row / np.copysign(np.linalg.norm(row), row[3]))


def _name_like(word: str) -> str | None:
    return next((name for name in NAMED if name.replace("-", "") == re.sub("[-_]", "", word)), None)


def _changed_by(convention: Convention, words: list[str]) -> Convention:
    listed: list[int] = []
    meanings: dict[int, int] = {}
    for word in words:
        if angle := re.fullmatch(r"([-+]?)(yaw|pitch|roll)", word):
            listed.append(place := YAW_PITCH_ROLL.index(angle[2]))
            if angle[1] == "-":
                signs = (-sign if at == place else sign for at, sign in enumerate(convention.signs))
                convention = replace(convention, signs=tuple(signs))
        elif swap := re.fullmatch(r"(yaw|pitch|roll)=(yaw|pitch|roll)", word):
            meanings[YAW_PITCH_ROLL.index(swap[1])] = YAW_PITCH_ROLL.index(swap[2])
        else:
            convention = _with_word(convention, word)
    if len(set(listed)) < len(listed):
        raise ConventionError("An angle convention names each of yaw, pitch and roll once at most.")
    if len(listed) == 3:
        convention = replace(convention, sequence=tuple(listed))
    if meanings:
        meanings = {0: 0, 1: 1, 2: 2} | {second: first for first, second in meanings.items()} | meanings
        if len(set(meanings.values())) < 3:
            raise ConventionError("The swaps in the angle convention make two values the same angle.")
        convention = replace(convention, meanings=(meanings[0], meanings[1], meanings[2]))
    if convention.head and np.prod(np.linalg.det(convention._axes_matrices())) < 0:
        raise ConventionError("No rotation leads from the head's axes to the camera's: one is mirrored.")
    if (listed or meanings) and convention.form != "angles":
        raise ConventionError(
            f"A {convention.form} has no yaw, pitch or roll. Give its axes, such as axes=right-down-away."
        )
    return convention


def _with_word(convention: Convention, word: str) -> Convention:
    match word:
        case _ if word in _ORDERS:
            return replace(convention, form="angles", order=word)
        case "degrees" | "deg" | "radians" | "rad":
            if convention.form == "vector" and word.startswith("deg"):
                raise ConventionError("A rotation vector is in radians.")
            return replace(convention, radians=word.startswith("rad"))
        case "xyzw" | "wxyz":
            return replace(convention, form="quaternion", parts=word)
        case "quaternion":
            return replace(convention, form="quaternion", parts=convention.parts or "xyzw")
        case "matrix" | "vector":
            return replace(convention, form=word)
        case "inverse":
            return replace(convention, inverse=not convention.inverse)
        case _ if word.startswith(("axes=", "head=")):
            axes = tuple(word[5:].split("-"))
            if (
                len(axes) != 3
                or len({tuple(map(abs, _DIRECTIONS.get(axis, ()))) for axis in axes} - {()}) != 3
            ):
                raise ConventionError(
                    f'"{word}" must say where x, y and z point, with one each of right or left, up or down, '
                    "and toward or away, such as axes=right-down-away."
                )
            return replace(convention, axes=axes) if word[0] == "a" else replace(convention, head=axes)
    raise ConventionError(
        f'"{word}" is not part of an angle convention. Start with one of {", ".join(NAMED)}, or give an '
        "order, signs and a unit, such as xyz,-yaw,radians."
    )
