"""Made-up tables of awkward shapes. The target is always the last column, `y`."""

import numpy as np
import pandas as pd

RANDOM = np.random.default_rng()


def wide(rows: int, columns: int) -> pd.DataFrame:
    """Normal columns, of which ten matter."""
    table = pd.DataFrame(RANDOM.normal(size=(rows, columns))).add_prefix("x")
    signal = table.iloc[:, :10]
    return table.assign(y=signal @ RANDOM.normal(size=signal.shape[1]) + RANDOM.normal(size=rows))


def categorical(rows: int, categories: int, levels: int, lone: int = 0) -> pd.DataFrame:
    """Three numbers, and categories whose levels all matter. The first has `lone` more levels, of one row each."""
    table = wide(rows, 3)
    y = table.pop("y")
    for category in range(categories):
        codes = RANDOM.integers(levels, size=rows)
        if not category:
            codes[:lone] = levels + np.arange(lone)
        table[f"c{category}"] = np.char.add("level ", codes.astype(str))
        y += RANDOM.normal(size=levels + lone)[codes]
    return table.assign(y=y)


def gappy(rows: int, columns: int) -> pd.DataFrame:
    """A fifth of the cells are missing."""
    table = wide(rows, columns)
    return table.mask(RANDOM.random(table.shape) < 0.2).assign(y=table["y"])


def tied(rows: int, columns: int) -> pd.DataFrame:
    """Ratings from 1 to 5."""
    table = wide(rows, columns)
    return (table + 3).round().clip(1, 5).assign(y=table["y"])


def textual(rows: int) -> pd.DataFrame:
    """An export of orders: identifiers, timestamps, amounts with units, remarks, and shops within towns."""
    table, shops = wide(rows, 4), RANDOM.zipf(1.3, rows) % 400
    seconds = np.sort(RANDOM.integers(10**8, size=rows))
    words = RANDOM.choice(["late", "fine", "broken", "again", "thanks", "box", "call", "wrong"], (rows, 6))
    columns = {
        "order": [f"A-{number:08}" for number in range(rows)],
        "placed": (np.datetime64("2020-01-01T00:00:00") + seconds).astype(str),
        "price": [f"${amount:,.2f}" for amount in 1000 * np.exp(table["x0"])],
        "weight": [f"{amount:.1f} kg" for amount in 20 + 3 * table["x1"]],
        "shop": np.char.add("shop ", shops.astype(str)),
        "town": np.char.add("town ", (shops // 10).astype(str)),
        "remark": list(map(" ".join, words)),
    }
    return pd.DataFrame(columns).assign(y=table["y"] + RANDOM.normal(size=400)[shops])
