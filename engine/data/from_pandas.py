"""A pandas DataFrame as features. Its types are taken as they are."""

from typing import Any

import numpy as np
import pandas as pd

from engine import limits
from engine.arrays import Floats
from engine.data.feature import Feature
from engine.data.names import unique_names
from engine.data.tables.cells import Cells, NumberCells, TextCells, number_text, time_cells
from engine.data.tables.columns import Column, TableContext
from engine.data.tables.features import encode_columns, stacked
from engine.data.tables.matching import ColumnMatcher, derived_by_source, find_columns
from engine.data.tables.numbers import H_MM_SS
from engine.messages import InputError

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_CONTEXT = TableContext(points_are_decimal=True)


def encode_frame(frame: Any, features: tuple[Feature, ...] | None) -> tuple[Floats, tuple[Feature, ...]]:
    """The frame as floats. With `features`, its columns are found by name and encoded as those were."""
    if not isinstance(frame, pd.DataFrame):
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    limits.require(frame.shape[1], limits.COLUMNS, "columns")
    if not frame.shape[1]:
        raise InputError("X has no columns.")
    names = unique_names([str(name) for name in frame.columns])
    if features is None:
        typed = [_column(name, frame.iloc[:, place]) for place, name in enumerate(names)]
        columns, features = encode_columns(typed, slice(None), (), names)
        return stacked(columns, len(frame)), features
    places = find_columns(features, names, "X")
    # A frame that was made from data has the derived columns too, and may have lost the words that they came from.
    places |= {feature: names.index(feature.name) for feature in features if feature.source and feature.name in names}
    values, derived = dict[str, Floats](), derived_by_source(features)
    for feature, place in places.items():
        matcher = ColumnMatcher(feature, derived[feature.name], _CONTEXT, "X")
        values |= matcher.match(_cells(frame.iloc[:, place], feature))[0]
        if strays := [note.message for note in matcher.notes() if note.code == "stray-values"]:
            raise InputError(f"The column {feature.name!r} must hold {feature.kind}s. {strays[0]}")
    return stacked([values[feature.name] for feature in features], len(frame)), features


def _column(name: str, series: pd.Series) -> Column:
    if series.dtype.kind == "m":
        days = _days(series)
        return Column(name, "number", days, days.values, units=("day", H_MM_SS))
    cells = _cells(series, Feature(name))
    if isinstance(cells, TextCells):
        return Column(
            name, "category", cells, cells.per_row(np.arange(len(cells.texts), dtype=float)), tuple(cells.texts)
        )
    return Column(
        name, "date" if cells.kind == "date" else "number", cells, cells.values, utc_offsets=cells.utc_offsets
    )


def _cells(series: pd.Series, feature: Feature) -> Cells:
    held = "" if feature.kind == "category" else pd.api.types.infer_dtype(series)
    if held in ("datetime64", "datetime", "date"):
        return time_cells(series if series.dtype.kind == "M" and held != "date" else pd.to_datetime(series, utc=True))
    if held and series.dtype.kind == "m":
        return time_cells(series) if feature.units[:1] not in ((), ("day",)) else _days(series)
    if held in _NUMERIC:
        values = np.asarray(series.to_numpy(np.float64, na_value=np.nan), np.float64)
        return NumberCells(
            np.where(np.isinf(values), np.nan, values), kind="date" if feature.kind == "date" else "number"
        )
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:
        raise InputError(f"The column {series.name!r} holds lists or other values that cannot be levels.") from None
    return TextCells(codes.astype(np.int32), [number_text(v) if isinstance(v, float) else str(v) for v in distinct])


def _days(series: pd.Series) -> NumberCells:
    return NumberCells(np.asarray(series.to_numpy() / np.timedelta64(1, "D"), dtype=np.float64))
