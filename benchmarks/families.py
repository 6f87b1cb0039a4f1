"""One fit and its predictions, for each kind of model on each shape of table, against its usual rival."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import ElasticNet, HuberRegressor, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks import tables
from benchmarks.harness import Row, race
from benchmarks.shapes import rival_of
from engine import Bagged, Boost, Data, Linear, Neighbors, Tree
from engine.arrays import Floats
from engine.models.base import Model

TABLES = {
    "200 × 3,000": lambda: tables.wide(200, 3_000),
    "2,000 × 3,000": lambda: tables.wide(2_000, 3_000),
    "100,000 × 30, gappy": lambda: tables.gappy(100_000, 30),
    "100,000 × 12, tied": lambda: tables.tied(100_000, 12),
    "50,000 rows, 3 × 300 levels": lambda: tables.categorical(50_000, 3, 300),
}


def _pairs(rows: int) -> dict[str, tuple[Model, BaseEstimator]]:
    """scikit-learn's L1 penalties are for each row."""
    booster = LGBMRegressor(num_leaves=12, learning_rate=0.05, n_jobs=1, verbose=-1)
    return {
        "Least squares": (Linear(), LinearRegression()),
        "Lasso": (Linear(1, 0.03 * rows, "l1"), Lasso(0.03)),
        "Lasso, faint penalty": (Linear(1, 0.001 * rows, "l1"), Lasso(0.001)),
        "Elastic net": (Linear(1, 0.03 * rows, 0.5), ElasticNet(0.03)),
        "Logistic ridge": (Linear(lam=10), LogisticRegression(C=0.1)),
        "Huber ridge": (Linear(lam=1, robust=True), HuberRegressor(alpha=1)),
        "Bag of 10 ridges": (Bagged(Linear(lam=1), 10), BaggingRegressor(Ridge(), 10)),
        "Tree": (Tree(), DecisionTreeRegressor()),
        "Neighbours": (Neighbors(), KNeighborsRegressor()),
        "Boosting": (Boost(100, leaves=12, min_leaf=20), booster),
    }


def _race(title: str, model: Model, estimator: BaseEstimator, table: pd.DataFrame, rows: int) -> Row:
    """The first `rows` train, and the rest are predicted."""
    X, y = table.drop(columns="y"), table["y"].to_numpy()
    y = 1.0 * (y > 0) if is_classifier(estimator) else y
    data = Data(X, y)
    training, queries = data.take(np.arange(rows)), data.X[rows:]
    rival, inputs = rival_of(model, X, estimator)

    def theirs() -> Floats:
        with warnings.catch_warnings(action="ignore"):  # Its solvers often stop short, and say so.
            rival.fit(inputs[:rows], y[:rows])
            return rival.predict_proba(inputs[rows:])[:, 1] if is_classifier(rival) else rival.predict(inputs[rows:])

    def errors(*both: Floats) -> str:
        return "test error {:.3g} against {:.3g}".format(*(np.mean((each - y[rows:]) ** 2) for each in both))

    return race(title, lambda: model.fit(training).evaluate(queries), theirs, 1, errors)


def rows() -> Iterator[Row]:
    for shape, make in TABLES.items():
        training_rows = len(table := make()) * 4 // 5
        for name, (model, estimator) in _pairs(training_rows).items():
            yield _race(f"{name}, {shape}", model, estimator, table, training_rows)
