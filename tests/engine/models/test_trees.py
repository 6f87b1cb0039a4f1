"""Trees against independent answers: scikit-learn, brute force, and cases whose answer is plain."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.sampling import problem
from engine.messages import InputError
from engine.models.trees import Forest, Tree
from engine.models.trees.builder import TreeBuilder


def smooth(rows, width, seed=0):
    """scikit-learn rounds X to float32, so these values survive that."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, width)).astype(np.float32).astype(np.float64)
    return X, np.sin(5 * X[:, 0]) + X[:, -1] ** 2 + 0.2 * rng.normal(size=rows)


def tied(rows, seed):
    """Features with few, some and many values, on both sides of the number that fit in bins."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(values, size=rows) for values in (2, 7, 64, 65, 150)]).astype(float)
    return X, X[:, 0] + np.sin(X[:, 2] / 9) + np.cos(X[:, 4] / 20) + rng.normal(size=rows)


def squared_error(y, weights):
    return weights @ (y - np.average(y, weights=weights)) ** 2


def least_error(X, y, weights, min_leaf):
    sides = (column <= value for column in X.T for value in np.unique(column))
    allowed = (left for left in sides if min(left.sum(), (~left).sum()) >= min_leaf)
    errors = (sum(squared_error(y[side], weights[side]) for side in (left, ~left)) for left in allowed)
    return min(errors, default=None)


@pytest.mark.parametrize(("depth", "min_leaf"), [(1, 1), (4, 1), (None, 12), (6, 70)])
def test_a_tree_is_scikit_learns(depth, min_leaf):
    (X, y), (queries, _) = smooth(1500, 4), smooth(500, 4, seed=1)
    ours = Tree(depth, min_leaf).fit(X, y)
    theirs = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=min_leaf, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict(queries), theirs.predict(queries), atol=1e-12)
    np.testing.assert_allclose(ours.importances(), theirs.feature_importances_, atol=1e-6)


@pytest.mark.parametrize("depth", [0, 3, None])
def test_a_tree_of_one_feature_is_scikit_learns(depth):
    (X, y), (queries, _) = smooth(200, 1), smooth(700, 1, seed=1)
    expected = y.mean() if depth == 0 else DecisionTreeRegressor(max_depth=depth).fit(X, y).predict(queries)
    np.testing.assert_allclose(Tree(depth).fit(X, y).predict(queries), expected, atol=1e-12)


def ratings(rows, seed):
    """Features of 1 to 10 values, whose cuts fill several words of lanes and lie across their ends."""
    rng = np.random.default_rng(seed)
    X = rng.integers([8, 8, 5, 1, 2, 7, 10, 3, 8, 6], size=(rows, 10)).astype(float)
    return X, X @ rng.normal(size=10) + 3 * rng.normal(size=rows)


@pytest.mark.parametrize("min_leaf", [1, 4])
@pytest.mark.parametrize(
    "table", [lambda seed: tied(400, seed), lambda seed: ratings(200, seed), lambda seed: smooth(30, 150, seed)]
)
def test_every_split_of_a_resampled_tree_is_the_best_there_is(table, min_leaf):
    X, y = table(min_leaf)
    data = Data(X, y)
    params = Forest(1, min_leaf=min_leaf, max_features="all")._tree_params(data)
    (batch,) = TreeBuilder(X, y, data.features).grow(params)
    weights = batch.counts[0].astype(float)
    assert weights.sum() == len(y)
    waiting = [(0, np.flatnonzero(weights))]
    while waiting:
        index, rows = waiting.pop()
        node, best = batch.arrays.nodes[index], least_error(X[rows], y[rows], weights[rows], min_leaf)
        assert node["value"] == pytest.approx(np.average(y[rows], weights=weights[rows]))
        assert (node["left"] == index) == (best is None)
        if best is not None:
            values = X[rows, node["feature"]]
            left = values <= node["threshold"]
            assert node["threshold"] == pytest.approx((values[left].max() + values[~left].min()) / 2)
            assert sum(squared_error(y[side], weights[side]) for side in (rows[left], rows[~left])) == pytest.approx(
                best
            )
            waiting += [(node["left"], rows[left]), (node["left"] + 1, rows[~left])]


def test_a_forests_error_is_level_with_scikit_learns():
    data = problem("friedman", rows=500)
    fit = Forest(200).fit(data)
    rival = RandomForestRegressor(200, max_features=3, oob_score=True, random_state=0).fit(data.X, data.y)
    ours, theirs = (np.mean((model.predict(data.test.X) - data.test.y) ** 2) for model in (fit, rival))
    assert ours == pytest.approx(theirs, rel=0.05)
    assert np.var(fit.out_of_bag() - data.y) == pytest.approx(np.var(rival.oob_prediction_ - data.y), rel=0.07)
    np.testing.assert_allclose(fit.importances(), rival.feature_importances_, atol=0.02)


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60), 1e-9 * np.arange(60), 1 + np.arange(60) * 2.0**-52])
def test_close_values_need_one_split(x):
    y = (np.arange(60) >= 30).astype(float)
    fit = Tree().fit(x, y)
    assert len(fit.batches[0].nodes) == 3
    np.testing.assert_array_equal(fit.predict(x), y)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e90, 0), (1, 2.0**40)])
def test_the_targets_scale_does_not_matter(scale, offset):
    X, y = tied(300, seed=3)
    y = np.round(y * 4)
    moved = Forest(10).fit(X, y * scale + offset).predict(X)
    np.testing.assert_allclose(
        (moved - offset) / scale, Forest(10).fit(X, y).predict(X), atol=1e-3 if offset else 1e-12
    )


def test_a_huge_outlier_does_not_hide_the_rest():
    x = np.arange(41.0)
    y = np.where(x == 40, 1e18, x >= 13)
    np.testing.assert_array_equal(Tree(depth=2).fit(x, y).predict(x), y)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("model", [Tree(), Forest(8, max_features=2)])
def test_units_and_offsets_do_not_matter_even_on_midpoints(model, seed):
    rng = np.random.default_rng(seed)
    X, y = 2.0 * rng.integers(9, size=(120, 3)), rng.integers(4, size=120)
    X[rng.random(X.shape) < 0.05] = np.nan
    queries = rng.integers(17, size=(400, 3)).astype(float)
    scale, offset = np.array([0.1, 1e-7, 0.3]), rng.choice([0, -0.7, 273.15], 3) * [1e6, 1e-3, 1]
    moved = model.fit(X * scale + offset, y).predict(queries * scale + offset)
    np.testing.assert_array_equal(moved, model.fit(X, y).predict(queries))


def test_ties_between_features_favour_no_column():
    x = np.arange(100.0)
    shares = Forest(300, max_features="all").fit(np.column_stack([x, x * 0.1, -x]), np.sin(x / 9)).importances()
    np.testing.assert_allclose(shares, 1 / 3, atol=0.06)


def test_a_split_that_gains_nothing_yet_is_still_made():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    np.testing.assert_array_equal(Tree().fit(X, [0.1, 0.7, 0.7, 0.1]).predict(X), [0.1, 0.7, 0.7, 0.1])


def test_drawing_goes_on_past_constant_features():
    X = np.column_stack([np.ones((100, 9)), np.arange(100)])
    np.testing.assert_array_equal(Tree(max_features=1).fit(X, X[:, -1] ** 2).predict(X), X[:, -1] ** 2)


def test_levels_are_ordered_by_their_mean_and_unseen_ones_are_neutral():
    codes = np.repeat([0.0, 1, 2, 3], 5)[:, None]
    feature = Feature("g", "category", tuple("abcde"))
    data = Data.encoded(codes, np.repeat([10.0, 0, 11, 6], 5), (feature,))
    np.testing.assert_allclose(Tree(depth=1).train(data).evaluate(codes[::5]), [9, 0, 9, 9])
    np.testing.assert_array_equal(Tree().train(data).evaluate(np.array([[4], [np.nan], [99], [-1]])), 6)


def test_a_missing_number_takes_the_training_median():
    fit = Tree().fit([0, 1, 2, np.nan, 3, 100], [0, 1, 2, 2, 3, 4])
    np.testing.assert_array_equal(fit.predict([np.nan, 2]), [2, 2])


def test_one_row_and_no_queries():
    fit = Forest(3).fit([[1, 2]], [7])
    assert fit.predict([[0, 0]]) == 7
    assert fit.predict(np.empty((0, 2))).shape == (0,)
    assert np.isnan(fit.out_of_bag()).all()


def test_features_per_split():
    assert [Forest().features_per_split(width) for width in (1, 5, 6, 50)] == [1, 1, 2, 16]
    assert Forest(max_features="all").features_per_split(7) == Tree().features_per_split(7) == 7
    data = Data(*smooth(10, 3))
    with pytest.raises(InputError, match="Use 3 or fewer"):
        Forest(max_features=4).check(data, 10)
    with pytest.raises(InputError, match="Use 3 or fewer"):
        Tree(max_features=4).train(data)


def test_an_absurd_forest_is_refused_after_its_first_tree():
    X, y = np.random.default_rng(0).random((2, 200_000))
    with pytest.raises(InputError, match="tree nodes"):
        Forest(10_000).fit(X, y)
