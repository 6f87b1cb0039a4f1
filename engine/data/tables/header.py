"""The top of a table: titles and comments, the names of the columns, and rows of units."""

import re
from dataclasses import dataclass

from engine.data.tables.dialect import Row
from engine.data.tables.names import tidy
from engine.data.tables.resemblance import Body, choose_heading, is_value, is_word
from engine.messages import InputError, Note, counted, quoted

_NO_HEADER = Note(
    "no-header", "The first row looks like data, so the columns are column1, column2... If it is not, give --header."
)
_NUMBERED_HEADER = Note("numbered-header", "The first row was taken to be names. If it is data, give --no-header.")
_ROW_NAMES = Note("row-names", "The header is one name short, so the first column is taken to be row names.")


@dataclass(frozen=True)
class Top:
    names: list[str] | None
    lines: int
    notes: tuple[Note, ...]


def is_comment(cells: list[str], width: int) -> bool:
    """A full row that begins with #7 or #N/A is data."""
    return cells[0].startswith("#") and (len(cells) != width or cells[0][:2] in ("#", "# ", "##"))


def read_top(rows: list[Row], width: int, spaced: bool, has_header: bool | None) -> Top:
    """`spaced` says that spaces separate the fields, so that any sentence splits into some number of them."""
    full = [row for row in rows if len(row.cells) == width]
    full = [row for row in full if not is_comment(row.cells, width)] or full
    body = Body([row.cells for row in full[min(len(full) // 2, 100) :]])
    first = _first_data(full, body)
    above = [row for row in rows if row.line < first.line]
    header = None if has_header is False else _header_row(above, first, body, spaced, bool(has_header))
    if header is None:
        begins = next(row for row in full if row is first or 2 * sum(map(bool, row.cells)) > width)
        notes = _skipped([row for row in above if row.line < begins.line], "above the table")
        return Top(None, begins.line, notes if has_header is False else (*notes, _NO_HEADER))

    units = []
    for row in (row for row in above if row.line > header.line):
        if len(row.cells) != width or not body.is_annotation(row.cells):
            break
        units.append(row)
    notes = _skipped([row for row in above if row.line < header.line], "above the table")
    notes += _skipped(units, "below the header")
    names = header_names(header.cells, width)
    if len(names) == width - 1 and any(row[-1] for row in body.rows):
        if not body.has_row_names:
            raise _misfit(header, width)
        names, notes = ["", *names], (*notes, _ROW_NAMES)
    if len(names) > 1 and not has_header and all(map(is_value, names)):
        notes += (_NUMBERED_HEADER,)
    return Top(names + [""] * (width - len(names)), (header, *units)[-1].end, notes)


def header_names(cells: list[str], width: int) -> list[str]:
    names = [tidy(cell) for cell in _as_names(cells, width)]
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _first_data(full: list[Row], body: Body) -> Row:
    """A line such as "Exported,2024-05-01" can pass for data, but not if a heading follows it."""
    for place, row in enumerate(full):
        if body.is_data(row.cells):
            soon = full[place + 1 : place + 6]
            labelled = is_word(row.cells[0]) and (0 in body.valued or row.cells[0].endswith(":") or not row.cells[-1])
            if not labelled or not any(body.is_heading(later.cells) for later in soon):
                return row
    return next((row for row in full if not body.is_heading(row.cells) and all(row.cells)), full[-1])


def _header_row(above: list[Row], first: Row, body: Body, spaced: bool, insist: bool) -> Row | None:
    width = len(first.cells)
    fitted = [(row, cells) for row in above if (cells := _fitted(row.cells, body, spaced))]
    headings = [(row, cells) for row, cells in fitted if body.is_heading(cells)]
    if not body.valued:  # With nothing but text, only position tells a heading from data.
        headings = [pair for pair in headings if all(pair[1][1:])][:1] or headings[:1]
    plain = [pair for pair in headings if not pair[0].cells[0].startswith("#")]
    if stack := _last_stack(plain or headings):
        exact = [pair for pair in stack if len(pair[0].cells) == width] or stack
        return exact[choose_heading([cells for _, cells in exact], spaced or not plain)][0]
    if body.is_numbered_heading(first.cells) or (not body.valued and not above and body.is_heading(first.cells)):
        return first
    if above and above[-1].end == first.line and not above[-1].cells[0].startswith("#"):
        last = above[-1]
        if fitted and fitted[-1][0] is last and body.is_numbered_heading(fitted[-1][1]):
            return last
        if len(last.cells) not in (1, width) and all(map(is_word, last.cells)):
            raise _misfit(last, width)
    return next((row for row, cells in fitted if all(cells[1:])), first) if insist else None


def _last_stack(headings: list[tuple[Row, list[str]]]) -> list[tuple[Row, list[str]]]:
    """The headings nearest to the data that have no other line between them."""
    start = max(len(headings) - 1, 0)
    while start and headings[start - 1][0].end == headings[start][0].line:
        start -= 1
    return headings[start:]


def _fitted(cells: list[str], body: Body, spaced: bool) -> list[str] | None:
    """The cells that would stand above each column, if this row can be the header."""
    width = len(body.rows[0])
    commented, cells = cells[0].startswith("#"), _as_names(cells, width)
    if not cells:
        return None
    used = max(place + 1 for row in body.rows for place, cell in enumerate(row) if cell)
    if used <= len(cells) <= width:
        return cells + [""] * (width - len(cells))
    if len(cells) > width:
        return None if spaced or commented else cells[:width]
    is_title = width == 2 and (" " in cells[0] or not body.has_row_names)
    return ["", *cells] if len(cells) == width - 1 and not commented and not is_title else None


def _as_names(cells: list[str], width: int) -> list[str]:
    """Without a leading #, unless that is itself a name; and with "time (s)" whole, if spaces divided it."""
    if cells[0].startswith("#") and (cells[0] != "#" or len(cells) != width):
        cells = [first, *cells[1:]] if (first := cells[0].lstrip("# ")) else cells[1:]
    joined = re.sub(r"\0(?=[(\[])", " ", "\0".join(cells)).split("\0")
    return joined if len(joined) == width else cells


def _skipped(rows: list[Row], where: str) -> tuple[Note, ...]:
    if not (rows := [row for row in rows if not row.cells[0].startswith("#")]):
        return ()
    start = quoted(" ".join(filter(None, rows[0].cells)))
    return (Note("skipped-lines", f"Skipped {counted(len(rows), 'line')} {where}: {start}."),)


def _misfit(header: Row, width: int) -> InputError:
    return InputError(
        f"Line {header.line + 1} has {counted(len(header.cells), 'name')}, but rows have {counted(width, 'field')}. "
        f"Check --sep, or give --skip {header.end} if that line is not the header."
    )
