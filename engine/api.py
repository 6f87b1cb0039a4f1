"""The studies as plain functions that wait for the last result."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data import loading, samples
from engine.data.dataset import Data, encode, recode
from engine.data.folds import Scheme, check_scheme
from engine.data.tables.options import split_keywords
from engine.messages import InputError, Note, counted
from engine.metrics import metric_named
from engine.models.sklearn_adapter import as_model
from engine.params import SEED
from engine.studies.audit.checks import audit
from engine.studies.bias_variance.decomposition import Decomposition, decomposition_with_cv
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.evaluation import FitReport, fit_report
from engine.studies.explanation import Explanation, explanation_study
from engine.studies.results import final
from engine.studies.scoring import Score, score_rows
from engine.studies.tuning.results import Tuning
from engine.studies.tuning.selection import Pick
from engine.studies.tuning.tune import tune_study

if TYPE_CHECKING:
    from engine.storage import SavedModel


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
    pick: Pick = "simplest",
) -> Tuning:
    """The best of each kind of model, which to choose, and what error to expect of it."""
    return final(tune_study(_audited(data, shuffle), cv, metric_named(loss), _seed(data, seed), pick), _jobs(jobs))


def explain(
    model: Any,
    data: Data | None = None,
    *,
    cv: Scheme = None,
    seed: int | None = None,
    jobs: int | None = None,
    shuffle: bool = False,
) -> Explanation:
    """What drives a model on these rows. A saved model, or its path, needs none."""
    if data is None:
        return _saved(model).explanation()
    data = _audited(data, shuffle)
    study = explanation_study(as_model(model), data, check_scheme(cv), _seed(data, seed))
    return final(study, _jobs(jobs)).noting(*data.notes)


def score(model: Any, data: Any, y: Any = None, *, threshold: float | None = None, **keywords: Any) -> Score:
    """A saved model's errors on a file, a DataFrame, or X and y. The keywords are the flags for reading a file."""
    saved = _saved(model)
    threshold, absent = saved.checked_threshold(threshold), 0
    both, file = (*saved.features, saved.outcome), None
    blocks: Iterable[tuple[Floats, Floats]]
    if isinstance(data, str | Path | bytes):
        sampled = loading.subsample(keywords.pop("rows", None), keywords.pop("seed", 0))
        file = loading.read_rows(data, split_keywords(keywords)[0], both, sampled, keeps_all=False)
        blocks = ((values[:, :-1], values[:, -1]) for values in file)
    elif isinstance(data, Data):
        blocks = [(recode(data, saved.features), data.y)]
    else:
        X = encode(data, saved.features)[0]
        blocks = [(X, encode(data if y is None else _column(saved.target, y), both[-1:])[0][:, 0])]

    def with_targets() -> Iterator[tuple[Floats, Floats]]:
        nonlocal absent
        has_any = False
        for X, given in blocks:
            if len(X) != len(given):
                raise InputError(f"There are {len(X):,} rows, but {len(given):,} targets.")
            known = ~np.isnan(coded := saved.coded_targets(given))
            absent += int((~known).sum())
            if known.any():
                has_any = True
                yield X[known], coded[known]
        if not has_any:
            raise InputError(f"No row has a value of {saved.target!r} to score against.")

    with work.session():
        found = score_rows(saved.predictor, saved.card, drift := saved.drift(), with_targets(), threshold)
    notes = tuple(map(drift.as_expected, file.notes if file else ()))
    if absent:
        message = f"Left out {counted(absent, 'row')} with no {saved.target!r}."
        notes += (Note("missing-target", message, "warning" if absent > found.rows else "info"),)
    if saved.card is None:
        notes += (Note("no-promise", "This model holds no record of its training to compare with. Refit it."),)
    return found.noting(*notes, *drift.outside())


def _column(name: str, values: Any) -> Any:
    import pandas as pd

    return pd.DataFrame({name: np.ravel(values)})


def _saved(model: Any) -> "SavedModel":
    from engine.storage import SavedModel, load_model

    if not isinstance(model, SavedModel | str | Path):
        raise InputError("This needs a saved model or its path. For any other model, give explain the data too.")
    return model if isinstance(model, SavedModel) else load_model(model)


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
