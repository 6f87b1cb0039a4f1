"""Other libraries' models: anything with scikit-learn's `fit` and `predict`."""

import copy
import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Annotated, Any, NoReturn, Self

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data, numbered_features
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.features.missing import filled, indicated_columns, medians
from engine.messages import InputError, counted, unknown
from engine.models.base import Model, Predictor, State
from engine.params import SEED

PROBED_ROWS = 200


def as_model(candidate: Any) -> Model:
    if isinstance(candidate, Model):
        return candidate
    if isinstance(candidate, type):
        raise InputError(f"{candidate.__name__} is a class, not a model. Make one with {candidate.__name__}().")
    if not all(callable(getattr(candidate, method, None)) for method in ("fit", "predict")):
        raise InputError(f"A model needs fit and predict methods, which this {type(candidate).__name__} lacks.")
    return SklearnAdapter(candidate)


def clone(estimator: Any) -> Any:
    """With its parameters and nothing that it has learned, as scikit-learn clones. Other objects are copied."""
    if isinstance(estimator, type):
        return estimator
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    if hasattr(estimator, "get_params") and "deep" in inspect.signature(estimator.get_params).parameters:
        return type(estimator)(**{name: clone(value) for name, value in estimator.get_params(deep=False).items()})
    return copy.deepcopy(estimator)


@dataclass(frozen=True)
class SklearnAdapter(Model):
    """Each fit is made on a copy, so the estimator itself never changes."""

    family = "outside"

    estimator: Any
    seed: Annotated[int, SEED] = 0

    # Estimators need not be hashable or comparable, so they go by identity.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, SklearnAdapter) and other.estimator is self.estimator and other.seed == self.seed

    def __hash__(self) -> int:
        return hash((id(self.estimator), self.seed))

    def parameters(self) -> dict[str, Any]:
        """Those that can be set, by scikit-learn's names, such as `alpha` or `ridge__alpha`."""
        settable = hasattr(self.estimator, "get_params") and hasattr(self.estimator, "set_params")
        return dict(self.estimator.get_params()) if settable else {}

    def with_parameter(self, name: str, value: Any) -> Self:
        if not (known := self.parameters()):
            raise InputError(f"{type(self.estimator).__name__} offers no parameters through get_params and set_params.")
        if name not in known:
            raise unknown("parameter", name, known)
        estimator = clone(self.estimator)
        estimator.set_params(**{name: value})
        return replace(self, estimator=estimator)

    def train(self, data: Data) -> "SklearnFit":
        """It gets the table as the user gave it. Only if it cannot take that does it get plain numbers."""
        fit = SklearnFit(
            data.features, data.frame, medians(data.X), indicated_columns(data.X, data.features), self._fresh()
        )
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            fit.estimator.fit(fit.as_given(data.X), data.y.copy())
            if np.isfinite(fit.evaluate(data.X[:PROBED_ROWS])).all():
                return fit
        fit = replace(fit, estimator=self._fresh(), needs_numbers=True)
        fit.estimator.fit(fit.as_numbers(data.X), data.y.copy())
        return fit

    def _fresh(self) -> Any:
        estimator = clone(self.estimator)
        for name, state in self.parameters().items():
            # An unset state is set too, so that a study gives the same numbers every time.
            if name.rpartition("__")[2] == "random_state" and (self.seed or state is None):
                own = int(state) if isinstance(state, Integral) else 0
                estimator.set_params(**{name: (own + self.seed) % 2**32})
        return estimator

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        """One fold at a time, which keeps unknown code on the calling thread."""
        for fold in folds:
            yield from super().predict_sweep(models, data, [fold])


@dataclass(eq=False, repr=False)
class SklearnFit(Predictor):
    kind = "outside"

    features: tuple[Feature, ...]
    frame: Any
    """The user's DataFrame, for its types."""
    fill: Floats
    indicated: tuple[int, ...]
    estimator: Any
    needs_numbers: bool = False

    def as_given(self, X: Floats) -> Any:
        """A new array if the features came as one, and otherwise a DataFrame of the user's own columns."""
        if self.frame is None and self.features == numbered_features(len(self.features)):
            return X.copy()
        from engine.data.frames import as_given

        return as_given(X, self.features, self.frame)

    def as_numbers(self, X: Floats) -> Floats:
        """A new array, with missing numbers filled and indicated, and an indicator for each level of a category."""
        width = sum(len(feature.levels) or 1 for feature in self.features)
        limits.require(len(X) * width, limits.CELLS, "cells", "Leave out the categories with most levels.")
        numbers = filled(X, self.fill)
        columns = [
            X[:, [place]] == np.arange(len(feature.levels)) if feature.levels else numbers[:, [place]]
            for place, feature in enumerate(self.features)
        ]
        return np.hstack([*columns, np.isnan(X[:, list(self.indicated)])], dtype=np.float64)

    def evaluate(self, X: Floats) -> Floats:
        if not len(X):
            return np.empty(0)
        if np.size(predictions := self._predict(X)) != len(X) or predictions is None:
            given = "None" if predictions is None else f"an array of shape {np.shape(predictions)}"
            raise InputError(f"{type(self.estimator).__name__}.predict gave {given} for {counted(len(X), 'row')}.")
        return np.asarray(predictions, dtype=np.float64).ravel()

    def _predict(self, X: Floats) -> Any:
        if self.needs_numbers:
            return self.estimator.predict(self.as_numbers(X))
        # One that was trained without gaps may not take them.
        if np.isnan(X).any():
            with suppress(ValueError):
                if np.isfinite(predictions := self.estimator.predict(self.as_given(X))).all():
                    return predictions
            X = filled(X, np.where([bool(feature.levels) for feature in self.features], np.nan, self.fill))
        return self.estimator.predict(self.as_given(X))

    def state(self) -> NoReturn:
        raise InputError(f"{type(self.estimator).__name__} cannot go in a model file. Save it with its own library.")

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> NoReturn:
        raise ValueError("model files never hold other libraries' models")
