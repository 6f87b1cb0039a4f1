"""Which rows train and which rows judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from engine import limits
from engine.arrays import Ints
from engine.data.dataset import Data
from engine.messages import InputError, counted

Scheme = int | float | Literal["loo"] | None
"""K folds, a holdout fraction, leave-one-out, or the default."""
DEFAULT_FOLDS = 5
CYCLE_PARTS = 24


@dataclass(frozen=True, eq=False)
class Fold:
    """Fit to some rows and predict others."""

    train: Ints
    test: Ints
    salt: int = 0
    """When not 0, the model's own randomness is drawn afresh: see `Model.reseeded`."""


@dataclass(frozen=True, eq=False)
class Folds(Sequence[Fold]):
    of_row: Ints
    """The fold that holds each row out. Rows marked -1 always train."""
    size: int
    forward: bool = False
    """Whether a fold trains only on the folds before it, rather than on all the others."""

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Fold: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Fold]: ...
    def __getitem__(self, index: int | slice) -> Fold | Sequence[Fold]:
        if isinstance(index, slice):
            return [self[fold] for fold in range(self.size)[index]]
        fold = range(self.size)[index]
        trains = self.of_row < fold if self.forward else self.of_row != fold
        return Fold(np.flatnonzero(trains), np.flatnonzero(self.of_row == fold))

    @cached_property
    def held_out(self) -> Ints:
        """Rows in each fold."""
        return np.bincount(self.of_row + 1, minlength=self.size + 1)[1:]

    @property
    def leaves_one_out(self) -> bool:
        """If so, fold i is row i."""
        return self.size == len(self.of_row)

    @property
    def fewest_training_rows(self) -> int:
        return len(self.of_row) - int(self.held_out.sum() if self.forward else self.held_out.max(initial=0))


def no_folds(data: Data) -> Folds:
    return Folds(np.full(data.rows, -1), 0)


def check_scheme(cv: Any) -> Scheme:
    """The scheme in its standard form, from a number or typed text."""
    if cv is None or str(cv).strip().lower() == "loo":
        return None if cv is None else "loo"
    try:
        number = float(cv)
    except (TypeError, ValueError, OverflowError):
        number = float("nan")
    if 0 < number < 1:
        return number
    if 2 <= number <= limits.ROWS and number.is_integer():
        return int(number)
    folds = f"a number of folds from 2 to {limits.ROWS:,}"
    raise InputError(f"--cv must be {folds}, a holdout fraction such as 0.2, or loo; not {cv}.")


def count_units(data: Data) -> int:
    """How many things there are to deal into folds: distinct times, groups or rows."""
    keys = data.times if data.times is not None else data.groups
    return data.rows if keys is None else len(np.unique(keys))


def make_folds(data: Data, cv: Scheme = None, seed: int = 0) -> Folds:
    """Shuffled folds that keep groups whole; or, for data with times, folds that go forward."""
    cv = check_scheme(cv)
    if data.times is not None and data.groups is not None:
        raise InputError("--group and --time cannot both decide the folds. Choose one.")
    keys = data.times if data.times is not None else data.groups
    unit = np.arange(data.rows) if keys is None else np.unique(keys, return_inverse=True)[1]
    units = int(unit.max()) + 1
    noun = "distinct time" if data.times is not None else "row" if keys is None else "group"
    most = units - (data.times is not None)
    if units < 2:
        raise InputError(f"Validation needs at least 2 {noun}s, and there is only 1.")
    size = 1 if isinstance(cv, float) else most if cv == "loo" else min(DEFAULT_FOLDS, most) if cv is None else cv
    if size > most:
        remedy = f"Use --cv {most} or fewer folds." if most > 1 else "Use a holdout, such as --cv 0.5."
        raise InputError(f"--cv {cv} needs more than the {counted(units, noun)} here. {remedy}")
    if data.times is not None:
        return _forward(unit, units, size, cv, _first_cycle(data, unit))

    place = np.random.default_rng([seed, 1]).permutation(units)
    if isinstance(cv, float):
        return Folds(np.where(place < np.clip(round(cv * units), 1, units - 1), 0, -1)[unit], 1)
    if size == units:
        return Folds(np.arange(size) if size == data.rows else unit, size)
    return Folds(place % size if keys is None else _balance(np.bincount(unit), place, size)[unit], size)


def _first_cycle(data: Data, moment: Ints) -> int:
    """How many moments pass before every season and hour has been seen. Waves fitted to part of a cycle explode."""
    needed = 0
    for feature, phases in zip(data.features, data.X.T, strict=True):
        if feature.kind == "cycle" and (is_known := ~np.isnan(phases)).any():
            parts, first = (phases[is_known] * CYCLE_PARTS).astype(np.int64), np.full(CYCLE_PARTS + 1, len(moment))
            np.minimum.at(first, parts, moment[is_known])
            needed = max(needed, int(first[np.flatnonzero(np.bincount(parts) > len(parts) / 100)].max()) + 1)
    return needed


def _forward(moment: Ints, moments: int, size: int, cv: Scheme, first_cycle: int) -> Folds:
    """Consecutive spans of time. Rows that share a moment share a fold."""
    if isinstance(cv, float):
        return Folds(np.where(moment >= moments - np.clip(round(cv * moments), 1, moments - 1), 0, -1), 1, True)
    if (start := min(first_cycle, round(0.6 * moments), moments - size)) > moments / (size + 1):
        return Folds(np.maximum((moment - start) * size // (moments - start), -1), size, True)
    return Folds(moment * (size + 1) // moments - 1, size, True)


def _balance(rows_in_group: Ints, place: Ints, size: int) -> Ints:
    """Deal groups out from the largest down, back and forth, so that folds end up with similar numbers of rows."""
    rank = np.empty_like(place)
    rank[np.lexsort((place, -rows_in_group))] = np.arange(len(place))
    lap, seat = np.divmod(rank, size)
    return np.where(lap % 2, size - 1 - seat, seat)
