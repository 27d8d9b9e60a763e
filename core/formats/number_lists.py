"""Lists with an image's name and then numbers on each line."""

import re
from collections.abc import Iterator

from eyeline.core.files.folder import is_media
from eyeline.core.formats.files import NUMBER, numbers, read_rows
from eyeline.core.formats.import_context import Entry, Reading


def listed_counts(head: str) -> list[int]:
    """How many numbers follow the name, on each of the first lines that is a name and numbers."""
    rows = (_split(line[:2000].split()) for line in head.splitlines()[:200])
    return [len(words) for name, words in rows if name and all(re.fullmatch(NUMBER, w) for w in words)]


def listed_rows(reading: Reading, counts: tuple[int, ...]) -> Iterator[tuple[int, Entry, list[float]]]:
    """Each row that has one of these counts of numbers. Headings are passed over."""
    for line, all_words in read_rows(reading.file):
        name, words = _split(all_words)
        if all_words[0].startswith("#") or not (name or re.fullmatch(NUMBER, "".join(all_words[-3:-2]))):
            continue
        row = None
        with reading.at(line):
            if not name:
                raise ValueError("the row does not start with an image's name")
            entry = reading.entry(name, beside=True)
            if len(words) not in counts:
                raise ValueError(f"there are {len(words)} numbers where {counts[0]} should be")
            row = line, entry, numbers(words)
        if row:
            yield row


def _split(words: list[str]) -> tuple[str, list[str]]:
    for index, word in enumerate(words):
        if is_media(f"_{word}".rstrip('"')):
            return " ".join(words[: index + 1]).strip('"'), words[index + 1 :]
    return "", []
