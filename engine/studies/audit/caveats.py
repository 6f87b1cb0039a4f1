"""What the audit's findings mean for one model: its error under each of the other ways of looking at the table."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from shlex import quote
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data, Findings
from engine.data.feature import Feature
from engine.data.folds import make_folds
from engine.lazy import lazy
from engine.messages import InputError, Note, distinct, format_rounded, warning
from engine.metrics import MSE, NEGLIGIBLE_ERROR
from engine.models.base import Model
from engine.studies.audit.checks import dominance_warning, wild_rows_warning
from engine.studies.audit.grouping import are_small, groups_of
from engine.studies.audit.time_order import LATER_FOLDS, is_survey
from engine.studies.cross_validation import out_of_fold, standard_error, validate
from engine.studies.results import Result, final
from engine.studies.sweeps import Case

COMPARED_ROWS = 10_000
WORTH_TELLING = 1.15
"""How many times larger the error must be for new subjects."""
WORSE_FORWARD = 1.25
MUCH_WORSE = 1.5
MUCH_WORSE_BY_YEAR = 4.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Caveats(Result):
    """Its notes are the data's, with this model's errors written into the warnings."""

    shuffled_mse: float | None = None
    """Where the audit changed the folds, the error that --shuffle would give."""
    forward_mse: float | None = None


class Validated(NamedTuple):
    """The model's cross-validation on the default folds."""

    mse: float
    rows: Ints
    predicted: Floats


def caveats_study(model: Model, data: Data, seed: int, known: Validated | None = None) -> Iterator[Caveats]:
    """It yields between its steps, so that other studies get their turn."""
    result = Caveats(notes=data.notes, progress=0.0)
    comparison = _Comparison(model, data, seed, known if data.rows <= COMPARED_ROWS else None)
    for step in (
        comparison.shuffled,
        comparison.forward,
        comparison.hidden_subjects,
        comparison.dominant,
        comparison.wild,
    ):
        yield result
        result = step(result)
    yield replace(result, progress=1.0, notes=distinct(result.notes))


def _with(result: Caveats, note: Note) -> Caveats:
    """In place of any note of the same kind."""
    return replace(result, notes=(*(old for old in result.notes if old.code != note.code), note))


def _as_category(data: Data, names: tuple[str, ...]) -> Data:
    for place, feature in enumerate(data.features):
        if feature.name in names:
            values, codes = np.unique(data.X[:, place], return_inverse=True)
            X, category = data.X.copy(), Feature(feature.name, "category", tuple(map(str, values)))
            X[:, place] = codes
            data = data.changed(X=X, features=(*data.features[:place], category, *data.features[place + 1 :]))
    return data


def _rmse(mse: float) -> str:
    return format_rounded(math.sqrt(mse))


class _Comparison:
    """On a large table these are made on a sample, with the same rows on both sides."""

    def __init__(self, model: Model, data: Data, seed: int, known: Validated | None) -> None:
        self.model, self.data, self.seed, self.findings = model, data, seed, data.findings or Findings()
        self._known = known

    def _error(self, data: Data) -> tuple[float, float, float]:
        """With its standard error, and the later folds' error. NaN where this model cannot be fitted."""
        rows = data.stand_in(COMPARED_ROWS).changed(test=None)
        try:
            case, folds = Case((self.model,), rows), make_folds(rows, None, self.seed)
            errors = final(validate(case, folds, MSE, self.seed, folds_only=True))
        except InputError:
            return math.nan, math.nan, math.nan
        return float(errors.cv[0]), float(errors.cv_se[0]), float(errors.parts[-LATER_FOLDS:].mean())

    @lazy
    def _usual(self) -> float:
        """The error under the folds in force, which several comparisons share."""
        return self._known.mse if self._known else self._error(self.data)[0]

    def _losses(self, rows: Data) -> Floats:
        """Each row's squared error when it is held out. NaN where this model cannot be fitted."""
        losses = np.full(rows.rows, np.nan)
        if self._known and rows is self.data:
            losses[self._known.rows] = MSE.of(self._known.predicted, rows.y[self._known.rows])
            return losses
        with suppress(InputError):
            folds = make_folds(rows, None, self.seed)
            self.model.check(rows, folds.fewest_training_rows)
            for held, predicted in out_of_fold(self.model, rows, folds):
                losses[held] = MSE.of(predicted, rows.y[held])
        return losses

    def shuffled(self, result: Caveats) -> Caveats:
        data, original = self.data, self.data.unaudited
        changed = next((note for note in result.notes if note.code in ("subjects", "copies", "forward")), None)
        if changed is None or original is None:
            return result
        leaks = [name for name, _ in self.findings.left_out if name != self.findings.subject]
        original = original.without(leaks).changed(y=data.y, classes=data.classes)
        error = self._error(_as_category(original, dict(changed.remedy).get("category", ())))[0]
        if math.isnan(error):
            return result
        message = f"{changed.message.removesuffix('.')}: the RMSE is then {_rmse(error)}."
        return replace(_with(result, replace(changed, message=message)), shuffled_mse=error)

    def forward(self, result: Caveats) -> Caveats:
        data, name = self.data, self.findings.time
        if not name or data.times is not None or data.shuffle:
            return result
        times = data.column(name)
        timed = data.changed(times=times, groups=None).take(np.flatnonzero(~np.isnan(times)))
        forward, _, later = self._error(timed)
        if math.isnan(forward):
            return result
        result, usual = replace(result, forward_mse=forward), self._usual
        # A mere year among the features is seldom what a table is about, so it takes more to be worth a warning.
        is_dated = any(feature.name == name and feature.kind == "date" for feature in data.features)
        factor = WORSE_FORWARD if is_dated or not is_survey(times) else MUCH_WORSE_BY_YEAR
        if not forward > factor * usual + NEGLIGIBLE_ERROR * data.y.var():
            return result
        # Forward folds also train on fewer rows. Times dealt out at random show what that alone costs.
        control, se, later_control = self._error(
            timed.changed(times=np.random.default_rng([self.seed, 16]).permutation(timed.column(name)))
        )
        # The first folds train on so few rows that their errors are mostly luck.
        if not (forward > max(factor * control, control + 2 * se) and later > factor * max(later_control, usual)):
            return result
        message = (
            f"This model's RMSE is {_rmse(usual)} here, but {_rmse(forward)} forward in time. "
            f"To predict later rows, expect the second, and give --time {quote(name)}."
        )
        return _with(result, warning("time-drift", message, time=name))

    def hidden_subjects(self, result: Caveats) -> Caveats:
        if not (traits := self.findings.subject_traits):
            return result
        rows = self.data.stand_in(COMPARED_ROWS)
        groups = groups_of(rows.column(traits[0]))
        known, new = self._losses(rows), self._losses(rows.changed(groups=groups))
        # Subjects differ far more than the two errors of one subject do, so the comparison is paired.
        gaps, usual, grouped = np.bincount(groups, new - known).astype(np.float64), known.mean(), new.mean()
        # Few rows that agree in two traits are surely one subject. On less evidence, the errors must differ more.
        factor, margin = (WORTH_TELLING, 1) if len(traits) > 1 and are_small(groups) else (MUCH_WORSE, 2)
        is_clear = gaps.mean() > margin * standard_error(gaps)
        if not (is_clear and grouped > factor * usual + NEGLIGIBLE_ERROR * rows.y.var()):
            return result
        message = (
            f"Rows that share {' and '.join(map(repr, traits))} look like repeats of one subject: the RMSE is "
            f"{_rmse(usual)} for known subjects, but {_rmse(grouped)} for new ones. "
            f"To predict new ones, give --group {quote(traits[0])}."
        )
        return _with(result, warning("hidden-subjects", message, group=traits[0]))

    def dominant(self, result: Caveats) -> Caveats:
        if not (name := self.findings.dominant):
            return result
        usual, error = self._usual, self._error(self.data.without([name]))[0]
        errors = (
            "" if math.isnan(usual + error) else f"The RMSE is {_rmse(usual)} with it, and {_rmse(error)} without. "
        )
        return _with(result, dominance_warning(name, errors))

    def wild(self, result: Caveats) -> Caveats:
        data, numbers = self.data, self.findings.wild_rows
        if not (is_wild := np.isin(data.numbers, numbers)).any():
            return result
        error = self._error(data.take(np.flatnonzero(~is_wild)))[0]
        # They were found by other models, and this one may not suffer from them.
        is_better = error < self._usual
        without = f"Without {'it' if len(numbers) == 1 else 'them'} the RMSE is {_rmse(error)}. " if is_better else ""
        return _with(result, wild_rows_warning(data, numbers, without))
