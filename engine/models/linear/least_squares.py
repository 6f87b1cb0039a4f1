"""Least squares: fit all that the data determines, and take the smallest weights along the rest.

Ridge is the same problem with one more unknown for each equation, its misfit over √λ. Solved that way it is slower
than in `ridge`, but keeps its digits when the terms are raw powers of very different sizes.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.models.linear.span import Span, span_of, spans
from engine.models.linear.system import COARSEST, System
from engine.models.linear.triangular import inverse, lengths, times


def least_squares(system: System, sizes: Sequence[int], lam: float) -> Floats:
    """Loadings of shape (fits, sizes, system.size)."""
    loadings = np.zeros((len(system.rows), len(sizes), system.size))
    for place, span in spans(system, sizes):
        unique = span.complete and not lam
        solution = times(span.directions, span.values) if unique else _smallest_loadings(system, span, lam)
        loadings[span.fits, place, : span.size] = solution
    return loadings


def least_squares_weights(system: System, lam: float) -> Floats:
    """Of a single fit, at its own degree."""
    span = span_of(system, system.size)
    if span.complete and not lam:
        return np.asarray(system.weights(times(span.directions, span.values)[:, None])[0, 0])
    return np.asarray(_smallest_weights(system, span, lam)[0][0])


@np.errstate(over="ignore", invalid="ignore")
def _smallest_loadings(system: System, span: Span, lam: float) -> Floats:
    """The loadings of the smallest weights, unless those are so ill conditioned that they would spoil the fit."""
    weights, reached = _smallest_weights(system, span, lam)
    solution = system.loadings(weights[:, None], span.fits)[:, 0]
    solution += times(span.directions, reached - times(span.equations, solution))
    plain = times(span.directions, reached)
    drift = times(system.columns[span.fits, :, : span.size], solution - plain)
    harmless = lengths(drift.T) <= 10 * COARSEST * lengths(span.values.T)
    return np.where(harmless[:, None], solution, plain)


@np.errstate(over="ignore", invalid="ignore")
def _smallest_weights(system: System, span: Span, lam: float) -> tuple[Floats, Floats]:
    """The minimum-norm solution of the span's equations, and the values that it reaches."""
    fits, count = span.values.shape
    unknowns = system.in_weights(span.equations, span.fits).mT
    if lam:
        unknowns = np.hstack([unknowns, np.broadcast_to(np.sqrt(lam) * np.eye(count), (fits, count, count))])
    # Householder's method keeps the digits of small rows only if the large ones come first.
    order = np.arange(fits)[:, None], np.argsort(-lengths(unknowns.mT), kind="stable")
    orthogonal, factor = np.linalg.qr(unknowns[order])
    solution = np.empty(unknowns.shape[:2])
    solution[order] = times(orthogonal, times(inverse(factor).mT, span.values))
    reached = span.values - np.sqrt(lam) * solution[:, span.size :] if lam else span.values
    return solution[:, : span.size] * ~system.left_out[span.fits, : span.size], reached
