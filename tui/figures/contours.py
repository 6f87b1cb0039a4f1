"""Closed curves in the plane of two weights."""

import numpy as np

from engine.arrays import Floats

_TURN = np.linspace(0, 2 * np.pi, 97)
_AROUND = np.array([np.cos(_TURN), np.sin(_TURN)])


def ellipses(gram: Floats, centre: Floats, rises: Floats) -> tuple[Floats, Floats]:
    """Where ½ (w − centre)ᵀ gram (w − centre) equals each rise, as one line with gaps."""
    curvatures, directions = np.linalg.eigh(gram)
    radii = 1 / np.sqrt(np.maximum(curvatures, 1e-12 * curvatures.max(initial=1e-280)))
    ring = np.hstack([directions @ (radii[:, None] * _AROUND), np.full((2, 1), np.nan)])
    x, y = centre[:, None] + np.hstack([np.sqrt(2 * max(rise, 0)) * ring for rise in rises])
    return x, y


def penalty_outline(l1_ratio: float, budget: float) -> tuple[Floats, Floats]:
    """Where share·‖w‖₁ + ½(1 − share)·‖w‖² equals the budget: a diamond, a circle, or something between."""
    slope = l1_ratio * np.abs(_AROUND).sum(axis=0)
    radius = 2 * budget / np.maximum(slope + np.sqrt(slope**2 + 2 * (1 - l1_ratio) * budget), 1e-300)
    x, y = radius * _AROUND
    return x, y
