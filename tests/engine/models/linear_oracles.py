"""Linear fits worked out in other ways: by scikit-learn, in high precision, and from the optimality conditions."""

from itertools import combinations_with_replacement

import mpmath
import numpy as np
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from engine.data.dataset import Data
from engine.data.feature import Feature


def wave(rows, seed=0, features=1):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, features))
    return Data(X, np.sin(2 * np.pi * X[:, 0]) + X[:, -1] * X[:, 0] + random.normal(0, 0.3, rows))


def untidy(rows, seed=0, missing=0.05):
    """Two numbers with gaps, and a category whose first and last levels each have one row."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(50, 5, rows), random.integers(1, 4, rows), random.exponential(size=rows)])
    y = 0.2 * X[:, 0] + X[:, 1] ** 2 + np.sin(X[:, 2]) + random.normal(size=rows)
    X[random.uniform(size=X.shape) < missing] = np.nan
    X[:2, 1] = 0, 4
    return Data.encoded(X, y, (Feature("a"), Feature("g", "category", tuple("pqrst")), Feature("b")))


def by_scikit_learn(model, train, X):
    numbers = [place for place, feature in enumerate(train.features) if not feature.levels]
    both = np.vstack([train.X, X])
    x = np.where(np.isnan(both), np.nanmedian(train.X, axis=0), both)[:, numbers]
    expansion = make_pipeline(
        StandardScaler(with_mean=model.intercept), PolynomialFeatures(model.degree, include_bias=False)
    )
    columns = [expansion.fit(x[: train.rows]).transform(x)]
    for place in set(range(both.shape[1])) - set(numbers):
        seen = train.X[:, place][~np.isnan(train.X[:, place])]
        known = np.isin(both[:, place], seen)
        columns += [np.where(known, both[:, place] == level, np.mean(seen == level)) for level in np.unique(seen)[1:]]
    lacking = np.isnan(train.X).sum(axis=0)
    columns += [np.isnan(both[:, place]) for place in numbers if lacking[place] >= 5]
    terms = np.column_stack(columns)
    if model.l1_ratio and model.lam:
        last = ElasticNet(model.lam / train.rows, l1_ratio=model.l1_ratio, tol=1e-11, max_iter=10**5, precompute=True)
    else:
        last = Ridge(model.lam, solver="svd")
    fit = make_pipeline(StandardScaler(with_mean=model.intercept), last.set_params(fit_intercept=model.intercept))
    return fit.fit(terms[: train.rows], train.y).predict(terms[train.rows :])


def standardised(X, degree, number=np.float64):
    """The default terms of these rows, and a function that gives the same terms of others."""

    def scaler(values):
        mean = values.sum(axis=0) / len(values)
        spread = (((values - mean) ** 2).sum(axis=0) / len(values)) ** number(0.5)
        return lambda others: (others - mean) / spread

    def monomials(rows):
        u = inputs(np.vectorize(number)(rows))
        picks = (pick for d in range(1, degree + 1) for pick in combinations_with_replacement(range(u.shape[1]), d))
        return np.column_stack([u[:, list(pick)].prod(axis=1) for pick in picks])

    inputs = scaler(np.vectorize(number)(X))
    outputs = scaler(monomials(X))
    return outputs(monomials(X)), lambda rows: outputs(monomials(rows))


@mpmath.workdps(250)
def precisely(model, data, X):
    """Ridge weights and predictions. A λ of 0 becomes a vanishing one, whose limit is the minimum-norm answer."""
    t = np.vectorize(mpmath.mpf)(data.y)
    if model.textbook:
        Z, new = (np.vectorize(mpmath.mpf)(rows) ** np.arange(model.degree + 1) for rows in (data.X, X))
        mean = 0
    else:
        Z, expand = standardised(data.X, model.degree, mpmath.mpf)
        new, mean = expand(X), t.sum() / len(t)
    gram = mpmath.matrix((Z.T @ Z).tolist()) + mpmath.mpf(model.lam or "1e-120") * mpmath.eye(Z.shape[1])
    weights = np.array(list(mpmath.lu_solve(gram, mpmath.matrix(list(Z.T @ (t - mean))))))
    return weights.astype(float), (new @ weights + mean).astype(float)


def optimality_gap(model, data, weights):
    """The worst breach of the lasso's optimality conditions, as a share of λ."""
    Z, _ = standardised(data.X, model.degree)
    slopes = Z.T @ (data.y - data.y.mean() - Z @ weights) - model.lam * (1 - model.l1_ratio) * weights
    l1 = model.lam * model.l1_ratio
    return float(np.where(weights != 0, np.abs(slopes - l1 * np.sign(weights)), np.abs(slopes) - l1).max() / model.lam)
