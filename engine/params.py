"""Parameters, each declared once as `name: Annotated[type, Param] = default`. Its flag, help and checks follow."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

from engine.messages import InputError, format_number, unknown

Value = float | str | None
"""Where a knob stands."""


@dataclass(frozen=True, eq=False)
class Param:
    """A parameter whose value is text, or is checked by its owner."""

    name: str
    """The flag, without its dashes."""
    help: str
    metavar: str = "NAME"

    def check(self, value: Any) -> Any:
        """The value in its standard form, from a Python value or typed text."""
        return value

    def text(self, value: Any) -> str:
        """The value as it would be typed, exactly."""
        return str(value)

    def words_for(self, value: Any) -> list[str]:
        """The command-line words that give this value."""
        return [f"--{self.name}", self.text(value)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Switch(Param):
    """A flag with no value. `--no-NAME` sets False; with `both`, it has a `--NAME` and a `--no-NAME`."""

    both: bool = False

    def words_for(self, value: Any) -> list[str]:
        return [f"--no-{self.name}" if self.both and not value else f"--{self.name}"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Param):
    options: Collection[str]

    def check(self, value: Any) -> Any:
        if not isinstance(value, str) or value not in self.options:
            raise unknown(self.name, str(value), self.options)
        return value


@dataclass(frozen=True, eq=False)
class Many(Param):
    """A flag that may be repeated. Its owner splits the texts at commas, since a name may have commas of its own."""

    def check(self, value: Any) -> Any:
        if value is None:
            return None
        return tuple(map(str, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))

    def words_for(self, value: Any) -> list[str]:
        return [word for each in value for word in (f"--{self.name}", str(each))]


class Condition(NamedTuple):
    """A choice that must be made for a knob to apply."""

    choice: Choice
    value: str
    meaning: str
    others: tuple[str, ...] = ()
    """Further values that will do."""

    def is_met_by(self, value: Any) -> bool:
        return value in (self.value, *self.others)


@dataclass(frozen=True, eq=False, kw_only=True)
class Knob(Param):
    """A number that can be turned with a slider, and swept along."""

    label: str
    lowest: float
    highest: float
    ladder: tuple[Value, ...] = ()
    """The stops of its slider, before a model fits them to the data."""
    further: tuple[Value, ...] = ()
    """More stops, which are too costly for a default sweep."""
    whole: bool = True
    log: bool = False
    words: Mapping[str, Value] = field(default_factory=dict)
    """Values that have a name."""
    flexible: int = 0
    """+1 if raising it makes the model more flexible, -1 if less, 0 if neither."""
    remedies: tuple[str, str] = ("Try another family.", "Add rows.")
    """For the underfitting and the overfitting that remain where this knob is at its best."""
    ends: tuple[str, str] | None = None
    """If it mixes two things, their names. Of equally good values, the one nearer the second counts as simpler."""
    requires: Condition | None = None
    idle_without: "Knob | None" = None
    """It has no effect while that knob is 0."""
    is_measured: bool = False
    """Whether finding its stops takes a pass through the rows."""
    slider_text: Callable[[Any, Any], str] | None = None
    """From its value and its last stop, where `shown` would not do."""

    def check(self, value: Any) -> Any:
        """The value in its standard form, from a number, a word or typed text."""
        if isinstance(value, str):
            text = value.strip().lower()
            if text in self.words:
                return self.words[text]
            try:
                value = float(text)
            except ValueError:
                raise self._refusal(value) from None
        if value is None and None in self.words.values():
            return None
        if isinstance(value, bool) or not isinstance(value, Real) or not value >= self.lowest:  # type: ignore[operator]
            raise self._refusal(value)
        if not value <= self.highest:
            raise self._refusal(value, f" The limit is {self._bound(self.highest)}.")
        if self.whole and float(value) % 1:
            raise self._refusal(value)
        return int(float(value)) if self.whole else float(value)

    def text(self, value: Any) -> str:
        """The value as it would be typed, exactly."""
        for word, meaning in self.words.items():
            if meaning == value:
                return word
        return repr(value).removesuffix(".0")

    def shown(self, value: Value) -> str:
        """The value in brief, for reading."""
        if value is None or isinstance(value, str) or value in self.words.values():
            return self.text(value)
        return f"{value:,.0f}" if self.whole else format_number(value)

    def _bound(self, number: float) -> str:
        return f"{number:,.0f}" if self.whole else f"{number:g}"

    def _refusal(self, value: Any, remark: str = "") -> InputError:
        kind = "a whole number" if self.whole else "a number"
        named = f", or {' or '.join(self.words)}" if self.words else ""
        span = f"from {self._bound(self.lowest)} to {self._bound(self.highest)}"
        given = repr(value).removesuffix(".0") if isinstance(value, str | float) else value
        return InputError(f"--{self.name} must be {kind} {span}{named}, not {given}.{remark}")


def inapplicable(knob: Knob) -> InputError:
    choice, value, meaning, _ = knob.requires or (knob, "", "", ())
    return InputError(f"--{knob.name} applies only to {meaning}. Add --{choice.name} {value}.")


@dataclass(frozen=True)
class Stops:
    """Where a knob's slider may stand, for one model and data set."""

    values: tuple[Value, ...]
    auto: Value = None
    """The number that a word such as auto stands for here, if any."""
    at_end: str = ""
    """Why it goes no further."""


def decades(first: int, last: int, stops: tuple[float, ...] = (1, 3)) -> tuple[float, ...]:
    """Round numbers from 10^first to 10^last, evenly spread on a log scale."""
    return (*(float(f"{stop}e{power}") for power in range(first, last) for stop in stops), float(f"1e{last}"))


def magnitude(value: Value) -> float:
    """For putting values in order: `unlimited` and `all` come after every number."""
    return math.inf if value is None or isinstance(value, str) else value


def including(values: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
    return values if value in values else tuple(sorted((*values, value), key=magnitude))


def up_to(ladder: Iterable[Value], most: int) -> tuple[Value, ...]:
    return (*(value for value in ladder if magnitude(value) < most), most)


COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200)
SIZES = tuple(int(size) for size in decades(1, 7, (1, 1.5, 2, 3, 5, 7)))
SEED = Knob("seed", "Seed of everything random.", "N", label="seed", lowest=0, highest=2**53)


def params_of(owner: Any) -> dict[str, Param]:
    """The declared parameters of a dataclass, or of an instance of one, by field name."""
    return _declared(owner if isinstance(owner, type) else type(owner))


@cache
def _declared(owner: type) -> dict[str, Param]:
    return {each.name: param for each in fields(owner) for param in getattr(each.type, "__metadata__", ())}


@cache
def defaults_of(owner: type) -> dict[Param, Any]:
    return {param: getattr(owner, keyword, None) for keyword, param in params_of(owner).items()}


def values_of(instance: Any) -> dict[Param, Any]:
    return {param: getattr(instance, keyword) for keyword, param in params_of(instance).items()}


def changed_values(instance: Any) -> dict[Param, Any]:
    """Those that are not at their defaults."""
    owner: type = type(instance)
    defaults = defaults_of(owner)
    return {param: value for param, value in values_of(instance).items() if value != defaults[param]}


def check_params(instance: Any) -> None:
    """Put a frozen dataclass's parameters into their standard forms."""
    for keyword, param in params_of(instance).items():
        object.__setattr__(instance, keyword, param.check(getattr(instance, keyword)))
