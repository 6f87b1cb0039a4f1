"""One model on one data set: its weights and its errors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from engine.data.dataset import Data
from engine.data.folds import Scheme
from engine.losses import Loss
from engine.messages import InputError, Note, figure
from engine.models.base import Model, Predictor
from engine.studies.curve import curve_study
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
    return -rows / 2 * (math.log(2 * math.pi * mse) + 1) if mse > 0 else math.inf


def knob_values(model: Model) -> dict[str, Any]:
    """The knobs that are set, each as its flag takes it."""
    settings = ((knob, value) for knob, value in model.settings().items() if value is not None)
    return {knob.name: knob.text(value) if value in knob.words.values() else value for knob, value in settings}


def fit_report(model: Model, data: Data, cv: Scheme, loss: Loss, seed: int) -> FitReport:
    data = loss.prepared(data)
    errors = _errors(model, data, cv, Loss.SQUARED, seed)
    predictor = model.train(data)
    train, held_out, spread = errors["train"] or 0.0, errors["cv"], float(data.y.var())
    names, shares = [feature.name for feature in data.features], predictor.importances()
    report = FitReport(
        predictor=predictor,
        model=model.family,
        knobs=knob_values(model),
        rows=data.rows,
        target=data.target,
        features=names,
        intercept=getattr(predictor, "intercept", None),
        coefficients=getattr(predictor, "coefficients", None),
        std_errors=getattr(predictor, "std_errors", None),
        importances=None if shares is None else dict(zip(names, shares.tolist(), strict=True)),
        train_mse=train,
        cv_mse=held_out,
        cv_se=errors["cv_se"],
        cv_r2=1 - held_out / spread if held_out is not None and spread else None,
        forward_mse=_forward_error(model, data, seed),
        test_mse=errors["test"],
        oob_mse=errors["oob"],
        sigma=math.sqrt(train),
        log_likelihood=log_likelihood(train, data.rows),
    )
    if loss is Loss.ZERO_ONE:
        rates = _errors(model, data, cv, loss, seed)
        report = replace(
            report, train_error_rate=rates["train"], cv_error_rate=rates["cv"], test_error_rate=rates["test"]
        )
    return report.noting(*data.notes, *predictor.notes, *drift_notes(report.forward_mse, held_out, report.cv_se))


def _errors(model: Model, data: Data, cv: Scheme, loss: Loss, seed: int) -> dict[str, float | None]:
    errors = final(curve_study(model, data, None, None, cv, loss, seed)).errors
    found = {name: float(getattr(errors, name)[0]) for name in ("train", "cv", "cv_se", "test", "oob")}
    return {name: None if math.isnan(value) else value for name, value in found.items()}


def in_time_order(data: Data) -> Data | None:
    """The data with its first date as the time, if it has one and nothing else decides the folds."""
    dates = [place for place, feature in enumerate(data.features) if feature.kind == "date"]
    if not dates or data.times is not None or data.groups is not None:
        return None
    days = data.X[:, dates[0]]
    return data.changed(times=days, test=None).take((days == days).nonzero()[0])


def _forward_error(model: Model, data: Data, seed: int) -> float | None:
    try:
        return _errors(model, timed, None, Loss.SQUARED, seed)["cv"] if (timed := in_time_order(data)) else None
    except InputError:
        return None  # Too few distinct dates, or too few early rows for this model; nobody asked for this figure.


def drift_notes(forward: float | None, shuffled: float | None, se: float | None) -> Iterator[Note]:
    if forward is not None and shuffled is not None and forward - shuffled > max(0.15 * shuffled, 2 * (se or 0)):
        yield Note(
            "time-drift",
            f"The error is {figure(shuffled)} on shuffled folds but {figure(forward)} forward in time. "
            "To predict later rows, expect the second, and use --time.",
        )
