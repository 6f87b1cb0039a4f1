"""Logistic and robust fits, against statsmodels and against their optimality conditions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import engine
from engine import Average, Bagged, Data, Forest, InputError, Linear, Neighbors
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.metrics import LOG_LOSS, prepared
from engine.models.linear.regularization_path import penalty_summary, weight_path
from engine.models.objectives import huber_threshold

SHAPES = [
    Linear(0),
    Linear(2),
    Linear(2, textbook=True),
    Linear(2, intercept=False),
    Linear(3, basis="spline"),
    Linear(3, basis="gaussian"),
    Linear(basis="random", terms=12),
]


def two_classes(seed, rows=200, width=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return prepared(Data(X, rng.random(rows) < expit(X[:, 0] - X[:, 1] ** 2 + 0.5)), LOG_LOSS)


def outliers(seed, rows=200):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return Data(X, X[:, 0] - X[:, 1] ** 2 + rng.standard_t(1.5, rows))


def assert_agrees(fit, reference):
    np.testing.assert_allclose([fit.intercept, *fit.coefficients.values()], reference.params, rtol=1e-6)
    np.testing.assert_allclose(list(fit.std_errors.values()), reference.bse, rtol=1e-6)


def codes(fit):
    return {note.code for note in fit.notes}


@pytest.mark.parametrize("seed", range(4))
def test_logistic_weights_and_errors_are_statsmodels(seed):
    data, towns = two_classes(seed, width=2), np.random.default_rng(seed).choice([*"pqr"], 200)
    a, b = data.X[:, 0] * 1e3 + 5e3, data.X[:, 1]
    fit = Linear(2).fit(prepared(Data(pd.DataFrame({"a": a, "b": b, "town": towns}), data.y), LOG_LOSS))
    terms = np.column_stack([a**0, a, b, towns == "q", towns == "r", a * a, a * b, b * b])
    assert_agrees(fit, sm.Logit(data.y, terms).fit(disp=False, tol=1e-12))
    assert not fit.notes


@pytest.mark.parametrize("seed", range(4))
def test_robust_weights_and_errors_are_statsmodels(seed):
    data = outliers(seed)
    reference = sm.RLM(data.y, sm.add_constant(data.X)).fit(conv="coefs", tol=1e-13, maxiter=500)
    assert_agrees(Linear(robust=True).fit(data), reference)


@pytest.mark.parametrize("shape", SHAPES, ids=Linear.describe)
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("rows", [200, 9])
def test_penalised_fits_meet_their_optimality_conditions(shape, robust, rows):
    data = (outliers if robust else two_classes)(1, rows)
    system = shape.system(data)
    terms = system.in_weights(system.basis.expand(data.X[None]).mT[..., system.design.first_weighted :])[0]
    for lam, ratio in [(0.3, 0), (30, 0), (0.3, 1), (3, 1), (1, 0.5)]:
        fit = replace(shape, lam=lam, penalty=ratio, robust=robust).fit(data)
        pulls, weights = data.y - fit.evaluate(data.X), fit.penalised
        pulls = pulls.clip(-huber_threshold(pulls), huber_threshold(pulls)) if robust else pulls
        slopes = pulls @ terms - lam * (1 - ratio) * weights
        tolerance = 1e-3 if robust and rows < 10 else 1e-6
        np.testing.assert_allclose(slopes[weights != 0], lam * ratio * np.sign(weights[weights != 0]), atol=tolerance)
        assert (np.abs(slopes[weights == 0]) <= lam * ratio + tolerance).all()
        assert abs(pulls.sum()) < tolerance or not system.design.centred


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_sweeps_and_paths_equal_their_fits_one_by_one(robust, penalty):
    data, lams = (outliers if robust else two_classes)(2), [3, 0, 0.1, 20]
    singles = [Linear(2, lam, penalty, robust=robust) for lam in lams]
    folds = make_folds(data)
    for fold, swept in zip(folds, Linear.predict_sweep(singles, data, folds), strict=True):
        apart = [model.train(data.take(fold.train)).evaluate(data.X[fold.test]) for model in singles]
        np.testing.assert_allclose(swept, apart, atol=1e-6)
    summaries = [penalty_summary(model, data) for model in singles]
    np.testing.assert_allclose(weight_path(singles[0], data, lams).weights, [s.weights for s in summaries], atol=1e-6)
    assert summaries[3].degrees_of_freedom < summaries[0].degrees_of_freedom <= summaries[1].degrees_of_freedom == 9


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_descent_settles_on_the_direct_solution(robust, penalty):
    data, model = (outliers if robust else two_classes)(3), Linear(2, 2.0, penalty, robust=robust)
    settled, early = (replace(model, solver="descent", steps=steps).fit(data) for steps in (None, 3))
    np.testing.assert_allclose(settled.evaluate(data.X), model.fit(data).evaluate(data.X), atol=1e-6)
    assert (codes(settled), codes(early)) == (set(), {"unsettled-descent"})


def test_separable_classes_get_a_finite_answer_and_a_note():
    x = np.arange(20.0)
    data = prepared(Data(x, x > 8), LOG_LOSS)
    for degree in (1, 5, 30):
        fit = Linear(degree).fit(data)
        assert "separable" in codes(fit) and fit.std_errors is None
        np.testing.assert_allclose(fit.predict(x), data.y, atol=1e-6)
    assert not Linear(1, 0.1).fit(data).notes


def test_a_level_of_one_class_leaves_the_other_weights_as_they_are_without_it():
    data = two_classes(0)
    is_rare = (np.arange(200) < 12) & (data.y == 1)
    fit = Linear().fit(prepared(Data(np.column_stack([data.X, is_rare]), data.y), LOG_LOSS))
    others = Linear().fit(data.take(np.flatnonzero(~is_rare)))
    assert "separable" in codes(fit)
    np.testing.assert_allclose(list(fit.coefficients.values())[:3], list(others.coefficients.values()), rtol=1e-6)


def test_no_default_model_leaves_zero_to_one():
    data = two_classes(0)
    for model in (Linear(), Linear(4), Bagged(Linear(2)), Average(Linear(), Forest(5), Neighbors())):
        chances = model.fit(data).predict(30 * data.X)
        assert 0 <= chances.min() < chances.max() <= 1
    assert Linear(link="identity").fit(data).predict(30 * data.X).min() < 0


def test_the_link_follows_the_whole_table_and_not_a_fold():
    data = two_classes(0)
    assert Linear().train(data.take(np.flatnonzero(data.y))).is_logistic
    numbers = Data(data.X, np.append(data.y[1:], 2))
    assert not Linear().train(numbers.take(np.arange(100))).is_logistic
    assert Linear().fit([0, 1], [0, 1]).predict([3]) == pytest.approx(3)


def test_robust_fits_ignore_an_outlier_on_an_exact_line():
    x = np.arange(30.0)
    assert Linear(robust=True).fit(x, np.where(x == 20, 1e3, 2 * x)).predict([40]) == pytest.approx(80)
    assert Linear(robust=True).fit(x, 0 * x).predict([40]) == 0


def test_what_cannot_apply_is_refused():
    with pytest.raises(InputError, match="--link identity"):
        engine.evaluate(Linear(robust=True), two_classes(0))
    with pytest.raises(InputError, match="two classes"):
        engine.evaluate(Linear(link="logit"), outliers(0))


@pytest.mark.parametrize("levels", [60, 250])
def test_a_robust_fit_settles_where_a_levels_rows_are_all_outliers(levels):
    """Only the penalty then places that level, and reweighted least squares would creep there for hundreds of steps."""
    rng = np.random.default_rng(levels)
    codes = np.append(np.arange(2 * levels) // 2, np.zeros(8 * levels))
    X = np.column_stack([rng.normal(size=len(codes)), codes])
    y = 100 * (X[:, 0] + rng.normal(size=len(codes)) * np.where(codes > 0, 8, 1))
    data = Data.encoded(X, y, (Feature("x"), Feature("c", "category", tuple(map(str, range(levels))))))
    fit = Linear(lam=1, robust=True).fit(data)
    misses = y - fit.evaluate(X)
    terms = np.column_stack([X[:, 0], codes[:, None] == np.arange(1, levels)])
    slopes = misses.clip(-huber_threshold(misses), huber_threshold(misses)) @ (terms / terms.std(axis=0))
    np.testing.assert_allclose(slopes, fit.penalised, atol=1e-3)
