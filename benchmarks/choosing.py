"""How long tuning takes, and how well it chooses and promises on made-up tables whose truth is known."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LassoCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import engine
from benchmarks.forests import friedman_table
from benchmarks.harness import Row, cpus, duration, timed
from benchmarks.tables import categorical, wide
from engine.studies.inspection.intervals import Intervals

TABLES = 40
LINGERING = {"a steady trend": 0.6, "a random walk": 1.0}
RIGHT_KINDS = {
    "a line": ("line",),
    "a smooth curve": ("polynomial", "splines", "random features"),
    "steps": ("tree", "forest", "boost"),
    "pure noise": ("mean",),
}


def _race(name: str, data: engine.Data, rival, most: float, ours) -> Row:
    """`rival` gives an RMSE, and `ours` the one to set beside it. Tuning may take `most` times as long."""
    with cpus(1), warnings.catch_warnings(action="ignore"):
        (taken, tuning), (rival_taken, error) = timed(lambda: engine.tune(data, pick="best")), timed(rival)
    ratio, check = taken / rival_taken, f"RMSE {ours(tuning):.3g} against {error:.3g}"
    return Row(name, duration(taken), duration(rival_taken), f"{ratio:.1f} of its time", f"{most}", ratio < most, check)


def _against_lasso(name: str, table: pd.DataFrame) -> Row:
    X, y = table.drop(columns="y"), table.y
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    lasso = make_pipeline(make_column_transformer(levels, remainder=StandardScaler()), LassoCV())

    def nested() -> float:
        return np.sqrt(-cross_val_score(lasso.fit(X, y), X, y, scoring="neg_mean_squared_error").mean())

    return _race(f"Tune, {name}; nested LassoCV", engine.Data(X, y), nested, 3, lambda tuning: tuning.expected_rmse)


def _against_catboost(rows: int, width: int) -> Row:
    from catboost import CatBoostRegressor

    X, y, queries, targets = friedman_table(rows, width)

    def once() -> float:
        fit = CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False).fit(X, y)
        return np.sqrt(np.mean((fit.predict(queries) - targets) ** 2))

    data = engine.Data(X, y, test=engine.Data(queries, targets))
    return _race(f"Tune, {rows:,} × {width}; one CatBoost fit", data, once, 2.5, lambda tuning: tuning.test_rmse)


def _made_up(kind: str, rng: np.random.Generator) -> engine.Data:
    """A table, with many more rows like it to test on."""
    rows, width = int(rng.choice([40, 80, 150, 400, 1000])), int(rng.integers(1, 9))
    X, slopes, edges = rng.uniform(-1, 1, (rows + 5_000, width)), rng.uniform(0.5, 2, width), rng.uniform(-0.6, 0.6, 2)
    truth = {
        "a line": X @ slopes,
        "a smooth curve": np.sin(rng.uniform(2.5, 4) * X[:, 0]) + X[:, -1] ** 2,
        "steps": 2.0 * (X[:, 0] > edges[0]) - 1.5 * (X[:, -1] > edges[1]),
        "pure noise": np.zeros(len(X)),
    }[kind]
    y = truth + rng.uniform(0.15, 0.4) * (truth.std() or 1) * rng.standard_normal(len(X))
    return engine.Data(X[:rows], y[:rows], test=engine.Data(X[rows:], y[rows:]))


def _calibration(kind: str, pick: str) -> Row:
    rng, found = np.random.default_rng([*kind.encode()]), []
    for _ in range(TABLES):
        tuning = engine.tune(data := _made_up(kind, rng), pick=pick)
        predicted = tuning.choice.fitted_as.fit(data).predict(data.test.X)
        low, high = Intervals.of(data, tuning.held_out).around(predicted, data.test.X, 0.9)
        found.append({
            "ratio": tuning.expected_rmse / tuning.test_rmse,
            "small": data.rows < 150,
            "covered": np.mean((low <= data.test.y) & (data.test.y <= high)),
            "right": tuning.choice.kind in RIGHT_KINDS[kind],
            "skill": not tuning.verdict.startswith("These models found nothing"),
        })  # fmt: skip
    runs = pd.DataFrame(found)
    ratio, small = (np.exp(np.log(each.ratio).mean()) for each in (runs, runs[runs.small]))
    check = (
        f"under 150 rows {small:.2f}; 90% intervals hold {runs.covered.mean():.0%}; skill {runs.skill.sum()}/{TABLES}"
    )
    check += f"; right kind {runs.right.sum()}/{TABLES}" * (pick == "simplest")
    work = f"Promised ÷ true RMSE: {kind}, {pick}"
    return Row(work, f"{ratio:.2f}", "", "", "within 5%", abs(ratio - 1) <= 0.05, check)


def _forward(kind: str) -> Row:
    """A trend, a yearly wave and errors that linger or pile up. A third as many months again are predicted."""
    rng, ratios = np.random.default_rng([*kind.encode()]), []
    for _ in range(TABLES):
        month = np.arange(int(rng.choice([120, 240, 600])) * 4 // 3)
        errors = lfilter([1], [1, -LINGERING[kind]], rng.standard_normal(len(month)))
        X = np.column_stack([month, month % 12])
        y, cut = rng.uniform(0, 0.2) * month + 3 * np.sin(month * np.pi / 6) + errors, len(month) * 3 // 4
        tuning = engine.tune(engine.Data(X[:cut], y[:cut], times=month[:cut], test=engine.Data(X[cut:], y[cut:])))
        ratios.append(tuning.expected_rmse / tuning.test_rmse)
    median, near = np.median(ratios), np.sum(np.abs(np.log2(ratios)) < 1)
    check = f"the median; within a factor of two {near}/{TABLES}"
    return Row(f"Promised ÷ true RMSE: later rows, {kind}", f"{median:.2f}", "", "", "2×", 0.5 < median < 2, check)


def rows() -> Iterator[Row]:
    engine.tune(engine.problem())  # Loads the compiled kernels.
    if find_spec("catboost"):
        yield from (_against_catboost(*shape) for shape in ((400, 10), (5_000, 50), (20_000, 8)))
    yield _against_lasso("5,000 rows, 3 × 300 levels", categorical(5_000, 3, 300))
    yield _against_lasso("200 × 3,000", wide(200, 3_000))
    yield from (_calibration(kind, pick) for kind in RIGHT_KINDS for pick in ("simplest", "best"))
    yield from map(_forward, LINGERING)
