"""In plain words: what to expect of a chosen model, and what limits it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.messages import InputError, counted, format_number
from engine.metrics import NEGLIGIBLE_ERROR, Metric
from engine.models.base import Model
from engine.studies.bias_variance.decomposition import decomposition_study
from engine.studies.bias_variance.halves import default_halvings
from engine.studies.cross_validation import standard_error
from engine.studies.results import final

SKILL_ERRORS = 2.0
SPLIT_REPEATS = 20


@dataclass(frozen=True)
class ErrorEstimate:
    """From rows that took no part in choosing."""

    metric: Metric
    expected: float
    expected_se: float
    baseline: float
    baseline_se: float
    has_skill: bool

    @classmethod
    def of(cls, metric: Metric, losses: Floats, guesses: Floats, groups: Ints | None) -> "ErrorEstimate":
        """From each row's loss under the choice and under guessing."""
        unit = np.arange(len(losses)) if groups is None else np.unique(groups, return_inverse=True)[1]

        def se(values: Floats) -> float:
            """Rows of one group err together, so each group counts once."""
            with np.errstate(over="ignore", invalid="ignore"):
                totals = np.bincount(unit, values - values.mean()).astype(np.float64)
            return standard_error(totals) * len(totals) / len(values)

        with np.errstate(over="ignore"):
            expected, baseline = float(losses.mean()), float(guesses.mean())
        has_skill = baseline - expected > SKILL_ERRORS * se(guesses - losses)
        return cls(metric, expected, se(losses), baseline, se(guesses), has_skill)

    @property
    def promise(self) -> str:
        saved = f"{1 - self.expected / self.baseline:.0%}"
        if saved == "100%" and self.expected > NEGLIGIBLE_ERROR * self.baseline:
            saved = "over 99%"
        error = f"{self.metric.label} of {format_number(self.expected)}"
        return f"Expect an {error} on new rows, {saved} below {self.metric.baseline}."

    @property
    def disclaimer(self) -> str:
        errors = f"{self.metric.label} {format_number(self.expected)} against {format_number(self.baseline)}"
        return (
            f"No model is shown to beat {self.metric.baseline} ({errors}). The error is noise as far as these features "
            "and rows can show, and the data cannot tell what twice the rows would gain."
        )


def limit_sentence(model: Model, data: Data, metric: Metric, seed: int, error: float) -> str:
    """`error` is the model's at full size."""
    repeats = min(SPLIT_REPEATS, default_halvings(data))
    try:
        decomposition = final(decomposition_study(model, data, None, None, repeats, None, metric, seed))
    except InputError:
        return "There are too few rows to tell bias from variance."
    if decomposition.total <= NEGLIGIBLE_ERROR * data.y.var():
        return "The fit is exact."
    fits = "" if decomposition.rows_per_fit is None else f" in fits to {counted(decomposition.rows_per_fit, 'row')}"
    if decomposition.unstable:
        return f"A few training sets give wild predictions{fits}, so variance is a risk that cannot be sized."
    if decomposition.rows_per_fit is not None and decomposition.total > 2 * error:
        return "Fits to half the rows do far worse, so the model is at the edge of what these rows can support."
    if decomposition.bias2 is None:
        share = f"{np.clip(decomposition.variance / decomposition.total, 0, 1):.0%} of the error{fits}"
        if decomposition.variance > decomposition.total / 2:
            return f"Variance limits it: that is {share}."
        return f"Bias and noise limit it, and this table cannot tell them apart; variance is {share}."
    shares = {"Bias": decomposition.bias2, "Variance": max(decomposition.variance, 0), "Noise": decomposition.noise}
    listed = ", ".join(f"{name.lower()} {share / sum(shares.values()):.0%}" for name, share in shares.items())
    return f"{max(shares, key=shares.__getitem__)} limits it ({listed}{fits})."
