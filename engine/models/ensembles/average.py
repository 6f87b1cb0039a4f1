"""The plain mean of any models."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.messages import InputError, Note
from engine.models.base import Model, Predictor, State
from engine.models.sklearn_adapter import as_model
from engine.models.sklearn_source import Call, Script, call, listed
from engine.params import Knob

FEW_OUT_OF_BAG = "out-of-bag-coverage"


@dataclass(eq=False, repr=False)
class AverageFit(Predictor):
    kind = "average"

    features: tuple[Feature, ...]
    fits: Sequence[Predictor]

    def __post_init__(self) -> None:
        first_of_kind: dict[str, Note] = {}
        for note in (note for fit in self.fits for note in fit.notes if note.code != FEW_OUT_OF_BAG):
            first_of_kind.setdefault(note.code, note)
        self.notes = tuple(first_of_kind.values())

    def evaluate(self, X: Floats) -> Floats:
        return _mean(work.parallel_map(lambda fit: fit.evaluate(X), self.fits))

    def members(self, X: Floats, most: int) -> Floats:
        return np.array([fit.evaluate(X) for fit in self.fits[:most]])

    def importances(self) -> Floats | None:
        importances = [each for fit in self.fits if (each := fit.importances()) is not None]
        return _mean(importances) if len(importances) == len(self.fits) else None

    def state(self) -> State:
        return {"members": list(self.fits)}

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Self:
        fits = list(state["members"])
        if not fits or not all(isinstance(fit, Predictor) for fit in fits):
            raise ValueError("an ensemble's members are missing")
        return cls(features, fits)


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
        return AverageFit(data.features, [fits[model] for model in self.models])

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
        return call("sklearn.ensemble.VotingRegressor", listed(members))

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        members = list(dict.fromkeys(member for model in models for member in model.models))
        place = {member: row for row, member in enumerate(members)}
        rows = [[place[member] for member in model.models] for model in models]
        for predictions in sweep_by_family(members, data, folds):
            yield np.array([_mean(predictions[own]) for own in rows])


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


def _mean(rows: Iterable[Floats]) -> Floats:
    """Summed in order, and without holding them all."""
    total, count = np.zeros(1), 0
    for row in rows:
        with np.errstate(over="ignore", invalid="ignore"):
            total, count = total + row, count + 1
    return total / count
