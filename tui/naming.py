"""Models and data in a few words."""

import shlex
from collections.abc import Mapping

from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.messages import counted, format_number
from engine.metrics import LOG_LOSS, RMSE, ErrorSummary
from engine.models.base import Model, flag_words
from engine.studies.tuning.results import Tuning
from engine.studies.tuning.verdict import spoken_metric

FOLDS = {
    "shuffled": "shuffled folds",
    "grouped": "folds that keep groups together",
    "forward": "folds that go forward in time",
}


def model_flags(model: Model) -> str:
    """The flags that choose this model, as they would be typed."""
    return shlex.join(flag_words(model))


def candidate_table(tuning: Tuning) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Its header and rows: a name, two figures and the marks."""
    first, rows = tuning.candidates[0], list[tuple[str, ...]]()
    spoken = spoken_metric(first.metric, first.errors["cv"])
    for each in tuning.candidates:
        errors = each.errors["cv"]
        if spoken is RMSE:
            figures = format_number(errors.rmse, 4), format_number(each.cv_se / (2 * errors.rmse or 1), 2)
        else:
            error = errors.log_loss if spoken is LOG_LOSS else errors.error_rate
            # Each fold's base rate is low where its own rows' is high, which would read as an AUC below a half.
            figures = format_number(error, 4), "" if each is first or errors.auc is None else f"{errors.auc:.3f}"
        marks = [name for name, marked in (("simplest", tuning.simplest), ("best", tuning.best)) if marked is each]
        rows.append((each.name, *figures, ", ".join(marks) or "tied" * each.tied))
    return ("best of its kind", *(("CV RMSE", "± SE") if spoken is RMSE else (spoken.label, "AUC")), ""), rows


def error_rows(errors: Mapping[str, ErrorSummary], has_classes: bool) -> tuple[list[str], list[list[str]]]:
    """A table's header and rows, with the target's own units first."""
    measures = {"RMSE": "rmse", "MAE": "mae", "MSE": "mse"}
    if has_classes:
        measures = {"log loss": "log_loss", "AUC": "auc", "error rate": "error_rate", "MSE": "mse"}
    rows = [
        [name, *(format_number(getattr(each, key), 5) for key in measures.values())] for name, each in errors.items()
    ]
    return ["error", *measures], rows


def data_name(data: Data) -> str:
    inputs = data.features[0].name if len(data.features) == 1 else counted(len(data.features), "feature")
    return f"{data.target} from {inputs}, {counted(data.rows, 'row')}"


def scheme_name(cv: Scheme, rows: int = DEFAULT_FOLDS) -> str:
    if isinstance(cv, float):
        return f"{cv:.0%} out"
    return "loo" if cv == "loo" else f"{cv or min(DEFAULT_FOLDS, rows)}-fold"
