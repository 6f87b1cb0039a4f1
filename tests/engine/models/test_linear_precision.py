"""Against 250-digit arithmetic, and against certified and published results."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.data.dataset import Data
from engine.data.folds import make_folds
from engine.metrics import MSE
from engine.models.linear import Linear
from engine.models.linear.regularization_path import entry_order
from tests.engine.models.linear_oracles import precisely, wave

RANDOM = np.random.default_rng(5)
SIGNS = RANDOM.integers(0, 2, 30)
CASES = {
    "high degree": (Linear(30), RANDOM.uniform(size=60)),
    "more terms than rows": (Linear(30), RANDOM.uniform(size=8)),
    "as many terms as rows": (Linear(11), RANDOM.uniform(size=12)),
    "timestamps": (Linear(12), 1.7e9 + np.arange(40.0)),
    "heavy tail": (Linear(10), RANDOM.lognormal(0, 2, 50)),
    "outlier": (Linear(8), np.append(RANDOM.uniform(size=30), 1e4)),
    "few distinct values": (Linear(7), RANDOM.integers(0, 4, 30) * 0.1),
    "two-valued feature": (Linear(3), np.column_stack([RANDOM.normal(size=30), SIGNS])),
    "a sum of two others": (Linear(2), RANDOM.integers(0, 99, (30, 2)) @ [[1, 0, 1], [0, 1, 1]]),
    "wide": (Linear(2), RANDOM.normal(size=(9, 5))),
    "faint ridge": (Linear(15, 1e-12), RANDOM.uniform(size=30)),
    "fainter ridge, redundant": (Linear(3, 1e-30), np.column_stack([RANDOM.normal(size=30), SIGNS])),
    "heavy ridge": (Linear(5, 1e15), RANDOM.uniform(size=30)),
    "textbook ridge": (Linear(9, 1e-8, textbook=True), RANDOM.uniform(size=10)),
    "textbook ridge, large inputs": (Linear(6, 0.1, textbook=True), RANDOM.uniform(40, 230, 40)),
    "textbook ridge, years": (Linear(10, 0.1, textbook=True), np.arange(1990.0, 2021)),
    "textbook, more terms than rows": (Linear(6, textbook=True), RANDOM.uniform(0, 50, 4)),
}


@pytest.mark.parametrize("case", CASES)
def test_weights_and_predictions_match_high_precision(case):
    model, X = CASES[case]
    data = Data(X, np.random.default_rng(0).normal(size=len(X)))
    fit, queries = model.fit(data), np.vstack([data.X, (data.X[1:] + data.X[:-1]) / 2])
    weights, predictions = precisely(model, data, queries)
    assert_allclose(fit.predict(queries), predictions, rtol=1e-8, atol=1e-8)
    assert_allclose(fit.penalised, weights, atol=1e-7 * np.abs(weights).max())


@pytest.mark.parametrize("gap", [1, 1e-9])
def test_many_rows_keep_a_nearly_redundant_direction(gap):
    few = wave(20, features=2)
    few = few.changed(X=few.X @ [[1, 1], [0, gap]])
    many = few.take(np.tile(np.arange(20), 2000))
    assert_allclose(Linear().fit(many).penalised, precisely(Linear(), few, few.X)[0], rtol=1e-13 / gap)


def test_standard_errors_of_a_line_follow_the_formula():
    data = wave(25)
    fit, x = Linear().fit(data), data.X[:, 0]
    slope = np.sqrt(np.sum((fit.predict(x) - data.y) ** 2) / 23 / (25 * x.var()))
    assert fit.std_errors == pytest.approx({"intercept": slope * np.sqrt(np.mean(x**2)), "x": slope}, rel=1e-13)
    assert Linear(lam=1).fit(data).std_errors is None
    assert Linear().fit(wave(2)).std_errors is None


@pytest.fixture
def published(shared):
    return json.loads((shared / "reference/published.json").read_text())


def test_nist_certified_values(shared):
    folder = shared / "reference/nist"
    for name, case in json.loads((folder / "certified.json").read_text()).items():
        table = pd.read_csv(folder / case["file"], dtype=str).map(float)
        fit = Linear(case["degree"], intercept=case["intercept"]).fit(table[case["predictors"]], table[case["target"]])
        first = 0 if case["intercept"] else 1
        certified, errors = (np.array(case[field], dtype=float) for field in ("coefficients", "standard_deviations"))
        assert_allclose([fit.intercept, *fit.coefficients.values()][first:], certified, rtol=1e-13, err_msg=name)
        assert_allclose(list(fit.std_errors.values())[first:], errors, rtol=1e-12, atol=1e-12 * (not errors.any()))


def test_bishops_weights(shared, published):
    x, t = pd.read_csv(shared / "reference/tables/curvefitting.csv").to_numpy().T
    for degree in (0, 1, 3, 9):
        fit, expected = Linear(degree).fit(x, t), published["bishop_table_1_1"][str(degree)]
        assert_allclose([fit.intercept, *fit.coefficients.values()], expected, rtol=1e-4, atol=0.005)


def test_autos_leave_one_out_errors(shared, published):
    table = pd.read_csv(shared / "reference/tables/Auto.csv")
    data = Data(table["horsepower"].to_numpy(), table["mpg"])
    pieces = Linear.score_sweep([Linear(d) for d in range(1, 11)], data, make_folds(data, "loo"), MSE)
    errors = np.vstack([piece.folds for piece in pieces]).mean(axis=0)
    assert_allclose(errors, published["auto_leave_one_out"]["cv_mse"], atol=5e-6)


def test_order_of_entry_on_diabetes(shared, published):
    table = pd.read_csv(shared / "reference/tables/diabetes.csv")
    entries = entry_order(Linear(), Data(table.iloc[:, :-1], table.iloc[:, -1]))
    assert [("" if e.enters else "-") + e.term for e in entries] == published["diabetes_lasso_path"]["order"]
