"""Room on disk for what has to be read again, and is too long to hold in memory."""

import io
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO, Any, Generic, Literal, TypeVar

from engine.messages import InputError

IN_MEMORY = 8_000_000
Item = TypeVar("Item")


class Spool:
    """Bytes in a file that has no name, so that nothing is left behind however the process ends."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.SpooledTemporaryFile(IN_MEMORY), threading.Lock()  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self._file.close)

    def write(self, content: bytes) -> None:
        try:
            with self._lock:
                self._file.seek(self.size)
                self.size += self._file.write(content)
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room."
            ) from None

    def read_at(self, place: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(place)
            return self._file.read(size)

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        """As a path's. Each reader has a position of its own."""
        return io.BufferedReader(_Reader(self))


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool, self._place = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._spool.size)[whence])
        return self._place

    def readinto(self, buffer: Any) -> int:
        content = self._spool.read_at(self._place, len(buffer))
        buffer[: len(content)] = content
        self._place += len(content)
        return len(content)


class SpooledList(Generic[Item]):
    """Its items are in memory one at a time."""

    def __init__(self) -> None:
        self._spool, self._length = Spool(), 0

    def append(self, item: Item) -> None:
        self._spool.write(pickle.dumps(item))
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        with self._spool.open() as stream:
            for _ in range(self._length):
                yield pickle.load(stream)
