"""How delimited text is laid out: its separator, quotes, width and first row of data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from engine.data.names import match_name, tidy
from engine.data.tables.files import BLOCK, LONGEST_LINE, TextFile, require_rows
from engine.data.tables.header import Header, Row, find_header, is_comment, is_value
from engine.data.tables.options import ReadOptions
from engine.messages import InputError, Note

NO_SEPARATOR = "\x1f"
"""For a table of one column."""
SNIFFED_LINES = 40
SNIFFED_CHARACTERS = 8_000
SEPARATORS = ",\t;| "
_OTHER_SEPARATOR = re.compile(r"[\t|]|[,;](?! )")
"""Prose has a space after its commas."""
_LOOSE_QUOTE = re.compile(r"""^["']|^[^"]*"$|^[^']*'$""")
_END = "\x1eend"

# The default refuses a cell that holds a long document, which pandas reads.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


@dataclass(frozen=True)
class Dialect:
    sep: str
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'
    escape: str | None = None
    cuts: tuple[int, ...] = ()
    """For aligned text with spaces or gaps in its cells: where each column begins."""

    @property
    def marks(self) -> dict[str, Any]:
        """Keywords for the `csv` module."""
        return {"quotechar": self.quote, "escapechar": self.escape, "skipinitialspace": True}

    def delimited(self, text: str) -> str:
        """The text with `sep` between its fields."""
        if self.cuts:
            spans = list(pairwise((*self.cuts, None)))
            lines = text[:-1].split("\n")
            return "".join(self.sep.join(line[a:b].strip() for a, b in spans) + "\n" for line in lines)
        return text.replace("\t", " ") if self.sep == " " else text

    def split(self, text: str, line: int = 0) -> tuple[list[Row], str]:
        """The rows of delimited text that follows so many lines, and the text of a last row whose quote is open."""
        rows = list(self._rows(text + _END, line))
        last = rows.pop()
        return rows, "" if last.cells == [_END] else text.split("\n", last.line - line)[-1]

    def join(self, rows: Iterable[list[str]]) -> str:
        out = io.StringIO()
        csv.writer(out, delimiter=self.sep, lineterminator="\n", quoting=csv.QUOTE_ALL, **self.marks).writerows(rows)
        return out.getvalue()

    def _rows(self, text: str, line: int) -> Iterator[Row]:
        lines: Iterable[str] = io.StringIO(text)
        if self.sep == " ":
            lines = (each.strip(" \n") + "\n" for each in lines)
        reader, begins = csv.reader(lines, delimiter=self.sep, **self.marks), line
        try:
            for cells in reader:
                yield Row(cells, begins, line + reader.line_num)
                begins = line + reader.line_num
        except csv.Error:
            raise unclosed_quote(begins) from None


def unclosed_quote(line: int) -> InputError:
    return InputError(f"Line {line + 1:,} has a quote that is never closed, or a field too long to read. Correct it.")


def sniff(head: str, sep: str | None) -> Dialect:
    """The separator and quote that give the most regular rows of the most ordinary cells."""
    lines = [line for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "```"))] or lines
    lines = [line[:SNIFFED_CHARACTERS] for line in _typical(lines)]
    sample = "\n".join(lines)
    candidates = []
    for own in [sep] if sep else [each for each in SEPARATORS if each in sample] + [NO_SEPARATOR]:
        # An apostrophe or a backslash is an ordinary character, unless it plainly is not.
        plain, escaped, edge = Dialect(own), Dialect(own, escape="\\"), re.escape(own)
        has_escapes = own != "\\" and '\\"' in sample and _strict_rows(lines, escaped) > _strict_rows(lines, plain)
        candidates.append(escaped if has_escapes else plain)
        if own != "'" and re.search(rf"(?m)(^|{edge}) *'[^'\n]*'({edge}|$)", sample):
            candidates.append(Dialect(own, "'"))
    return max(candidates, key=lambda dialect: _regularity(lines, dialect))


def _strict_rows(lines: list[str], dialect: Dialect) -> int:
    """How many come before the first misplaced quote."""
    rows = 0
    with suppress(csv.Error):
        for _ in csv.reader(lines, delimiter=dialect.sep, strict=True, **dialect.marks):
            rows += 1
    return rows


def _regularity(lines: list[str], dialect: Dialect) -> float:
    """After van den Burg, Nazábal and Sutton's measure: few widths of row, many cells, and few odd ones."""
    text = "\n".join(lines) + "\n"
    rows = [row.cells for row in dialect.split(text)[0] if row.cells] or [[text]]
    widths = Counter(map(len, rows))
    pattern = sum(count * max(width - 1, 0.001) / width for width, count in widths.items()) / len(widths)
    cells = [cell.strip() for row in rows for cell in row]
    unsplit = (cell for cell in filter(_OTHER_SEPARATOR.search, cells) if dialect.sep not in cell)
    odd = sum(not is_value(cell) for cell in unsplit) + len(list(filter(_LOOSE_QUOTE.search, cells)))
    return pattern * max(1 - odd / len(cells), 0.001)


def _typical(lines: list[str]) -> list[str]:
    """A few of the first lines, for the header, and more from below any long preamble."""
    count = max(3, min(SNIFFED_LINES, SNIFFED_CHARACTERS * len(lines) // sum(map(len, lines))))
    top, start = 1 + count // 10, max(0, len(lines) - count)
    if start <= top:
        return lines
    if "".join(lines[top:start]).count('"') % 2:  # The gap would end inside a quoted field.
        return lines[:count]
    return lines[:top] + lines[start:]


def aligned(lines: list[str]) -> Dialect:
    """Columns are divided where every line has a space, unless that space is inside a name or a value."""
    used = {place for line in lines for place, character in enumerate(line) if character != " "}
    spans = list(
        zip(sorted(p for p in used if p - 1 not in used), sorted(p + 1 for p in used if p + 1 not in used), strict=True)
    )
    named = [bool(lines[0][start:end].strip()) for start, end in spans]
    filled = [any(line[start:end].strip() for line in lines[1:]) for start, end in spans]
    cuts = [
        spans[left][1]
        for left, right in pairwise(range(len(spans)))
        if spans[right][0] - spans[left][1] > 1 or (filled[left] and filled[right] and named[right])
    ]
    return Dialect("\t", cuts=(0, *cuts))


HEAD_LINES = 400
_OTHER_COMMENT = re.compile(r"^(?://|%(?= [^,;\t]*$))")
"""As in C and MATLAB. A header can begin with "% of votes", but then it has separators."""
_RULE = re.compile(r"(?=.*?[-=_─]{3})[-=_+|:─ ]*|```\w*")


@dataclass(frozen=True)
class Structure:
    dialect: Dialect
    width: int
    header: list[str] | None
    start: int
    """The number of lines before the first row of data."""
    sample: list[list[str]]
    """The first rows of data that are as wide as the table."""
    pads: bool
    """Whether rows habitually end at their last filled cell."""
    notes: tuple[Note, ...]


def is_blank(cells: list[str]) -> bool:
    """Empty, or a ruled line."""
    text = "".join(cells).strip()
    return not text or bool(_RULE.fullmatch(text) and any(len(cell) > 2 for cell in cells))


def find_structure(text: TextFile, options: ReadOptions, name: str, needed: Sequence[str], legacy: bool) -> Structure:
    skipped, sep = 0 if text.has_header else options.skip or 0, options.separator
    lines = next(text.after(skipped, BLOCK // 2), "").split("\n", HEAD_LINES)[:-1]
    if lines and (declared := re.fullmatch(r'"?sep=([ -!#-~\t])"?[,;]*', lines[0], re.I)):
        lines, skipped, sep = lines[1:], skipped + 1, sep or declared[1]
    lines = [_OTHER_COMMENT.sub("#", line) for line in lines] if text.encoding else lines
    head = "\n".join(lines) + "\n"
    if not head.strip():
        raise InputError(
            f"{name} has nothing after the lines that --skip passes over." if skipped else f"{name} is empty."
        )
    dialect = sniffed = sniff(head, sep) if text.encoding else Dialect(",")
    rows = _rows(dialect, head, skipped, name)
    names_one = len(needed) == 1 and match_name(head.partition("\n")[0], needed) is not None
    if text.encoding and not sep and (names_one or _is_one_column(rows, dialect)):
        dialect = replace(dialect, sep=NO_SEPARATOR)
    elif text.encoding and not sep and dialect.sep == "\t" and all(map(_has_spaced_numbers, rows[1:][-5:] or rows)):
        dialect = replace(dialect, sep=" ")
    elif dialect.sep == " ":
        dialect = _realigned(dialect, rows, lines, skipped)
    if dialect != sniffed:
        rows = _rows(dialect, head, skipped, name)
    known: Row | None
    if text.has_header:
        known = dialect.split(head, skipped)[0][0]
    else:
        known = _naming_row(rows, needed) if needed and options.header is not False else None
    return _arrange(rows, dialect, known, options.header, legacy)


def _rows(dialect: Dialect, head: str, skipped: int, name: str) -> list[Row]:
    rows, unfinished = dialect.split(dialect.delimited(head), skipped)
    require_rows(0, max((len(row.cells) for row in rows), default=0))
    if filled := [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows if not is_blank(row.cells)]:
        return filled
    raise unclosed_quote(skipped + len(rows)) if unfinished else InputError(f"{name} is empty.")


def _usual_width(rows: list[Row]) -> int:
    """Later rows count for more, and single cells for less, because titles come first."""
    if len(widths := {len(row.cells) for row in rows}) == 1:
        return widths.pop()
    votes: Counter[int] = Counter()
    for place, (cells, *_) in enumerate([row for row in rows if not row.cells[0].startswith("#")] or rows):
        votes[len(cells)] += (len(rows) + place) * (3 if len(cells) > 1 else 1) * (2 if is_value(cells[-1]) else 1)
    return votes.most_common(1)[0][0]


def _is_one_column(rows: list[Row], dialect: Dialect) -> bool:
    """The only "separators" are the spaces or decimal commas of values that stand under a single name."""
    first, *rest = (row.cells for row in rows)
    if len(first) > 1 or not rest:
        return _usual_width(rows) == 1 and dialect.sep == " "
    if dialect.sep == " " and not any(len(cells) > 1 and is_value(cells[-1]) for cells in rest):
        return True
    return dialect.sep in ", " and all(len(cells) <= 2 and is_value(dialect.sep.join(cells)) for cells in rest)


def _has_spaced_numbers(row: Row) -> bool:
    """Aligned text can have tabs between some of its columns and spaces between the others."""
    return any("  " in cell and all(map(is_value, cell.split())) for cell in row.cells)


def _realigned(dialect: Dialect, rows: list[Row], lines: list[str], skipped: int) -> Dialect:
    """Where spaces give rows of different widths, the columns may still line up."""
    table = [row for row in rows if not row.cells[0].startswith("#")]
    first = next((place for place, row in enumerate(table) if is_value(row.cells[-1])), 0)
    table = table[max(0, first - 1) :]
    picked = [lines[row.line - skipped] for row in table]
    widths = [len(row.cells) for row in table]
    if len(set(widths)) < 2 or any('"' in line or "\t" in line for line in picked):
        return dialect
    fixed = aligned(picked)
    rows, _ = fixed.split(fixed.delimited("\n".join(picked) + "\n"))
    merged = any(" " in cell and all(map(is_value, cell.split())) for row in rows[1:] for cell in row.cells)
    return fixed if len(fixed.cuts) > 1 and not merged else dialect


def _naming_row(rows: list[Row], needed: Sequence[str]) -> Row | None:
    """A file to predict from may have too few rows to judge a header by, but the names to look for are known."""
    wanted = {name.casefold() for name in needed}
    naming = (row for row in rows[:20] if wanted <= {tidy(cell).casefold() for cell in row.cells})
    return next((row for row in naming if len(row.cells) >= _usual_width(rows) and row.cells[0] != "#"), None)


def _arrange(rows: list[Row], dialect: Dialect, header: Row | None, has_header: bool | None, legacy: bool) -> Structure:
    if header:
        width = len(header.cells)
        found = Header([tidy(cell) for cell in header.cells], header.end, ())
    else:
        width = _usual_width(rows)
        found = find_header(rows, width, dialect.sep == " ", has_header, legacy)
    width = max(width, len(found.names or ()))
    data = [row.cells for row in rows if row.line >= found.lines and not is_comment(row.cells, width)]
    short = sum(1 < len(cells) < width for cells in data)
    pads = dialect.sep != " " and (short == len(data) or short > max(2, len(data) / 5))
    sample = [cells + [""] * (width - len(cells)) for cells in data if len(cells) == width or pads]
    return Structure(dialect, width, found.names, found.lines, sample, pads, found.notes)
