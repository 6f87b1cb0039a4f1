from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import lars_path

from engine import work
from engine.data.dataset import Data
from engine.models.linear import Linear, lasso
from engine.models.linear.params import LAMBDA
from engine.models.linear.regularization_path import entry_order, lambda_range, normal_equations, weight_path
from tests.engine.models.linear_oracles import optimality_gap, standardised, untidy, wave

CUBE = np.array(list(product([-1.0, 1.0], repeat=3)))
TIED = Data(CUBE, CUBE @ [2, 2, 1])


@pytest.mark.parametrize("penalty", [1, 0.999999, 0.5])
@pytest.mark.parametrize(("rows", "features", "degree"), [(30, 1, 15), (10, 1, 15), (8, 1, 30), (25, 6, 3), (3, 4, 2)])
def test_optimality_conditions_hold_alone_and_along_a_path(rows, features, degree, penalty):
    lams = np.logspace(-5, 1, 7)
    for seed in range(3):
        data, model = wave(rows, seed, features), Linear(degree, penalty=penalty)
        for lam, on_path in zip(lams, weight_path(model, data, lams).weights, strict=True):
            here = replace(model, lam=lam)
            assert optimality_gap(here, data, on_path) < 1e-4
            assert optimality_gap(here, data, here.fit(data).penalised) < 1e-4


def test_ties():
    assert list(Linear(lam=0.8, penalty="l1").fit(TIED).coefficients.values()) == pytest.approx([1.9, 1.9, 0.9])
    entries = entry_order(Linear(), TIED)
    assert [entry.term for entry in entries] == ["x1", "x2", "x3"]
    assert [entry.lam for entry in entries] == pytest.approx([16, 16, 8])


def test_designs_full_of_ties_and_dependencies():
    random = np.random.default_rng(0)
    for _ in range(40):
        X = np.vstack([np.zeros(20), np.ones(20), random.integers(0, 2, (5, 20))])
        data, model = Data(X, random.integers(0, 3, 7)), Linear(1, 10 ** random.uniform(-5, 0), "l1")
        assert optimality_gap(model, data, model.fit(data).penalised) < 1e-6


def test_copies_of_a_column_share_its_weight_and_count_once():
    data, model = wave(30, features=2), Linear(1, 0.5, "l1")
    single, double = model.fit(data), model.fit(np.column_stack([data.X, 5 - 3 * data.X[:, 0]]), data.y)
    assert_allclose(double.penalised, [single.penalised[0] / 2, single.penalised[1], -single.penalised[0] / 2])
    assert double.degrees_of_freedom == single.degrees_of_freedom


def test_powers_of_a_two_valued_feature_stay_out():
    x = np.arange(10) % 3 == 0
    assert np.flatnonzero(Linear(4, 0.1, "l1").fit(x, 3.0 * x).penalised).tolist() == [0]


def test_the_kernel_carries_on_where_it_stopped_and_can_be_cancelled(monkeypatch):
    data, model, checks = wave(30), Linear(12, 1e-4, 0.9), iter(range(10**6))
    expected = model.fit(data).penalised
    monkeypatch.setattr(lasso, "CELLS_PER_CALL", 1)
    assert model.fit(data).penalised.tolist() == expected.tolist()
    with work.session(is_stale=lambda: next(checks) > 10), pytest.raises(work.Cancelled):
        model.fit(data)


@pytest.mark.parametrize(("rows", "features", "degree"), [(40, 1, 6), (60, 3, 2), (12, 20, 1)])
def test_entries_come_where_least_angle_regression_bends(rows, features, degree):
    data = wave(rows, 1, features)
    bends = rows * lars_path(standardised(data.X, degree)[0].astype(float), data.y - data.y.mean(), method="lasso")[0]
    entries = entry_order(Linear(degree), data)
    assert_allclose([entry.lam for entry in entries], bends[:-1], rtol=1e-6)
    assert entry_order(Linear(degree), data, most=3) == entries[:3]


@pytest.mark.parametrize("penalty", [0, 0.5, 1])
def test_degrees_of_freedom_are_the_trace_over_the_terms_in_use(penalty):
    data = wave(30, features=3)
    fit = Linear(2, 2, penalty).fit(data)
    Z = standardised(data.X, 2)[0].astype(float)[:, fit.penalised != 0]
    trace = np.trace(Z @ np.linalg.solve(Z.T @ Z + 2 * (1 - penalty) * np.eye(Z.shape[1]), Z.T))
    assert fit.degrees_of_freedom == pytest.approx(trace)
    assert fit.model.with_param(LAMBDA, 0).fit(data).degrees_of_freedom == pytest.approx(9)


@pytest.mark.parametrize("model", [Linear(2, 1), Linear(2, 1, textbook=True), Linear(2, 1, "l1", intercept=False)])
def test_the_normal_equations_give_the_squared_error(model):
    data = untidy(40).take(np.arange(1, 40))
    shape, fit = normal_equations(model, data), model.fit(data)
    total = np.square(data.y - data.y.mean() * (model.intercept and not model.textbook)).sum()
    height = fit.penalised @ shape.gram @ fit.penalised - 2 * shape.cross @ fit.penalised + total
    assert height == pytest.approx(np.sum((fit.evaluate(data.X) - data.y) ** 2))
    assert shape.terms == fit.terms
    assert (fit.terms[0] == "1") == model.textbook
    assert "1" not in fit.coefficients


@pytest.mark.parametrize("penalty", [0, 0.5, 1])
@pytest.mark.parametrize("rows", [30, 20_000])
def test_lambda_range_runs_from_no_effect_to_no_weights(penalty, rows):
    data, model = wave(rows), Linear(4, penalty=penalty)
    free, low, high = weight_path(model, data, [0, *lambda_range(model, data)]).weights
    assert 1e-5 < np.linalg.norm(low - free) / np.linalg.norm(free) < 0.05
    assert np.linalg.norm(high) < 0.02 * np.linalg.norm(free)


@pytest.mark.parametrize("data", [Data([1, 1, 1], [1, 2, 3]), Data([1, 2, 3], [5, 5, 5]), Data([1], [1])])
@pytest.mark.parametrize("degree", [0, 2])
def test_nothing_to_learn_is_not_an_error(data, degree):
    low, high = lambda_range(model := Linear(degree, penalty=1), data)
    assert 0 < low < high < np.inf
    assert entry_order(model, data) == []
    assert not weight_path(model, data, [0, 1]).weights.any()
