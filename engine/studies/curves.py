"""Training, cross-validated and test error along a knob, and over two knobs at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Scheme, check_scheme, make_folds
from engine.messages import Note
from engine.metrics import ERROR_RATE, LOG_LOSS, MSE, NEGLIGIBLE_ERROR, RMSE, Metric, has_units, prepared
from engine.models.base import Model
from engine.params import Knob, Value, magnitude
from engine.studies.cross_validation import Errors, check, folds_for, unseen_level_notes, validate
from engine.studies.results import Result, Throttle
from engine.studies.sweeps import Case, plan

SERIES = ("train", "cv", "cv_se", "test", "oob")


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorCurve(Result):
    JSON_FIELDS = (
        "over", "values", "loss", "train_mse", "cv_mse", "cv_se", "test_mse", "oob_mse",
        "train_error_rate", "cv_error_rate", "test_error_rate", "oob_error_rate",
        "train_log_loss", "cv_log_loss", "test_log_loss", "best", "best_1se",
    )  # fmt: skip

    over: str | None
    knob: Knob | None
    values: list[Any]
    metric: Metric
    errors: Errors
    leaves_one_out: bool
    guessing: float
    """The loss of always predicting the mean, or the commoner class."""
    has_units: bool = False

    def in_units(self) -> "ErrorCurve":
        """A table's squared errors as their roots, which are in the target's own units."""
        if not self.has_units or self.metric is not MSE:
            return self
        roots = {name: np.sqrt(getattr(self.errors, name)) for name in (*SERIES, "parts")}
        with np.errstate(invalid="ignore"):
            roots["cv_se"] = np.sqrt(self.errors.cv + self.errors.cv_se) - roots["cv"]
        return replace(self, metric=RMSE, errors=replace(self.errors, **roots), guessing=self.guessing**0.5)

    def _series(self, name: str, metric: Metric) -> Floats | None:
        series: Floats = getattr(self.errors, name)
        return series if metric is self.metric and not np.isnan(series).all() else None

    loss = property(lambda self: self.metric.name)
    train_mse = property(lambda self: self._series("train", MSE))
    cv_mse = property(lambda self: self._series("cv", MSE))
    test_mse = property(lambda self: self._series("test", MSE))
    oob_mse = property(lambda self: self._series("oob", MSE))
    train_error_rate = property(lambda self: self._series("train", ERROR_RATE))
    cv_error_rate = property(lambda self: self._series("cv", ERROR_RATE))
    test_error_rate = property(lambda self: self._series("test", ERROR_RATE))
    oob_error_rate = property(lambda self: self._series("oob", ERROR_RATE))
    cv_log_loss = property(lambda self: self._series("cv", LOG_LOSS))
    train_log_loss = property(lambda self: self._series("train", LOG_LOSS))
    test_log_loss = property(lambda self: self._series("test", LOG_LOSS))
    cv_se = property(lambda self: self._series("cv_se", self.metric))

    @property
    def best(self) -> Any:
        """The value with the lowest cross-validated error."""
        return None if self.best_index is None else self.values[self.best_index]

    @property
    def best_1se(self) -> Any:
        """The simplest value whose error is within one standard error of the lowest, if simplicity is known."""
        return None if self.best_1se_index is None else self.values[self.best_1se_index]

    @cached_property
    def best_index(self) -> int | None:
        cv = self.errors.cv
        return self._simplest_below(np.nanmin(cv)) if np.isfinite(cv).any() else None

    @cached_property
    def best_1se_index(self) -> int | None:
        if (best := self.best_index) is None or (self.over and self.knob is None):
            return None
        return self._simplest_below(self.errors.cv[best] + np.nan_to_num(self.errors.cv_se[best], posinf=0))

    def _simplest_below(self, ceiling: float) -> int:
        # The slack keeps rounding from choosing between fits that are all exact, or all the same.
        within = np.flatnonzero(self.errors.cv / (1 + 1e-10) <= ceiling + NEGLIGIBLE_ERROR * self.guessing).tolist()
        if (knob := self.knob) is None:
            return int(within[0])
        simplest = max if knob.flexible < 0 or knob.ends else min
        return int(simplest(within, key=lambda index: magnitude(self.values[index])))

    def to_json(self) -> dict[str, Any]:
        """A value such as unlimited goes by its name, because null would say that there is no best."""
        fields = super().to_json()
        if (knob := self.knob) and None in self.values:
            fields["values"] = names = [knob.text(None) if value is None else value for value in fields["values"]]
            places = {"best": self.best_index, "best_1se": self.best_1se_index}
            fields |= {name: names[place] for name, place in places.items() if place is not None}
        return fields

    def edge_notes(self) -> tuple[Note, ...]:
        if self.best_index is None or len(self.values) < 2:
            return ()
        ordered = sorted(self.values, key=magnitude) if self.knob else self.values
        if self.best not in (ordered[0], ordered[-1]):
            return ()
        message = f"The best {self.over} is at the edge of the values tried, so a better one may lie beyond them."
        return (Note("best-on-edge", message),)


def curve_study(
    model: Model, data: Data, over: str | None, values: Iterable[Any] | None, cv: Scheme, metric: Metric, seed: int
) -> Iterator[ErrorCurve]:
    """With no knob to go `over`, the curve is the one point where the model stands."""
    data, cv = prepared(data, metric), check_scheme(cv)
    folds = folds_for(data, cv, seed)
    sweep = plan(model, data, over, values, folds.fewest_training_rows)
    # A problem's learning curve starts with fewer rows than there are folds.
    case_folds = [
        folds if case.data is data else folds_for(case.data, _at_most(cv, case.data.rows), seed) for case in sweep.cases
    ]
    for case, its_folds in zip(sweep.cases, case_folds, strict=True):
        check(case, its_folds)

    def curve(found: list[Errors], progress: float) -> ErrorCurve:
        series = {name: np.full(len(sweep.values), np.nan) for name in SERIES}
        for name, whole in series.items():
            known = np.concatenate([getattr(errors, name) for errors in found])
            whole[: len(known)] = known
        same_parts = len({len(errors.parts) for errors in found}) == 1
        parts = np.hstack([errors.parts for errors in found]) if same_parts else np.empty((0, len(sweep.values)))
        errors = Errors(parts=parts, **series)  # type: ignore[arg-type]
        return ErrorCurve(
            over=sweep.over,
            knob=sweep.knob,
            values=sweep.values,
            metric=metric,
            errors=errors,
            leaves_one_out=folds.leaves_one_out,
            guessing=guessing,
            has_units=has_units(data),
            progress=progress,
        )

    guessing, throttle = metric.of_guessing(data.y), Throttle()
    done: list[Errors] = []
    for case, its_folds in zip(sweep.cases, case_folds, strict=True):
        for errors in validate(case, its_folds, metric, seed):
            if throttle.due(progress := (len(done) + errors.progress) / len(sweep.cases)):
                yield curve([*done, errors], progress)
        done.append(errors)
    result = curve(done, 1.0)
    yield result.noting(*data.notes, *unseen_level_notes(data, folds), *result.edge_notes())


def _at_most(cv: Scheme, rows: int) -> Scheme:
    return None if rows < 2 else min(cv, rows) if isinstance(cv, int) else cv


Side = tuple[Knob, Sequence[Value]]


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorMap(Result):
    cv: Floats
    """A row for each value of the first knob."""

    @property
    def best(self) -> tuple[int, int] | None:
        if not np.isfinite(self.cv).any():
            return None
        row, column = np.unravel_index(np.nanargmin(self.cv), self.cv.shape)
        return int(row), int(column)


def error_map(
    model: Model, data: Data, up: Side, across: Side, cv: Scheme, metric: Metric, seed: int
) -> Iterator[ErrorMap]:
    models = tuple(model.with_param(up[0], row).with_param(across[0], column) for row in up[1] for column in across[1])
    for errors in validate(Case(models, data.changed(test=None)), make_folds(data, cv, seed), metric, seed):
        yield ErrorMap(cv=errors.cv.reshape(len(up[1]), -1), progress=errors.progress)
