"""A cycle, such as the season or the hour, as smooth waves that join up where it starts again."""

import numpy as np

from engine.arrays import Floats


def waves(phases: Floats, harmonics: int) -> Floats:
    """From (..., rows) to (..., 2 × harmonics, rows): a sine and a cosine for each harmonic. NaN gives 0."""
    angles, is_known = 2 * np.pi * np.nan_to_num(phases), ~np.isnan(phases)
    pairs = np.empty((*phases.shape[:-1], 2 * harmonics, phases.shape[-1]))
    power = turn = (np.cos(angles) + 1j * np.sin(angles)) * is_known
    for harmonic in range(harmonics):
        pairs[..., 2 * harmonic, :], pairs[..., 2 * harmonic + 1, :] = power.imag, power.real
        power = power * turn
    # Rounding makes sin π exactly 0. Standardising would otherwise blow its error up into a term.
    return pairs.round(12, out=pairs)
