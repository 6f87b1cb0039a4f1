"""A scikit-learn script that rebuilds a model."""

import ast
from itertools import groupby

from engine import work
from engine.data.dataset import Data
from engine.data.loading import Table
from engine.export.reading import reading
from engine.models.base import Model
from engine.models.sklearn_source import Script

IMPORTED_IF_USED = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}
FITTING = """\
model.fit(X, y)
predictions = model.predict(X)
print("Training MSE:", mean_squared_error(y, predictions))"""


def sklearn_script(model: Model, data: Data, table: Table | None) -> str:
    script = Script(imports={"sklearn.metrics.mean_squared_error"})
    with work.session():
        model.check(data, data.rows)
        built = model.sklearn_pipeline(data, script)
    comments = "".join(f"# {comment}\n" for comment in script.comments)
    parts = reading(data, table), *script.definitions, f"{comments}model = {built.source()}", FITTING
    body = "\n\n".join(parts)
    return f"{_imports(body, {*script.imports, *built.imports()})}\n\n{body}\n"


def _imports(body: str, dotted: set[str]) -> str:
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    lines = [line for name, line in IMPORTED_IF_USED.items() if name in used]
    for module, names in groupby(sorted(name.rpartition(".") for name in dotted), lambda parts: parts[0]):
        lines.append(f"from {module} import {', '.join(name for _, _, name in names)}")
    return "\n".join(lines)
