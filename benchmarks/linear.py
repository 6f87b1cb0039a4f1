"""The linear family against scikit-learn and glmnet."""

import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import engine
from benchmarks.harness import Row, cpus, duration, race, timed
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import make_folds
from engine.data.sampling import balanced_sets, can_balance, training_sets
from engine.models.linear import Linear
from engine.studies.audit.checks import audit

RANDOM = np.random.default_rng()
DEGREES = range(1, 16)
SOUND = 6
"""Answers are compared over this many degrees. Beyond, scikit-learn starts to drop directions that the data fixes."""
GLMNET = """
suppressMessages(library(glmnet))
read <- function(name) as.matrix(read.table(name))
X <- read("X"); y <- read("y")[, 1]; alphas <- read("alphas")[, 1]; folds <- read("folds")[, 1]
run <- function() cv.glmnet(X, y, lambda = alphas, foldid = folds)
fit <- run()
cat(min(replicate(15, sum(system.time(run())[1:2]))), format(as.vector(coef(fit, s = min(alphas))), digits = 17))
"""


def rows() -> Iterator[Row]:
    yield split_over_degrees(int(RANDOM.integers(27, 34)))
    yield curve_over_degrees(int(RANDOM.integers(27, 34)), 10, target=100)
    yield curve_over_degrees(200_000, 5, target=20)
    yield ridge_leaving_one_out(table(120_000, 45))
    yield lasso_curve(table(200_000, 50), target=4)
    yield lasso_curve(wide := table(200, 2_000), target=2)
    yield against_glmnet(wide)
    yield second_cpu(table(100_000, 10))


def table(count: int, features: int) -> Data:
    """Standardised, mildly correlated features, of which ten matter. They are audited, as `engine.load` leaves them."""
    X = RANDOM.normal(size=(count, features)) + 0.5 * RANDOM.normal(size=(count, 1))
    X = StandardScaler().fit_transform(X)
    return audit(Data(X, X[:, :10] @ RANDOM.normal(size=10) + RANDOM.normal(size=count)))


def polynomial(degree: int = 1) -> Any:
    expansion = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), expansion, StandardScaler(), LinearRegression())


def agreement(ours: Floats, theirs: Floats) -> str:
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    return f"agree to {np.abs(ours / theirs - 1).max():.0e}"


def split_over_degrees(count: int, repeats: int = 200) -> Row:
    data = engine.problem("sine", rows=count, seed=(seed := int(RANDOM.integers(2**32))))
    assert data.problem is not None
    # The same training sets and inputs as the study draws.
    draw = balanced_sets if can_balance(data.problem, repeats, count) else training_sets
    sets, probes = draw(data.problem, repeats, count, seed, 6, 0), data.problem.probes()
    pairs = list(zip(np.split(sets.X, repeats), np.split(sets.y, repeats), strict=True))

    def rival() -> Floats:
        fits = [[polynomial(degree).fit(X, y).predict(probes) for X, y in pairs] for degree in DEGREES]
        return np.asarray(np.var(fits, axis=1, ddof=1).mean(axis=1))

    return race(
        f"Bias/variance, {repeats} sets × 15 degrees, {count} rows; a loop of pipelines",
        lambda: engine.bias_variance(Linear(), data, over="degree", values=DEGREES, repeats=repeats).variance,
        rival,
        100,
        lambda ours, theirs: agreement(ours[:SOUND], theirs[:SOUND]),
    )


def curve_over_degrees(count: int, folds: int, target: float) -> Row:
    x = RANDOM.uniform(size=count)
    data = Data(x, np.sin(2 * np.pi * x) + RANDOM.normal(0, 0.3, count))
    split = make_folds(data, folds)

    def rival() -> Floats:
        _, scores = validation_curve(
            polynomial(), data.X, data.y, param_name="polynomialfeatures__degree", param_range=DEGREES,
            cv=PredefinedSplit(split.of_row), scoring="neg_mean_squared_error",
        )  # fmt: skip
        return np.asarray(-scores @ split.held_out / count)

    return race(
        f"{folds}-fold error over 15 degrees, {count:,} rows; validation_curve",
        lambda: engine.error_curve(Linear(), data, over="degree", values=DEGREES, cv=folds).cv_mse,
        rival,
        target,
        lambda ours, theirs: agreement(ours[:SOUND], theirs[:SOUND]),
    )


def ridge_leaving_one_out(data: Data) -> Row:
    lams = np.logspace(-3, 6, 100)
    return race(
        f"Ridge leave-one-out, 100 λ, {shape(data)}; RidgeCV",
        lambda: engine.error_curve(Linear(), data, over="lambda", values=lams, cv="loo").cv_mse.min(),
        lambda: -RidgeCV(lams).fit(data.X, data.y).best_score_,
        15,
        agreement,
    )


def shape(data: Data) -> str:
    return f"{data.rows:,} × {len(data.features):,}"


def lasso_lams(data: Data) -> Floats:
    """LassoCV's own default: three decades down from the λ that leaves no weight."""
    return np.asarray(np.abs((data.y - data.y.mean()) @ data.X).max() * np.logspace(0, -3, 100))


def our_lasso_curve(data: Data, lams: Floats) -> Any:
    return engine.error_curve(Linear(penalty="l1"), data, over="lambda", values=lams, cv=5)


def lower_objective(data: Data, lam: float, intercept: float, weights: Floats) -> str:
    fit = Linear(lam=lam, penalty="l1").train(data)
    ours, theirs = (
        np.square(data.X @ w + b - data.y).sum() / 2 + lam * np.abs(w).sum()
        for b, w in ((fit.intercept, fit.penalised), (intercept, weights))
    )
    assert ours <= theirs * (1 + 1e-12), f"our objective is {ours}, and theirs {theirs}"
    return f"objective lower by {max(1 - ours / theirs, 0):.0e}"


def lasso_curve(data: Data, target: float) -> Row:
    lams, split = lasso_lams(data), PredefinedSplit(make_folds(data, 5).of_row)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return race(
            f"Lasso, 5-fold, 100 λ, {shape(data)}; LassoCV",
            lambda: our_lasso_curve(data, lams),
            lambda: LassoCV(alphas=lams / data.rows, cv=split).fit(data.X, data.y),
            target,
            lambda _, theirs: lower_objective(data, theirs.alpha_ * data.rows, theirs.intercept_, theirs.coef_),
        )


def against_glmnet(data: Data) -> Row:
    title, lams = f"Lasso, 5-fold, 100 λ, {shape(data)}; cv.glmnet", lasso_lams(data)
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(glmnet)"], capture_output=True).returncode
    ):
        return Row(title, "", "", "", "report", True, "skipped: needs R and glmnet (Debian: r-cran-glmnet)")
    inputs = {"X": data.X, "y": data.y, "alphas": lams / data.rows, "folds": make_folds(data, 5).of_row + 1}
    with tempfile.TemporaryDirectory() as folder, cpus(1):
        for name, values in inputs.items():
            np.savetxt(Path(folder, name), values)
        printed = subprocess.run(["Rscript", "-e", GLMNET], cwd=folder, capture_output=True, text=True, check=True)
        ours, _ = timed(lambda: our_lasso_curve(data, lams))
        auditing, _ = timed(lambda: audit(Data(data.X, data.y)))
    theirs, intercept, *weights = map(float, printed.stdout.split())
    check = lower_objective(data, lams[-1], intercept, np.array(weights))
    check += f"; {theirs / (ours + auditing):.1f}× with the audit"
    return Row(title, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", "1.5×", theirs >= 1.5 * ours, check)


def second_cpu(data: Data) -> Row:
    title = f"Bias/variance over degrees 1 to 3, 20 halvings of {shape(data)}; the same on one CPU"
    if len(os.sched_getaffinity(0)) < 2:
        return Row(title, "", "", "", "1.7×", True, "skipped: needs two CPUs")

    def study(jobs: int) -> Any:
        return timed(
            lambda: engine.bias_variance(Linear(), data, "degree", [1, 2, 3], repeats=20, jobs=jobs).variance, 6
        )

    (two, shared), (one, alone) = study(2), study(1)
    np.testing.assert_array_equal(shared, alone)
    return Row(title, duration(two), duration(one), f"{one / two:.2f}×", "1.7×", one / two >= 1.7, "identical")
