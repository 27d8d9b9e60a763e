"""Reading a table that has a column for the image: what its columns are, and then row by row."""

import re
from itertools import chain, islice

from eyeline.core.face import ANGLES
from eyeline.core.formats.annotation_files import FormatError
from eyeline.core.formats.import_context import ImportContext
from eyeline.core.formats.tables.columns import (
    NUMBERS,
    TIME,
    attribute_columns,
    is_known,
    namesakes,
    plain,
)
from eyeline.core.formats.tables.image_columns import ImageColumns
from eyeline.core.formats.tables.point_columns import (
    PointColumns,
)
from eyeline.core.formats.tables.point_states import PointStates
from eyeline.core.formats.tables.printed_cells import Rows, with_plain_cells
from eyeline.core.formats.tables.row_reader import ROWS_SAMPLED, Row, RowReader
from eyeline.core.formats.tables.sheets import (
    decimal_marks,
    from_text,
    number_reader,
    read_sheet,
)
from eyeline.core.formats.tables.table_layout import TableLayout, layout_of
from eyeline.core.scheme import EYES


def read_table(context: ImportContext) -> None:
    chosen = context.options.columns
    sheet = read_sheet(
        context.file, lambda name: is_known(name) or plain(name) in map(plain, chosen.values())
    )
    header, first = sheet.header.cells, list(islice(sheet.rows, ROWS_SAMPLED))
    lines: Rows = chain(first, sheet.rows)
    if "eyes_source" not in header:  # our own cells stay as they are
        header, lines = with_plain_cells(header, [cells for _, cells in first], lines)
    first = list(islice(lines, ROWS_SAMPLED))
    sample = [cells for _, cells in first]
    table = layout_of(context, header, sample)
    positions, points = table.positions, table.points
    is_ours = context.is_our_export = positions.keys() >= {"frame", "eyes_source", "review"}
    foreign = namesakes(positions, header, sample)
    if not table.has_own_places and not table.box:
        foreign -= set(ANGLES)  # they are all that a row has, so one that cannot be read is reported
    if "frame" in positions and not is_ours and all(image.frame is None for image in context.images):
        at = positions["frame"]  # stills that were cut from a video often keep their number
        if any(re.search("[1-9]", "".join(row[at : at + 1])) for row in sample):
            foreign.add("frame")
    positions = {name: at for name, at in positions.items() if name not in foreign or name in chosen}
    for at in (*(at for name, at in positions.items() if name in NUMBERS), *(p.x for p in points.values())):
        if header.count(header[at]) > 1:
            raise FormatError(context.file, f'two columns are named "{header[at]}". Rename or delete one.')
    columns = PointColumns(points)
    time = [header.index(TIME)] if is_ours and TIME in header else []
    others = attribute_columns(header, {*positions.values(), *columns.places, *time, *table.taken})
    rows = [_row(*row, len(header), positions, others, columns, table) for row in chain(first, lines)]
    if is_ours and not time:
        context.is_version_1 = not any(row.cells.get("review") in ("0", "0.0") for row in rows)
    numbers = (cell for row in rows for name, cell in row.cells.items() if name in NUMBERS)
    some_points = (cell for row in rows[:ROWS_SAMPLED] for cell in columns.unpack(row.points))
    further = (cell for row in rows for cells in (row.box, row.rotation) if len(cells) > 1 for cell in cells)
    marks = decimal_marks(chain(numbers, some_points, further), sheet.header.delimiter)
    number = number_reader(marks)
    states = PointStates(
        (*EYES.names, *points), () if is_ours else others, [r.attributes for r in rows], number
    )
    of_image = ImageColumns(() if is_ours else others, number)
    reader = RowReader(context, positions, number, marks, columns, states, of_image, is_ours, table)
    reader.find_units(header)
    if table.box and len(table.box.readings) > 1:
        reader.settle_box(table.box, rows[:: 1 + len(rows) // ROWS_SAMPLED])
    if not is_ours and not context.convention and table.convention_at is None:
        reader.settle_angles([row.cells for row in rows])
    if points:
        reader.find_layout(sorted(rows, key=lambda row: -len(row.points))[:ROWS_SAMPLED])
    for row in rows:
        with context.at(row.line):
            if row.cells.get("image", "").strip() == header[positions["image"]]:
                continue  # files joined end to end repeat their header
            if row.is_too_long:
                raise ValueError(f"the row has {row.width} cells, and the header {len(header)}")
            is_short = row.width < len(header) and (len(row.cells) > 1 or row.points)
            if is_short and not sheet.ends_cleanly and row is rows[-1]:
                raise ValueError("the file is cut off in this row")
            reader.read(row)
    of_image.check_sizes(context)


def _row(
    line: int,
    cells: list[str],
    width: int,
    ours: dict[str, int],
    others: dict[str, int],
    points: PointColumns,
    table: TableLayout,
) -> Row:
    given = len(cells)
    cells += [""] * (width - given)
    return Row(
        line,
        given,
        given > width and any(map(str.strip, cells[width:])),
        {name: cells[at] for name, at in ours.items() if cells[at]},
        {name: from_text(cell) for name, at in others.items() if (cell := cells[at].strip())}
        if others
        else {},
        points.pack(cells),
        [cells[at] for at in table.box.places] if table.box else (),
        [cells[at] for at in table.rotation.places] if table.rotation else (),
        "" if table.convention_at is None else from_text(cells[table.convention_at]),
    )
