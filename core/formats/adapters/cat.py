"""CAT: `NAME.jpg.cat` beside each image, with a count and nine points."""

from pathlib import Path

from eyeline.core.formats.annotation_files import read_text
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import listed_face, row_of
from eyeline.core.scheme import Scheme

_NAMES = (
    *("right_eye", "left_eye", "mouth"),
    *("right_ear_outer", "right_ear_tip", "right_ear_inner"),
    *("left_ear_inner", "left_ear_tip", "left_ear_outer"),
)
_SCHEME = Scheme.named("cat9", _NAMES, lines=((3, 4, 5), (6, 7, 8)))


def _recognises(file: Path, _: str) -> bool:
    return file.suffix.lower() == ".cat"


def _read(context: ImportContext) -> None:
    count, *words = read_text(context.file).split()
    with context.at():
        entry = context.namesake()
        if count != "9":
            raise ValueError("it does not start with 9, the count of its points")
        entry.faces.append(listed_face(context, _SCHEME, row_of(words, (18,)).reshape(9, 2), None, {}))


FORMAT = Format("cat", "CAT .cat files", [".cat"], _recognises, _read, per_image=True)
