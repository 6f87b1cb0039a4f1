"""Small inputs of the kinds on which established tools go wrong."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from engine import Data, Forest, InputError, Linear, Neighbors, Tree, evaluate, problem

ROW = np.arange(30.0)
SIGNS = (-1) ** ROW


def codes(report):
    return {note.code for note in report.notes}


def test_large_uncentred_inputs():
    years = np.arange(1990, 2021)
    report = evaluate(Linear(3), Data(years, (years - 2005) ** 3))
    assert report.cv_r2 == pytest.approx(1, abs=1e-12)
    assert report.predictor.predict([2021]) == pytest.approx([4096], rel=1e-10)


def test_weights_are_in_the_datas_units():
    x = np.arange(10, 21)
    report = evaluate(Linear(), Data(x, 2 + 3 * x))
    assert (report.intercept, report.coefficients["x"]) == pytest.approx((2, 3))


def test_one_column_twice():
    celsius = 0.7 * ROW + 0.1
    report = evaluate(Linear(), Data(np.column_stack([celsius, celsius + 273.15]), 2 * celsius + SIGNS))
    assert list(report.coefficients.values()) == pytest.approx([1.99047 / 2] * 2, abs=5e-6)
    assert "redundant-terms" in codes(report)


@pytest.mark.parametrize("model", [Linear(), Linear(2, 1.0), Tree(), Neighbors()])
def test_a_constant_column(model):
    report = evaluate(model, Data(np.column_stack([ROW, np.full(30, 0.1)]), ROW + SIGNS))
    assert report.cv_mse == pytest.approx(evaluate(model, Data(ROW, ROW + SIGNS)).cv_mse)
    (note,) = (note for note in report.notes if "constant" in note.code)
    assert "x2" in note.message


def test_ties_in_the_lasso():
    X = np.array(list(product((-1, 1), repeat=3)))
    report = evaluate(Linear(1, 0.8, "l1"), Data(X, X @ [2, 2, 1]))
    assert list(report.coefficients.values()) == pytest.approx([1.9, 1.9, 0.9])


@pytest.mark.parametrize("lam", [1e-5, 1e-3])
def test_a_degree_15_lasso_meets_the_optimality_conditions(lam):
    data = problem("sine")
    fit = evaluate(Linear(15, lam, "l1"), data).predictor
    powers = ((data.X - data.X.mean()) / data.X.std()) ** np.arange(1, 16)
    pull = ((powers - powers.mean(axis=0)) / powers.std(axis=0)).T @ (data.y - fit.predict(data.X)) / lam
    active = fit.penalised != 0
    np.testing.assert_allclose(pull[active], np.sign(fit.penalised[active]), atol=1e-3)
    assert np.abs(pull).max() < 1.001


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60), 1e-9 * np.arange(60)])
def test_close_values_in_a_tree(x):
    assert evaluate(Tree(depth=1), Data(x, np.arange(60) >= 30)).train_mse < 1e-20


def test_few_trees():
    report = evaluate(Forest(3), Data(ROW, 1000 + ROW))
    assert 0.5 < report.oob_mse < 10
    assert "out-of-bag-coverage" in codes(report)


def test_folds_of_one_row():
    data = Data(ROW[:8], 2 * ROW[:8] + SIGNS[:8])
    assert evaluate(Linear(), data, cv=8).cv_r2 == pytest.approx(0.9156, abs=5e-5)
    with pytest.raises(InputError, match=r"--cv 10 needs more than the 8 rows here\. Use --cv 8"):
        evaluate(Linear(), data, cv=10)


@pytest.mark.parametrize("model", [Linear(), Forest(20), Neighbors()])
def test_a_level_that_one_fold_alone_has(model):
    levels = pd.DataFrame({"g": [*"ab" * 9, "a", "c"]})
    y = levels.g.map({"a": 1, "b": 2, "c": 3})
    report = evaluate(model, Data(levels, y))
    assert 0.05 <= report.cv_mse < 0.25
    (note,) = (note for note in report.notes if note.code == "unseen-in-fold")
    assert note.message.endswith(": 'g=c'.")
    assert "unseen-in-fold" not in codes(evaluate(model, Data(levels[:-1], y[:-1])))


def test_sorted_rows():
    assert evaluate(Forest(), Data(np.arange(50), np.arange(50))).cv_r2 > 0.98
