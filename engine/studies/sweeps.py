"""A model along one knob: what is to be fitted for each value."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from engine import knobs, limits
from engine.arrays import Ints
from engine.data.dataset import Data
from engine.knobs import Knob, Value
from engine.messages import InputError
from engine.models.base import Model
from engine.models.sklearn_adapter import SklearnAdapter
from engine.studies.stops import sweep_values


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

    @property
    def knob(self) -> Knob | None:
        return knobs.KNOBS.get(self.over or "")


def plan(model: Model, data: Data, over: str | None, values: Iterable[Any] | None, training_rows: int) -> Sweep:
    if over is None:
        if values is not None:
            raise InputError("--values needs --over, to say which knob they are for.")
        return Sweep(None, [None], (Case((model,), data),))
    if not isinstance(over, str):
        raise InputError(f'over must be the name of a knob, such as "degree"; not {over!r}.')
    if isinstance(model, SklearnAdapter) and over not in ("rows", "noise"):
        if values is None:
            raise InputError(f"Give the values of {over} to try.")
        listed = _listed(values)
        return Sweep(over, listed, (Case(tuple(model.with_parameter(over, value) for value in listed), data),))

    knob = knobs.named(over)
    if knob is knobs.NOISE and data.problem is None:
        raise InputError("A table's noise cannot be turned. Use --over noise with --problem.")
    if values is None:
        values = _default_values(knob, model, data, max(training_rows, 1))
    listed = [knob.check(value) for value in _listed(values)]
    if knob in knobs.DATA_KNOBS and data.problem is not None:
        rows = sum(listed) if knob is knobs.ROWS else len(listed) * data.rows
        limits.require(rows * (len(data.features) + 1), limits.CELLS, "cells", "Use fewer or smaller --values.")
    if knob in knobs.DATA_KNOBS:
        return Sweep(knob.name, listed, tuple(_data_case(model, data, knob, value) for value in listed))
    return Sweep(knob.name, listed, (Case(tuple(model.with_param(knob, value) for value in listed), data),))


def _default_values(knob: Knob, model: Model, data: Data, training_rows: int) -> list[Value]:
    values: list[Value] = [value for value in sweep_values(knob, model, data, training_rows) if value is not None]
    if knob is not knobs.ROWS:
        return values
    # Only part of each size is trained on. If no size is left, the last stays so that the model can say why.
    fraction = training_rows / data.rows
    return [size for size in values if _can_fit(model, data, int(knobs.magnitude(size) * fraction))] or [data.rows]


def _can_fit(model: Model, data: Data, rows: int) -> bool:
    try:
        model.check(data, rows)
    except InputError:
        return False
    return rows > 0


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values):
        raise InputError(f"values must be a list or a range, not {values!r}.")
    listed = list(islice(values, limits.SWEEP + 1))
    if not 0 < len(listed) <= limits.SWEEP:
        raise InputError(f"A sweep needs at least 1 value, and its limit is {limits.SWEEP:,} values.")
    return listed


def _data_case(model: Model, data: Data, knob: Knob, value: Value) -> Case:
    amount = knobs.magnitude(value)
    if data.problem is None:
        if amount > data.rows:
            raise InputError(f"The table has only {data.rows:,} rows, so its learning curve cannot reach {amount:,}.")
        return Case((model,), data, amount / data.rows)
    if knob is knobs.ROWS:
        return Case((model,), data.problem.sample(int(amount), data.seed))
    return Case((model,), data.problem.with_noise(amount).sample(data.rows, data.seed))
