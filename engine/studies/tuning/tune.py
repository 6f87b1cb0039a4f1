"""Choosing among model families, and saying honestly how good the choice is."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.data.dataset import Data
from engine.data.folds import Fold, Scheme, check_scheme, count_units, make_folds
from engine.messages import InputError, Note, warnings_in
from engine.metrics import ERROR_RATE, MSE, Metric, prepared
from engine.studies.audit.caveats import caveats_study
from engine.studies.audit.checks import has_rare_class
from engine.studies.learning_curve import measure_gain
from engine.studies.results import Scored, error_rate, final
from engine.studies.tuning.estimate import ErrorEstimate, limit_sentence, promised_rows
from engine.studies.tuning.search import Candidate, FamilySearch, simplest_tied

FEWEST_ROWS = 10
SMALL_TABLE = 300
SEARCHED_ROWS = 5_000, 40_000
SEARCHED_CELLS = 600_000
"""A larger table is searched on a sample of this size, within those bounds on its rows."""
JUDGING_ROWS = 2_000
"""Enough held-out rows to know an error to a few percent."""
MOST_ROWS = 250_000
"""The choice is checked on at most this many: a forest of millions of rows would take minutes to gain a little."""
HOLDOUT = 0.2
LATEST_SPANS = 3
MOST_FOLDS = 100
FINE_FOLDS = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning(Scored):
    JSON_FIELDS = (
        "loss", "validation", "candidates", "choice", "expected_mse", "expected_se", "baseline_mse", "test_mse",
        "expected_error_rate", "baseline_error_rate", "test_error_rate", "doubling_gain", "verdict",
    )  # fmt: skip

    stage: str
    validation: str
    candidates: list[Candidate]
    choice: Candidate | None = None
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


def tune_study(data: Data, cv: Scheme, metric: Metric, seed: int) -> Iterator[Tuning]:
    whole, cv = prepared(data, metric).some(MOST_ROWS, seed), check_scheme(cv)
    if whole.rows < FEWEST_ROWS:
        raise InputError(f"Tuning needs at least {FEWEST_ROWS} rows, and there are {whole.rows}. Use fit instead.")
    searched, judges = _set_aside(whole, seed)
    asked = make_folds(searched, cv, seed)
    folds = asked if len(asked) <= MOST_FOLDS else make_folds(searched, FINE_FOLDS, seed)
    rounds = len(judges) + 1.5

    # With a rare class, no model may change a decision, and only the probabilities tell them apart.
    search = FamilySearch(searched, folds, MSE if metric is ERROR_RATE and has_rare_class(whole) else metric, seed)
    for done in search.run():
        candidates = search.candidates
        result = Tuning(
            metric=metric, validation=whole.validation, stage="searching", candidates=candidates, progress=done / rounds
        )
        yield result
    result = replace(result, choice=simplest_tied(candidates), stage="checking the choice on unseen rows")
    yield result
    holdout = cv if isinstance(cv, float) else None
    estimate = yield from _judge(result, whole, judges, searched is whole, holdout, seed, rounds)
    result = _judged(result, estimate)
    choice = simplest_tied(result.candidates)

    model, verdict, share = choice.fitted_as, estimate.disclaimer, None
    if estimate.has_skill and choice is not result.candidates[0]:
        yield replace(result, stage="reading the learning curve", progress=1 - 0.5 / rounds)
        gain = measure_gain(model, prepared(data, metric), metric, seed)
        yield replace(result, stage="splitting the error", progress=1 - 0.25 / rounds)
        limit = limit_sentence(model, searched, metric, seed, choice.cv_mse)
        verdict, share = f"{estimate.promise(promised_rows(whole))} {limit} {gain.sentence.capitalize()}", gain.fraction
    on_test = None if whole.test is None else model.score_whole([model], whole, metric).test
    test_mse = None if on_test is None else float(on_test[0])
    notes = final(caveats_study(model, prepared(data, metric), seed)).notes
    notes += () if whole.test is None or test_mse is None else estimate.test_notes(test_mse, whole.test.rows)
    verdict = " ".join([*(note.headline for note in warnings_in(notes)), verdict])
    result = replace(result, stage="done", progress=1.0, verdict=verdict, doubling_gain=share, test_mse=test_mse)
    yield result.noting(*_shortcuts(data.rows, searched, folds is not asked), *search.notes, *notes)


def _set_aside(data: Data, seed: int) -> tuple[Data, list[Fold]]:
    """The rows to search on, and the trials that will judge the choice."""
    if count_units(data) < 3:
        raise InputError("Tuning needs at least 3 groups or distinct times, to choose on some and check on others.")
    most = int(np.clip(SEARCHED_CELLS // len(data.features), *SEARCHED_ROWS))
    if data.rows > 1.25 * most:
        (fold,) = make_folds(data, HOLDOUT, seed)
        return data.take(fold.train).some(most, seed), [fold]
    # On a small table, going without a fifth of the rows would make the choice look much worse than it is.
    is_small = data.rows <= SMALL_TABLE and data.times is None
    folds = make_folds(data, min(FINE_FOLDS, count_units(data)) if is_small else None, seed)
    # Early spans of time train on far fewer rows than the choice will, so only the later ones judge it.
    needed = min(math.ceil(JUDGING_ROWS * len(folds) / data.rows), LATEST_SPANS if folds.forward else len(folds))
    return data, [fold for fold in folds[-needed:] if count_units(data.take(fold.train)) > 1]


def _judge(
    result: Tuning, data: Data, judges: list[Fold], saw_them: bool, cv: Scheme, seed: int, rounds: float
) -> Generator[Tuning, None, ErrorEstimate]:
    """If the search saw a fold's rows, it is run again without them, so that they judge a choice they never swayed."""
    predicted, guessed, metric, candidates = [], [], result.metric, result.candidates
    extrapolates = simplest_tied(candidates).fitted_as.extrapolates
    for turn, fold in enumerate(judges, 1):
        if saw_them:
            training = data.take(fold.train)
            search = FamilySearch(training, make_folds(training, cv, seed), candidates[0].metric, seed)
            yield from (replace(result, progress=(turn + done) / rounds) for done in search.run())
            candidates = search.candidates
        model = simplest_tied(candidates).fitted_as
        (predictions,) = model.predict_sweep([model], data, [fold])
        if not extrapolates:
            # This fold's own pick may be a polynomial, whose wild values the real choice could never give.
            predictions = predictions.clip(data.y[fold.train].min(), data.y[fold.train].max())
        predicted.append(predictions[0])
        guessed.append(np.full(len(fold.test), data.y[fold.train].mean()))
    rows = np.concatenate([fold.test for fold in judges])
    groups = None if data.groups is None else data.groups[rows]
    return ErrorEstimate.of(metric, np.concatenate(predicted), np.concatenate(guessed), data.y[rows], groups)


def _judged(result: Tuning, estimate: ErrorEstimate) -> Tuning:
    """The mean is tied after all if the search's lead over it was modest, and vanished on unseen rows."""
    mean, *others = result.candidates
    if (
        not estimate.has_skill
        and estimate.expected >= estimate.baseline
        and simplest_tied(result.candidates).cv_mse > mean.cv_mse / 2
    ):
        mean = replace(mean, tied=True)
    result = replace(result, candidates=[mean, *others], baseline_mse=estimate.baseline)
    if mean.tied:
        return replace(result, choice=mean, expected_mse=estimate.baseline, expected_se=estimate.baseline_se)
    return replace(result, expected_mse=estimate.expected, expected_se=estimate.expected_se)


def _shortcuts(rows: int, searched: Data, has_fewer_folds: bool) -> Iterator[Note]:
    if searched.rows < rows:
        yield Note("searched-sample", f"The search used {searched.rows:,} of the {rows:,} rows.")
    if rows > MOST_ROWS:
        yield Note(
            "checked-sample", f"The errors are those of {MOST_ROWS:,} rows. A fit to all may do a little better."
        )
    if has_fewer_folds:
        reason = f"it refits every candidate to each fold, so it takes at most {MOST_FOLDS}"
        yield Note("fewer-folds", f"The search used {FINE_FOLDS} folds: {reason}.")
