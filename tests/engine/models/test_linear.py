import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

from engine.data.dataset import Data, numbered_features
from engine.data.feature import Feature
from engine.messages import InputError
from engine.models.linear import Linear
from engine.models.linear.fit import LinearFit
from engine.models.linear.params import RATE
from tests.engine.models.linear_oracles import by_scikit_learn, untidy, wave

MODELS = [
    Linear(0),
    Linear(2),
    Linear(3, 0.1),
    Linear(3, 0.1, "l1"),
    Linear(2, 1, 0.5, interactions=False),
    Linear(4, 0.1, basis="gaussian"),
    Linear(4, basis="spline"),
    Linear(2, 0.1, solver="descent", steps=20),
]


def codes(fit):
    return [note.code for note in fit.notes]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("model", [Linear(2), Linear(3, 2), Linear(2, 3, "l1"), Linear(2, 3, 0.4)], ids=str)
def test_agrees_with_a_pipeline_despite_gaps_and_unseen_levels(model, intercept):
    model, data = replace(model, intercept=intercept), untidy(80)
    train = data.take(np.arange(2, 60))
    assert_allclose(model.fit(train).evaluate(data.X), by_scikit_learn(model, train, data.X), atol=1e-6)


def test_terms_are_named_in_order_without_the_first_level_present():
    fit = Linear(2).fit(untidy(40).take(np.arange(1, 40)))
    assert fit.terms == ("a", "g=r", "g=s", "g=t", "b", "a^2", "a*b", "b^2")
    assert tuple(fit.coefficients) == fit.terms
    assert tuple(fit.std_errors) == ("intercept", *fit.terms)
    assert fit.penalised.shape == (8,)


def test_awkward_column_names_do_not_collide():
    data = wave(20, features=3).changed(features=(Feature("x"), Feature("x^2"), Feature("intercept")))
    assert len(Linear(2).fit(data).std_errors) == 10


@pytest.mark.parametrize("model", [Linear(3), Linear(3, 1), Linear(3, 1, "l1", True), Linear(3, intercept=False)])
def test_coefficients_rebuild_the_predictions(model):
    data = wave(40, features=2)
    fit, (a, b) = model.fit(data), data.X.T
    terms = [a, b, a * a, a * b, b * b, a**3, a * a * b, a * b * b, b**3]
    assert_allclose(fit.intercept + np.dot(list(fit.coefficients.values()), terms), fit.predict(data.X), atol=1e-11)


def test_large_uncentred_inputs():
    x = np.arange(1990.0, 2021)
    assert Linear(3).fit(x, (x - 2005) ** 3).predict([2021]) == pytest.approx(4096, rel=1e-13)


def test_weights_are_shown_in_the_units_of_the_data():
    fit = Linear().fit(x := np.arange(10.0, 21), 2 + 3 * x)
    assert (fit.intercept, fit.coefficients["x"]) == pytest.approx((2, 3), rel=1e-15)


@pytest.mark.parametrize("offset", [273.15, 1.7e9])
def test_one_column_twice(offset):
    c = 0.7 * np.arange(30) + 0.1
    fit = Linear().fit(np.column_stack([c, c + offset]), 2 * c + (-1) ** np.arange(30))
    assert list(fit.coefficients.values()) == pytest.approx([1.99047 / 2] * 2, abs=1e-5)
    assert (codes(fit), fit.std_errors, fit.degrees_of_freedom) == (["redundant-terms"], None, 1)


@pytest.mark.parametrize("model", MODELS[1:], ids=str)
def test_a_constant_column_is_left_out(model):
    data = wave(30)
    fit = model.fit(np.column_stack([data.X, np.full(30, 0.1)]), data.y)
    assert "constant-terms" in codes(fit)
    assert not any(value for term, value in fit.coefficients.items() if "x2" in term)
    assert_allclose(fit.predict(np.column_stack([data.X, data.y])), model.fit(data).predict(data.X), atol=1e-9)


def test_a_term_that_is_zero_on_every_row_is_left_out():
    X = np.array([[1, 0], [-1, 0], [0, 1], [0, -1], [2, 0], [-2, 0], [0, 3], [0, -3]]) * 0.1 + 0.7
    fit = Linear(2, 0.1).fit(X, np.arange(8.0))
    assert fit.coefficients["x1*x2"] == 0


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("rows", [2, 6, 50])
def test_units_offsets_and_column_order_do_not_matter(model, rows):
    data = wave(rows + 20, features=2)
    X = np.column_stack([data.X, data.X[:, 0], np.arange(data.rows) % 3 == 0])
    moved = (X * [1e-9, 1e12, 3, 0.1] + [1e-7, -1e14, 273.15, 5])[:, ::-1]
    plain, other = (model.fit(table[:rows], data.y[:rows]).predict(table) for table in (X, moved))
    assert_allclose(other, plain, rtol=1e-7, atol=1e-7)


def test_without_an_intercept_the_fit_goes_through_the_origin():
    fit = Linear(3, 0.5, intercept=False).fit(wave(20, features=2))
    assert (fit.intercept, fit.predict([[0, 0]])[0]) == (0, 0)
    assert Linear(intercept=False).fit([5, 5], [9, 11]).coefficients["x"] == pytest.approx(2)


def test_splines_are_natural_cubics_with_knots_at_quantiles():
    x = wave(101).X[:, 0]
    truth = CubicSpline(np.quantile(x, np.linspace(0, 1, 6)), [0, 2, -1, 3, 1, 0], bc_type="natural")
    fit = Linear(5, basis="spline").fit(x, truth(x))
    assert_allclose(fit.predict(x), truth(x), atol=1e-12)
    assert fit.predict([3]) == pytest.approx(truth(x.max()) + truth(x.max(), 1) * (3 - x.max()))


def test_bumps_recover_a_smooth_curve():
    x = np.linspace(0, 1, 200)
    fit = Linear(9, basis="gaussian").fit(x, np.sin(6 * x))
    assert len(fit.terms) == 9
    assert_allclose(fit.predict(x), np.sin(6 * x), atol=0.1)


@pytest.mark.parametrize("basis", ["gaussian", "spline"])
def test_more_functions_than_distinct_values_stay_tame_between_them(basis):
    x = np.repeat([0.1, 0.7], 5)
    predictions = Linear(12, basis=basis, link="identity").fit(x, 1.0 * (x > 0.5)).predict(np.linspace(0.1, 0.7, 50))
    assert_allclose(predictions[[0, -1]], [0, 1], atol=1e-12)
    assert np.abs(predictions).max() < 1.5


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_one_row_predicts_its_own_target(model):
    assert_array_equal(model.fit([[1, 2]], [7]).predict([[1, 2], [5, np.nan]]), [7, 7])


def test_wild_inputs_raise_no_warning():
    assert not np.abs(Linear(30).fit(wave(8)).predict([1e100])[0]) < 1e100
    with pytest.raises(InputError, match="overflow"):
        Linear(30, textbook=True).fit([1e50, 2e50], [1, 2]).penalised  # noqa: B018


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_restored_fit_predicts_the_same_bits(model):
    data = untidy(50)
    fit = model.fit(data.take(np.arange(1, 40)))
    assert_array_equal(LinearFit.restore(fit.state(), data.features).evaluate(data.X), fit.evaluate(data.X))


@pytest.mark.parametrize(
    "damage", [{"degree": 3}, {"degree": 10**9}, {"basis": "x"}, {"intercept": 2}, {"loadings": np.full(10, np.nan)}]
)
def test_damaged_state_is_refused(damage):
    data = untidy(50)
    with pytest.raises(ValueError, match=r"linear model|degree|basis"):
        LinearFit.restore({**Linear(2).fit(data).state(), **damage}, data.features)


def test_too_many_terms_are_refused_before_they_are_built():
    assert Linear(3).term_count(numbered_features(10)) == 285
    assert Linear(interactions=False).highest_degree(numbered_features(10), 100) == 10
    with pytest.raises(InputError, match="highest degree that fits these features is 2"):
        Linear(50).check(Data(np.zeros((3, 40)), np.zeros(3)), 3)


def test_rate_and_steps_belong_to_descent():
    assert RATE not in Linear().knobs()
    assert RATE in Linear(solver="descent").knobs()
    with pytest.raises(InputError, match="--solver descent"):
        Linear(steps=3)


def test_ridge_does_not_load_the_compiler():
    script = "import sys; from engine.models.linear import Linear; Linear(2, 1).fit([1, 2, 4], [1, 0, 3]).notes"
    assert subprocess.run([sys.executable, "-c", f"{script}; sys.exit('numba' in sys.modules)"]).returncode == 0
