"""Models around other models: the logarithm of the target, and weighted blends."""

import numpy as np
import pytest

import engine
from engine import Bagged, Blend, Data, InputError, Linear, LogTarget, Neighbors, Tree


def growth(rows, spread=0.7):
    rng = np.random.default_rng(rows)
    x = rng.uniform(0, 2, rows)
    return Data(x, np.exp(1 + x + spread * rng.normal(size=rows)))


def test_an_exponential_is_fitted_exactly_and_extended():
    fit = LogTarget(Linear()).fit(growth(30, spread=0))
    assert fit.predict([5]) == pytest.approx(np.exp(6))
    assert (fit.weights().intercept, fit.weights().coefficients["x"]) == pytest.approx((1, 1))


def test_smearing_gives_the_mean_rather_than_the_median():
    assert LogTarget(Linear()).fit(growth(20_000)).predict([1]) == pytest.approx(np.exp(2 + 0.7**2 / 2), rel=0.02)


def test_smearing_uses_rows_that_the_fit_never_saw():
    """One neighbour leaves no residuals on its training rows, nor on their copies in a resample."""
    data = growth(3000, spread=0.3)
    fits = [LogTarget(Neighbors(1)).fit(data), *Bagged(LogTarget(Neighbors(1)), 2).fit(data).fits]
    assert [fit.factor for fit in fits] == pytest.approx([np.exp(0.3**2)] * 3, rel=0.02)


def test_a_target_that_is_not_positive_is_refused():
    with pytest.raises(InputError, match="above 0, and y is 0 or less in 2 rows"):
        engine.evaluate(LogTarget(Linear()), Data(range(9), range(-1, 8)))


def test_a_blend_is_the_weighted_mean_and_only_its_first_model_is_turned():
    data, members = growth(80), [Linear(2), Tree(2), Linear(3)]
    blend = Blend(members, [5, 3, 2])
    expected = np.array([0.5, 0.3, 0.2]) @ [member.fit(data).evaluate(data.X) for member in members]
    np.testing.assert_allclose(blend.fit(data).evaluate(data.X), expected)
    turned = engine.evaluate(Blend([Linear(1), *members[1:]], [5, 3, 2]), data).cv_mse
    assert engine.error_curve(blend, data, "degree", [1]).cv_mse == pytest.approx([turned])


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, np.inf], ["a", "b"], 3])
def test_a_blend_needs_a_positive_weight_for_each_model(weights):
    with pytest.raises(InputError, match="weight above 0"):
        Blend([Linear(), Tree()], weights)


def test_a_few_rows_missed_a_thousandfold_do_not_inflate_every_prediction():
    x = np.random.default_rng(0).uniform(0, 12, 400)
    y = np.exp(x) * np.where(np.isin(np.arange(400), np.argsort(x)[20:23]), 3000, 1)
    assert LogTarget(Linear()).fit(Data(x, y)).evaluate(x[:, None]).mean() < 1.3 * y.mean()
