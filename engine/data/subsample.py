"""A uniform sample of a table: the rows whose numbers hash lowest.

A row's fate does not depend on how the file is read, and a larger sample holds every smaller one.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.messages import Note

_STEP = 500_000


@dataclass(frozen=True)
class Subsample:
    rows: int
    seed: int = 0

    @property
    def pool(self) -> int:
        """The rows to keep while reading, so that enough are left once those with no target have gone."""
        return math.ceil(1.25 * self.rows) + 200

    def keys(self, numbers: Ints) -> Floats:
        """From 0 up to 1, by SplitMix64."""
        start = np.random.default_rng([self.seed, 17]).integers(2**64, dtype=np.uint64)
        bits = start + numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
        return np.asarray(((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / 2.0**53)

    def among(self, numbers: Ints) -> Ints:
        """The places of the sampled rows, in order."""
        return np.sort(np.argsort(self.keys(numbers), kind="stable")[: self.rows])

    def highest_key(self, total: int) -> float:
        """In a sample of the rows from 1 to `total`. It takes memory only for the sample."""
        lowest, highest = np.empty(0), 1.0
        for start in range(1, total + 1, step := max(_STEP, self.rows)):
            keys = self.keys(np.arange(start, min(start + step, total + 1)))
            lowest = np.sort(np.append(lowest, keys[keys <= highest]))[: self.rows]
            highest = float(lowest[-1])
        return highest

    def note(self, total: int) -> Note:
        return Note("sample", f"Used a uniform sample of {self.rows:,} of the {total:,} rows.")
