"""Five folds and a full fit on wide, categorical, gappy and tied tables, against scikit-learn's usual pipeline."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import engine
from benchmarks.harness import Row, cpus, duration, race, timed
from benchmarks.tables import categorical, gappy, tied, wide
from engine import Linear, Neighbors
from engine.data.folds import make_folds
from engine.models.base import Model
from engine.studies.audit.checks import audit


def rows() -> Iterator[Row]:
    yield validating("Ridge, 1,000 × 3,000", Linear(lam=10), wide(1000, 3000), Ridge(10))
    squares = PolynomialFeatures(2, include_bias=False), StandardScaler(), Ridge(10)
    yield validating("Ridge at degree 2, 1,500 × 80", Linear(2, 10), wide(1500, 80), *squares)
    for count, categories, levels in ((5000, 1, 900), (50_000, 3, 300), (6000, 5, 990)):
        title = f"Least squares, {count:,} rows, {categories} × {levels} levels"
        yield validating(title, Linear(), categorical(count, categories, levels), LinearRegression())
    yield validating("Least squares, 100,000 × 30, gappy", Linear(), gappy(100_000, 30), LinearRegression())
    two_classes = categorical(50_000, 3, 300).assign(y=lambda table: 1.0 * (table["y"] > 0))
    yield validating("Logistic ridge, 50,000 rows, 3 × 300 levels", Linear(lam=10), two_classes, LogisticRegression())
    yield leaving_one_out(categorical(5000, 1, 50, lone=428))
    tables = {
        "20,000 rows, 30 × 8 levels": categorical(20_000, 30, 8),
        "20,000 × 50": wide(20_000, 50),
        "20,000 × 5": wide(20_000, 5),
        "20,000 × 12, tied": tied(20_000, 12),
    }
    for name, table in tables.items():
        yield validating(f"Neighbours, {name}", Neighbors(5), table, KNeighborsRegressor(5))


def _preparing(X: pd.DataFrame, **options: Any) -> list[Any]:
    """Only the steps that the table needs."""
    steps = [*[SimpleImputer(strategy="median", add_indicator=True)] * bool(X.isna().any().any()), StandardScaler()]
    numbers = list(X.select_dtypes("number"))
    if len(numbers) == X.shape[1]:
        return steps
    indicators = OneHotEncoder(handle_unknown="ignore")
    return [make_column_transformer((make_pipeline(*steps), numbers), remainder=indicators, **options)]


def rival_of(model: Model, X: pd.DataFrame, *steps: Any) -> tuple[Any, Any]:
    """A pipeline and its inputs, in the form that it is quickest on: sparse indicators, but dense for distances."""
    pipeline = make_pipeline(*_preparing(X, sparse_threshold=float(not isinstance(model, Neighbors))), *steps)
    return pipeline, X if X.select_dtypes("number").shape != X.shape else X.to_numpy()


def _errors(ours: float, theirs: float) -> str:
    """They can differ where the two treat unseen levels, ties, redundant terms or the penalty in their own ways."""
    if abs(ours / theirs - 1) < 1e-6:
        return f"agree to {abs(ours / theirs - 1):.0e}"
    return f"CV error {ours:.4g} against {theirs:.4g}"


def validating(title: str, model: Model, table: pd.DataFrame, *steps: Any) -> Row:
    X, y = table.drop(columns="y"), table["y"]
    data = engine.Data(X, y)
    split, (rival, inputs) = PredefinedSplit(make_folds(data).of_row), rival_of(model, X, *steps)

    def theirs() -> float:
        rival.fit(inputs, y).predict(inputs)
        if is_classifier(rival):
            return float(
                np.mean((cross_val_predict(rival, inputs, y, cv=split, method="predict_proba")[:, 1] - y) ** 2)
            )
        return float(np.mean((cross_val_predict(rival, inputs, y, cv=split) - y) ** 2))

    row = race(title, lambda: engine.evaluate(model, data).cv_mse, theirs, 1, _errors)
    with cpus(1):
        return replace(row, check=f"{row.check}; audit {duration(timed(lambda: audit(data), 0.5)[0])}")


def leaving_one_out(table: pd.DataFrame) -> Row:
    X, y = table.drop(columns="y"), table["y"]
    data, rival = engine.Data(X, y), make_pipeline(*_preparing(X, sparse_threshold=0), RidgeCV([1e-6]))
    return race(
        f"Leave-one-out, {len(y):,} rows, 428 levels seen once; RidgeCV",
        lambda: engine.evaluate(Linear(), data, cv="loo").cv_mse,
        lambda: -rival.fit(X, y)[-1].best_score_,
        1,
        _errors,
    )
