"""The steps of a pipeline that treat numbers and categories apart."""

from collections.abc import Sequence

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.script.source import Call, call, listed, pipeline


def imputing(data: Data) -> list[Call]:
    """Always where a number is missing. Other data gets no such step, which keeps its script short."""
    numbers = [feature.kind != "category" for feature in data.features]
    if not np.isnan(data.X)[:, numbers].any():
        return []
    return [call("SimpleImputer", strategy="median", keep_empty_features=True)]


def by_kind(data: Data, used: Sequence[Feature], numbers: list[Call], categories: list[Call]) -> list[Call]:
    """Steps that take the used features through those for their kind, and leave out the rest."""
    numeric = [feature for feature in used if feature.kind != "category"]
    if len(numeric) == len(data.features):
        return numbers
    branches = (
        call("", pipeline(*steps) if steps else repr("passthrough"), listed(repr(feature.name) for feature in features))
        for steps, features in ((numbers, numeric), (categories, [each for each in used if each.kind == "category"]))
        if features
    )
    return [call("make_column_transformer", *branches)]
