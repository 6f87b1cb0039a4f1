"""The pandas call that reads a plain file as it was read here."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.data.feature import MISSING_LEVEL
from engine.data.tables.cells import MISSING_SPELLINGS
from engine.data.tables.columns import Column
from engine.data.tables.table import Table


def read_csv_source(table: Table) -> str | None:
    """Calls are tried from the shortest up, which is surer than listing the ways in which pandas could differ."""
    path, encoding, layout = table.source.stored, table.parser.text.encoding, table.parser.layout
    if not isinstance(path, Path) or not encoding or any(column.kind == "date" for column in table.columns):
        return None
    worded = [column for column in table.columns if column.kind != "number"]
    gaps = {column.name: MISSING_LEVEL for column in worded if column.missing}
    needed = {
        "sep": {",": None, " ": r"\s+"}.get(layout.dialect.sep, layout.dialect.sep),
        "encoding": None if encoding == "utf_8" else encoding,
        "decimal": "," if any(column.spelling == "," for column in table.columns) else None,
    }
    missing = {"na_values": MISSING_SPELLINGS, "keep_default_na": False}
    placed = {"skiprows": layout.start, "names": list(table.names), "index_col": False, "skipinitialspace": True}
    typed = {"dtype": {column.name: "str" for column in worded}, "nrows": table.rows}
    for extra in ({}, {"na_values": ["?", "."]}, placed, {**placed, **typed, **missing}):
        keywords = {key: value for key, value in {**needed, **extra}.items() if value is not None}
        if _agrees(table, path, keywords, gaps):
            arguments = "".join(f", {key}={value!r}" for key, value in keywords.items())
            return f"pd.read_csv({str(path)!r}{arguments})" + (f".fillna({gaps!r})" if gaps else "")
    return None


def _agrees(table: Table, path: Path, keywords: dict[str, Any], gaps: dict[str, str]) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(path, **keywords).fillna(gaps)
    except Exception:  # Whatever stops pandas here would stop the script.
        return False
    same_shape = tuple(frame.columns) == table.names and len(frame) == table.rows
    return same_shape and all(_same_values(column, frame[column.name]) for column in table.columns)


def _same_values(column: Column, found: pd.Series) -> bool:
    if column.kind == "number":
        return found.dtype.kind in "fiu" and np.array_equal(found.to_numpy(float), column.values, equal_nan=True)
    names = np.array([*(column.levels or column.cells.written().texts), MISSING_LEVEL], object)
    return bool((found.to_numpy(object) == names[np.nan_to_num(column.values, nan=-1).astype(np.int64)]).all())
