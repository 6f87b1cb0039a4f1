"""Data as a pandas DataFrame, and the pandas call that reads a table's file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL
from engine.data.names import unique_names
from engine.data.tables.cells import MISSING_SPELLINGS
from engine.data.tables.columns import Column
from engine.data.tables.table import Table


def to_frame(data: Data) -> pd.DataFrame:
    """The features and the target. Categories are their levels' names; dates stay days since 1970."""
    columns: dict[str, Any] = {}
    for feature, values in zip(data.features, data.X.T, strict=True):
        names = np.array([*feature.levels, None], object)
        columns[feature.name] = names[np.nan_to_num(values, nan=-1).astype(np.int64)] if feature.levels else values
    columns[unique_names([*columns, data.target])[-1]] = data.y
    return pd.DataFrame(columns)


def read_csv_source(table: Table) -> str | None:
    """Calls are tried from the shortest up, which is surer than listing the ways in which pandas could differ."""
    path, parser = table.source.stored, table.parser
    is_plain = all(column.kind != "date" and not column.words for column in table.columns)
    if not isinstance(path, Path) or not parser or not parser.text.encoding or not is_plain:
        return None
    # The script must run without ftfy, which adds these variants of the standard encodings.
    encoding, structure = parser.text.encoding.removeprefix("sloppy-").removesuffix("-variants"), parser.structure
    worded = [column for column in table.columns if column.kind != "number"]
    gaps = {column.name: MISSING_LEVEL for column in worded if column.missing}
    needed = {
        "sep": {",": None, " ": r"\s+"}.get(structure.dialect.sep, structure.dialect.sep),
        "encoding": None if encoding in ("utf-8", "utf_8") else encoding,
        "decimal": "," if any(column.spelling == "," for column in table.columns) else None,
    }
    missing = {"na_values": MISSING_SPELLINGS, "keep_default_na": False}
    placed = {"skiprows": structure.start, "names": list(table.names), "index_col": False, "skipinitialspace": True}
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
    names = np.array([*column.levels, MISSING_LEVEL], object)
    return bool((found.to_numpy(object) == names[np.nan_to_num(column.values, nan=-1).astype(np.int64)]).all())
