"""The lasso's inner loop: solve exactly on the terms in use, drop one that changes sign, admit one that should enter.

The terms in use have a lower triangular factor L of ZᵀZ + l2·I. It only supplies Newton's direction: slopes always
come from the residual, so the optimality conditions hold to rounding even where ZᵀZ is too ill conditioned to form.
"""

import math

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index spares numba's test for a negative one.

from engine.arrays import Floats, Ints
from engine.compiled import entry_point, helper, summing_entry_point, summing_helper

POLISHES = 4
"""Newton steps on one set of terms. The first solves it, and the rest remove rounding."""
PROJECTIONS = 3
"""A new term is projected off the others again if that cancelled most of it, since rounding then matters."""
CLOSE = 0.9
APART = 1e-5
"""The least share of a new term's square that the others may leave unexplained, for Cholesky's method to do."""
IDLE, SUSPECT, ACTIVE, BARRED = 0, 1, 2, 3
UNSURE, SOLVED, ADMITTED = 0, 1, 2
"""What is known of the slopes of the terms in use: nothing, that all are right, or that all but the last are."""


@summing_helper
def _dot(rows: Floats, row: int, vector: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += rows[unsigned(row), unsigned(i)] * vector[unsigned(i)]
    return total


@summing_helper
def _subtract(rows: Floats, row: int, amount: float, vector: Floats, count: int) -> None:
    for i in range(count):
        vector[unsigned(i)] -= amount * rows[unsigned(row), unsigned(i)]


@summing_helper
def _slope(terms: Floats, j: int, residual: Floats) -> float:
    """With as many terms as rows, they are the columns of a triangle, so term j ends at entry j."""
    return _dot(terms, j, residual, j + 1 if len(terms) == terms.shape[1] else terms.shape[1])


@summing_helper
def _explain(terms: Floats, j: int, weight: float, residual: Floats) -> None:
    _subtract(terms, j, weight, residual, j + 1 if len(terms) == terms.shape[1] else terms.shape[1])


@helper
def _extend_by_cholesky(terms: Floats, active: Ints, k: int, l2: float, lower: Floats) -> bool:
    """Give the factor its row k, and say whether the new term stands well apart from the others."""
    row, term = lower[k], terms[active[k]]
    for i in range(k):
        row[i] = _slope(terms, active[i], term)
    for i in range(k):
        row[i] = (row[i] - _dot(lower, i, row, i)) / lower[i, i]
    square = _slope(terms, active[k], term)
    row[k] = math.sqrt(max(square - _dot(lower, k, row, k), 0.0) + l2)
    return bool(row[k] ** 2 > APART * square)


@helper
def _extend_by_projection(terms: Floats, j: int, k: int, l2: float, lower: Floats, axes: Floats, width: int) -> None:
    """The same by Gram-Schmidt, for any condition number. A ridge part is one more entry, √l2, in each term."""
    rest, length = axes[k], terms.shape[1]
    for i in range(width):
        rest[i] = terms[j, i] if i < length else math.sqrt(l2) * (i == length + j)
    for i in range(k):
        lower[k, i] = 0.0
    square = left = _dot(axes, k, rest, width)
    for _ in range(PROJECTIONS):
        for i in range(k):
            shadow = _dot(axes, i, rest, width)
            lower[k, i] += shadow
            _subtract(axes, i, shadow, rest, width)
        before, left = left, _dot(axes, k, rest, width)
        if left > before / 4:
            break
    # A term that the others span gets a tiny pivot. Newton's step then trades it against them until one reaches zero.
    lower[k, k] = math.sqrt(max(left, 1e-32 * square))
    for i in range(width):
        rest[i] /= lower[k, k]


@helper
def _drop(active: Ints, gone: int, count: int, lower: Floats, axes: Floats, width: int, turns: Floats) -> None:
    """Close up the factor's rows, and rotate it back to a triangle."""
    for i in range(gone, count - 1):
        active[i] = active[i + 1]
        for j in range(gone):
            lower[i, j] = lower[i + 1, j]
        carried = lower[i + 1, gone]
        for j in range(gone, i):
            lower[i, j] = turns[0, j] * carried + turns[1, j] * lower[i + 1, j + 1]
            carried = turns[0, j] * lower[i + 1, j + 1] - turns[1, j] * carried
        lower[i, i] = math.hypot(carried, lower[i + 1, i + 1])
        turns[0, i] = cosine = carried / lower[i, i]
        turns[1, i] = sine = lower[i + 1, i + 1] / lower[i, i]
        this, below = axes[i], axes[i + 1]
        for j in range(width):
            this[j], below[j] = cosine * this[j] + sine * below[j], cosine * below[j] - sine * this[j]


@helper
def _entering(
    terms: Floats, residual: Floats, l1: float, slack: Floats, marks: Ints, sizes: Floats, seen: Floats
) -> int:
    """The term whose slope most exceeds the penalty, or -1. Those that came close last time are tried first.

    `seen` holds residual / l1 at the last look at the others, and bounds on their slope / l1 then. A slope cannot
    have moved by more than the term's size times the residual's move, which rules most of them out unread.
    """
    best, steepest, earlier, bounds = -1, 0.0, seen[0], seen[1]
    status, queue = marks[1], marks[2]
    for wanted in (SUSPECT, IDLE):
        if wanted == IDLE:
            drift = 0.0
            for i in range(terms.shape[1]):
                drift, earlier[i] = drift + (residual[i] / l1 - earlier[i]) ** 2, residual[i] / l1
            drift = math.sqrt(drift)
            for j in range(len(terms)):
                bounds[j] = bounds[j] + sizes[j] * drift if status[j] == IDLE else np.inf
        waiting = 0
        for j in range(len(terms)):
            queue[unsigned(waiting)] = j
            waiting += (status[j] == wanted) & ((wanted == SUSPECT) | (not bounds[j] <= CLOSE))
        for j in queue[:waiting]:
            slope = abs(_slope(terms, j, residual))
            status[j], bounds[j] = SUSPECT * (slope > CLOSE * l1), slope / l1 if wanted == IDLE else np.inf
            if slope > max(l1 + slack[j], steepest):
                best, steepest = j, slope
        if best >= 0:
            break
    return best


@entry_point
def advance(
    stack: Floats, targets: Floats, sizes: Floats, noise: Floats, safe_l2: Floats, l1s: Floats, l2s: Floats,
    out: Floats, cursor: Ints, marks: Ints, vectors: Floats, turns: Floats, lower: Floats, axes: Floats, budget: int,
) -> None:  # fmt: skip
    """Take that many steps through every fit's path. All state is in the arguments, so the next call carries on.

    `stack` is (fits, terms, rows), `noise` the rounding in each term's slope, and `out` is (fits, λs, terms).
    The factor needs orthonormal `axes` only once a fit has proved delicate, and never above its `safe_l2`.
    """
    problem, count, factored, steps, polishes = cursor[0], cursor[1], cursor[2], cursor[3], cursor[4]
    active, status, delicate_fits, stage = marks[0], marks[1], cursor[5], cursor[6]
    weights, signs, slack, residual, move = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    size, length = stack.shape[1], stack.shape[2]
    while budget > 0 and problem < len(stack) * len(l1s):
        fit, stop = problem // len(l1s), problem % len(l1s)
        terms, l1, l2 = stack[fit], l1s[stop], l2s[stop]
        width = 0 if l2 > safe_l2[fit] or delicate_fits <= fit else length + size if l2 else length
        for _ in range(budget):
            budget -= 1
            steps += 1
            if steps == 1:
                count = count if stop else 0
                factored = count if stop and l2 == l2s[stop - 1] else 0
                polishes = 0
                for i in range(length):
                    residual[i] = targets[fit, i]
                for j in range(size):
                    slack[j] = 1e-10 * l1 + noise[fit, j]
                    if stop and status[j] == ACTIVE:
                        _explain(terms, j, weights[j], residual)
                    elif not stop or status[j] == BARRED:
                        status[j], weights[j], vectors[6, j] = IDLE, 0.0, np.inf
            if factored < count:
                if width:
                    _extend_by_projection(terms, active[factored], factored, l2, lower, axes, width)
                elif not _extend_by_cholesky(terms, active, factored, l2, lower) and l2 <= safe_l2[fit]:
                    delicate_fits, factored, stage = fit + 1, 0, UNSURE
                    break
                factored += 1
                continue

            # After a whole step on a factor that is not delicate, the slopes are checked only if no term enters.
            has_looked = stage == SOLVED
            entering = _entering(terms, residual, l1, slack, marks, sizes[fit], vectors[5:]) if has_looked else -1
            first = count if entering >= 0 and count < len(lower) else count - 1 if stage == ADMITTED else 0
            settled, stage = True, UNSURE
            for i in range(first):
                move[i] = 0.0
            for i in range(first, count):
                j = active[i]
                move[i] = _slope(terms, j, residual) - l2 * weights[j] - l1 * signs[j]
                settled &= abs(move[i]) <= slack[j] / 4 and not first
            if not settled and polishes == POLISHES - 1 and not width and l2 <= safe_l2[fit]:
                delicate_fits, factored, polishes = fit + 1, 0, 0
                break
            if not settled and polishes < POLISHES:
                polishes += 1
                for i in range(first, count):
                    move[i] = (move[i] - _dot(lower, i, move, i)) / lower[i, i]
                reach, blocker = 1.0, count
                for i in range(count - 1, -1, -1):
                    move[i] /= lower[i, i]
                    _subtract(lower, i, move[i], move, i)
                    j = active[i]
                    if signs[j] * move[i] < 0 and signs[j] * (weights[j] + reach * move[i]) <= 0:
                        reach, blocker = max(-weights[j] / move[i], 0.0), i
                for i in range(count):
                    weights[active[i]] += reach * move[i]
                    _explain(terms, active[i], reach * move[i], residual)
                if blocker < count:
                    # A term that leaves as it enters was admitted by rounding, and would be again.
                    status[active[blocker]] = BARRED if reach == 0 and blocker == count - 1 else SUSPECT
                    weights[active[blocker]] = 0.0
                    _drop(active, blocker, count, lower, axes, width, turns)
                    count, factored, polishes = count - 1, count - 1, 0
                elif not width:
                    stage = SOLVED
                continue

            j = entering if has_looked else _entering(terms, residual, l1, slack, marks, sizes[fit], vectors[5:])
            if j < 0 or count == len(lower) or steps > 1000 * (size + 10):
                for j in range(size):
                    out[fit, stop, j] = weights[j]
                problem, steps = problem + 1, 0
                break
            active[count], status[j], signs[j] = j, ACTIVE, np.sign(_slope(terms, j, residual))
            count, polishes, stage = count + 1, 0, UNSURE if width else ADMITTED
    cursor[0], cursor[1], cursor[2], cursor[3], cursor[4] = problem, count, factored, steps, polishes
    cursor[5], cursor[6] = delicate_fits, stage


@summing_entry_point
def descend_coordinates(
    terms: Floats, sizes: Floats, l1: float, l2: float, passes: int, weights: Floats, residual: Floats
) -> float:
    """Give each weight in turn its best value, and then that many times more those that are not zero.

    Returns the most that any slope was off on the first pass.
    """
    worst = 0.0
    for turn in range(1 + passes):
        for j in range(len(terms)):
            if sizes[j] and (weights[j] or not turn):
                pull, curvature = _slope(terms, j, residual) + sizes[j] ** 2 * weights[j], sizes[j] ** 2 + l2
                weight = (pull - min(max(pull, -l1), l1)) / curvature
                if weight != weights[j]:
                    _explain(terms, j, weight - weights[j], residual)
                    worst, weights[j] = max(worst, abs(weight - weights[j]) * curvature * (turn == 0)), weight
    return worst


@summing_entry_point
def iterate(update: Floats, pull: Floats, threshold: float, steps: int, weights: Floats, moved: Floats) -> bool:
    """Repeat w ← soft threshold(update · w + pull) in place. True once more steps would change nothing."""
    for _ in range(steps):
        for i in range(len(weights)):
            total = pull[i]
            for j in range(len(weights)):
                total += update[i, j] * weights[j]
            moved[i] = total - min(max(total, -threshold), threshold)
        change = largest = 0.0
        for i in range(len(weights)):
            change, largest = max(change, abs(moved[i] - weights[i])), max(largest, abs(moved[i]))
            weights[i] = moved[i]
        if change <= 1e-15 * largest or largest > 1e150:
            return True
    return False
