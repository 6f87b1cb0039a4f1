"""What the penalty does to the weights as λ changes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data, numbered_features
from engine.features.basis import gaps_in
from engine.linalg import pseudo_inverse
from engine.models.linear.fit import LinearFit, term_names
from engine.models.linear.lasso import lasso
from engine.models.linear.newton import IterativeProblem
from engine.models.linear.params import LinearParams
from engine.models.linear.refitting import full_fit
from engine.models.linear.ridge import spectrum
from engine.models.linear.shortcuts import has_shortcut, loss_of, points_of, terms_of
from engine.models.linear.solvers import penalised_weights
from engine.models.linear.terms import IllConditioned, Terms
from engine.models.linear.triangular import lengths, reciprocal
from engine.params import decades

SAMPLED_ROWS = 4000
MOST_DECADES = 12
TIE = 1e-7
"""Terms that enter or leave within this share of λ do so together."""


@dataclass(frozen=True, eq=False)
class WeightPath:
    terms: tuple[str, ...]
    weights: Floats
    """A row for each λ."""


@dataclass(frozen=True)
class Entry:
    term: str
    lam: float
    enters: bool


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """½ Σ (y − t)² = ½ wᵀ·gram·w − crossᵀw + a constant"""

    terms: tuple[str, ...]
    gram: Floats
    cross: Floats


@work.session()
def normal_equations(model: LinearParams, data: Data) -> NormalEquations:
    system = model.system(data, predicts=False)
    terms, target = system.terms[0][:, system.basis.in_use()], system.target[0]
    return NormalEquations(term_names(system.basis), terms.T @ terms / data.fraction, target @ terms / data.fraction)


def _large_terms(model: LinearParams, data: Data) -> Terms | None:
    design, is_squared = model.design_for(data), model.objective(data) == "squared"
    return terms_of(design, data, gaps_in(data.X)) if has_shortcut(design, data.rows, is_squared) else None


@work.session()
def weight_path(model: LinearParams, data: Data, lambdas: Sequence[float] | Floats) -> WeightPath:
    models = [replace(model.solved_directly(), lam=lam).scaled_to(data) for lam in lambdas]
    with suppress(IllConditioned):
        if large := _large_terms(model, data):
            weights = points_of(large, models, loss_of(model, data))[0][:, 1:]
            return WeightPath(term_names(large.basis), weights[:, large.basis.in_use()])
    if model.objective(data) == "squared":
        system = model.system(data, predicts=False)
        weights = penalised_weights(system, models)
    else:
        problem = IterativeProblem(model, data)
        system, weights = problem.system, np.array(list(map(problem.weights_of, models, problem.solutions(models))))
    return WeightPath(term_names(system.basis), weights[:, system.basis.in_use()])


@work.session()
def lambda_range(model: LinearParams, data: Data) -> tuple[float, float]:
    """From a λ that has almost no effect to one that leaves almost nothing of the weights."""
    sample = data
    if data.rows > 2 * SAMPLED_ROWS:
        sample = data.take(np.random.default_rng(0).integers(data.rows, size=SAMPLED_ROWS))
    weakest, strongest, slight, emptying = _landmarks(model, sample)
    spans = []
    if model.l1_ratio < 1 and strongest:
        # Ridge keeps σ² / (σ² + λ) of each direction.
        spans.append(np.array([weakest / 100, strongest * 100]) / (1 - model.l1_ratio))
    if model.l1_ratio > 0 and strongest and emptying:
        spans.append(
            np.array([np.clip(slight, 1e-9 * emptying, 1e-3 * emptying), emptying]) / max(model.l1_ratio, 1e-100)
        )
    if not spans:
        return 1e-3, 1e3
    low, high = np.clip(np.min(spans, axis=0) * data.rows / sample.rows, [1e-300, 1e-297], [1e297, 1e300])
    return float(low), float(high)


def _landmarks(model: LinearParams, data: Data) -> tuple[float, float, float, float]:
    """The least and the greatest σ² worth reaching, and the λs at which the lasso begins to act and leaves nothing."""
    with suppress(IllConditioned):
        if large := _large_terms(model, data):
            # The lower ends would cost more than the fits, so they are typical ones.
            emptying = float(np.abs(large.slopes(large.target)).max())
            return min(data.rows, large.steepest) / len(large.scales), large.steepest, 1e-3 * emptying, emptying
    system = model.system(data, predicts=False)
    terms, target = system.leading(system.size)
    singular, right, values = (array[0] for array in spectrum(terms, target))
    if not singular.any():
        return 0, 0, 0, 0
    # Directions far weaker than any one term are not worth reaching.
    sizes = lengths(terms[0])
    weakest = max(singular[singular > 1e-13 * singular[0]].min(), 1e-5 * sizes[sizes > 0].min())
    # Here the penalty on the least-squares weights is a thousandth of what they explain.
    slight = 1e-3 * (values @ values) / max(np.abs((values * reciprocal(singular)) @ right).sum(), 1e-300)
    return weakest**2, singular[0] ** 2, slight, np.abs(target[0] @ terms[0]).max()


def lambda_stops(model: LinearParams, data: Data) -> tuple[float, ...]:
    low, high = lambda_range(model, data)
    last = min(math.ceil(math.log10(high)), 299)
    return (0.0, *decades(max(min(math.floor(math.log10(low)), last - 3), last - MOST_DECADES), last))


@work.session()
def entry_order(model: LinearParams, data: Data, most: int = 40) -> list[Entry]:
    """The first few changes to the pure lasso's terms as λ falls.

    The λ of the next change follows from the terms in use. What changes there is read from the exact solution just
    below it, which settles ties that stepping one term at a time gets wrong.
    """
    system = model.system(data, predicts=False)
    terms, target = (array[0] for array in system.leading(system.size))
    lam = float(np.abs(target @ terms).max(initial=0))
    floor = 1e-12 * lengths(terms).max(initial=0) * np.linalg.norm(system.target)
    entries: list[Entry] = []
    signs, below = np.zeros(system.size), TIE
    while lam * (1 - below) > floor and len(entries) < most:
        found = np.sign(lasso(system, system.size, 1.0, np.array([lam * (1 - below)]))[0, 0])
        following = _next_change(terms, target, found, lam * (1 - below))
        if (found == signs).all() and lam * (1 - 4 * below) > following:
            below *= 4  # The change may still be smaller than rounding.
            continue
        for enters, in_use in ((False, signs), (True, found)):
            entries += [
                Entry(system.design.names[j], lam / data.fraction, enters)
                for j in np.flatnonzero((found != signs) * in_use)
            ]
        signs, lam, below = found, following, TIE
    return entries[:most]


def _next_change(terms: Floats, target: Floats, signs: Floats, lam: float) -> float:
    """Between changes, the weights in use are w − λ·drift, and the other terms' slopes are slope + λ·tilt."""
    active, idle = terms[:, signs != 0], terms[:, signs == 0]
    scale = lengths(active)
    solver = pseudo_inverse(active / scale, 1e-13) / scale[:, None]
    weights, push = solver @ target, signs[signs != 0] @ solver
    slope, tilt = (target - active @ weights) @ idle, push @ idle
    # A term that the active ones span has no slope of its own, and stays tied or out for good.
    slope *= np.abs(slope) > 1e-12 * lengths(idle) * np.linalg.norm(target)
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = np.concatenate([weights / (solver @ push), slope / (1 - tilt), -slope / (1 + tilt)])
    return float(changes[changes < lam].max(initial=0))


@dataclass(frozen=True, eq=False)
class TwoTermProblem:
    terms: tuple[str, str]
    gram: Floats
    unpenalised: Floats
    weights: Floats

    def rise_at(self, weights: Floats) -> float:
        """How far the error there is above its least."""
        return float((weights - self.unpenalised) @ self.gram @ (weights - self.unpenalised)) / 2


def _telling_pair(whole: NormalEquations, first: int | None) -> list[int]:
    """The term that explains most, unless one is given, and the term that adds most to it."""
    sizes = np.maximum(whole.gram.diagonal(), 1e-300)
    first = int(np.argmax(whole.cross**2 / sizes)) if first is None else first
    shared = whole.gram[first] / sizes[first]
    own = sizes - shared * whole.gram[first]
    gains = np.where(own > 1e-9 * sizes, (whole.cross - shared * whole.cross[first]) ** 2 / np.maximum(own, 1e-300), 0)
    gains[first] = -1
    return [first, int(np.argmax(gains))]


def two_term_problem(model: LinearParams, whole: NormalEquations, first: int | None) -> TwoTermProblem:
    pair = _telling_pair(whole, first)
    gram = whole.gram[np.ix_(pair, pair)]
    # Two made-up rows with the same bowl, so that the ordinary solvers apply.
    curvatures, directions = np.linalg.eigh(gram)
    X = np.sqrt(np.where(curvatures > 1e-12 * curvatures[-1], curvatures, 0))[:, None] * directions.T
    rows = Data.encoded(X, pseudo_inverse(X.T) @ whole.cross[pair], numbered_features(2))
    raw = LinearParams(1, model.lam, model.penalty, textbook=True, intercept=False)
    names = whole.terms[pair[0]], whole.terms[pair[1]]
    unpenalised, weights = (LinearFit(each, raw.system(rows), rows).penalised for each in (replace(raw, lam=0), raw))
    return TwoTermProblem(names, gram, unpenalised, weights)


@dataclass(frozen=True, eq=False)
class PenaltySummary:
    """One fit, without the rows and factors that it keeps."""

    model: LinearParams
    intercept: float
    coefficients: dict[str, float]
    weights: Floats
    degrees_of_freedom: float

    @property
    def zeros(self) -> int:
        return int(np.sum(self.weights == 0))


def penalty_summary(model: LinearParams, data: Data) -> PenaltySummary:
    fit = full_fit(model.scaled_to(data), data)
    return PenaltySummary(model, fit.intercept, fit.coefficients, fit.penalised, fit.degrees_of_freedom)
