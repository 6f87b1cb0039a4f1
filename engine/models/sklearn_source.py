"""Pieces of a scikit-learn script, from which each family writes its equivalent.

Text from users goes in only through `repr`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.missing import FEWEST_FOR_INDICATOR, indicated_columns
from engine.messages import InputError

WIDTH = 88
INDENT = "    "
TRANSFORMER = "sklearn.base.BaseEstimator", "sklearn.base.TransformerMixin"
REGRESSOR = "sklearn.base.BaseEstimator", "sklearn.base.RegressorMixin", "sklearn.base.clone"
OWN_CHOICES = "scikit-learn makes its own random choices, so its predictions are close to regtui's, not the same."


@dataclass(frozen=True)
class Call:
    """A call. A dotted name is imported from its module. With no name it is a tuple, or a list."""

    name: str
    arguments: tuple["Call | str", ...]
    brackets: str = "()"

    def source(self, depth: int = 0) -> str:
        """On one line if that is short, and otherwise with a line for each argument."""
        parts = [part.source(depth + 1) if isinstance(part, Call) else part for part in self.arguments]
        inside = ", ".join(parts)
        name = self.name.rpartition(".")[2]
        if "\n" in inside or len(INDENT * depth + name + inside) > WIDTH:
            inside = "".join(f"\n{INDENT * (depth + 1)}{part}," for part in parts) + f"\n{INDENT * depth}"
        return f"{name}{self.brackets[0]}{inside}{self.brackets[1]}"

    def imports(self) -> Iterator[str]:
        if "." in self.name:
            yield self.name
        for part in self.arguments:
            if isinstance(part, Call):
                yield from part.imports()


def call(name: str, *arguments: Call | str, **keywords: object) -> Call:
    """Arguments are source. Keywords are values, and those that are None are left out."""
    return Call(name, (*arguments, *(f"{key}={value!r}" for key, value in keywords.items() if value is not None)))


def listed(items: Iterable[Call | str]) -> Call:
    return Call("", tuple(items), "[]")


def pipeline(*steps: Call) -> Call:
    return steps[0] if len(steps) == 1 else call("sklearn.pipeline.make_pipeline", *steps)


@dataclass
class Script:
    """What must stand above the model, each thing once."""

    definitions: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)

    def define(self, block: str, *imports: str) -> None:
        self.imports.update(imports)
        if block not in self.definitions:
            self.definitions.append(block)

    def comment(self, line: str) -> None:
        if line not in self.comments:
            self.comments.append(line)


WAVES = '''
def waves(X, harmonics):
    """A sine and a cosine for each harmonic of a phase that runs from 0 to 1."""
    angles = 2 * np.pi * np.asarray(X, float) * np.arange(1, harmonics + 1)
    return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]).round(12))
'''


PROBABILITY = '''
class Probability(RegressorMixin, BaseEstimator):
    """Predicts a classifier's probability of the second class."""

    def __init__(self, classifier):
        self.classifier = classifier

    def fit(self, X, y):
        self.classifier_ = clone(self.classifier).fit(X, y)
        return self

    def predict(self, X):
        return self.classifier_.predict_proba(X)[:, 1]
'''


def require_classes(data: Data) -> None:
    if not np.isin(data.y, (0, 1)).all():
        raise InputError("--code cannot express --link logit for targets between 0 and 1: scikit-learn needs classes.")


def probability(classifier: Call, script: Script) -> Call:
    script.define(PROBABILITY, *REGRESSOR)
    return call("Probability", classifier)


def imputing(data: Data) -> list[Call]:
    """Always where a number is missing. Other data gets no such step, which keeps its script short."""
    numbers = [feature.kind != "category" for feature in data.features]
    if not np.isnan(data.X)[:, numbers].any():
        return []
    return [call("sklearn.impute.SimpleImputer", strategy="median", keep_empty_features=True)]


Branch = tuple[Sequence[Feature], list[Call]]
"""Some features, and the steps that they go through."""


def of_kind(features: Sequence[Feature], *kinds: str) -> list[Feature]:
    return [feature for feature in features if feature.kind in kinds]


def indicating(data: Data, fewest: int = FEWEST_FOR_INDICATOR) -> Branch:
    gappy = [data.features[place] for place in indicated_columns(data.X, data.features, fewest)]
    return gappy, [call("sklearn.impute.MissingIndicator", features="all")]


def side_by_side(data: Data, *branches: Branch) -> list[Call]:
    """Steps that take each branch's features through its own steps, and leave out the rest."""
    used = [(features, steps) for features, steps in branches if features]
    if len(used) == 1 and len(used[0][0]) == len(data.features):
        return used[0][1]
    parts = (
        call("", pipeline(*steps) if steps else repr("passthrough"), listed(repr(feature.name) for feature in features))
        for features, steps in used
    )
    return [call("sklearn.compose.make_column_transformer", *parts)]


def waving(cycle: Feature, harmonics: int, script: Script) -> Branch:
    script.define(WAVES)
    return [cycle], [call("sklearn.preprocessing.FunctionTransformer", "waves", kw_args={"harmonics": harmonics})]


def standard_inputs(data: Data, script: Script) -> list[Call]:
    """Standardised numbers, an indicator for each level, and a wave for each cycle."""
    return side_by_side(
        data,
        (of_kind(data.features, "number", "date"), [*imputing(data), call("sklearn.preprocessing.StandardScaler")]),
        (
            of_kind(data.features, "category"),
            [call("sklearn.preprocessing.OneHotEncoder", handle_unknown="ignore", sparse_output=False)],
        ),
        *(waving(cycle, 1, script) for cycle in of_kind(data.features, "cycle")),
        indicating(data),
    )
