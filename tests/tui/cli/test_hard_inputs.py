"""Small tables on which established tools go wrong, each read from a CSV file."""

from itertools import product

import numpy as np
import pytest

ROWS = np.arange(30)
WOBBLE = (-1.0) ** ROWS


@pytest.fixture
def fit(regtui, write):
    return lambda flags="", **columns: regtui.json(f"fit {write('table.csv', columns)} --save m {flags}")


def messages(found):
    return " ".join(note["message"] for note in found["notes"])


def test_large_uncentred_inputs(regtui, fit, write):
    x = np.arange(1990, 2021)
    assert fit("--degree 3", x=x, y=(x - 2005) ** 3)["train_mse"] < 1e-15
    assert regtui("predict m", write("new.csv", {"x": [2021]})).predictions == pytest.approx([4096], abs=1e-7)


def test_weights_are_in_the_units_of_the_data(fit):
    x = np.arange(10, 21)
    found = fit(x=x, y=2 + 3 * x)
    assert (found["intercept"], found["coefficients"]["x"]) == pytest.approx((2, 3))


def test_one_column_twice(fit):
    c = 0.7 * ROWS + 0.1
    found = fit(c=c, k=c + 273.15, y=2 * c + WOBBLE)
    slopes = list(found["coefficients"].values())
    assert sum(slopes) == pytest.approx(1.99047, abs=1e-5) and max(map(abs, slopes)) < 2.5
    assert "repeat what others say" in messages(found)


def test_a_constant_column(fit):
    found = fit(same=[0.1] * 30, x=ROWS, y=2 * ROWS + WOBBLE)
    assert found["features"] == ["x"] and "same" in messages(found)


def test_ties_in_the_lasso(fit):
    a, b, c = np.array(list(product((-1, 1), repeat=3))).T
    found = fit("--penalty l1 --lambda 0.8", a=a, b=b, c=c, y=2 * a + 2 * b + c)
    assert found["coefficients"] == pytest.approx({"a": 1.9, "b": 1.9, "c": 0.9})


def test_the_lasso_is_optimal_at_degree_15(regtui, fit):
    rng, lam = np.random.default_rng(0), 1e-4
    x = rng.random(30)
    y = np.sin(2 * np.pi * x) + rng.normal(0, 0.3, 30)
    fit(f"--degree 15 --penalty l1 --lambda {lam}", x=x, y=y)
    terms = ((x - x.mean()) / x.std())[:, None] ** np.arange(1, 16)
    pull = np.abs((y - regtui("predict m table.csv").predictions) @ (terms / terms.std(axis=0)))
    assert pull.max() == pytest.approx(lam, rel=1e-3)


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60), 1e-9 * np.arange(60)])
def test_close_values_in_a_tree(fit, x):
    assert fit("--model tree --depth 1", x=x, y=[0] * 30 + [1] * 30)["train_mse"] < 1e-20


def test_few_trees(fit):
    found = fit("--trees 3", x=ROWS, y=1000 + ROWS)
    assert found["oob_mse"] < 10 and "out-of-bag" in messages(found).lower()


def test_folds_of_one_row(regtui, fit):
    assert fit("--cv 8", x=ROWS[:8], y=(2 * ROWS + WOBBLE)[:8])["cv_r2"] == pytest.approx(0.9156, abs=1e-4)
    assert "8 rows" in regtui.refusal("fit table.csv --cv 10")


def test_a_level_that_one_fold_alone_has(fit):
    found = fit(g=["a", "b"] * 9 + ["a", "c"], y=[1, 2] * 9 + [1, 3])
    assert 0 < found["cv_mse"] < 1 and "'c'" in messages(found)


def test_sorted_rows(fit):
    assert fit("--model forest", x=range(50), y=range(50))["cv_r2"] > 0.98
