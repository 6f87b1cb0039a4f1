"""Accumulated local effects: how predictions change as rows move to the values next to their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.messages import format_number, format_rounded
from engine.models.base import Predictor

MOST_STEPS = 20
GRID_ROWS = 50_000
MOVED_ROWS = 800
STRAIGHT = 0.85
"""The share of an effect that a line must explain, to be quoted as a slope."""
INTERACTION = 0.2
"""The share of the rows' squared changes that another feature must explain, to be named."""
FEWEST_SPLIT_ROWS, SPLIT_FEATURES = 20, 200
FEW_ROWS = 0.005
"""A level with a smaller share of the rows is not quoted as the highest or lowest."""


@dataclass(frozen=True, eq=False)
class Effect:
    """In the target's units, and centred on the average row. A category's levels are in the order of their effects."""

    place: int
    values: Floats
    effects: Floats
    shares: Floats
    """Of the rows, at or near each value."""
    if_missing: float | None = None
    """Against the median, where enough rows lack the number."""
    condition: str = ""
    """Where it depends much on another feature, as in "mostly where smoker is yes"."""

    def named_values(self, feature: Feature) -> list[Any]:
        is_plain = feature.kind == "number"
        return [value if is_plain else feature.shown(value) for value in self.values.tolist()]

    def sentence(self, feature: Feature, is_probability: bool) -> str:
        def signed(change: float) -> str:
            size = f"{format_number(100 * abs(change), 2)} points" if is_probability else format_rounded(abs(change))
            return f"{'−' if change < 0 else '+'}{size}"

        if len(self.values) < 2:
            return f"missing → {signed(self.if_missing)}" if self.if_missing else "no effect"
        gap = abs(self.if_missing or 0)
        remarks = [self.condition] * bool(self.condition)
        remarks += [f"missing → {signed(self.if_missing or 0)}"] * bool(gap > np.ptp(self.effects) / 4)
        if not np.ptp(self.effects):
            return "; ".join(remarks) or "no effect"
        common = np.flatnonzero(self.shares >= min(FEW_ROWS, np.sort(self.shares)[-2]))
        if len(common) > 8 and not feature.levels:  # A number's outermost values are often lone rows.
            common = common[np.isin(common, (0, len(self.values) - 1), invert=True) | (self.shares[common] > 0.06)]
        if len(common) > 2:  # A few blanks are a poor thing to compare with.
            common = common[(self.values[common] != feature.missing_code) | (self.shares[common] > 0.1)]
        x, y, weights = self.values[common], self.effects[common], self.shares[common]
        if feature.kind in ("number", "date") and len(x) > 2 and (slope := _slope(x, y, weights)) is not None:
            step, words = _round_step(x, feature)
            return "; ".join([f"+{words} → {signed(slope * step)}", *remarks])
        low, high = int(np.argmin(y)), int(np.argmax(y))
        start, end = (low, high) if feature.levels else sorted((low, high))
        if feature.kind == "number" and len(x) > 8:  # The last digits of a quantile say nothing.
            x = x.round(2 - int(np.floor(np.log10(np.ptp(x))))) + 0.0
        stops = [start, end] if feature.levels or feature.kind == "cycle" else _with_turn(y, start, end)
        legs = [f"to {feature.shown(x[to])} → {signed(y[to] - y[at])}" for at, to in pairwise(stops)]
        bent = ", not in a line" * (feature.kind == "number" and len(x) > 2 and len(legs) == 1)
        return "; ".join([f"{feature.shown(x[stops[0]])} {', then '.join(legs)}{bent}", *remarks])


def _with_turn(y: Floats, start: int, end: int) -> list[int]:
    """The places of the lowest and highest effects, and of an end if the effect turns well back towards it."""
    before, after = abs(y[0] - y[start]), abs(y[-1] - y[end])
    if max(before, after) <= np.ptp(y) / 3:
        return [start, end]
    return [0, start, end] if before > after else [start, end, len(y) - 1]


def _slope(x: Floats, y: Floats, weights: Floats) -> float | None:
    """None unless the effect is nearly a line."""
    if not np.ptp(y):
        return None
    (xx, xy), (_, yy) = np.cov(x / np.ptp(x), y / np.ptp(y), aweights=weights)
    return float(xy / xx * np.ptp(y) / np.ptp(x)) if xy**2 > STRAIGHT * xx * yy else None


def _round_step(x: Floats, feature: Feature) -> tuple[float, str]:
    """A change that is common among the rows, and how it is written."""
    spread = float(np.subtract(*np.quantile(x, [0.75, 0.25])))
    if feature.kind == "date":
        return (365.25, "1 year") if spread > 365 else (30, "30 days") if spread > 30 else (1, "1 day")
    step = max(10.0 ** np.floor(np.log10(spread)), not (x % 1).any())
    return step, feature.with_unit(format_number(step))


def local_effect(predictor: Predictor, data: Data, place: int, seed: int, most: int = MOVED_ROWS) -> Effect:
    """At most about `most` rows are moved, spread evenly over the steps."""
    X, rng = data.some(GRID_ROWS, seed).X, np.random.default_rng([seed, 20])
    is_known, is_category = ~np.isnan(X[:, place]), bool(data.features[place].levels)
    known = X[is_known, place]
    values, counts = np.unique(known, return_counts=True)
    if is_category or len(values) <= MOST_STEPS:
        order = _by_mean_target(data, place, values) if is_category else np.arange(len(values))
        values, counts, at = values[order], counts[order], np.argsort(order)[np.searchsorted(values, known)]
        # A row is moved to the value on either side of its own.
        steps, rows = np.append(at - 1, at), np.tile(np.flatnonzero(is_known), 2)
    else:
        count = int(np.clip(len(known) // 10, 4, MOST_STEPS))
        # The tails are long, so they get further steps where there are rows for them.
        tails = [end for share in (0.01, 0.025) if share * len(known) >= 5 for end in (share, 1 - share)]
        values = np.unique(np.quantile(known, [*np.linspace(0, 1, count + 1), *tails], method="lower"))
        steps, rows = np.maximum(np.searchsorted(values, known) - 1, 0), np.flatnonzero(is_known)
        counts = np.bincount(np.searchsorted((values[1:] + values[:-1]) / 2, known), minlength=len(values))

    def change(moved: Ints, start: Any, end: Any) -> Floats:
        both = np.tile(X[moved], (2, 1))
        both[: len(moved), place], both[len(moved) :, place] = start, end
        for other, feature in enumerate(data.features):
            if feature.part == "text" and feature.source == data.features[place].name:
                both[:, other] = feature.plain_codes(both[:, place])
        before, after = np.split(predictor.evaluate(both), 2)
        return np.nan_to_num(after - before, posinf=0, neginf=0)

    effects, shares, condition = np.zeros(len(values)), counts / max(counts.sum(), 1), ""
    if len(values) > 1:
        chosen = _evenly(steps, len(values) - 1, max(3, most // len(values)), rng)
        steps, rows = steps[chosen], rows[chosen]
        changes = change(rows, values[steps], values[steps + 1])
        rises = np.bincount(steps, changes) / np.bincount(steps)
        condition = _condition(data.features, X[rows], place, changes, rises[steps]) if most >= MOVED_ROWS else ""
        effects[1:] = np.cumsum(rises)
        effects -= effects @ shares
    if_missing, lacking = None, np.flatnonzero(~is_known)[: most // 4]
    if len(lacking) >= 5 and len(known) and not is_category:
        if_missing = float(change(lacking, np.median(known), np.nan).mean())
    order = np.argsort(effects, kind="stable") if is_category else np.arange(len(values))
    return Effect(place, values[order], effects[order], shares[order], if_missing, condition)


def _condition(features: tuple[Feature, ...], X: Floats, place: int, changes: Floats, usual: Floats) -> str:
    """The split of another feature that best tells where rows change by more than is usual for their step."""
    scale = float(np.abs(changes).max()) or 1.0
    # A long last step, or a few wild rows, must not decide it.
    reach = np.maximum(np.abs(usual), np.quantile(np.abs(usual), 0.75)) + 1e-9 * scale
    changes, usual = np.clip(changes / reach, -10, 10), usual / reach
    found, most = "", INTERACTION * (changes @ changes)
    for is_in, names in _splits(features, X, place):
        sizes, totals = np.bincount(is_in, usual * usual, 2), np.bincount(is_in, changes * usual, 2)
        if FEWEST_SPLIT_ROWS <= is_in.sum() <= len(X) - FEWEST_SPLIT_ROWS and sizes.all():
            weak, strong = np.argsort(multiples := totals / sizes)
            explained = sizes @ np.square(multiples - totals.sum() / sizes.sum())
            if explained > most and totals[strong] > totals[weak] and multiples[strong] > 3 * max(multiples[weak], 0):
                is_reversed, most = multiples[weak] < -multiples[strong] / 3, explained
                found = f"the reverse where {names[weak]}" if is_reversed else f"mostly where {names[strong]}"
    return found


def _splits(features: tuple[Feature, ...], X: Floats, place: int) -> Iterator[tuple[np.ndarray, tuple[str, str]]]:
    """Of the other features: which rows are on one side, and what to call those that are not, and those that are."""
    for feature, values in zip(features[:SPLIT_FEATURES], X.T, strict=False):
        name, known = feature.name, values[~np.isnan(values)]
        if feature.column == features[place].column or not len(known) or feature.kind == "cycle":
            continue
        if feature.levels:
            codes, counts = np.unique(known, return_counts=True)
            for code in codes[counts >= FEWEST_SPLIT_ROWS]:
                other = feature.shown(codes[codes != code][0]) if len(codes) == 2 else f"not {feature.shown(code)}"
                yield values == code, (f"{name} is {other}", f"{name} is {feature.shown(code)}")
        else:
            cut = min(np.quantile(known, 0.5, method="lower"), known[known < known.max()].max(initial=known.min()))
            yield values > cut, (f"{name} is up to {feature.shown(cut)}", f"{name} is above {feature.shown(cut)}")


def _by_mean_target(data: Data, place: int, levels: Floats) -> Ints:
    """Levels have no order of their own, so those with alike targets are taken as neighbours."""
    codes = np.nan_to_num(data.X[:, place], nan=len(data.features[place].levels)).astype(np.int64)
    means = np.bincount(codes, data.y) / np.maximum(np.bincount(codes), 1)
    return np.argsort(means[levels.astype(np.int64)], kind="stable")


def _evenly(steps: Ints, count: int, each: int, rng: np.random.Generator) -> Ints:
    """The places of up to `each` random entries for each step from 0 up to `count`."""
    order = np.lexsort((rng.random(len(steps)), steps))
    ordered = steps[order]
    return order[
        (np.arange(len(steps)) - np.searchsorted(ordered, ordered) < each) & (ordered >= 0) & (ordered < count)
    ]
