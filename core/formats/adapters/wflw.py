"""WFLW: 98 points, a box, six flags and then the image's path a row. Some have no box or flags."""

from pathlib import Path

from eyeline.core.formats.annotation_files import read_head
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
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
_POINTS_ONLY = NumberList("wflw98", (196,), _LIST.points)


def _recognises(file: Path, head: str) -> bool:
    return _LIST.recognises(file, head) or _POINTS_ONLY.recognises(file, head)


def _read(context: ImportContext) -> None:
    is_bare = not _LIST.recognises(context.file, head := read_head(context.file))
    (_POINTS_ONLY if is_bare and _POINTS_ONLY.recognises(context.file, head) else _LIST).read(context)


FORMAT = Format("wflw", "WFLW list", [".txt"], _recognises, _read)
