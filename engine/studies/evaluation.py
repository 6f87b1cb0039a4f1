"""One model on one data set: its weights and its errors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.dataset import Data
from engine.data.folds import Scheme
from engine.messages import Note, listed
from engine.metrics import ERROR_RATE, MSE, Metric, prepared
from engine.models.base import Model, Predictor
from engine.studies.curves import SERIES, curve_study
from engine.studies.drift import check_drift
from engine.studies.results import Result, final


@dataclass(frozen=True, eq=False, kw_only=True)
class FitReport(Result):
    JSON_FIELDS = (
        "model", "knobs", "rows", "target", "features", "intercept", "coefficients", "std_errors", "importances",
        "train_mse", "cv_mse", "cv_se", "cv_r2", "forward_mse", "test_mse", "oob_mse", "sigma", "log_likelihood",
        "train_error_rate", "cv_error_rate", "test_error_rate",
    )  # fmt: skip

    predictor: Predictor
    model: str
    knobs: dict[str, Any]
    rows: int
    target: str
    features: list[str]
    intercept: float | None
    coefficients: dict[str, float] | None
    std_errors: dict[str, float] | None
    importances: dict[str, float] | None
    train_mse: float
    cv_mse: float | None
    cv_se: float | None
    cv_r2: float | None
    forward_mse: float | None = None
    """With a date among the features, the error when each fold trains only on earlier rows."""
    test_mse: float | None
    oob_mse: float | None
    sigma: float
    log_likelihood: float
    train_error_rate: float | None = None
    cv_error_rate: float | None = None
    test_error_rate: float | None = None


def log_likelihood(mse: float, rows: int) -> float:
    """Under Gaussian noise whose variance is the mean squared residual."""
    return -rows / 2 * (math.log(2 * math.pi * mse) + 1) if mse else math.inf


def knob_values(model: Model) -> dict[str, Any]:
    """The knobs that are set, each as its flag takes it."""
    settings = ((knob, value) for knob, value in model.knobs().items() if value is not None)
    return {knob.name: knob.text(value) if value in knob.words.values() else value for knob, value in settings}


def fit_report(model: Model, data: Data, cv: Scheme, metric: Metric, seed: int) -> FitReport:
    data = prepared(data, metric)
    errors, notes = _errors(model, data, cv, MSE, seed)
    predictor = model.train(data)
    weights = predictor.weights()
    train, held_out = math.nan if errors["train"] is None else errors["train"], errors["cv"]
    spread = float((data.y - data.y[0]).var())  # Exactly 0 for a constant target.
    forward, drift = check_drift(model, data, held_out, MSE, seed)
    names, importances = [feature.name for feature in data.features], predictor.importances()
    report = FitReport(
        predictor=predictor,
        model=model.family,
        knobs=knob_values(model),
        rows=data.rows,
        target=data.target,
        features=names,
        intercept=weights.intercept if weights else None,
        coefficients=weights.coefficients if weights else None,
        std_errors=weights.std_errors if weights else None,
        importances=None if importances is None else dict(zip(names, importances.tolist(), strict=True)),
        train_mse=train,
        cv_mse=held_out,
        cv_se=errors["cv_se"],
        cv_r2=1 - held_out / spread if held_out is not None and spread else None,
        forward_mse=forward,
        test_mse=errors["test"],
        oob_mse=errors["oob"],
        sigma=math.sqrt(train),
        log_likelihood=log_likelihood(train, data.rows),
    )
    if metric is ERROR_RATE:
        rates, _ = _errors(model, data, cv, metric, seed)
        report = replace(
            report, train_error_rate=rates["train"], cv_error_rate=rates["cv"], test_error_rate=rates["test"]
        )
    notes = (*notes, *predictor.notes, *drift)
    return report.noting(*notes, *(() if any("constant" in note.code for note in notes) else _constant_notes(data)))


def _errors(
    model: Model, data: Data, cv: Scheme, metric: Metric, seed: int
) -> tuple[dict[str, float | None], tuple[Note, ...]]:
    curve = final(curve_study(model, data, None, None, cv, metric, seed))
    found = {name: float(getattr(curve.errors, name)[0]) for name in SERIES}
    return {name: None if math.isnan(value) else value for name, value in found.items()}, curve.notes


def _constant_notes(data: Data) -> tuple[Note, ...]:
    """Reading a file leaves such columns out, but arrays come as they are."""
    varies = np.fmin.reduce(data.X) < np.fmax.reduce(data.X)
    if not (names := [repr(data.features[place].name) for place in np.flatnonzero(~varies)]):
        return ()
    return (Note("constant-column", f"Constant, so of no use in telling rows apart: {listed(names)}."),)
