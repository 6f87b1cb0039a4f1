"""A scikit-learn pipeline that grows the same trees."""

from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL
from engine.models.sklearn_source import (
    OWN_CHOICES,
    TRANSFORMER,
    Call,
    Script,
    call,
    imputing,
    indicating,
    of_kind,
    side_by_side,
)
from engine.models.trees.arrays import UNLIMITED
from engine.models.trees.builder import TreeParams

ORDERED_LEVELS = f'''
class OrderedLevels(TransformerMixin, BaseEstimator):
    """Each level's rank by its mean target. An unseen level stands where the overall mean would."""

    def fit(self, X, y):
        y = pd.Series(np.asarray(y, float) - np.mean(y), X.index)
        self.means_ = [y.groupby(X[name].fillna({MISSING_LEVEL!r})).mean().sort_values(kind="stable") for name in X]
        return self

    def transform(self, X):
        columns = []
        for name, means in zip(X, self.means_):
            ranks = pd.Series(np.arange(len(means), dtype=float), means.index)
            columns.append(X[name].fillna({MISSING_LEVEL!r}).map(ranks).fillna(np.interp(0, means, ranks)))
        return np.column_stack(columns)
'''


def tree_steps(params: TreeParams, data: Data, script: Script) -> list[Call]:
    if params.depth == 0:
        return [call("sklearn.dummy.DummyRegressor")]
    if categories := of_kind(data.features, "category"):
        script.define(ORDERED_LEVELS, *TRANSFORMER)
    # scikit-learn's trees work in float32, which without scaling would merge close values far from zero.
    numbers = [*imputing(data), call("sklearn.preprocessing.StandardScaler")]
    branches = (of_kind(data.features, "number", "date", "cycle"), numbers), (categories, [call("OrderedLevels")])
    tries_all = params.features_per_split == len(data.features)
    script.comment(
        "Where two splits are equally good, it may take the other."
        if tries_all and not params.resampled
        else OWN_CHOICES
    )
    last = call(
        "sklearn.ensemble.RandomForestRegressor" if params.resampled else "sklearn.tree.DecisionTreeRegressor",
        n_estimators=params.trees if params.resampled else None,
        max_depth=None if params.depth == UNLIMITED else params.depth,
        min_samples_leaf=params.min_leaf,
        max_features=None if tries_all else params.features_per_split,
        random_state=params.seed % 2**32,
    )
    return [*side_by_side(data, *branches, indicating(data, 1)), last]
