"""Things in the chosen rows that make an error estimate look better, or worse, than it is."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.feature import Feature
from engine.messages import Note, counted, listed, quoted

RARE = 2
"""A level with no more rows than this is easily absent from a fold's training rows."""
LEAK_CORRELATION = 0.995
LEAK_ROWS = 20_000


def diagnose(columns: Sequence[Floats], y: Floats, features: Sequence[Feature]) -> Iterator[Note]:
    own = sum(not feature.source for feature in features)
    if repeats := _repeated_rows([*columns, y]):
        effect = "If they are copies, the cross-validated error is too low."
        yield Note("repeated-rows", f"Found {counted(repeats, 'row')} identical to an earlier one. {effect}")
    for feature, values in zip(features, columns, strict=True):
        if feature.source:
            continue
        if feature.levels:
            rare = np.flatnonzero(np.bincount(values.astype(np.int64)) <= RARE)
            if len(rare):
                shown = listed([quoted(feature.levels[place]) for place in rare[:5]], total=len(rare))
                yield Note("rare-levels", f"{feature.name!r} has levels with only one or two rows: {shown}.")
        elif own > 1 and abs(correlation := _correlation(values, y)) >= LEAK_CORRELATION:
            yield Note(
                "near-target",
                f"{feature.name!r} nearly is the target (correlation {correlation:.4f}). "
                "Leave it out if it would not be known when predicting.",
                "warning",
            )


def _repeated_rows(columns: Sequence[Floats]) -> int:
    """Counted by a 64-bit hash of each row, which is far quicker than sorting the rows."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for start in range(0, len(hashes), 32_768):
        block = hashes[start : start + 32_768]
        for values in columns:
            block ^= values[start : start + 32_768].view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= np.uint64(0x9E3779B97F4A7C15)
            block ^= block >> np.uint64(29)
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def _correlation(x: Floats, y: Floats) -> float:
    step = 1 + len(y) // LEAK_ROWS
    known = ~np.isnan(x[::step])
    if known.sum() < 8:
        return 0.0
    x, y = x[::step][known], y[::step][known]
    x, y = x - x.mean(), y - y.mean()
    scale = np.sqrt((x * x).sum()) * np.sqrt((y * y).sum())
    return float((x * y).sum() / scale) if scale else 0.0
