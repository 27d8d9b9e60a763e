"""Telling a file's format from its content, and finding the annotation files in a folder."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eyeline.core.files.folder import EXPORT_MARKER, is_media, natural_key
from eyeline.core.formats.base import Format, FormatError
from eyeline.core.formats.files import read_head, read_json, read_xml
from eyeline.core.formats.registry import label_suffixes, readable_formats
from eyeline.core.wording import count_of

_OTHER_KINDS = {
    "PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    "ÐÏ\x11à": "an Excel workbook. Save the sheet as CSV",
    "<View": "a Label Studio labelling config. Import the JSON file of tasks",
    "SQLite format": "a database or a project, not an annotation file",
    "version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
}


class Found(NamedTuple):
    """One set of labels: a file, or all the per-image files of a format under a folder."""

    format: Format
    source: Path
    files: list[Path]
    unrecognised: tuple[Path, ...] = ()  # with the format's suffix: perhaps its empty or damaged files

    def __str__(self) -> str:
        what = count_of(len(self.files), "file") if self.format.per_image else self.source.name
        return f"{self.format.name} ({what})"


def recognise(file: Path) -> Format | None:
    head = read_head(file)
    return next((f for f in readable_formats() if f.recognises and f.recognises(file, head)), None)


def why_unrecognised(file: Path) -> FormatError:
    head = read_head(file)
    if not head:
        return FormatError(file, "the file is empty.")
    for start, kind in _OTHER_KINDS.items():
        if head.startswith(start):
            return FormatError(file, f"it is {kind}.")
    if is_media(file.name) or "\0" in head:
        return FormatError(file, "it is an image or other binary data, not an annotation file.")
    if head[0] in "[{<" or file.suffix.lower() == ".json":
        (read_xml if head[0] == "<" else read_json)(file)  # says so if it is cut off
    names = ", ".join(f.name for f in readable_formats())
    return FormatError(file, f"its content is none of the formats that Eyeline reads: {names}.")


def find_labels(folder: Path, tick: Callable[[], None] = lambda: None) -> list[Found]:
    """The sets of labels under a folder, nearest its top first. `tick` may raise to stop the search."""
    files: dict[Format | None, list[Path]] = defaultdict(list)
    for file in _candidates(folder, tick):
        tick()
        kind = None
        with suppress(FormatError):
            kind = recognise(file)
        files[kind].append(file)
    found = []
    for kind in readable_formats():
        if not kind.per_image:
            found += [Found(kind, file, [file]) for file in files[kind]]
        elif files[kind]:
            others = tuple(file for file in files[None] if file.suffix.lower() in kind.suffixes)
            found.append(Found(kind, folder, files[kind], others))
    return sorted(found, key=depth_of)


def depth_of(found: Found) -> int:
    return min(len(file.parts) for file in found.files)


def _candidates(folder: Path, tick: Callable[[], None]) -> Iterator[Path]:
    suffixes = label_suffixes()
    for parent, below, names in os.walk(folder):
        tick()
        if EXPORT_MARKER in names and parent != str(folder):
            below.clear()
            continue
        below[:] = sorted((n for n in below if not n.startswith(".") and n != "__MACOSX"), key=natural_key)
        here = Path(parent)
        yield from (here / n for n in sorted(names) if n.lower().endswith(suffixes) and not n.startswith("."))
