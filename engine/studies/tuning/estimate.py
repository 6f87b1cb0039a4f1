"""What to expect of a chosen model."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.metrics import MSE, NEGLIGIBLE_ERROR, ErrorSummary, Metric
from engine.models.base import Model
from engine.models.log_target import LogTarget
from engine.studies.learning_curve import Gain
from engine.studies.tuning.trials import Jury

SKILL_ERRORS = 2.0
FADING = 0.7
"""What a doubling of the rows gains, as a share of what the one before it gained."""
STEEPEST = 3.0
"""If half the rows give more than this times the error, those fits went wild, and say nothing of more rows."""
FURTHEST = 9.0
"""Looking further ahead raises the promised error by at most this factor. Those fits had far fewer rows."""


@dataclass(frozen=True)
class ErrorEstimate:
    """From rows that took no part in choosing."""

    metric: Metric
    expected: float
    expected_se: float
    baseline: float
    lead: float
    """Over the baseline, in standard errors."""
    summaries: dict[str, ErrorSummary]
    """The expected errors and the baseline's, in every measure."""

    @classmethod
    def of(cls, jury: Jury, metric: Metric, predicted: Floats, guessed: Floats) -> Self:
        """Skill is judged by squared error. With a rare class, good probabilities may change no decision."""
        losses, gains = metric.of(predicted, jury.y), MSE.of(guessed, jury.y) - MSE.of(predicted, jury.y)
        with np.errstate(invalid="ignore", divide="ignore"):
            lead = float(np.nan_to_num((gains.mean() - NEGLIGIBLE_ERROR * jury.y.var()) / jury.standard_error(gains)))
        baseline = float(metric.mean(guessed, jury.y))
        summaries = {"expected": jury.summary(predicted), "baseline": jury.summary(guessed)}
        return cls(metric, float(losses.mean()), jury.standard_error(losses), baseline, lead, summaries)

    @property
    def has_skill(self) -> bool:
        return self.lead > SKILL_ERRORS

    def with_more_rows(self, gain: Gain, times: float) -> Self:
        """For a fit to that many times the rows of the folds' fits. The learning curve is trusted for one doubling."""
        return self._scaled(float(np.clip(gain.at_half, 1, STEEPEST)) ** (-FADING * min(math.log2(times), 1)))

    def further_ahead(self, model: Model, jury: Jury) -> Self:
        """A fold looks only one span ahead. The errors are raised to the worst of looking from each to the very end."""
        data, worst, guessing = jury.data, self.expected, self.baseline
        longer = [Fold(fold.train, np.setdiff1d(np.arange(data.rows), fold.train)) for fold in jury.folds]
        for fold, predictions in zip(longer, model.predict_sweep([model], data, longer), strict=True):
            y = data.y[fold.test]
            # A fit to the logarithm errs by a share, and later rows start from the latest level.
            growth = np.mean(data.y[longer[0].test] ** 2) / np.mean(y**2) if isinstance(model, LogTarget) else 1
            worst = max(worst, float(growth * self.metric.mean(predictions[0], y)))
            guessing = max(guessing, float(self.metric.mean(np.asarray(data.y[fold.train].mean()), y)))
        return self._scaled(min(worst / (self.expected or 1), FURTHEST), guessing / (self.baseline or 1))

    def _scaled(self, share: float, of_baseline: float = 1) -> Self:
        shares = {"expected": share, "baseline": of_baseline}
        return replace(
            self,
            expected=share * self.expected,
            expected_se=share * self.expected_se,
            baseline=of_baseline * self.baseline,
            summaries={rows: _times(errors, shares[rows]) for rows, errors in self.summaries.items()},
        )


def _times(errors: ErrorSummary, share: float) -> ErrorSummary:
    powers = {"mse": 1, "mae": 0.5, "within_90": 0.5, "log_loss": 1, "error_rate": 1}
    scaled = {name: size * share**power for name, power in powers.items() if (size := getattr(errors, name))}
    return replace(errors, **scaled)


def promised_rows(data: Data) -> str:
    subject = data.findings.subject if data.findings else ""
    return "later rows" if data.times is not None else f"rows of a new {subject!r}" if subject else "new rows"
