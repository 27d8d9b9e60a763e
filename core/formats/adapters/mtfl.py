"""MTFL: a name, five x, five y and four attributes a row, counting pixels from 1."""

from eyeline.core.formats.base import Format
from eyeline.core.formats.number_lists import NumberList
from eyeline.core.geometry.plane import Floats

_ATTRIBUTES: dict[str, dict[float, object]] = {
    "gender": {1: "male", 2: "female"},
    "smile": {1: True, 2: False},
    "glasses": {1: True, 2: False},
    "head_pose": {1: "left profile", 2: "left", 3: "frontal", 4: "right", 5: "right profile"},
}


def _attributes(row: Floats) -> dict[str, object]:
    codes = zip(_ATTRIBUTES.items(), row[10:].tolist(), strict=False)
    return {name: meanings.get(code, code) for (name, meanings), code in codes}


_LIST = NumberList(
    "five",
    (14, 10),
    points=lambda row: row[:10].reshape(2, 5).T - 1,
    details=_attributes,
    fits=lambda row: set(row[10:]) <= set(range(6)),
)
FORMAT = Format("mtfl", "MTFL list", [".txt"], _LIST.recognises, _LIST.read)
