"""Short texts that seldom repeat, such as timestamps and amounts, as one array of bytes.

Texts that differ only in their digits have one *shape*. The rules of reading are applied once to each shape, and
NumPy does the rest, which is ten times faster than making a string of each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Bools, Ints

WORD = 8
"""The array's width is a multiple of this, so that its bytes can be compared as integers."""
ZERO = ord("0")
FEWEST_ALIKE = 20
MANY_TEXTS = 5_000
"""Fewer are not worth reading by shape."""
LONGEST = 50


@dataclass(frozen=True, eq=False)
class ByteTexts(Sequence[str]):
    """In UTF-8. Unlike a column's usual list of texts, it may hold one twice."""

    array: NDArray[np.bytes_]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "ByteTexts":
        array = np.array([text.encode(errors="replace") for text in texts], np.bytes_)
        return cls(array.astype(f"S{WORD * -(-array.itemsize // WORD)}"))

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: Any) -> str | list[str]:
        return list(self.take(place)) if isinstance(place, slice) else _decoded(self.array[place])

    def __iter__(self) -> Iterator[str]:
        return map(_decoded, self.array.tolist())

    def take(self, places: Ints | Bools | slice) -> "ByteTexts":
        return ByteTexts(np.ascontiguousarray(self.array[places]))

    def after(self, texts: Sequence[str]) -> "ByteTexts":
        """With these in front."""
        return ByteTexts(np.concatenate([ByteTexts.of(texts).array, self.array]))

    def joined(self) -> str:
        """With a null between each and the next."""
        return b"\0".join(self.array.tolist()).decode(errors="replace")

    @property
    def matrix(self) -> NDArray[np.uint8]:
        """A row for each text."""
        return self.array.view(np.uint8).reshape(len(self), self.array.itemsize)

    def distinct(self) -> tuple[Ints, "ByteTexts"]:
        """Each text's place among the distinct ones, and those in the order in which they first come."""
        codes, count = np.zeros(len(self), np.int64), min(1, len(self))
        for word in self.matrix.view(np.int64).T:
            if (word != word[:1]).any():
                own, values = pd.factorize(word)
                codes, values = pd.factorize(codes * len(values) + own) if count > 1 else (own, values)
                count = len(values)
        places = np.empty(count, np.int64)
        places[codes] = np.arange(len(self))
        return codes, self.take(places)

    @cached_property
    def shapes(self) -> tuple[Ints, "ByteTexts"]:
        """As `distinct`, with a nine for every digit."""
        nines = ord("9") - self.matrix  # It wraps round, so only a digit gives less than 10.
        nines *= nines < 10
        nines += self.matrix
        return ByteTexts(nines.view(self.array.dtype)[:, 0]).distinct()

    def alike(self) -> Iterator[tuple[bytes, Ints, NDArray[np.uint8]]]:
        """Each common shape, with the places of its texts and a copy of their bytes."""
        codes, shapes = self.shapes
        counts = np.bincount(codes)
        for code in np.flatnonzero(counts >= max(FEWEST_ALIKE, len(self) / 500)):
            places = np.flatnonzero(codes == code)
            yield bytes(shapes.array[code]), places, self.matrix.take(places, axis=0)


def whole_numbers(matrix: NDArray[np.uint8], columns: Sequence[int]) -> Ints:
    """What the digits in these columns spell."""
    numbers = np.full(len(matrix), 0)
    for column in columns:
        numbers *= 10
        numbers += matrix[:, column]
    numbers -= ZERO * (10 ** len(columns) // 9)
    return numbers


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace").strip()
