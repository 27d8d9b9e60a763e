"""Telling a file's format from its content, and finding the annotation files in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eyeline.core.files.folder import EXPORT_MARKER, is_media, natural_key
from eyeline.core.formats.annotation_files import FormatError, read_head, read_json, read_xml
from eyeline.core.formats.base import Format
from eyeline.core.formats.registry import LABEL_SUFFIXES, READABLE_FORMATS
from eyeline.core.formats.tables.columns import header_of
from eyeline.core.formats.tables.sheets import is_table
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.wording import count_of

_DIGITS = re.compile("[0-9]+")
_ENOUGH_ALIKE = 10
_OTHER_KINDS = {
    "PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV or .xlsx",
    "ÐÏ\x11à": "an old Excel workbook. Save the sheet as .xlsx or CSV",
    "<View": "a Label Studio labelling config. Import the JSON file of tasks",
    "version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
}


class LabelSet(NamedTuple):
    """One set of labels: a file, or the files under a folder that belong together."""

    format: Format
    source: Path
    files: list[Path]
    unrecognised: tuple[Path, ...] = ()  # in the same folder: some may be its empty or damaged files

    def __str__(self) -> str:
        what = count_of(len(self.files), "file") if self.files != [self.source] else _with_folder(self.source)
        return f"{self.format.name} ({what})"


def _with_folder(file: Path) -> str:
    return f"{file.parent.name}/{file.name}"


def recognise(file: Path) -> Format | None:
    head = read_head(file)
    return next(
        (f for f in _likeliest_first(file.suffix.lower()) if f.recognises and f.recognises(file, head)), None
    )


@cache
def _likeliest_first(suffix: str) -> list[Format]:
    """A folder may have thousands of files, each of which would otherwise be tried as every list."""
    return sorted(READABLE_FORMATS, key=lambda kind: suffix not in kind.suffixes)


def table_columns(file: Path) -> tuple[list[str], dict[str, str]]:
    """The column names, and the recognised ones by our name, if the file would be read as `csv`."""
    with suppress(FormatError):  # which importing it reports
        kind = recognise(file)
        if kind.name == "csv" if kind else is_table(file):
            return header_of(file)
    return [], {}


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
    names = ", ".join(f.name for f in READABLE_FORMATS)
    return FormatError(file, f"its content is none of the formats that Eyeline reads: {names}.")


def find_labels(folder: Path, progress: Progress = UNWATCHED) -> list[LabelSet]:
    """The sets of labels under a folder, nearest its top first."""
    files: dict[Format | None, list[Path]] = defaultdict(list)
    series: dict[str, list[Format | None]] = defaultdict(list)  # of files whose paths differ only in numbers
    for file in _candidates(folder, progress):
        progress.check()
        parent, name = os.path.split(file)
        kinds = series[f"{parent}/{_DIGITS.sub('0', name)}"]
        if len(kinds) == _ENOUGH_ALIKE and (kind := kinds[0]) and kind.per_image and len({*kinds}) == 1:
            files[kind].append(file)  # reading it reports one that is not
            continue
        kind = None
        with suppress(FormatError):
            kind = recognise(file)
        files[kind].append(file)
        if kind:
            kinds.append(kind)
    found, others = [], tuple(files[None])
    for kind in READABLE_FORMATS:
        if not kind.per_image:
            sets = defaultdict(list)
            for file in files[kind]:  # DeepLabCut keeps a scorer's labels in a folder for each video
                is_part = kind.name == "deeplabcut" and file.name.startswith("CollectedData_")
                sets[(file.parent.parent, file.name) if is_part else (file, "")].append(file)
            for (above, _), parts in sets.items():
                found.append(LabelSet(kind, above if len(parts) > 1 else parts[0], parts, others))
        elif files[kind]:
            found.append(LabelSet(kind, folder, files[kind], others))
    return sorted(found, key=depth_of)


def depth_of(found: LabelSet) -> int:
    return min(len(file.parts) for file in found.files)


def _candidates(folder: Path, progress: Progress) -> Iterator[Path]:
    for parent, below, names in os.walk(folder):
        progress.check()
        if EXPORT_MARKER in names and parent != str(folder):
            below.clear()
            continue
        below[:] = sorted((n for n in below if not n.startswith(".") and n != "__MACOSX"), key=natural_key)
        here, shown = Path(parent), (name for name in sorted(names) if not name.startswith("."))
        yield from (here / name for name in shown if name.lower().endswith(LABEL_SUFFIXES))
