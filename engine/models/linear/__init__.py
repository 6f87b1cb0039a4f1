"""Least squares, ridge, the lasso and their mixes, on polynomials, bumps or splines.

Rows become columns (`layout`, `basis`), and columns one triangular factor (`factoring`, `system`). Each solver works
on that factor alone, for a stack of training sets at once.
"""

from engine.models.linear.descent_path import Descent, descend
from engine.models.linear.fit import LinearFit
from engine.models.linear.model import Linear
from engine.models.linear.regularization_path import (
    Bowl,
    Entry,
    WeightPath,
    bowl,
    entry_order,
    lambda_range,
    weight_path,
)

__all__ = [
    "Bowl",
    "Descent",
    "Entry",
    "Linear",
    "LinearFit",
    "WeightPath",
    "bowl",
    "descend",
    "entry_order",
    "lambda_range",
    "weight_path",
]
