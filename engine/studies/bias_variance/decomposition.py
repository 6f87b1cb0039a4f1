"""Bias², variance and noise, at one setting or along a knob."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import Scheme, check_scheme, make_folds
from engine.data.problems import NOISE, ROWS
from engine.messages import Note, format_number
from engine.metrics import ERROR_RATE, LOG_LOSS, MSE, Metric, guessing_error, prepared
from engine.models.base import Model
from engine.params import Knob, magnitude
from engine.studies.bias_variance.halves import decompose_by_halves, default_halvings
from engine.studies.bias_variance.noise import estimate_noise
from engine.studies.bias_variance.simulation import RESOLVED, Parts, Pointwise, default_repeats, simulate
from engine.studies.bias_variance.tails import unmet_error
from engine.studies.curves import ErrorCurve, curve_study
from engine.studies.results import Scored, Throttle, error_rate
from engine.studies.sweeps import Case, Sweep, plan

FEWEST_FOR_RHO = 5


class EnsembleVariance:
    def __init__(self, models: Sequence[Model]) -> None:
        self._pairs: list[tuple[Model, Model]] = []
        if (size := models[0].size_knob) is not None:
            self._many = max(FEWEST_FOR_RHO, *(magnitude(model.knobs()[size]) for model in models))
            self._pairs = [(model.with_param(size, 1), model.with_param(size, self._many)) for model in models]
        extra = dict.fromkeys(model for pair in self._pairs for model in pair)
        self.fitted = (*models, *(model for model in extra if model not in models))
        """The models, and then those whose variances are needed besides."""

    def figures(self, variances: Floats) -> dict[str, Floats]:
        """From the variance of each model in `fitted`, by solving ρσ² + (1 − ρ)σ²/m for ρ."""
        if not self._pairs:
            return {}
        place = {model: at for at, model in enumerate(self.fitted)}
        one, many = variances[[[place[model] for model in pair] for pair in self._pairs]].T
        with np.errstate(all="ignore"):
            return {"member_variance": one, "rho": np.clip((self._many * many / one - 1) / (self._many - 1), 0, 1)}


MOST_FOLDS = 10
EQUAL = 0.002
"""Totals within this share of each other are equally good."""
REPEATS = Knob("repeats", "Training sets to fit.", "R", label="repeats", lowest=2, highest=limits.REPEATS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Decomposition(Scored):
    """A figure that depends on the knob is an array when there is one to go `over`; otherwise it is a number."""

    JSON_FIELDS = (
        "over", "values", "loss", "bias2", "bias2_se", "variance", "noise", "total", "unstable", "repeats",
        "bias2_plus_noise", "noise_at_most", "rows_per_fit", "cv_mse", "cv_error_rate", "rho", "member_variance",
    )  # fmt: skip

    over: str | None
    knob: Knob | None
    values: list[Any] | None
    bias2: Any = None
    """NaN where wild fits leave nothing known of it."""
    bias2_se: Any = None
    variance: Any
    noise: Any = None
    total: Any
    unstable: Any
    repeats: int
    bias2_plus_noise: Any = None
    noise_at_most: float | None = None
    rows_per_fit: Any = None
    cv_mse: Any = None
    """On a table, the error at full size, where `total` is the error of fits to `rows_per_fit` rows."""
    rho: Any = None
    member_variance: Any = None
    pointwise: Pointwise | None = None
    unmet: Any = 0.0
    """Along the knob, what samples too rare for the simulation would add to the total. It only guides `best`."""

    cv_error_rate = error_rate("cv_mse")

    @cached_property
    def best_index(self) -> int | None:
        """Where the total is lowest along the knob. Of equals, the simplest."""
        if self.knob is None or not (values := self.values):
            return None
        # A variance that a few fits carry is usually too low, since the wildest have yet to be drawn.
        with np.errstate(over="ignore", invalid="ignore"):
            totals = self.total + self.unmet + np.where(self.unstable, self.variance, 0)
        if not np.isfinite(totals).any():
            return None
        equals = np.flatnonzero(totals / (1 + EQUAL) <= np.nanmin(totals)).tolist()
        simplest = max if self.knob.flexible < 0 or self.knob.ends else min
        return int(simplest(equals, key=lambda index: magnitude(values[index])))

    @property
    def best(self) -> Any:
        return None if self.best_index is None else (self.values or [])[self.best_index]

    @property
    def bias2_below(self) -> Floats:
        """Along the knob: a bound where bias² is too small to measure, infinity where it is unknown, and else NaN."""
        if self.bias2_se is None:
            return np.full(np.shape(self.variance) or (1,), np.nan)
        bias, margin = np.atleast_1d(self.bias2, RESOLVED * self.bias2_se)
        return np.where(np.isnan(bias) & ~np.isnan(margin), np.inf, np.where(bias < margin, bias + margin, np.nan))

    @property
    def parts(self) -> dict[str, Floats]:
        """What adds up to the total, by name, each along the knob."""
        bias, variance = ("bias", "net variance") if self.metric.needs_classes else ("bias²", "variance")
        parts = {bias: self.bias2, variance: self.variance, "noise": self.noise}
        if self.bias2 is None:
            parts = {f"{bias}+noise": self.bias2_plus_noise, variance: self.variance}
        return {name: np.broadcast_to(value, np.shape(self.variance) or (1,)) for name, value in parts.items()}

    def beside(self, curve: ErrorCurve) -> "Decomposition":
        """With what cross-validation at full size adds to a table's split."""
        if self.bias2_plus_noise is None or (best := curve.best_index) is None or curve.metric is not self.metric:
            return self
        cv, cv_se = curve.errors.cv, np.nan_to_num(curve.errors.cv_se, posinf=0)
        full_size = cv if self.over else float(cv[0])
        return replace(self, cv_mse=full_size, noise_at_most=float(cv[best] + 1.645 * cv_se[best]))


def decomposition_study(
    model: Model,
    data: Data,
    over: str | None,
    values: Iterable[Any] | None,
    repeats: int | None,
    cv: Scheme,
    metric: Metric,
    seed: int,
) -> Iterator[Decomposition]:
    data, cv = prepared(data, metric), check_scheme(cv)
    metric = (
        MSE if metric is LOG_LOSS else metric
    )  # Log loss has no such parts, so the probabilities' squares stand in.
    repeats = None if repeats is None else REPEATS.check(repeats)
    if data.problem is None:
        folds = make_folds(data, cv, seed)
        folds = folds if len(folds) <= MOST_FOLDS else make_folds(data, MOST_FOLDS, seed)
    sweep = plan(model, data, over, values, data.rows if data.problem else folds.fewest_training_rows // 2)
    counts = [repeats or _usual_repeats(case) for case in sweep.cases]
    _check(sweep, counts)
    noise = estimate_noise(data, seed) if data.problem is None and metric is MSE else None

    throttle = Throttle()
    done: list[_Measured] = []
    for case, count in zip(sweep.cases, counts, strict=True):
        members = EnsembleVariance(case.models)
        if (problem := case.data.problem) is None:
            study = decompose_by_halves(replace(case, models=members.fitted), folds, count, metric, seed)
        else:
            study = simulate(members.fitted, problem, problem.probes(), case.data.rows, count, metric, seed)
        for parts in study:
            latest = _Measured(case, members, parts)
            if throttle.due(progress := (len(done) + parts.progress) / len(sweep.cases)):
                yield replace(_assemble(sweep, [*done, latest], noise, metric), progress=progress)
        done.append(latest)
    result = _assemble(sweep, done, noise, metric)
    if sweep.over and len(sweep.cases) == 1 and metric is MSE:
        result = replace(result, unmet=unmet_error(case.models, case.data, count, seed))
    yield result.noting(*data.notes, *_notes(result))


def decomposition_with_cv(
    model: Model,
    data: Data,
    over: str | None,
    values: Iterable[Any] | None,
    repeats: int | None,
    cv: Scheme,
    metric: Metric,
    seed: int,
) -> Iterator[Decomposition]:
    """On a table, the decomposition is followed by the cross-validated error at full size."""
    first = 1.0 if data.problem else 0.8
    for found in decomposition_study(model, data, over, values, repeats, cv, metric, seed):
        yield replace(found, progress=first * found.progress)
    for curve in () if data.problem else curve_study(model, data, over, found.values, cv, metric, seed):
        yield replace(found.beside(curve), progress=1 - (1 - first) * (1 - curve.progress))


def bias2_text(bias2: float, below: float, digits: int = 3) -> str:
    """From one of a decomposition's `bias2` and `bias2_below`."""
    if np.isnan(below):
        return format_number(bias2, digits)
    return "?" if np.isinf(below) else f"<{format_number(below, 2)}"


def _usual_repeats(case: Case) -> int:
    if case.data.problem:
        return default_repeats(case.data)
    size = case.models[0].size_knob
    return default_halvings(case.data, max(magnitude(model.knobs()[size]) if size else 1 for model in case.models))


def _check(sweep: Sweep, repeats: list[int]) -> None:
    fits = [count * len(case.models) for case, count in zip(sweep.cases, repeats, strict=True)]
    rows = sum(count * case.fraction * case.data.rows for case, count in zip(sweep.cases, fits, strict=True))
    remedy = "Use fewer --repeats or --values."
    limits.require(sum(fits), limits.FITS, "fits (repeats × values)", remedy)
    limits.require(rows, limits.FITTED_ROWS, "fitted rows (repeats × values × rows)", remedy)
    for case in sweep.cases:
        for model in case.models:
            model.check(case.data, case.data.rows)


@dataclass(frozen=True, eq=False)
class _Measured:
    case: Case
    members: EnsembleVariance
    parts: Parts

    def columns(self, metric: Metric) -> dict[str, Floats]:
        """Each figure for each of the case's own models."""
        count = len(self.case.models)
        names = ("bias", "bias_se", "variance", "unstable", "noise", "rows_per_fit")
        found = {name: np.broadcast_to(getattr(self.parts, name), len(self.members.fitted))[:count] for name in names}
        return found | (self.members.figures(self.parts.variance) if metric is MSE else {})


def _assemble(sweep: Sweep, measured: list[_Measured], noise: float | None, metric: Metric) -> Decomposition:
    pieces = [item.columns(metric) for item in measured]
    pending = len(sweep.values) - sum(len(piece["bias"]) for piece in pieces)
    found = {name: np.concatenate([*(piece[name] for piece in pieces), [np.nan] * pending]) for name in pieces[0]}
    bias, variance, unstable = found["bias"], found["variance"], found["unstable"] == 1

    def along(series: Any, varies: bool = True) -> Any:
        return series if sweep.over and varies else series[0].item()

    figures: dict[str, Any] = {"variance": along(variance), "unstable": along(unstable)}
    if sweep.cases[0].data.problem is not None:
        figures["noise"] = along(found["noise"], sweep.knob is NOISE)
        with np.errstate(over="ignore"):
            margin = RESOLVED * found["bias_se"]
            is_unknown = (bias < margin) & (margin > max(guessing_error(case.data, metric) for case in sweep.cases))
            figures["bias2"] = along(np.where(is_unknown, np.nan, bias))
            figures["bias2_se"] = along(found["bias_se"]) if metric is MSE else None
            figures["total"] = along(bias + variance + found["noise"])
    else:
        rows = along(np.nan_to_num(found["rows_per_fit"]).astype(int), sweep.knob is ROWS)
        with np.errstate(over="ignore", invalid="ignore"):
            figures |= {"bias2_plus_noise": along(bias), "total": along(bias + variance), "rows_per_fit": rows}
        if noise is not None:
            # Noise cannot exceed any model's bias² plus noise; a wild model's figure is too rough to count.
            noise = max(0.0, float(np.min(bias, initial=noise, where=~unstable & (bias >= variance / 10))))
            noise = noise if sweep.over else min(noise, max(float(bias[0]), 0.0))
            figures |= {"noise": noise, "bias2": along(np.maximum(bias - noise, 0))}
    by_size = sweep.knob is sweep.cases[0].models[0].size_knob
    figures |= {name: along(found[name], not by_size) for name in ("rho", "member_variance") if name in found}
    last = measured[-1].parts
    values, pointwise = (sweep.values, None) if sweep.over else (None, last.pointwise)
    return Decomposition(
        over=sweep.over,
        knob=sweep.knob,
        values=values,
        metric=metric,
        repeats=last.repeats,
        pointwise=pointwise,
        **figures,
    )


def _notes(decomposition: Decomposition) -> Iterator[Note]:
    if np.any(decomposition.unstable):
        yield Note("unstable", "A few training sets carry most of the variance, so its size changes from run to run.")
    if np.isinf(decomposition.bias2_below).any():
        yield Note("bias-unknown", "Where the fits are wild, bias² is lost in the simulation's own error.")
    if decomposition.metric is ERROR_RATE:
        meaning = "bias is the majority prediction's, and variance is net, so it can be negative"
        yield Note("zero-one-split", f"The parts are error rates, not squares: {meaning}.")
    if decomposition.rows_per_fit is not None:
        size = (
            f"{decomposition.rows_per_fit:,} rows"
            if np.ndim(decomposition.rows_per_fit) == 0
            else "half of each training set"
        )
        yield Note("half-size", f"The split is for fits to {size}: it compares disjoint halves of the training rows.")
        if decomposition.noise is None and decomposition.metric is MSE:
            yield Note("noise-unknown", "Bias² and noise cannot be told apart without one feature or repeated inputs.")
