"""Models and data in a few words."""

from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.messages import counted, format_number
from engine.models.base import Model
from engine.params import changed_values
from engine.studies.tuning.search import Candidate
from engine.studies.tuning.tune import Tuning

CANDIDATE_HEADER = "best of its kind", "CV error", "± SE", ""


def model_flags(model: Model) -> str:
    """The flags that choose one family's model."""
    changed = changed_values(model)
    words = (word for param in model.params() if param in changed for word in param.words_for(changed[param]))
    return " ".join(["--model", model.family, *words])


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
