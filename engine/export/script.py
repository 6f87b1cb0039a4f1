"""A scikit-learn script that rebuilds a model."""

import ast

from engine import work
from engine.data.dataset import Data
from engine.data.loading import Table
from engine.export.estimators import estimator
from engine.export.reading import reading
from engine.models.base import Model
from engine.models.sklearn_source import Listing

IMPORTS = {
    "import numpy as np": "np",
    "import pandas as pd": "pd",
    "from scipy.interpolate import": "CubicSpline",
    "from sklearn.base import": "BaseEstimator TransformerMixin",
    "from sklearn.compose import": "make_column_transformer",
    "from sklearn.dummy import": "DummyRegressor",
    "from sklearn.ensemble import": "BaggingRegressor RandomForestRegressor VotingRegressor",
    "from sklearn.impute import": "MissingIndicator SimpleImputer",
    "from sklearn.linear_model import": "ElasticNet Lasso LinearRegression Ridge",
    "from sklearn.metrics import": "mean_squared_error",
    "from sklearn.neighbors import": "KNeighborsRegressor",
    "from sklearn.pipeline import": "make_pipeline",
    "from sklearn.preprocessing import": (
        "FunctionTransformer MaxAbsScaler OneHotEncoder PolynomialFeatures StandardScaler"
    ),
    "from sklearn.tree import": "DecisionTreeRegressor",
    "import engine": "engine",
    "from engine.data.frames import": "to_frame",
}
"""The start of each import, and the names that call for it."""
FITTING = """\
model.fit(X, y)
predictions = model.predict(X)
print("Training MSE:", mean_squared_error(y, predictions))"""


def sklearn_script(model: Model, data: Data, table: Table | None, loading: str) -> str:
    """`loading` is the source of an expression that gives this same data. It serves only where pandas cannot."""
    listing = Listing()
    with work.session():
        model.check(data, data.rows)
        built = estimator(model, data, listing).source()
    comments = "".join(f"# {comment}\n" for comment in listing.comments)
    body = "\n\n".join([reading(data, table, loading), *listing.definitions, f"{comments}model = {built}", FITTING])
    return f"{_imports(body)}\n\n{body}\n"


def _imports(body: str) -> str:
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    lines = []
    for start, offered in IMPORTS.items():
        if names := [name for name in offered.split() if name in used]:
            lines.append(f"{start} {', '.join(names)}" if start.startswith("from") else start)
    return "\n".join(lines)
