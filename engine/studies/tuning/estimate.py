"""In plain words: what to expect of a chosen model, and what limits it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, Note, format_number, format_rounded, warning
from engine.metrics import MSE, NEGLIGIBLE_ERROR, ErrorSummary, Metric
from engine.models.base import Model
from engine.studies.bias_variance.decomposition import decomposition_study
from engine.studies.learning_curve import Gain
from engine.studies.results import final
from engine.studies.tuning.trials import Jury

SKILL_ERRORS = 2.0
HALVED_ROWS = 1_500
"""The error is split from as many halvings as add up to this many rows, within `HALVINGS`."""
HALVINGS = 1, 20
FADING = 0.7
"""What a doubling of the rows gains, as a share of what the one before it gained."""
STEEPEST = 3.0
"""If half the rows give more than this times the error, those fits went wild, and say nothing of more rows."""


@dataclass(frozen=True)
class ErrorEstimate:
    """From rows that took no part in choosing."""

    metric: Metric
    expected: float
    expected_se: float
    baseline: float
    has_skill: bool
    summaries: dict[str, ErrorSummary]
    """The expected errors and the baseline's, in every measure."""

    @classmethod
    def of(cls, jury: Jury, metric: Metric, predicted: Floats, guessed: Floats) -> Self:
        """Skill is judged by squared error. With a rare class, good probabilities may change no decision."""
        losses, gains = metric.of(predicted, jury.y), MSE.of(guessed, jury.y) - MSE.of(predicted, jury.y)
        has_skill = bool(gains.mean() > SKILL_ERRORS * jury.standard_error(gains) + NEGLIGIBLE_ERROR * jury.y.var())
        baseline = float(metric.mean(guessed, jury.y))
        summaries = {"expected": jury.summary(predicted), "baseline": jury.summary(guessed)}
        return cls(metric, float(losses.mean()), jury.standard_error(losses), baseline, has_skill, summaries)

    def with_more_rows(self, gain: Gain, times: float) -> Self:
        """For a fit to that many times the rows of the folds' fits. The learning curve is trusted for one doubling."""
        share = float(np.clip(gain.at_half, 1, STEEPEST)) ** (-FADING * min(math.log2(times), 1))
        seen = self.summaries["expected"]
        powers = {"mse": 1, "mae": 0.5, "within_90": 0.5, "log_loss": 1, "error_rate": 1}
        scaled = {name: size * share**power for name, power in powers.items() if (size := getattr(seen, name))}
        summaries = self.summaries | {"expected": replace(seen, **scaled)}
        return replace(self, expected=share * self.expected, expected_se=share * self.expected_se, summaries=summaries)

    def _amount(self, error: float) -> str:
        if self.metric is MSE:
            return f"an RMSE of {format_rounded(math.sqrt(error))}"
        return f"{'an' if self.metric.label[0] in 'aeiou' else 'a'} {self.metric.label} of {format_number(error)}"

    def promise(self, rows: str) -> str:
        guess = self._amount(self.baseline).partition(" of ")[2]
        return f"Expect {self._amount(self.expected)} on {rows}, against {guess} for {self.metric.baseline}."

    @property
    def disclaimer(self) -> str:
        return (
            f"These models found nothing: none is shown to beat {self.metric.baseline}, which gives "
            f"{self._amount(self.baseline)}. Other features, or many more rows, might help."
        )

    def test_notes(self, test_error: float, test_rows: int) -> tuple[Note, ...]:
        """A test file's error is compared with the promise, allowing for the luck of both."""
        luck = 1.3 + 2 * math.sqrt(2 / test_rows) + 2 * self.expected_se / max(self.expected, 1e-300)
        if self.expected / luck <= test_error <= self.expected * luck + NEGLIGIBLE_ERROR * self.baseline:
            return ()
        side = "above" if test_error > self.expected else "below"
        promised = self._amount(self.expected).partition(" of ")[2]
        message = (
            f"The test file gives {self._amount(test_error)}, far {side} the {promised} that was expected. "
            "Its rows differ from the training rows in some way: check their units, period and source."
        )
        return (warning("test-differs", message),)


def promised_rows(data: Data) -> str:
    subject = data.findings.subject if data.findings else ""
    return "later rows" if data.times is not None else f"rows of a new {subject!r}" if subject else "new rows"


def limit_sentence(model: Model, data: Data, metric: Metric, seed: int, error: float) -> str:
    """What limits the model, and what to try. `error` is its error at full size."""
    if data.findings and data.findings.wild_rows:
        return "So few rows carry that error that it says little about the model."
    repeats, cv = int(np.clip(HALVED_ROWS // data.rows, *HALVINGS)), 0.2 if data.rows > HALVED_ROWS else None
    try:
        parts = final(decomposition_study(model, data, None, None, repeats, cv, metric, seed))
    except InputError:
        return "There are too few rows to say what limits it."
    if parts.total <= NEGLIGIBLE_ERROR * data.y.var():
        return "The fit is exact."
    if parts.unstable:
        return "A few training sets give wild predictions (variance), so a simpler model would be safer."
    if parts.rows_per_fit is not None and parts.total > 2 * error:
        return "Fits to half the rows do far worse, so the model is at the edge of what these rows can support."
    variance = f"{np.clip(parts.variance / parts.total, 0, 1):.0%}"
    if parts.variance > parts.total / 2:
        return (
            f"The fit changes much with the rows that it sees (variance is {variance} of the error), "
            "so more rows would help most."
        )
    if parts.bias2 is None:
        return (
            f"Only {variance} of the error comes from the luck of the rows (variance). The rest is what these features "
            "or this kind of model cannot capture, so new features would help most."
        )
    if parts.bias2 > parts.noise:
        bias = f"{parts.bias2 / parts.total:.0%}"
        return f"The model misses part of the shape (bias is {bias} of the error), so a more flexible one might help."
    noise = f"{min(parts.noise / parts.total, 1):.0%}"
    return f"Rows with the same features still differ (noise is {noise} of the error), so only new features would help."
