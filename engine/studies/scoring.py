"""A saved model on new rows: its errors beside what training promised, and how the rows have changed."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.messages import Note, format_rounded, warning
from engine.metrics import NEGLIGIBLE_ERROR, ErrorSummary
from engine.models.base import Predictor
from engine.spool import SpooledList
from engine.studies.block_errors import Pair, summarise
from engine.studies.drift import STANDARD_ERRORS, Drift
from engine.studies.model_card import ModelCard
from engine.studies.results import Result

WORSE = 1.3
_MEASURES = "mse", "rmse", "mae", "log_loss", "auc", "error_rate"


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Result):
    JSON_FIELDS = (
        "rows", "r2", *_MEASURES, *(f"expected_{measure}" for measure in _MEASURES), "coverage_90", "shifted", "blank",
    )  # fmt: skip

    rows: int
    errors: ErrorSummary
    baseline: ErrorSummary
    expected: ErrorSummary | None
    coverage_90: float | None
    shifted: list[str]
    blank: list[str]

    def __getattr__(self, name: str) -> Any:
        """Such as `rmse` or `expected_auc`."""
        if name not in self.JSON_FIELDS:
            raise AttributeError(name)
        summary = self.expected if name.startswith("expected_") else self.errors
        return summary and getattr(summary, name.removeprefix("expected_"))

    @property
    def r2(self) -> float | None:
        return self.errors.r2(self.baseline.mse)


def _worse(card: ModelCard, errors: ErrorSummary, rows: int) -> Iterator[Note]:
    expected = card.errors
    luck = STANDARD_ERRORS * card.loss_spread * math.sqrt(1 / rows + 1 / card.independent_rows)
    if not errors.mse <= max(WORSE * expected.mse, expected.mse + luck) + NEGLIGIBLE_ERROR * card.baseline.mse:
        now, then = format_rounded(errors.rmse), format_rounded(expected.rmse)
        yield warning(
            "worse-than-expected", f"The RMSE is {now}, far above the {then} that training led one to expect."
        )


def score_rows(
    predictor: Predictor,
    card: ModelCard | None,
    drift: Drift,
    blocks: Iterable[tuple[Floats, Floats]],
    threshold: float | None,
) -> Score:
    """From blocks of X and y, of which there must be some. A threshold is given for two classes, and only then."""
    intervals = card.intervals if card and card.intervals and len(card.intervals.scores) >= 19 else None
    pairs, rows, total, covered = SpooledList[Pair](), 0, 0.0, 0
    for X, y in blocks:
        pairs.append((predicted := predictor.evaluate(X), y))
        drift.add(X)
        rows, total = rows + len(y), total + float(y.sum())
        if intervals:
            low, high = intervals.around(predicted, X, 0.9)
            covered += int(np.count_nonzero((low <= y) & (y <= high)))
    has_classes, shifted, blank = threshold is not None, drift.shifted(), drift.blank()
    errors = summarise(lambda: pairs, has_classes, 0.5 if threshold is None else threshold)
    return Score(
        rows=rows,
        errors=errors,
        baseline=summarise(lambda: ((np.full(len(y), total / rows), y) for _, y in pairs), has_classes, 0.5),
        expected=card.errors if card else None,
        coverage_90=covered / rows if intervals else None,
        shifted=list(shifted),
        blank=list(blank),
        notes=(*(_worse(card, errors, rows) if card else ()), *blank.values(), *shifted.values()),
    )
