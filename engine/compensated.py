"""Sums and products in float64 that also return what rounding lost, and so have the same extra digits everywhere."""

import numpy as np

from engine.arrays import Floats

Pair = tuple[Floats, Floats]
"""A value, and the remainder that it is too coarse to hold."""


def two_sum(a: Floats, b: Floats) -> Pair:
    """Knuth's."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def two_product(a: Floats, b: Floats) -> Pair:
    """Dekker's."""
    (a_high, a_low), (b_high, b_low) = (_split(each, np.abs(each), 26) for each in (a, b))
    product = a * b
    return product, (a_high * b_high - product + a_high * b_low + a_low * b_high) + a_low * b_low


def product(vector: Floats, matrix: Floats) -> Pair:
    """vector · matrix. Their leading bits, on one grid each, multiply and add up without any rounding."""
    bits = (52 - len(vector).bit_length()) // 2
    (high, low), (leading, rest) = (_split(each, np.abs(each).max(initial=0), bits) for each in (vector, matrix))
    return two_sum(high @ leading, low @ leading + vector @ rest)


def _split(values: Floats, bound: Floats, bits: int) -> Pair:
    """Rounded to that many bits of the bound, and the rest."""
    pivot = np.ldexp(1.5, np.frexp(bound)[1] + 52 - bits)
    high = values + pivot
    high -= pivot
    return high, values - high
