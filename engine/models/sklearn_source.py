"""Pieces of Python source. Text from users goes in only through `repr`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import MISSING_LEVEL, Feature
from engine.features.missing import FEWEST_FOR_INDICATOR, indicated_columns

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True)
class Call:
    """A call. With no name it is a tuple, or a list."""

    name: str
    arguments: tuple["Call | str", ...]
    brackets: str = "()"

    def source(self, depth: int = 0) -> str:
        """On one line if that is short, and otherwise with a line for each argument."""
        parts = [part.source(depth + 1) if isinstance(part, Call) else part for part in self.arguments]
        inside = ", ".join(parts)
        if "\n" in inside or len(INDENT * depth + self.name + inside) > WIDTH:
            inside = "".join(f"\n{INDENT * (depth + 1)}{part}," for part in parts) + f"\n{INDENT * depth}"
        return f"{self.name}{self.brackets[0]}{inside}{self.brackets[1]}"


def call(name: str, *arguments: Call | str, **keywords: object) -> Call:
    """Arguments are source. Keywords are values, and those that are None are left out."""
    return Call(name, (*arguments, *(f"{key}={value!r}" for key, value in keywords.items() if value is not None)))


def listed(items: Iterable[Call | str]) -> Call:
    return Call("", tuple(items), "[]")


def pipeline(*steps: Call) -> Call:
    return steps[0] if len(steps) == 1 else call("make_pipeline", *steps)


@dataclass
class Script:
    """What must stand above the model, each thing once."""

    definitions: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def define(self, *blocks: str) -> None:
        self.definitions += (block for block in blocks if block not in self.definitions)

    def comment(self, line: str) -> None:
        if line not in self.comments:
            self.comments.append(line)


INDICATORS = f'''
def indicators(X):
    """One for each level but the first. An unseen level gives NaN, which becomes the training mean."""
    matches = [X[[name]].fillna({MISSING_LEVEL!r}).to_numpy(object) == LEVELS[name] for name in X]
    return np.hstack([np.where(each.any(axis=1, keepdims=True), each[:, 1:], np.nan) for each in matches])
'''

WAVES = '''
def waves(X, harmonics):
    """A sine and a cosine for each harmonic of a phase that runs from 0 to 1."""
    angles = 2 * np.pi * np.asarray(X, float) * np.arange(1, harmonics + 1)
    return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]).round(12))
'''

LOCAL_BASIS = '''
class LocalBasis(TransformerMixin, BaseEstimator):
    """Functions of each column, with knots at even quantiles of its distinct values."""

    def __init__(self, functions, count):
        self.functions, self.count = functions, count

    def fit(self, X, y=None):
        self.values_ = [np.unique(x) for x in np.asarray(X, float).T]
        return self

    def transform(self, X):
        shares, columns = np.linspace(0, 1, self.count + 1), zip(np.asarray(X, float).T, self.values_)
        return np.hstack([self.functions(x, np.quantile(seen, shares), len(seen)) for x, seen in columns])
'''

BUMPS = '''\
def bumps(x, knots, distinct):
    """A Gaussian in each gap between knots, wider where the knots outnumber the values."""
    gaps = np.diff(knots)
    widths = np.maximum(gaps, gaps.mean() / 2) * max(len(gaps) / (distinct - 1), 1)
    return np.exp(-0.5 * ((x[:, None] - knots[:-1] - gaps / 2) / widths) ** 2)
'''

SPLINES = '''\
def splines(x, knots, distinct):
    """For each knot but the first, the natural cubic spline that is 1 there and 0 at the others."""
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
'''


def levels(seen: dict[str, list[str]]) -> str:
    entries = tuple(f"{name!r}: {values!r}" for name, values in seen.items())
    return f"LEVELS = {Call('', entries, '{}').source()}"


def imputing(data: Data) -> list[Call]:
    """Always where a number is missing. Other data gets no such step, which keeps its script short."""
    numbers = [feature.kind != "category" for feature in data.features]
    if not np.isnan(data.X)[:, numbers].any():
        return []
    return [call("SimpleImputer", strategy="median", keep_empty_features=True)]


Branch = tuple[Sequence[Feature], list[Call]]
"""Some features, and the steps that they go through."""


def of_kind(features: Sequence[Feature], *kinds: str) -> list[Feature]:
    return [feature for feature in features if feature.kind in kinds]


def indicating(data: Data, fewest: int = FEWEST_FOR_INDICATOR) -> Branch:
    gappy = [data.features[place] for place in indicated_columns(data.X, data.features, fewest)]
    return gappy, [call("MissingIndicator", features="all")]


def side_by_side(data: Data, *branches: Branch) -> list[Call]:
    """Steps that take each branch's features through its own steps, and leave out the rest."""
    used = [(features, steps) for features, steps in branches if features]
    if len(used) == 1 and len(used[0][0]) == len(data.features):
        return used[0][1]
    parts = (
        call("", pipeline(*steps) if steps else repr("passthrough"), listed(repr(feature.name) for feature in features))
        for features, steps in used
    )
    return [call("make_column_transformer", *parts)]


def waving(cycle: Feature, harmonics: int, script: Script) -> Branch:
    script.define(WAVES)
    return [cycle], [call("FunctionTransformer", "waves", kw_args={"harmonics": harmonics})]
