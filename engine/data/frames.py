"""Data as a pandas DataFrame, and the pandas call that reads a table's file."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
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


def as_given(X: Floats, features: tuple[Feature, ...], original: Any = None) -> pd.DataFrame:
    """Rows with the user's own columns alone: gaps stay gaps, and names and types are those of the original frame."""
    columns: dict[Any, Any] = {}
    given = (
        {}
        if original is None
        else dict(zip(unique_names(list(map(str, original.columns))), original.columns, strict=True))
    )
    for feature, values in zip(features, X.T, strict=True):
        if feature.source:
            continue
        like = original[given[feature.name]] if isinstance(original, pd.DataFrame) and feature.name in given else None
        if feature.levels:
            own = {} if like is None else {str(value): value for value in like.dropna().unique()}
            levels = [
                np.nan if level == MISSING_LEVEL and level not in own else own.get(level, level)
                for level in feature.levels
            ]
            column = pd.Series(np.array([*levels, np.nan], object)[np.nan_to_num(values, nan=-1).astype(np.int64)])
        else:
            column = pd.Series(pd.to_datetime(values, unit="D").round("us") if feature.kind == "date" else values)
        with suppress(TypeError, ValueError):  # A type may have no room for a gap, or for a time zone.
            column = (
                column.infer_objects()
                if like is None or (column.hasnans and like.dtype == bool)
                else column.astype(like.dtype)
            )
        columns[given.get(feature.name, feature.name)] = column
    return pd.DataFrame(columns)


def read_csv_source(table: Table, needed: Collection[str]) -> str | None:
    """It must give the needed columns as they were read here.

    Calls are tried from the shortest up, which is surer than listing the ways in which pandas could differ.
    """
    path, parser = table.source.stored, table.parser
    used = [column for column in table.columns if column.name in needed]
    is_plain = all(column.kind != "date" and not column.words for column in used)
    if not isinstance(path, Path) or not parser or not parser.text.encoding or not is_plain or table.sample:
        return None
    # The script must run without ftfy, which adds these variants of the standard encodings.
    encoding, structure = parser.text.encoding.removeprefix("sloppy-").removesuffix("-variants"), parser.structure
    worded = [column for column in used if column.kind != "number"]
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
        if (spellings := _respellings(table, used, path, keywords, gaps)) is not None:
            arguments = "".join(f", {key}={value!r}" for key, value in keywords.items())
            steps = [f".fillna({gaps!r})"] * bool(gaps) + [f".replace({spellings!r})"] * bool(spellings)
            return f"pd.read_csv({str(path)!r}{arguments}){''.join(steps)}"
    return None


def _respellings(
    table: Table, used: list[Column], path: Path, keywords: dict[str, Any], gaps: dict[str, str]
) -> dict[str, dict[Any, str]] | None:
    """The levels that pandas spells otherwise, by column; or None if it reads other rows or numbers."""
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(path, **keywords).fillna(gaps)
    except Exception:  # Whatever stops pandas here would stop the script.
        return None
    if len(frame) != table.rows or not {column.name for column in used} <= set(frame.columns):
        return None
    spellings = {}
    for column in used:
        found = frame[column.name]
        if column.kind == "number":
            if found.dtype.kind not in "fiu" or not np.array_equal(
                found.to_numpy(float), column.values, equal_nan=True
            ):
                return None
            continue
        names = np.array([*column.levels, MISSING_LEVEL], object)[np.nan_to_num(column.values, nan=-1).astype(np.int64)]
        pairs = set(zip(found.tolist(), names.tolist(), strict=True))
        if len(pairs) > len(dict(pairs)) or not all(isinstance(text, str) for text, _ in pairs):
            return None
        if changed := {text: level for text, level in sorted(pairs) if text != level}:
            spellings[column.name] = changed
    return spellings
