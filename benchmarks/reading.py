"""Reading a table, against the pandas calls that give the same columns."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, cpus, duration
from engine.data.loading import Table, read_table

ROWS = 200_000
SLOWEST = 1.3
RUNS = 9


def numbers(rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 10)).round(6)).add_prefix("x")


def sales(rows: int) -> pd.DataFrame:
    """Nearly every timestamp and amount is distinct."""
    rng = np.random.default_rng(0)
    moments = np.datetime64("2020-01-01T00:00:00") + rng.integers(10**8, size=rows).astype("timedelta64[s]")
    cities, amounts = rng.choice(["Oslo", "Bergen", "Rome", "Lima"], rows), rng.uniform(1, 20_000, rows).round(2)
    return numbers(rows).iloc[:, :3].assign(time=moments, city=cities, amount=amounts)


def write_sales(path: Path, rows: int, date_format: str | None = None) -> None:
    frame = sales(rows)
    frame.assign(amount=frame.amount.map("${:,.2f}".format)).to_csv(path, index=False, date_format=date_format)


def _read_sales(path: Path, date_format: str | None) -> pd.DataFrame:
    frame = pd.read_csv(path, parse_dates=["time"], date_format=date_format)
    return frame.assign(amount=frame.amount.str.replace("[$,]", "", regex=True).astype(float))


def _read_lines(path: Path) -> pd.DataFrame:
    frame = pd.read_json(path, lines=True)
    return frame.assign(time=pd.to_datetime(frame.time))


def _agree(table: Table, frame: pd.DataFrame) -> str:
    for column in table.columns:
        found = frame[column.name]
        if column.kind == "category":
            assert list(np.array(column.levels)[column.values.astype(int)]) == list(found)
        else:
            days = column.kind == "date" and (found - pd.Timestamp(0)) / pd.Timedelta(days=1)
            np.testing.assert_allclose(column.values, found if days is False else days, rtol=1e-12)
    return "the same values"


def cases(folder: Path) -> Iterator[tuple[str, Path, Callable[[], pd.DataFrame]]]:
    numbers(ROWS).to_csv(path := folder / "clean.csv", index=False)
    yield "a clean CSV of 10 numbers", path, partial(pd.read_csv, path)
    for name, spelling in (("ISO", None), ("day-first", "%d/%m/%Y %H:%M")):
        write_sales(path := folder / f"{name}.csv", ROWS, spelling)
        yield f"{name} timestamps and amounts", path, partial(_read_sales, path, spelling)
    sales(ROWS).to_json(path := folder / "lines.json", orient="records", lines=True, date_format="iso", date_unit="s")
    yield "JSON lines", path, partial(_read_lines, path)


def _seconds(call: Callable[[], object]) -> float:
    began = time.process_time()
    call()
    return time.process_time() - began


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, path, rival in cases(Path(folder)):
            ours = partial(read_table, path)
            check = _agree(ours(), rival())
            # They take turns, and count CPU time, because the margin is narrower than a busy machine's noise.
            with cpus(1):
                own, other = map(min, zip(*((_seconds(ours), _seconds(rival)) for _ in range(RUNS)), strict=True))
            work, share = f"Read {ROWS:,} rows: {name}", f"{own / other:.2f} of its time"
            yield Row(work, duration(own), duration(other), share, str(SLOWEST), own <= SLOWEST * other, check)
