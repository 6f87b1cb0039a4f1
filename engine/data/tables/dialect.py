"""How lines split into fields."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from engine.data.tables.text import LONGEST_LINE
from engine.messages import InputError

NO_SEPARATOR = "\x1f"
"""For a table of one column."""
SNIFFED_LINES = 40
SNIFFED_CHARACTERS = 8_000
_END = "\x1eend"

# The default refuses a cell that holds a long document, which pandas reads.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class Row(NamedTuple):
    cells: list[str]
    line: int
    """The number of lines before it."""
    end: int
    """The number of lines up to its end."""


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
    if sep and "'" not in head and "\\" not in head:
        return Dialect(sep)
    import clevercsv  # Its import takes longer than reading a small file.

    lines = [line for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "```"))] or lines
    sample = "\n".join(line[:SNIFFED_CHARACTERS] for line in _typical(lines))
    with warnings.catch_warnings(action="ignore"):
        found = clevercsv.Sniffer().sniff(sample, delimiters=[sep] if sep else [",", ";", "\t", "|", " "])
    sep = sep or (found and found.delimiter) or NO_SEPARATOR
    # An apostrophe or a backslash is an ordinary character, unless it plainly is not.
    single = found and found.quotechar == "'" and sep != "'" and re.search(r"(?m)(^|\W)'[^'\n]*'(\W|$)", sample)
    escaped = found and found.escapechar == "\\" and sep != "\\" and '\\"' in sample
    return Dialect(sep, "'" if single else '"', "\\" if escaped else None)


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
