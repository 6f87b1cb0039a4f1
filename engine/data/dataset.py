"""Rows ready for a model: every feature as a float, and what those floats mean."""

from __future__ import annotations

import copy
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine import limits
from engine.arrays import Floats, Ints, rows_of
from engine.data.calendar import refresh_calendar
from engine.data.feature import Feature
from engine.data.subsample import Subsample
from engine.messages import InputError, Note, counted

if TYPE_CHECKING:
    from engine.data.problems import Problem


@dataclass(frozen=True)
class Findings:
    """What the audit found. Columns go by name, and rows by their numbers."""

    left_out: tuple[tuple[str, str], ...] = ()
    """Each column with the reason."""
    subject: str = ""
    subject_traits: tuple[str, ...] = ()
    time: str = ""
    dominant: str = ""
    wild_rows: tuple[int, ...] = ()
    is_exact_law: bool = False


class Data:
    """Features `X` and targets `y`. X may be an array or a DataFrame; rows with no target are left out."""

    X: Floats
    y: Floats
    features: tuple[Feature, ...]
    target: str = "y"
    name: str = "data"
    notes: tuple[Note, ...] = ()
    classes: tuple[str, ...] = ()
    """For a two-valued target held as 0 and 1, what those stand for."""
    row_numbers: Ints | None = None
    """Each row's place in its table, from 1. None when that is simply 1, 2, 3..."""
    groups: Ints | None = None
    """Rows with the same group stay in one fold."""
    times: Floats | None = None
    """When given, validation goes forward in time."""
    test: Data | None = None
    problem: Problem | None = None
    """The truth that these rows were drawn from, where it is known."""
    seed: int = 0
    fraction: float = 1.0
    """Below 1 when these rows are a sample that stands in for a larger set."""

    outcome: Feature | None = None
    """How the target's column was read, if it came from a table."""
    frame: Any = None
    """The DataFrame that X was given as, if any."""
    removable: frozenset[str] = frozenset()
    """The columns that nobody asked for by name, which the audit may leave out."""
    unused: tuple[tuple[str, Floats], ...] = ()
    """Columns that were left out as identifiers or text, and may still tell subjects apart. `take` drops them."""
    shuffle: bool = False
    """Whether the audit must leave the folds alone."""
    findings: Findings | None = None
    unaudited: Data | None = None

    def __init__(self, X: Any, y: Any, *, groups: Any = None, times: Any = None, test: Data | None = None) -> None:
        self.X, self.features = encode(X)
        self.frame = X if hasattr(X, "columns") else None
        self.y = _numbers(y, "y").reshape(-1) if np.ndim(y) < 2 or np.shape(y)[1:] == (1,) else np.empty(0)
        self.target = name if isinstance(name := getattr(y, "name", None), str) else "y"
        if len(self.y) != len(self.X):
            raise InputError(f"X has {counted(len(self.X), 'row')}, but y has shape {np.shape(y)}. Give one y a row.")
        for role, values in (("groups", groups), ("times", times)):
            if values is not None and np.shape(values) != self.y.shape:
                raise InputError(f"{role} needs one value for each of the {len(self.y):,} rows.")
        if groups is not None:
            self.groups = np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
        if times is not None:
            self.times = np.unique(np.asarray(times), return_inverse=True)[1].astype(np.float64)
        if test is not None:
            self.test = test.changed(X=recode(test, self.features), features=self.features)
        if absent := int(np.isnan(self.y).sum()):
            vars(self).update(vars(self.take(np.flatnonzero(~np.isnan(self.y)))))
            self.notes = (Note("missing-target", f"Left out {counted(absent, 'row')} with no target."),)
        if not len(self.y):
            raise InputError("There are no rows with a target to learn from.")

    @classmethod
    def encoded(cls, X: Floats, y: Floats, features: tuple[Feature, ...], **rest: Any) -> Data:
        """From arrays that are already in shape: nothing is checked or copied."""
        data = cls.__new__(cls)
        vars(data).update(X=X, y=y, features=features, **rest)
        return data

    def changed(self, **attributes: Any) -> Data:
        data = copy.copy(self)
        vars(data).update(attributes)
        return data

    def take(self, rows: Ints) -> Data:
        return self.changed(
            X=rows_of(self.X, rows),
            y=self.y[rows],
            row_numbers=rows + 1 if self.row_numbers is None else self.row_numbers[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            unused=(),
        )

    def without(self, columns: Collection[str]) -> Data:
        """Less these columns, and the features derived from them."""
        kept = [place for place, feature in enumerate(self.features) if feature.column not in columns]
        if len(kept) == len(self.features):
            return self
        features = tuple(self.features[place] for place in kept)
        return self.changed(
            X=self.X.take(kept, axis=1), features=features, test=self.test and self.test.without(columns)
        )

    def column(self, name: str) -> Floats:
        return self.X[:, [feature.name for feature in self.features].index(name)]

    @property
    def numbers(self) -> Ints:
        """Of the rows, as users count them."""
        return np.arange(1, self.rows + 1) if self.row_numbers is None else self.row_numbers

    @property
    def validation(self) -> str:
        return "forward" if self.times is not None else "shuffled" if self.groups is None else "grouped"

    def followed_by(self, *others: Data) -> Data:
        """One pool of rows, for a sweep to train on some and predict others. Rows lose their numbers, groups, times."""
        if not others:
            return self
        X, y = np.vstack([self.X, *(rows.X for rows in others)]), np.concatenate([self.y, *(rows.y for rows in others)])
        return self.changed(X=X, y=y, row_numbers=None, groups=None, times=None)

    def some(self, most: int, seed: int = 0) -> Data:
        """At most that many rows, chosen at random and kept in order."""
        if self.rows <= most:
            return self
        return self.take(np.sort(np.random.default_rng([seed, 13]).choice(self.rows, most, replace=False)))

    def sampled(self, sample: Subsample | None) -> Data:
        """A table's rows as --rows chooses them."""
        if not sample or sample.rows >= self.rows:
            return self
        rows, note = sample.among(self.numbers), sample.note(self.rows)
        notes = self.notes if any(own.code == note.code for own in self.notes) else (*self.notes, note)
        return self.take(rows).changed(unused=tuple((name, values[rows]) for name, values in self.unused), notes=notes)

    def stand_in(self, most: int) -> Data:
        """A sample whose answers are meant for all these rows."""
        if self.rows <= most:
            return self
        return self.some(most).changed(
            fraction=self.fraction * most / self.rows, test=self.test and self.test.some(most)
        )

    @property
    def rows(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<Data: {self.target} from {counted(len(self.features), 'feature')}, {counted(self.rows, 'row')}>"


def encode(X: Any, features: tuple[Feature, ...] | None = None) -> tuple[Floats, tuple[Feature, ...]]:
    """An array or DataFrame as floats. With `features`, columns are made to match those of an earlier encoding.

    Derived features, such as a date's season, need no column of their own.
    """
    if hasattr(X, "columns"):
        from engine.data.from_pandas import encode_frame

        matrix, features = encode_frame(X, features)
        return _numbers(matrix, "X"), features
    matrix = _numbers(X, "X")
    own = sum(not feature.source for feature in features or ())
    if matrix.ndim < 2:
        matrix = matrix.reshape((1, -1) if own > 1 else (-1, 1))
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"X must be rows of one or more features, not of shape {matrix.shape}.")
    width = matrix.shape[1]
    limits.require(width, limits.COLUMNS, "columns")
    if features is None or width == len(features):
        return matrix, features or numbered_features(width)
    if width != own:
        raise InputError(f"The model was fitted to {counted(own, 'feature')}, but X has {width}.")
    return _with_derived(matrix, features), features


def _with_derived(own: Floats, features: tuple[Feature, ...]) -> Floats:
    """From the columns of the features that are not derived, which come first."""
    X = np.column_stack([own, np.full((len(own), len(features) - own.shape[1]), np.nan)])
    places = {feature.name: place for place, feature in enumerate(features)}
    for place, feature in enumerate(features):
        if feature.part == "text":
            X[:, place] = feature.plain_codes(X[:, places[feature.source]])
    refresh_calendar(X, features)
    return X


def numbered_features(count: int) -> tuple[Feature, ...]:
    return (Feature("x"),) if count == 1 else tuple(Feature(f"x{place + 1}") for place in range(count))


def _numbers(values: Any, role: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        advice = " Pass a DataFrame to use categories." if role == "X" else ""
        raise InputError(f"{role} must hold numbers ({error}).{advice}") from None
    limits.require(len(np.atleast_1d(array)), limits.ROWS, "rows")
    if array.size and not -limits.MAGNITUDE <= array.min() <= array.max() <= limits.MAGNITUDE:
        array = np.where(np.isinf(array), np.nan, array)
        if (np.abs(array) > limits.MAGNITUDE).any():
            raise InputError(f"{role} holds values past the limit of {limits.MAGNITUDE:g}. Use larger units.")
    return array


def recode(test: Data, features: tuple[Feature, ...]) -> Floats:
    """A test set's X with the training set's columns and level codes."""
    found = {feature.name: place for place, feature in enumerate(test.features)}
    if absent := [feature.name for feature in features if not feature.source and feature.name not in found]:
        raise InputError(f"The test data has no column {absent[0]!r}.")

    def recoded(feature: Feature) -> Floats:
        column, levels = test.X[:, found[feature.name]], test.features[found[feature.name]].levels
        if not levels:
            return column
        codes = np.array([*(feature.levels.index(v) if v in feature.levels else np.nan for v in levels), np.nan])
        return codes[np.nan_to_num(column, nan=-1).astype(np.int64)]

    X = _with_derived(np.column_stack([recoded(feature) for feature in features if not feature.source]), features)
    for place, feature in enumerate(features):
        if feature.source and feature.name in found:
            X[:, place] = recoded(feature)
    return X
