"""In a newcomer's words: what to expect of a chosen model, what limits it, and what to try."""

import math
from collections.abc import Iterator

import numpy as np

from engine.data.dataset import Data
from engine.messages import InputError, Note, format_number, format_rounded, warning
from engine.metrics import ERROR_RATE, LOG_LOSS, NEGLIGIBLE_ERROR, RMSE, ErrorSummary, Metric
from engine.models.base import Model
from engine.studies.bias_variance.decomposition import decomposition_study
from engine.studies.learning_curve import Gain
from engine.studies.results import final
from engine.studies.tuning.estimate import ErrorEstimate, promised_rows

HALVED_ROWS = 1_500
"""The error is split from as many halvings as add up to this many rows, within `HALVINGS`."""
HALVINGS = 2, 20
SURPRISING, SURPRISING_LATER = 1.4, 3.0
"""A test file's error may be this many times the promise, or this many times less, beside the luck of both."""


def spoken_metric(metric: Metric, errors: ErrorSummary) -> Metric:
    """The one that is put into words. Nobody thinks of two classes in squares."""
    return metric if metric is ERROR_RATE else RMSE if errors.log_loss is None else LOG_LOSS


def _size(errors: ErrorSummary, metric: Metric) -> str:
    spoken = spoken_metric(metric, errors)
    if spoken is RMSE:
        return format_rounded(errors.rmse)
    return format_number(errors.error_rate if spoken is ERROR_RATE else errors.log_loss)


def amount(errors: ErrorSummary, metric: Metric, with_auc: bool = False) -> str:
    spoken = spoken_metric(metric, errors)
    auc = f"an AUC of {format_number(errors.auc, 2)} and " if with_auc and errors.auc is not None else ""
    return f"{auc}{'a' if spoken is LOG_LOSS else 'an'} {spoken.label} of {_size(errors, metric)}"


def promise(estimate: ErrorEstimate, data: Data) -> str:
    expected, guessed, metric = estimate.summaries["expected"], estimate.summaries["baseline"], estimate.metric
    against = f"{_size(guessed, metric)} for {spoken_metric(metric, guessed).baseline}"
    return f"Expect {amount(expected, metric, with_auc=True)} on {promised_rows(data)}, against {against}."


def disclaimer(estimate: ErrorEstimate, data: Data, is_mean: bool) -> str:
    """For a search that has shown no skill."""
    if not np.ptp(data.y):
        value = data.classes[int(data.y[0])] if data.classes else format_number(data.y[0], 6)
        return f"These models found nothing to predict: {data.target} is {value} in every row. Check --target."
    guessed, metric = estimate.summaries["baseline"], estimate.metric
    return (
        f"These models found nothing: none is shown to beat {spoken_metric(metric, guessed).baseline}, which gives "
        f"{amount(guessed, metric)}. {'' if is_mean else 'The choice leads by no more than luck could give. '}"
        + ("Check the rows in the warning first." if _has_wild_rows(data) else "Try other features, or many more rows.")
    )


def _has_wild_rows(data: Data) -> bool:
    return bool(data.findings and data.findings.wild_rows)


def advice(model: Model, data: Data, estimate: ErrorEstimate, gain: Gain, seed: int) -> str:
    if _has_wild_rows(data):
        return "So few rows carry that error that it says little about the model. Check them first."
    if estimate.summaries["expected"].mse <= NEGLIGIBLE_ERROR * data.y.var():
        return "The fit is exact."
    if data.times is not None:
        return "Errors grow with the time since the last training row, so refit as new rows come in."
    limit = _limit(model, data, estimate, seed)
    shown = gain.shown(spoken_metric(estimate.metric, estimate.summaries["expected"]))
    return limit if gain.fraction is None else f"{limit} {shown.sentence.capitalize()}"


def _limit(model: Model, data: Data, estimate: ErrorEstimate, seed: int) -> str:
    repeats, cv = int(np.clip(HALVED_ROWS // data.rows, *HALVINGS)), 0.2 if data.rows > HALVED_ROWS else None
    try:
        parts = final(decomposition_study(model, data, None, None, repeats, cv, estimate.metric, seed))
    except InputError:
        return "There are too few rows to say what limits it."
    if parts.unstable:
        return "A few training sets give wild predictions (variance). Try more rows, or a simpler model."
    if parts.rows_per_fit is not None and not 0 < parts.total <= 2 * estimate.expected:
        return "Fits to half the rows do far worse, so try more rows first."
    variance = f"variance is {np.clip(parts.variance / parts.total, 0, 1):.0%} of the squared error"
    if parts.variance > parts.total / 2:
        return f"The fit changes much with the rows that it sees ({variance}), so try more rows first."
    if parts.bias2 is None:
        return f"Most of the error would remain with more rows ({variance}), so try new features first."
    if parts.bias2 > parts.noise:
        bias = f"bias is {parts.bias2 / parts.total:.0%} of the squared error"
        return f"The model misses part of the shape ({bias}), so try new features or a more flexible model."
    noise = f"noise is {min(parts.noise / parts.total, 1):.0%} of the squared error"
    return f"Rows with the same features still differ ({noise}), so only new features would help."


def surprise_notes(estimate: ErrorEstimate, data: Data, tested: ErrorSummary, error: float) -> Iterator[Note]:
    """If the test rows' `error` is far from the promise."""
    assert data.test is not None
    luck = 2 * math.sqrt(2 / data.test.rows) + 2 * estimate.expected_se / max(estimate.expected, 1e-300)
    factor = luck + (SURPRISING if data.times is None else SURPRISING_LATER)
    if not estimate.expected / factor <= error <= estimate.expected * factor + NEGLIGIBLE_ERROR * estimate.baseline:
        side = "above" if error > estimate.expected else "below"
        message = (
            f"The test file gives {amount(tested, estimate.metric)}, far {side} the "
            f"{_size(estimate.summaries['expected'], estimate.metric)} that was expected. "
            "Its rows differ from the training rows in some way: check their units, period and source."
        )
        yield warning("test-differs", message)
