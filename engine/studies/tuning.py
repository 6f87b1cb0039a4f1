"""Choosing among model families, and saying honestly how good the choice is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine import knobs
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.folds import DEFAULT_FOLDS, Folds, Scheme, Trial, make_folds
from engine.losses import Loss
from engine.messages import InputError, Note, figure
from engine.models.base import Model
from engine.studies.curve import curve_study
from engine.studies.learning import Gain, doubling_gain
from engine.studies.results import Result, final
from engine.studies.search import Candidate, search, simplest_tied
from engine.studies.split import split_study

FEWEST_ROWS = 10
SEARCHED_ROWS = 40_000
JUDGING_ROWS = 4_000
"""Enough held-out rows to know an error to a few percent."""
MOST_JUDGING_ROWS = 100_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning(Result):
    JSON_FIELDS = (
        "loss", "candidates", "choice", "expected_mse", "expected_se", "baseline_mse", "test_mse", "doubling_gain",
        "verdict",
    )  # fmt: skip

    loss: Loss
    stage: str
    candidates: list[Candidate]
    choice: Candidate | None = None
    expected_mse: float | None = None
    expected_se: float | None = None
    baseline_mse: float | None = None
    """Of predicting the mean, on the same rows as `expected_mse`."""
    test_mse: float | None = None
    doubling_gain: float | None = None
    verdict: str | None = None


def tune_study(data: Data, cv: Scheme, loss: Loss, seed: int) -> Iterator[Tuning]:
    whole = loss.prepared(data)
    if whole.rows < FEWEST_ROWS:
        raise InputError(f"Tuning needs at least {FEWEST_ROWS} rows, and there are {whole.rows}. Use fit instead.")
    data, outer = _set_aside(whole, seed)
    folds = make_folds(data, cv, seed)
    rounds = len(outer) + 1.5 if data is whole else 1.5

    for candidates, done in search(data, folds, loss, seed):
        result = Tuning(loss=loss, stage="searching", candidates=candidates, progress=done / rounds)
        yield result
    choice = simplest_tied(candidates)
    result = replace(result, choice=choice, stage="checking the choice on unseen rows")

    # The whole search is run again without each outer fold, so that fold judges a choice it had no part in.
    losses, guesses = [], []
    for turn, trial in enumerate(outer, 1):
        training, chosen = whole.take(trial.train), choice
        if data is whole:
            for found, done in search(training, make_folds(training, None, seed), loss, seed):
                chosen = simplest_tied(found)
                yield replace(result, progress=(turn + done) / rounds)
        target = whole.y[trial.test]
        losses.append(loss.of(_predict(chosen.fitted_as, whole, trial), target))
        guesses.append(loss.of(np.full(len(target), training.y.mean()), target))
    yield replace(result, stage="reading the learning curve", progress=1 - 0.5 / rounds)
    result = _conclude(result, choice.fitted_as, data, folds, np.concatenate(losses), np.concatenate(guesses), seed)
    if whole.test is not None:
        on_test = choice.fitted_as.score_whole([choice.fitted_as], whole, loss).test
        result = replace(result, test_mse=None if on_test is None else float(on_test[0]))
    yield result.noting(*whole.notes, *_notes(whole, data))


def _set_aside(data: Data, seed: int) -> tuple[Data, list[Trial]]:
    """The rows to search on, and the trials that will judge the choice."""
    if data.rows > 1.25 * SEARCHED_ROWS:
        (trial,) = make_folds(data, min(0.2, MOST_JUDGING_ROWS / data.rows), seed)
        return data.take(trial.train).some(SEARCHED_ROWS, seed), [trial]
    folds = make_folds(data, None, seed)
    needed = math.ceil(JUDGING_ROWS / (data.rows / DEFAULT_FOLDS))
    outer = [trial for trial in folds[-needed:] if _can_fold(data.take(trial.train))]
    if not outer:
        raise InputError("Tuning needs at least 3 groups or distinct times, to choose on some and check on others.")
    return data, outer


def _can_fold(data: Data) -> bool:
    keys = data.times if data.times is not None else data.groups
    return keys is None or len(np.unique(keys)) > 1


def _predict(model: Model, data: Data, trial: Trial) -> Floats:
    return np.asarray(next(model.predict_sweep([model], data, [trial]))[0])


def _conclude(
    result: Tuning, model: Model, data: Data, folds: Folds, losses: Floats, guesses: Floats, seed: int
) -> Tuning:
    expected, baseline, root = float(losses.mean()), float(guesses.mean()), math.sqrt(len(losses))
    result = replace(
        result, stage="done", progress=1.0, expected_mse=expected, expected_se=float(losses.std()) / root,
        baseline_mse=baseline,
    )  # fmt: skip
    label = result.loss.label
    guessing = "predicting the mean" if result.loss is Loss.SQUARED else "predicting the commoner class"
    if model.settings().get(knobs.DEGREE) == 0 or baseline - expected <= 2 * float((guesses - losses).std()) / root:
        verdict = (
            f"No model is shown to beat {guessing} ({label} {figure(expected)} against {figure(baseline)}). "
            "The error is noise as far as these features and rows can show, and the data cannot tell what twice "
            "the rows would gain."
        )
        return replace(result, verdict=verdict)

    cv = min(len(folds), DEFAULT_FOLDS) if len(folds) > 1 else None
    try:
        sizes = [data.rows // 4, data.rows // 2, data.rows]
        gain = doubling_gain(final(curve_study(model, data, "rows", sizes, cv, result.loss, seed)), 2)
        limit = _limit(model, data, cv, result.loss, seed)
    except InputError:
        # The chosen model cannot be fitted to a fraction of so few rows.
        limit, gain = "There are too few rows to split the error.", Gain(None)
    verdict = (
        f"Expect an {label} of {figure(expected)} on new rows, {1 - expected / baseline:.0%} below {guessing}. "
        f"{limit} {gain.sentence.capitalize()}"
    )
    return replace(result, verdict=verdict, doubling_gain=gain.share)


def _limit(model: Model, data: Data, cv: Scheme, loss: Loss, seed: int) -> str:
    split = final(split_study(model, data, None, None, 20 if data.problem else None, cv, loss, seed))
    if not split.total > 1e-20 * data.y.var():
        return "The fit is exact."
    if split.bias2 is None:
        share = min(split.variance / split.total, 1)
        if share > 0.5:
            return f"Variance limits it: {share:.0%} of the error of fits to half the rows."
        return (
            f"Bias and noise limit it, and this table cannot tell them apart; variance is {share:.0%} of the error "
            "of fits to half the rows."
        )
    shares = {"Bias": split.bias2, "Variance": split.variance, "Noise": split.noise}
    listed = ", ".join(f"{name.lower()} {share / split.total:.0%}" for name, share in shares.items())
    return f"{max(shares, key=shares.__getitem__)} limits it ({listed})."


def _notes(whole: Data, searched: Data) -> Iterator[Note]:
    if searched is not whole:
        yield Note("searched-sample", f"The search used {searched.rows:,} of the {whole.rows:,} rows.")
