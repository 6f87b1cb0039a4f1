"""From out-of-fold predictions alone: the best of each kind, their blend, which are tied, and what choosing costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from engine import work
from engine.arrays import Floats, Ints
from engine.metrics import LOG_LOSS, NEGLIGIBLE_ERROR
from engine.models.base import Model
from engine.models.ensembles.blend import Blend
from engine.params import Choice
from engine.studies.tuning.trials import Jury, Trial, first_lowest

Pick = Literal["simplest", "best"]
PICK = Choice("pick", "Which to choose, the simplest adequate model or the best", options=get_args(Pick))
Rows = Ints | slice

TIE_SHARE = 0.02
"""A gap of less than this share of the error is not worth a more complex model."""
TIE_ROWS = 8
"""The best of many settings beats the truth, by luck, by up to about this many rows' worth of error."""
TIE_ERRORS = 2.0
"""A gap of fewer standard errors than this could be chance."""
TOO_SURE = 1.1
"""Times the log loss of the best."""
BLEND_STEPS = 20
BLEND_MEMBERS = 5
SPREAD_ROWS = 10
"""A blend's weights are evened out as if, on this many more rows, its members had erred independently."""
CROSS_FITS = 10
SERIOUS = 3.0
"""A setting with more than this times the lowest error takes no part in a blend or in cross-fitting."""


@dataclass(frozen=True, eq=False)
class Option:
    kind: str
    model: Model
    predictions: Floats
    losses: Floats
    error: float
    """Over the rows that were counted."""


@dataclass(frozen=True, eq=False)
class Selection:
    options: list[Option]
    """One of each kind, simplest first."""
    tied: list[bool]

    def picked(self, pick: Pick) -> Option:
        if pick == "simplest":
            return self.options[self.tied.index(True)]
        return self.options[first_lowest(np.array([option.error for option in self.options]))]


def is_tied(jury: Jury, losses: Floats, best: Floats, counted: Rows = slice(None), luck: int = TIE_ROWS) -> bool:
    """Whether a model with these losses is as good as one with the `best`, as far as the counted rows can tell."""
    lowest, gap = best[counted].mean(), (losses - best)[counted].mean()
    slight = max(TIE_SHARE, luck / len(best[counted])) * lowest + NEGLIGIBLE_ERROR * jury.y.var()
    if gap <= slight or gap > lowest:
        return bool(gap <= slight)
    if jury.spans is not None and gap <= TIE_ERRORS * jury.standard_error(losses - best, counted, jury.spans):
        return True
    # One wild row makes the paired error as large as the gap itself, which must not count as a tie.
    paired, own = jury.standard_error(losses - best, counted), jury.standard_error(best, counted)
    if jury.data.groups is not None:
        # Rows that err together are worth fewer, and so allow more luck.
        worth = max(jury.units.max() + 1, np.var(best[counted] / own) if own else 0)
        return bool(gap <= max(luck / worth * lowest, min(TIE_ERRORS * paired, own / 2)))
    return bool(gap <= min(TIE_ERRORS * paired, own / 2))


def select(jury: Jury, trials: Sequence[Trial], counted: Rows = slice(None)) -> Selection:
    """The first trial is the mean's. A kind is shown by its best, unless it holds the simplest model that is tied."""
    everyone = [_best_of(trial, counted) for trial in trials]
    by_rank: dict[float, Option] = {}
    for trial, option in sorted(zip(trials, everyone, strict=True), key=lambda pair: (pair[0].rank, pair[1].error)):
        by_rank.setdefault(trial.rank, option)
    single, blends = min(everyone, key=lambda option: option.error), _blend(jury, everyone[1:], counted)
    if jury.spans is not None:  # So few spans cannot vouch for weights that were fitted to them.
        blends = [blend for blend in blends if not is_tied(jury, single.losses, blend.losses, counted)]

    def is_adequate(option: Option, bar: float = 0) -> bool:
        if jury.data.classes and _is_too_sure(jury, option, single, counted) and option not in blends:
            return False
        if option.error <= bar or option in blends:
            return True
        if not is_tied(jury, option.losses, single.losses, counted):
            return False
        return all(_is_tied_with_blend(jury, option.losses, blend.losses, counted) for blend in blends)

    options = [*by_rank.values(), *blends]
    # Ties are judged in pairs, so one may be found for a model that a simpler one beats.
    bar = next(filter(is_adequate, options)).error
    simplest = next(option for option in options if is_adequate(option, bar))
    shown = {option.kind: option for option in sorted(options, key=lambda option: -option.error)}
    shown[simplest.kind] = simplest
    options = [option for option in options if option is shown[option.kind]]
    return Selection(options, [is_adequate(option, bar) for option in options])


def _is_too_sure(jury: Jury, option: Option, best: Option, counted: Rows) -> bool:
    """A tree's leaf may give a probability of 0. Only the log loss minds much when that is wrong."""
    own, other = (LOG_LOSS.mean(each.predictions[counted], jury.y[counted]) for each in (option, best))
    return bool(own > (TOO_SURE + 2 * TIE_ROWS / len(jury.y)) * other)


def _is_tied_with_blend(jury: Jury, losses: Floats, blend: Floats, counted: Rows) -> bool:
    """It has had the luck of its members, and its weights were fitted to these very rows, the wildest most of all."""
    gap = (losses - blend)[counted].mean()
    is_chance = gap <= min(TIE_ERRORS * jury.standard_error(losses - blend, counted), blend[counted].mean())
    return bool(is_chance) or is_tied(jury, losses, blend, counted, 2 * TIE_ROWS)


def _best_of(trial: Trial, counted: Rows) -> Option:
    errors = trial.losses[:, counted].mean(axis=1)
    at = first_lowest(errors)
    return Option(trial.kind, trial.models[at], trial.predictions[at], trial.losses[at], float(errors[at]))


def _blend(jury: Jury, options: Sequence[Option], counted: Rows) -> list[Option]:
    """Greedy selection with replacement, by squared error. There is none unless it beats every single model."""
    lowest = min((option.error for option in options), default=0.0)
    if len(members := [option for option in options if option.error < SERIOUS * lowest]) < 2:
        return []
    predictions = np.array([member.predictions for member in members]).clip(*jury.reach)
    residuals = (predictions - jury.y)[:, counted]
    residuals /= np.abs(residuals).max() or 1
    products, counts = residuals @ residuals.T, np.zeros(len(members))
    products += np.diag(products.diagonal()) * SPREAD_ROWS / residuals.shape[1]
    for _ in range(BLEND_STEPS):
        rises = 2 * products @ counts + products.diagonal()
        if np.count_nonzero(counts) == BLEND_MEMBERS:
            rises[counts == 0] = np.inf
        counts[rises.argmin()] += 1
    blended = counts @ predictions / BLEND_STEPS
    losses, used = jury.losses(blended), np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if len(used) < 2 or not (error := float(losses[counted].mean())) < lowest:
        return []
    return [Option(Blend.family, Blend([members[place].model for place in used], counts[used]), blended, losses, error)]


def cross_fitted(jury: Jury, trials: Sequence[Trial], pick: Pick, seed: int) -> Floats:
    """For each row, the prediction of the model that the other rows would pick, so that the luck of choosing is lost.

    Settings that fail on some rows are left out. The real choice saw those rows, and is none of them.
    """
    bar = SERIOUS * min(trial.error for trial in trials)
    serious = [trials[0], *(trial.within(bar) for trial in trials[1:] if trial.error <= bar)]
    units = int(jury.units.max()) + 1
    if units < 2:
        return select(jury, serious).picked(pick).predictions
    dealt = (np.random.default_rng([seed, 22]).permutation(units) % CROSS_FITS)[jury.units]
    part_of_row = dealt if jury.spans is None else jury.spans
    predictions = np.empty(len(jury.rows))
    for part in np.unique(part_of_row):
        work.checkpoint()
        own = part_of_row == part
        predictions[own] = select(jury, serious, np.flatnonzero(~own)).picked(pick).predictions[own]
    return predictions
