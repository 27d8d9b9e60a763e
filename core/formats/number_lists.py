"""Lists with an image's name and then numbers on each line."""

import re
from collections.abc import Callable

from eyeline.core.face import Face
from eyeline.core.files.folder import is_media
from eyeline.core.formats.annotation_files import NUMBER, numbers, read_rows
from eyeline.core.formats.import_context import ImportContext


def listed_counts(head: str) -> list[int]:
    """How many numbers follow the name, on each of the first lines that is a name and numbers."""
    rows = (_split(line[:2000].split()) for line in head.splitlines()[:200])
    return [len(words) for name, words in rows if name and all(re.fullmatch(NUMBER, w) for w in words)]


def read_list(context: ImportContext, counts: tuple[int, ...], face: Callable[[list[float]], Face]) -> None:
    """Add a face for each row, which must have one of these counts of numbers. Headings are passed over."""
    for line, all_words in read_rows(context.file):
        name, words = _split(all_words)
        if all_words[0].startswith("#") or not (name or re.fullmatch(NUMBER, "".join(all_words[-3:-2]))):
            continue
        with context.at(line):
            if not name:
                raise ValueError("the row does not start with an image's name")
            entry = context.entry(name, beside=True)
            if len(words) not in counts:
                raise ValueError(f"there are {len(words)} numbers where {counts[0]} should be")
            entry.faces.append(face(numbers(words)))


def _split(words: list[str]) -> tuple[str, list[str]]:
    for index, word in enumerate(words):
        if is_media(f"_{word}".rstrip('"')):
            return " ".join(words[: index + 1]).strip('"'), words[index + 1 :]
    return "", []
