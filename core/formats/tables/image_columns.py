"""Other programs' columns about the image: its folder and its size. They stay attributes too."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from math import isclose

from eyeline.core.errors import ImageError
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.imported_image import ImportedImage
from eyeline.core.formats.tables.columns import plain
from eyeline.core.formats.tables.units import heading_of

_IMAGE = "(?:image|img|im|photo|picture|frame)"
_FOLDER = re.compile(rf"(?:{_IMAGE}|file|sub)?(?:folder|dir|directory)(?:name|path)?")
_ROWS_SAMPLED = 200

_Declared = tuple[int, ImportedImage, float, float]  # with the line, then the width and height


class ImageColumns:
    def __init__(self, columns: Iterable[str], number: Callable[[str, str], float]) -> None:
        names = {plain(name): name for name in columns if heading_of(name).unit in ("", "pixels")}
        self._folder = next((names[key] for key in names if _FOLDER.fullmatch(key)), None)
        self._number = number
        self._declared: list[_Declared] = []
        stated = [
            next((names[key] for key in names if re.fullmatch(_IMAGE + side, key)), "")
            for side in ("w(?:idth)?", "h(?:eight)?")
        ]
        self._may_be_box = not all(stated)
        bare = [names.get(side) or names.get(side[0], "") for side in ("width", "height")]
        self._size = stated if all(stated) else bare if all(bare) else []

    def path(self, name: str, cells: Mapping[str, str]) -> str:
        """With the row's folder, unless the name has it already."""
        if not (self._folder and (folder := cells.get(self._folder, "").replace("\\", "/").rstrip("/"))):
            return name
        above = re.split(r"[/\\]", name.casefold())[:-1]
        is_whole = re.match(r"[/\\]|\w+:", name) or folder.casefold().rpartition("/")[2] in above
        return name if is_whole else f"{folder}/{name}"

    def note_size(self, line: int, entry: ImportedImage, cells: Mapping[str, str]) -> None:
        if self._size:
            with suppress(ValueError, KeyError):
                width, height = (self._number(cells[name], name) for name in self._size)
                if min(width, height) > 0:
                    self._declared.append((line, entry, width, height))

    def check_sizes(self, context: ImportContext) -> None:
        if self._may_be_box:
            sample = self._declared[:: 1 + len(self._declared) // _ROWS_SAMPLED]
            if 2 * sum(_is_of_image(context, declared) for declared in sample) <= len(sample):
                return
        lines = {(entry, width, height): line for line, entry, width, height in reversed(self._declared)}
        for (entry, width, height), line in sorted(lines.items(), key=lambda each: each[1]):
            with context.at(line, entry):
                context.check_size(entry, round(width), round(height))


def _is_of_image(context: ImportContext, declared: _Declared) -> bool:
    """Whether it is the image's size, or has its shape and is too large for a box around its faces."""
    _, entry, width, height = declared
    try:
        real = context.size_of(entry.image)
    except ImageError:
        return False
    is_around = all(
        face.x < width and face.y < height and 2 * face.size < max(width, height) for face in entry.faces
    )
    has_shape = isclose(width * real[1], height * real[0], rel_tol=0.01)
    is_square = real[0] == real[1]  # as many boxes are
    return real == (width, height) or (has_shape and (is_around or not is_square))
