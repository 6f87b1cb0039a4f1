"""Typed columns as features: first those of the training table, and then new rows in the same terms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine import limits
from engine.arrays import Bools, Floats
from engine.data.calendar import calendar_features, calendar_values
from engine.data.feature import MISSING_LEVEL, Feature
from engine.data.names import match_name, unique_names
from engine.data.tables.cells import Cells, NumberCells, TextCells, alphabetical, is_missing, match_levels, used_levels
from engine.data.tables.columns import (
    Column,
    TableContext,
    date_column,
    find_sentinels,
    given_na_values,
    number_column,
    span,
    with_strays,
    without_values,
)
from engine.data.tables.dates import year_of
from engine.data.tables.numbers import (
    CLOCKS,
    H_MM,
    M_SS,
    MAGNITUDE_SYMBOLS,
    SCALING_UNITS,
    Numbers,
    are_comparable,
    is_currency,
    read_bound,
    read_literal_number,
    read_number,
    read_number_or_bound,
    read_numbers,
    unit_size,
)
from engine.messages import InputError, Note, listed, quoted, unknown
from engine.work import checkpoint

Rows = Bools | slice
_COPIED_ROWS = 16_384
_TRUTHS = {"true": "1", "false": "0", "1": "1", "0": "0"}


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
    largest = _largest(column.name, column.span if isinstance(rows, slice) else span(values))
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


def _largest(name: str, ends: tuple[float, float]) -> float:
    if (largest := max(map(abs, ends))) > limits.MAGNITUDE:
        raise InputError(f"{name!r} holds values past the limit of {limits.MAGNITUDE:g}. Use larger units.")
    return largest


@dataclass(frozen=True)
class Matched:
    """One column of new rows, read as its feature was."""

    values: dict[str, Floats]
    """For the feature and for each one derived from it."""
    is_missing: Bools
    notes: tuple[Note, ...]


def find_columns(features: Iterable[Feature], names: Sequence[str], owner: str) -> dict[Feature, int]:
    """The place of the column for each feature that is not derived."""
    places = {feature: match_name(feature.name, names) for feature in features if not feature.source}
    if absent := [feature.name for feature, place in places.items() if place is None]:
        spare = [name for place, name in enumerate(names) if place not in places.values()]
        advice = str(unknown("column", absent[0], spare)).partition(" Did you")[2]
        missing = listed([repr(name) for name in absent])
        raise InputError(f"{owner} has no column {missing}, which the model needs.{advice and ' Did you' + advice}")
    return {feature: place for feature, place in places.items() if place is not None}


def match_columns(
    columns: Sequence[Column], features: Sequence[Feature], context: TableContext, owner: str
) -> dict[str, Matched]:
    """By the name of each feature that is not derived."""
    matched, derived = {}, derived_by_source(features)
    for feature, place in find_columns(features, [column.name for column in columns], owner).items():
        cells = columns[place].cells
        if feature.kind == "category":
            cells = _without_missing(cells.as_text(), () if feature.legacy else feature.levels)
        matched[feature.name] = match_cells(cells, feature, derived[feature.name], context, owner)
    return matched


def derived_by_source(features: Sequence[Feature]) -> defaultdict[str, list[Feature]]:
    derived = defaultdict(list)
    for feature in features:
        derived[feature.source].append(feature)
    return derived


def _without_missing(cells: TextCells, levels: Sequence[str]) -> TextCells:
    """NA is a level only if it was one in training."""
    return cells.without(lambda text: is_missing(text) and text not in levels)


def feature_values(matched: dict[str, Matched], features: Sequence[Feature]) -> list[Floats]:
    return [matched[feature.column].values[feature.name] for feature in features]


def match_cells(
    cells: Cells, feature: Feature, derived: Sequence[Feature], context: TableContext, owner: str
) -> Matched:
    """What the new file and its flags show comes first. The training file settles the rest."""
    checkpoint()
    sentinels = feature.sentinels if context.na is None else ()
    guesses = context.na is None and not feature.na and not feature.legacy
    context = replace(context, na=(*feature.na, *(context.na or ())), last_year=feature.last_year)
    if feature.kind == "category":
        return _match_category(cells.as_text().without(context.is_given_na), feature)
    text = next((each for each in derived if each.part == "text"), None)
    column = _read_values(context.without_missing(cells), feature, text, context, owner)
    column = without_values(column, [*sentinels, *given_na_values(column, context)])
    if guesses and feature.kind == "number" and (codes := find_sentinels(column)):
        message = f"{feature.name!r} holds {codes[0]:g}, far from its other values. If that means missing, give --na."
        column = column.described("", Note("sentinel", message, "warning"))
    column, codes_of_words = _match_words(column, text, context)
    _largest(feature.name, column.span)
    values = {
        each.name: codes_of_words if each is text else calendar_values(each.part, column.local_days) for each in derived
    }
    return Matched(values | {feature.name: column.values}, column.is_missing, column.notes)


def _match_category(cells: TextCells, feature: Feature) -> Matched:
    places = match_levels(cells.texts, feature)
    notes: tuple[Note, ...] = ()
    if unseen := [quoted(cells.texts[place]) for place in np.flatnonzero(np.isnan(places))[:5]]:
        shown = listed(unseen, total=int(np.isnan(places).sum()))
        notes = (Note("unseen-levels", f"{feature.name!r} has levels that training did not: {shown}.", "warning"),)
    return Matched({feature.name: np.append(places, feature.missing_code)[cells.codes]}, cells.codes < 0, notes)


def _read_values(cells: Cells, feature: Feature, text: Feature | None, context: TableContext, owner: str) -> Column:
    name = feature.name
    if feature.kind == "date":
        column = date_column(name, cells, replace(context, date_format=context.date_format or feature.spelling))
        if column and column.ambiguity:
            raise InputError(f"In {name!r} of {owner}, {column.ambiguity}.")
        column = column or Column(name, "date", cells, np.full(cells.rows, np.nan), words=cells.as_text())
    else:
        if isinstance(cells, NumberCells) and cells.kind == "date":
            cells = cells.as_text()
        numbers, notes = _numbers(cells, feature, text, owner)
        column = number_column(name, cells, numbers, replace(context, mark=context.mark or feature.spelling))
        column = column.described("", *notes)
    if column.is_empty and column.words:
        texts = column.words.texts
        is_known = text is not None and not np.isnan(match_levels(texts, text)).all()
        if len(texts) > (column.kind == "number") and not is_known:
            raise InputError(
                f"{name!r} held {feature.kind}s in training, but in {owner} it holds {quoted(texts[0])}. "
                "Write it as the training file did."
            )
    return column


def _numbers(cells: Cells, feature: Feature, text: Feature | None, owner: str) -> tuple[Numbers | None, list[Note]]:
    """The cells on the feature's scale. None if they are plain numbers already."""
    name, base = feature.name, feature.units[0] if feature.units else ""
    if isinstance(cells, NumberCells) and cells.kind == "number":
        numbers = None
    elif isinstance(cells, NumberCells):
        numbers = cells.numbers
    elif feature.legacy:
        return _legacy_numbers(cells), []
    elif feature.is_fraction and all(cell.casefold() in _TRUTHS for cell in cells.texts):
        numbers = read_numbers([_TRUTHS[cell.casefold()] for cell in cells.texts], cells.counts)
    elif words := set(filter(read_number, text.levels if text else ())):  # Such as 2a, which is no number of a's.
        numbers = read_numbers(cells.texts, cells.counts, lambda t: None if t in words else read_number_or_bound(t))
    else:
        numbers = cells.numbers
    if numbers is None or not numbers.unit_counts:
        message = f"{name!r} was in {base} in training, and has no unit in {owner}. It was taken to be in {base}."
        return numbers, [Note("unit", message, "warning")] if base in SCALING_UNITS else []
    if feature.units:
        return numbers.in_units(_checked_units(numbers, feature, owner)), []
    return _for_bare_feature(numbers, feature, owner)


def _for_bare_feature(numbers: Numbers, feature: Feature, owner: str) -> tuple[Numbers, list[Note]]:
    """Training had no unit to compare with, so the numbers are taken in their own."""
    units = numbers.own_units
    if not units or not units[0]:
        return numbers.in_units(units), []
    scaled = numbers.in_units(("", *units) if units[0] in MAGNITUDE_SYMBOLS else units)
    message = f"{feature.name!r} had no unit in training, and is in {units[0]} in {owner}."
    if units[0] == "%" and feature.is_fraction:
        scaled, message = replace(scaled, values=scaled.values / 100), f"{message} It was divided by 100."
    return scaled, [Note("unit", message, "warning")]


def _checked_units(numbers: Numbers, feature: Feature, owner: str) -> tuple[str, ...]:
    """The feature's units, unless the numbers are in another. A few odd cells are left to be strays."""
    units, counts = feature.units, numbers.unit_counts
    foreign = [unit for unit, _ in counts.most_common() if np.isnan(unit_size(unit, units))]
    is_common = 5 * sum(counts[unit] for unit in foreign) > counts.total() + numbers.bare_count
    refused = [unit for unit in foreign if is_common or are_comparable(unit, units[0])]
    if M_SS in numbers.own_units and M_SS not in units and units[0] in CLOCKS:
        # A training column of 58:30 alone may have been in minutes after all.
        refused += numbers.own_units[:1] if units[0] == H_MM else ()
        units += (M_SS,)
    if refused:
        was = f"in {units[0]}" if units[0] else "a plain number"
        raise InputError(
            f"{feature.name!r} was {was} in training, but in {owner} it is in {refused[0]}. "
            "Convert it, and write it as the training file did."
        )
    return units


def _legacy_numbers(cells: TextCells) -> Numbers:
    """As format 1 read them: as written, in the one unit that most of them have."""
    numbers = read_numbers(cells.texts, cells.counts, read_literal_number)
    names = {unit: "hours" if unit in CLOCKS else unit for unit in numbers.unit_names}
    counts = Counter[str]()
    for unit, count in numbers.unit_counts.items():
        counts[names[unit]] += count
    accepted = {""}
    for unit, count in counts.most_common(1):
        if count >= 0.8 * counts.total() and (count >= numbers.bare_count or is_currency(unit)):
            accepted = {unit} if unit in SCALING_UNITS else {unit, ""}
    return numbers.scaled([1 if name in accepted else np.nan for name in names.values()])


def _match_words(column: Column, text: Feature | None, context: TableContext) -> tuple[Column, Floats]:
    """The column with unknown words missing, and each row's level of its text feature."""
    text = text or Feature("", "category", ("",))
    codes = text.plain_codes(column.values)
    if not (words := column.words):
        return column, codes
    places = match_levels(words.texts, text)
    has_value = np.bincount(words.codes + 1, ~np.isnan(column.values), len(words.texts) + 1)[1:] > 0
    sides = [bound.relation if (bound := read_bound(level)) else level for level in text.levels]
    unmarked = []
    for place in np.flatnonzero(np.isnan(places) & has_value):
        # A new bound gives its number, and the level of one on the same side.
        side = bound.relation if (bound := read_bound(words.texts[place])) else ""
        places[place] = sides.index(side) if side in sides else 0
        unmarked += [] if places[place] else [quoted(words.texts[place])]
    if unmarked:
        message = f"{column.name!r} has bounds with no indicator, taken as their numbers: {listed(unmarked)}."
        column = column.described("", Note("unseen-bounds", message, "warning"))
    is_known = words.rows_with(~np.isnan(places))
    column = with_strays(replace(column, words=words.only(~np.isnan(places))), (words.codes >= 0) & ~is_known, context)
    return column, np.where(is_known, words.per_row(places), codes)
