"""A cycle, such as the season or the hour, as smooth waves that join up where it starts again."""

import numpy as np

from engine.arrays import Floats


def waves(phases: Floats, harmonics: int) -> Floats:
    """From (..., rows) to (..., 2 × harmonics, rows): a sine and a cosine for each harmonic. NaN gives 0."""
    angles = 2 * np.pi * np.arange(1, harmonics + 1)[:, None] * phases[..., None, :]
    pairs = np.stack([np.sin(angles), np.cos(angles)], axis=-2)
    # Rounding makes sin π exactly 0. Standardising would otherwise blow its error up into a term.
    return np.asarray(np.nan_to_num(pairs.round(12))).reshape(*phases.shape[:-1], 2 * harmonics, phases.shape[-1])
