"""Whether a table with a date changes over time, which shuffled folds would hide."""

import math
from collections.abc import Iterator

import numpy as np

from engine.data.dataset import Data
from engine.data.folds import Scheme, make_folds
from engine.messages import InputError, Note, format_number
from engine.metrics import NEGLIGIBLE_ERROR, Metric
from engine.models.base import Model
from engine.studies.cross_validation import validate
from engine.studies.curves import curve_study
from engine.studies.results import Result, final
from engine.studies.sweeps import Case

WORTH_TELLING = 0.15
"""The share by which the error must rise."""


def check_drift(
    model: Model, data: Data, shuffled: float | None, metric: Metric, seed: int
) -> tuple[float | None, tuple[Note, ...]]:
    """The error forward in time, where that applies, and a note if it is well above the `shuffled` one."""
    if (timed := _in_time_order(data)) is None or shuffled is None:
        return None, ()

    def validated(rows: Data) -> tuple[float, float]:
        errors = final(validate(Case((model,), rows), make_folds(rows), metric, seed, folds_only=True))
        return float(errors.cv[0]), float(errors.cv_se[0])

    try:
        forward, _ = validated(timed)
        if not forward > (1 + WORTH_TELLING) * shuffled + NEGLIGIBLE_ERROR * metric.of_guessing(data.y):
            return None if math.isnan(forward) else forward, ()
        # Forward folds also train on fewer rows. Dates dealt out at random show what that alone costs.
        dealt = np.random.default_rng([seed, 16]).permutation(np.asarray(timed.times))
        control, se = validated(timed.changed(times=dealt))
    except InputError:
        return None, ()  # Too few distinct dates, or too few early rows for this model; nobody asked for this figure.
    if not forward - control > max(WORTH_TELLING * control, 2 * se):
        return forward, ()
    message = (
        f"The {metric.label} is {format_number(shuffled)} on shuffled folds but {format_number(forward)} forward "
        "in time. To predict later rows, expect the second, and use --time."
    )
    return forward, (Note("time-drift", message),)


def _in_time_order(data: Data) -> Data | None:
    """The data with its first date as the time, if it has one and nothing else decides the folds."""
    dates = [place for place, feature in enumerate(data.features) if feature.kind == "date"]
    if not dates or data.times is not None or data.groups is not None:
        return None
    days = data.X[:, dates[0]]
    known = np.flatnonzero(~np.isnan(days))
    return data.changed(times=days, test=None).take(known) if len(known) else None


def drift_study(model: Model, data: Data, cv: Scheme, metric: Metric, seed: int) -> Iterator[Result]:
    """Only the notes. It yields between its steps, so that other studies get their turn."""
    for curve in curve_study(model, data, None, None, cv, metric, seed):
        yield Result(progress=curve.progress / 2)
    yield Result(notes=check_drift(model, data, float(curve.errors.cv[0]), metric, seed)[1])
