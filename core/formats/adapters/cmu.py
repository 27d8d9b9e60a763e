"""CMU face lists: a name and six points a row. What they call the left eye is the subject's right."""

from pathlib import Path

import numpy as np

from eyeline.core.face import Face
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import listed_counts, read_list
from eyeline.core.formats.points.landmarks import face_with


def _recognises(_: Path, head: str) -> bool:
    return 12 in listed_counts(head)


def _read(context: ImportContext) -> None:
    def face(row: list[float]) -> Face:
        xy = np.reshape(row, (6, 2))
        return face_with(context.landmarks.unnamed(xy, ["cmu6"]).points(xy))

    read_list(context, (12,), face)
    if context.problems:
        return  # an image without a row may be one whose row was lost
    # The sets include images with no face, which the list leaves out.
    listed = context.mentioned()
    folders = {image.path.rpartition("/")[0] for image in listed}
    suffixes = tuple({image.path.rpartition(".")[2] for image in listed})
    beside = (image for image in context.images if image.path.rpartition("/")[0] in folders)
    unlisted = [image for image in beside if image not in listed and image.path.endswith(suffixes)]
    context.at()
    for image in unlisted:
        context.entry_at(image.path)
    if unlisted:
        context.warn(f"images beside the listed ones are taken to have no face: {len(unlisted)}")


FORMAT = Format("cmu", "CMU face list", [".txt"], _recognises, _read, marks_every_face=True)
