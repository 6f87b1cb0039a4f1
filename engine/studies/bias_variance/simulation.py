"""Bias, variance and noise where the truth is known: fit many fresh training sets and watch the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from engine.arrays import Bools, Floats
from engine.data.dataset import Data
from engine.data.folds import Fold
from engine.data.problems import Problem
from engine.data.sampling import FEW_CELLS, balanced_sets, can_balance, training_sets
from engine.metrics import ERROR_RATE, MSE, NEGLIGIBLE_ERROR, Metric
from engine.models.base import Model
from engine.studies.results import Result, Throttle

POOLED_CELLS = 400_000
KEPT_PREDICTIONS = 400_000
RESOLVED = 2
"""The standard errors by which a bias² must exceed zero to count as measured."""


@dataclass(frozen=True, eq=False)
class Pointwise:
    """One model's behaviour at each of the inputs `X`."""

    X: Floats
    truth: Floats
    fits: Floats
    """The predictions of the first few fits, a row each."""
    mean: Floats
    bias2: Floats
    """NaN where it cannot be told from the simulation's own error."""
    variance: Floats
    noise: Floats
    tested: float
    """The kept fits' mean loss on fresh noisy targets: a check on the sum of the parts."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts(Result):
    """A split of each model's error. On a table the first part also holds the noise, and `noise` is NaN."""

    bias: Floats
    variance: Floats
    noise: float
    unstable: Bools
    repeats: int
    rows_per_fit: int
    bias_se: Floats | float = np.nan
    pointwise: Pointwise | None = None
    """For the first model."""


def default_repeats(data: Data) -> int:
    cells = data.X.size
    return 2000 if cells <= FEW_CELLS else 200 if cells <= 500 else 100 if cells <= 10_000 else 20


def carried_by_few(spreads: Floats) -> Bools:
    """Whether one fit in fifty carries most of the spread, so that the variance changes from run to run."""
    with np.errstate(all="ignore"):
        worst = np.sort(spreads, axis=0)[-max(1, len(spreads) // 50) :].sum(axis=0)
        total = spreads.sum(axis=0)
    return np.asarray((len(spreads) >= 20) & (worst > total / 2) | ~np.isfinite(total))


def bias2_error(bias2: Floats, variance: Floats, repeats: int) -> Floats:
    """The standard error of a simulated bias². It is a bound, reached when a fit errs alike at every input."""
    with np.errstate(all="ignore"):
        wobble = variance / repeats
        return np.asarray(np.sqrt(wobble) * np.sqrt(4 * np.maximum(bias2, 0) + 2 * wobble))


def simulate(
    models: Sequence[Model], problem: Problem, X: Floats, rows: int, repeats: int, metric: Metric, seed: int
) -> Iterator[Parts]:
    """Over the inputs X, which are usually the problem's probes."""
    fits = map(metric.decisions, _fits(models, problem, X, rows, repeats, seed))
    first = list(islice(fits, 3))
    # Sums are taken about a typical fit: that avoids cancellation, and shows which fits are far from the rest.
    typical = np.median(first, axis=0)
    gaps, squares = np.zeros((2, len(models), len(X)))
    spreads: list[Floats] = []
    kept: list[Floats] = []

    def parts() -> Parts:
        count, truth = len(spreads), problem.truth(X)
        with np.errstate(all="ignore"):
            mean = typical + gaps / count
            if metric is ERROR_RATE:
                bias, variance, noise = _domingos(mean, truth)
            else:
                variance = np.maximum(squares - gaps**2 / count, 0) / (count - 1)
                # The mean of a few fits wobbles, unless their noises were made to cancel.
                wobble = 0 if can_balance(problem, min(count, _per_pool(problem, rows)), rows) else variance / count
                bias, noise = (mean - truth) ** 2 - wobble, problem.noise_variance(X)
            mean_bias, mean_variance = np.maximum(bias.mean(axis=1), 0), variance.mean(axis=1)
            shown = np.array(kept)
            targets = problem.targets(np.random.default_rng([seed, 12]), X, len(shown))
            tested = float(metric.of(shown, targets).mean())
            is_hidden = (metric is MSE) & (bias[0] < RESOLVED * bias2_error(bias[0], variance[0], count))
        along = np.where(is_hidden, np.nan, np.maximum(bias[0], 0))
        wobbles = ~(mean_variance <= NEGLIGIBLE_ERROR * truth.var())
        return Parts(
            bias=mean_bias,
            variance=mean_variance,
            noise=float(noise.mean()),
            unstable=carried_by_few(np.array(spreads)) & wobbles & (metric is MSE),
            repeats=count,
            rows_per_fit=rows,
            pointwise=Pointwise(X, truth, shown, mean[0], along, variance[0], noise, tested),
            bias_se=bias2_error(mean_bias, mean_variance, count) if metric is MSE else np.nan,
            progress=count / repeats,
        )

    throttle = Throttle()
    for fit in chain(first, fits):
        with np.errstate(all="ignore"):
            gap = fit - typical
            gaps += gap
            gap *= gap
            squares += gap
            spreads.append(gap.sum(axis=1))
        if len(kept) * len(X) < KEPT_PREDICTIONS:
            kept.append(fit[0].copy())
        if len(spreads) >= len(first) and throttle.due(len(spreads) / repeats):
            yield parts()
    yield parts()


def _per_pool(problem: Problem, rows: int) -> int:
    return max(2, POOLED_CELLS // (rows * problem.width))


def _fits(models: Sequence[Model], problem: Problem, X: Floats, rows: int, repeats: int, seed: int) -> Iterator[Floats]:
    """Each training set's predictions at X. Sets are drawn a poolful at a time, so that a family can batch them."""
    per_pool = _per_pool(problem, rows)
    for start in range(0, repeats, per_pool):
        count = min(per_pool, repeats - start)
        draw = balanced_sets if can_balance(problem, count, rows) else training_sets
        sets = draw(problem, count, rows, seed, 6, start)
        pool = sets.changed(X=np.vstack([sets.X, X]), y=np.concatenate([sets.y, problem.truth(X)]))
        probes = np.arange(sets.rows, pool.rows)
        trains = np.arange(sets.rows).reshape(count, rows)
        folds = [Fold(train, probes, salt) for salt, train in enumerate(trains, start + 1)]
        yield from models[0].predict_sweep(models, pool, folds)


def _domingos(votes: Floats, chance: Floats) -> tuple[Floats, Floats, Floats]:
    """Bias, net variance and noise of 0-1 loss (Domingos, 2000), weighted so that they sum to the error rate."""
    noise = np.minimum(chance, 1 - chance)
    biased = (votes > 0.5) != (chance > 0.5)
    dissent = np.minimum(votes, 1 - votes)
    return (1 - 2 * noise) * biased, (1 - 2 * noise) * np.where(biased, -dissent, dissent), noise
