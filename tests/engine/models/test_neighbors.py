import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine import work
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.messages import InputError
from engine.models.neighbors import Neighbors
from engine.models.neighbors.searches import KdTree, Screen, search_for


def by_brute_force(points, y, queries, k):
    means = []
    for query in queries:
        squares = ((points - query) ** 2).sum(axis=1)
        edge = np.sort(squares)[k - 1]
        ties = np.isclose(squares, edge, rtol=1e-9, atol=1e-12)
        nearer = (squares < edge) & ~ties
        means.append((y[nearer].sum() + (k - nearer.sum()) * y[ties].mean()) / k)
    return means


def grid(seed, rows=400):
    rng = np.random.default_rng(seed)
    return 2.0 * rng.integers(6, size=(rows, 3)), rng.normal(size=rows), rng.integers(-1, 12, size=(150, 3)) * 1.0


@pytest.mark.parametrize(("rows", "width", "k"), [(30, 1, 30), (3000, 1, 1), (3000, 4, 7), (500, 20, 100)])
def test_it_is_scikit_learns_on_standardised_features(rows, width, k):
    rng = np.random.default_rng(rows + width)
    X, queries = (rng.lognormal(size=(count, width)) * 10.0 ** np.arange(width) for count in (rows, 200))
    y = rng.normal(size=rows)
    expected = make_pipeline(StandardScaler(), KNeighborsRegressor(k)).fit(X, y).predict(queries)
    np.testing.assert_allclose(Neighbors(k).fit(X, y).predict(queries), expected, atol=1e-12)


@pytest.mark.parametrize("k", [1, 4, 50])
@pytest.mark.parametrize("rows", [60, 5000])
def test_ties_are_shared_equally(rows, k):
    X, y, queries = grid(k, rows)
    expected = by_brute_force(X / X.std(axis=0), y, queries / X.std(axis=0), k)
    np.testing.assert_allclose(Neighbors(k).fit(X, y).predict(queries), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_units_offsets_and_the_order_of_rows_and_columns_do_not_matter(seed):
    X, y, queries = grid(seed)
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(len(y)), rng.permutation(3)

    def moved(values):
        return (values * [0.1, 1e-200, -3e80] + [1e6, 7e-199, 0])[:, columns]

    found = Neighbors(3).fit(moved(X)[rows], y[rows]).predict(moved(queries))
    np.testing.assert_allclose(found, Neighbors(3).fit(X, y).predict(queries), atol=1e-12)


def test_levels_are_indicators_and_an_unseen_one_is_near_none():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(9, size=600), rng.normal(size=600)])
    queries, y = np.column_stack([np.resize([*range(9), np.nan], 100), rng.normal(size=100)]), rng.normal(size=600)
    features = (Feature("g", "category", tuple("abcdefghi")), Feature("x"))

    def indicators(rows):
        return np.column_stack([rows[:, [0]] == np.arange(9), rows[:, 1] / X[:, 1].std()])

    for k in (3, 90):
        found = Neighbors(k).train(Data.encoded(X, y, features)).evaluate(queries)
        np.testing.assert_allclose(found, by_brute_force(indicators(X), y, indicators(queries), k), atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_screening_every_point_finds_what_the_tree_does(seed):
    rng, ks = np.random.default_rng(seed), np.array([1, 2, 7, 300])
    numbers = rng.normal(size=(1300, 9)).round(seed) * 10.0 ** rng.integers(-4, 1, 9) + 100 * (seed == 3)
    rows = np.hstack([numbers, 2.0 * rng.integers(-1, [2, 5, 600], (1300, 3))])
    rows[-1, 0], rows[-2] = 1e100, rows[0]
    arguments = rows[:1200], rng.normal(size=1200), np.array([np.inf] * 9 + [2.0] * 3), 1e-11
    np.testing.assert_allclose(Screen(*arguments).means(rows, ks), KdTree(*arguments).means(rows, ks), atol=1e-12)


@pytest.mark.parametrize(("width", "search"), [(2, KdTree), (30, Screen)])
def test_a_tree_is_used_only_where_it_prunes(width, search):
    points = np.random.default_rng(0).normal(size=(5000, width))
    assert isinstance(search_for(points, points[:, 0], np.full(width, np.inf), 0.0, 5), search)


def test_constant_columns_count_for_nothing_and_missing_numbers_take_the_median():
    fit = Neighbors(1).fit(np.column_stack([np.full(5, 0.1), [0, 1, 2, 3, 50]]), [0, 1, 2, 3, 4])
    np.testing.assert_array_equal(fit.predict([[1e90, 1.2], [0.1, np.nan]]), [1, 2])
    assert Neighbors(2).fit(np.ones(200), np.arange(200)).predict([5]) == 99.5


def test_values_spread_over_many_magnitudes():
    x = 1.05 ** np.arange(300)
    np.testing.assert_array_equal(Neighbors(1).fit(x, np.arange(300)).predict(x), np.arange(300))


def test_a_sweep_equals_the_fits_one_by_one_on_any_number_of_cpus():
    X, y, _ = grid(0, 2400)
    data, models = Data(X, y), [Neighbors(k) for k in (9, 1, 200, 2, 9, 3)]
    folds = make_folds(data, 2)
    with work.session(jobs=1):
        alone = list(Neighbors.predict_sweep(models, data, folds))
    np.testing.assert_array_equal(alone, list(Neighbors.predict_sweep(models, data, folds)))
    for fold, predictions in zip(folds, alone, strict=True):
        expected = [model.fit(data.take(fold.train)).predict(X[fold.test]) for model in models]
        np.testing.assert_allclose(predictions, expected, atol=1e-12)


def test_more_neighbours_than_rows_is_refused_with_the_remedy():
    data = Data(np.arange(8), np.arange(8))
    with pytest.raises(InputError, match="Use 8 or fewer"):
        Neighbors(9).fit(data)
    with pytest.raises(InputError, match="Use 6 or fewer"):
        Neighbors(7).check(data, 6)


def test_screening_finds_neighbours_that_are_closer_than_float32_can_bound():
    rng = np.random.default_rng(0)
    points = rng.choice([-1.0, 1.0], (900, 1)) + 1e-3 * rng.normal(size=(900, 30))
    y, queries = rng.normal(size=800), points[800:]
    found = Screen(points[:800], y, np.full(30, np.inf), 1e-11).means(queries, np.array([7]))
    np.testing.assert_allclose(found[:, 0], by_brute_force(points[:800], y, queries, 7), atol=1e-12)
