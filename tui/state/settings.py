"""Everything that decides what is on screen, as one frozen value, and the pure changes that keys make to it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from engine.data.dataset import Data
from engine.data.folds import Scheme, check_scheme
from engine.data.problems import NOISE, PROBLEMS, ROWS
from engine.metrics import ERROR_RATE, LOG_LOSS, METRICS, MSE, Metric, metric_named
from engine.models.base import Model
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import BAG, INDEPENDENT, Bagged
from engine.models.ensembles.blend import Blend
from engine.models.log_target import LOG, LogTarget
from engine.models.registry import FAMILIES, knob_names
from engine.params import SEED, Choice, Knob, Param, Switch, defaults_of, params_of, values_of
from engine.studies.audit.checks import has_rare_class
from engine.studies.bias_variance.decomposition import REPEATS
from tui.state.source import SOURCE_KEYWORDS, Source, draw_rows


class _Scheme(Param):
    def check(self, value: Any) -> Scheme:
        return check_scheme(value)


class _Loss(Choice):
    def check(self, value: Any) -> Metric:
        return metric_named(value)


CV = _Scheme("cv", "Folds, leave-one-out, or a holdout fraction. [5]", "K|loo|FRACTION")
LOSS = _Loss("loss", "How errors are counted", options=METRICS)
BLEND = Switch("blend", "Average the linear model, the forest and the neighbours.")
ANSWER = Switch("answer", "Show the answer to the page's question.")
X_AXIS = Param("x", "Plot the fit along this feature.", "COL")
FIRST_SCREEN = {"degree": 11, "lam": 0.0}
"""On the default sample this overfits for all to see, and each neighbouring degree looks different."""
VIEWS_OWN = ""
"""The owner of the values that belong to a view rather than to a family."""


@dataclass(frozen=True)
class Settings:
    source: Source = Source(problem="sine")  # noqa: RUF009
    seed: Annotated[int, SEED] = 0
    cv: Annotated[Scheme, CV] = None
    metric: Annotated[Metric, LOSS] = MSE
    repeats: Annotated[int | None, REPEATS] = None

    family: str = "linear"
    values: frozenset[tuple[tuple[str, Param], Any]] = frozenset()
    """Each family's parameters that are not at their defaults, by owner. A model could not hold those that do not
    apply at present, such as the rate of a descent that is only being watched."""
    log: Annotated[bool, LOG] = False
    mixed: tuple[tuple[float, Model], ...] = ()
    """Fixed models, each with its share of a blend. The model on the sliders has the rest."""
    blend: Annotated[bool, BLEND] = False
    bag: Annotated[int | None, BAG] = None
    independent: Annotated[bool, INDEPENDENT] = False

    view: str = "overview"
    default_bag: int | None = None
    """The view's: see `View.opened`."""
    focus: str = "degree"
    over: str = "degree"
    """The knob that the plots follow: the last one in focus that has a curve."""
    worked_on: str | None = None
    """The family to go back to, after the focus has merely passed through others."""
    zoom: int | None = None
    x: Annotated[str | None, X_AXIS] = None
    cursor: int = 0
    """The chosen row, in a view that is a list."""
    point: int | None = None
    """The number of the row that the arrows move, while points are being edited."""
    pinned: "Settings | None" = None
    shelved: "Settings | None" = None
    """The table or formula that was being studied before the problem slider moved on."""
    lesson: str | None = None
    page: int = 0
    answer: Annotated[bool, ANSWER] = False

    @property
    def validation(self) -> tuple[Scheme, Metric, int]:
        """The last three arguments of most studies."""
        return self.cv, self.metric, self.seed

    @cached_property
    def _values(self) -> dict[tuple[str, Param], Any]:
        return dict(self.values)

    def value(self, family: str, param: Param) -> Any:
        return self._values.get((host_of(family), param), defaults_of(FAMILIES[host_of(family)]).get(param))

    def with_value(self, family: str, param: Param, value: Any) -> "Settings":
        host = host_of(family)
        return self._with(host, param, value, defaults_of(FAMILIES[host]).get(param))

    def option(self, param: Param, default: Any) -> Any:
        """The value of one of a view's own parameters."""
        return self._values.get((VIEWS_OWN, param), default)

    def with_option(self, param: Param, value: Any, default: Any) -> "Settings":
        return self._with(VIEWS_OWN, param, value, default)

    def _with(self, owner: str, param: Param, value: Any, default: Any) -> "Settings":
        values = self._values | {(owner, param): param.check(value)}
        if values[owner, param] == default:
            del values[owner, param]
        return replace(self, values=frozenset(values.items()))

    def find_param(self, name: str) -> tuple[str, Param] | None:
        """The family and parameter that a flag name or keyword means: one in use, or else the first."""
        for family in (*self.families_in_use, self.family, *FAMILIES):
            for keyword, param in params_of(FAMILIES[host_of(family)]).items():
                if name in (keyword, param.name) and param is not SEED:
                    return host_of(family), param
        return None

    def applies(self, family: str, param: Param) -> bool:
        """Whether the family's choices, as they stand, give this parameter any meaning."""
        needs = param.requires if isinstance(param, Knob) else None
        return needs is None or needs.is_met_by(self.value(family, needs.choice))

    def main_knob(self, family: str) -> Knob:
        return next(knob for knob in FAMILIES[family].sliders if self.applies(family, knob))

    def model_of(self, family: str) -> Model:
        """That family's model, before any logarithm, blending or bagging."""
        if family not in self._models:
            chosen = {}
            for keyword, param in params_of(FAMILIES[family]).items():
                if self.applies(family, param):
                    chosen[keyword] = self.seed if param is SEED else self.value(family, param)
            self._models[family] = FAMILIES[family](**chosen)
        return self._models[family]

    @cached_property
    def _models(self) -> dict[str, Model]:
        return {}

    @property
    def families_in_use(self) -> list[str]:
        return [name for name, family in FAMILIES.items() if family.in_blend] if self.blend else [self.family]

    @cached_property
    def model(self) -> Model:
        model = Average(map(self.model_of, self.families_in_use)) if self.blend else self.model_of(self.family)
        model = LogTarget(model) if self.log else model
        if self.mixed:
            shares, others = zip(*self.mixed, strict=True)
            model = Blend([model, *others], [1 - sum(shares), *shares])
        is_lone = not (self.blend or self.mixed) and not (model.size_knob or FAMILIES[self.family].is_sequential)
        if size := self.bag or (self.default_bag if is_lone else None):
            return Bagged(model, size, self.independent, self.seed)
        return model

    @cached_property
    def swept(self) -> Knob:
        own, problem = FAMILIES[self.family].sliders, PROBLEMS.get(self.source.problem or "")
        noise = [NOISE] if problem and problem.noise is not None and not isinstance(self.source.noise, str) else []
        # In a blend, two families may have knobs of one name. The active family's comes first.
        in_use = sorted(self.model.knobs(), key=lambda knob: knob not in own)
        if not (in_use := [knob for knob in in_use if knob.lowest < knob.highest]):
            return NOISE if noise and self.over == NOISE.name else ROWS
        return next(
            (knob for knob in (*in_use, ROWS, *noise) if knob.name == self.over),
            own[0] if own[0] in in_use else in_use[0],
        )

    def changed(self, **changes: Any) -> "Settings":
        """Takes the keywords of the source and of the families as well as its own fields."""
        of_source = {name: changes.pop(name) for name in SOURCE_KEYWORDS & changes.keys()}
        if of_source:
            changes["source"] = changes.get("source", self.source).changed(**of_source)
        settings = replace(self, **{name: changes.pop(name) for name in self.__dataclass_fields__.keys() & changes})
        for name, value in changes.items():
            if (found := settings.find_param(name)) is None:
                raise TypeError(f"There is no setting {name!r}.")
            settings = settings.with_value(*found, value)
        return settings

    def focused(self, key: str, family: str | None, passing: bool = False) -> "Settings":
        """Choosing a knob makes its family the active one, and the plots follow the knob."""
        if family == host_of(self.family) and any(knob.name == key for knob in FAMILIES[self.family].sliders):
            family = self.family
        home = self.worked_on or self.family
        return replace(
            self,
            focus=key,
            over=key if key in knob_names() else self.over,
            family=family or home,
            worked_on=home if passing and family else None,
        )

    def toggled_pin(self) -> "Settings":
        same = self.pinned and (self.pinned.model, self.pinned.source, self.pinned.seed)
        if same == (self.model, self.source, self.seed):
            return replace(self, pinned=None)
        return replace(self, pinned=replace(self, pinned=None, shelved=None, lesson=None, page=0))

    def with_model(self, model: Model) -> "Settings":
        """With one family active, and everything as that model has it. A blend's leading model is the active one."""
        leading, mixed = (model.models[0], model.mixed) if isinstance(model, Blend) else (model, ())
        settings, plain = self, leading.model if isinstance(leading, LogTarget) else leading
        for param, value in values_of(plain).items():
            settings = settings if param is SEED else settings.with_value(plain.family, param, value)
        wrapped = replace(settings, log=plain is not leading, mixed=mixed, blend=False, bag=None, independent=False)
        main = settings.main_knob(plain.family).name
        return replace(wrapped, family=plain.family, focus=main, over=main, worked_on=None)

    def with_opening_values(self, data: Data, given: Collection[Param] = ()) -> "Settings":
        settings = replace(self, metric=LOG_LOSS if has_rare_class(data) else ERROR_RATE) if data.classes else self
        for name, family in FAMILIES.items():
            for param, value in family.opening(data, given).items():
                settings = settings.with_value(name, param, value)
        if self.source == Settings.source and not any(param.name in ("degree", "lambda") for param in given):
            return settings.changed(**FIRST_SCREEN)
        return settings

    def with_source(self, source: Source, data: Data) -> "Settings":
        """Other data: the knobs start afresh, since the old values may not even be possible."""
        kept = {name: getattr(self, name) for name in ("family", "view", "default_bag", "focus", "over")}
        table = self.shelved if self.source.is_built_in else replace(self, shelved=None)
        shelved = table if source.is_built_in else None
        return Settings(source, self.seed, shelved=shelved, **kept).with_opening_values(data)

    def with_data_flags(self, **changes: Any) -> "Settings":
        """Reads the table again if need be, and refuses what leaves no usable rows. So it may take long."""
        source = self.source.changed(**changes)
        source = source if source.reading == self.source.reading else source.opened()
        draw_rows(source, self.seed)
        return replace(self, source=source, pinned=None)

    def family_values(self) -> Iterator[tuple[str, Param, Any]]:
        return ((owner, param, value) for (owner, param), value in self.values if owner != VIEWS_OWN)


def host_of(family: str) -> str:
    """The family that holds this one's sliders and values."""
    return FAMILIES[family].variant_of or family
