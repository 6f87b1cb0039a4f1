"""What a column of X means."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from engine.files import stored_texts

MISSING_LEVEL = "missing"
MOST_HARMONICS = 12


@dataclass(frozen=True)
class Feature:
    """One column of X. NaN is a missing value, or a level that is not among `levels`."""

    name: str
    kind: Literal["number", "date", "category", "cycle"] = "number"
    """A date is in days since 1970. A cycle, such as the season, is a phase from 0 up to 1."""
    levels: tuple[str, ...] = ()
    """A category's values. X holds positions in this list."""
    spelling: str = ""
    """How the file wrote it (a date format or decimal mark), so that later files are read the same way."""
    source: str = ""
    """For a derived feature, such as a date's weekday, the name of the feature that it comes from."""
    harmonics: int = 0
    """For a cycle, how many pairs of sine and cosine waves its values can support."""

    @property
    def column(self) -> str:
        """The name of the user's column that it comes from."""
        return self.source or self.name

    def state(self) -> dict[str, Any]:
        """As a model file holds it."""
        return asdict(self)

    @classmethod
    def restore(cls, stored: dict[str, Any], file_format: int) -> Self:
        """The file may be damaged, so everything is checked."""
        if file_format == 1:
            stored = stored | {"source": "", "harmonics": 0}
        name, spelling, source = stored_texts([stored["name"], stored["spelling"], stored["source"]])
        kind, levels, harmonics = stored["kind"], stored_texts(stored["levels"]), stored["harmonics"]
        is_known = kind in ("number", "date", "category", "cycle") and harmonics in range(MOST_HARMONICS + 1)
        if not is_known or (levels and kind != "category") or len(set(levels)) < len(levels):
            raise ValueError("a feature is described wrongly")
        return cls(name, kind, levels, spelling, source, int(harmonics))
