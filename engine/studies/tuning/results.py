"""What `tune` reports."""

from dataclasses import dataclass
from typing import Any

from engine.messages import warnings_in
from engine.metrics import MSE, ErrorSummary
from engine.models.base import Model, flag_words
from engine.models.boosting import model as boosting
from engine.models.boosting.model import Boost
from engine.models.ensembles.blend import Blend
from engine.params import SEED, Knob, Switch
from engine.studies.evaluation import knob_values
from engine.studies.inspection.held_out import HeldOut
from engine.studies.results import Scored, error_rate
from engine.studies.tuning.search import MEAN


def _fields(*rows: str) -> tuple[str, ...]:
    measures = "mse", "rmse", "mae", "log_loss", "auc", "error_rate"
    return tuple(f"{each}_{measure}" for each in rows for measure in measures)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Measured(Scored):
    errors: dict[str, ErrorSummary]
    """By the rows that they are measured on."""

    def __getattr__(self, name: str) -> Any:
        """Such as `cv_rmse` or `expected_auc`. Like the MSE, the RMSE and MAE are given only under squared loss."""
        if name not in self.JSON_FIELDS:
            raise AttributeError(name)
        rows, _, measure = name.partition("_")
        is_given = rows in self.errors and (self.metric is MSE or measure not in ("rmse", "mae"))
        return getattr(self.errors[rows], measure) if is_given else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate(_Measured):
    JSON_FIELDS = ("kind", "model", "knobs", "flags", *_fields("cv"), "cv_se", "tied")

    kind: str
    fitted_as: Model
    cv_mse: float
    cv_se: float
    tied: bool

    cv_error_rate = error_rate("cv_mse")

    @property
    def model(self) -> str:
        return self.fitted_as.family

    @property
    def knobs(self) -> dict[str, Any]:
        others = {
            param.name: isinstance(param, Switch) or value
            for param, value in self.fitted_as.flags().items()
            if not isinstance(param, Knob) or param is SEED
        }
        return knob_values(self.fitted_as) | others

    @property
    def flags(self) -> list[str]:
        """The words that rebuild it."""
        return flag_words(self.fitted_as)

    @property
    def name(self) -> str:
        """Short enough for a table. Its flags spell it out."""
        if isinstance(self.fitted_as, Blend):
            return f"blend of {len(self.fitted_as.models)} models"
        if self.fitted_as == MEAN:
            return "the mean"
        plain = self.fitted_as.with_param(boosting.SUBSAMPLE, Boost.subsample).with_param(boosting.MAX_FEATURES, None)
        return plain.describe().replace("log target", "log")


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning(_Measured):
    JSON_FIELDS = (
        "loss", "validation", "candidates", "simplest", "best", "choice", *_fields("expected", "baseline", "test"),
        "expected_se", "doubling_gain", "verdict",
    )  # fmt: skip

    stage: str
    validation: str
    candidates: list[Candidate]
    simplest: Candidate | None = None
    best: Candidate | None = None
    choice: Candidate | None = None
    held_out: HeldOut | None = None
    """The choice's out-of-fold predictions. Its rows are places in the data that was tuned."""
    expected_mse: float | None = None
    expected_se: float | None = None
    baseline_mse: float | None = None
    """Of predicting the mean, on the same rows as `expected_mse`."""
    test_mse: float | None = None
    doubling_gain: float | None = None
    verdict: str | None = None

    expected_error_rate = error_rate("expected_mse")
    baseline_error_rate = error_rate("baseline_mse")
    test_error_rate = error_rate("test_mse")

    @property
    def plain_verdict(self) -> str:
        """Without the warnings that lead it, for where they are shown in full."""
        return (self.verdict or "").removeprefix(" ".join(note.headline for note in warnings_in(self.notes))).strip()
