"""MTFL: a name, five x, five y and four attributes a row, counting pixels from 1."""

from pathlib import Path

import numpy as np

from eyeline.core.face import Face
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import listed_counts, read_list
from eyeline.core.formats.points.landmarks import face_with

_ATTRIBUTES: dict[str, dict[float, object]] = {
    "gender": {1: "male", 2: "female"},
    "smile": {1: True, 2: False},
    "glasses": {1: True, 2: False},
    "head_pose": {1: "left profile", 2: "left", 3: "frontal", 4: "right", 5: "right profile"},
}


def _recognises(_: Path, head: str) -> bool:
    counts = listed_counts(head)
    return counts.count(14) > counts.count(12)


def _read(context: ImportContext) -> None:
    def face(row: list[float]) -> Face:
        xy = np.reshape(row[:10], (2, 5)).T - 1
        codes = zip(_ATTRIBUTES.items(), row[10:], strict=False)
        attributes = {name: meanings.get(code, code) for (name, meanings), code in codes}
        return face_with(context.landmarks.unnamed(xy).points(xy), None, attributes)

    read_list(context, (14, 10), face)


FORMAT = Format("mtfl", "MTFL list", [".txt"], _recognises, _read)
