"""One round of boosting, laid open, and the bagging that it is compared with."""

import math
from dataclasses import dataclass

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.models.boosting.model import Boost, usual_leaves
from engine.models.trees import Forest
from engine.studies.inspection.slices import along
from engine.studies.results import Result


@dataclass(frozen=True, eq=False, kw_only=True)
class Round(Result):
    number: int
    feature_values: Floats
    """Of some training rows, as are the next two."""
    residuals: Floats
    """What the earlier rounds left."""
    tree_at_rows: Floats
    """What this round's tree makes of that, before the rate shrinks it."""
    x: Floats
    tree: Floats
    """The same, along the feature."""
    reach: float
    """The size of the largest residual before any round."""


def last_round(model: Boost, data: Data, feature: int, most_rows: int) -> Round:
    """For the log loss all is in probabilities, whose residuals are that loss's gradients."""
    fit, shown, (x, X) = model.train(data), data.some(most_rows), along(data, feature)
    start, before, after = fit.staged(np.vstack([shown.X, X]), [0, fit.rounds - 1, fit.rounds])
    tree_at_rows, tree = np.split((after - before) / model.rate, [shown.rows])
    return Round(
        number=fit.rounds,
        feature_values=shown.X[:, feature],
        residuals=shown.y - before[: shown.rows],
        tree_at_rows=tree_at_rows,
        x=x,
        tree=tree,
        reach=float(np.abs(shown.y - start[0]).max()),
    )


def bagged_alike(model: Boost, rows: int, trees: int) -> Forest:
    """Trees of about the same size, averaged instead of added."""
    depth = min(math.ceil(math.log2(model.leaves or usual_leaves(rows))), model.depth or limits.LEAVES)
    return Forest(min(trees, limits.TREES), depth, model.min_leaf, "all", model.seed)
