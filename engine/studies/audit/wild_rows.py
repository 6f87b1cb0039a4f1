"""One or two rows that carry most of the error."""

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, make_folds
from engine.messages import format_number
from engine.models.linear import Linear
from engine.studies.audit.probe import PROBE_ROWS, PRODUCT_TERMS, RIDGE, held_out_errors, probe_models, reduced

FEWEST_ROWS = 20
MOST_WILD = 2
FAR = 6.0
"""In standard deviations of the other rows' errors."""
CARRIED = 1.5
"""The wild rows' squared errors, over those of all the others."""


def find_wild_rows(data: Data) -> Ints:
    """Their places. On a large table only a sample is searched, with the extremes of each column added."""
    if data.rows < FEWEST_ROWS or data.classes or not np.ptp(data.y):
        return np.empty(0, np.int64)
    rows = np.arange(data.rows)
    if data.rows > PROBE_ROWS:
        numbers = [data.X[:, place] for place, each in enumerate(data.features[:50]) if each.kind == "number"]
        ends = [np.nanargmax(sign * values) for values in numbers if _may_be_wild(values) for sign in (1, -1)]
        ends += np.argpartition(-np.abs(data.y - data.y.mean()), MOST_WILD)[:MOST_WILD].tolist()
        rows = np.union1d(np.random.default_rng(18).choice(data.rows, PROBE_ROWS, replace=False), ends)
    small = reduced(data.take(rows).changed(groups=None, times=None))
    folds = make_folds(small)
    order = np.concatenate([fold.test for fold in folds])
    misses = np.abs(held_out_errors([Linear(1, RIDGE)], small, folds)[0])
    # A feature that is far out bends the line in the other folds, but is still missed by most in its own.
    worst = order[np.argsort(-misses)[:MOST_WILD]]
    if misses.max() ** 2 < 0.15 * misses @ misses:
        return np.empty(0, np.int64)

    rest = np.setdiff1d(np.arange(small.rows), worst)
    # The last row of a steep curve is far from any smooth fit, but not from a polynomial.
    powers = (Linear(degree, interactions=False) for degree in (3, 5, 7))
    affordable = [model for model in powers if model.term_count(small.features) <= min(small.rows / 2, PRODUCT_TERMS)]
    others, models = small.take(rest), [*probe_models(small), *affordable]
    with np.errstate(over="ignore", invalid="ignore"):
        usual = np.fmin.reduce(np.square(held_out_errors(models, others, make_folds(others))).mean(axis=1))
        # A row that any of the probes can explain is not wild.
        own = np.fmin.reduce(np.square(held_out_errors(models, small, [Fold(rest, worst)])))
    usual = max(usual, 1e-6 * others.y.var())
    is_wild = own > max(FAR**2, 0.25 * data.rows) * usual
    return np.sort(rows[worst[is_wild]]) if own[is_wild].sum() > CARRIED * data.rows * usual else np.empty(0, np.int64)


def _may_be_wild(values: np.ndarray) -> bool:
    """Whether its range is far wider than that of a sample."""
    some = values[:: 1 + len(values) // PROBE_ROWS]
    return bool(np.fmax.reduce(values) - np.fmin.reduce(values) > 3 * (np.fmax.reduce(some) - np.fmin.reduce(some)))


def oddest_cell(data: Data, place: int) -> str:
    """The row's target or, if it is far further out, one of its numbers."""
    others = data.take(np.setdiff1d(np.arange(0, data.rows, 1 + data.rows // PROBE_ROWS), place))

    def distance(value: float, values: np.ndarray) -> float:
        known = values[~np.isnan(values)]
        return float(np.nan_to_num(abs(value - np.median(known)) / (known.std() or np.inf))) if len(known) else 0.0

    cells = [(max(FAR, distance(data.y[place], others.y)), f"{data.target} = {format_number(data.y[place])}")]
    for feature, value, values in zip(data.features, data.X[place], others.X.T, strict=True):
        if feature.kind == "number":
            cells.append((distance(value, values), f"{feature.name} = {feature.shown(value)}"))
    return max(cells)[1]
