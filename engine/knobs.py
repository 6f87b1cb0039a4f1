"""Each knob, once. Its flag, slider, validation, help and sweep all come from here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from engine import limits
from engine.messages import InputError, format_number, unknown

Value = float | str | None


@dataclass(frozen=True, eq=False)
class Knob:
    name: str
    """The flag, without its dashes."""
    label: str
    help: str
    lowest: float
    highest: float
    ladder: tuple[Value, ...]
    """The stops of its slider, before they are fitted to the data."""
    whole: bool = True
    log: bool = False
    flexible: int = 0
    """+1 if raising it makes the model more flexible, -1 if less, 0 if neither."""
    words: Mapping[str, Value] = field(default_factory=dict)
    """Values that have a name."""

    @property
    def keyword(self) -> str:
        """Its name in Python."""
        return "lam" if self.name == "lambda" else self.name.replace("-", "_")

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

    def text(self, value: Value) -> str:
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


def decades(first: int, last: int, stops: tuple[float, ...] = (1, 3)) -> tuple[float, ...]:
    """Round numbers from 10^first to 10^last, evenly spread on a log scale."""
    return (*(float(f"{stop}e{power}") for power in range(first, last) for stop in stops), float(f"1e{last}"))


COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200)
SIZES = tuple(int(size) for size in decades(1, 7, (1, 1.5, 2, 3, 5, 7)))

DEGREE = Knob("degree", "degree", "Highest power of the inputs.", 0, limits.DEGREE, tuple(range(16)), flexible=1)
LAMBDA = Knob(
    "lambda", "λ", "Strength of the penalty on the weights.", 0, 1e300, (0.0, *decades(-6, 3)),
    whole=False, log=True, flexible=-1,
)  # fmt: skip
PENALTY = Knob(
    "penalty", "penalty", "l2 shrinks weights, l1 also zeroes them; a number is the L1 share.", 0, 1,
    (0.0, 0.5, 0.75, 0.9, 1.0), whole=False, words={"l2": 0.0, "l1": 1.0},
)  # fmt: skip
RATE = Knob(
    "rate", "rate", "Learning rate of gradient descent; auto is a stable one.", 1e-300, 1e300, decades(-4, 1),
    whole=False, log=True, words={"auto": None},
)  # fmt: skip
STEPS = Knob(
    "steps", "steps", "Steps of gradient descent; auto runs until it settles.", 0, limits.STEPS,
    (0, *COUNTS[:5], *SIZES[:19]), log=True, flexible=1, words={"auto": None},
)  # fmt: skip
TREES = Knob("trees", "trees", "Trees in the forest.", 1, limits.TREES, COUNTS, log=True)
DEPTH = Knob(
    "depth", "depth", "Most splits from a tree's root to a leaf.", 0, 1000, (*range(1, 13), 14, 16, None),
    flexible=1, words={"unlimited": None},
)  # fmt: skip
MAX_FEATURES = Knob(
    "max-features", "features", "Features tried at each split; auto is a third in a forest, all in a tree.",
    1, limits.COLUMNS, (*range(1, 11), 12, *SIZES[1:17]), flexible=1, words={"all": "all", "auto": None},
)  # fmt: skip
MIN_LEAF = Knob("min-leaf", "leaf size", "Fewest rows in a leaf.", 1, limits.ROWS, COUNTS, log=True, flexible=-1)
NEIGHBORS = Knob("neighbors", "k", "Nearest rows averaged.", 1, limits.ROWS, COUNTS, log=True, flexible=-1)
BAG = Knob("bag", "bag", "Average this many fits to resampled rows.", 1, limits.MEMBERS, COUNTS[:10], log=True)
ROWS = Knob("rows", "rows", "Rows drawn from a problem.", 1, limits.ROWS, (2, 3, 5, 8, *SIZES[:19]), log=True)
NOISE = Knob(
    "noise", "noise", "Standard deviation of a problem's noise.", 0, 1e50,
    (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0), whole=False,
)  # fmt: skip
SEED = Knob("seed", "seed", "Seed of everything random.", 0, 2**53, ())
REPEATS = Knob("repeats", "repeats", "Training sets to fit.", 2, limits.REPEATS, ())

MODEL_KNOBS = (DEGREE, LAMBDA, PENALTY, RATE, STEPS, TREES, DEPTH, MAX_FEATURES, MIN_LEAF, NEIGHBORS, BAG)
DATA_KNOBS = (ROWS, NOISE)
KNOBS = {knob.name: knob for knob in (*MODEL_KNOBS, *DATA_KNOBS)}
BY_KEYWORD = {knob.keyword: knob for knob in (*MODEL_KNOBS, SEED)}


def named(name: str) -> Knob:
    """The knob with this flag name or Python keyword."""
    for knob in KNOBS.values():
        if name in (knob.name, knob.keyword):
            return knob
    raise unknown("knob", name, KNOBS)


def magnitude(value: Value) -> float:
    """For putting values in order: `unlimited` and `all` come after every number."""
    return math.inf if value is None or isinstance(value, str) else value
