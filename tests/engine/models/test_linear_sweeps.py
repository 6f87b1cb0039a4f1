from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine import work
from engine.data.dataset import Data
from engine.data.folds import Fold, make_folds, no_folds
from engine.metrics import ERROR_RATE, MSE
from engine.models.linear import Linear
from tests.engine.models.linear_oracles import by_scikit_learn, standardised, untidy, wave

GRID = [Linear(*knobs) for knobs in product([3, 0, 1], [0, 0.01, 0.1, 1, 30], [0, 0.5, 1])]
ODD = [
    Linear(2, 1, textbook=True),
    Linear(3, 1, basis="spline"),
    Linear(2, intercept=False),
    Linear(2, 1, "l1", textbook=True, intercept=False),
    Linear(3, interactions=False),
    Linear(2, 1, basis="gaussian"),
    Linear(0, 1, textbook=True),
    Linear(2, 1, solver="descent", steps=5),
    Linear(2, 1, "l1", solver="descent", steps=9),
    Linear(2, 1, "l1", solver="descent", steps=2),
]


def scored(models, data, folds, metric=MSE):
    pieces = list(Linear.score_sweep(models, data, folds, metric))
    (whole,) = (piece for piece in pieces if piece.train is not None)
    rows = [whole.train] if data.test is None else [whole.train, whole.test]
    return np.vstack([*rows, *(piece.folds for piece in pieces if piece.folds is not None)])


def one_by_one(models, data, folds, metric=MSE, predict=lambda model, train, X: model.fit(train).evaluate(X)):
    pairs = [(data, data)] if data.test is None else [(data, data), (data, data.test)]
    pairs += [(data.take(fold.train), data.take(fold.test)) for fold in folds]
    return np.array([[metric.mean(predict(model, train, test.X), test.y) for model in models] for train, test in pairs])


@pytest.mark.parametrize("rows", [40, 6000])
@pytest.mark.parametrize("missing", [0, 0.05])
def test_errors_equal_refitting_a_pipeline_on_each_fold(rows, missing):
    data, models = untidy(rows, missing=missing), [Linear(2), Linear(3, 2), Linear(2, 3, "l1"), Linear(2, 3, 0.5)]
    folds = make_folds(data, 4)
    assert_allclose(scored(models, data, folds), one_by_one(models, data, folds, predict=by_scikit_learn), rtol=1e-7)


@pytest.mark.parametrize("rows", [45, 6000])
@pytest.mark.parametrize("scheme", ["folds", "forward", "holdout", "none", "0-1"])
def test_scores_equal_the_fits_one_by_one(rows, scheme):
    data, metric = untidy(rows).changed(test=untidy(30, 1)), MSE
    if scheme == "forward":
        data = data.changed(times=np.arange(rows, dtype=float))
    if scheme == "0-1":
        data, metric = data.changed(y=1.0 * (data.y > 14), test=None), ERROR_RATE
    folds = no_folds(data) if scheme == "none" else make_folds(data, 0.3 if scheme == "holdout" else 3)
    models = [replace(model, link="identity") for model in GRID[::4] + ODD]
    assert_allclose(scored(models, data, folds, metric), one_by_one(models, data, folds, metric), rtol=1e-8)


@pytest.mark.parametrize("trouble", ["outlier", "drift", "rare value", "copy"])
def test_a_fold_unlike_the_rest_loses_no_digits(trouble):
    data = wave(3000, features=2)
    if trouble == "outlier":
        data.X[7, 0] = 1e3
    elif trouble == "drift":
        data = data.changed(times=data.X[:, 0])
    else:
        data.X[:, 1] = 3 * data.X[:, 0] + 1 if trouble == "copy" else np.arange(3000) % 2
        data.X[7, 1] += 0.5 * (trouble == "rare value")
    models, folds = [Linear(1), Linear(4), Linear(6, 1)], make_folds(data, 4)
    assert_allclose(scored(models, data, folds), one_by_one(models, data, folds), rtol=1e-6)


def test_a_design_too_wild_to_resolve_still_beats_a_line():
    data = wave(3000, features=2)
    data.X[7] = 1e4
    line, *wild = scored([Linear(1), Linear(6), Linear(9)], data, no_folds(data))[0]
    assert max(wild) < line / 2


def test_trials_of_any_size_equal_the_fits_one_by_one():
    data, random = untidy(6000), np.random.default_rng(0)
    shapes = [(1, 5), (2, 0), (7, 9), (40, 3), (5000, 20), (25, 1)]
    trials = [Fold(random.integers(rows * 2, size=rows) % 6000, np.arange(test)) for rows, test in shapes]
    for trial, found in zip(trials, Linear.predict_sweep(GRID + ODD, data, trials), strict=True):
        expected = [model.fit(data.take(trial.train)).evaluate(data.X[trial.test]) for model in GRID + ODD]
        assert_allclose(found, expected, rtol=1e-7, atol=1e-7)


def test_leave_one_out_refits_small_tables():
    data, models = untidy(25), [Linear(1), Linear(2, 1)]
    folds = make_folds(data, "loo")
    assert not models[1].leaves_one_out_at_once(data)
    assert_allclose(scored(models, data, folds), one_by_one(models, data, folds), rtol=1e-8)


def test_many_small_folds_share_their_factors():
    data, models = untidy(4000), [Linear(2), Linear(3, 1, "l1")]
    folds = make_folds(data, 200)
    assert_allclose(scored(models, data, folds)[:6], one_by_one(models, data, folds[:5]), rtol=1e-8)


def test_leave_one_out_takes_ridge_and_lasso_together():
    data, models = wave(510), [Linear(3, 1, "l1"), Linear(2), Linear(1, 1, 0.5)]
    folds = make_folds(data, "loo")
    assert_allclose(scored(models, data, folds)[:6], one_by_one(models, data, folds[:5]), rtol=1e-8)


def test_closed_form_leave_one_out_is_exact_where_nothing_is_rescaled():
    data = untidy(520, missing=0)
    models = [Linear(0), Linear(3), Linear(1), Linear(2, textbook=True)]
    folds = make_folds(data, "loo")
    assert all(model.leaves_one_out_at_once(data) for model in models)
    assert_allclose(scored(models, data, folds)[:9], one_by_one(models, data, folds[:8]), rtol=1e-7)

    data, models = wave(520), [Linear(3, lam, textbook=True) for lam in (0.01, 1)]
    for table in (data, data.changed(X=data.X * 1000)):
        assert_allclose(scored(models, table, folds)[:9], one_by_one(models, table, folds[:8]), rtol=1e-7)


def test_closed_form_ridge_leave_one_out_holds_the_scaling_fixed():
    data, lams = wave(510, features=3), np.logspace(-3, 4, 60)
    Z = np.column_stack([np.ones(510), standardised(data.X, 2)[0].astype(float)])
    found = scored([Linear(2, lam) for lam in lams], data, make_folds(data, "loo"))[1:]
    for row, place in product([0, 509], range(0, 60, 7)):
        others, t = np.delete(Z, row, axis=0), np.delete(data.y, row)
        weights = np.linalg.solve(others.T @ others + lams[place] * np.diag([0] + [1] * 9), others.T @ t)
        assert found[row, place] == pytest.approx((Z[row] @ weights - data.y[row]) ** 2, rel=1e-9)


def test_an_exact_fit_to_many_rows_has_no_error():
    x = np.linspace(-1, 1, 20_000)
    data = Data(x, x**3 - x)
    assert scored([Linear(3), Linear(5)], data, make_folds(data)).max() < 1e-27


@pytest.mark.parametrize("cv", [5, "loo"])
def test_the_number_of_jobs_changes_no_bit(cv):
    data = untidy(30_000)
    models, found = GRID if cv == 5 else GRID[::3], []
    for jobs in (1, 2):
        with work.session(jobs):
            found.append(scored(models, data, make_folds(data, cv)))
    assert_array_equal(*found)
