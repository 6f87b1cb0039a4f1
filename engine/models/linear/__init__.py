"""Least squares, ridge, the lasso and their mixes, on polynomials, bumps or splines.

Rows become columns (`layout`, `basis`), and columns one triangular factor (`factoring`, `system`). Each solver works
on that factor alone, for a stack of training sets at once.
"""

from engine.models.linear.descent_path import DescentPath, descend
from engine.models.linear.fit import LinearFit
from engine.models.linear.model import Linear
from engine.models.linear.regularization_path import (
    Entry,
    NormalEquations,
    WeightPath,
    entry_order,
    lambda_range,
    normal_equations,
    weight_path,
)

__all__ = [
    "DescentPath",
    "Entry",
    "Linear",
    "LinearFit",
    "NormalEquations",
    "WeightPath",
    "descend",
    "entry_order",
    "lambda_range",
    "normal_equations",
    "weight_path",
]
