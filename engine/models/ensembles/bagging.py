"""Bagging: the mean of one model's fits to many resamples of the rows."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Annotated, Any, Self

import numpy as np

from engine import limits, work
from engine.arrays import Bools, Floats, Ints, arrays_in
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.data.problems import Problem
from engine.data.sampling import draw
from engine.machine import require_memory
from engine.messages import InputError, Note, counted
from engine.metrics import Metric
from engine.models.base import Model, Scores
from engine.models.ensembles.average import FEW_OUT_OF_BAG, AverageFit, merge_sweeps, sweep_by_family
from engine.models.sklearn_adapter import as_model
from engine.models.sklearn_source import OWN_CHOICES, Call, Script, call
from engine.params import COUNTS, SEED, Knob, Switch

BLOCK_ROWS = 200_000
"""Members are handed to the inner family in blocks of about this many training rows."""
FIRST_BLOCK = 64
"""Members. Blocks start small, so that the first results come soon."""


BAG = Knob(
    "bag", "Average this many fits to resampled rows.", "M", label="bag", lowest=1, highest=limits.MEMBERS,
    ladder=COUNTS[:10], further=(100, 200), log=True, remedies=("Loosen the members.", "Tame the members."),
)  # fmt: skip
INDEPENDENT = Switch("independent", "On a problem, give each bagged member fresh data.")


class BaggedFit(AverageFit):
    kind = "bagged"
    _out_of_bag: Callable[[], Floats] | None = None

    def remember(self, X: Floats, left_out: Callable[[int], Bools]) -> None:
        """Keep the training rows, and which of them each member never saw."""
        fits = self.fits
        votes = sum(map(left_out, range(len(fits))), np.zeros(len(X)))
        self.notes += coverage_notes(int(np.count_nonzero(votes)), len(X), "member")

        def out_of_bag() -> Floats:
            sums = np.zeros(len(X))
            for member, predictions in enumerate(work.parallel_map(lambda fit: fit.evaluate(X), fits)):
                sums += np.where(left_out(member), predictions, 0)
            return sums / np.where(votes, votes, np.nan)

        self._out_of_bag = cache(out_of_bag)

    def out_of_bag(self) -> Floats | None:
        return self._out_of_bag() if self._out_of_bag else None


@dataclass(frozen=True)
class Bagged(Model):
    family = "bagged"
    predictor = BaggedFit
    size_knob = BAG

    model: Any
    bag: Annotated[int, BAG] = 10
    independent: Annotated[bool, INDEPENDENT] = False
    """Whether each member gets fresh rows from the problem, instead of a resample."""
    seed: Annotated[int, SEED] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "model", as_model(self.model))

    def train(self, data: Data) -> BaggedFit:
        def fit_member(member: int) -> Any:
            rows = self._fresh(member, data, data.y) if self.independent else data.take(self._drawn(member, data.rows))
            return self.model.reseeded(_member_salt(self.seed, member)).train(rows)

        fits = work.parallel_map(fit_member, range(self.bag))
        first = next(fits)
        size = (self.bag - 1) * sum(arrays_in(first, skipped=(Feature,)).values())
        require_memory(size, f"A bag of {self.bag:,} such models", "Use a smaller --bag or fewer --rows.")
        fit = BaggedFit(data.features, [first, *fits])
        if not self.independent:
            fit.remember(data.X.copy(), lambda member: self._left_out(member, data.rows))
        return fit

    def check(self, data: Data, training_rows: int) -> None:
        if self.independent:
            _problem(data)
        super().check(data, training_rows)

    def parts(self) -> Sequence[Model]:
        return (self.model,)

    def with_parts(self, parts: Sequence[Model]) -> Self:
        return replace(self, model=parts[0])

    def describe(self, without: Knob | None = None) -> str:
        size = "" if without is BAG else f" ×{self.bag}"
        return f"{self.model.describe(without)}, {'averaged' if self.independent else 'bagged'}{size}"

    def sklearn_pipeline(self, data: Data, script: Script, wrap: Callable[[Call], Call] = lambda last: last) -> Call:
        if self.independent:
            raise InputError("--code cannot express --independent: scikit-learn has no problem to draw rows from.")
        script.comment(OWN_CHOICES)
        bagging = partial(
            call, "sklearn.ensemble.BaggingRegressor", n_estimators=self.bag, random_state=self.seed % 2**32
        )
        return self.parts()[0].sklearn_pipeline(data, script, lambda last: wrap(bagging(last)))

    def _drawn(self, member: int, rows: int) -> Ints:
        return np.random.default_rng([self.seed, 6, member]).integers(rows, size=rows)

    def _left_out(self, member: int, rows: int) -> Bools:
        return np.asarray(np.bincount(self._drawn(member, rows), minlength=rows) == 0)

    def _fresh(self, member: int, data: Data, targets: Floats) -> Data:
        """The training targets are part of the seed, so that each training set stands for other fresh ones."""
        fingerprint = int.from_bytes(hashlib.blake2b(targets.tobytes(), digest_size=8).digest())
        return draw(_problem(data), len(targets), self.seed, 7, member, fingerprint)

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        groups = _alike(models)
        return merge_sweeps([_Bags([models[at] for at in places]).means(data, folds) for places in groups], groups)

    @classmethod
    def score_whole(cls, models: Sequence[Self], data: Data, metric: Metric) -> Scores:
        pool = data if data.test is None else data.followed_by(data.test)
        means, out_of_bag = np.empty((len(models), pool.rows)), np.empty((len(models), data.rows))
        for places in _alike(models):
            means[places], out_of_bag[places] = _Bags([models[at] for at in places]).whole(pool, data.rows)
        on_train, on_test = np.hsplit(means, [data.rows])
        return Scores(
            train=metric.mean(on_train, data.y),
            test=None if data.test is None else metric.mean(on_test, data.test.y),
            oob=None if all(model.independent for model in models) else covered_loss(out_of_bag, data.y, metric),
        )


class _Bags:
    """Models that draw the same rows, so that one set of members answers them all."""

    def __init__(self, models: Sequence[Bagged]) -> None:
        self._largest = max(models, key=lambda model: model.bag)
        self._inner = list(dict.fromkeys(model.model for model in models))
        self._inner_of = np.array([self._inner.index(model.model) for model in models])
        sizes = np.array([model.bag for model in models])
        self._complete_at = {int(size): np.flatnonzero(sizes == size) for size in sizes}

    def means(self, data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        members = self._members(data, folds)
        for _ in range(len(folds)):
            yield self._running_means((predictions, True) for predictions in islice(members, self._largest.bag))

    def whole(self, pool: Data, rows: int) -> list[Floats]:
        """Fit to the first `rows`. The predictions for all the pool, and those out of bag."""

        def with_left_out(member: int, predictions: Floats) -> tuple[Floats, Bools]:
            left_out = self._largest._left_out(member, rows) & (not self._largest.independent)
            return np.hstack([predictions, predictions[:, :rows]]), np.append(np.ones(pool.rows, np.bool_), left_out)

        members = self._members(pool, [Fold(np.arange(rows), np.arange(pool.rows))])
        return np.hsplit(self._running_means(with_left_out(*member) for member in enumerate(members)), [pool.rows])

    def _running_means(self, members: Iterator[tuple[Floats, Bools | bool]]) -> Floats:
        """From each member's predictions, and the rows on which it has a vote."""
        for size, (predictions, votes_here) in enumerate(members, 1):
            if size == 1:
                sums, votes = np.zeros_like(predictions), np.zeros(np.shape(votes_here))
                means = np.empty((len(self._inner_of), predictions.shape[1]))
            with np.errstate(over="ignore", invalid="ignore"):
                np.add(sums, predictions, out=sums, where=votes_here)
                votes += votes_here
                if (places := self._complete_at.get(size)) is not None:
                    means[places] = sums[self._inner_of[places]] / votes
        return means

    def _members(self, data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        """The inner models' predictions, for every member of every fold in turn."""
        reseeded = ((fold, self._largest.reseeded(fold.salt)) for fold in folds)
        wanted = ((fold, model, member) for fold, model in reseeded for member in range(model.bag))
        largest = 4 * work.jobs() * max(1, BLOCK_ROWS // (4 * len(folds[0].train)))
        size = min(FIRST_BLOCK, largest)
        while block := list(islice(wanted, size)):
            size = min(size + size // 2, largest)
            fresh, inner_folds, end = [], [], data.rows
            for fold, model, member in block:
                work.checkpoint()
                if model.independent:
                    fresh.append(model._fresh(member, data, data.y[fold.train]))
                    rows, end = np.arange(end, end + len(fold.train)), end + len(fold.train)
                else:
                    rows = fold.train[model._drawn(member, len(fold.train))]
                inner_folds.append(Fold(rows, fold.test, _member_salt(model.seed, member)))
            yield from sweep_by_family(self._inner, data.followed_by(*fresh), inner_folds)


def _alike(models: Sequence[Bagged]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, model in enumerate(models):
        groups[model.seed, model.independent].append(place)
    return list(groups.values())


def _member_salt(seed: int, member: int) -> int:
    """Hashed, because salts add up: member 2 of one fold must not be member 1 of the next."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {member}".encode(), digest_size=6).digest()) + 1


def _problem(data: Data) -> Problem:
    if data.problem is None:
        raise InputError("--independent needs a --problem to draw fresh rows from. A table can only be resampled.")
    return data.problem


def coverage_notes(covered: int, rows: int, member: str) -> tuple[Note, ...]:
    if covered == rows:
        return ()
    message = f"Out-of-bag error covers only {covered:,} of {counted(rows, 'row')}: every {member} saw the others."
    return (Note(FEW_OUT_OF_BAG, message),)


def covered_loss(predictions: Floats, targets: Floats, metric: Metric) -> Floats:
    """Each row's mean loss over the predictions that are not NaN; NaN if none is left."""
    covered = ~np.isnan(predictions)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(metric.of(predictions, targets).sum(axis=-1, where=covered) / covered.sum(axis=-1))
