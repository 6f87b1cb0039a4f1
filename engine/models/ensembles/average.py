"""The plain mean of any models."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.files import stored_array
from engine.messages import InputError, Note
from engine.models.base import Model, Predictor, State
from engine.models.sklearn_adapter import as_model
from engine.models.sklearn_source import Call, Script, call, listed
from engine.params import Knob

FEW_OUT_OF_BAG = "out-of-bag-coverage"
UNBOUNDED = -math.inf, math.inf


@dataclass(eq=False, repr=False)
class AverageFit(Predictor):
    kind = "average"

    features: tuple[Feature, ...]
    fits: Sequence[Predictor]
    shares: Sequence[float] | None = None
    """None when they are equal."""
    reach: tuple[float, float] = UNBOUNDED
    """The members' predictions are held within it."""

    def __post_init__(self) -> None:
        first_of_kind: dict[str, Note] = {}
        for note in (
            note for fit in self.fits for note in fit.notes if note.code not in (FEW_OUT_OF_BAG, "log-target")
        ):
            first_of_kind.setdefault(note.code, note)
        self.notes = tuple(first_of_kind.values())

    def evaluate(self, X: Floats) -> Floats:
        return _mean(work.parallel_map(lambda fit: fit.evaluate(X).clip(*self.reach), self.fits), self.shares)

    def members(self, X: Floats, most: int) -> Floats:
        return np.array([fit.evaluate(X) for fit in self.fits[:most]]).clip(*self.reach)

    def importances(self) -> Floats | None:
        importances = [each for fit in self.fits if (each := fit.importances()) is not None]
        return _mean(importances, self.shares) if len(importances) == len(self.fits) else None

    def state(self) -> State:
        reach = None if self.reach == UNBOUNDED else np.array(self.reach)
        return {"members": list(self.fits), "shares": self.shares and np.array(self.shares), "reach": reach}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        fits = list(state["members"])
        if not fits or not all(isinstance(fit, Predictor) for fit in fits):
            raise ValueError("an ensemble's members are missing")
        shares, reach = state.get("shares"), state.get("reach")
        shares = None if shares is None else stored_array(shares, np.float64, len(fits)).tolist()
        low, high = UNBOUNDED if reach is None else stored_array(reach, np.float64, 2).tolist()
        return cls(features, fits, shares, (low, high))


@dataclass(frozen=True, init=False)
class Average(Model):
    family = "average"
    predictor = AverageFit

    models: tuple[Model, ...]

    def __init__(self, models: Any = (), *more: Any) -> None:
        """From a sequence of models, or from models as separate arguments."""
        listed = isinstance(models, Iterable) and not hasattr(models, "fit")
        members = (*(models if listed else [models]), *more)
        if not members:
            raise InputError("An average needs at least one model.")
        limits.require(len(members), limits.MEMBERS, "models")
        object.__setattr__(self, "models", tuple(map(as_model, members)))

    def train(self, data: Data) -> AverageFit:
        fits = {}
        for model in dict.fromkeys(self.models):
            work.checkpoint()
            fits[model] = model.train(data)
        return AverageFit(data.features, [fits[model] for model in self.models], self.shares(), self.reach(data))

    def shares(self) -> tuple[float, ...] | None:
        """Each model's, or None when they are equal."""
        return None

    @staticmethod
    def reach(data: Data, rows: Ints | slice = slice(None)) -> tuple[float, float]:
        """What the members' predictions are held within, after training on these rows."""
        return UNBOUNDED

    def parts(self) -> Sequence[Model]:
        return self.models

    def with_parts(self, parts: Sequence[Model]) -> Self:
        return type(self)(parts)

    def describe(self, without: Knob | None = None) -> str:
        return "blend of " + " + ".join(member.family for member in self.models)

    def sklearn_pipeline(self, data: Data, script: Script, wrap: Callable[[Call], Call] = lambda last: last) -> Call:
        members = (
            call("", repr(f"{member.family}{place}"), member.sklearn_pipeline(data, script, wrap))
            for place, member in enumerate(self.models, 1)
        )
        return call("sklearn.ensemble.VotingRegressor", listed(members), weights=self.shares())

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        members = list(dict.fromkeys(member for model in models for member in model.models))
        place = {member: row for row, member in enumerate(members)}
        rows = [[place[member] for member in model.models] for model in models]
        for fold, unbounded in zip(folds, sweep_by_family(members, data, folds), strict=True):
            predictions = unbounded.clip(*cls.reach(data, fold.train))
            yield np.array([_mean(predictions[own], model.shares()) for own, model in zip(rows, models, strict=True)])


def sweep_by_family(models: Sequence[Model], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
    """`predict_sweep` for models of mixed families, each of which sweeps its own."""
    families = defaultdict(list)
    for place, model in enumerate(models):
        families[type(model)].append(place)
    sweeps = [family.predict_sweep([models[at] for at in places], data, folds) for family, places in families.items()]
    return merge_sweeps(sweeps, families.values())


def merge_sweeps(sweeps: Sequence[Iterator[Floats]], places: Iterable[Sequence[int]]) -> Iterator[Floats]:
    """One sweep from several over the same folds, each of which answers the models at some of the places."""
    order = np.argsort([place for own in places for place in own])
    return (np.concatenate(parts)[order] for parts in zip(*sweeps, strict=True))


def _mean(rows: Iterable[Floats], shares: Sequence[float] | None = None) -> Floats:
    """Summed in order, and without holding them all."""
    total, count = np.zeros(1), 0.0
    for row, share in zip(rows, shares or repeat(1.0), strict=False):
        with np.errstate(over="ignore", invalid="ignore"):
            total, count = total + share * row, count + share
    return total / count
