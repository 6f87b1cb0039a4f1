"""The typed columns of a training table as features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine import limits
from engine.arrays import Bools, Floats
from engine.data.calendar import calendar_features, calendar_values
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.names import unique_names
from engine.data.tables.cells import alphabetical, used_levels
from engine.data.tables.columns import (
    Column,
    span,
)
from engine.data.tables.dates import year_of
from engine.messages import InputError
from engine.work import checkpoint

Rows = Bools | slice
_COPIED_ROWS = 16_384


def stacked(columns: Sequence[Floats], rows: int) -> Floats:
    """Side by side. A few rows are copied at a time, so that the writing stays in the cache."""
    matrix = np.empty((rows, len(columns)))
    for start in range(0, rows, _COPIED_ROWS):
        block = matrix[start : start + _COPIED_ROWS]
        for place, values in enumerate(columns):
            block[:, place] = values[start : start + _COPIED_ROWS]
    return matrix


def encode_columns(
    columns: Sequence[Column], rows: Rows, na: tuple[str, ...], taken: Sequence[str]
) -> tuple[list[Floats], tuple[Feature, ...]]:
    """Each column's own feature, and then the derived ones, under names that are not `taken`."""
    own = [encode_column(column, rows, na) for column in columns]
    derived = [pair for column in columns for pair in derive(column, rows)]
    names = unique_names([*taken, *(feature.name for feature, _ in derived)])[len(taken) :]
    pairs = own + [
        (replace(feature, name=name), values) for (feature, values), name in zip(derived, names, strict=True)
    ]
    return [values for _, values in pairs], tuple(feature for feature, _ in pairs)


def encode_column(column: Column, rows: Rows, na: tuple[str, ...]) -> tuple[Feature, Floats]:
    checkpoint()
    values = column.values[rows]
    if column.kind == "category":
        codes, levels = used_levels(values, column.levels)
        return Feature(column.name, "category", levels, na=na), codes
    largest = checked_size(column.name, column.span if isinstance(rows, slice) else span(values))
    feature = partial(Feature, column.name, spelling=column.spelling, na=na, sentinels=column.sentinels)
    if column.kind == "number":
        return feature(units=column.units, is_fraction=not column.units and largest <= 1), values
    if column.is_empty:
        return feature("date"), values
    # Later two-digit years go in the century that is centred on these dates.
    last_year = int(np.clip(year_of(np.array(column.span)).mean() + 50, 1, 9_999))
    offset = 0.0 if column.utc_offsets is None else float(np.clip(np.nanmedian(column.utc_offsets), -1, 1))
    return feature("date", last_year=last_year, utc_offset=offset), values


def derive(column: Column, rows: Rows) -> Iterator[tuple[Feature, Floats]]:
    """What a column says besides its number or date."""
    if column.words and (column.words.codes[rows] >= 0).any():
        texts = [*column.words.texts, MISSING_LEVEL, plain := f"({column.kind})"]
        codes = np.where(column.is_missing, -2, column.words.codes)[rows]
        levels = (plain, *alphabetical({texts[code] for code in np.unique(codes)} - {plain}))
        places = {level: place for place, level in enumerate(levels)}
        feature = Feature(f"{column.name} text", "category", levels, source=column.name, part="text")
        yield feature, np.array([places.get(text, np.nan) for text in texts], float)[codes]
    if column.kind == "date":
        days = column.local_days[rows]
        for feature in calendar_features(column.name, days):
            yield feature, calendar_values(feature.part, days)


def checked_size(name: str, ends: tuple[float, float]) -> float:
    if (largest := max(map(abs, ends))) > limits.MAGNITUDE:
        raise InputError(f"{name!r} holds values past the limit of {limits.MAGNITUDE:g}. Use larger units.")
    return largest
