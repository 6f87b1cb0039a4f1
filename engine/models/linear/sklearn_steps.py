"""A scikit-learn pipeline that predicts what a linear model does."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.missing import filled, medians
from engine.messages import InputError
from engine.models import sklearn_source as definitions
from engine.models.linear import Linear
from engine.models.sklearn_source import Call, Script, call, imputing, indicating, of_kind, side_by_side, waving

RANK_CUT_OFF = 1e-12
"""Low enough to keep high degrees, and high enough to see that a column repeats another but for rounding."""


def linear_steps(model: Linear, data: Data, script: Script) -> list[Call]:
    model = _simplest_equal(model, data, script)
    used = _used_features(model, data) if model.degree else []
    if not used and not (model.textbook and model.intercept):
        return [call("DummyRegressor") if model.intercept else call("DummyRegressor", strategy="constant", constant=0)]
    if not used:
        return [call("FunctionTransformer", "lambda X: np.ones((len(X), 1))"), _solver(model, script)]

    if levels := {feature.name: _seen_levels(feature, data) for feature in used if feature.kind == "category"}:
        script.define(definitions.levels(levels), definitions.INDICATORS)
    numbers = of_kind(used, "number", "date")
    steps = side_by_side(
        data,
        (numbers, [*imputing(data), *_expanding(model, script)] if numbers else []),
        (of_kind(used, "category"), [call("FunctionTransformer", "indicators"), call("SimpleImputer")]),
        *(waving(cycle, cycle.harmonics, script) for cycle in of_kind(used, "cycle")),
        indicating(data),
    )
    if not model.textbook:
        steps.append(call("StandardScaler", with_mean=None if model.intercept else False))
    elif model.intercept:
        script.comment("The intercept is the weight of a column of ones, so that it is penalised too.")
        steps.append(call("PolynomialFeatures", degree=1))
    return [*steps, _solver(model, script)]


def _simplest_equal(model: Linear, data: Data, script: Script) -> Linear:
    """The same fit, in the form that scikit-learn finds most exactly."""
    if model.solver == "direct" and (model.lam or not model.textbook):
        return model
    codes = {note.code for note in model.train(data).notes}
    if "unsettled-descent" in codes:
        raise InputError("--code cannot express a descent that stops short of the optimum. Use --solver direct.")
    if model.solver == "descent":
        script.comment("This solves directly for the weights on which gradient descent settled.")
    # Least squares with one answer gives it at any scale, and raw powers would lose digits.
    unique = not model.lam and not codes & {"redundant-terms", "more-terms-than-rows"}
    return replace(model.solved_directly(), textbook=model.textbook and not unique)


def _used_features(model: Linear, data: Data) -> list[Feature]:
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


def _expanding(model: Linear, script: Script) -> list[Call]:
    if model.basis != "poly":
        script.define(definitions.LOCAL_BASIS, definitions.BUMPS if model.basis == "gaussian" else definitions.SPLINES)
        return [call("LocalBasis", "bumps" if model.basis == "gaussian" else "splines", count=model.degree)]
    scaling = [] if model.textbook else [call("StandardScaler" if model.intercept else "MaxAbsScaler")]
    if model.degree == 1:
        return [] if model.intercept else scaling
    if model.interactions:
        return [*scaling, call("PolynomialFeatures", degree=model.degree, include_bias=False)]
    powers = f"np.hstack([np.asarray(X, float) ** power for power in range(1, {model.degree + 1})])"
    return [*scaling, call("FunctionTransformer", f"lambda X: {powers}")]


def _solver(model: Linear, script: Script) -> Call:
    free = None if model.intercept and not model.textbook else False
    if not model.lam:
        script.comment("The default tol would discard directions that the data does determine.")
        return call("LinearRegression", fit_intercept=free, tol=RANK_CUT_OFF)
    if not model.l1_ratio:
        return call("Ridge", alpha=model.lam, fit_intercept=free, solver="svd")
    script.comment("alpha is lambda over the rows. The default tol and max_iter would stop short of the optimum.")
    name, l1_ratio = ("Lasso", None) if model.l1_ratio == 1 else ("ElasticNet", model.l1_ratio)
    alpha = f"alpha={model.lam!r} / len(y)"
    return call(name, alpha, l1_ratio=l1_ratio, fit_intercept=free, precompute=True, tol=1e-12, max_iter=10_000_000)
