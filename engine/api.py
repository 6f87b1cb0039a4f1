"""The studies as plain functions that wait for the last result."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

from engine import work
from engine.data import loading, samples
from engine.data.dataset import Data
from engine.data.folds import Scheme
from engine.messages import InputError
from engine.metrics import metric_named
from engine.models.sklearn_adapter import as_model
from engine.params import SEED
from engine.studies.audit.checks import audit
from engine.studies.bias_variance.decomposition import Decomposition, decomposition_with_cv
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.evaluation import FitReport, fit_report
from engine.studies.results import final
from engine.studies.tuning.tune import Tuning, tune_study


def load(source: str | Path | bytes, *, test: str | Path | bytes | None = None, **keywords: Any) -> Data:
    """A file's rows, read and audited. The keywords are the command line's flags."""
    return audit(loading.load(source, test=test, **keywords))


def sample(name: str, **keywords: Any) -> Data:
    """A bundled table's rows. The keywords are those of `load`."""
    return audit(samples.sample(name, **keywords))


def evaluate(
    model: Any,
    data: Data,
    *,
    cv: Scheme = None,
    loss: str = "squared",
    seed: int | None = None,
    jobs: int | None = None,
    shuffle: bool = False,
) -> FitReport:
    """One model's weights and errors, as `regtui fit` reports them."""
    with work.session(_jobs(jobs)):
        return fit_report(as_model(model), _audited(data, shuffle), cv, metric_named(loss), _seed(data, seed))


def error_curve(
    model: Any,
    data: Data,
    over: str | None = None,
    values: Iterable[Any] | None = None,
    *,
    cv: Scheme = None,
    loss: str = "squared",
    seed: int | None = None,
    jobs: int | None = None,
    shuffle: bool = False,
) -> ErrorCurve:
    """Training, cross-validated and test error for each value of a knob."""
    return final(
        curve_study(as_model(model), _audited(data, shuffle), over, values, cv, metric_named(loss), _seed(data, seed)),
        _jobs(jobs),
    )


def bias_variance(
    model: Any,
    data: Data,
    over: str | None = None,
    values: Iterable[Any] | None = None,
    *,
    repeats: int | None = None,
    cv: Scheme = None,
    loss: str = "squared",
    seed: int | None = None,
    jobs: int | None = None,
    shuffle: bool = False,
) -> Decomposition:
    """Bias², variance and noise: by simulation on a problem, and from disjoint halves on a table."""
    data = _audited(data, shuffle)
    validation = cv, metric_named(loss), _seed(data, seed)
    return final(decomposition_with_cv(as_model(model), data, over, values, repeats, *validation), _jobs(jobs))


def tune(
    data: Data,
    *,
    cv: Scheme = None,
    loss: str = "squared",
    seed: int | None = None,
    jobs: int | None = None,
    shuffle: bool = False,
) -> Tuning:
    """The best of each model family, which to choose, and what error to expect of it."""
    return final(tune_study(_audited(data, shuffle), cv, metric_named(loss), _seed(data, seed)), _jobs(jobs))


def _audited(data: Data, shuffle: bool) -> Data:
    if not isinstance(data, Data):
        raise InputError("data must come from engine.load, engine.problem or engine.Data(X, y).")
    return audit(data, shuffle)


def _jobs(jobs: object) -> int | None:
    if jobs is None or isinstance(jobs, Integral):
        return None if jobs is None else int(jobs)
    raise InputError(f"--jobs must be a whole number, not {jobs!r}.")


def _seed(data: Data, seed: int | None) -> int:
    """A problem's own seed also seeds its folds, as --seed does."""
    return data.seed if seed is None else int(SEED.check(seed))
