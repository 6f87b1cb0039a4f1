"""Random features, against the kernel that they approximate."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import engine
from engine import Data, InputError, Linear, limits
from engine.models.linear.refitting import full_fit


def random(terms, **rest):
    return Linear(basis="random", terms=terms, **rest)


def test_with_a_penalty_and_many_terms_it_is_kernel_ridge():
    data = engine.problem("friedman", 150)
    inputs = (np.vstack([data.X, data.test.X[:100]]) - data.X.mean(axis=0)) / data.X.std(axis=0)
    kernel = rbf_kernel(inputs, inputs[:150], gamma=1 / (2 * inputs.shape[1] * 0.8**2))
    bordered = np.block([[kernel[:150] + 0.3 * np.eye(150), np.ones((150, 1))], [np.ones(150), 0]])
    *dual, intercept = np.linalg.solve(bordered, [*data.y, 0])
    exact = kernel[150:] @ dual + intercept
    few, many = (random(terms, lam=0.3, width=0.8).fit(data).predict(data.test.X[:100]) for terms in (50, 5000))
    assert np.std(many - exact) < 0.1 * exact.std() < np.std(few - exact) / 3


@pytest.mark.parametrize("terms", [20, 300])
def test_the_gram_matrix_gives_what_the_factor_does(terms):
    data, model = engine.problem("friedman", 100), random(terms, lam=0.01)
    quick, full = model.fit(data), full_fit(model, data)
    assert quick.coefficients == pytest.approx(full.coefficients, abs=1e-8)
    lams = np.geomspace(1e-3, 10, 15)
    apart = [engine.evaluate(replace(model, lam=lam), data).cv_mse for lam in lams]
    np.testing.assert_allclose(engine.error_curve(model, data, "lambda", lams).cv_mse, apart, rtol=1e-8)


def test_the_first_terms_are_the_same_whatever_the_total():
    data = engine.sample("penguins")

    def first(model):
        return model.learned_basis(data).expand(data.X[None])[0, 1:8] * np.sqrt(model.terms)

    np.testing.assert_allclose(first(random(7)), first(random(90)), atol=1e-12)
    assert not np.allclose(first(random(7)), first(random(7, seed=1)))


def test_without_a_penalty_the_error_peaks_where_the_terms_match_the_rows():
    split = engine.bias_variance(random(5), engine.problem("friedman", 40), "terms", [10, 39, 1000], repeats=20)
    few, matched, many = split.total
    assert many < few < matched / 10


def test_constant_inputs_and_far_rows_give_finite_predictions():
    fit = random(30, lam=0.1).fit(Data([[i, 0.1] for i in range(20)], np.arange(20) % 3))
    assert np.isfinite(fit.predict([[1e99, 5], [np.nan, np.nan]])).all()
    assert fit.predict([[3, 0.1]]) == fit.predict([[3, 7]])


def test_its_knobs_are_limited_and_belong_to_it():
    for keywords in ({"basis": "random", "terms": limits.TERMS + 1}, {"terms": 5}, {"basis": "random", "degree": 2}):
        with pytest.raises(InputError, match=r"limit is|applies only"):
            Linear(**keywords)
