"""The levels of a category."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.data.feature import MISSING_LEVEL
from engine.data.tables.cells import Written, number_text
from engine.data.tables.names import tidy
from engine.data.tables.numbers import PLAIN

alphabetical = partial(sorted, key=lambda level: (unicodedata.normalize("NFD", level).casefold(), level))


def level_key(text: str) -> str:
    """The same for Oslo, OSLO and "Oslo.". Case is kept in short codes, where Aa and AA can differ."""
    key = unicodedata.normalize("NFKC", tidy(text))
    word = key.casefold().removesuffix(".")
    return word if len(word) > 2 or word == "no" else key


def read_levels(cells: Written) -> tuple[Floats, tuple[str, ...], list[tuple[str, str]]]:
    """Each row's level, the levels under their commonest spellings, and the other spellings with their levels."""
    keys = [level_key(text) for text in cells.texts]
    names: dict[str, str] = {}
    for place in np.argsort(-cells.counts, kind="stable"):
        names.setdefault(keys[place], tidy(cells.texts[place]))
    levels = tuple(alphabetical(names.values()))
    places = {level: place for place, level in enumerate(levels)}
    merged = [(text, names[key]) for text, key in zip(cells.texts, keys, strict=True) if tidy(text) != names[key]]
    return cells.spread(np.array([places[names[key]] for key in keys], float)), levels, merged


def used_levels(codes: Floats, levels: Sequence[str]) -> tuple[Floats, tuple[str, ...]]:
    """Without the levels that no row has, and with one for missing cells if there are any."""
    places = np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
    names = (*levels, MISSING_LEVEL)
    used = tuple(alphabetical({names[place] for place in np.flatnonzero(np.bincount(places))}))
    renumbered = {level: place for place, level in enumerate(used)}
    return np.array([renumbered.get(name, np.nan) for name in names], float)[places], used


def match_levels(cells: Written, levels: Sequence[str]) -> tuple[Floats, list[str]]:
    """Each row's place among the levels of another table, or NaN; and the texts that are not among them."""
    places: dict[str, float] = {}
    for form in (str, level_key, _as_number):
        for place, level in enumerate(levels):
            places.setdefault(form(level), place)
    found = np.array(
        [places.get(text, places.get(level_key(text), places.get(_as_number(text), np.nan))) for text in cells.texts],
        float,
    )
    unseen = [cells.texts[place] for place in np.flatnonzero(np.isnan(found))]
    return np.append(found, places.get(MISSING_LEVEL, np.nan))[cells.codes], unseen


def _as_number(text: str) -> str:
    """A level 4 may come back from a spreadsheet as 4.0, and 007 as 7."""
    return number_text(float(text)) if len(text) < 16 and PLAIN["."].fullmatch(text) else text
