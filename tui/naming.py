"""Models and data in a few words."""

import shlex

from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.messages import counted, format_number
from engine.models.base import Model, flag_words
from engine.studies.tuning.search import Candidate
from engine.studies.tuning.tune import Tuning

CANDIDATE_HEADER = "best of its kind", "CV error", "± SE", ""


def model_flags(model: Model) -> str:
    """The flags that choose this model, as they would be typed."""
    return shlex.join(flag_words(model))


def candidate_row(tuning: Tuning, candidate: Candidate) -> tuple[str, str, str, str]:
    remark = "choice" if candidate is tuning.choice else "tied" * candidate.tied
    return candidate.name, format_number(candidate.cv_mse, 4), format_number(candidate.cv_se, 2), remark


def data_name(data: Data) -> str:
    inputs = data.features[0].name if len(data.features) == 1 else counted(len(data.features), "feature")
    return f"{data.target} from {inputs}, {counted(data.rows, 'row')}"


def scheme_name(cv: Scheme, rows: int = DEFAULT_FOLDS) -> str:
    if isinstance(cv, float):
        return f"{cv:.0%} out"
    return "loo" if cv == "loo" else f"{cv or min(DEFAULT_FOLDS, rows)}-fold"
