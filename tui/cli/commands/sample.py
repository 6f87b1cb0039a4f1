"""`regtui sample`: a problem's rows as CSV."""

import sys

import numpy as np

from engine.data.writing import write_columns, write_csv
from tui.flags.options import Given
from tui.flags.parsing import source_from
from tui.state.source import draw_rows

ROWS_AT_ONCE = 20_000


def run(given: Given) -> None:
    data = draw_rows(source_from(given), given.get("seed", 0))
    write_csv(sys.stdout, [*(feature.name for feature in data.features), data.target], [])
    columns = [*data.X.T, data.y.astype(np.int64) if data.classes else data.y]
    for start in range(0, data.rows, ROWS_AT_ONCE):
        write_columns(sys.stdout, [list(map(str, each[start : start + ROWS_AT_ONCE].tolist())) for each in columns])
