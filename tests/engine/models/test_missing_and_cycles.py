"""Being missing, and a cycle's phase, are information for every family."""

import numpy as np
import pytest

import engine
from engine import Average, Bagged, Data, Forest, Linear, Neighbors, Tree
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.storage import load_model, save

MODELS = [Linear(), Linear(3), Linear(3, 0.1, "l1"), Linear(3, basis="spline"), Tree(), Forest(20), Neighbors()]
MODELS += [Bagged(Linear(), 5), Average(Linear(), Tree())]


def telling_blanks(rows, missing=0.2):
    rng = np.random.default_rng(0)
    x, blank = rng.integers(1, 6, rows).astype(float), rng.random(rows) < missing
    return Data(np.where(blank, np.nan, x), np.where(blank, 50, 2 * x) + rng.normal(0, 0.3, rows))


def seasonal(rows=200):
    rng = np.random.default_rng(1)
    trend, phase = rng.uniform(0, 1, (2, rows))
    y = trend + 3 * np.sin(2 * np.pi * phase) - np.cos(4 * np.pi * phase)
    features = Feature("t"), Feature("season", "cycle", harmonics=2)
    return Data.encoded(np.column_stack([trend, phase]), y, features)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("data", [telling_blanks(200), seasonal()], ids=["blanks", "seasons"])
def test_every_family_learns_from_them_and_keeps_it_when_saved(model, data, tmp_path):
    report = engine.evaluate(model, data)
    assert report.cv_r2 > 0.9
    save(report.predictor, data, tmp_path / "m")
    np.testing.assert_array_equal(load_model(tmp_path / "m").predict(data.X), report.predictor.predict(data.X))


def test_an_indicator_gives_the_missing_rows_their_own_mean():
    data = telling_blanks(200)
    blank, fit = np.isnan(data.X[:, 0]), Linear().fit(data)
    assert list(fit.coefficients) == ["x", "x=missing"]
    assert fit.coefficients["x"] == pytest.approx(np.polyfit(data.X[~blank, 0], data.y[~blank], 1)[0])
    assert fit.predict([np.nan])[0] == pytest.approx(data.y[blank].mean())


def test_a_few_blanks_only_take_the_median():
    x = np.array([1, 2, 3, 4, 5, 6, 7, np.nan, np.nan])
    fit = Linear().fit(x, np.arange(9.0))
    assert list(fit.coefficients) == ["x"]
    assert fit.predict([np.nan]) == fit.predict([4])


def test_waves_are_recovered_exactly_at_any_degree():
    weights = Linear(2).fit(seasonal()).coefficients
    expected = {"t": 1, "sin1(season)": 3, "cos1(season)": 0, "sin2(season)": 0, "cos2(season)": -1, "t^2": 0}
    assert weights == pytest.approx(expected, abs=1e-9)


def test_neighbours_meet_across_the_end_of_a_cycle():
    data = Data.encoded(np.array([[0.01], [0.5], [0.8]]), np.arange(3.0), (Feature("hour", "cycle", harmonics=1),))
    assert Neighbors(1).fit(data).predict([0.99]) == [0]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(("rows", "missing"), [(60, 0.1), (20_000, 0.0003)])
def test_each_fold_decides_on_an_indicator_from_its_own_rows(model, rows, missing):
    data = telling_blanks(rows, missing)
    losses = [
        (model.fit(data.take(fold.train)).predict(data.X[fold.test]) - data.y[fold.test]) ** 2
        for fold in make_folds(data)
    ]
    assert engine.evaluate(model, data).cv_mse == pytest.approx(np.concatenate(losses).mean(), rel=1e-8)
