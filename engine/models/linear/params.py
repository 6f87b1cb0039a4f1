"""The linear family's parameters, and the least-squares problem that they set."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from shlex import quote
from typing import Annotated, Self

import numpy as np

from engine import limits
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.basis import Basis, gaps_in
from engine.features.design import BASES, Design, count_terms, design_of
from engine.features.missing import indicated_columns
from engine.features.random import random_design_of
from engine.messages import InputError, listed
from engine.models.base import Model
from engine.models.linear.factoring import basis_of, system_of
from engine.models.linear.system import System
from engine.models.objectives import LINK, ROBUST, Objective, objective_of
from engine.params import COUNTS, SEED, SIZES, Choice, Condition, Knob, Switch, decades

REFIT_UP_TO = 500
"""With so few rows, leaving one out moves the scaling enough to matter."""

BASIS = Choice("basis", "What the inputs are expanded into", options=BASES)
SOLVER = Choice("solver", "How the weights are found", options=("direct", "descent"))
_DESCENT = Condition(SOLVER, "descent", "gradient descent")
_RANDOM = Condition(BASIS, "random", "random features")
_NOT_RANDOM = Condition(BASIS, "poly", "polynomials, bumps and splines", ("gaussian", "spline"))
_FLEXIBILITY_REMEDIES = "Lower λ, or try trees.", "Raise λ."
_PENALTY_REMEDIES = "Raise degree.", "Lower degree."
DEGREE = Knob(
    "degree", "Highest power of the inputs.", "D", label="degree", lowest=0, highest=limits.DEGREE,
    ladder=tuple(range(16)), further=tuple(range(16, 31)), flexible=1, remedies=_FLEXIBILITY_REMEDIES,
    requires=_NOT_RANDOM,
)  # fmt: skip
TERMS = Knob(
    "terms", "How many random features.", "N", label="terms", lowest=1, highest=limits.TERMS,
    ladder=(*COUNTS, 300, 500), further=(700, 1000, 1500, 2000), log=True, flexible=1, remedies=_FLEXIBILITY_REMEDIES,
    requires=_RANDOM,
)  # fmt: skip
WIDTH = Knob(
    "width", "How far random features reach, in standard deviations of the inputs.", "W", label="width", lowest=1e-6,
    highest=1e6, ladder=decades(-2, 1, (1, 1.5, 2, 3, 5, 7))[2:], whole=False, log=True, flexible=-1,
    remedies=_FLEXIBILITY_REMEDIES, requires=_RANDOM,
)  # fmt: skip
LAMBDA = Knob(
    "lambda", "Strength of the penalty on the weights.", "L", label="λ", lowest=0, highest=1e300,
    ladder=(0.0, *decades(-6, 3)), whole=False, log=True, flexible=-1, remedies=_PENALTY_REMEDIES, is_measured=True,
)  # fmt: skip
PENALTY = Knob(
    "penalty", "l2 shrinks weights, l1 also zeroes them; a number is the L1 share.", "l2|l1|R", label="penalty",
    lowest=0, highest=1, ladder=(0.0, 0.5, 0.75, 0.9, 1.0), whole=False, words={"l2": 0.0, "l1": 1.0},
    remedies=_PENALTY_REMEDIES, ends=("L2", "L1"), idle_without=LAMBDA,
    slider_text=lambda ratio, _: {0: "L2", 1: "L1"}.get(ratio, f"{ratio:.0%} L1"),
)  # fmt: skip
RATE = Knob(
    "rate", "Learning rate of gradient descent; auto is a stable one.", "A", label="rate", lowest=1e-300, highest=1e300,
    ladder=decades(-4, 1), whole=False, log=True, words={"auto": None}, remedies=_FLEXIBILITY_REMEDIES,
    requires=_DESCENT, is_measured=True,
)  # fmt: skip
STEPS = Knob(
    "steps", "Steps of gradient descent; auto runs until it settles.", "N", label="steps", lowest=0,
    highest=limits.STEPS, ladder=(0, *COUNTS[:5], *SIZES[:19]), further=(None,), log=True, words={"auto": None},
    flexible=1, remedies=_FLEXIBILITY_REMEDIES, requires=_DESCENT,
)  # fmt: skip


def _fewer_columns(features: Sequence[Feature]) -> str:
    """The remedy when even a line has too many terms: the fewest columns whose loss would do."""
    terms: Counter[str] = Counter()
    for feature in features:
        terms[feature.column] += count_terms([feature], 1, False)
    names, sizes = zip(*terms.most_common(), strict=True)
    dropped = names[: int(np.searchsorted(np.cumsum(sizes), terms.total() - limits.TERMS)) + 1]
    most = listed([f"{name!r} ({terms[name]:,})" for name in names if terms[name] > 1] or [repr(names[0])])
    return f"Most come from {most}. Give --drop {quote(','.join(dropped))}, or use --model boost, which needs no terms."


@dataclass(frozen=True)
class LinearParams:
    degree: Annotated[int, DEGREE] = 1
    """For bumps and splines, how many each number gets."""
    lam: Annotated[float, LAMBDA] = 0.0
    penalty: Annotated[float | str, PENALTY] = 0.0
    textbook: Annotated[bool, Switch("textbook", "Penalise raw powers and the intercept, as lectures do.")] = False
    intercept: Annotated[bool, Switch("no-intercept", "Fit through the origin.")] = True
    interactions: Annotated[bool, Switch("no-interactions", "Powers of each input, but no products.")] = True
    basis: Annotated[str, BASIS] = "poly"
    solver: Annotated[str, SOLVER] = "direct"
    rate: Annotated[float | None, RATE] = None
    steps: Annotated[int | None, STEPS] = None
    link: Annotated[str | None, LINK] = None
    robust: Annotated[bool, ROBUST] = False
    terms: Annotated[int, TERMS] = 100
    width: Annotated[float, WIDTH] = 1.0
    seed: Annotated[int, SEED] = 0

    @property
    def l1_ratio(self) -> float:
        return float(self.penalty)

    @property
    def is_least_squares(self) -> bool:
        return not self.lam and self.solver == "direct"

    def objective(self, data: Data) -> Objective:
        return objective_of(data, self.link, self.robust)

    def shares_factors(self, data: Data) -> bool:
        """Whether its fits to many training sets can be solved together, from their triangular factors alone."""
        return self.basis != "random" and self.objective(data) == "squared"

    def solved_directly(self) -> Self:
        return replace(self, solver="direct", rate=None, steps=None)

    def scaled_to(self, data: Data) -> Self:
        """λ weighs against a sum over the rows, so a sample that stands in for more rows needs less of it."""
        return self if data.fraction == 1 else replace(self, lam=self.lam * data.fraction)

    def leaves_one_out_at_once(self, data: Data) -> bool:
        is_ridge = self.solver == "direct" and not self.lam * self.l1_ratio
        return data.rows > REFIT_UP_TO and is_ridge and self.shares_factors(data)

    def term_count(self, features: Sequence[Feature], degree: int | None = None) -> int:
        """Not counting the intercept."""
        if self.basis == "random":
            return self.terms
        products = self.interactions and self.basis == "poly"
        return count_terms(features, self.degree if degree is None else degree, products)

    def highest_degree(self, features: Sequence[Feature], most_terms: int = limits.TERMS) -> int:
        return bisect(range(1, limits.DEGREE + 1), most_terms, key=lambda degree: self.term_count(features, degree))

    def require_terms(self, features: Sequence[Feature]) -> None:
        if self.basis == "random" and (inputs := count_terms(features, 1, False)) > limits.TERMS:
            limits.require(inputs, limits.TERMS, "numbers and levels", _fewer_columns(features))
        if (count := self.term_count(features)) > limits.TERMS:
            amount = f"{count:,}" if count < 10**15 else f"about 1e{len(str(count)) - 1}"
            remedy = f"The highest degree that fits these features is {self.highest_degree(features)}."
            if not self.highest_degree(features):
                remedy = _fewer_columns(features)
            raise InputError(f"Degree {self.degree} makes {amount} terms, past the limit of {limits.TERMS:,}. {remedy}")

    def design(self, features: tuple[Feature, ...], indicated: tuple[int, ...]) -> Design:
        self.require_terms(features)
        layout = features, self.degree, self.basis, *map(bool, (self.interactions, self.intercept, self.textbook))
        if self.basis == "random":
            return random_design_of(*layout, indicated, count=self.terms, bandwidth=self.width, seed=self.seed)
        return design_of(*layout, indicated)

    def design_for(self, data: Data) -> Design:
        return self.design(data.features, indicated_columns(data.X, data.features))

    def learned_basis(self, data: Data) -> Basis:
        return basis_of(self.design_for(data), data.X, np.ones(len(data.features), dtype=np.bool_))

    def system(self, data: Data, predicts: bool = True) -> System:
        """All that the solvers need. Unless it `predicts` other rows, it skips the medians that these never use."""
        gaps = np.ones(len(data.features), dtype=np.bool_) if predicts else gaps_in(data.X)
        return system_of(self.design_for(data), data, gaps)


@dataclass(frozen=True)
class LinearModel(LinearParams, Model):
    """`Linear`, for the modules that it imports."""
