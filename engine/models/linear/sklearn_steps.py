"""A scikit-learn pipeline that predicts what a linear model does."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
from engine.features.missing import filled, medians
from engine.messages import InputError
from engine.models.linear.params import LinearParams
from engine.models.linear.refitting import full_fit
from engine.models.objectives import HUBER, NORMAL_MEDIAN
from engine.models.sklearn_source import (
    OWN_CHOICES,
    REGRESSOR,
    TRANSFORMER,
    Call,
    Script,
    call,
    imputing,
    indicating,
    of_kind,
    probability,
    require_classes,
    side_by_side,
    waving,
)

RANK_CUT_OFF = 1e-12
"""Low enough to keep high degrees, and high enough to see that a column repeats another but for rounding."""

INDICATORS = f'''
def indicators(X):
    """One for each level but the first. An unseen level gives NaN, which becomes the training mean."""
    matches = [X[[name]].fillna({MISSING_LEVEL!r}).to_numpy(object) == LEVELS[name] for name in X]
    return np.hstack([np.where(each.any(axis=1, keepdims=True), each[:, 1:], np.nan) for each in matches])
'''

LOCAL_BASIS = '''
class LocalBasis(TransformerMixin, BaseEstimator):
    """Functions of each column, with knots at even quantiles of its distinct values."""

    def __init__(self, functions, count):
        self.functions, self.count = functions, count

    def fit(self, X, y=None):
        self.values_ = [np.unique(x) for x in np.asarray(X, float).T]
        return self

    def transform(self, X):
        shares, columns = np.linspace(0, 1, self.count + 1), zip(np.asarray(X, float).T, self.values_)
        return np.hstack([self.functions(x, np.quantile(seen, shares), len(seen)) for x, seen in columns])
'''

BUMPS = '''\
def bumps(x, knots, distinct):
    """A Gaussian in each gap between knots, wider where the knots outnumber the values."""
    gaps = np.diff(knots)
    widths = np.maximum(gaps, gaps.mean() / 2) * max(len(gaps) / (distinct - 1), 1)
    return np.exp(-0.5 * ((x[:, None] - knots[:-1] - gaps / 2) / widths) ** 2)
'''

SPLINES = '''\
def splines(x, knots, distinct):
    """For each knot but the first, the natural cubic spline that is 1 there and 0 at the others."""
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
'''

HUBER_FIT = f'''
class Huber(RegressorMixin, BaseEstimator):
    """Huber's loss, by refitting with less weight on the rows that are far off."""

    def __init__(self, regressor):
        self.regressor = regressor

    def fit(self, X, y):
        weights = np.ones(len(y))
        for _ in range(5000):
            self.regressor_ = clone(self.regressor)
            if hasattr(self.regressor_, "l1_ratio"):  # These divide by the sum of the weights.
                self.regressor_.alpha /= weights.mean()
            misses = np.abs(y - self.regressor_.fit(X, y, sample_weight=weights).predict(X))
            threshold = max({HUBER / NORMAL_MEDIAN!r} * np.median(misses), 1e-13 * np.abs(y).mean())
            before, weights = weights, 1 / np.maximum(misses / threshold, 1)
            if np.abs(weights - before).max() < 1e-10:
                break
        return self

    def predict(self, X):
        return self.regressor_.predict(X)
'''


def linear_steps(model: LinearParams, data: Data, script: Script) -> list[Call]:
    *preparing, last = _steps(_simplest_equal(model, data, script), data, script)
    if model.objective(data) != "huber":
        return [*preparing, last]
    script.define(HUBER_FIT, *REGRESSOR)
    return [*preparing, call("Huber", last)]


def _steps(model: LinearParams, data: Data, script: Script) -> list[Call]:
    is_logistic = model.objective(data) == "log"
    if is_logistic:
        require_classes(data)
    solver = _logistic_solver if is_logistic else _solver
    used = _used_features(model, data) if model.degree else []
    if not used and not (model.textbook and model.intercept):
        return [
            call("sklearn.dummy.DummyRegressor")
            if model.intercept
            else call("sklearn.dummy.DummyRegressor", strategy="constant", constant=0.5 * is_logistic)
        ]
    if not used:
        return [
            call("sklearn.preprocessing.FunctionTransformer", "lambda X: np.ones((len(X), 1))"),
            solver(model, script),
        ]

    if levels := {feature.name: _seen_levels(feature, data) for feature in used if feature.kind == "category"}:
        entries = tuple(f"{name!r}: {values!r}" for name, values in levels.items())
        script.define(f"LEVELS = {Call('', entries, '{}').source()}")
        script.define(INDICATORS)
    numbers = of_kind(used, "number", "date")
    steps = side_by_side(
        data,
        (numbers, [*imputing(data), *_expanding(model, script)] if numbers else []),
        (
            of_kind(used, "category"),
            [call("sklearn.preprocessing.FunctionTransformer", "indicators"), call("sklearn.impute.SimpleImputer")],
        ),
        *(waving(cycle, cycle.harmonics, script) for cycle in of_kind(used, "cycle")),
        indicating(data),
    )
    if model.basis == "random":
        script.comment(OWN_CHOICES)
        gamma = 1 / (2 * len(data.features) * model.width**2)
        keywords = {"gamma": gamma, "n_components": model.terms, "random_state": model.seed % 2**32}
        steps.append(call("sklearn.kernel_approximation.RBFSampler", **keywords))
    elif not model.textbook:
        steps.append(call("sklearn.preprocessing.StandardScaler", with_mean=None if model.intercept else False))
    if model.textbook and model.intercept:
        script.comment("The intercept is the weight of a column of ones, so that it is penalised too.")
        steps.append(call("sklearn.preprocessing.PolynomialFeatures", degree=1))
    return [*steps, solver(model, script)]


def _simplest_equal(model: LinearParams, data: Data, script: Script) -> LinearParams:
    """The same fit, in the form that scikit-learn finds most exactly."""
    if model.solver == "direct" and (model.lam or not model.textbook):
        return model
    codes = {note.code for note in full_fit(model, data).notes}
    if "unsettled-descent" in codes:
        raise InputError("--code cannot express a descent that stops short of the optimum. Use --solver direct.")
    if model.solver == "descent":
        script.comment("This solves directly for the weights on which gradient descent settled.")
    # Least squares with one answer gives it at any scale, and raw powers would lose digits.
    unique = not model.lam and not codes & {"redundant-terms", "more-terms-than-rows"}
    return replace(model.solved_directly(), textbook=model.textbook and not unique)


def _used_features(model: LinearParams, data: Data) -> list[Feature]:
    """Less the constant ones, whose rounding errors a scaler would blow up."""
    X = filled(data.X, medians(data.X))
    varies = np.ptp(X, axis=0) > 2 * np.finfo(float).eps * np.abs(X).max(axis=0)
    keeps_constants = model.basis == "poly" and (model.textbook or not model.intercept)
    return [
        feature
        for feature, differs in zip(data.features, varies, strict=True)
        if differs or (keeps_constants and feature.kind != "category")
    ]


def _seen_levels(feature: Feature, data: Data) -> list[str]:
    codes = np.unique(data.X[:, data.features.index(feature)])
    return [feature.levels[int(code)] for code in codes[~np.isnan(codes)]]


def _expanding(model: LinearParams, script: Script) -> list[Call]:
    if model.basis == "random":
        return [call("sklearn.preprocessing.StandardScaler")]
    if model.basis != "poly":
        script.define(LOCAL_BASIS, *TRANSFORMER)
        if model.basis == "gaussian":
            script.define(BUMPS)
        else:
            script.define(SPLINES, "scipy.interpolate.CubicSpline")
        return [call("LocalBasis", "bumps" if model.basis == "gaussian" else "splines", count=model.degree)]
    scaling = (
        []
        if model.textbook
        else [call("sklearn.preprocessing.StandardScaler" if model.intercept else "sklearn.preprocessing.MaxAbsScaler")]
    )
    if model.degree == 1:
        return [] if model.intercept else scaling
    if model.interactions:
        return [*scaling, call("sklearn.preprocessing.PolynomialFeatures", degree=model.degree, include_bias=False)]
    powers = f"np.hstack([np.asarray(X, float) ** power for power in range(1, {model.degree + 1})])"
    return [*scaling, call("sklearn.preprocessing.FunctionTransformer", f"lambda X: {powers}")]


def regressor(model: LinearParams, alpha: str = "", **precision: object) -> Call:
    """scikit-learn's estimator for the same objective. `alpha` is the source of λ over the rows."""
    free = None if model.intercept and not model.textbook else False
    if not model.lam:
        return call("sklearn.linear_model.LinearRegression", fit_intercept=free, **precision)
    if not model.l1_ratio:
        return call("sklearn.linear_model.Ridge", alpha=model.lam, fit_intercept=free, **precision)
    name, l1_ratio = ("Lasso", None) if model.l1_ratio == 1 else ("ElasticNet", model.l1_ratio)
    return call(f"sklearn.linear_model.{name}", f"alpha={alpha}", l1_ratio=l1_ratio, fit_intercept=free, **precision)


def classifier(model: LinearParams, **precision: object) -> Call:
    """As `regressor`, for the log loss."""
    free = None if model.intercept and not model.textbook else False
    strength, l1_ratio = (f"C={1 / model.lam:.12g}", model.l1_ratio or None) if model.lam else ("C=np.inf", None)
    solver = "saga" if l1_ratio else None
    keywords = {"l1_ratio": l1_ratio, "fit_intercept": free, "solver": solver} | precision
    return call("sklearn.linear_model.LogisticRegression", strength, **keywords)


def _logistic_solver(model: LinearParams, script: Script) -> Call:
    script.comment("C is 1 over lambda. The default tol and max_iter would stop short of the optimum.")
    if not model.lam * model.l1_ratio:
        return probability(classifier(model, solver="newton-cg", tol=1e-12, max_iter=1000), script)
    script.comment("Before version 1.8, scikit-learn also needs penalty='elasticnet'.")
    return probability(classifier(model, tol=1e-10, max_iter=1_000_000, random_state=0), script)


def _solver(model: LinearParams, script: Script) -> Call:
    if not model.lam:
        script.comment("The default tol would discard directions that the data does determine.")
        return regressor(model, tol=RANK_CUT_OFF)
    if not model.l1_ratio:
        return regressor(model, solver="svd")
    script.comment("alpha is lambda over the rows. The default tol and max_iter would stop short of the optimum.")
    return regressor(model, f"{model.lam!r} / len(y)", precompute=True, tol=1e-12, max_iter=10_000_000)
