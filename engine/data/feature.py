"""What a column of X means, and what a model must remember to read new rows as its training rows were read."""

import math
from dataclasses import asdict, dataclass, field, fields
from datetime import date, timedelta
from typing import Any, Literal, Self, get_args

import numpy as np

from engine.arrays import Floats
from engine.files import stored_texts
from engine.messages import format_number

MISSING_LEVEL = "missing"
MOST_HARMONICS = 12
STRPTIME_LAST_YEAR = 2068
"""The latest year that `strptime` gives for two digits."""

FeatureKind = Literal["number", "date", "category", "cycle"]
Part = Literal["", "season", "weekday", "hour", "text"]


@dataclass(frozen=True)
class Feature:
    """One column of X. NaN is a missing value, or a level that is not among `levels`."""

    name: str
    kind: FeatureKind = "number"
    """A date is in days since 1970. A cycle, such as the season, is a phase from 0 up to 1."""
    levels: tuple[str, ...] = ()
    """A category's values. X holds positions in this list."""
    spelling: str = ""
    """How the file wrote it (a date format or decimal mark), so that later files are read the same way."""
    source: str = ""
    """For a derived feature, such as a date's weekday, the name of the feature that it comes from."""
    harmonics: int = 0
    """For a cycle, how many pairs of sine and cosine waves its values can support."""
    part: Part = ""
    """What it takes from its source. "text" is the word or bound in a cell; its first level is for plain values."""
    units: tuple[str, ...] = ()
    """Those that the training cells were written in. X is in the first."""
    is_fraction: bool = False
    """Whether it had no unit and lay within ±1, so that a later 25% means 0.25."""
    na: tuple[str, ...] = ()
    """The texts given to --na."""
    sentinels: tuple[float, ...] = ()
    """Values such as -999 that were found to mean missing."""
    last_year: int = STRPTIME_LAST_YEAR
    """A two-digit year falls in the hundred years that end with this one."""
    utc_offset: float = 0.0
    """In days, how far the training clocks usually were ahead of UTC."""
    legacy: bool = field(default=False, compare=False)
    """Whether it comes from a model file in format 1, whose tables are read by that format's rules."""

    @property
    def column(self) -> str:
        """The name of the user's column that it comes from."""
        return self.source or self.name

    @property
    def missing_code(self) -> float:
        """What X holds where the cell is missing."""
        return self.levels.index(MISSING_LEVEL) if MISSING_LEVEL in self.levels else math.nan

    def shown(self, value: float) -> str:
        """One of its values in X, for reading."""
        if self.levels:
            return self.levels[int(value)]
        if self.kind == "date" and abs(value) < 1e6:
            return str(np.datetime64(int(value // 1), "D"))
        if self.part == "season":
            return (date(2001, 1, 1) + timedelta(min(365 * value, 364))).strftime("%d %b").lstrip("0")
        if self.part == "hour":
            return "{}:{:02}".format(*divmod(round(1440 * value), 60))
        is_year = value % 1 == 0 and any(word in self.name.casefold() for word in ("year", "yr"))
        return self.with_unit(f"{value:.0f}" if is_year else format_number(value, 4))

    def with_unit(self, amount: str) -> str:
        unit = self.units[0] if self.units else ""
        return f"{unit}{amount}" if unit in ("$", "€", "£", "¥") else f"{amount}{' ' * (unit not in '%')}{unit}"

    def plain_codes(self, values: Floats) -> Floats:
        """For a "text" part, its column when its source holds these values and no words."""
        return np.where(np.isnan(values), self.missing_code, 0.0)

    def state(self) -> dict[str, Any]:
        """As a model file holds it."""
        return {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(self).items()}

    @classmethod
    def restore(cls, stored: dict[str, Any], file_format: int) -> Self:
        """The file may be damaged, so everything is checked."""
        defaults = cls("", legacy=True).state()
        if file_format == 1:
            stored = defaults | {key: stored[key] for key in ("name", "kind", "levels", "spelling")}
        values = {each.name: stored[each.name] for each in fields(cls)}
        if any(type(value) is not type(defaults[key]) for key, value in values.items()):
            raise ValueError("a feature is described wrongly")
        values |= {key: stored_texts(values[key]) for key in ("levels", "units", "na")}
        values["sentinels"] = tuple(values["sentinels"])
        feature = cls(**values)
        if not feature._is_valid():
            raise ValueError("a feature is described wrongly")
        return feature

    def _is_valid(self) -> bool:
        return (
            self.kind in get_args(FeatureKind)
            and self.part in get_args(Part)
            and bool(self.source or not self.part)
            and (self.kind == "category" or not self.levels)
            and len(set(self.levels)) == len(self.levels)
            and 0 <= self.harmonics <= MOST_HARMONICS
            and all(type(value) is float and math.isfinite(value) for value in self.sentinels)
            and 0 < self.last_year < 10_000
            and abs(self.utc_offset) <= 1
        )
