"""Delimited text as columns of cells, parsed by pandas a block at a time. Rows that are not data are named."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse
from typing import IO, Any

import numpy as np
import pandas as pd

from engine.arrays import Bools
from engine.data.names import tidy
from engine.data.tables.cells import MISSING_SPELLINGS, Cells, NumberCells, TextCells, is_missing
from engine.data.tables.columns import MOST_LEVELS
from engine.data.tables.dialect import Structure, is_blank, unclosed_quote
from engine.data.tables.files import BLOCK, InputFile, TextFile, count_of
from engine.data.tables.header import Row, is_comment, is_value
from engine.data.tables.numbers import AMBIGUOUS, PLAIN, read_number, read_number_or_bound
from engine.data.tables.shapes import LONGEST, MANY_TEXTS, WORD, ByteTexts
from engine.data.tables.stored import RowFilter, StoredTable
from engine.messages import InputError, Note, counted, listed
from engine.work import checkpoint

FEW_WORDS = 0.05
"""The share of a column's cells that may be words before its text is needed to decide what it is."""
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
"""Older versions of pandas can otherwise be out in the last digit."""
AT_ONCE_BYTES = range(BLOCK, 200 * BLOCK)
"""Sizes that are worth one call of pandas. A longer one would be held twice for a moment."""
_STRINGS = np.dtype(object)


@dataclass
class Parser:
    text: TextFile
    structure: Structure
    keeps_all: bool = False
    """Whether every row needs an answer, so that an empty or short one is kept."""
    set_aside: dict[str, list[int]] = field(default_factory=dict)
    """The lines of the rows that have each fault."""
    swallowing: list[int] = field(default_factory=list)
    """Lines that open a quoted field with just the separators in it that whole rows would have."""

    spells_missing: bool = False
    """Whether NA or the like has been met among numbers. Looking out for it takes a quarter of the time."""

    def frames(self, as_text: Mapping[int, np.dtype[Any]], mark: str = ".", size: int = 0) -> Iterator[pd.DataFrame]:
        """In the columns that are read as text, a spelling of "missing" stays as it is."""
        self.set_aside, self.swallowing = {}, []
        dialect, line, unfinished = self.structure.dialect, self.structure.start, ""
        # pandas has a cost for each column of each block, so a wide table needs larger blocks.
        for block in self.text.after(line, max(size, BLOCK // 2, BLOCK // 256 * self.structure.width)):
            checkpoint(min(1.0, line / self.text.lines))
            block, unfinished = unfinished + dialect.delimited(block), ""
            frame = self._parse(block, as_text, mark)
            if frame is None or not self._is_regular(block, frame):
                rows, unfinished = dialect.split(block, line)
                kept = [cells for row in rows if (cells := self._sift(row))]
                if frame is None or not len(frame) == len(kept) == len(rows):
                    frame = self._parse(dialect.join(kept), as_text, mark)
                line = rows[-1].end if rows else line
            else:
                line += len(frame)
            if frame is None:
                raise unclosed_quote(line)
            yield frame
        if unfinished:
            raise unclosed_quote(line)

    def notes(self, rows: int) -> tuple[Note, ...]:
        notes = []
        for fault, lines in self.set_aside.items():
            where = _named(lines)
            if "fields" in fault and (self.keeps_all or len(lines) > max(1, rows / 2)):
                raise InputError(f"Found {counted(len(lines), 'row')} {fault}: {where}. Check the quotes, or --sep.")
            message = f"Left out {counted(len(lines), 'row')} {fault}: {where}."
            notes.append(
                Note("ragged-rows", message, "warning") if "field" in fault else Note("skipped-lines", message)
            )
        if self.swallowing:
            message = f"A stray quote may have joined several rows into one, from {_named(self.swallowing)}."
            notes.append(Note("open-quote", message, "warning"))
        if self.structure.pads and rows:
            notes.append(
                Note("ragged-rows", f"Many rows end before field {self.structure.width}. The rest is missing.")
            )
        return tuple(notes)

    def _parse(self, block: str, as_text: Mapping[int, np.dtype[Any]], mark: str) -> pd.DataFrame | None:
        """None if a row is too long, or the block ends inside quotes."""
        dialect, width = self.structure.dialect, self.structure.width
        # pandas would cut a first row that is too long, but refuses any later one.
        lead = dialect.sep.join([f"{dialect.quote}0{dialect.quote}"] * width) + "\n"
        spellings = MISSING_SPELLINGS if self.spells_missing else [""]
        missing: dict[Any, list[str]] = {place: [""] if place in as_text else spellings for place in range(width)}
        try:
            frame: pd.DataFrame = pd.read_csv(
                io.BytesIO((lead + block).encode(errors="replace")),
                sep=r"\s+" if dialect.sep == " " else dialect.sep,
                engine="c",
                header=None,
                names=range(width),
                index_col=False,
                dtype=dict(as_text.items()),
                decimal=mark,
                keep_default_na=False,
                na_values=missing if as_text else spellings,
                skip_blank_lines=False,
                low_memory=False,
                quotechar=dialect.quote,
                escapechar=dialect.escape,
                **EXACT_FLOATS,
                skipinitialspace=" " in block,  # It slows the tokenizer even where there are none.
            )
        except (pd.errors.ParserError, OverflowError):
            return None
        worded = (dtype.kind == "O" and place not in as_text for place, dtype in enumerate(frame.dtypes))
        if not self.spells_missing and any(worded):
            self.spells_missing = True
            return self._parse(block, as_text, mark)
        return frame.iloc[1:]

    @cached_property
    def _suspect_line(self) -> re.Pattern[str]:
        """The start of a comment, a ruled line or another copy of the header."""
        starts = ["#", "[-=_]{3}"]
        if self._names:
            starts.append(r"\W+".join(map(re.escape, self._names[:5])))
        return re.compile(rf"\n[ \t,;|+\"']{{0,40}}(?:{'|'.join(starts)})")

    @cached_property
    def _names(self) -> list[str]:
        """None are given for a header of numbers, which a row of data might equal."""
        names = [name for name in self.structure.header or () if name]
        return [] if all(map(is_value, names)) else names

    def _is_regular(self, block: str, frame: pd.DataFrame) -> bool:
        """Quick tests that no row needs a closer look. pandas fills a short row without saying so."""
        dialect = self.structure.dialect
        if dialect.quote in block and count_of("\n", block) != len(frame):
            return False
        # No suspect line begins with a number, so a first column full of them saves the search.
        if (frame[0].dtype.kind not in "fi" or frame[0].hasnans) and self._suspect_line.search("\n" + block):
            return False
        open_ended = _is_empty(frame.iloc[:, -1])
        if not open_ended.any():
            return True
        if dialect.sep == " " or np.all([_is_empty(cells) for _, cells in frame[open_ended].items()], axis=0).any():
            return False
        unquoted = "".join(block.split(dialect.quote)[::2])
        return unquoted.count(dialect.sep) == len(frame) * (self.structure.width - 1)

    def _sift(self, row: Row) -> list[str] | None:
        """The row's cells at the table's width, if it is data."""
        cells, width, header = row.cells, self.structure.width, self.structure.header
        if is_blank(cells):
            is_empty_row = (len(cells) or 1) == width and not "".join(cells).strip()
            return [""] * width if self.keeps_all and is_empty_row else None
        if header and cells[-1].strip() == header[-1] and self._names and list(map(tidy, cells)) == header:
            return self._set_aside(row, "repeating the header")
        if is_comment(cells, width) and not self.text.has_header:
            return self._set_aside(row, "beginning with #")
        if len(cells) == width:
            extra_lines = row.end - row.line - 1
            if extra_lines and "".join(cells).count(self.structure.dialect.sep) == extra_lines * (width - 1) > 0:
                self.swallowing.append(row.line)
            return cells
        if len(cells) > width:
            extra = "".join(cells[width:]).strip()
            return self._set_aside(row, f"with more than {width} fields") if extra else cells[:width]
        if self.structure.pads or self.keeps_all:
            return cells + [""] * (width - len(cells))
        return self._set_aside(row, f"with fewer than {width} fields" if len(cells) > 1 else "with a single field")

    def _set_aside(self, row: Row, fault: str) -> list[str] | None:
        self.set_aside.setdefault(fault, []).append(row.line)
        return None


class _Watched(io.BufferedIOBase):
    """A stream that reports how far it has been read, can be cancelled, and counts the separators in it."""

    def __init__(self, stream: IO[bytes], size: int, sep: str) -> None:
        self._stream, self._size, self._sep, self.marks = stream, size, sep, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        checkpoint(min(1.0, self._stream.tell() / self._size))
        block = self._stream.read(-1 if size is None else size)
        self.marks += count_of(self._sep, block)
        return block

    read1 = read


def _is_empty(cells: pd.Series) -> Bools:
    """Bytes are never NaN."""
    values = cells.to_numpy()
    return np.asarray(values == b"" if len(values) and isinstance(values[0], bytes) else pd.isna(values))


def _named(lines: list[int]) -> str:
    numbers = listed([str(line + 1) for line in lines[:5]], total=len(lines))
    return f"lines {numbers}" if len(lines) > 1 else f"line {numbers}"


class _TextBuilder:
    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = [np.empty(0, np.int32)]
        self.places: dict[str, int] = {}

    def add(self, cells: pd.Series) -> None:
        codes, texts = pd.factorize(cells.to_numpy())
        known = self.places
        places = [known.setdefault(text, len(known)) if text else -1 for text in map(str.strip, texts)]
        self.pieces.append(np.array([*places, -1], np.int32)[codes])

    def finish(self) -> Cells:
        return TextCells(np.concatenate(self.pieces), list(self.places))


class _ByteBuilder:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.pieces = [np.empty(0, dtype)]

    def add(self, cells: pd.Series) -> None:
        self.pieces.append(np.asarray(cells, self.pieces[0].dtype))

    def finish(self) -> Cells:
        texts = ByteTexts(np.concatenate(self.pieces))
        cells = TextCells(np.arange(len(texts), dtype=np.int32), texts)
        repeats = len(texts.take(slice(MANY_TEXTS)).distinct()[1]) <= 2 * MOST_LEVELS
        return cells.as_text() if repeats and not _is_cut(cells) else cells.without_missing()


def _is_cut(cells: Cells) -> bool:
    """Whether some text may have been too long for its bytes."""
    return (
        isinstance(cells, TextCells) and isinstance(cells.texts, ByteTexts) and cells.texts.matrix[:, -1].any().item()
    )


def _dtype_for(sample: list[str]) -> np.dtype[Any]:
    """Bytes for numbers and dates, with room for longer ones further down."""
    longest = max((len(cell.encode(errors="replace")) for cell in sample), default=0)
    are_values = 0 < longest < LONGEST and 2 * sum(map(is_value, sample[:10])) > len(sample[:10])
    return np.dtype(f"S{WORD * ((longest + 4) // WORD + 1)}") if are_values else _STRINGS


class _NumberBuilder:
    def __init__(self, rows: int, mark: str, shows_mark: bool) -> None:
        self.values, self.rows, self.mark, self.shows_mark = np.empty(rows), 0, mark, shows_mark
        self.words: dict[int, str] = {}

    def add(self, cells: pd.Series) -> None:
        start, self.rows = self.rows, self.rows + len(cells)
        if self.rows > len(self.values):
            self.values = np.resize(self.values, 2 * self.rows)
        piece = self.values[start : self.rows]
        if cells.dtype.kind in "fiu":
            piece[:] = cells.to_numpy()
        else:
            piece[:] = [self._value(str(cell).strip(), row) for row, cell in enumerate(cells.tolist(), start)]
        piece[np.isinf(piece)] = np.nan

    def _value(self, text: str, row: int) -> float:
        if PLAIN[self.mark].fullmatch(text):
            return float(text.replace(",", "."))
        if not is_missing(text):
            self.words[row] = text
        return np.nan

    def finish(self) -> Cells:
        words = None
        if self.words:
            codes = np.full(self.rows, -1, np.int32)
            codes[list(self.words)], texts = pd.factorize(np.array(list(self.words.values()), object))
            words = TextCells(codes, list(texts))
        return NumberCells(self.values[: self.rows], words, self.mark if self.shows_mark else "")


class DelimitedTable(StoredTable):
    """Columns whose first cells are plain numbers are parsed as such, and read again as text if that proves wrong."""

    def __init__(self, source: InputFile, parser: Parser, as_text: set[int], given_mark: str) -> None:
        structure, sep = parser.structure, parser.structure.dialect.sep
        self.parser, self.header, self.width = parser, structure.header, structure.width
        self._source = source
        self.most_rows, self.size = max(0, parser.text.lines - structure.start), parser.text.size
        rows = structure.sample[: max(20, 4_000 // structure.width)]
        self._samples = [list(filterfalse(is_missing, [row[place] for row in rows])) for place in range(self.width)]
        self._mark = mark = "." if sep == "," else given_mark or _usual_mark(self._samples, sep)
        self._as_text = {
            place: _dtype_for(sample) if self.most_rows > MANY_TEXTS else _STRINGS
            for place, sample in enumerate(self._samples)
            if not _is_plain(sample, mark)
        } | dict.fromkeys(as_text, _STRINGS)
        self._shows_mark = [_shows(sample, mark) for sample in self._samples]

    def read(self, keep: RowFilter | None = None) -> list[Cells]:
        while True:
            columns = (not keep and self._read_at_once()) or self._built(
                self._frames(keep), 0 if keep else self.most_rows
            )
            numeric = {place: cells for place, cells in enumerate(columns) if isinstance(cells, NumberCells)}
            padded = _padded_further_down(self.parser, numeric, self._samples)
            self._as_text |= dict.fromkeys(padded, _STRINGS)
            if not self.revise(columns) and not padded:
                return columns

    def blocks(self) -> Iterator[list[Cells]]:
        return (self._built([frame], len(frame)) for frame in self._frames(None, 2 * BLOCK))

    def revise(self, block: list[Cells]) -> bool:
        first = self.parser.structure.sample[:20]
        doubtful = {
            place
            for place, cells in enumerate(block)
            if _is_cut(cells) or (isinstance(cells, NumberCells) and _needs_text(cells, [row[place] for row in first]))
        }
        self._as_text |= dict.fromkeys(doubtful, _STRINGS)
        return bool(doubtful)

    def written(self) -> Iterator[list[list[str]]]:
        for frame in self.parser.frames(dict.fromkeys(range(self.width), _STRINGS)):
            yield frame.to_numpy(object, na_value="").T.tolist()

    def notes(self) -> tuple[Note, ...]:
        return (*self.parser.text.notes, *self.parser.structure.notes, *self.parser.notes(self.rows))

    def _read_at_once(self) -> list[Cells] | None:
        """A file of nothing but full rows of numbers needs no closer look, and saves a third of the time."""
        source, structure, sep = self._source, self.parser.structure, self.parser.structure.dialect.sep
        is_plain = self.parser.text.encoding == "utf-8" and not source.unpack and not structure.dialect.cuts
        if self._as_text or not is_plain or sep == " " or self.width < 2 or self.size not in AT_ONCE_BYTES:
            return None
        spellings = list(set(MISSING_SPELLINGS).intersection(chain([""], *structure.sample)))
        keywords: dict[str, Any] = {"sep": sep, "decimal": self._mark, "quoting": csv.QUOTE_NONE, **EXACT_FLOATS}
        with source.open() as stream:
            top = b"".join(stream.readline() for _ in range(structure.start))
            if b"\r" in top.replace(b"\r\n", b""):  # Such lines were counted, but not passed over.
                return None
            watched: Any = _Watched(stream, self.size, sep)
            try:
                frame = pd.read_csv(
                    watched, header=None, na_values=spellings, keep_default_na=False, dtype=float, **keywords
                )
            except ValueError:
                return None
        columns = [values.to_numpy() for _, values in frame.items()]
        # pandas fills a short row without saying so, and can overlook a long one.
        if len(columns) != self.width or watched.marks != len(frame) * (self.width - 1):
            return None
        gapped = np.flatnonzero(np.isnan(columns[0]))
        if np.isnan([values[gapped] for values in columns]).all(axis=0).any():
            return None
        self.rows = len(frame)
        finite = (
            np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values for values in columns
        )
        return [NumberCells(v, None, self._mark * shows) for v, shows in zip(finite, self._shows_mark, strict=True)]

    def _frames(self, keep: RowFilter | None, size: int = 0) -> Iterator[pd.DataFrame]:
        self.rows = 0
        for frame in self.parser.frames(self._as_text, self._mark, size):
            start, self.rows = self.rows, self.rows + len(frame)
            yield frame[keep(np.arange(start, self.rows) + 1)] if keep else frame

    def _built(self, frames: Iterable[pd.DataFrame], rows: int) -> list[Cells]:
        builders = [self._builder(place, rows) for place in range(self.width)]
        for frame in frames:
            for builder, (_, cells) in zip(builders, frame.items(), strict=True):
                builder.add(cells)
        return [builder.finish() for builder in builders]

    def _builder(self, place: int, rows: int) -> _NumberBuilder | _TextBuilder | _ByteBuilder:
        if (dtype := self._as_text.get(place)) is None:
            return _NumberBuilder(rows, self._mark, self._shows_mark[place])
        return _TextBuilder() if dtype is _STRINGS else _ByteBuilder(dtype)


def _usual_mark(samples: list[list[str]], sep: str) -> str:
    """A wrong guess costs only time."""
    numbers = [number for sample in samples[:50] for cell in sample[:20] if (number := read_number(cell))]
    lead = sum(math.isnan(number.with_point) - math.isnan(number.with_comma) for number in numbers)
    return "," if lead > 0 or (not lead and sep == ";") else "."


def _shows(sample: list[str], mark: str) -> bool:
    return any(mark in cell and not AMBIGUOUS.fullmatch(cell) and PLAIN[mark].fullmatch(cell) for cell in sample)


def _is_plain(sample: list[str], mark: str) -> bool:
    """Not so for 1.234 alone, whose meaning depends on other columns, or for codes that a float would change."""
    if any(len(cell) > 15 or (cell[0] == "0" and len(cell) > 1) for cell in filter(str.isdecimal, sample)):
        return False
    if not _shows(sample, mark) and any(map(AMBIGUOUS.fullmatch, sample)):
        return False
    return list(map(PLAIN[mark].fullmatch, sample)).count(None) <= FEW_WORDS * len(sample)


def _needs_text(cells: NumberCells, start: list[str]) -> bool:
    if not cells.words:
        return "NA" in start and bool(np.isnan(cells.values).all())  # It may be the level of that name.
    many = cells.words.counts.sum() > FEW_WORDS * np.count_nonzero(~np.isnan(cells.values))
    return bool(many or any(map(read_number_or_bound, cells.words.texts)))


def _padded_further_down(parser: Parser, numeric: dict[int, NumberCells], samples: list[list[str]]) -> set[int]:
    """Columns that begin with codes of one width, as 35004, and whose smaller values are written as 06001."""
    patterns = {}
    for place, cells in numeric.items():
        width = len(samples[place][0]) if samples[place] else 0
        if width > 1 and all(len(cell) == width and cell.isdecimal() for cell in samples[place]):
            shorter = cells.values[(cells.values < 10 ** (width - 1)) & (cells.values >= 0)]
            if len(shorter) and len(np.unique(cells.values[: 5 * MOST_LEVELS])) <= MOST_LEVELS:
                # The digits come first in the pattern, which makes the search fast.
                padded = f"{int(shorter.max()):0{width}}"
                patterns[place] = re.compile(rf"{padded}(?<![\d.:/-]{padded})(?![\d.:/-])")
    blocks = parser.text.blocks() if patterns else ()
    return {place for block in blocks for place, pattern in patterns.items() if pattern.search(block)}
