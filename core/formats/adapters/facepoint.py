"""CUHK FacePoint: a name, a box's left, right, top and bottom, and five points a row."""

from eyeline.core.formats.base import Format
from eyeline.core.formats.details import Box
from eyeline.core.formats.number_lists import NumberList
from eyeline.core.geometry.plane import Floats


def _box_holds_nose(row: Floats) -> bool:
    left, right, top, bottom = row[:4]
    return Box(left, top, right, bottom).holds(*row[8:10])


_LIST = NumberList("five", (14,), lambda row: row[4:].reshape(5, 2), fits=_box_holds_nose, has_boxes=True)
FORMAT = Format("facepoint", "CUHK FacePoint list", [".txt"], _LIST.recognises, _LIST.read)
