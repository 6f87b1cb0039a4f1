"""Models and data in a few words."""

from typing import TYPE_CHECKING

from engine import knobs
from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Scheme
from engine.knobs import Knob
from engine.messages import counted, format_number
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear
from engine.models.neighbors.model import Neighbors

if TYPE_CHECKING:
    from engine.studies.tuning.search import Candidate
    from engine.studies.tuning.tune import Tuning

CANDIDATE_HEADER = "best of its kind", "CV error", "± SE", ""
_BASES = {"poly": "degree {}", "gaussian": "{} bumps", "spline": "{} splines"}


def model_name(model: Model, without: Knob | None = None) -> str:
    """`without` is a knob that is being swept, so that its value would mislead."""
    if isinstance(model, Bagged):
        size = "" if without is knobs.BAG else f" ×{model.bag}"
        return f"{model_name(model.model, without)}, {'averaged' if model.independent else 'bagged'}{size}"
    if isinstance(model, Average):
        return "blend of " + " + ".join(member.family for member in model.models)
    if isinstance(model, Linear):
        return _linear_name(model, without)
    settings = {knob: value for knob, value in model.settings().items() if knob is not without}
    if isinstance(model, Neighbors):
        return counted(model.neighbors, "neighbour") if settings else "neighbours"
    trees = settings.pop(knobs.TREES, None)
    usual = type(model)().settings()
    unusual = [f"{knob.label} {knob.shown(value)}" for knob, value in settings.items() if value != usual[knob]]
    return ", ".join([model.family + f" of {trees}" * (trees is not None), *unusual])


def _linear_name(model: Linear, without: Knob | None) -> str:
    parts = [f"{model.basis} basis" if without is knobs.DEGREE else _BASES[model.basis].format(model.degree)]
    if model.lam or without is knobs.LAMBDA:
        kind = "ridge" if model.l1_ratio == 0 else "lasso" if model.l1_ratio == 1 else f"{model.l1_ratio:.0%} L1"
        words = [kind] * (without is not knobs.PENALTY) + [f"λ {format_number(model.lam)}"] * (
            without is not knobs.LAMBDA
        )
        parts.append(" ".join(words))
    remarks = {
        "no products": not model.interactions,
        "no intercept": not model.intercept,
        "textbook": model.textbook,
        "by descent": model.solver == "descent",
    }
    return ", ".join([*parts, *(remark for remark, applies in remarks.items() if applies)])


def model_flags(model: Model) -> str:
    """The flags that choose one family's model."""
    usual = type(model)().settings()
    unusual = [f"--{knob.name} {knob.text(value)}" for knob, value in model.settings().items() if value != usual[knob]]
    if isinstance(model, Linear) and not model.interactions:
        unusual.append("--no-interactions")
    if seed := getattr(model, "seed", 0):
        unusual.append(f"--seed {seed}")
    return " ".join([f"--model {model.family}", *unusual])


def candidate_row(tuning: "Tuning", candidate: "Candidate") -> tuple[str, str, str, str]:
    name = "the mean" if candidate.fitted_as.settings().get(knobs.DEGREE) == 0 else model_name(candidate.fitted_as)
    remark = "choice" if candidate is tuning.choice else "tied" * candidate.tied
    return name, format_number(candidate.cv_mse, 4), format_number(candidate.cv_se, 2), remark


def data_name(data: Data) -> str:
    inputs = data.features[0].name if len(data.features) == 1 else counted(len(data.features), "feature")
    return f"{data.target} from {inputs}, {counted(data.rows, 'row')}"


def scheme_name(cv: Scheme, rows: int = DEFAULT_FOLDS) -> str:
    if isinstance(cv, float):
        return f"{cv:.0%} out"
    return "loo" if cv == "loo" else f"{cv or min(DEFAULT_FOLDS, rows)}-fold"
