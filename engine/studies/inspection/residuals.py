"""What a fit leaves unexplained, and how Gaussian that is."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.folds import make_folds
from engine.metrics import NEGLIGIBLE_ERROR, log_likelihood
from engine.models.base import Model
from engine.studies.cross_validation import out_of_fold
from engine.studies.results import Result

SHOWN_ROWS = 2_000
QUANTILES = 120
WORST_ROWS = 50
BINS = 240
REACH = 4
"""The histogram spans this many σ each way."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Residuals(Result):
    rows: int
    is_exact: bool
    held_out: bool
    two_valued: bool
    predicted: Floats
    residuals: Floats
    """Of a sample of the rows, with the worst ones."""
    sigma: float
    log_likelihood: float
    density: Floats
    """In equal bins from -REACH to +REACH σ."""
    gaussian_quantiles: Floats
    quantiles: Floats
    """Both in units of σ."""
    beyond_three: float
    """The share of rows more than 3σ out."""
    skew: float
    worst_rows: Ints
    worst_actual: Floats
    worst_predicted: Floats


def _out_of_fold(model: Model, data: Data, seed: int) -> Floats:
    predicted = np.empty(data.rows)
    for rows, found in out_of_fold(model, data, make_folds(data.changed(times=None), None, seed)):
        predicted[rows] = found
    return predicted


def residuals(model: Model, data: Data, seed: int) -> Residuals:
    """A linear model's are on its training rows, as its likelihood is. The others would have memorised those."""
    held_out = model.memorises
    predicted = _out_of_fold(model, data, seed) if held_out else model.train(data).evaluate(data.X)
    errors, rows = data.y - predicted, data.rows
    mse = float(np.mean(errors**2))
    scaled = errors / (math.sqrt(mse) or 1)
    worst = np.argsort(-np.abs(errors), kind="stable")[:WORST_ROWS]
    shown = np.union1d(worst, np.random.default_rng(0).choice(rows, min(rows, SHOWN_ROWS), replace=False))

    # Ranks evenly spaced in the Gaussian's own units, so that the tails get their share of the points.
    normal = NormalDist()
    reach = -normal.inv_cdf(0.5 / rows)
    spread = [int(normal.cdf(z) * rows) for z in np.linspace(-reach, reach, QUANTILES)]
    ranks = np.arange(rows) if rows <= QUANTILES else np.unique(np.minimum(spread, rows - 1))
    return Residuals(
        rows=rows,
        is_exact=mse <= 100 * NEGLIGIBLE_ERROR * (float(np.ptp(data.y)) or 1.0) ** 2,
        held_out=held_out,
        two_valued=bool(((data.y == data.y.min()) | (data.y == data.y.max())).all()) and rows > 4,
        predicted=predicted[shown],
        residuals=errors[shown],
        sigma=math.sqrt(mse),
        log_likelihood=log_likelihood(mse, rows),
        density=np.histogram(scaled, BINS, (-REACH, REACH))[0] * BINS / (2 * REACH * rows),
        gaussian_quantiles=np.array([normal.inv_cdf((rank + 0.5) / rows) for rank in ranks]),
        quantiles=np.sort(scaled)[ranks],
        beyond_three=float(np.mean(np.abs(scaled) > 3)),
        skew=float(np.mean(scaled**3)),
        worst_rows=data.numbers[worst],
        worst_actual=data.y[worst],
        worst_predicted=predicted[worst],
    )
