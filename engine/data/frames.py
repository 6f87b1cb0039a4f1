"""To and from pandas DataFrames."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine import limits
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.names import unique_names
from engine.data.tables.cells import MISSING_SPELLINGS, TextCells, match_levels, number_text, used_levels
from engine.data.tables.columns import Column
from engine.data.tables.dates import days_since_1970, read_dates
from engine.data.tables.matching import find_columns, stacked
from engine.data.tables.table import Table
from engine.messages import InputError

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def encode_frame(frame: Any, features: tuple[Feature, ...] | None) -> tuple[Floats, tuple[Feature, ...]]:
    """The frame as floats. With `features`, its columns are found by name and encoded as those were."""
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    limits.require(frame.shape[1], limits.COLUMNS, "columns")
    if not frame.shape[1]:
        raise InputError("X has no columns.")
    names = unique_names([str(name) for name in frame.columns])
    if features is None:
        features = tuple(_feature(name, frame.iloc[:, place]) for place, name in enumerate(names))
    places = find_columns(features, names, "X")
    columns = [_values(frame.iloc[:, place], feature) for place, feature in zip(places, features, strict=True)]
    return stacked(columns, len(frame)), features


def to_frame(data: Data) -> pd.DataFrame:
    """The features and the target. Categories are their levels' names; dates stay days since 1970."""
    columns: dict[str, Any] = {}
    for feature, values in zip(data.features, data.X.T, strict=True):
        names = np.array([*feature.levels, None], object)
        columns[feature.name] = names[np.nan_to_num(values, nan=-1).astype(np.int64)] if feature.levels else values
    columns[unique_names([*columns, data.target])[-1]] = data.y
    return pd.DataFrame(columns)


def _feature(name: str, series: pd.Series) -> Feature:
    held = pd.api.types.infer_dtype(series)
    if held in ("datetime64", "datetime", "date"):
        return Feature(name, "date")
    if held in _NUMERIC or series.dtype.kind == "m":
        return Feature(name)
    cells = _written(series)
    return Feature(
        name, "category", used_levels(cells.per_row(np.arange(len(cells.texts), dtype=float)), cells.texts)[1]
    )


def _written(series: pd.Series) -> TextCells:
    try:
        codes, values = pd.factorize(series)
    except TypeError:
        raise InputError(f"The column {series.name!r} holds lists or other values that cannot be levels.") from None
    texts = [number_text(value) if isinstance(value, float) else str(value) for value in values]
    return TextCells(codes.astype(np.int32), texts)


def _values(series: pd.Series, feature: Feature) -> Floats:
    if feature.kind == "category":
        return match_levels(_written(series), feature.levels)[0]
    try:
        if feature.kind == "date":
            return _days(series, feature)
        if series.dtype.kind == "m":
            return np.asarray(series.to_numpy() / np.timedelta64(1, "D"), dtype=np.float64)
        return _floats(series)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {feature.name!r} must hold {feature.kind}s ({error}).") from None


def _floats(series: pd.Series) -> Floats:
    return np.asarray(series.to_numpy(np.float64, na_value=np.nan), np.float64)


def _days(series: pd.Series, feature: Feature) -> Floats:
    held = pd.api.types.infer_dtype(series)
    if held in _NUMERIC:
        return _floats(series)
    if held != "string":
        return days_since_1970(pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy())
    cells = _written(series)
    dates = read_dates(cells.texts, cells.sample, feature.spelling)
    if dates is None or dates.alternative:
        raise ValueError("convert it with pandas.to_datetime")
    return cells.per_row(dates.days)


def read_csv_source(table: Table) -> str | None:
    """Calls are tried from the shortest up, which is surer than listing the ways in which pandas could differ."""
    path, encoding, structure = table.source.stored, table.parser.text.encoding, table.parser.structure
    if not isinstance(path, Path) or not encoding or any(column.kind == "date" for column in table.columns):
        return None
    worded = [column for column in table.columns if column.kind != "number"]
    gaps = {column.name: MISSING_LEVEL for column in worded if column.missing}
    needed = {
        "sep": {",": None, " ": r"\s+"}.get(structure.dialect.sep, structure.dialect.sep),
        "encoding": None if encoding == "utf_8" else encoding,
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
    names = np.array([*(column.levels or column.cells.as_text().texts), MISSING_LEVEL], object)
    return bool((found.to_numpy(object) == names[np.nan_to_num(column.values, nan=-1).astype(np.int64)]).all())
