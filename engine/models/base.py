"""What every model family provides, and what it may provide to be fast."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data, encode
from engine.data.feature import Feature
from engine.data.folds import Fold, Folds
from engine.messages import InputError, Note
from engine.metrics import MSE, Metric, prepared
from engine.models.sklearn_source import Call, Script, pipeline, standard_inputs
from engine.params import (
    SEED,
    Condition,
    Knob,
    Param,
    Stops,
    Value,
    changed_values,
    check_params,
    inapplicable,
    params_of,
    values_of,
)

Family = TypeVar("Family", bound="Model")
State = Mapping[str, Any]
"""What a model file holds: JSON values and NumPy arrays, in dicts and lists."""


class Weights(Protocol):
    @property
    def terms(self) -> tuple[str, ...]: ...

    @property
    def penalised(self) -> Floats:
        """Each term's weight, in the coordinates that are penalised."""

    @property
    def intercept(self) -> float: ...

    @property
    def coefficients(self) -> dict[str, float]:
        """Each term's weight in the data's own units."""

    @property
    def std_errors(self) -> dict[str, float] | None: ...


class Predictor(ABC):
    """A fitted model."""

    kind: ClassVar[str]
    """Names this class in model files."""
    features: tuple[Feature, ...]
    notes: tuple[Note, ...] = ()
    holds_rows: ClassVar[bool] = False
    """Whether its state contains the training rows."""
    fitted_as: "Model | None" = None
    """Set for those that are handed to users, so that saving one can validate it."""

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

    def weights(self) -> Weights | None:
        """For a model that is a weighted sum of terms."""
        return None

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


class Search(Protocol):
    """What `tune` offers a family: one set of folds, and the scores so far."""

    data: Data
    folds: Sequence[Fold]
    screening_folds: Sequence[Fold]
    """The first one or two."""
    training_rows: int
    fewest_rows: int
    """No model may need more to train on. Going forward in time, it is fewer than `training_rows`."""
    seed: int

    def screen(self, models: Sequence["Model"], predictions: Floats | None = None) -> Floats:
        """Each model's likely error, from the screening folds alone. Nothing is entered."""

    def score(
        self,
        name: str,
        models: Sequence["Model"],
        predictions: Floats | None = None,
        kind: str = "",
        risky: bool = False,
    ) -> tuple[float, "Model"]:
        """Validate models of one family, and return the best with its error. Of equals, the first is the best.

        A name that is scored earlier counts as simpler. Names of one `kind` share a row of the table. `predictions`
        are for the folds' held-out rows end to end, if the family has them already. Models that are `risky` are
        entered only if they clearly beat all so far.
        """

    def lowest(self, *names: str) -> float:
        """The lowest error so far under these names, or under any."""

    def note(self, note: Note) -> None: ...


@dataclass(frozen=True)
class Model(ABC):
    """A family, with values for its parameters. It needs `family`, `predictor`, `sliders` and `train`."""

    family: ClassVar[str]
    """Its name for --model."""
    predictor: ClassVar[type[Predictor]]
    """What restores its fits from a model file."""
    sliders: ClassVar[tuple[Knob, ...]] = ()
    """Its group in the dashboard's panel. The first is its main knob."""
    label: ClassVar[str] = ""
    """That group's heading, if not the family's name."""
    finer_sliders: ClassVar[tuple[Param, ...]] = ()
    """Those that join the group only while this family is being worked on, which keeps the panel short."""
    more_sliders: ClassVar[tuple[Param, ...]] = ()
    """Seldom used ones, for the end of the panel."""
    mapped_knobs: ClassVar[tuple[Knob, Knob] | None] = None
    """Two knobs that are worth a map of the error."""
    size_knob: ClassVar[Knob | None] = None
    """For an ensemble of like members, the knob that counts them. Adding members keeps the earlier ones."""
    is_sequential: ClassVar[bool] = False
    """Whether it is an ensemble whose members each correct the earlier ones, rather than being averaged."""
    variant_of: ClassVar[str | None] = None
    """A family whose sliders and values this one shares."""
    in_blend: ClassVar[bool] = False
    """Whether --model average includes it."""
    extrapolates: ClassVar[bool] = False
    """Whether its predictions can leave the range of the training targets."""
    memorises: ClassVar[bool] = True
    """Whether its residuals mean something only on rows that it never saw."""
    scores_in_blocks: ClassVar[bool] = False
    """Whether `score_sweep` holds no predictions, and is the quickest way even to the folds' errors alone."""

    def __post_init__(self) -> None:
        check_params(self)
        for param in changed_values(self):
            if isinstance(param, Knob) and param.requires and not _meets(param.requires, values_of(self)):
                raise inapplicable(param)

    # Fitting

    def fit(self, X: Any, y: Any = None) -> Predictor:
        """Fit to features and targets, or to a `Data`."""
        with work.session():
            predictor = self.train(prepared(X if isinstance(X, Data) else Data(X, y), MSE))
        predictor.fitted_as = self
        return predictor

    @abstractmethod
    def train(self, data: Data) -> Predictor:
        """Everything learned, down to medians and category levels, comes from these rows."""

    def check(self, data: Data, training_rows: int) -> None:
        """Refuse, before any work is done, if this model cannot be fitted to that many of these rows."""
        for part in self.parts():
            part.check(data, training_rows)

    def can_fit(self, data: Data, training_rows: int) -> bool:
        try:
            self.check(data, training_rows)
        except InputError:
            return False
        return training_rows > 0

    def leaves_one_out_at_once(self, data: Data) -> bool:
        """Whether leave-one-out costs about one fit."""
        return False

    # Models made of other models

    def parts(self) -> Sequence["Model"]:
        """The models that this one wraps."""
        return ()

    def with_parts(self, parts: Sequence["Model"]) -> Self:
        return self

    def walk(self) -> Iterator["Model"]:
        """This model, and all that it wraps."""
        yield self
        for part in self.parts():
            yield from part.walk()

    def find(self, family: type[Family]) -> Family | None:
        return next((model for model in self.walk() if isinstance(model, family)), None)

    # Parameters

    def params(self) -> dict[Param, Any]:
        """Its own, with those that have sliders first."""
        values = values_of(self)
        return {knob: values[knob] for knob in self.sliders} | values

    def knobs(self) -> dict[Knob, Value]:
        """The knobs that apply to it or to what it wraps, and where they stand. Where parts differ, the first's."""
        found: dict[Knob, Value] = {}
        for part in self.parts():
            found |= part.knobs() | found
        for param, value in (values := self.params()).items():
            if isinstance(param, Knob) and param is not SEED and _meets(param.requires, values):
                found[param] = value
        return found

    def owner_of(self, knob: Knob) -> "Model":
        return next((model for model in self.walk() if knob in params_of(model).values()), self)

    def rows_for(self, knob: Knob, data: Data) -> Data:
        """The data as the knob's owner is given it."""
        return next((part.rows_for(knob, data) for part in self.parts() if knob in part.knobs()), data)

    def with_param(self, param: Param, value: Any) -> Self:
        """Here, or in every part that has it."""
        for keyword, own in params_of(self).items():
            if own is param:
                return replace(self, **{keyword: value})
        return self.with_parts([part.with_param(param, value) for part in self.parts()])

    def reseeded(self, salt: int) -> Self:
        """The same model with other random choices. A salt of 0 changes nothing."""
        if not salt:
            return self
        if (seed := values_of(self).get(SEED)) is not None:
            return self.with_param(SEED, salted(seed, salt))
        return self.with_parts([part.reseeded(salt) for part in self.parts()])

    # What the dashboard, `tune` and --code ask of a family

    def describe(self, without: Knob | None = None) -> str:
        """In a few words. `without` is a knob that is being swept, so that its value would mislead."""
        size, changed = self.size_knob, changed_values(self)
        shown = {knob: value for knob, value in self.knobs().items() if knob is not without}
        name = f"{self.family} of {shown.pop(size)}" if size is not None and size in shown else self.family
        return ", ".join([name, *(f"{knob.label} {knob.shown(at)}" for knob, at in shown.items() if knob in changed)])

    def flags(self) -> dict[Param, Any]:
        """The parameters that rebuild it, beside --model: those that are not at their defaults."""
        changed = changed_values(self)
        return {param: value for param, value in self.params().items() if param in changed}

    def stops(self, knob: Knob, data: Data, training_rows: int) -> Stops:
        """For one of its own knobs."""
        return Stops((*knob.ladder, *knob.further))

    def sweep_values(self, knob: Knob, data: Data, training_rows: int) -> tuple[Value, ...]:
        """What a curve covers by default."""
        return tuple(value for value in self.stops(knob, data, training_rows).values if value not in knob.further)

    @classmethod
    def opening(cls, data: Data, given: Collection[Param] = ()) -> dict[Param, Any]:
        """Where the dashboard starts, if not at the defaults: each main knob should have a visible effect at once."""
        return {}

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        """Score the settings that are worth trying, simplest first. Yields the fraction done after each step."""
        start, knob = cls().with_param(SEED, search.seed), cls.sliders[0]
        values = start.sweep_values(knob, search.data, search.training_rows)[:: knob.flexible or 1]
        models = (start.with_param(knob, value) for value in values)
        if possible := [model for model in models if model.can_fit(search.data, search.fewest_rows)]:
            search.score(cls.family, possible)
        yield 1.0

    def rough(self) -> "Model":
        """A quicker model that errs in much the same way, for studies that need many fits and only a rough answer."""
        return self.with_parts([part.rough() for part in self.parts()])

    def sklearn_regressor(self, data: Data, script: Script) -> Call:
        raise InputError(f"--code cannot express the {self.family} model.")

    def sklearn_steps(self, data: Data, script: Script) -> list[Call]:
        return [*standard_inputs(data, script), self.sklearn_regressor(data, script)]

    def sklearn_pipeline(self, data: Data, script: Script, wrap: Callable[[Call], Call] = lambda last: last) -> Call:
        """`wrap` goes around the last step alone, because an ensemble would strip the columns of their names."""
        *preparing, last = self.sklearn_steps(data, script)
        return pipeline(*preparing, wrap(last))

    # Many fits at once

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


def flag_words(model: Model) -> list[str]:
    """The command-line words that choose this model."""
    family = next(each.family for each in model.walk() if each.sliders)
    return ["--model", family, *(word for param, value in model.flags().items() for word in param.words_for(value))]


def salted(seed: int, salt: int) -> int:
    """Another seed. The multiplier is odd, so different salts never give the same one."""
    return (seed + salt * 0x9E3779B97F4A7C15) % 2**53 if salt else seed


def _meets(condition: Condition | None, values: dict[Param, Any]) -> bool:
    return condition is None or condition.is_met_by(values[condition.choice])
