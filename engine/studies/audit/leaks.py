"""Columns that give the target away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.linalg import pseudo_inverse
from engine.messages import format_number
from engine.studies.audit.probe import as_numbers, reduced, standardised, unexplained
from engine.studies.audit.time_order import is_time

_RATIO = re.compile(r"(?<![a-z])(?i:per|ratio|pct|percent|share)(?![a-z])|[a-z]Per[A-Z]|/")
FEWEST_ROWS = 30
SLIPS = 0.01
"""The fraction of rows that may break a relation, as mistyped ones would."""
FEWEST_STEPS = 10
"""A column with fewer values can be in the target's order by having a large effect on it."""
MOST_PARTS = 6
JOINT_COLUMNS = 300
DOMINANCE = 3.0
"""How many times larger the error must be without a feature, for it to carry nearly all the skill."""
NEARLY_TARGET = 0.995
"""A number that is correlated with the target this closely is suspect even if the other features know nothing of it."""


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    identity: str
    """How they give the target, as a clause."""


def find_leaks(sample: Data) -> Iterator[Leak]:
    """Each respelling of the target, and then each smallest set of the other columns that adds up to it."""
    if sample.rows < FEWEST_ROWS or not np.ptp(sample.y):
        return
    for leak in list(_respellings(sample)):
        sample = sample.without(leak.columns)
        yield leak
    while sample.features and (found := _formula(sample, logarithms=False) or _formula(sample, logarithms=True)):
        sample = sample.without(found.columns)
        yield found


def _respellings(data: Data) -> Iterator[Leak]:
    classes = np.unique(data.y, return_inverse=True)[1]
    has_classes = classes.max() < min(FEWEST_STEPS, data.rows / 10)
    # Whatever is in the target's order is correlated with its ranks, and that is quick to see.
    nearness = np.abs(standardised(classes.astype(np.float64)) @ as_numbers(data)) / data.rows
    trends = any(is_time(each) and _is_monotone(x, data.y) for each, x in zip(data.features, data.X.T, strict=True))
    suspects, order = np.flatnonzero(has_classes | (nearness > 0.1)), np.argsort(data.y)
    steps = np.diff(data.X.take(suspects, axis=1)[order], axis=0)[np.diff(data.y[order]) > 0]
    ups, downs = np.count_nonzero(steps > 0, axis=0), np.count_nonzero(steps < 0, axis=0)
    for place, is_one_way in zip(suspects, np.minimum(ups, downs) <= 0.3 * (ups + downs), strict=True):
        feature, values, near = data.features[place], data.X[:, place], nearness[place]
        name, target = repr(feature.column), repr(data.target)
        if feature.source:
            continue
        if has_classes and near > 0.5 and _relabels(values, classes):
            yield Leak((feature.name,), f"{name} is {target} under other labels")
        elif has_classes and _relabels(np.isnan(values).astype(np.float64), classes):
            yield Leak((feature.name,), f"whether {name} is missing gives {target}")
        # Two running totals are in each other's order only because both grow with time.
        elif near > 0.1 and is_one_way and not feature.levels and not trends and _is_monotone(values, data.y):
            yield Leak((feature.name,), f"{name} is {target} on another scale")
        elif near > 0.5 and not has_classes and not is_time(feature) and _is_banding(values, data.y):
            yield Leak((feature.name,), f"{name} is {target} cut into bands")


def _relabels(values: Floats, classes: np.ndarray) -> bool:
    """Whether each of a few values goes with one class."""
    codes, count = np.unique(values, return_inverse=True)[1], classes.max() + 1
    if not count <= codes.max() + 1 <= 2 * count:
        return False
    table = np.bincount(codes * count + classes, minlength=(codes.max() + 1) * count).reshape(-1, count)
    slips = len(classes) - table.max(axis=1).sum()
    return bool(slips <= SLIPS * (len(classes) - np.bincount(classes).max()))


def _is_banding(x: Floats, y: Floats) -> bool:
    """Whether each of a few values has a range of the target to itself. A strong cause would leave gaps between."""
    order = np.argsort(y[known := ~np.isnan(x)], kind="stable")
    x, y = x[known][order], y[known][order]
    cuts = np.flatnonzero(np.diff(x)) + 1
    if len(y) < 2 * FEWEST_ROWS or not 0 < len(cuts) == len(np.unique(x)) - 1 < FEWEST_STEPS:
        return False
    reach = max(5, len(y) // 40)
    widths = y[reach:] - y[:-reach]
    around = widths[np.clip(cuts - reach // 2 - 1, 0, len(widths) - 1)]
    return bool(np.median(around) <= 2.5 * np.median(widths) and len(np.unique(y)) > 4 * (len(cuts) + 1))


def _is_monotone(x: Floats, y: Floats) -> bool:
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if len(x) < max(FEWEST_ROWS, len(known) / 2) or min(len(np.unique(x)), len(np.unique(y))) < FEWEST_STEPS:
        return False
    for signed in (y, -y):
        order = np.lexsort((signed, x))
        rises = np.diff(signed[order])[np.diff(x[order]) > 0]
        if np.count_nonzero(rises < 0) <= SLIPS * np.count_nonzero(rises):
            return True
    return False


def resolution(values: Floats) -> float:
    """The last decimal place that the values use."""
    for digits in range(10):
        if np.allclose(values, values.round(digits), rtol=1e-13, atol=0):
            return 10.0**-digits
    return 0.0


def _formula(data: Data, logarithms: bool) -> Leak | None:
    """The target as a weighted sum of a few numbers or, with `logarithms`, as a product of their powers."""
    gaps = np.isnan(data.X)
    missing = np.count_nonzero(gaps, axis=0) if gaps.any() else np.zeros(len(data.features))
    usable = [feature.kind == "number" for feature in data.features] & (missing / data.rows < 0.2)
    rows = ~gaps[:, usable & (missing > 0)].any(axis=1)
    if rows.sum() < max(FEWEST_ROWS, data.rows / 4):
        usable, rows = usable & (missing == 0), np.ones_like(rows)
    if logarithms:
        rows &= data.y > 0
        usable &= (data.X > 0)[rows].all(axis=0)
    X, y = data.X if usable.all() else data.X.compress(usable, axis=1), data.y[rows]
    X = X if rows.all() else X[rows]
    if len(y) < FEWEST_ROWS or not X.size or len(np.unique(y)) < FEWEST_STEPS:
        return None
    terms, target = (np.log(X), np.log(y)) if logarithms else (X, y)
    chosen = _fewest_terms(standardised(terms), standardised(target))
    if not 0 < len(chosen) <= MOST_PARTS:
        return None
    centred, scale = terms[:, chosen] - terms[:, chosen].mean(axis=0), terms[:, chosen].std(axis=0)
    weights = pseudo_inverse(centred / scale) @ (target - target.mean()) / scale
    misses = np.abs(target - target.mean() - centred @ weights) * (y if logarithms else 1)
    # Rounding alone must explain what is left: that of the target, and of the parts of a plain sum or product.
    is_plain = not logarithms and np.allclose(np.abs(weights), 1, atol=0.01)
    rounding = resolution(y) + sum(step for place in chosen if is_plain and (step := resolution(X[:, place])) < 1)
    if logarithms and np.allclose(np.abs(weights), 1, atol=0.01):
        misses -= 0.6 * y * sum(resolution(X[:, place]) / X[:, place] for place in chosen)
    if np.quantile(misses, 1 - 2 * SLIPS) > 0.6 * rounding + 1e-7 * y.std():
        return None
    names = [data.features[place].name for place in np.flatnonzero(usable)[chosen]]
    constant = float(target.mean() - terms[:, chosen].mean(axis=0) @ weights)
    written = (
        _product(names, weights, constant) if logarithms else _sum(names, weights, constant, rounding + 1e-6 * y.std())
    )
    # A price per unit is worked out from the price, whereas the number of units is known beforehand.
    ratios = [name for name in names if logarithms and _RATIO.search(name)]
    return Leak(tuple(ratios if len(ratios) == 1 else names), f"{data.target} = {written}")


def _fewest_terms(X: Floats, y: Floats) -> list[int]:
    """Those that leave under a thousandth of the target's variance; none if there are no such few."""
    if (found := _greedy_terms(X, y)) or not MOST_PARTS < X.shape[1] <= min(JOINT_COLUMNS, len(y) / 2):
        return found
    # Parts that say little one at a time are passed over, but they stand out in a fit to all the columns.
    weights = np.linalg.solve(X.T @ X + 1e-6 * np.eye(X.shape[1]), y @ X)
    heaviest = np.sort(np.argsort(-np.abs(weights))[:MOST_PARTS])
    return [int(heaviest[place]) for place in _greedy_terms(X[:, heaviest], y)]


def _greedy_terms(X: Floats, y: Floats) -> list[int]:
    chosen: list[int] = []
    left, sizes = y, np.einsum("ij,ij->j", X, X)
    for _ in range(min(MOST_PARTS + 3, X.shape[1])):
        gains = np.where(sizes > 1e-9 * len(y), (left @ X) ** 2 / np.maximum(sizes, 1e-300), 0)
        if not gains.any() or (gains.max() <= 0.2 * (left @ left) and left @ left < 1e-3 * len(y)):
            break
        chosen.append(int(gains.argmax()))
        units = np.linalg.qr(X[:, chosen])[0].T
        left, sizes = y - (units @ y) @ units, sizes - (units[-1] @ X) ** 2
    if (least := left @ left) > 1e-3 * len(y):
        return []
    for place in reversed(chosen):
        others = [other for other in chosen if other != place]
        if others and np.square(y - X[:, others] @ (pseudo_inverse(X[:, others]) @ y)).sum() < 1.2 * least + 1e-18:
            chosen = others
    return sorted(chosen)


def _sum(names: list[str], weights: Floats, constant: float, rounding: float) -> str:
    sizes = (format_number(abs(weight)) for weight in weights)
    terms = [name if size == "1" else f"{size} × {name}" for name, size in zip(names, sizes, strict=True)]
    signed = list(zip(terms, weights.tolist(), strict=True))
    if abs(constant) > rounding:
        signed.append((format_number(abs(constant)), constant))
    signed.sort(key=lambda pair: pair[1] < 0)
    return " ".join(f"{'−' if weight < 0 else '+'} {term}" for term, weight in signed).removeprefix("+ ")


def _product(names: list[str], powers: Floats, constant: float) -> str:
    shown = zip(names, (format_number(power, 2) for power in powers), strict=True)
    factors = [
        format_number(float(np.exp(constant)), 2),
        *(name if power == "1" else f"{name}^{power}" for name, power in shown),
    ]
    return " × ".join(factors).removeprefix("1 × ")


def dominant_feature(sample: Data) -> str | None:
    """One that carries nearly all the skill, and looks like a result of the target rather than one of its causes.

    A cause is apart from the other features, however strong it is. A result echoes them, through the target.
    """
    if sample.rows < FEWEST_ROWS + 10 or len({feature.column for feature in sample.features}) < 2:
        return None
    small = reduced(sample)
    X = as_numbers(small)
    inverse = np.linalg.inv(X.T @ X + 1e-6 * np.eye(X.shape[1]))
    weights = inverse @ (small.y @ X)
    rises = weights**2 / inverse.diagonal()
    if rises.max() < np.square(small.y - X @ weights).sum():
        return None
    place = int(rises.argmax())
    name, others = small.features[place].column, np.delete(X, place, axis=1)
    if small.features[place].source or is_time(small.features[place]):
        return None
    error, without = unexplained(small), unexplained(small.without([name]))
    rival = others @ (pseudo_inverse(others) @ small.y)
    echoes = (standardised(rival) @ X[:, place] / small.rows) ** 2 > 0.1 + 3 * X.shape[1] / small.rows
    is_target = not small.features[place].levels and abs(small.y @ X[:, place]) > NEARLY_TARGET * small.rows
    return name if (echoes or is_target) and 1e-8 < error < min(0.25, without / DOMINANCE) else None
