"""A table of methods as LaTeX, Markdown or CSV. Users' names stay text in each."""

import math
import re
from collections.abc import Iterator, Sequence

from eyeline.core.errors import EyelineError
from eyeline.core.reporting.charts.lettering import TYPE_SIZE, text_width, wrapped
from eyeline.core.reporting.methods.columns import MethodColumn

TABLE_KINDS = ("tex", "md", "csv")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\, these would be read as its options
    **{sign: f"${sign}$" for sign in "<>|"},  # the default font has other signs in their places
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "°": r"$^\circ$",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
}
# The points that a unit of `text_width` takes at most, in LaTeX's own font at \small and \scriptsize.
_LARGE, _SMALL = 9.6 / TYPE_SIZE, 7.3 / TYPE_SIZE
# In points. The article class has a column of 229 on a page of two, and of 345 on a page of one.
_PADDING, _WIDEST_NAME, _PAGE_COLUMN, _PAGE = 6, 90, 229, 340


def check_table_kind(kind: str) -> None:
    if kind not in TABLE_KINDS:
        raise EyelineError(f'A table cannot be written as "{kind}". Choose from: {", ".join(TABLE_KINDS)}.')


def latex(methods: Sequence[str], columns: Sequence[MethodColumn], caption: str, name: str) -> str:
    """Columns that would run off a page go in a further part below. The label is `tab:` and the name."""
    parts, label = _parts(methods, columns), re.sub(r"[^A-Za-z0-9_.]+", "-", name)
    kind = "table" if _width(methods, columns) <= _PAGE_COLUMN else "table*"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"\\begin{{{kind}}}",
        r"\centering",
        f"\\caption{{{_as_latex(caption)}}}",
        f"\\label{{tab:{label}}}",
        r"\medskip\small\setlength{\tabcolsep}{3pt}",
        "\n\\par\\medskip\n".join(_tabular(methods, part) for part in parts),
        f"\\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def markdown(methods: Sequence[str], columns: Sequence[MethodColumn], caption: str) -> str:
    rows = [["Method", *map(heading, columns)], [":--", *["--:"] * len(columns)]]
    for row, name in enumerate(methods):
        rows.append([_as_markdown(name), *(cell_text(column, row, "**") for column in columns)])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows) + f"\n{_as_markdown(caption)}\n"


def csv_rows(
    methods: Sequence[str], columns: Sequence[MethodColumn], missed: Sequence[int], caption: str
) -> Iterator[list[object]]:
    """Numbers are not rounded. The caption is in the first method's row."""
    numbers: dict[str, Sequence[float | None]] = {}
    for column in columns:
        numbers[column.key] = [cell.value for cell in column.cells]
        if any(cell.interval for cell in column.cells):
            for end, name in enumerate(("low", "high")):
                numbers[f"{column.key}_{name}"] = [
                    c.interval[end] if c.interval else None for c in column.cells
                ]
    yield ["method", *numbers, "missed", "best_in", "caption"]
    for row, name in enumerate(methods):
        best = " ".join(column.key for column in columns if column.best[row])
        yield [name, *(values[row] for values in numbers.values()), missed[row], best, "" if row else caption]


def heading(column: MethodColumn) -> str:
    return f"{column.title} ({column.unit})" if column.unit else column.title


def cell_text(column: MethodColumn, row: int, bold: str = "") -> str:
    """The value, between the marks for bold if it is the best, and then its interval."""
    value, interval = column.value_text(row), column.interval_text(row)
    value = f"{bold}{value}{bold}" if column.best[row] else value
    return f"{value} ({interval})" if interval else value


def _tabular(methods: Sequence[str], columns: Sequence[MethodColumn]) -> str:
    """Units and intervals have rows of their own, which keeps the table narrow."""
    head = [
        ["Method", *(_as_latex(column.title) for column in columns)],
        ["", *(_as_latex(f"({column.unit})") if column.unit else "" for column in columns)],
    ]
    body, is_tight = [], _width(methods, columns) > _PAGE
    for row, name in enumerate(methods):
        values = ((_as_latex(column.value_text(row)), column.best[row]) for column in columns)
        shown = _wrapping(name) if is_tight and _LARGE * text_width(name) > _WIDEST_NAME else _as_latex(name)
        body.append([shown, *(f"\\textbf{{{text}}}" if best else text for text, best in values)])
        if any(intervals := [_as_latex(column.interval_text(row)) for column in columns]):
            body.append(["", *(text and f"{{\\scriptsize {text}}}" for text in intervals)])
    lines = [
        f"\\begin{{tabular}}{{@{{}}l{'c' * len(columns)}@{{}}}}",
        r"\toprule",
        *(f"{' & '.join(cells)} \\\\" for cells in head),
        r"\midrule",
        *(f"{' & '.join(cells)} \\\\" for cells in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _wrapping(name: str) -> str:
    words = (wrapped(word, 0.9 * _WIDEST_NAME / _LARGE) for word in _one_line(name).split())
    text = " ".join(r"\allowbreak{}".join(map(_as_latex, pieces)) for pieces in words)
    return f"\\parbox[t]{{{_WIDEST_NAME}pt}}{{\\raggedright {text}\\strut}}"


def _parts(methods: Sequence[str], columns: Sequence[MethodColumn]) -> list[Sequence[MethodColumn]]:
    """The fewest that each fit a page, with about as many columns in each."""
    for count in range(1, len(columns)):
        size = math.ceil(len(columns) / count)
        parts = [columns[start : start + size] for start in range(0, len(columns), size)]
        if all(_width(methods, part, _WIDEST_NAME) <= _PAGE for part in parts):
            return parts
    return [[column] for column in columns]


def _width(methods: Sequence[str], columns: Sequence[MethodColumn], widest_name: float = math.inf) -> float:
    def widest(column: MethodColumn) -> float:
        rows = range(len(methods))
        large = max(map(text_width, [column.title, f"({column.unit})", *map(column.value_text, rows)]))
        return max(_LARGE * large, _SMALL * max(text_width(column.interval_text(row)) for row in rows))

    names = min(_LARGE * max(map(text_width, ["Method", *methods])), widest_name)
    return names + sum(_PADDING + widest(each) for each in columns)


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def _as_latex(text: str) -> str:
    unjoined = re.sub(r"([-',])(?=\1)", "\\1\0", _one_line(text))  # TeX joins such pairs into one sign
    return unjoined.translate(str.maketrans({**_LATEX, "\0": "{}"}))


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", _one_line(text))
