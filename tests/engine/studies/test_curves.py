"""Error curves against scikit-learn pipelines that are refitted to each fold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import engine
from engine import Data, Forest, Linear, Neighbors, Tree
from engine.data.folds import make_folds
from engine.studies.sweeps import Case

ROWS = 43
RNG = np.random.default_rng(0)
X = RNG.normal([5, -2], [2, 0.5], (ROWS, 2))
Y = np.sin(X[:, 0]) + X[:, 1] ** 2 + RNG.normal(0, 0.3, ROWS)
GROUPS, TIMES = RNG.integers(9, size=ROWS), RNG.integers(20, size=ROWS)
SCHEMES = {
    "folds": (Data(X, Y), 4),
    "leave-one-out": (Data(X[:15], Y[:15]), "loo"),
    "holdout": (Data(X, Y), 0.3),
    "groups": (Data(X, Y, groups=GROUPS), 4),
    "time": (Data(X, Y, times=TIMES), 3),
}


def polynomial(degree, solver):
    return make_pipeline(StandardScaler(), PolynomialFeatures(degree), StandardScaler(), solver)


def elastic(share):
    return lambda lam, rows: polynomial(2, ElasticNet(lam / rows, l1_ratio=share, tol=1e-13, max_iter=10**6))


SWEEPS = {
    "degree": (Linear(), "degree", [0, 1, 2], lambda degree, _: polynomial(degree, LinearRegression())),
    "ridge": (Linear(3), "lambda", [0.01, 1, 10], lambda lam, _: polynomial(3, Ridge(lam))),
    "lasso": (Linear(2, penalty="l1"), "lambda", [0.1, 1, 10], elastic(1)),
    "mix": (Linear(2, penalty=0.4), "lambda", [0.1, 1, 10], elastic(0.4)),
    "knn": (
        Neighbors(), "neighbors", [1, 3, 6], lambda k, _: make_pipeline(StandardScaler(), KNeighborsRegressor(k))
    ),
}  # fmt: skip


def squared_errors(make, value, data, train, test):
    fit = make(value, len(train)).fit(data.X[train], data.y[train])
    return (fit.predict(data.X[test]) - data.y[test]) ** 2


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("sweep", SWEEPS)
def test_a_curve_equals_refitting(scheme, sweep):
    (data, cv), (model, over, values, make) = SCHEMES[scheme], SWEEPS[sweep]
    curve, folds, everything = (
        engine.error_curve(model, data, over, values, cv=cv),
        make_folds(data, cv),
        range(data.rows),
    )
    errors = [[squared_errors(make, value, data, fold.train, fold.test) for fold in folds] for value in values]
    pooled = np.array([np.concatenate(each).mean() for each in errors])
    # A holdout set this small is sliced into single rows.
    parts = np.array([[fold.mean() for fold in each] if len(folds) > 1 else each[0] for each in errors])
    se = parts.std(axis=1, ddof=1) / np.sqrt(parts.shape[1])
    train = [squared_errors(make, value, data, everything, everything).mean() for value in values]
    np.testing.assert_allclose([curve.cv_mse, curve.cv_se, curve.train_mse], [pooled, se, train], 1e-6, 1e-12)
    within = np.array(values)[pooled <= pooled.min() + se[pooled.argmin()]]
    assert curve.best == values[pooled.argmin()]
    assert curve.best_1se == (within.min() if over == "degree" else within.max())


def test_folds_keep_groups_whole_and_time_in_order():
    grouped, timed = make_folds(*SCHEMES["groups"]), make_folds(*SCHEMES["time"])
    assert sorted(np.concatenate([fold.test for fold in grouped])) == list(range(ROWS))
    assert all(set(GROUPS[fold.train]).isdisjoint(GROUPS[fold.test]) for fold in grouped)
    assert all(set(fold.train) == set(np.flatnonzero(TIMES[fold.test].min() > TIMES)) for fold in timed)
    assert [len(set(GROUPS[fold.test])) for fold in make_folds(SCHEMES["groups"][0], 9)] == [1] * 9


def test_a_tables_learning_curve_trains_on_nested_parts_of_each_fold():
    data, sizes, make = Data(X, Y), [20, 30, ROWS], SWEEPS["degree"][3]
    curve, earlier = engine.error_curve(Linear(), data, "rows", sizes), [[]] * 5
    for size, found in zip(sizes, curve.cv_mse, strict=True):
        errors = []
        for place, fold in enumerate(make_folds(data)):
            used = Case((), data, size / ROWS).thinned(fold.train, 0)
            assert set(earlier[place]) < set(used) <= set(fold.train)
            assert len(used) == pytest.approx(0.8 * size, abs=1)
            errors.extend(squared_errors(make, 1, data, used, fold.test))
            earlier[place] = used
        assert found == pytest.approx(np.mean(errors))


def test_a_problems_learning_curve_draws_that_many_rows():
    curve = engine.error_curve(Linear(3), engine.problem(seed=4), "rows", [10, 80])
    for size, cv, test in zip(curve.values, curve.cv_mse, curve.test_mse, strict=True):
        data = engine.problem(rows=size, seed=4)
        predictions = np.polyval(np.polyfit(data.X[:, 0], data.y, 3), data.test.X[:, 0])
        assert test == pytest.approx(np.mean((predictions - data.test.y) ** 2))
        assert cv == pytest.approx(engine.evaluate(Linear(3), data).cv_mse)


def test_an_outside_model_sweeps_its_own_parameter_and_is_left_unfitted():
    outside, lams = polynomial(3, Ridge()), [0.01, 1, 100]
    for data in (Data(X, Y), engine.problem()):
        theirs = engine.error_curve(outside, data, "ridge__alpha", lams)
        np.testing.assert_allclose(theirs.cv_mse, engine.error_curve(Linear(3), data, "lambda", lams).cv_mse)
        theirs = engine.bias_variance(outside, data, "ridge__alpha", lams, repeats=5)
        ours = engine.bias_variance(Linear(3), data, "lambda", lams, repeats=5)
        np.testing.assert_allclose([theirs.variance, theirs.total], [ours.variance, ours.total])
    assert not hasattr(outside[-1], "coef_")


def test_zero_one_loss_thresholds_a_regression_on_the_indicator():
    data = Data(X, np.where(np.median(Y) < Y, 7, 3))
    wrong = [
        (LinearRegression().fit(X[fold.train], data.y[fold.train]).predict(X[fold.test]) > 5) != (data.y[fold.test] > 5)
        for fold in make_folds(data)
    ]
    assert engine.evaluate(Linear(), data, loss="0-1").cv_error_rate == pytest.approx(np.concatenate(wrong).mean())


def test_a_best_value_on_the_edge_is_noted():
    def codes(values):
        return [note.code for note in engine.error_curve(Linear(), engine.problem(), "degree", values).notes]

    assert (codes([0, 1, 3]), codes([0, 3, 20])) == (["best-on-edge"], [])


@pytest.mark.parametrize("drifts", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_drift_is_noted_but_a_steep_learning_curve_is_not(drifts, seed):
    rows = engine.problem("friedman", 300, seed=seed)
    frame = pd.DataFrame(rows.X[:, :5]).assign(day=pd.date_range("2020-01-01", periods=300))
    report = engine.evaluate(Forest(30, max_features=4), Data(frame, rows.y + drifts * np.linspace(0, 40, 300)))
    assert report.forward_mse > 1.15 * report.cv_mse
    assert ("time-drift" in [note.code for note in report.notes]) == drifts


def test_without_a_date_there_is_no_forward_error():
    assert engine.evaluate(Tree(), Data(X, Y)).forward_mse is None


def test_autos_published_leave_one_out_errors(shared):
    data = engine.load(shared / "reference/tables/Auto.csv", target="mpg", features="horsepower")
    curve = engine.error_curve(Linear(), data, "degree", range(1, 11), cv="loo")
    assert curve.cv_mse.round(2).tolist() == [24.23, 19.25, 19.33, 19.42, 19.03, 18.98, 18.83, 18.96, 19.07, 19.49]
