"""Which boosted models `tune` tries. Shapes are screened at a high rate, and the best few are refitted at a low one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.models.base import Search

if TYPE_CHECKING:
    from engine.models.boosting.model import Boost

LEAVES = 2, 4, 8, 16, 32, 64, 128
SCREENING_RATE = 0.12
RATES = 0.02, 0.03, 0.05, 0.08, 0.12, 0.2
FIT_STEPS = 4e8
"""What one finalist's fit may cost. A round takes about (rows + 200 × leaves) × (features + 4) steps."""
ROUNDS = 300, 4_000
"""Bounds on the rounds that this allows."""
FINALISTS = 3
CLOSE = 1.08
"""Times the best shape's error."""
HOPELESS = 1.5
"""Times the lowest error of any family."""


@dataclass(frozen=True)
class _Shape:
    model: "Boost"
    error: float
    rounds: int


def search_boost(start: "Boost", search: Search) -> Iterator[float]:
    shapes: dict[Boost, _Shape] = {}

    def screened(model: "Boost") -> _Shape:
        if model not in shapes:
            capped = replace(model, trees=_most_rounds(model, search) // 2)
            (stopped,), predictions = _stopped(capped, search.data, search.screening_folds, (1,))
            shapes[model] = _Shape(model, float(search.screen([stopped], predictions)[0]), stopped.trees or 1)
        return shapes[model]

    def best_with(**changes: float | None) -> _Shape:
        return screened(replace(min(shapes.values(), key=lambda shape: shape.error).model, **changes))  # type: ignore[arg-type]

    width = len(search.data.features)
    screened(replace(start, rate=SCREENING_RATE, leaves=4, max_features=(width + 1) // 2 if width > 4 else None))
    for leaves in (leaves for leaves in (16, 64) if leaves <= search.training_rows / 8):
        yield 0.1
        if best_with(leaves=leaves).error > 1.02 * best_with().error:
            break
    if is_promising := best_with().error < HOPELESS * search.lowest():
        tried = [None, *([width // 5] if width >= 10 else [(width + 1) // 2])]
        for changes in (*({"max_features": count} for count in tried), {"subsample": 1.0}, {"subsample": 0.5}):
            yield 0.3
            best_with(**changes)
        place = LEAVES.index(best_with().model.leaves or 0)
        for leaves in LEAVES[place - 1 : place + 2 : 2]:
            yield 0.5
            best_with(leaves=leaves)

    finalists = _finalists(list(shapes.values()))[: FINALISTS if is_promising else 1]
    for done, shape in enumerate(finalists, 1):
        most = _most_rounds(shape.model, search)
        # The rounds that a fit needs go as 1 over its rate.
        rate = next((rate for rate in RATES if shape.rounds * SCREENING_RATE / rate < 0.8 * most), RATES[-2])
        model = replace(shape.model, trees=most, rate=rate if is_promising else SCREENING_RATE)
        search.score(start.family, *_stopped(model, search.data, search.folds, (0.4, 0.6, 0.8, 1, 1.2)))
        yield 0.5 + done / len(finalists) / 2


def _finalists(shapes: list[_Shape]) -> list[_Shape]:
    """The best of each size of tree that comes close. Unlike trees make the better blend."""
    by_size: dict[int | None, _Shape] = {}
    for shape in sorted(shapes, key=lambda shape: shape.error):
        by_size.setdefault(shape.model.leaves, shape)
    best = next(iter(by_size.values()))
    return [shape for shape in by_size.values() if shape.error <= CLOSE * best.error]


def _most_rounds(model: "Boost", search: Search) -> int:
    steps = (search.training_rows + 200 * (model.leaves or 0)) * (len(search.data.features) + 4)
    return int(np.clip(round(FIT_STEPS / steps, -2), *ROUNDS))


def _stopped(
    model: "Boost", data: Data, folds: Sequence[Fold], shares: Sequence[float]
) -> tuple[list["Boost"], Floats]:
    """The models with about these shares of the best number of rounds, and their held-out predictions."""
    stopping = model.stop_early(data, folds)
    rounds = sorted({min(max(1, int(float(f"{share * stopping.rounds:.2g}"))), len(stopping.losses)) for share in shares})
    staged = [fit.staged(data.X[fold.test], rounds) for fit, fold in zip(stopping.fits, folds, strict=True)]
    return [replace(model, trees=count) for count in rounds], np.hstack(staged)
