"""The split of the error against plain simulations, and against the truth."""

import numpy as np
import pytest

import engine
from engine import Bagged, Data, Forest, Linear, Neighbors, Tree
from engine.studies.bias_variance.noise import estimate_noise


def sine(x):
    return np.sin(2 * np.pi * x)


def simulated(degree, rows, repeats=3000):
    """Bias² and variance of a polynomial on the sine problem, by NumPy alone."""
    rng, grid = np.random.default_rng(1), (np.arange(200) + 0.5) / 200
    x = rng.random((repeats, rows))
    y = sine(x) + rng.normal(0, 0.3, x.shape)
    weights = np.linalg.pinv(x[..., None] ** np.arange(degree + 1)) @ y[..., None]
    fits = weights[..., 0] @ np.vander(grid, degree + 1, increasing=True).T
    return np.mean((fits.mean(axis=0) - sine(grid)) ** 2), fits.var(axis=0).mean()


def table(seed, rows=100):
    drawn = engine.problem(rows=rows, seed=seed)
    return Data(drawn.X, drawn.y)


@pytest.mark.parametrize("seed", [0, 1, 2**40])
@pytest.mark.parametrize(
    ("model", "figures"),
    [(Linear(0), (0.50, 0.25)), (Linear(1), (0.21, 1.68)), (Linear(1, 0.1, textbook=True), (0.23, 0.33))],
)
def test_the_two_point_figures(model, figures, seed):
    split = engine.bias_variance(model, engine.problem("two-points", seed=seed))
    assert (round(split.bias2, 2), round(split.variance, 2), split.noise) == (*figures, 0)


def test_a_problems_split_agrees_with_a_plain_simulation():
    split = engine.bias_variance(Linear(), engine.problem(rows=50), "degree", [0, 1, 3], repeats=3000)
    expected = np.array([simulated(degree, 50) for degree in split.values])
    np.testing.assert_allclose(np.column_stack([split.bias2, split.variance]), expected, rtol=0.08)
    assert split.noise == pytest.approx(0.09)


def test_few_repeats_do_not_pass_variance_off_as_bias():
    splits = [engine.bias_variance(Neighbors(1), engine.problem(rows=100, seed=seed), repeats=4) for seed in range(20)]
    assert np.mean([split.bias2 for split in splits]) < 0.005
    assert np.mean([split.variance for split in splits]) == pytest.approx(0.091, rel=0.08)


def test_heavy_tails_are_marked_unstable():
    split = engine.bias_variance(Linear(), engine.problem(rows=25), "degree", [0, 1, 9, 12])
    assert split.unstable.tolist() == [False, False, True, True]
    assert [note.code for note in split.notes] == ["unstable", "bias-unknown"]


@pytest.mark.parametrize(("model", "tables"), [(Linear(1), 150), (Tree(), 50), (Neighbors(5), 50)])
def test_halves_average_to_the_truth_over_many_tables(model, tables):
    splits = [engine.bias_variance(model, table(seed), repeats=5) for seed in range(tables)]
    assert {split.rows_per_fit for split in splits} == {40}
    truth = engine.bias_variance(model, engine.problem(rows=40), repeats=12 * tables)
    assert np.mean([split.variance for split in splits]) == pytest.approx(truth.variance, rel=0.12)
    assert np.mean([split.bias2_plus_noise for split in splits]) == pytest.approx(truth.bias2 + 0.09, rel=0.1)
    assert np.mean([split.noise for split in splits]) == pytest.approx(0.09, rel=0.15)


def test_noise_comes_from_repeated_inputs_even_beside_a_huge_value():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.integers(8, size=(3000, 3)), [1e30, 1e30, 1e30]])
    y = 5 * np.sin(X).sum(axis=1) + rng.normal(0, 0.5, len(X))
    assert estimate_noise(Data(X, y), 0) == pytest.approx(0.25, rel=0.08)


@pytest.mark.parametrize("copies", [1, 2])
def test_otherwise_noise_has_only_a_ceiling(copies):
    drawn = engine.problem("friedman")
    data = Data(np.tile(drawn.X, (copies, 1)), np.tile(drawn.y, copies))
    split, report = engine.bias_variance(Linear(), data), engine.evaluate(Linear(), data)
    assert (split.noise, split.bias2) == (None, None)
    assert split.noise_at_most == pytest.approx(report.cv_mse + 1.645 * report.cv_se)


@pytest.mark.parametrize(("model", "over"), [(Forest(), "trees"), (Bagged(Neighbors(1)), "bag")])
def test_an_ensembles_variance_follows_the_formula(model, over):
    sizes = np.array([2, 3, 5, 10, 20])
    split = engine.bias_variance(model, engine.problem("friedman", 40), over, sizes, repeats=40)
    formula = split.member_variance * (split.rho + (1 - split.rho) / sizes)
    assert 0.02 < split.rho < 0.6
    np.testing.assert_allclose(split.variance[:-1], formula[:-1], rtol=0.1)


def test_independent_members_divide_the_variance_and_keep_the_bias():
    sizes, (bias2, variance) = np.array([1, 4, 10]), simulated(1, 30)
    split = engine.bias_variance(Bagged(Linear(), independent=True), engine.problem(), "bag", sizes, repeats=600)
    np.testing.assert_allclose(split.variance, variance / sizes, rtol=0.12)
    np.testing.assert_allclose(split.bias2, bias2, rtol=0.02)
    assert split.rho < 0.02


def test_the_zero_one_split_sums_to_the_error_rate_of_fresh_fits():
    split = engine.bias_variance(Neighbors(3), engine.problem("two-class", 60), loss="0-1", repeats=300)
    draws = [engine.problem("two-class", 60, seed=seed) for seed in range(100)]
    votes = np.array([Neighbors(3).fit(data).predict(draws[0].test.X) > 0.5 for data in draws])
    chance = draws[0].problem.truth(draws[0].test.X)

    def error_rate(decisions):
        return np.where(decisions, 1 - chance, chance).mean()

    assert split.noise == pytest.approx(error_rate(chance > 0.5), abs=0.006)
    assert split.noise + split.bias2 == pytest.approx(error_rate(votes.mean(axis=0) > 0.5), abs=0.006)
    assert split.total == pytest.approx(error_rate(votes), abs=0.006)


def test_a_tables_zero_one_split_finds_the_majoritys_error():
    drawn = engine.problem("two-class", 2000)
    split = engine.bias_variance(Linear(), Data(drawn.X, drawn.y), loss="0-1", repeats=50)
    # A line on this many rows hardly varies, so nearly every mistake is the majority's.
    assert split.bias2_plus_noise == pytest.approx(split.cv_error_rate, abs=0.003)
    assert abs(split.variance) < 0.003
