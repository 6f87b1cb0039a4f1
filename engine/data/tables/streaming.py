"""A file to predict from, read a block at a time in the terms of a model's features.

A cell's meaning can depend on the rest of its column, as that of 01/02/2024 or 1,234 does. So a long file is first
surveyed for a *guide* to each column: an even sample of its cells, and one of every shape. It decides for all blocks.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.feature import Feature
from engine.data.names import unique_names
from engine.data.subsample import Subsample
from engine.data.tables.cells import Cells, NumberCells, TextCells
from engine.data.tables.features import stacked
from engine.data.tables.files import InputFile
from engine.data.tables.matching import TableMatcher
from engine.data.tables.options import ReadOptions
from engine.data.tables.reading import footer, open_table, require_data, table_without_totals, typed_table
from engine.data.tables.shapes import ByteTexts
from engine.data.tables.stored import StoredTable
from engine.messages import Note, distinct, listed
from engine.work import checkpoint

WHOLE_CELLS = 500_000
"""A file with no more is read in one block."""
GUIDE_ROWS = 2_000
MOST_SHAPES = 200
_SHAPE = str.maketrans("012345678", "9" * 9)
_TELLING = (
    re.compile(r"\0(?:1[3-9]|[23]\d)[-/.]\d[^\0]*"),
    re.compile(r"\0\d\d?[-/.](?:1[3-9]|[23]\d)[^\0]*"),
    re.compile(r"\0\W?0[.,]\d[^\0]*"),
)
"""What a shape hides: a day above 12 in either place, and a leading zero, which no thousands mark follows."""


class NewRows:
    """Iterating gives X, block by block. `notes` are complete after that."""

    def __init__(
        self,
        source: InputFile,
        options: ReadOptions,
        features: Sequence[Feature],
        sample: Subsample | None = None,
        keeps_all: bool = True,
    ) -> None:
        """Unless it `keeps_all`, totals and closing remarks are left out, as they are in training."""
        self._stored = stored = open_table(source, options, features, keeps_all)
        guides, self._whole = (_survey(stored), []) if stored.exceeds(WHOLE_CELLS) else ([], stored.read())
        require_data(stored, source)
        self.rows = stored.rows
        as_table = typed_table if keeps_all or guides else table_without_totals
        self._table = table = as_table(stored, guides or self._whole, source, options)
        self._keeps_all, self._footer_notes = keeps_all, tuple[Note, ...]()
        self._names = unique_names(stored.header or [""] * stored.width)
        by_name = dict(zip(self._names, guides, strict=False))
        self._matcher = TableMatcher(table.names, features, table.context, table.name, by_name)
        self._sample = sample if sample and sample.rows < self.rows else None
        self._highest_key = self._sample.highest_key(self.rows) if self._sample else 1.0

    def __iter__(self) -> Iterator[Floats]:
        done = 0
        for block in [self._whole] if self._whole else self._stored.blocks():
            numbers, done = np.arange(done, done + block[0].rows) + 1, done + block[0].rows
            if not (kept := self._kept(block, numbers)).all():
                block, numbers = [cells.take(kept) for cells in block], numbers[kept]
            if len(numbers):
                values, _ = self._matcher.match(dict(zip(self._names, block, strict=True)), numbers)
                yield stacked(values, len(numbers))

    @property
    def notes(self) -> tuple[Note, ...]:
        notes = [*self._table.notes, *self._footer_notes, *self._matcher.notes]
        if shown := listed([f"{count:,} in {name!r}" for name, count in self._matcher.gaps.items() if count]):
            notes.append(Note("filled-values", f"Some values are missing: {shown}."))
        return distinct([*notes, *([self._sample.note(self.rows)] if self._sample else [])])

    @property
    def header(self) -> list[str]:
        """As it was written, less the columns that have neither a name nor a value."""
        return list(compress(self._stored.header or self._names, self._is_kept))

    def written(self) -> Iterator[list[list[str]]]:
        """Blocks of those columns, with every cell as it was written."""
        done, is_kept = 0, self._is_kept
        for block in self._stored.written():
            start, done, block = done, done + len(block[0]), list(compress(block, is_kept))
            if self._sample:
                kept = self._sampled(np.arange(start, done) + 1).tolist()
                block = [list(compress(cells, kept)) for cells in block]
            yield block

    @property
    def _is_kept(self) -> list[bool]:
        kept = set(self._table.names)
        return [name in kept for name in self._names]

    def _kept(self, block: list[Cells], numbers: Ints) -> Bools:
        kept = self._sampled(numbers) if self._sample else np.ones(len(numbers), bool)
        if self._keeps_all or self.rows not in numbers[-1:]:
            return kept
        if self._whole:
            return kept & np.isin(numbers, self._table.row_numbers)
        labels, self._footer_notes = footer(self._stored, block)
        return kept & (numbers <= self.rows - len(labels))

    def _sampled(self, numbers: Ints) -> Bools:
        assert self._sample
        return self._sample.keys(numbers) <= self._highest_key


def _survey(stored: StoredTable) -> list[Cells]:
    """Each column's guide."""
    stride = 1 + stored.most_rows // GUIDE_ROWS
    while True:
        guides, rows = list[_Guide](), 0
        for block in stored.blocks():
            if stored.revise(block):
                break
            guides = guides or [_Guide() for _ in block]
            sampled = np.arange(rows, rows + block[0].rows) % stride == 0
            for guide, cells in zip(guides, block, strict=True):
                checkpoint()
                guide.add(cells, sampled)
            rows += block[0].rows
        else:
            return [guide.cells() for guide in guides]


class _Guide:
    def __init__(self) -> None:
        self._numbers: NumberCells | None = None
        self._texts: list[str] = []
        self._shapes: set[object] = set()

    def add(self, cells: Cells, sampled: Bools) -> None:
        if isinstance(cells, NumberCells):  # Their meaning is settled, so it matters only whether there are any.
            if self._numbers is None or not self._numbers.rows:
                is_filled = ~np.isnan(cells.values)
                self._numbers = cells.take(is_filled & (is_filled.cumsum() <= 100))
            return
        counts = np.bincount(cells.codes[sampled] + 1, minlength=len(cells.texts) + 1)[1:]
        for place in self._new_shapes(cells.texts):
            counts[place] = max(counts[place], 1)
        self._texts += [cells.texts[place] for place in np.repeat(np.arange(len(counts)), counts).tolist()]

    def _new_shapes(self, texts: Sequence[str]) -> Iterator[int]:
        joined = "\0" + (texts.joined() if isinstance(texts, ByteTexts) else "\0".join(texts))
        for pattern in _TELLING:
            if pattern not in self._shapes and (found := pattern.search(joined)):
                self._shapes.add(pattern)
                yield min(joined.count("\0", 0, found.start()), len(texts) - 1)
        shapes = joined.translate(_SHAPE).split("\0")[1 : len(texts) + 1] if len(self._shapes) < MOST_SHAPES else []
        for shape in dict.fromkeys(shapes):
            if shape not in self._shapes and len(self._shapes) < MOST_SHAPES:
                self._shapes.add(shape)
                yield shapes.index(shape)

    def cells(self) -> Cells:
        return self._numbers or TextCells(np.arange(len(self._texts), dtype=np.int32), self._texts).renamed(self._texts)
