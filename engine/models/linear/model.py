"""The linear family."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds
from engine.messages import InputError, format_number
from engine.metrics import Metric
from engine.models.base import Scores, Search
from engine.models.linear import sweeps
from engine.models.linear.descent import GradientDescent
from engine.models.linear.kernel_ridge import KernelRidgeFit, is_kernel_ridge
from engine.models.linear.params import BASIS, DEGREE, LAMBDA, PENALTY, RATE, STEPS, TERMS, WIDTH, LinearModel
from engine.models.linear.predictor import LinearPredictor
from engine.models.linear.refitting import full_fit, predictions_from
from engine.models.linear.regularization_path import lambda_stops
from engine.models.linear.search import LinearSearch
from engine.models.linear.sklearn_steps import linear_steps
from engine.models.objectives import LINK, ROBUST
from engine.models.sklearn_source import Call, Script
from engine.params import Knob, Param, Stops, Value, decades

SWEPT_TERMS = 500
"""A default sweep stops at this many terms: beyond it one more degree costs more than all before."""
OPENING_TERMS = 100
RATE_ROWS = 20_000
ROUGH_TERMS = 500
_BASIS_NAMES = {"poly": "degree {}", "gaussian": "{} bumps", "spline": "{} splines", "random": "{} random features"}


@dataclass(frozen=True)
class Linear(LinearModel):
    """Minimises Σ loss + λ (r ‖w‖₁ + ½ (1 − r) ‖w‖₂²), where r is the `penalty`.

    The loss is ½ (y − t)², Huber's if `robust`, or the log loss under the logit `link`.
    """

    family = "linear"
    predictor = LinearPredictor
    sliders = DEGREE, TERMS, WIDTH, LAMBDA, PENALTY
    more_sliders = BASIS, RATE, STEPS, LINK, ROBUST
    mapped_knobs = DEGREE, LAMBDA
    in_blend = extrapolates = scores_in_blocks = True
    memorises = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.basis != "random":  # Nothing else is random, and models that fit alike should be equal.
            object.__setattr__(self, "seed", 0)

    def check(self, data: Data, training_rows: int) -> None:
        self.require_terms(data.features)
        self.objective(data)

    def train(self, data: Data) -> LinearPredictor:
        model = self.scaled_to(data)
        if is_kernel_ridge(model, data):
            return KernelRidgeFit(model, data)
        if self.rate is not None and self.objective(data) == "squared":
            system = self.system(data, predicts=False)
            limit = GradientDescent(system, system.size, model.lam, model.l1_ratio).limit[0]
            if self.rate > limit:
                unit = 10 ** (np.floor(np.log10(limit)) - 3)
                stable = f"The largest stable rate here is {limit // unit * unit:.4g}."
                raise InputError(f"Descent diverges at --rate {self.rate:g}. {stable}")
        return full_fit(model, data)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        scaled = [model.scaled_to(data) for model in models]
        if all(model.shares_factors(data) for model in models):
            return sweeps.predict_sweep(scaled, data, folds)

        def run(index: int) -> Floats:
            fold = folds[index]
            reseeded = [model.reseeded(fold.salt) for model in scaled]
            return predictions_from(reseeded, data.take(fold.train), data.X, fold.test)

        return work.parallel_map(run, range(len(folds)))

    @classmethod
    def score_sweep(cls, models: Sequence[Self], data: Data, folds: Folds, metric: Metric) -> Iterator[Scores]:
        if all(model.shares_factors(data) for model in models):
            return sweeps.score_sweep([model.scaled_to(data) for model in models], data, folds, metric)
        return super().score_sweep(models, data, folds, metric)

    def describe(self, without: Knob | None = None) -> str:
        size = TERMS if self.basis == "random" else DEGREE
        parts = [f"{self.basis} basis" if without is size else _BASIS_NAMES[self.basis].format(self.knobs()[size])]
        if size is TERMS and without is not WIDTH:
            parts.append(f"width {format_number(self.width)}")
        if self.lam or without is LAMBDA:
            kind = {0.0: "ridge", 1.0: "lasso"}.get(self.l1_ratio, f"{self.l1_ratio:.0%} L1")
            words = [kind] * (without is not PENALTY) + [f"λ {format_number(self.lam)}"] * (without is not LAMBDA)
            parts.append(" ".join(words))
        remarks = {
            "no products": not self.interactions,
            "no intercept": not self.intercept,
            "textbook": self.textbook,
            f"{self.link} link": self.link is not None,
            "robust": self.robust,
            "by descent": self.solver == "descent",
        }
        return ", ".join([*parts, *(remark for remark, applies in remarks.items() if applies)])

    def stops(self, knob: Knob, data: Data, training_rows: int) -> Stops:
        if knob is LAMBDA:
            return Stops(lambda_stops(self, data))
        if knob is RATE:
            return self._rate_stops(data)
        usual = super().stops(knob, data, training_rows)
        if knob is not DEGREE:
            return usual
        degrees = usual.values[: self.highest_degree(data.features) + 1]
        if (terms := self.term_count(data.features, len(degrees))) <= limits.TERMS:
            return Stops(degrees)
        why = f"one more makes {terms:,} terms, past the limit of {limits.TERMS:,}"
        return Stops(degrees, at_end=f"Degree stops at {degrees[-1]}: {why}.")

    def _rate_stops(self, data: Data) -> Stops:
        sample = data.stand_in(RATE_ROWS)
        model, system = self.scaled_to(sample), self.system(sample, predicts=False)
        descent = GradientDescent(system, system.size, model.lam, model.l1_ratio)
        rates, limit = decades(-30, 30, (1, 1.5, 2, 3, 5, 7)), descent.limit[0]
        near = tuple(rate for rate in rates if limit / 500 < rate < 2.5 * limit)
        return Stops(near, float(f"{descent.rates(None)[0]:.3g}"))

    def sweep_values(self, knob: Knob, data: Data, training_rows: int) -> tuple[Value, ...]:
        values = RATE.ladder if knob is RATE else super().sweep_values(knob, data, training_rows)
        if knob is not DEGREE:
            return values
        # With a handful of rows, every higher degree passes through the same points.
        return values[: max(self.highest_degree(data.features, SWEPT_TERMS), 2) + 1][: None if data.rows > 4 else 5]

    @classmethod
    def opening(cls, data: Data, given: Collection[Param] = ()) -> dict[Param, Any]:
        if data.rows < 5:
            return {DEGREE: 1, LAMBDA: 0.0}
        if len(data.features) == 1:
            degree, near = 8, data.rows / (300 if data.problem else 30_000)
        else:
            cheap, possible = (cls().highest_degree(data.features, most) for most in (OPENING_TERMS, limits.TERMS))
            degree, near = min(2, max(1, cheap), possible), data.rows / 15
        if data.classes and not data.problem:  # The log loss is far flatter, so the same λ would shrink far more.
            near *= float(data.y.var()) / 4 or 1
        lam = min(decades(-4, 8), key=lambda stop: max(stop / near, near / stop))
        # Whoever asks for a degree expects to see that degree, not one tamed by a penalty.
        return {} if DEGREE in given else {DEGREE: degree, LAMBDA: lam}

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        return LinearSearch(cls(), search).run()

    def rough(self) -> Self:
        return replace(self, terms=min(self.terms, ROUGH_TERMS))

    def sklearn_steps(self, data: Data, script: Script) -> list[Call]:
        return linear_steps(self, data, script)
