"""Models and data in a few words."""

import shlex
from collections.abc import Mapping

from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.messages import counted, format_number
from engine.metrics import MSE, ErrorSummary
from engine.models.base import Model, flag_words
from engine.studies.tuning.results import Candidate, Tuning

FOLDS = {
    "shuffled": "shuffled folds",
    "grouped": "folds that keep groups together",
    "forward": "folds that go forward in time",
}


def model_flags(model: Model) -> str:
    """The flags that choose this model, as they would be typed."""
    return shlex.join(flag_words(model))


def candidate_table(tuning: Tuning) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Its header and rows."""
    header = "best of its kind", "CV RMSE" if tuning.candidates[0].metric is MSE else "CV error", "± SE", ""
    return header, [_candidate_row(tuning, candidate) for candidate in tuning.candidates]


def _candidate_row(tuning: Tuning, candidate: Candidate) -> tuple[str, str, str, str]:
    """A squared error is shown as its root, in the target's own units."""
    error, se = candidate.cv_mse, candidate.cv_se
    if candidate.metric is MSE and error:
        error, se = candidate.cv_rmse, se / (2 * candidate.cv_rmse)
    marks = [name for name, marked in (("simplest", tuning.simplest), ("best", tuning.best)) if marked is candidate]
    return candidate.name, format_number(error, 4), format_number(se, 2), ", ".join(marks) or "tied" * candidate.tied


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
