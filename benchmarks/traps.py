"""Made-up tables, each honest or with one trap for validation, as CSV."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Generator = np.random.Generator


def honest(rng: Generator) -> pd.DataFrame:
    """80 to 1,500 rows of related numbers, some skewed or coarse, with a category and sometimes an idle date."""
    rows, width = int(np.exp(rng.uniform(np.log(80), np.log(1500)))), int(rng.integers(3, 9))
    X = rng.normal(size=(rows, width)) + rng.uniform(0, 0.8) * rng.normal(size=(rows, 1))
    X[:, -1] = rng.choice([X[:, -1], np.exp(0.6 * X[:, -1]), np.round(X[:, -1])])
    levels = rng.integers(rng.integers(2, 7), size=rows)
    signal = X @ (rng.uniform(0.4, 1.5, width) * rng.choice([-1, 1], width)) + rng.normal(size=7)[levels]
    signal += rng.choice([0, 1]) * X[:, 0] ** 2 / 2 + rng.choice([0, 1]) * np.sin(2 * X[:, 1])
    noise = rng.choice([rng.normal(size=rows), rng.standard_t(8, rows)]) * signal.std() * rng.uniform(0.3, 0.8)
    frame = pd.DataFrame(X.round(3), columns=[f"x{place + 1}" for place in range(width)])
    frame["kind"] = np.array(list("abcdefg"))[levels]
    if rng.uniform() < 0.3:
        frame["logged"] = pd.date_range("2020-01-01", periods=rows)
    return frame.assign(y=(50 + signal + noise).round(2))


def _subjects(frame: pd.DataFrame, rng: Generator) -> tuple[np.ndarray, pd.DataFrame]:
    count = len(frame) // rng.integers(3, 9)
    who = rng.permutation(len(frame)) % count
    return who, frame.assign(y=(frame.y + rng.normal(0, 2 * frame.y.std(), count)[who]).round(2))


def named_subjects(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    who, frame = _subjects(frame, rng)
    name = rng.choice(["subject", "Patient ID", "plot_id", "userId", "participant", "Patient #"])
    return frame.assign(**{name: who + 100 if rng.uniform() < 0.5 else [f"P{n:03}" for n in who]})


def unnamed_subjects(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    who, frame = _subjects(frame, rng)
    return frame.assign(**{name: rng.normal(60, 10, len(who)).round(2)[who] for name in ("height", "mass", "reach")})


def copies(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return pd.concat([frame, frame.sample(frac=rng.uniform(0.2, 2), replace=True, random_state=rng)])


def time_order(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    steps = np.arange(rows := len(frame))
    clocks = {"date": pd.date_range("2015-01-01", periods=rows), "week": steps + 1, "time": 1.6e9 + 3600 * steps}
    name, walk = rng.choice(list(clocks)), np.cumsum(rng.normal(size=rows))
    wandering = walk - np.polyval(np.polyfit(steps, walk, 1), steps)
    y = frame.y + wandering / wandering.std() * frame.y.std() * rng.uniform(3, 6)
    return frame.drop(columns="logged", errors="ignore").assign(**{name: clocks[name]}, y=y.round(2))


def respelled(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    y = frame.y
    forms = [np.log(y.clip(lower=1)).round(5), (y * 1.08).round(2), y.rank(), 200 - y, pd.qcut(y, 4, list("pqrs"))]
    return frame.assign(other=forms[rng.integers(len(forms))])


def parts(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    share = rng.uniform(0.2, 0.8, len(frame))
    first = (frame.y * share).round(2)
    if rng.uniform() < 0.5:
        return frame.assign(first=first, second=(frame.y - first).round(2))
    return frame.assign(units=(units := rng.integers(2, 40, len(frame))), y_per_unit=(frame.y / units).round(3))


def dominant(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return frame.assign(later=(frame.y + rng.normal(0, frame.y.std() * rng.uniform(0.03, 0.12), len(frame))).round(2))


def wild_row(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    frame.loc[rng.integers(len(frame)), "y"] *= rng.choice([10, 100, 1000])
    return frame


def rare_class(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return frame.assign(y=np.where(frame.y > frame.y.quantile(rng.uniform(0.92, 0.97)), "yes", "no"))


TRAPS: dict[str, tuple[Callable[[pd.DataFrame, Generator], pd.DataFrame], set[str]]] = {
    "a repeating identifier": (named_subjects, {"subjects"}),
    "subjects with no identifier": (unnamed_subjects, {"hidden-subjects"}),
    "copies": (copies, {"copies"}),
    "order in time": (time_order, {"forward", "time-drift"}),
    "the target respelled": (respelled, {"leak"}),
    "parts of the target": (parts, {"leak"}),
    "a dominant feature": (dominant, {"dominant-feature"}),
    "a wild row": (wild_row, {"wild-rows"}),
    "a rare class": (rare_class, {"rare-class"}),
}
"""How each is put into an honest table, and the codes of the warnings that find it."""


def table(trap: str | None, seed: int) -> bytes:
    rng = np.random.default_rng([seed, 0 if trap is None else 1 + list(TRAPS).index(trap)])
    frame = honest(rng)
    return (frame if trap is None else TRAPS[trap][0](frame, rng)).to_csv(index=False).encode()
