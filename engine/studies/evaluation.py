"""One model on one data set: its weights and its errors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Folds, Scheme, check_scheme
from engine.messages import Note, listed
from engine.metrics import MAE, MSE, ErrorSummary, Metric, log_likelihood, prepared
from engine.models.base import Model, Predictor
from engine.studies.audit.caveats import Validated, caveats_study
from engine.studies.cross_validation import check, folds_for, standard_error, unseen_level_notes, validate
from engine.studies.inspection.held_out import HeldOut, held_out
from engine.studies.results import Result, final
from engine.studies.sweeps import Case

PREDICTED_ROWS = 100_000
"""Past this many, a family that scores in blocks is not asked for every held-out prediction."""
_MISS = replace(MSE, loss=lambda misses: misses)
_MEASURES = "mse", "rmse", "mae", "log_loss", "auc"


@dataclass(frozen=True, eq=False, kw_only=True)
class FitReport(Result):
    JSON_FIELDS = (
        "model", "knobs", "rows", "target", "features", "validation", "intercept", "coefficients", "std_errors",
        "importances", "train_mse", *(f"{rows}_{measure}" for rows in ("cv", "test", "oob") for measure in _MEASURES),
        "cv_se", "cv_r2", "forward_mse", "forward_rmse", "shuffled_mse", "shuffled_rmse", "sigma", "log_likelihood",
        "base_rate", "train_error_rate", "cv_error_rate", "test_error_rate",
    )  # fmt: skip

    predictor: Predictor
    model: str
    knobs: dict[str, Any]
    rows: int
    target: str
    features: list[str]
    validation: str
    errors: dict[str, ErrorSummary]
    """By the rows that they are measured on: train, cv, test, oob, forward and shuffled, as far as they apply."""
    held_out: HeldOut | None
    cv_se: float | None
    baseline_mse: float
    """The target's variance."""
    base_rate: float | None

    def __getattr__(self, name: str) -> Any:
        """Such as `cv_rmse` or `test_log_loss`."""
        if name not in self.JSON_FIELDS:
            raise AttributeError(name)
        rows, _, measure = name.partition("_")
        return getattr(self.errors[rows], measure) if rows in self.errors else None

    @property
    def intercept(self) -> float | None:
        return weights.intercept if (weights := self.predictor.weights()) else None

    @property
    def coefficients(self) -> dict[str, float] | None:
        return weights.coefficients if (weights := self.predictor.weights()) else None

    @property
    def std_errors(self) -> dict[str, float] | None:
        return weights.std_errors if (weights := self.predictor.weights()) else None

    @property
    def importances(self) -> dict[str, float] | None:
        gains = self.predictor.importances()
        return None if gains is None else dict(zip(self.features, gains.tolist(), strict=True))

    @property
    def cv_r2(self) -> float | None:
        return self.errors["cv"].r2(self.baseline_mse) if "cv" in self.errors else None

    @property
    def sigma(self) -> float:
        return self.errors["train"].rmse

    @property
    def log_likelihood(self) -> float:
        return log_likelihood(self.errors["train"].mse, self.rows)


def knob_values(model: Model) -> dict[str, Any]:
    """The knobs that are set, each as its flag takes it."""
    settings = ((knob, value) for knob, value in model.knobs().items() if value is not None)
    return {knob.name: knob.text(value) if value in knob.words.values() else value for knob, value in settings}


def fit_report(
    model: Model, data: Data, cv: Scheme, metric: Metric, seed: int, seen: HeldOut | None = None
) -> FitReport:
    """`seen` are held-out predictions from `tune`, which spare validating it again."""
    data = prepared(data, metric)
    folds, has_classes = folds_for(data, check_scheme(cv), seed), bool(data.classes)
    check(Case((model,), data), folds)
    predictor = model.fit(data)
    errors = {"train": ErrorSummary.of(predictor.evaluate(data.X), data.y, has_classes)}
    if data.test is not None:
        errors["test"] = ErrorSummary.of(predictor.evaluate(data.test.X), data.test.y, has_classes)
    if (out_of_bag := predictor.out_of_bag()) is not None and (covered := ~np.isnan(out_of_bag)).any():
        errors["oob"] = ErrorSummary.of(out_of_bag[covered], data.y[covered], has_classes)
    cv_se, compared, known = math.nan, model.rough() if seen else model, None
    if seen:
        errors["cv"] = seen.promised or seen.summary(data)
    elif len(folds):
        errors["cv"], cv_se, seen = _cross_validate(model, data, folds, seed)
        known = Validated(errors["cv"].mse, seen.rows, seen.predicted) if cv is None else None
    caveats = final(caveats_study(compared, data, seed, known))
    others = {"forward": caveats.forward_mse, "shuffled": caveats.shuffled_mse}
    errors |= {rows: ErrorSummary(mse) for rows, mse in others.items() if mse is not None}
    report = FitReport(
        predictor=predictor,
        model=model.family,
        knobs=knob_values(model),
        rows=data.rows,
        target=data.target,
        features=[feature.name for feature in data.features],
        validation=data.validation,
        errors={rows: each for rows, each in errors.items() if rows == "train" or not math.isnan(each.mse)},
        held_out=seen,
        cv_se=None if math.isnan(cv_se) else cv_se,
        baseline_mse=float((data.y - data.y[0]).var()),  # Exactly 0 for a constant target.
        base_rate=float(data.y.mean()) if has_classes else None,
    )
    notes = (*predictor.notes, *unseen_level_notes(data, folds), *caveats.notes)
    return report.noting(*notes, *(() if any("constant" in note.code for note in notes) else _constant_notes(data)))


def _cross_validate(model: Model, data: Data, folds: Folds, seed: int) -> tuple[ErrorSummary, float, HeldOut]:
    """The errors, the standard error of their MSE, and held-out predictions: all of them unless that is costly."""
    case, kept = Case((model,), data.changed(test=None)), list[Floats]()
    if folds.leaves_one_out and model.leaves_one_out_at_once(data):
        pieces = model.score_sweep(case.models, case.data, folds, _MISS)
        misses = np.concatenate([piece.folds[:, 0] for piece in pieces if piece.folds is not None])
        seen = HeldOut(rows=np.arange(data.rows), actual=data.y, predicted=data.y + misses)
        return seen.summary(data), standard_error(np.square(misses)), seen
    if model.scores_in_blocks and data.rows > PREDICTED_ROWS and len(folds) > 1 and not data.classes:
        squared, absolute = (final(validate(case, folds, each, seed, folds_only=True)) for each in (MSE, MAE))
        seen = final(held_out(model, data, None, seed, PREDICTED_ROWS // 10))
        summary = ErrorSummary.of(seen.predicted, seen.actual, bool(data.classes))
        return replace(summary, mse=float(squared.cv[0]), mae=float(absolute.cv[0])), float(squared.cv_se[0]), seen
    squared = final(validate(case, folds, MSE, seed, folds_only=True, kept=kept))
    rows = np.argsort(folds.of_row, kind="stable")[data.rows - int(folds.held_out.sum()) :]
    seen = HeldOut(rows=rows, actual=data.y[rows], predicted=np.hstack(kept)[0])
    summary = ErrorSummary.of(seen.predicted, seen.actual, bool(data.classes))
    return replace(summary, mse=float(squared.cv[0])), float(squared.cv_se[0]), seen


def _constant_notes(data: Data) -> tuple[Note, ...]:
    """Reading a file leaves such columns out, but arrays come as they are."""
    varies = np.fmin.reduce(data.X) < np.fmax.reduce(data.X)
    if not (names := [repr(data.features[place].name) for place in np.flatnonzero(~varies)]):
        return ()
    return (Note("constant-column", f"Constant, so of no use in telling rows apart: {listed(names)}."),)
