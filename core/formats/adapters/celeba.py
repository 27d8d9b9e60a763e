"""CelebA: a count, a header, and then a name and five points a row. Its left is the subject's right."""

import re
from collections import defaultdict
from pathlib import Path

from eyeline.core.formats.annotation_files import Problem, read_text
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import NumberList, Row, rows_of

_HEADER = [f"{p}_{axis}" for p in ("lefteye", "righteye", "nose", "leftmouth", "rightmouth") for axis in "xy"]
# The column of each, unless it has a header, and what its values mean.
_SIBLINGS: dict[str, tuple[str, dict[str, object]]] = {
    "list_attr_celeba": ("", {"1": True, "-1": False}),
    "list_eval_partition": ("split", {"0": "train", "1": "val", "2": "test"}),
    "identity_CelebA": ("person", {}),
}
_LIST = NumberList("five", (10,), lambda row: row.reshape(5, 2))


def _recognises(file: Path, head: str) -> bool:
    has_header = any(re.split(r"[\s,]+", line.strip())[-10:] == _HEADER for line in head.splitlines()[:5])
    return has_header or _LIST.recognises(file, head)


def _rows(file: Path) -> list[Row]:
    text = read_text(file)
    return list(rows_of((text.replace(",", " ") if text.startswith("image_id,") else text).splitlines()))


def _read(context: ImportContext) -> None:
    rows = _rows(context.file)
    _LIST.read(context, rows, _from_siblings(context, {name for _, name, _ in rows}))
    count, declared = sum(bool(name) for _, name, _ in rows), " ".join(rows[0][2]) if rows else ""
    if declared.isdecimal() and int(declared) > count:
        context.at(1).warn(f"it declares {int(declared):,} images and lists {count:,}")


def _from_siblings(context: ImportContext, wanted: set[str]) -> dict[str, dict[str, object]]:
    """Each image's details, from the lists beside this one or in the set's `Eval` folder."""
    details: dict[str, dict[str, object]] = defaultdict(dict)
    folders = context.file.parent, context.file.parent.parent / "Eval"
    for stem, (column, meanings) in _SIBLINGS.items():
        files = (folder / f"{stem}{suffix}" for folder in folders for suffix in (".txt", ".csv"))
        if not (file := next(filter(Path.is_file, files), None)):
            continue
        columns = [column]
        for line, name, words in _rows(file):
            if not name:
                columns = columns if column else [word for word in words if word != "image_id"]
            elif len(words) != len(columns) or (meanings and not meanings.keys() >= set(words)):
                context.problems.append(Problem(file, line, "its values do not fit the list's columns"))
            elif name in wanted:
                details[name].update(zip(columns, map(meanings.get, words, words), strict=True))
    return details


FORMAT = Format("celeba", "CelebA landmark list", [".txt"], _recognises, _read)
