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
from engine.studies.inspection.intervals import CALIBRATION_ROWS
from engine.studies.model_card import ModelCard
from engine.studies.results import Result

WORSE = 1.3
BIASED = 0.3
"""The mean error that is worth a warning, over the promised RMSE."""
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


def _broken_promises(card: ModelCard, errors: ErrorSummary, mean_error: float, rows: int) -> Iterator[Note]:
    expected, floor = card.errors, NEGLIGIBLE_ERROR * card.baseline.mse
    # New rows err together as much as the held-out ones did.
    luck = STANDARD_ERRORS * math.sqrt((1 + min(card.rows, CALIBRATION_ROWS) / rows) / card.independent_rows)
    if not errors.mse <= max(WORSE * expected.mse, expected.mse + luck * card.loss_spread) + floor:
        name = "RMSE" if errors.log_loss is None else "log loss"
        now, then = (format_rounded(each.log_loss or each.rmse) for each in (errors, expected))
        message = f"The {name} is {now}, far above the {then} that training led one to expect."
        yield warning("worse-than-expected", message)
    # Forward in time, errors come in runs of one sign, and the promise allows for that.
    allowed = max(BIASED, luck) * math.sqrt(expected.mse + floor)
    if card.validation != "forward" and min(abs(mean_error), abs(mean_error - card.mean_error)) > allowed:
        side = "high" if mean_error > 0 else "low"
        yield warning("biased", f"The predictions are too {side}, by {format_rounded(abs(mean_error))} on average.")


def score_rows(
    predictor: Predictor,
    card: ModelCard | None,
    drift: Drift,
    blocks: Iterable[tuple[Floats, Floats]],
    threshold: float | None,
) -> Score:
    """From blocks of X and y, of which there must be some. A threshold is given for two classes, and only then."""
    intervals = card.intervals if card and card.intervals and len(card.intervals.scores) >= 19 else None
    pairs, rows, total, excess, covered = SpooledList[Pair](), 0, 0.0, 0.0, 0
    for X, y in blocks:
        pairs.append((predicted := predictor.evaluate(X), y))
        drift.add(X)
        rows, total, excess = rows + len(y), total + float(y.sum()), excess + float((predicted - y).sum())
        if intervals:
            low, high = intervals.around(predicted, X, 0.9)
            covered += int(np.count_nonzero((low <= y) & (y <= high)))
    has_classes, shifted, blank = threshold is not None, drift.shifted(), drift.blank()
    errors = summarise(lambda: pairs, has_classes, 0.5 if threshold is None else threshold)
    broken = _broken_promises(card, errors, excess / rows, rows) if card else ()
    return Score(
        rows=rows,
        errors=errors,
        baseline=summarise(lambda: ((np.full(len(y), total / rows), y) for _, y in pairs), has_classes, 0.5),
        expected=card.errors if card else None,
        coverage_90=covered / rows if intervals else None,
        shifted=list(shifted),
        blank=list(blank),
        notes=(*broken, *blank.values(), *shifted.values()),
    )
