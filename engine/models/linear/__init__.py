"""Least squares, ridge, the lasso and their mixes, on polynomials, bumps or splines.

Rows become columns (`engine.features`), and columns one triangular factor (`factoring`, `system`). Each solver works
on that factor alone, for a stack of training sets at once.
"""

from engine.models.linear.model import Linear

__all__ = ["Linear"]
