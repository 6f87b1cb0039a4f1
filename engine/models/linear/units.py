"""A single fit in the data's own units. Converting cancels digits, so it is done in extended precision."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.features import polynomials as newton
from engine.models.linear.factoring import blocks
from engine.models.linear.system import System

REFINED_CELLS = 4_000_000
"""Extended precision is slow: past this many rows × columns, loadings are converted as they are."""


def refined(system: System, directions: Floats, loadings: Floats, data: Data) -> tuple[Floats, float]:
    """Least-squares loadings and their squared error, after a Newton step taken in extended precision."""
    precise = loadings.astype(np.longdouble)
    slopes, squared_error = np.zeros_like(precise), np.longdouble(0)
    for block in blocks(np.arange(data.rows), len(loadings)):
        columns = system.basis.expand(data.X[block][None].astype(np.longdouble))[0]
        residuals = data.y[block] - precise @ columns
        slopes += columns @ residuals
        squared_error += residuals @ residuals
    step = directions @ slopes.astype(np.float64)
    return np.asarray(precise + step @ directions), max(float(squared_error - step @ step), 0)


def error_directions(system: System, directions: Floats) -> Floats:
    """Rows D over all the columns, such that the least-squares loadings have covariance σ² DᵀD."""
    rows = system.with_constant(directions.mT, shifted=False)[0]
    if not system.layout.centred:
        return np.asarray(rows)
    return np.vstack([np.eye(1, system.layout.width) / np.sqrt(system.rows), rows])


def in_units(system: System, loadings: Floats) -> Floats:
    """The coefficients of the constant and of each raw term, for each row of loadings, in their precision."""
    layout, basis = system.layout, system.basis
    if layout.basis != "poly" or not layout.degree:
        return loadings
    nodes, gains = basis.nodes.astype(loadings.dtype), basis.gains.astype(loadings.dtype)
    if layout.degree > 1:
        return np.asarray(loadings @ newton.to_monomials(layout, nodes, gains)[0].T)
    # A line needs no matrix, which for thousands of features would be large.
    coefficients = loadings.copy()
    coefficients[..., layout.first_powers] *= gains[0, 0]
    coefficients[..., 0] -= coefficients[..., layout.first_powers] @ nodes[0, 0]
    return coefficients
