"""Any model, fitted to the logarithm of the target, and predicting in the target's own units."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import DEFAULT_FOLDS, Fold, count_units, make_folds
from engine.messages import InputError, Note, counted, format_number
from engine.models.base import Model, Predictor, State, Weights
from engine.models.ensembles.average import sweep_by_family
from engine.models.sklearn_adapter import as_model
from engine.models.sklearn_source import Call, Script, call
from engine.params import Knob, Param, Switch

LOG = Switch("log", "Fit to the logarithm of the target. Predictions and errors stay in its own units.")
MOST_EXCESS = 1.25
HALVED_FROM = 500
"""With this many rows, rough fits to halves leave nearly the same residuals as five folds do, for far less work."""


def logged(data: Data) -> Data:
    """The rows as the inner model sees them. A problem's truth does not carry over."""
    _require_positive(data)
    return data.changed(y=np.log(data.y), target=f"ln {data.target}", test=None, problem=None)


def _require_positive(data: Data) -> None:
    if count := int(np.count_nonzero(data.y <= 0)):
        raise InputError(
            f"--log needs a target above 0, and {data.target} is 0 or less in {counted(count, 'row')}. Remove --log."
        )


def smearing(predicted: Floats, logs: Floats) -> Floats:
    """Duan's factor, by which the mean exceeds the exponential of the mean logarithm: one for each row of predictions.

    They are held within the targets' range, or one wild prediction would decide it.
    """
    held = predicted.clip(logs.min(), logs.max())
    residuals = logs - held
    # A few small rows that were missed a thousandfold would inflate every prediction, far past the targets' total.
    to_total = np.exp(logs - logs.max()).sum() / np.exp(held - logs.max()).sum(axis=-1)
    most = np.maximum(MOST_EXCESS * to_total, np.exp(residuals.mean(axis=-1)))
    return np.asarray(np.minimum(np.exp(residuals).mean(axis=-1), most))


def unlogged(predicted: Floats, factor: Floats | float) -> Floats:
    return np.asarray(factor * np.exp(np.minimum(predicted, math.log(limits.MAGNITUDE))))


@dataclass(eq=False, repr=False)
class LogTargetFit(Predictor):
    kind = "log"

    features: tuple[Feature, ...]
    fit: Predictor
    factor: float

    def __post_init__(self) -> None:
        back = f"Predictions are {format_number(self.factor, 4)} times the exponential of that fit."
        about = Note("log-target", f"The weights are for the logarithm of the target. {back}")
        self.notes = (*self.fit.notes, *[about] * (self.fit.weights() is not None))

    def evaluate(self, X: Floats) -> Floats:
        return unlogged(self.fit.evaluate(X), self.factor)

    def weights(self) -> Weights | None:
        return self.fit.weights()

    def members(self, X: Floats, most: int) -> Floats | None:
        return None if (members := self.fit.members(X, most)) is None else unlogged(members, self.factor)

    def importances(self) -> Floats | None:
        return self.fit.importances()

    def state(self) -> State:
        return {"fit": self.fit, "factor": self.factor}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        fit, factor = state["fit"], state["factor"]
        if not isinstance(fit, Predictor) or type(factor) is not float or not 0 < factor < math.inf:
            raise ValueError("the fit to the logarithm is missing")
        return cls(features, fit, factor)


@dataclass(frozen=True)
class LogTarget(Model):
    predictor = LogTargetFit

    model: Any

    def __post_init__(self) -> None:
        inner = as_model(self.model)
        # It stands for the inner family, as a flag of that family would.
        vars(self).update(model=inner, family=inner.family, extrapolates=inner.extrapolates, memorises=inner.memorises)

    def check(self, data: Data, training_rows: int) -> None:
        self.parts()[0].check(logged(data), training_rows)

    def train(self, data: Data) -> LogTargetFit:
        logs = logged(data)
        return LogTargetFit(data.features, self.model.train(logs), float(_factors([self.model], logs)[0]))

    def parts(self) -> Sequence[Model]:
        return (self.model,)

    def with_parts(self, parts: Sequence[Model]) -> Self:
        return replace(self, model=parts[0])

    def rows_for(self, knob: Knob, data: Data) -> Data:
        return logged(data)

    def describe(self, without: Knob | None = None) -> str:
        return f"{self.model.describe(without)}, log target"

    def flags(self) -> dict[Param, Any]:
        return self.parts()[0].flags() | {LOG: True}

    def sklearn_pipeline(self, data: Data, script: Script, wrap: Callable[[Call], Call] = lambda last: last) -> Call:
        logs = logged(data)
        script.comment("Predictions would run low without the factor: the mean exponential of out-of-fold residuals.")
        back = f"inverse_func=lambda logs: {float(_factors([self.model], logs)[0])!r} * np.exp(logs)"
        inner = self.parts()[0].sklearn_pipeline(logs, script, wrap)
        return call("sklearn.compose.TransformedTargetRegressor", inner, "func=np.log", back, check_inverse=False)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        trained = np.zeros(data.rows, dtype=np.bool_)
        for fold in folds:
            trained[fold.train] = True
        # Rows that are only predicted may have any target, or none.
        logs, inner = logged(data.changed(y=np.where(trained, data.y, 1))), [model.model for model in models]
        for fold, predicted in zip(folds, sweep_by_family(inner, logs, folds), strict=True):
            reseeded = [model.reseeded(fold.salt) for model in inner]
            yield unlogged(predicted, _factors(reseeded, logs.take(fold.train))[:, None])


def _factors(models: Sequence[Model], logs: Data) -> Floats:
    """From out-of-fold residuals, since those on the training rows are too small. 1 where the rows are too few."""
    # The copies of a row in a resample stay together, like a group.
    groups = logs.row_numbers if logs.groups is None else logs.groups
    has_copies = groups is not None and len(np.unique(groups)) < logs.rows
    logs, factors = logs.changed(times=None, groups=groups if has_copies else None), np.ones(len(models))
    if (units := count_units(logs)) < 2:
        return factors
    folds = make_folds(logs, 2 if units >= HALVED_FROM else min(DEFAULT_FOLDS, units))
    models = [model.rough() if units >= HALVED_FROM else model for model in models]
    if able := [place for place, model in enumerate(models) if model.can_fit(logs, folds.fewest_training_rows)]:
        predicted = np.hstack(list(sweep_by_family([models[place] for place in able], logs, folds)))
        factors[able] = smearing(predicted, logs.y[np.argsort(folds.of_row, kind="stable")])
    return np.nan_to_num(factors, nan=1.0)
