"""Tables on standard output."""

from collections.abc import Sequence

from eyeline.cli.shared.streams import printable


def print_table(blocks: Sequence[Sequence[Sequence[str]]]) -> None:
    """Blocks of rows, each under its own header, with the columns lined up through all of them."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=False, pad_edge=False)
    for index in range(len(blocks[0][0])):
        table.add_column(justify="right" if index else "left", overflow="fold")
    for header, *rows in blocks:
        table.add_row()
        table.add_row(*(Text(printable(cell), "bold") for cell in header))
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000
    console.print(table)
