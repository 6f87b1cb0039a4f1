"""Everything that decides what is on screen, as one frozen value, and the pure changes that keys make to it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from engine import knobs
from engine.data.dataset import Data
from engine.data.folds import Scheme
from engine.knobs import Knob
from engine.metrics import ERROR_RATE, MSE, Metric
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear
from engine.models.neighbors.model import Neighbors
from engine.models.trees import Forest, Tree
from tui.state.source import Source

FAMILIES: dict[str, type[Model]] = {"linear": Linear, "forest": Forest, "tree": Tree, "knn": Neighbors}
BLENDED = ("linear", "forest", "knn")
FIRST_KNOB = {"linear": knobs.DEGREE, "forest": knobs.TREES, "tree": knobs.DEPTH, "knn": knobs.NEIGHBORS}
ENSEMBLE_SIZE = 20
LIVELY_TERMS = 100
OPENING_STEPS = 20
QUERY = Knob("query", "query", "How far along the x axis, from 0 to 1.", 0, 1, tuple(i / 20 for i in range(21)), False)


@dataclass(frozen=True)
class Settings:
    source: Source = Source(problem="sine")  # noqa: RUF009
    seed: int = 0
    cv: Scheme = None
    metric: Metric = MSE
    repeats: int | None = None

    family: str = "linear"
    blend: bool = False
    """Whether the model is the average of all three families."""
    degree: int = 1
    lam: float = 0.0
    penalty: float = 0.0
    basis: str = "poly"
    textbook: bool = False
    intercept: bool = True
    interactions: bool = True
    solver: str = "direct"
    rate: float | None = None
    steps: int | None = None
    trees: int = 100
    depth: int | None = None
    max_features: int | str | None = None
    min_leaf: int = 1
    neighbors: int = 5
    bag: int | None = None
    independent: bool = False

    view: str = "overview"
    focus: str = "degree"
    over: str = "degree"
    """The knob that the plots follow: the last one in focus that has a curve."""
    worked_on: str | None = None
    """The family to go back to, after the focus has merely passed through others."""
    zoom: int | None = None
    x: str | None = None
    query_a: float = 0.25
    query_b: float = 0.9
    column: int = 0
    pinned: "Settings | None" = None
    shelved: "Settings | None" = None
    """The table that was being studied before the problem slider moved on."""
    lesson: str | None = None
    page: int = 0

    def model_of(self, family: str) -> Model:
        """That family's model, before any blending or bagging."""
        kind = FAMILIES[family]
        chosen = {field.name: getattr(self, field.name) for field in fields(kind)}
        if chosen.get("solver") == "direct":
            chosen |= {"rate": None, "steps": None}
        return kind(**chosen)

    @cached_property
    def model(self) -> Model:
        model = Average([self.model_of(name) for name in BLENDED]) if self.blend else self.model_of(self.family)
        # The Ensemble view needs members to show, so there a lone model is bagged.
        lone = self.view == "ensemble" and not self.blend and model.size_knob is None
        if size := self.bag or (ENSEMBLE_SIZE if lone else None):
            return Bagged(model, size, self.independent, self.seed)
        return model

    @property
    def swept(self) -> Knob:
        knob = knobs.KNOBS[self.over]
        on_data = knob is knobs.ROWS or (knob is knobs.NOISE and self.source.problem not in (None, "two-class"))
        return knob if on_data or knob in self.model.settings() else FIRST_KNOB[self.family]

    @property
    def shown_steps(self) -> int:
        """In the Descent view."""
        return OPENING_STEPS if self.steps is None else self.steps

    def changed(self, **changes: Any) -> "Settings":
        """Takes the source's fields as well as its own."""
        of_source = {name: changes.pop(name) for name in list(changes) if name in _SOURCE_FIELDS}
        if of_source:
            changes["source"] = replace(changes.get("source", self.source), **of_source)
        return replace(self, **changes)

    def focused(self, key: str, family: str | None, passing: bool = False) -> "Settings":
        """Choosing a knob makes its family the active one, and the plots follow the knob."""
        if family == "forest" and self.family == "tree" and key != knobs.TREES.name:
            family = "tree"
        home = self.worked_on or self.family
        return replace(
            self,
            focus=key,
            over=key if key in knobs.KNOBS else self.over,
            family=family or home,
            worked_on=home if passing and family else None,
        )

    def toggled_pin(self) -> "Settings":
        same = self.pinned and (self.pinned.model, self.pinned.source, self.pinned.seed)
        if same == (self.model, self.source, self.seed):
            return replace(self, pinned=None)
        return replace(self, pinned=replace(self, pinned=None, shelved=None, lesson=None, page=0))

    def with_model(self, model: Model) -> "Settings":
        """With the knobs of one family set as that model has them."""
        first = FIRST_KNOB[model.family].name
        lone = replace(self, **vars(model), family=model.family, blend=False, bag=None, independent=False)
        return replace(lone, view="overview", zoom=None, focus=first, over=first, worked_on=None)

    def with_source(self, source: Source, data: Data) -> "Settings":
        """Other data: the knobs start afresh, since the old values may not even be possible."""
        fresh = Settings(source, self.seed, family=self.family, view=self.view, focus=self.focus, over=self.over)
        table = self.shelved if self.source.problem else replace(self, shelved=None)
        return replace(fresh, shelved=table if source.problem else None, **opening_values(data))


_SOURCE_FIELDS = {field.name for field in fields(Source)}


def opening_values(data: Data) -> dict[str, Any]:
    """A start from which each main knob has a visible effect at once."""
    values: dict[str, Any] = {"trees": 10, "neighbors": min(5, max(1, data.rows // 2))}
    if data.classes:
        values["metric"] = ERROR_RATE
    if data.rows < 5:
        return values | {"degree": 1, "lam": 0.0}
    if len(data.features) == 1:
        return values | {"degree": 8, "lam": _round_lambda(data.rows / (300 if data.problem else 30_000))}
    degree = min(2, max(1, Linear().highest_degree(data.features, LIVELY_TERMS)))
    return values | {
        "degree": min(degree, Linear().highest_degree(data.features)),
        "lam": _round_lambda(data.rows / 15),
    }


def _round_lambda(near: float) -> float:
    return min(knobs.decades(-4, 8), key=lambda stop: max(stop / near, near / stop))
