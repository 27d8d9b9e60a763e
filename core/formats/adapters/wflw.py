"""WFLW: 98 points, a box, six flags and then the image's path a row."""

from eyeline.core.formats.base import Format
from eyeline.core.formats.number_lists import NumberList

_FLAGS = "pose", "expression", "illumination", "make_up", "occlusion", "blur"

_LIST = NumberList(
    "wflw98",
    (206,),
    points=lambda row: row[:196].reshape(98, 2),
    details=lambda row: dict(zip(_FLAGS, map(bool, row[200:]), strict=True)),
    fits=lambda row: set(row[200:]) <= {0, 1},
    has_boxes=True,
)
FORMAT = Format("wflw", "WFLW list", [".txt"], _LIST.recognises, _LIST.read)
