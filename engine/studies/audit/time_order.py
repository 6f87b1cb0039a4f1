"""Rows that follow one another in time."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold, make_folds
from engine.models.linear import Linear
from engine.studies.audit.probe import PROBE_ROWS, held_out_errors, least_error, probe_models, reduced

_PERIOD = re.compile(
    r"(.*[\W_])?(years?|yr|week|wk|month|quarter|day|date|period|epoch|timestamp|ts|unix[\W_]*time|datetime)"
    r"([\W_]*(no|nr|num|number|index|idx|id))?",
    re.I,
)
_CLOCK = re.compile(r"(.*[\W_])?(time|t|at)", re.I)
"""Names that mean a time only above epoch seconds. Otherwise they are as often a duration or a plain input."""
EPOCH_SECONDS = 1e8
FEWEST_MOMENTS, FEWEST_ROWS = 6, 40
LATER_FOLDS = 3
RUN = 10
MUCH_WORSE = 2.0
SURVEY_ROWS = 20
"""With more rows than this at each time, a table is a few surveys rather than a series. One odd year can then double
the forward error, so it must be twice as bad again."""


def is_time(feature: Feature) -> bool:
    return feature.kind == "date" or (feature.kind == "number" and _names_period(feature.name))


@lru_cache(maxsize=limits.COLUMNS)
def _names_period(name: str) -> bool:
    return bool(_PERIOD.fullmatch(name))


def is_survey(times: Floats) -> bool:
    return len(times) > SURVEY_ROWS * len(np.unique(times))


def time_column(data: Data) -> tuple[str | None, bool]:
    """The feature that tells the time, and whether the rows are in its order.

    Failing that, a date or a plain count of steps such as `t`, which are worth only a comparison.
    """
    first_date = None
    for feature, column in zip(data.features, data.X.T, strict=True):
        if is_time(feature) or (
            feature.kind == "number" and _CLOCK.fullmatch(feature.name) and column[0] > EPOCH_SECONDS
        ):
            steps = np.diff(column[~np.isnan(column)])
            rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            # A panel starts again for each of its series. So do the months of successive years, which are no clock.
            slips = 0.15 if feature.kind == "date" or np.nanmin(column) > 1000 else 0.02
            if rises + falls >= FEWEST_MOMENTS - 1 and min(rises, falls) <= slips * (rises + falls):
                return feature.name, True
            first_date = first_date or (feature.name if feature.kind == "date" else None)
        elif _CLOCK.fullmatch(feature.name) and data.rows >= FEWEST_ROWS and (np.diff(column) == 1).all():
            first_date = first_date or feature.name
    return first_date, False


def _runs(data: Data) -> Data:
    """A sample in which rows keep their neighbours."""
    if data.rows <= PROBE_ROWS:
        return data
    # One run from anywhere in each stretch, since even steps could fall in with a season.
    stretch = data.rows // (count := PROBE_ROWS // RUN)
    starts = np.arange(count) * data.rows // count + np.random.default_rng(20).integers(stretch - RUN + 1, size=count)
    return data.take((starts[:, None] + np.arange(RUN)).ravel())


def _left_by_neighbours(models: list[Linear], data: Data, times: Floats) -> float:
    """The fraction of the shuffled error that is left to a model which also copies from the rows before and after."""
    folds = make_folds(data)
    errors = held_out_errors(models, data, folds)[:, np.argsort(np.concatenate([fold.test for fold in folds]))]
    is_between = (times[:-2] != times[1:-1]) & (times[1:-1] != times[2:])
    own, around = errors[:, 1:-1][:, is_between], (errors[:, :-2] + errors[:, 2:])[:, is_between]
    if is_between.sum() < FEWEST_ROWS - 2 or not least_error(own) > 0:
        return 1.0
    with np.errstate(all="ignore"):
        weights = np.fmax((own * around).sum(axis=1) / np.square(around).sum(axis=1), 0)
        return least_error(own - weights[:, None] * around) / least_error(own)


def is_worse_forward(data: Data, name: str) -> bool:
    """Whether later rows are much harder to predict from earlier ones than shuffled folds suggest."""
    sample = _runs(data)
    times = sample.column(name)
    sample = sample.changed(times=times).take(np.flatnonzero(~np.isnan(times)))
    if sample.rows < FEWEST_ROWS or not np.ptp(sample.y) or len(np.unique(sample.column(name))) < FEWEST_MOMENTS:
        return False
    small = reduced(sample, [name])
    # Many knots follow the wandering that shuffled folds let a flexible model copy from neighbouring rows.
    knots = min(30, small.rows // 10, 150 // len(small.features))
    models = [*probe_models(small), *[Linear(knots, 0.1, basis="spline")] * (knots > 4)]

    def error(rows: Data, folds: Sequence[Fold]) -> float:
        errors = held_out_errors(models, rows, folds)
        if sample.y.min() > 0:  # Growth is often steady only in the logarithm.
            actual = np.concatenate([sample.y[fold.test] for fold in folds])
            ratios = np.exp(-held_out_errors(models, rows.changed(y=np.log(sample.y)), folds).clip(-50, 50))
            errors = np.vstack([errors, actual * (1 - ratios) / sample.y.std()])
        return least_error(errors)

    # Forward folds also train on fewer rows. Times dealt out at random show what that alone costs.
    dealt = small.changed(times=np.random.default_rng(16).permutation(np.asarray(small.times)))
    forward, control = (error(rows, make_folds(rows)[-LATER_FOLDS:]) for rows in (small, dealt))
    shuffled = error(small, make_folds(small.changed(times=None)))
    factor = MUCH_WORSE * (1 + is_survey(np.asarray(small.times))) + 20 / small.rows
    left = _left_by_neighbours(models, small.changed(times=None), np.asarray(small.times))
    return forward > factor * max(left * shuffled, left * control, 1e-4)
