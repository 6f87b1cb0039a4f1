"""Designs with many terms, which are solved without a triangular factor."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.messages import InputError
from engine.metrics import MSE
from engine.models.linear import Linear, lasso, terms
from engine.models.linear.factoring import sparse_factor
from engine.models.linear.fit import LinearFit
from engine.models.linear.iterative_fit import IterativeFit
from engine.models.linear.lasso_guesses import by_interior_point
from engine.models.linear.losses import LogLoss
from engine.models.linear.newton_terms import minimised
from engine.models.linear.regularization_path import weight_path
from engine.models.linear.shortcuts import ShortcutFit, terms_of
from tests.engine.models.linear_oracles import by_scikit_learn, optimality_gap, wave
from tests.engine.models.test_linear_sweeps import one_by_one, scored


def levelled(rows, *levels, missing=0.0, seed=0):
    """Two numbers, and categories with these numbers of levels."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(50, 5, (rows, 2)), *(random.integers(count, size=rows) for count in levels)])
    y = np.sin(X).sum(axis=1) + 0.1 * X[:, 0] + random.normal(size=rows)
    X[random.uniform(size=X.shape) < missing] = np.nan
    categories = (Feature(f"c{place}", "category", tuple(map(str, range(count)))) for place, count in enumerate(levels))
    return Data.encoded(X, y, (Feature("a"), Feature("b"), *categories))


def nested(rows):
    data = levelled(rows, 240, 24)
    data.X[:, 3] = data.X[:, 2] // 10
    return data


def with_constant(data):
    data.X[:, 1] = 0.1
    return data


def with_sum(data):
    data.X[:, 2] = data.X[:, 0] - 2 * data.X[:, 1]
    return data


def with_switch(data):
    data.X[:, 0] = data.X[:, 0] > 52
    return data.changed(y=data.y + data.X[:, 0])


TABLES = {
    "a square that is a copy": (2, with_switch(levelled(900, 250))),
    "a sum of two others": (1, with_sum(wave(400, features=210))),
    "many small categories": (1, levelled(500, *[6] * 42, missing=0.02)),
    "repeated rows": (1, wave(40, features=220).take(np.arange(70) % 40)),
    "one category": (1, levelled(900, 250)),
    "gaps": (2, levelled(900, 150, 3, 120, missing=0.05)),
    "nested": (1, nested(900)),
    "more levels than rows": (1, with_constant(levelled(200, 150, 150, 150))),
    "wide": (1, with_constant(wave(60, features=220))),
    "wide products": (2, wave(80, features=20)),
    "a few more rows than terms": (1, with_constant(wave(400, features=210))),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("lam", "penalty"), [(0, 0), (3, 0), (20, 1), (20, 0.5)])
def test_a_shortcut_reports_what_the_factor_does(name, lam, penalty):
    degree, data = TABLES[name]
    model, new = Linear(degree, lam, penalty), data.X[::7]
    data = data.take(np.arange(data.rows // 10, data.rows))
    quick, factored = model.train(data), LinearFit(model, model.system(data), data)
    assert isinstance(quick, ShortcutFit)
    assert_allclose(quick.evaluate(data.X), factored.evaluate(data.X), atol=1e-8)
    assert quick.notes == factored.notes or quick.notes[0].message.startswith(
        "Some terms repeat what others say: a, a^2."
    )
    if penalty == 1 and name in ("a sum of two others", "nested", "more levels than rows"):
        return  # Many sets of weights are equally good.
    assert_allclose(quick.evaluate(new), factored.evaluate(new), atol=1e-8)
    assert_allclose(quick.penalised, factored.penalised, atol=1e-9)
    assert quick.intercept == pytest.approx(factored.intercept, rel=1e-7)
    assert quick.coefficients == pytest.approx(factored.coefficients, abs=1e-7)
    assert (quick.std_errors or {}) == pytest.approx(factored.std_errors or {}, rel=1e-8)
    assert quick.degrees_of_freedom == pytest.approx(factored.degrees_of_freedom)


@pytest.mark.parametrize("name", ["one category", "nested", "wide", "a sum of two others"])
@pytest.mark.parametrize(("loss", "lam", "penalty"), [("log", 0, 0), ("log", 3, 0), ("log", 5, 0.9), ("huber", 300, 0)])
def test_other_losses_reach_the_same_optimum(name, lam, penalty, loss):
    data, model = TABLES[name][1], Linear(1, lam, penalty, robust=loss == "huber")
    if loss == "log":
        data, model = data.changed(y=1 / (1 + np.exp(data.y.mean() - data.y))), replace(model, link="logit")
    quick, factored = model.train(data), IterativeFit(model, data)
    assert isinstance(quick, ShortcutFit)
    assert_allclose(quick.evaluate(data.X), factored.evaluate(data.X), atol=1e-9 if loss == "log" else 1e-6)
    assert quick.notes == factored.notes
    if loss == "log":
        assert_allclose(quick.penalised, factored.penalised, atol=1e-9)
        assert (quick.std_errors or {}) == pytest.approx(factored.std_errors or {}, rel=1e-7)


def test_a_level_with_one_class_is_found_separable():
    data = levelled(500, 205)
    data = data.changed(y=1.0 * (data.y > data.y.mean()), classes=("no", "yes"))
    quick, factored = Linear().train(data), IterativeFit(Linear(), data)
    assert isinstance(quick, ShortcutFit)
    assert [note.code for note in quick.notes] == ["separable"]
    assert_allclose(quick.evaluate(data.X), factored.evaluate(data.X), atol=1e-7)


@pytest.mark.parametrize("gap", [0, 1e-8, 1])
def test_counting_levels_gives_the_factor_of_the_columns(gap):
    data, weights = nested(900), np.linspace(0.1, 2, 900)
    data.X[:, 1] = data.X[:, 0] + gap * np.cos(np.arange(900))
    data.X[::50, 2:] = np.nan
    basis = Linear().learned_basis(data)
    factor, columns = sparse_factor(basis, data.X, data.y, weights), basis.expand(data.X[None], data.y)[0]
    if 0 < gap < 1:
        assert factor is None
    else:
        assert_allclose(factor.T @ factor, columns * weights @ columns.T, atol=1e-9)
        assert np.linalg.matrix_rank(factor) == np.linalg.matrix_rank(columns)


def test_errors_equal_a_pipeline_on_dense_indicators():
    data, models = levelled(1000, 220, 4, missing=0.03), [Linear(1, 1e-3), Linear(2, 2)]
    folds = make_folds(data, 2)
    assert_allclose(scored(models, data, folds), one_by_one(models, data, folds, predict=by_scikit_learn), rtol=1e-7)


@pytest.mark.parametrize("name", ["gaps", "wide products"])
def test_a_sweep_equals_its_fits(name):
    data = TABLES[name][1]
    models = [Linear(0), Linear(2), *(Linear(degree, 2.0**power) for degree in (1, 2) for power in range(13))]
    models += [Linear(2, 9, "l1"), Linear(2, 1, basis="spline")]
    folds = make_folds(data, 2)
    assert_allclose(scored(models, data, folds), one_by_one(models, data, folds), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("data", [levelled(900, 250), wave(400, features=210)])
def test_nearly_equal_numbers_are_left_to_the_factor(data):
    data.X[:, 1] = data.X[:, 0] * (1 + 1e-8 * np.cos(np.arange(data.rows)))
    fit = Linear().train(data)
    assert isinstance(fit, LinearFit)
    assert_allclose(fit.evaluate(data.X), by_scikit_learn(Linear(), data, data.X), atol=1e-4)


def test_a_constant_target_has_no_weights():
    data = levelled(500, 250).changed(y=np.full(500, 0.1))
    for model in (Linear(), Linear(1, 1, "l1")):
        assert not model.train(data).penalised.any()


@pytest.mark.parametrize("lam", [0, 3])
@pytest.mark.parametrize("levels", [(20,), (260, 260)])
def test_leaving_out_a_level_seen_once_equals_refitting(lam, levels):
    data = levelled(520, *levels)
    data.X[:, 2:] = 1 + data.X[:, 2:] % 9
    data.X[:6, 2], data.X[4:8, -1] = [0, 11, 12, 13, 14, 15], [16, 17, 18, 19]
    models, folds = [Linear(1, lam), Linear(2, lam)], make_folds(data, "loo")
    # With a penalty, a refit also standardises afresh.
    tolerance = 2e-3 if lam else 1e-8
    assert_allclose(scored(models, data, folds)[:11], one_by_one(models, data, folds[:10]), tolerance, tolerance)


def test_leaving_one_out_of_a_wide_table_takes_the_smallest_weights():
    data = wave(505, features=700)
    Z = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    others, t = Z[1:] - Z[1:].mean(axis=0), data.y[1:]
    expected = (Z[0] - Z[1:].mean(axis=0)) @ np.linalg.lstsq(others, t - t.mean(), rcond=1e-10)[0] + t.mean()
    _, first, *_ = Linear.score_sweep([Linear()], data, make_folds(data, "loo"), MSE)
    assert first.folds[0, 0] == pytest.approx((expected - data.y[0]) ** 2, rel=1e-8)


@pytest.mark.parametrize("model", [Linear(), Linear(2), Linear(basis="random")])
def test_too_many_levels_are_refused_with_the_columns_to_drop(model):
    with pytest.raises(InputError, match=r"'c5' \(949\).*--drop c5, or use --model boost"):
        model.fit(levelled(50, 900, 900, 900, 900, 900, 950))


def correlated(rows, features):
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, features)) + random.normal(size=(rows, 3)) @ random.normal(size=(3, features))
    return Data(X, X[:, :8].sum(axis=1) + random.normal(size=rows))


@pytest.fixture
def all_lassos_are_large(monkeypatch):
    for module in (lasso, terms):
        monkeypatch.setattr(module, "LARGE", 20)


@pytest.mark.usefixtures("all_lassos_are_large")
@pytest.mark.parametrize("penalty", [1, 0.5])
@pytest.mark.parametrize("lams", [[1e4], [10], [1e-3], [100, 90, 10, 9, 1e-2, 1e-3]])
@pytest.mark.parametrize(
    "data",
    [
        correlated(90, 300),
        correlated(400, 210),
        correlated(210, 210),
        correlated(300, 40),
        correlated(150, 210).take(np.arange(300) % 150),
        with_sum(wave(60, features=220)),
    ],
)
def test_a_lasso_that_starts_from_a_guess_ends_at_the_optimum(data, lams, penalty):
    for lam, weights in zip(lams, weight_path(Linear(penalty=penalty), data, lams).weights, strict=True):
        assert optimality_gap(Linear(1, lam, penalty), data, weights) < 1e-7


@pytest.mark.usefixtures("all_lassos_are_large")
def test_each_newton_step_of_a_large_lasso_starts_from_the_last():
    data = correlated(90, 300)
    data = Data(data.X, data.y > 0)
    fit, Z = Linear(1, 0.5, "l1").fit(data), (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    slopes, is_used = (data.y - fit.predict(data.X)) @ Z, fit.penalised != 0
    assert_allclose(slopes[is_used], 0.5 * np.sign(fit.penalised[is_used]), atol=1e-7)
    assert np.abs(slopes).max() < 0.5 + 1e-7


@pytest.mark.parametrize(("l1", "l2"), [(1e-2, 0), (1e-2, 1e-2), (3, 0)])
def test_the_interior_point_guess_has_nearly_the_right_terms(l1, l2):
    data = correlated(200, 500)
    Z, model = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0), Linear(1, l1 + l2, l1 / (l1 + l2))
    guess = by_interior_point(Z.T.copy(), data.y - data.y.mean(), l1, l2)
    assert np.count_nonzero(np.sign(guess) != np.sign(model.fit(data).penalised)) <= 5


@pytest.mark.parametrize("steps", [0, 5, 10_000])
def test_a_wide_logistic_fit_is_the_same_whether_or_not_its_terms_are_rotated(steps):
    data = correlated(90, 300)
    data = Data(data.X, data.y > 0)
    large = terms_of(Linear().design_for(data), data, np.zeros(300, bool))
    large.rotation_steps = steps
    ((point, _),) = minimised(large, LogLoss(data.y), np.array([2.0]), 0)
    Z = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    expected = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12).fit(Z, data.y)
    assert_allclose(point, np.append(expected.intercept_, expected.coef_), atol=1e-8)


@pytest.mark.parametrize("lams", [[1e-6], [1e-3, 1e-6, 9e-7]])
def test_a_guess_changes_nothing_where_the_ridge_part_is_too_faint_for_cholesky(lams, monkeypatch):
    data = correlated(90, 300)
    expected = weight_path(Linear(penalty=0.5), data, lams).weights
    monkeypatch.setattr(lasso, "LARGE", 20)
    assert_allclose(weight_path(Linear(penalty=0.5), data, lams).weights, expected, atol=1e-6)
