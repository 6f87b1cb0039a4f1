"""The steps of a pipeline that treat numbers and categories apart."""

from collections.abc import Sequence

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.missing import FEWEST_FOR_INDICATOR, indicated_columns
from engine.models.sklearn_source import Call, Listing, call, listed, pipeline
from engine.script import definitions


def imputing(data: Data) -> list[Call]:
    """Always where a number is missing. Other data gets no such step, which keeps its script short."""
    numbers = [feature.kind != "category" for feature in data.features]
    if not np.isnan(data.X)[:, numbers].any():
        return []
    return [call("SimpleImputer", strategy="median", keep_empty_features=True)]


Branch = tuple[Sequence[Feature], list[Call]]
"""Some features, and the steps that they go through."""


def of_kind(features: Sequence[Feature], *kinds: str) -> list[Feature]:
    return [feature for feature in features if feature.kind in kinds]


def indicating(data: Data, fewest: int = FEWEST_FOR_INDICATOR) -> Branch:
    gappy = [data.features[place] for place in indicated_columns(data.X, data.features, fewest)]
    return gappy, [call("MissingIndicator", features="all")]


def side_by_side(data: Data, *branches: Branch) -> list[Call]:
    """Steps that take each branch's features through its own steps, and leave out the rest."""
    used = [(features, steps) for features, steps in branches if features]
    if len(used) == 1 and len(used[0][0]) == len(data.features):
        return used[0][1]
    parts = (
        call("", pipeline(*steps) if steps else repr("passthrough"), listed(repr(feature.name) for feature in features))
        for features, steps in used
    )
    return [call("make_column_transformer", *parts)]


def waving(cycle: Feature, harmonics: int, listing: Listing) -> Branch:
    listing.define(definitions.WAVES)
    return [cycle], [call("FunctionTransformer", "waves", kw_args={"harmonics": harmonics})]
