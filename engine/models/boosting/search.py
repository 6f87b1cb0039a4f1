"""Which boosted models `tune` tries. Shapes are screened at a high rate, and the best few are refitted at a low one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Generic

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.models.base import Family, Search
from engine.models.boosting.encoding import Encoding
from engine.models.boosting.stopping import EarlyStopping

KIND = "boost"
ROWS_TO_LEAF, ROWS_TO_LEAF_IF_COSTLY = 8, 32
SCREENING_RATE = 0.15
RATES = 0.02, 0.03, 0.05, 0.08, 0.12
FIT_STEPS = 3e8
"""What one finalist's fit may cost. A round takes about (rows + 100 × leaves) × (columns + 4) steps."""
ROUNDS = 400, 2_000
"""Bounds on the rounds that this allows."""
FINALISTS = 2
CLOSE = 1.06
"""Times the best shape's error."""
HOPELESS, HOPELESS_IF_COSTLY = 1.5, 1.2
"""Times the lowest error of any family."""
HASTY = 1.08
"""Times the screened error of a shape that draws nothing at random. It learns sooner, and so screens too well."""


@dataclass(frozen=True)
class _Shape:
    leaves: int
    max_features: int | None = None
    subsample: float = 0.8


class BoostSearch(Generic[Family]):
    def __init__(
        self,
        family: Callable[..., Family],
        stop_early: Callable[[Family, Data, Sequence[Fold]], EarlyStopping],
        search: Search,
    ) -> None:
        self._family, self._stop_early, self._search = family, stop_early, search
        self._columns = len(Encoding.learn(search.data.some(1000), search.seed)[1].values)
        self._errors: dict[_Shape, float] = {}
        self._rounds: dict[_Shape, int] = {}

    def run(self) -> Iterator[float]:
        most_leaves = max(4, self._search.training_rows / (ROWS_TO_LEAF_IF_COSTLY if self._is_costly else ROWS_TO_LEAF))
        for shape in self._shapes():
            if shape not in self._errors and shape.leaves <= most_leaves:
                self._screen(shape)
                yield min(len(self._errors) / 16, 0.5)
        finalists = self._finalists()
        for done, shape in enumerate(finalists, 1):
            most = self._most_rounds(shape)
            # The rounds that a fit needs go as 1 over its rate.
            rate = next((rate for rate in RATES if self._rounds[shape] * SCREENING_RATE / rate < most), RATES[-1])
            rate = rate if self._is_promising else SCREENING_RATE
            self._search.score(KIND, *self._stopped(shape, rate, most, self._search.folds, (0.5, 0.75, 1, 1.2)))
            yield 0.5 + done / len(finalists) / 2

    @property
    def _best(self) -> _Shape:
        return min(self._errors, key=self._errors.__getitem__)

    @property
    def _is_costly(self) -> bool:
        return self._most_rounds(_Shape(4)) == ROUNDS[0]

    @property
    def _is_promising(self) -> bool:
        return self._errors[self._best] < (HOPELESS_IF_COSTLY if self._is_costly else HOPELESS) * self._search.lowest()

    def _shapes(self) -> Iterator[_Shape]:
        """Each varies one thing in the best so far."""
        width = len(self._search.data.features)
        yield _Shape(4)
        yield _Shape(16)
        if not self._is_promising:
            return
        if width > 2:
            yield replace(self._best, max_features=(width + 2) // 3)
        yield replace(self._best, subsample=1.0)
        yield replace(self._best, leaves=8 if self._best.leaves == 4 else 48)
        yield replace(self._best, leaves=2 if self._best.leaves == 4 else 8 if self._best.leaves <= 16 else 48)

    def _screen(self, shape: _Shape) -> None:
        most, folds = self._most_rounds(shape) // 2, self._search.screening_folds
        models, predictions = self._stopped(shape, SCREENING_RATE, most, folds, (1,))
        self._errors[shape] = float(self._search.screen(models, predictions)[0]) * (
            HASTY if shape.subsample == 1 else 1
        )
        self._rounds[shape] = models[0].trees  # type: ignore[attr-defined]

    def _finalists(self) -> list[_Shape]:
        """The best of each size of tree that comes close. Unlike trees make the better blend."""
        by_size: dict[int, _Shape] = {}
        for shape in sorted(self._errors, key=self._errors.__getitem__):
            by_size.setdefault(shape.leaves, shape)
        close = [shape for shape in by_size.values() if self._errors[shape] <= CLOSE * self._errors[self._best]]
        return close[: FINALISTS if self._is_promising else 1] or [self._best]

    def _most_rounds(self, shape: _Shape) -> int:
        steps = (self._search.training_rows + 100 * shape.leaves) * (self._columns + 4)
        return int(np.clip(round(FIT_STEPS / steps, -2), *ROUNDS))

    def _stopped(
        self, shape: _Shape, rate: float, most: int, folds: Sequence[Fold], shares: Sequence[float]
    ) -> tuple[list[Family], Floats]:
        """The models with about these shares of the best number of rounds, and their held-out predictions."""
        data, settings = self._search.data, asdict(shape) | {"rate": rate, "seed": self._search.seed}
        stopping = self._stop_early(self._family(trees=most, **settings), data, folds)
        rounded = (int(float(f"{share * stopping.rounds:.2g}")) for share in shares)
        rounds = sorted({min(max(1, count), len(stopping.losses)) for count in rounded})
        staged = [fit.staged(data.X[fold.test], rounds) for fit, fold in zip(stopping.fits, folds, strict=True)]
        return [self._family(trees=count, **settings) for count in rounds], np.hstack(staged)
