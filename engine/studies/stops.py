"""The values of a knob that suit a model and its data."""

import math

from engine import knobs
from engine.data.dataset import Data
from engine.knobs import Knob, Value, magnitude
from engine.messages import InputError
from engine.models.base import Model
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear, lambda_range

HIGHEST_SLIDER_DEGREE = 30
SWEPT_TERMS = 500
"""A default sweep stops at this many terms: beyond it one more degree costs more than all before."""
MOST_DECADES = 12
FURTHER = {knobs.TREES: (300, 500, 1000), knobs.BAG: (100, 200), knobs.ROWS: (30_000, 100_000)}
"""Stops that a slider reaches, but that are too costly for a default sweep."""


def stops(knob: Knob, model: Model, data: Data, training_rows: int) -> tuple[Value, ...]:
    """Where a slider may stand. Cheap, except for λ, whose range is measured."""
    linear = linear_part(model)
    if knob is knobs.DEGREE and linear:
        return tuple(range(min(linear.highest_degree(data.features), HIGHEST_SLIDER_DEGREE) + 1))
    if knob is knobs.LAMBDA and linear:
        return lambda_stops(linear, data)
    if knob is knobs.MAX_FEATURES:
        return _up_to(knob, len(data.features))
    if knob is knobs.NEIGHBORS:
        return _up_to(knob, min(training_rows, 200))
    if knob is knobs.MIN_LEAF:
        return tuple(value for value in knob.ladder if magnitude(value) <= max(training_rows / 2, 2))
    if knob is knobs.DEPTH:
        return tuple(value for value in knob.ladder if value is None or magnitude(value) <= max(training_rows / 2, 2))
    if knob is knobs.ROWS and data.problem is None:
        return tuple(size for size in _up_to(knob, data.rows) if magnitude(size) >= min(10, data.rows / 3))
    return (*knob.ladder, *FURTHER.get(knob, ()))


def sweep_values(knob: Knob, model: Model, data: Data, training_rows: int) -> tuple[Value, ...]:
    """What a curve covers by default: the slider's stops, less the costly or impossible ones."""
    values = stops(knob, model, data, training_rows)
    if knob is knobs.DEGREE and (linear := linear_part(model)):
        affordable = max(linear.highest_degree(data.features, SWEPT_TERMS), 2)
        # With a handful of rows, every higher degree passes through the same points.
        return values[: min(affordable + 1, len(knob.ladder) if data.rows > 4 else 5)]
    if knob is knobs.ROWS:
        fewest = min(10, data.rows / 3)
        most = data.rows if data.problem is None else max(1000, data.problem.rows)
        sizes = (size for size in values if fewest <= magnitude(size) <= most)
        return tuple(size for size in sizes if _can_fit(model, data, magnitude(size))) or (data.rows,)
    return tuple(value for value in values if value not in FURTHER.get(knob, ()))


def lambda_stops(model: Linear, data: Data) -> tuple[Value, ...]:
    low, high = lambda_range(model, data)
    last = min(math.ceil(math.log10(high)), 299)
    return (0.0, *knobs.decades(max(min(math.floor(math.log10(low)), last - 3), last - MOST_DECADES), last))


def including(values: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
    return values if value in values else tuple(sorted((*values, value), key=magnitude))


def linear_part(model: Model) -> Linear | None:
    """The linear model that this is, or that it bags or blends."""
    if isinstance(model, Bagged):
        return linear_part(model.model)
    candidates = (model, *getattr(model, "models", ()))
    return next((part for part in candidates if isinstance(part, Linear)), None)


def _up_to(knob: Knob, most: int) -> tuple[Value, ...]:
    ladder = knob.ladder if knob is not knobs.ROWS else (2, 3, 5, 8, *knobs.SIZES)
    return (*(value for value in ladder if magnitude(value) < most), most)


def _can_fit(model: Model, data: Data, rows: float) -> bool:
    try:
        model.check(data, int(rows * 0.75))
    except InputError:
        return False
    return True
