"""A weighted mean of models: a leading one, which has the knobs, and others that are mixed into it."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import Data
from engine.messages import InputError
from engine.models.base import Model, flag_words
from engine.models.ensembles.average import UNBOUNDED, Average
from engine.models.sklearn_source import Call, Script
from engine.params import Knob, Many, Param, Value

MIX = Many("mix", "Blend in another model: its share, then its flags, in quotes. May be repeated.", "'SHARE FLAGS'")
MARGIN = 0.5
"""Of the training targets' range: how far outside it a member may predict."""


@dataclass(frozen=True, init=False)
class Blend(Average):
    family = "blend"

    weights: tuple[float, ...]

    def __init__(self, models: Iterable[Any], weights: Iterable[float]) -> None:
        super().__init__(models)
        try:
            shares = np.array(list(weights), dtype=np.float64)
        except (TypeError, ValueError):
            shares = np.empty(0)
        if shares.shape != (len(self.models),) or not (np.isfinite(shares) & (shares > 0)).all():
            raise InputError("A blend needs a weight above 0 for each of its models.")
        # Rounded, so that the blend which its flags rebuild is equal to it.
        object.__setattr__(self, "weights", tuple(float(f"{share:.12g}") for share in shares / shares.sum()))

    @property
    def mixed(self) -> tuple[tuple[float, Model], ...]:
        """All but the leading model, each with its share."""
        return tuple(zip(self.weights[1:], self.models[1:], strict=True))

    def shares(self) -> tuple[float, ...]:
        return self.weights

    @staticmethod
    def reach(data: Data, rows: Ints | slice = slice(None)) -> tuple[float, float]:
        """One member that goes wild on an odd row must not carry the others off. A trend in time may go anywhere."""
        if data.times is not None:
            return UNBOUNDED
        low, high = float(data.y[rows].min()), float(data.y[rows].max())
        return low - MARGIN * (high - low), high + MARGIN * (high - low)

    def sklearn_pipeline(self, data: Data, script: Script, wrap: Callable[[Call], Call] = lambda last: last) -> Call:
        if (reach := self.reach(data)) != UNBOUNDED and any(model.extrapolates for model in self.models):
            script.comment("regtui also holds each member's predictions between {:.6g} and {:.6g}.".format(*reach))
        return super().sklearn_pipeline(data, script, wrap)

    def with_parts(self, parts: Sequence[Model]) -> Self:
        return type(self)(parts, self.weights)

    def knobs(self) -> dict[Knob, Value]:
        return self.models[0].knobs()

    def with_param(self, param: Param, value: Any) -> Self:
        return self.with_parts([self.models[0].with_param(param, value), *self.models[1:]])

    def describe(self, without: Knob | None = None) -> str:
        others = (f"{share:.0%} {model.describe()}" for share, model in self.mixed)
        return " + ".join([f"{self.weights[0]:.0%} {self.models[0].describe(without)}", *others])

    def flags(self) -> dict[Param, Any]:
        return self.models[0].flags() | {MIX: mix_texts(self.mixed)}


def mix_texts(mixed: Iterable[tuple[float, Model]]) -> tuple[str, ...]:
    """As --mix takes them."""
    return tuple(shlex.join([repr(share), *flag_words(model)]) for share, model in mixed)
