"""A scikit-learn script that rebuilds a model."""

import ast

from engine import work
from engine.data.dataset import Data
from engine.data.loading import Table
from engine.export.reading import reading
from engine.messages import InputError
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear
from engine.models.linear.sklearn_steps import linear_steps
from engine.models.neighbors.model import Neighbors
from engine.models.sklearn_source import (
    Call,
    Script,
    call,
    imputing,
    indicating,
    listed,
    of_kind,
    pipeline,
    side_by_side,
)
from engine.models.trees import Forest, Tree

OWN_CHOICES = "scikit-learn makes its own random choices, so its predictions are close to regtui's, not the same."


def estimator(model: Model, data: Data, script: Script, bags: tuple[Bagged, ...] = ()) -> Call:
    """Bagging goes around the last step alone, because BaggingRegressor would strip the columns of their names."""
    if isinstance(model, Bagged):
        if model.independent:
            raise InputError("--code cannot express --independent: scikit-learn has no problem to draw rows from.")
        script.comment(OWN_CHOICES)
        return estimator(model.model, data, script, (model, *bags))
    if isinstance(model, Average):
        members = (
            call("", repr(f"{member.family}{place}"), estimator(member, data, script, bags))
            for place, member in enumerate(model.models, 1)
        )
        return call("VotingRegressor", listed(members))
    *preparing, last = _steps(model, data, script)
    for bag in bags:
        last = call("BaggingRegressor", last, n_estimators=bag.bag, random_state=bag.seed % 2**32)
    return pipeline(*preparing, last)


def _steps(model: Model, data: Data, script: Script) -> list[Call]:
    if isinstance(model, Linear):
        return linear_steps(model, data, script)
    if isinstance(model, Neighbors):
        script.comment("Rows that tie for the last place share it in regtui; scikit-learn takes one of them.")
        last = call("KNeighborsRegressor", n_neighbors=model.neighbors)
    elif isinstance(model, Tree | Forest):
        script.comment(OWN_CHOICES)
        last = _trees(model, len(data.features))
    else:
        raise InputError(f"--code cannot express the {model.family} model.")
    # Trees are scaled too: scikit-learn's work in float32, which would merge close values far from zero.
    numbers = [*imputing(data), call("StandardScaler")]
    categories = [call("OneHotEncoder", handle_unknown="ignore", sparse_output=False)]
    features = data.features
    branches = (of_kind(features, "number", "date", "cycle"), numbers), (of_kind(features, "category"), categories)
    return [*side_by_side(data, *branches, indicating(data)), last]


def _trees(model: Tree | Forest, width: int) -> Call:
    if model.depth == 0:
        return call("DummyRegressor")
    tried = model.features_per_split(width)
    return call(
        "RandomForestRegressor" if isinstance(model, Forest) else "DecisionTreeRegressor",
        n_estimators=model.trees if isinstance(model, Forest) else None,
        max_depth=model.depth,
        min_samples_leaf=model.min_leaf,
        max_features=tried if tried < width else None,
        random_state=model.seed % 2**32,
    )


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
    script = Script()
    with work.session():
        model.check(data, data.rows)
        built = estimator(model, data, script).source()
    comments = "".join(f"# {comment}\n" for comment in script.comments)
    body = "\n\n".join([reading(data, table, loading), *script.definitions, f"{comments}model = {built}", FITTING])
    return f"{_imports(body)}\n\n{body}\n"


def _imports(body: str) -> str:
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    lines = []
    for start, offered in IMPORTS.items():
        if names := [name for name in offered.split() if name in used]:
            lines.append(f"{start} {', '.join(names)}" if start.startswith("from") else start)
    return "\n".join(lines)
