"""Other libraries' estimators are validated as scikit-learn would validate them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import engine
from engine.data.folds import make_folds


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"city": rng.choice(list("pqrs"), 200), "area": rng.normal(size=200)})
    frame["twin"] = frame.area + rng.normal(0, 0.05, 200)
    return frame, (5 * frame.area + 3 * (frame.city == "q") + rng.normal(size=200)).to_numpy()


def assert_same_error(estimator, X, y):
    data = engine.Data(X, y)
    predicted = cross_val_predict(estimator, X, y, cv=[(fold.train, fold.test) for fold in make_folds(data)])
    assert engine.evaluate(estimator, data).cv_mse == pytest.approx(np.mean((predicted - y) ** 2))


def test_a_fitted_estimator_does_not_leak_into_its_own_folds(table):
    X, y = table[0][["area", "twin"]].to_numpy(), table[1]
    assert_same_error(RandomForestRegressor(10, warm_start=True, random_state=0).fit(X, y), X, y)


@pytest.mark.parametrize(("levels", "numbers"), [(["city"], ["area"]), ([0], [1])])
def test_a_pipeline_picks_columns_by_name_or_position(table, levels, numbers):
    columns = make_column_transformer((OneHotEncoder(), levels), ("passthrough", numbers))
    assert_same_error(make_pipeline(columns, Ridge()), *table)


def test_a_pipeline_that_imputes_sees_the_gaps(table):
    X = table[0][["area", "twin"]].copy()
    X.loc[::3, "area"] = np.nan
    assert_same_error(make_pipeline(KNNImputer(), LinearRegression()), X, table[1])


def test_an_estimator_that_needs_numbers_gets_them(table):
    data = engine.Data(*table)
    ours = engine.evaluate(engine.Linear(), data).cv_mse
    assert engine.evaluate(LinearRegression(), data).cv_mse == pytest.approx(ours)


def test_no_simplest_value_is_named_for_an_unknown_parameter(table):
    data = engine.Data(*table)
    curve = engine.error_curve(make_pipeline(Ridge()), data, over="ridge__alpha", values=[0.01, 1, 100])
    assert curve.best in (0.01, 1)
    assert curve.best_1se is None
