"""How often the audit finds each trap, how often it cries wolf, and what it costs."""

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd

import engine
from benchmarks.harness import Row, cpus, duration, timed
from benchmarks.traps import TRAPS, table
from engine.data import loading
from engine.studies.audit.checks import audit

TRAPPED, HONEST = 60, 400
FIRST_SEED = 2_000
"""The tests use the seeds below it."""


def warning_codes(content: bytes) -> set[str]:
    """Those that `fit` gives for a forest, which is what most of these traps fool."""
    notes = engine.evaluate(engine.Forest(20), engine.load(content, target="y")).notes
    return {note.code for note in notes if note.severity == "warning"}


def rows() -> Iterator[Row]:
    for trap, (_, codes) in TRAPS.items():
        found = sum(bool(codes & warning_codes(table(trap, FIRST_SEED + seed))) for seed in range(TRAPPED))
        yield Row(f"Found: {trap}", f"{found} of {TRAPPED}", "", "", "95%", found >= 0.95 * TRAPPED, "")
    alarms = [codes for seed in range(HONEST) if (codes := warning_codes(table(None, FIRST_SEED + seed)))]
    kinds = ", ".join(sorted(set().union(*alarms)))
    yield Row(
        "Honest tables with a warning", f"{len(alarms)} of {HONEST}", "", "", "2%", len(alarms) <= HONEST / 50, kinds
    )

    X, file = np.random.default_rng(0).normal(size=(500_000, 11)).round(4), io.BytesIO()
    X[:, -1] += X[:, :5].sum(axis=1).round(4)
    pd.DataFrame(X).add_prefix("x").to_csv(file, index=False)
    with cpus(1):
        whole, _ = timed(lambda: engine.evaluate(engine.Linear(), engine.load(file.getvalue())))
        data = loading.load(file.getvalue())
        own, _ = timed(lambda: audit(data))
    added = own / (whole - own)
    yield Row(
        "Audit of 500,000 × 10; reading and fitting",
        duration(own),
        duration(whole - own),
        f"{added:.0%}",
        "20%",
        added < 0.2,
        "",
    )
