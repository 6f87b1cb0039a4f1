"""A model along one knob: what is to be fitted for each value."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from engine import limits
from engine.arrays import Ints
from engine.data.dataset import Data
from engine.data.problems import DATA_KNOBS, NOISE, ROWS
from engine.data.sampling import draw_with_test
from engine.messages import InputError
from engine.models.base import Model
from engine.models.registry import knob_name
from engine.models.sklearn_adapter import SklearnAdapter
from engine.params import SIZES, Knob, Stops, Value, magnitude, up_to


@dataclass(frozen=True, eq=False)
class Case:
    """Models that can share their work, because they see the same rows."""

    models: tuple[Model, ...]
    data: Data
    fraction: float = 1.0
    """On a table's learning curve, the part of each training set that is used."""

    def thinned(self, rows: Ints, seed: int) -> Ints:
        """That share of the rows. A larger share contains a smaller one."""
        if self.fraction == 1:
            return rows
        rank = np.random.default_rng([seed, 7]).permutation(self.data.rows)[rows]
        return np.sort(rows[np.argsort(rank)[: max(1, round(self.fraction * len(rows)))]])


@dataclass(frozen=True, eq=False)
class Sweep:
    over: str | None
    values: list[Any]
    cases: tuple[Case, ...]
    """Their models, in order, match `values`."""
    knob: Knob | None = None
    """None for a single point, and for the parameters of other libraries' models."""


def find_knob(model: Model, name: str) -> Knob:
    """The knob of this model, or of its data, that has this flag name or Python keyword."""
    known = {knob.name: knob for knob in reversed((*model.knobs(), *DATA_KNOBS))}
    if (name := name if name in known else knob_name(name)) not in known:
        own = ", ".join(knob.name for knob in (*model.knobs(), ROWS))
        raise InputError(f"{name} does not apply to the {model.family} model, which has: {own}.")
    return known[name]


def knob_stops(knob: Knob, model: Model, data: Data, training_rows: int) -> Stops:
    """For any knob of the model, of what it wraps, or of its data."""
    if knob is NOISE and (data.problem is None or not data.problem.has_noise_knob):
        return Stops((), at_end="Only a problem with even, Gaussian noise has this knob.")
    if knob is ROWS and data.problem is None:
        sizes = up_to((2, 3, 5, 8, *SIZES), data.rows)
        return Stops(tuple(size for size in sizes if magnitude(size) >= min(10, data.rows / 3)))
    if knob in DATA_KNOBS:
        return Stops((*knob.ladder, *knob.further))
    return model.owner_of(knob).stops(knob, data, training_rows)


def knob_value(knob: Knob, model: Model, data: Data) -> Value:
    if knob is NOISE:
        return data.problem.noise if data.problem else None
    return data.rows if knob is ROWS else model.knobs()[knob]


def sweep_values(knob: Knob, model: Model, data: Data, training_rows: int) -> tuple[Value, ...]:
    """What a curve covers by default: the slider's stops, less the costly or impossible ones."""
    if knob is NOISE:
        return knob.ladder
    if knob is not ROWS:
        return model.owner_of(knob).sweep_values(knob, model.rows_for(knob, data), training_rows)
    most = data.rows if data.problem is None else max(1000, data.problem.rows)
    sizes = map(magnitude, knob_stops(knob, model, data, training_rows).values)
    # Only part of each size is trained on. If no size is left, the last stays so that the model can say why.
    trained = min(training_rows / data.rows, 0.75)
    usable = (size for size in sizes if min(10, data.rows / 3) <= size <= most)
    return tuple(size for size in usable if model.can_fit(data, int(size * trained))) or (data.rows,)


def plan(model: Model, data: Data, over: str | None, values: Iterable[Any] | None, training_rows: int) -> Sweep:
    if over is None:
        if values is not None:
            raise InputError("--values needs --over, to say which knob they are for.")
        return Sweep(None, [None], (Case((model,), data),))
    if not isinstance(over, str):
        raise InputError(f'over must be the name of a knob, such as "degree"; not {over!r}.')
    if isinstance(model, SklearnAdapter) and over not in (knob.name for knob in DATA_KNOBS):
        if values is None:
            raise InputError(f"Give the values of {over} to try.")
        listed = _listed(values)
        return Sweep(over, listed, (Case(tuple(model.with_parameter(over, value) for value in listed), data),))

    knob = find_knob(model, over)
    if knob is NOISE and data.problem is None:
        raise InputError("A table's noise cannot be turned. Use --over noise with --problem.")
    if knob is NOISE and data.problem and data.problem.noise_along:
        raise InputError("Noise that is a formula cannot be swept. Remove --over noise, or the formula.")
    if values is None:
        values = (value for value in sweep_values(knob, model, data, max(training_rows, 1)) if value is not None)
    listed = [knob.check(value) for value in _listed(values)]
    if knob not in DATA_KNOBS:
        return Sweep(knob.name, listed, (Case(tuple(model.with_param(knob, value) for value in listed), data),), knob)
    if knob is ROWS and data.fraction < 1:
        listed = [rows for rows in listed if rows <= data.rows]  # A stand-in's curve stops where its rows do.
    if data.problem is not None:
        rows = sum(listed) if knob is ROWS else len(listed) * data.rows
        limits.require(rows * (len(data.features) + 1), limits.CELLS, "cells", "Use fewer or smaller --values.")
    return Sweep(knob.name, listed, tuple(_data_case(model, data, knob, value) for value in listed), knob)


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values):
        raise InputError(f"values must be a list or a range, not {values!r}.")
    listed = list(islice(values, limits.SWEEP + 1))
    if not 0 < len(listed) <= limits.SWEEP:
        raise InputError(f"A sweep needs at least 1 value, and its limit is {limits.SWEEP:,} values.")
    return listed


def _data_case(model: Model, data: Data, knob: Knob, value: Value) -> Case:
    amount = magnitude(value)
    if data.problem is None:
        if amount > data.rows:
            raise InputError(f"The table has only {data.rows:,} rows, so its learning curve cannot reach {amount:,}.")
        return Case((model,), data, amount / data.rows)
    if knob is ROWS:
        return Case((model,), draw_with_test(data.problem, int(amount), data.seed).changed(fraction=data.fraction))
    return Case(
        (model,), draw_with_test(data.problem.with_noise(amount), data.rows, data.seed).changed(fraction=data.fraction)
    )
