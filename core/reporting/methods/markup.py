"""A table of methods as LaTeX, Markdown or CSV. Users' names stay text in each."""

import re
from collections.abc import Iterator, Sequence

from eyeline.core.errors import EyelineError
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
# Rough widths in points at \small, to tell whether a table fits one column of a page of two.
_LETTER, _SMALL_LETTER, _PADDING, _PAGE_COLUMN = 4.8, 3.9, 6, 234


def check_table_kind(kind: str) -> None:
    if kind not in TABLE_KINDS:
        raise EyelineError(f'A table cannot be written as "{kind}". Choose from: {", ".join(TABLE_KINDS)}.')


def latex(methods: Sequence[str], columns: Sequence[MethodColumn], caption: str) -> str:
    """Units and intervals have rows of their own, which keeps the table narrow."""
    head = [
        ["Method", *(_as_latex(column.title) for column in columns)],
        ["", *(_as_latex(f"({column.unit})") if column.unit else "" for column in columns)],
    ]
    body = []
    for row, name in enumerate(methods):
        values = ((_as_latex(column.value_text(row)), column.best[row]) for column in columns)
        body.append([_as_latex(name), *(f"\\textbf{{{text}}}" if best else text for text, best in values)])
        if any(intervals := [_as_latex(column.interval_text(row)) for column in columns]):
            body.append(["", *(text and f"{{\\scriptsize {text}}}" for text in intervals)])
    kind = "table" if _width(methods, columns) <= _PAGE_COLUMN else "table*"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"\\begin{{{kind}}}",
        r"\centering",
        f"\\caption{{{_as_latex(caption)}}}",
        r"\label{tab:methods}",
        r"\medskip\small\setlength{\tabcolsep}{3pt}",
        f"\\begin{{tabular}}{{@{{}}l{'c' * len(columns)}@{{}}}}",
        r"\toprule",
        *(f"{' & '.join(cells)} \\\\" for cells in head),
        r"\midrule",
        *(f"{' & '.join(cells)} \\\\" for cells in body),
        r"\bottomrule",
        r"\end{tabular}",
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


def _width(methods: Sequence[str], columns: Sequence[MethodColumn]) -> float:
    def widest(column: MethodColumn) -> float:
        rows = range(len(methods))
        large = max(len(column.title), *(len(column.value_text(row)) for row in rows))
        return max(_LETTER * large, _SMALL_LETTER * max(len(column.interval_text(row)) for row in rows))

    return _LETTER * max(map(len, ["Method", *methods])) + sum(_PADDING + widest(each) for each in columns)


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def _as_latex(text: str) -> str:
    unjoined = re.sub(r"([-',])(?=\1)", "\\1\0", _one_line(text))  # TeX joins such pairs into one sign
    return unjoined.translate(str.maketrans({**_LATEX, "\0": "{}"}))


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", _one_line(text))
