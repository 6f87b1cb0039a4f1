"""The linear family's knobs."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from engine import knobs, limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold, Folds
from engine.features.basis import gaps_in
from engine.features.design import BASES, Design, count_terms, design_of
from engine.features.missing import indicated_columns
from engine.knobs import Knob, Value
from engine.messages import InputError, unknown
from engine.metrics import Metric
from engine.models.base import Model, Scores
from engine.models.linear import sweeps
from engine.models.linear.descent import GradientDescent
from engine.models.linear.factoring import system_of
from engine.models.linear.fit import LinearFit
from engine.models.linear.sweeps import REFIT_UP_TO
from engine.models.linear.system import System

SOLVERS = ("direct", "descent")


@dataclass(frozen=True)
class Linear(Model):
    """Minimises ½ Σ (y − t)² + λ (r ‖w‖₁ + ½ (1 − r) ‖w‖₂²), where r is the `penalty`."""

    family: ClassVar[str] = "linear"

    degree: int = 1
    """For bumps and splines, how many each number gets."""
    lam: float = 0.0
    penalty: float | str = "l2"
    textbook: bool = False
    """Penalise the raw terms and the intercept, rather than standardised terms."""
    intercept: bool = True
    interactions: bool = True
    basis: str = "poly"
    solver: str = "direct"
    rate: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for kind, choice, choices in (("basis", self.basis, BASES), ("solver", self.solver, SOLVERS)):
            if choice not in choices:
                raise unknown(kind, str(choice), choices)
        if self.solver == "direct" and (self.rate is not None or self.steps is not None):
            raise InputError("--rate and --steps apply only to gradient descent. Add --solver descent.")

    @property
    def l1_ratio(self) -> float:
        """Of the penalty that is L1."""
        return float(self.penalty)

    @property
    def is_least_squares(self) -> bool:
        return not self.lam and self.solver == "direct"

    def solved_directly(self) -> Self:
        return replace(self, solver="direct", rate=None, steps=None)

    def settings(self) -> dict[Knob, Value]:
        unused = () if self.solver == "descent" else (knobs.RATE, knobs.STEPS)
        return {knob: value for knob, value in super().settings().items() if knob not in unused}

    def term_count(self, features: Sequence[Feature]) -> int:
        """Not counting the intercept."""
        return self._terms_at(features, self.degree)

    def highest_degree(self, features: Sequence[Feature], most_terms: int = limits.TERMS) -> int:
        return bisect(range(1, limits.DEGREE + 1), most_terms, key=partial(self._terms_at, features))

    def _terms_at(self, features: Sequence[Feature], degree: int) -> int:
        return count_terms(features, degree, self.interactions and self.basis == "poly")

    def check(self, data: Data, training_rows: int) -> None:
        self._check_terms(data.features)

    def _check_terms(self, features: Sequence[Feature]) -> None:
        if (count := self.term_count(features)) > limits.TERMS:
            amount = f"{count:,}" if count < 10**15 else f"about 1e{len(str(count)) - 1}"
            raise InputError(
                f"Degree {self.degree} makes {amount} terms, past the limit of {limits.TERMS:,}. "
                f"The highest degree that fits these features is {self.highest_degree(features)}."
            )

    def design(self, features: tuple[Feature, ...], indicated: tuple[int, ...]) -> Design:
        self._check_terms(features)
        switches = map(bool, (self.interactions, self.intercept, self.textbook))
        return design_of(features, self.degree, self.basis, *switches, indicated)

    def system(self, data: Data, predicts: bool = True) -> System:
        """All that the solvers need. Unless it `predicts` other rows, it skips the medians that these never use."""
        gaps = np.ones(len(data.features), dtype=np.bool_) if predicts else gaps_in(data.X)
        return system_of(self.design(data.features, indicated_columns(data.X, data.features)), data, gaps)

    def train(self, data: Data) -> LinearFit:
        system = self.system(data)
        if self.rate is not None and self.rate > (
            limit := GradientDescent(system, system.size, self.lam, self.l1_ratio).limit[0]
        ):
            unit = 10 ** (np.floor(np.log10(limit)) - 3)
            raise InputError(
                f"Descent diverges at --rate {self.rate:g}. The largest stable rate here is {limit // unit * unit:.4g}."
            )
        return LinearFit(self, system, data)

    def leaves_one_out_at_once(self, data: Data) -> bool:
        return data.rows > REFIT_UP_TO and self.solver == "direct" and not self.lam * self.l1_ratio

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        return sweeps.predict_sweep(models, data, folds)

    @classmethod
    def score_sweep(cls, models: Sequence[Self], data: Data, folds: Folds, metric: Metric) -> Iterator[Scores]:
        return sweeps.score_sweep(models, data, folds, metric)
