"""Choosing among model families, and saying honestly how good the choice is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import Data
from engine.data.folds import Fold, Folds, Scheme, check_scheme, count_units, make_folds
from engine.messages import InputError, Note, counted, warnings_in
from engine.metrics import ERROR_RATE, MSE, ErrorSummary, Metric, prepared
from engine.models.ensembles.blend import Blend
from engine.studies.audit.caveats import caveats_study
from engine.studies.audit.checks import has_rare_class
from engine.studies.inspection.held_out import HeldOut
from engine.studies.learning_curve import measure_gain
from engine.studies.results import final
from engine.studies.tuning.estimate import ErrorEstimate
from engine.studies.tuning.outskirts import without_wild
from engine.studies.tuning.results import Candidate, Tuning
from engine.studies.tuning.search import FamilySearch
from engine.studies.tuning.selection import PICK, Pick, Selection, cross_fitted, select
from engine.studies.tuning.trials import Jury
from engine.studies.tuning.verdict import advice, disclaimer, promise, surprise_notes

FEWEST_ROWS = 10
SEARCHED_ROWS = 5_000, 100_000
SEARCHED_CELLS = 1_500_000
"""A larger table is searched on a sample of this size, within those bounds on its rows."""
JUDGING_ROWS = 4_000
"""Enough held-out rows to tell apart errors that differ by a percent."""
LATEST_SPANS = 3
MOST_FOLDS = 20
FINE_FOLDS = 10
SEARCH_SHARE = 0.85
"""Of the progress."""


def tune_study(data: Data, cv: Scheme, metric: Metric, seed: int, pick: Pick = "simplest") -> Iterator[Tuning]:
    data, cv, pick = prepared(data, metric), check_scheme(cv), PICK.check(pick)
    places = _searched_rows(data, seed)
    searched = (data if len(places) == data.rows else data.take(places)).changed(test=None)
    every_fold, folds, shortcuts = _judging_folds(searched, cv, seed)
    # With a rare class, no model may change a decision, and only the probabilities tell them apart.
    jury = Jury(searched, folds, MSE if metric is ERROR_RATE and has_rare_class(data) else metric)
    search = FamilySearch(jury, seed, every_fold.fewest_training_rows)
    result = Tuning(metric=metric, validation=data.validation, stage="searching", candidates=[], errors={})
    for done in search.run():
        selection = select(jury, search.trials)
        result = replace(result, candidates=_candidates(jury, selection), progress=SEARCH_SHARE * done)
        yield result

    selection = select(jury, trials := without_wild(jury, search.trials))
    guessed = selection.options[0].predictions
    estimate = ErrorEstimate.of(jury, metric, cross_fitted(jury, trials, pick, seed), guessed)
    selection = _doubted(selection, estimate)
    candidates = dict(zip(selection.options, _candidates(jury, selection), strict=True))
    chosen = selection.picked(pick)
    result = replace(
        result,
        candidates=list(candidates.values()),
        simplest=candidates[selection.picked("simplest")],
        best=candidates[selection.picked("best")],
        choice=candidates[chosen],
    )
    is_mean = chosen is selection.options[0]
    if is_mean:
        estimate = ErrorEstimate.of(jury, metric, guessed, guessed)

    # A blend's leading member stands for it in the studies that need many fits.
    rough = (chosen.model.models[0] if isinstance(chosen.model, Blend) else chosen.model).rough()
    verdict = disclaimer(estimate, data, is_mean)
    if estimate.has_skill:
        yield replace(result, stage="reading the learning curve", progress=0.9)
        gain = measure_gain(rough, data, metric, seed)
        if data.times is None:
            estimate = estimate.with_more_rows(gain, data.rows / np.mean([len(fold.train) for fold in folds]))
        else:  # Later rows differ from earlier ones by more than the size of the training set.
            estimate = estimate.further_ahead(chosen.model, jury)
        yield replace(result, stage="splitting the error", progress=0.95)
        verdict = f"{promise(estimate, data)} {advice(rough, searched, estimate, gain, seed)}"
        result = replace(result, doubling_gain=gain.fraction)

    promised = estimate.summaries["expected"]
    seen = HeldOut(rows=places[jury.rows], actual=jury.y, predicted=chosen.predictions, promised=promised)
    result = result.noting(*_sample_notes(data, searched), *shortcuts, *search.notes)
    result = _with_errors(result.noting(*final(caveats_study(rough, data, seed)).notes), estimate, data)
    verdict = " ".join([*(note.headline for note in warnings_in(result.notes)), verdict])
    yield replace(result, stage="done", progress=1.0, verdict=verdict, held_out=seen)


def _searched_rows(data: Data, seed: int) -> Ints:
    if data.rows < FEWEST_ROWS:
        raise InputError(f"Tuning needs at least {FEWEST_ROWS} rows, and there are {data.rows}. Use fit instead.")
    if count_units(data) < 3:
        raise InputError("Tuning needs at least 3 groups or distinct times, to choose on some and check on others.")
    most = int(np.clip(SEARCHED_CELLS // len(data.features), *SEARCHED_ROWS))
    if data.rows <= 1.25 * most:
        return np.arange(data.rows)
    return np.sort(np.random.default_rng([seed, 13]).choice(data.rows, most, replace=False))


def _judging_folds(data: Data, cv: Scheme, seed: int) -> tuple[Folds, Sequence[Fold], list[Note]]:
    """All, and those that judge: last first, since going forward they train on the most rows. A note says why."""
    folds, notes = make_folds(data, cv, seed), []
    if len(folds) > MOST_FOLDS:
        reason = f"it refits every candidate to each fold, so it takes at most {MOST_FOLDS}"
        folds = make_folds(data, FINE_FOLDS, seed)
        notes.append(Note("fewer-folds", f"The search used {FINE_FOLDS} folds: {reason}."))
    enough = len(folds) if cv else math.ceil(JUDGING_ROWS * len(folds) / folds.held_out.sum())
    latest = max(LATEST_SPANS, len(folds) // 2) if folds.forward else len(folds)
    if (used := min(enough, latest)) < len(folds):
        reason = "earlier spans train on too few rows to speak for later ones"
        reason = reason if used == latest else "that holds out enough rows to tell the candidates apart"
        notes.append(Note("last-folds", f"The search used the last {counted(used, 'fold')} of {len(folds)}: {reason}."))
    return folds, folds[::-1][:used], notes


def _sample_notes(data: Data, searched: Data) -> Iterator[Note]:
    if searched.rows < data.rows:
        used = f"The search used {searched.rows:,} of the {data.rows:,} rows."
        yield Note("searched-sample", f"{used} A fit to all may do a little better than promised.")


def _candidates(jury: Jury, selection: Selection) -> list[Candidate]:
    return [
        Candidate(
            metric=jury.metric,
            kind=option.kind,
            fitted_as=option.model,
            cv_mse=option.error,
            cv_se=jury.fold_se(option.losses),
            errors={"cv": jury.summary(option.predictions)},
            tied=tied,
        )
        for option, tied in zip(selection.options, selection.tied, strict=True)
    ]


def _doubted(selection: Selection, estimate: ErrorEstimate) -> Selection:
    """The mean is tied after all if the search's lead over it was modest, and faded on rows that had no say."""
    is_modest = selection.picked("simplest").error > selection.options[0].error / 2
    if is_modest and estimate.lead < 1:
        return replace(selection, tied=[True, *selection.tied[1:]])
    return selection


def _with_errors(result: Tuning, estimate: ErrorEstimate, data: Data) -> Tuning:
    result = replace(
        result,
        errors=estimate.summaries,
        expected_mse=estimate.expected,
        expected_se=estimate.expected_se,
        baseline_mse=estimate.baseline,
    )
    if data.test is None or result.choice is None:
        return result
    predictions = result.choice.fitted_as.train(data).evaluate(data.test.X)
    error = float(result.metric.mean(predictions, data.test.y))
    errors = result.errors | {"test": ErrorSummary.of(predictions, data.test.y, bool(data.classes))}
    return replace(result, errors=errors, test_mse=error).noting(*surprise_notes(estimate, data, errors["test"], error))
