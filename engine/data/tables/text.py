"""Bytes as lines of text. Every other format is rewritten as such lines, so that one reader serves them all."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import charset_normalizer
import numpy as np

from engine import limits
from engine.data.tables.source import BLOCK, Source
from engine.messages import InputError, Note

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LONGEST_LINE = 16 * BLOCK
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_PADDING = "\0\ufeff\x1a"
"""Left by fixed-width exports, by joining files that have byte-order marks, and by DOS."""


@dataclass(frozen=True)
class Text:
    blocks: Callable[[], Iterable[str]]
    """Pieces that each end with a whole line and its newline."""
    lines: int
    """At least as many as there are."""
    encoding: str | None = None
    """None for CSV that was made here from another format."""
    has_header: bool | None = None
    notes: tuple[Note, ...] = ()

    def after(self, lines: int, size: int = 0) -> Iterator[str]:
        """The blocks that follow so many lines, joined until they have `size` characters. Closing blank lines go."""
        held = ""
        for block in self.blocks():
            if lines:
                *passed, block = block.split("\n", lines)
                lines -= len(passed)
            held += block
            if len(held) > size and (end := len(held.rstrip("\n")) if held[-2:] == "\n\n" else len(held) - 1):
                yield held[: end + 1]
                held = held[end + 1 :]
        if filled := held.rstrip("\n"):
            yield filled + "\n"


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().replace("\r", " ").replace("\0", "")


def require_rows(rows: int, width: int = 1) -> None:
    limits.require(width, limits.COLUMNS, "columns", "Use fewer, or check --sep.")
    limits.require(rows, limits.ROWS, "rows", "Use part of the table.")
    limits.require(rows * width, limits.CELLS, "cells", "Use part of the table.")


def decode(source: Source, encoding: str | None) -> Text:
    lines, evidence = _survey(source)
    if not evidence:
        raise InputError(f"{source.name} is empty.")
    if encoding is None:
        matches = charset_normalizer.from_bytes(
            evidence, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False
        )
        if not matches:
            raise _not_text(source)
        # Its own ranking is by how much the text looks like prose, and puts "âˆ’3.5" above "−3.5".
        encoding = min((match.encoding for match in matches), key=ENCODINGS.index)
    text = Text(lambda: _decoded(source, encoding), lines, encoding)
    start = next(iter(text.blocks()), "")[:4096]
    if len(_CONTROL.findall(start)) > len(start) / 50:
        raise _not_text(source)
    return text


def _not_text(source: Source) -> InputError:
    return InputError(
        f"{source.name} is not a table in a known format: it is binary, or text that needs --encoding. "
        "Use CSV or other delimited text, xlsx, JSON lines or Parquet."
    )


def _survey(source: Source) -> tuple[int, bytes]:
    """The number of lines, and the first block that says anything about the encoding."""
    ends, evidence = 0, b""
    for block in source.blocks():
        codes = np.frombuffer(block, np.uint8)
        ends += int(np.count_nonzero(codes == 10))
        if b"\r" in block:
            # The second test is for UTF-16, where a zero byte stands between CR and LF.
            ends += int(np.count_nonzero((codes[:-2] == 13) & (codes[1:-1] != 10) & (codes[1:-1] != 0)))
        require_rows(ends - 1)
        if not evidence or (evidence.isascii() and not block.isascii()):
            evidence = block
    end = len(evidence)
    if end == BLOCK:
        while end > 2 and evidence[end - 1] >= 0x80:  # Do not end in the middle of a character.
            end -= 2
    return ends + 1, evidence[:end]


def _decoded(source: Source, encoding: str) -> Iterator[str]:
    with source.open() as stream, io.TextIOWrapper(stream, encoding) as reader:
        try:
            while block := reader.read(BLOCK):
                rest = reader.readline(LONGEST_LINE)
                limits.require(len(rest) + 1, LONGEST_LINE, "characters in one line", "Is this a table?")
                block += rest
                for padding in _PADDING:
                    if padding in block:
                        block = block.replace(padding, "")
                yield block if block.endswith("\n") else block + "\n"
        except UnicodeError:
            raise InputError(f"{source.name} is not {encoding} throughout. Name its --encoding.") from None
