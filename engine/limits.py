"""The largest inputs accepted. Each is checked before anything of that size is allocated."""

from engine.messages import InputError

DEGREE = 50
TERMS = 5_000
TREES = 10_000
NODES = 1_000_000_000
"""In a forest that is kept, which is 24 GB."""
ROUNDS = 20_000
LEAVES = 4_096
HISTOGRAMS = 2_000_000
"""A boosted tree's leaves times its columns, which is 4 GB."""
MEMBERS = 2_000
STEPS = 1_000_000
REPEATS = 100_000
SWEEP = 1_000
ROWS = 20_000_000
COLUMNS = 5_000
CELLS = 400_000_000
UNPACKED_BYTES = 4_000_000_000
REFITS = 5_000
"""Folds that each need a fit of their own."""
PREDICTIONS = 200_000_000
"""Held at once: a sweep's values times its rows."""
FITS = 5_000_000
"""In one split: its values times its repeats."""
FITTED_ROWS = 20_000_000_000
"""In one split: its fits times their rows."""
FORMULA = 500
"""Characters."""
FORMULA_DEPTH = 100
FORMULA_INPUTS = 20
RANGE = 1e12
"""The size of either end of a problem's range."""
MAGNITUDE = 1e100
"""Values are squared and summed, which must not overflow."""


def require(amount: float, limit: float, what: str, remedy: str = "") -> None:
    if amount > limit:
        raise InputError(f"{amount:,.0f} {what} is past the limit of {limit:,.0f}. {remedy}".strip())
