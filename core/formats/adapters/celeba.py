"""CelebA: a count, a header, and then a name and five points a row. Its left is the subject's right."""

import re
from collections import defaultdict
from pathlib import Path

from eyeline.core.formats.annotation_files import Problem, read_head, read_text
from eyeline.core.formats.base import Format
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.number_lists import NumberList, Row, rows_of
from eyeline.core.formats.tables.sheets import find_header, read_sheet

_NAME = "image_id"
_HEADER = [f"{p}_{axis}" for p in ("lefteye", "righteye", "nose", "leftmouth", "rightmouth") for axis in "xy"]
# The column of each, unless it has a header, and what its values mean.
_SIBLINGS: dict[str, tuple[str, dict[str, object]]] = {
    "list_attr_celeba": ("", {"1": True, "-1": False}),
    "list_eval_partition": ("split", {"0": "train", "1": "val", "2": "test"}),
    "identity_CelebA": ("person", {}),
}
_LIST = NumberList("five", (10,), lambda row: row.reshape(5, 2))


def _recognises(file: Path, head: str) -> bool:
    has_header = any(line.split()[-10:] == _HEADER for line in head.splitlines()[:5])
    return has_header or _is_sheet(head) or _LIST.recognises(file, head)


def _column(cell: str) -> str:
    return re.sub(r"\s", "_", cell.strip().casefold())


def _is_column(cell: str) -> bool:
    return _column(cell) in (_NAME, *_HEADER)


def _is_sheet(head: str) -> bool:
    """The set also goes round as CSV, which must not be read as a table that names the subject's sides."""
    if "lefteye" not in head.casefold():
        return False
    return {_NAME, *_HEADER} <= set(map(_column, find_header(head, _is_column).cells))


def _rows_of_sheet(context: ImportContext) -> list[Row]:
    sheet = read_sheet(context.file, _is_column)
    columns = list(map(_column, sheet.header.cells))
    for cell in sheet.header.cells:
        context.pass_over(f'columns named "{cell[:30]}"', bool(cell) and not _is_column(cell))
    name, *places = map(columns.index, (_NAME, *_HEADER))
    return [
        (line, "".join(cells[name : name + 1]).strip(), [cells[at] for at in places if at < len(cells)])
        for line, cells in sheet.rows
    ]


def _rows(file: Path) -> list[Row]:
    text = read_text(file)
    return list(rows_of((re.sub(r'[,;"]', " ", text) if file.suffix == ".csv" else text).splitlines()))


def _read(context: ImportContext) -> None:
    rows = _rows_of_sheet(context) if _is_sheet(read_head(context.file)) else _rows(context.file)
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
                columns = columns if column else [word for word in words if word != _NAME]
            elif len(words) != len(columns) or (meanings and not meanings.keys() >= set(words)):
                context.problems.append(Problem(file, line, "its values do not fit the list's columns"))
            elif name in wanted:
                details[name].update(zip(columns, map(meanings.get, words, words), strict=True))
    return details


FORMAT = Format("celeba", "CelebA landmark list", [".txt"], _recognises, _read)
