"""New rows, read in the terms of the training table's features."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.calendar import calendar_values
from engine.data.feature import Feature
from engine.data.names import match_name
from engine.data.tables.cells import (
    Cells,
    GuidedCells,
    NumberCells,
    TextCells,
    is_missing,
    match_levels,
)
from engine.data.tables.columns import (
    Column,
    Strays,
    TableContext,
    date_column,
    find_sentinels,
    given_na_values,
    number_column,
    without_values,
)
from engine.data.tables.features import checked_size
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

MOST_NAMED = 100_000
"""Distinct unseen levels or bounds that are counted."""
ENDS = 1_000
"""Distinct values kept from either end of a column, to look for codes such as -999 in."""
_TRUTHS = {"true": "1", "false": "0", "1": "1", "0": "0"}


def find_columns(features: Iterable[Feature], names: Sequence[str], owner: str) -> dict[Feature, int]:
    """The place of the column for each feature that is not derived."""
    places = {feature: match_name(feature.name, names) for feature in features if not feature.source}
    if absent := [feature.name for feature, place in places.items() if place is None]:
        spare = [name for place, name in enumerate(names) if place not in places.values()]
        advice = str(unknown("column", absent[0], spare)).partition(" Did you")[2]
        missing = listed([repr(name) for name in absent])
        raise InputError(f"{owner} has no column {missing}, which the model needs.{advice and ' Did you' + advice}")
    return {feature: place for feature, place in places.items() if place is not None}


def derived_by_source(features: Sequence[Feature]) -> defaultdict[str, list[Feature]]:
    derived = defaultdict(list)
    for feature in features:
        derived[feature.source].append(feature)
    return derived


class TableMatcher:
    """For a table's rows, which may come in blocks. Those need `guides` by column name, to be read alike."""

    def __init__(
        self,
        names: Sequence[str],
        features: Sequence[Feature],
        context: TableContext,
        owner: str,
        guides: Mapping[str, Cells],
    ) -> None:
        self._features, derived = features, derived_by_source(features)
        self._names = {feature: names[place] for feature, place in find_columns(features, names, owner).items()}
        self._matchers = [
            ColumnMatcher(feature, derived[feature.name], context, owner, guides.get(name))
            for feature, name in self._names.items()
        ]
        self.gaps = {feature.name: 0 for feature in self._names}

    def match(self, columns: Mapping[str, Cells], row_numbers: Ints) -> tuple[list[Floats], Bools]:
        """Each feature's values, and the rows in which any is missing."""
        values, has_gap = dict[str, Floats](), np.zeros(len(row_numbers), bool)
        for (feature, name), matcher in zip(self._names.items(), self._matchers, strict=True):
            cells = columns[name]
            if feature.kind == "category":
                cells = _without_missing(cells.as_text(), () if feature.legacy else feature.levels)
            own, is_missing = matcher.match(cells, row_numbers)
            values, has_gap = values | own, has_gap | is_missing
            self.gaps[feature.name] += int(is_missing.sum())
        return [values[feature.name] for feature in self._features], has_gap

    @property
    def notes(self) -> list[Note]:
        return [note for matcher in self._matchers for note in matcher.notes()]


def _without_missing(cells: TextCells, levels: Sequence[str]) -> TextCells:
    """NA is a level only if it was one in training."""
    return cells.without(lambda text: is_missing(text) and text not in levels)


class ColumnMatcher:
    """What the new file and its flags show comes first. The training file settles the rest."""

    def __init__(
        self,
        feature: Feature,
        derived: Sequence[Feature],
        context: TableContext,
        owner: str,
        guide: Cells | None = None,
    ) -> None:
        self._feature, self._derived, self._owner = feature, derived, owner
        self._text = next((each for each in derived if each.part == "text"), None)
        self._sentinels = feature.sentinels if context.na is None else ()
        self._guesses = context.na is None and not feature.na and not feature.legacy and feature.kind == "number"
        self._context = replace(context, na=(*feature.na, *(context.na or ())), last_year=feature.last_year)
        self._notes, self._unseen, self._strays = dict[str, Note](), dict[str, None](), Strays()
        self._values = np.empty(0)
        self._guide = guide and self._context.without_missing(guide)
        if self._guide and feature.kind != "category":
            self._require_values(self._read(self._guide))

    def match(self, cells: Cells, row_numbers: Ints | None = None) -> tuple[dict[str, Floats], Bools]:
        """The values of the feature and of each one derived from it, and where the cell is missing."""
        checkpoint()
        feature, context = self._feature, self._context
        if feature.kind == "category":
            levels = cells.as_text().without(context.is_given_na)
            places = match_levels(levels.texts, feature)
            self._name_unseen(levels.texts[place] for place in np.flatnonzero(np.isnan(places)).tolist())
            return {feature.name: np.append(places, feature.missing_code)[levels.codes]}, levels.codes < 0
        cells = context.without_missing(cells)
        if isinstance(cells, TextCells) and isinstance(self._guide, TextCells):
            cells = GuidedCells.of(cells, self._guide)
        column = self._read(cells)
        if not self._guide:
            self._require_values(column)
        column = without_values(column, [*self._sentinels, *given_na_values(column, context)])
        if self._guesses:
            self._values = np.append(_ends(self._values), column.values) if len(self._values) else column.values
        column, codes = self._match_words(column, row_numbers)
        checked_size(feature.name, column.span)
        values = {
            each.name: codes if each is self._text else calendar_values(each.part, column.local_days)
            for each in self._derived
        }
        return values | {feature.name: column.values}, column.is_missing

    def notes(self) -> Iterator[Note]:
        name, kind = self._feature.name, self._feature.kind
        yield from self._notes.values()
        if codes := find_sentinels(Column(name, "number", NumberCells(self._values), self._values)):
            message = f"{name!r} holds {codes[0]:g}, far from its other values. If that means missing, give --na."
            yield Note("sentinel", message, "warning")
        shown = listed([quoted(text) for text in islice(self._unseen, 5)], total=len(self._unseen))
        shown += " at least" * (len(self._unseen) >= MOST_NAMED)
        if shown and kind == "category":
            yield Note("unseen-levels", f"{name!r} has levels that training did not: {shown}.", "warning")
        elif shown:
            message = f"{name!r} has bounds with no indicator, taken as their numbers: {shown}."
            yield Note("unseen-bounds", message, "warning")
        if self._strays.count:
            yield self._strays.note(name, kind)

    def _name_unseen(self, texts: Iterable[str]) -> None:
        if len(self._unseen) < MOST_NAMED:
            self._unseen.update(dict.fromkeys(texts))

    def _read(self, cells: Cells) -> Column:
        feature, context, name = self._feature, self._context, self._feature.name
        if feature.kind == "date":
            column = date_column(name, cells, replace(context, date_format=context.date_format or feature.spelling))
            if column and column.ambiguity:
                raise InputError(f"In {name!r} of {self._owner}, {column.ambiguity}.")
            return column or Column(name, "date", cells, np.full(cells.rows, np.nan), words=cells.as_text())
        if isinstance(cells, NumberCells) and cells.kind == "date":
            cells = cells.as_text()
        numbers, notes = _numbers(cells, feature, self._text, self._owner)
        column = number_column(name, cells, numbers, replace(context, mark=context.mark or feature.spelling))
        for note in (*column.notes, *notes):
            self._notes.setdefault(note.code, note)
        return column

    def _require_values(self, column: Column) -> None:
        if column.is_empty and column.words:
            texts = column.words.texts
            is_known = self._text is not None and not np.isnan(match_levels(texts, self._text)).all()
            if len(texts) > (column.kind == "number") and not is_known:
                raise InputError(
                    f"{column.name!r} held {column.kind}s in training, but in {self._owner} it holds "
                    f"{quoted(texts[0])}. Write it as the training file did."
                )

    def _match_words(self, column: Column, row_numbers: Ints | None) -> tuple[Column, Floats]:
        """The column with unknown words missing, and each row's level of its text feature."""
        text = self._text or Feature("", "category", ("",))
        codes = text.plain_codes(column.values)
        if not (words := column.words):
            self._strays.rows += len(codes)
            return column, codes
        places = match_levels(words.texts, text)
        has_value = np.bincount(words.codes + 1, ~np.isnan(column.values), len(words.texts) + 1)[1:] > 0
        sides = [bound.relation if (bound := read_bound(level)) else level for level in text.levels]
        new_bounds = np.flatnonzero(np.isnan(places) & has_value).tolist()
        for place in new_bounds:
            # A new bound gives its number, and the level of one on the same side.
            side = bound.relation if (bound := read_bound(words.texts[place])) else ""
            places[place] = sides.index(side) if side in sides else 0
        self._name_unseen(words.texts[place] for place in new_bounds if not places[place])
        is_known = words.rows_with(~np.isnan(places))
        column = replace(column, words=words.only(~np.isnan(places)))
        column = self._strays.remove(column, (words.codes >= 0) & ~is_known, row_numbers)
        return column, np.where(is_known, words.per_row(places), codes)


def _ends(values: Floats) -> Floats:
    """The lowest and the highest distinct ones, twice where they repeat."""
    kept, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    counts[ENDS:-ENDS] = 0
    return np.repeat(kept, np.minimum(counts, 2))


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
