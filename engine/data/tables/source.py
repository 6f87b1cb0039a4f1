"""A file's bytes: opened, unpacked and kept within the size limit."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from engine import limits
from engine.messages import InputError
from engine.work import checkpoint

BLOCK = 1 << 20
PROJECT_AFTER = 128 * BLOCK
"""Once this much is unpacked, the ratio so far stands for the whole file, so that a bomb is refused early."""
STANDARD_INPUT = "standard input"
UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, ValueError)


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once, without a large file being held in memory."""

    name: str
    stored: Path | bytes
    unpack: Callable[[IO[bytes]], Any] | None = None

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
                require_size(unpacked * size / max(stored.tell(), 1) if projects else unpacked)
                yield block

    @contextmanager
    def _open_stored(self) -> Iterator[IO[bytes]]:
        with (
            _explained(self.name),
            io.BytesIO(self.stored) if isinstance(self.stored, bytes) else self.stored.open("rb") as stored,
        ):
            yield stored


def require_size(size: float) -> None:
    limits.require(size, limits.UNPACKED_BYTES, "bytes of unpacked data", "Use part of the table.")


def open_source(given: str | Path | bytes) -> Source:
    source = _stored(given)
    start = source.start()
    for magic, unpack in UNPACKERS.items():
        if re.match(magic, start):
            return replace(source, unpack=unpack)
    if start.startswith(b"PK\x03\x04"):
        return _archived(source)
    return source


def file_named(given: str | Path) -> Path:
    return Path(given).expanduser() if str(given).startswith("~/") else Path(given)


def _stored(given: str | Path | bytes) -> Source:
    if isinstance(given, bytes):
        return Source(STANDARD_INPUT, given)
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        with _explained(STANDARD_INPUT):
            return Source(STANDARD_INPUT, _drained(sys.stdin.buffer))
    if "\0" in str(given) or not str(given):
        raise InputError(f"{str(given)!r} is not a file name.")
    if re.match(r"\w+://", str(given)):
        raise InputError(f"{given} is an address, not a file. Download it first, or pipe it in and give - as the file.")
    with _explained(str(given)):
        path = file_named(given)
        if path.is_file() and path.stat().st_size:
            return Source(path.name, path)
        with path.open("rb") as pipe:
            return Source(path.name, _drained(pipe))


def _drained(pipe: IO[bytes]) -> bytes:
    """A pipe can be read only once, so its content is kept."""
    content = io.BytesIO()
    while block := pipe.read(BLOCK):
        checkpoint()
        require_size(content.tell() + len(block))
        content.write(block)
    return content.getvalue()


def _archived(source: Source) -> Source:
    """The one file in a zip archive. A workbook is a zip archive too, and is left as it is."""
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
    require_size(sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{source.name} is protected by a password. Unpack it first.")
    names = [member.filename for member in members if not member.filename.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX")]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return source
    if len(names) != 1:
        raise InputError(f"{source.name} holds {len(names)} files. Unpack it, and name the one with the table.")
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
