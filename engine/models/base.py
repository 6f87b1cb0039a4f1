"""What every model family provides, and what it may provide to be fast."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from engine import knobs, work
from engine.arrays import Floats
from engine.data.dataset import Data, encode
from engine.data.feature import Feature
from engine.data.folds import Fold, Folds
from engine.knobs import Knob, Value
from engine.messages import InputError, Note
from engine.metrics import Metric

State = Mapping[str, Any]
"""What a model file holds: JSON values and NumPy arrays, in dicts and lists."""


class Predictor(ABC):
    """A fitted model."""

    kind: ClassVar[str]
    """Names this class in model files."""
    features: tuple[Feature, ...]
    notes: tuple[Note, ...] = ()

    def predict(self, X: Any) -> Floats:
        """Predictions for an array, or for a DataFrame, whose columns are matched by name."""
        with work.session():
            return self.evaluate(encode(X, self.features)[0])

    @abstractmethod
    def evaluate(self, X: Floats) -> Floats:
        """Predictions for encoded rows, which may hold NaN and levels that training never saw."""

    @abstractmethod
    def state(self) -> State:
        """All that `restore` needs to predict exactly the same."""

    @classmethod
    @abstractmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> "Predictor":
        """The state comes from a file that may be damaged: raise rather than return something unsafe to run."""

    def members(self, X: Floats, most: int) -> Floats | None:
        """For an ensemble, the predictions of its first few members, a row each."""
        return None

    def out_of_bag(self) -> Floats | None:
        """For each training row, the mean prediction of the members that never saw it; NaN where there is none."""
        return None

    def importances(self) -> Floats | None:
        """Each feature's share of the error that the model's splits removed."""
        return None


@dataclass(frozen=True, eq=False)
class Scores:
    """Part of a sweep's mean losses. The last axis of each array runs over the models."""

    folds: Floats | None = None
    """A row for each of the next few folds, in order."""
    train: Floats | None = None
    """Of the fit to all rows, as are `test` (on `data.test`) and `oob`."""
    test: Floats | None = None
    oob: Floats | None = None


@dataclass(frozen=True)
class Model(ABC):
    """A choice of family and knobs. Fields named after a knob are checked by that knob."""

    family: ClassVar[str]
    size_knob: ClassVar[Knob | None] = None
    """For an ensemble of like members, the knob that counts them. Adding members keeps the earlier ones."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if knob := knobs.BY_KEYWORD.get(field.name):
                object.__setattr__(self, field.name, knob.check(getattr(self, field.name)))

    def fit(self, X: Any, y: Any = None) -> Predictor:
        """Fit to features and targets, or to a `Data`."""
        with work.session():
            return self.train(X if isinstance(X, Data) else Data(X, y))

    @abstractmethod
    def train(self, data: Data) -> Predictor:
        """Everything learned, down to medians and category levels, comes from these rows."""

    def check(self, data: Data, training_rows: int) -> None:  # noqa: B027
        """Refuse, before any work is done, if this model cannot be fitted to that many of these rows."""

    def leaves_one_out_at_once(self, data: Data) -> bool:
        """Whether leave-one-out costs about one fit."""
        return False

    def settings(self) -> dict[Knob, Value]:
        """The knobs that this model has, and where they stand."""
        names = {field.name for field in fields(self)}
        return {knob: getattr(self, knob.keyword) for knob in knobs.MODEL_KNOBS if knob.keyword in names}

    def with_param(self, knob: Knob, value: Value) -> Self:
        if knob not in self.settings():
            own = ", ".join(other.name for other in (*self.settings(), knobs.ROWS))
            raise InputError(f"{knob.name} does not apply to the {self.family} model, which has: {own}.")
        return replace(self, **{knob.keyword: value})

    def reseeded(self, salt: int) -> Self:
        """The same model with other random choices. A salt of 0 changes nothing."""
        if not salt or not hasattr(self, "seed"):
            return self
        return replace(self, **{"seed": salted(self.seed, salt)})  # noqa: PIE804

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        """For each fold in turn, every model's predictions, a row each. A family overrides this to share work."""

        def run(index: int) -> Floats:
            fold = folds[index]
            training, X = data.take(fold.train), data.X[fold.test]
            predictions = np.empty((len(models), len(X)))
            for row, model in zip(predictions, models, strict=True):
                work.checkpoint()
                row[:] = model.reseeded(fold.salt).train(training).evaluate(X)
            return predictions

        return work.parallel_map(run, range(len(folds)))

    @classmethod
    def score_sweep(cls, models: Sequence[Self], data: Data, folds: Folds, metric: Metric) -> Iterator[Scores]:
        """Every model's losses, in pieces. A family overrides this when it needs no predictions to find them."""
        yield cls.score_whole(models, data, metric)
        for fold, predictions in enumerate(cls.predict_sweep(models, data, folds)):
            yield Scores(folds=metric.mean(predictions, data.y[folds.of_row == fold])[None])

    @classmethod
    def score_whole(cls, models: Sequence[Self], data: Data, metric: Metric) -> Scores:
        """The losses of fits to all the rows."""
        pool = data if data.test is None else data.followed_by(data.test)
        (predictions,) = cls.predict_sweep(models, pool, [Fold(np.arange(data.rows), np.arange(pool.rows))])
        on_train, on_test = np.hsplit(predictions, [data.rows])
        test = None if data.test is None else metric.mean(on_test, data.test.y)
        return Scores(train=metric.mean(on_train, data.y), test=test)


def salted(seed: int, salt: int) -> int:
    """Another seed. The multiplier is odd, so different salts never give the same one."""
    return (seed + salt * 0x9E3779B97F4A7C15) % 2**53 if salt else seed
