"""A file's bytes, opened and unpacked within the size limits, and those bytes as lines of text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from engine import limits
from engine.messages import InputError, Note
from engine.spool import Spool
from engine.work import checkpoint

BLOCK = 1 << 20
PROJECT_AFTER = 128 * BLOCK
"""Once this much is unpacked, the ratio so far stands for the whole file, so that a bomb is refused early."""
STANDARD_INPUT = "standard input"
SAMPLE_IT = "Study a sample, as with --rows 100000."
AS_CSV = "Save it as CSV, which --rows can sample."
UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, ValueError)


@dataclass(frozen=True)
class InputFile:
    """Bytes that can be read more than once, without a large file being held in memory."""

    name: str
    stored: Path | bytes | Spool
    unpack: Callable[[IO[bytes]], Any] | None = None
    is_limited: bool = True
    """False if it will be sampled or streamed, so that its length does not matter."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._open_stored() as stored:
            yield self.unpack(stored) if self.unpack else stored

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(512)

    def blocks(self) -> Iterator[bytes]:
        with self._open_stored() as stored:
            size, unpacked = stored.seek(0, io.SEEK_END), 0
            stored.seek(0)
            stream = self.unpack(stored) if self.unpack else stored
            while block := stream.read(BLOCK):
                checkpoint()
                unpacked += len(block)
                projects = unpacked >= PROJECT_AFTER or not self.unpack
                if self.is_limited:
                    require_size(unpacked * size / max(stored.tell(), 1) if projects else unpacked)
                yield block

    @contextmanager
    def _open_stored(self) -> Iterator[IO[bytes]]:
        given = self.stored
        with _explained(self.name), io.BytesIO(given) if isinstance(given, bytes) else given.open("rb") as stored:
            yield stored


def require_size(size: float, remedy: str = SAMPLE_IT) -> None:
    limits.require(size, limits.UNPACKED_BYTES, "bytes of unpacked data", remedy)


def open_file(given: str | Path | bytes, is_limited: bool = True) -> InputFile:
    source = InputFile(*_stored(given, is_limited), is_limited=is_limited)
    start = source.start()
    for magic, unpack in UNPACKERS.items():
        if re.match(magic, start):
            return replace(source, unpack=unpack)
    if start.startswith(b"PK\x03\x04"):
        return _archived(source)
    return source


def file_named(given: str | Path) -> Path:
    return Path(given).expanduser() if str(given).startswith("~/") else Path(given)


def _stored(given: str | Path | bytes, is_limited: bool) -> tuple[str, Path | bytes | Spool]:
    if isinstance(given, bytes):
        return STANDARD_INPUT, given
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        with _explained(STANDARD_INPUT):
            return STANDARD_INPUT, _drained(sys.stdin.buffer, is_limited)
    if "\0" in str(given) or not str(given):
        raise InputError(f"{str(given)!r} is not a file name.")
    if re.match(r"\w+://", str(given)):
        raise InputError(f"{given} is an address, not a file. Download it first, or pipe it in and give - as the file.")
    with _explained(str(given)):
        path = file_named(given)
        if path.is_file() and path.stat().st_size:
            return path.name, path
        with path.open("rb") as pipe:
            return path.name, _drained(pipe, is_limited)


def _drained(pipe: IO[bytes], is_limited: bool) -> Spool:
    """A pipe can be read only once, so its content is kept."""
    content = Spool()
    while block := pipe.read(BLOCK):
        checkpoint()
        if is_limited:
            require_size(content.size + len(block))
        content.write(block)
    return content


def _archived(source: InputFile) -> InputFile:
    """The one file in a zip archive. A workbook is a zip archive too, and is left as it is."""
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{source.name} is protected by a password. Unpack it first.")
    names = [member.filename for member in members if not member.filename.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX")]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        require_size(sum(member.file_size for member in members), AS_CSV)
        return source
    if names[:1] == ["regtui.json"]:
        raise InputError(f"{source.name} is a model file, not a table. Use it as in: regtui predict MODEL FILE.")
    if len(names) != 1:
        raise InputError(f"{source.name} holds {len(names)} files. Unpack it, and name the one with the table.")
    if source.is_limited:
        require_size(sum(member.file_size for member in members))
    return replace(source, unpack=lambda stored: zipfile.ZipFile(stored).open(names[0]))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder. Name a file in it.") from None
    except (OSError, *DAMAGE) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {name}: {cause}.") from None


LONGEST_LINE = 16 * BLOCK
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_PADDING = "\0\ufeff\x1a"
"""Left by fixed-width exports, by joining files that have byte-order marks, and by DOS."""


@dataclass(frozen=True)
class TextFile:
    blocks: Callable[[], Iterable[str]]
    """Pieces that each end with a whole line and its newline."""
    lines: int
    """At least as many as there are."""
    size: int
    """In bytes or characters."""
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


def count_of(character: str, block: str | bytes) -> int:
    """For an ASCII character. It is several times faster than `str.count`."""
    codes = np.frombuffer(block.encode(errors="replace") if isinstance(block, str) else block, np.uint8)
    return int(np.count_nonzero(codes == ord(character)))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().replace("\r", " ").replace("\0", "")


def require_rows(rows: int, width: int = 1, remedy: str = SAMPLE_IT) -> None:
    limits.require(width, limits.COLUMNS, "columns", "Use fewer, or check --sep.")
    limits.require(rows, limits.ROWS, "rows", remedy)
    limits.require(rows * width, limits.CELLS, "cells", remedy)


def decode(source: InputFile, encoding: str | None) -> TextFile:
    lines, size, evidence = _survey(source)
    if evidence and not encoding:
        import ftfy  # Its import takes longer than reading a small file.

        try:
            encoding = ftfy.guess_bytes(evidence)[1]
        except UnicodeError:
            raise _not_text(source) from None
    encoding = encoding or "utf-8"
    text = TextFile(lambda: _decoded(source, encoding), lines, size, encoding)
    start = next(iter(text.blocks()), "")[:4096]
    if len(_CONTROL.findall(start)) > len(start) / 50:
        raise _not_text(source)
    return text


def _not_text(source: InputFile) -> InputError:
    return InputError(
        f"{source.name} is not a table in a known format: it is binary, or text that needs --encoding. "
        "Use CSV or other delimited text, xlsx, JSON lines or Parquet."
    )


def _survey(source: InputFile) -> tuple[int, int, bytes]:
    """The numbers of lines and bytes, and the first block that is not ASCII, which alone tells of the encoding."""
    ends, size, evidence = 0, 0, b""
    for block in source.blocks():
        codes, size = np.frombuffer(block, np.uint8), size + len(block)
        ends += int(np.count_nonzero(codes == 10))
        if b"\r" in block:
            # The second test is for UTF-16, where a zero byte stands between CR and LF.
            ends += int(np.count_nonzero((codes[:-2] == 13) & (codes[1:-1] != 10) & (codes[1:-1] != 0)))
        if source.is_limited:
            require_rows(ends - 1)
        if not evidence and not block.isascii():
            evidence = block
    end = len(evidence)
    if end == BLOCK:
        while end > 2 and evidence[end - 1] >= 0x80:  # Do not end in the middle of a character.
            end -= 2
    return ends + 1, size, evidence[:end]


def _decoded(source: InputFile, encoding: str) -> Iterator[str]:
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
