"""Rows that are not independent: those of one subject, and copies."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Data
from engine.studies.audit.leaks import resolution

_SUBJECT = re.compile(
    r"(u?subj(ect)?|patient|pt|participant|respondent|person|individual|volunteer|animal|mouse|rat|chick|speaker"
    r"|user|customer|client|student|player|employee|worker|child|donor|cow|pig|dog|household)"
    r"([\W_]*(id|no|nr|num|number|name|code))?[\W_]*",
    re.I,
)
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|[pus]id|mrn|(plot|site|unit|batch)[\W_]*(id|no|nr|number))|.*[a-z](Id|ID)"
)
FEWEST_SUBJECTS, FEWEST_IDENTIFIED = 5, 8
"""With fewer values, such a column is an ordinary category, all of whose levels new rows will have too."""
MANY_LEVELS = 20
SUBJECT_ROWS = 30
FEWEST_COPIES = 5
COPY_FRACTION = 0.02
COMPARED_ROWS = 50_000
COMPARED_FEATURES = 30
PAIRED_FEATURES = 12


class Subjects(NamedTuple):
    column: str
    groups: Ints


def groups_of(values: Floats) -> Ints:
    """A row with no value is a group by itself."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def are_small(groups: Ints) -> bool:
    return bool(2 <= len(groups) / (groups.max() + 1) <= SUBJECT_ROWS)


def named_subjects(data: Data) -> Subjects | None:
    """A repeating identifier. Of several, a subject's name comes first, and then the one with the largest groups."""
    used = {
        feature.name: values
        for feature, values in zip(data.features, data.X.T, strict=True)
        if feature.kind in ("number", "category")
    }
    found = []
    for name, values in (used | dict(data.unused)).items():
        is_subject = bool(_SUBJECT.fullmatch(name))
        if (is_subject or _IDENTIFIER.fullmatch(name)) and not np.nansum(values % 1):
            groups = groups_of(values)
            count, fewest = int(groups.max()) + 1, FEWEST_SUBJECTS if is_subject else FEWEST_IDENTIFIED
            if fewest <= count <= 0.85 * data.rows:
                found.append((not is_subject, count, Subjects(name, groups)))
    return min(found, key=lambda entry: entry[:2])[2] if found else None


def hidden_subjects(sample: Data) -> tuple[str, ...]:
    """Features that are constant within runs of rows, as a subject's own traits are. The first tells subjects apart."""
    if labels := _many_small_levels(sample):
        return (labels,)
    repeating = sorted(_repeating(sample), key=lambda pair: -int(pair[1].max()))
    rng = np.random.default_rng(19)
    paired = repeating[:PAIRED_FEATURES]
    many = {name for name, groups in paired if _has_many_subjects(sample.column(name), groups)}
    for (first, fine), (second, coarse) in combinations(paired, 2):
        if first in many and _varying(fine, coarse) < 0.1 * _varying(fine, rng.permutation(coarse)):
            # Two codings of one quantity are constant together too, but they are in each other's order.
            steps = np.diff(coarse[np.argsort(fine, kind="stable")])
            if min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) > fine.max() / 8:
                return first, second
    for name, groups in repeating:
        values = np.unique(sample.column(name))
        values = values[~np.isnan(values)]
        # So finely measured a number would not repeat by chance.
        step = max(resolution(values), np.diff(values).min())
        is_fine = len(values) > FEWEST_IDENTIFIED and np.ptp(values) > 20 * len(values) * step
        # A value that a fifth of the rows share is a usual setting, and no one subject's.
        if is_fine and np.median(sizes := np.bincount(groups)) > 1 and sizes.max() < sample.rows / 5:
            return (name,)
    return ()


def _has_many_subjects(column: Floats, groups: Ints) -> bool:
    """A few settings that go together may be an experiment's design, but those are round numbers."""
    values = column[~np.isnan(column)]
    is_measured = are_small(groups) and np.ptp(values) > 50 * groups.max() * resolution(values)
    return bool(groups.max() >= FEWEST_IDENTIFIED * (1 if is_measured else 2))


def _many_small_levels(data: Data) -> str | None:
    """A category of that shape may name subjects, whatever it is called. Of several, the one that tells most."""
    found = []
    for feature, values in zip(data.features, data.X.T, strict=True):
        if len(feature.levels) >= MANY_LEVELS and are_small(groups := groups_of(values)):
            means = np.bincount(groups, data.y) / np.bincount(groups)
            found.append((np.square(data.y - means[groups]).sum() / (data.rows - len(means)), feature.name))
    return min(found)[1] if found and min(found)[0] < 0.8 * data.y.var() else None


def _varying(groups: Ints, values: Ints) -> int:
    """How many values the groups have beyond one each."""
    return len(np.unique(groups * len(values) + values)) - int(groups.max()) - 1


def _repeating(data: Data) -> Iterator[tuple[str, Ints]]:
    for feature, values in zip(data.features[:200], data.X.T, strict=False):
        if feature.kind == "number" and FEWEST_SUBJECTS <= (groups := groups_of(values)).max() < 0.6 * data.rows:
            yield feature.name, groups


def _mixed(values: Floats, column: int | Ints) -> np.ndarray:
    """A 64-bit hash of each value. Those of a row are added up, so that one column can be taken out again."""
    bits = (values + 0.0).view(np.uint64) + np.atleast_1d(column + 1).astype(np.uint64) * np.uint64(0xD1B54A32D192ED03)
    for shift in (32, 29):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(bits ^ bits >> np.uint64(32))


def row_hashes(X: Floats) -> np.ndarray:
    """Sorting these is far quicker than sorting the rows."""
    hashes = np.zeros(len(X), np.uint64)
    columns, step = np.arange(X.shape[1]), 2**15 // (X.shape[1] + 1) + 1
    for start in range(0, len(X), step):
        hashes[start : start + step] = np.einsum("ij->i", _mixed(X[start : start + step], columns))
    return hashes


def _repeats(hashes: np.ndarray) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def repeated_rows(data: Data) -> tuple[int, Ints | None]:
    """How many rows equal an earlier one; and, if they are far more than chance gives, a group for each set."""
    some = data.some(COMPARED_ROWS)
    table = np.column_stack([some.X, some.y])
    # Copies of few rows may not meet in a sample, but those of enough rows to matter do.
    if not (repeats := _repeats(hashes := row_hashes(table))):
        return 0, None
    everywhere = hashes if some is data else row_hashes(data.X) + _mixed(data.y, data.X.shape[1])
    count = _repeats(everywhere)
    if count < max(FEWEST_COPIES, COPY_FRACTION * data.rows):
        return count, None
    by_chance = _repeats(row_hashes(np.random.default_rng(17).permuted(table, axis=0)))
    # In coarse data, far more rows agree in all columns but one than in all. Copies agree in all or in few.
    nearly = (
        _repeats(hashes - _mixed(values, column))
        for column, values in enumerate(table.T[-COMPARED_FEATURES:], max(0, table.shape[1] - COMPARED_FEATURES))
    )
    are_copies = repeats > 3 * by_chance and all(repeats > 0.6 * near for near in nearly)
    return count, np.unique(everywhere, return_inverse=True)[1] if are_copies else None
