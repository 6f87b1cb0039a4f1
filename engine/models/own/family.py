"""A model family made from FILE.py:NAME, with a knob for each numeric parameter."""

import keyword
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, make_dataclass, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar, NoReturn, Self

import numpy as np

from engine import work
from engine.arrays import Floats
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.data.folds import Fold
from engine.messages import InputError
from engine.models.base import Model, Predictor, Search, State
from engine.params import SEED, Knob, Param, changed_values

SPEC = re.compile(r"(.+\.py)(?::(.*))?", re.DOTALL | re.IGNORECASE)
MAIN_SLIDERS = 4
PATIENCE, PATIENCE_PER_CELL = 5.0, 0.001
"""The seconds that the dashboard waits for one call."""
MOST_STOPS = 2
"""Hangs and crashes in one sweep. Its later values are not tried."""
_tokens = count()


@dataclass(eq=False, repr=False)
class OwnFit(Predictor):
    """The fitted object stays in a worker. One that does not hold it fits it again."""

    kind = "own"

    features: tuple[Feature, ...]
    model: "OwnModel"
    data: Data
    token: int = field(default_factory=_tokens.__next__)

    def fitted(self, X: Floats) -> Floats:
        model, data = self.model, self.data
        changes = {model.arguments[knob]: value for knob, value in changed_values(model).items() if knob is not SEED}
        rows = Data.encoded(data.X, data.y, data.features, classes=data.classes)
        return self._checked(model.call(("fit", self.token, changes, model.seed, rows, X), data.X.size + X.size))

    def evaluate(self, X: Floats) -> Floats:
        found = self.model.call(("predict", self.token, X), self.data.X.size + X.size)
        return self.fitted(X) if found is None else self._checked(found)

    def _checked(self, predictions: Floats) -> Floats:
        if len(predictions) and not np.isfinite(predictions).any():
            raise InputError(f"{self.model.describe()} predicts no finite number. Does predict return its result?")
        return predictions

    def state(self) -> NoReturn:
        raise InputError(f"{self.model.label} is code, and a model file holds none. Save it with its own library.")

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> NoReturn:
        raise ValueError("model files never hold code")


@dataclass(frozen=True)
class OwnModel(Model):
    predictor = OwnFit
    pool: ClassVar[Any]
    arguments: ClassVar[dict[Param, str]]
    """The name in the user's code of each knob."""
    is_watched: ClassVar[bool]
    """Whether it is in the dashboard, where it may neither print nor take for ever."""
    stopped: ClassVar[dict["OwnModel", tuple[int, InputError]]]
    """With the cells that each hung or crashed on, so that every plot need not wait to find out."""

    seed: Annotated[int, SEED] = 0

    def call(self, request: tuple[Any, ...], cells: int) -> Any:
        from engine.models.own.pool import Stopped

        unseeded, seconds = replace(self, seed=0), PATIENCE + PATIENCE_PER_CELL * cells
        if (hang := self.stopped.get(unseeded)) and cells >= hang[0]:
            raise Stopped(*hang[1].args)
        try:
            return self.pool.call(request, seconds if self.is_watched else math.inf)
        except Stopped as error:
            self.stopped[unseeded] = cells // 2 if seconds > 2 * PATIENCE else 0, error.with_traceback(None)
            raise

    def train(self, data: Data) -> OwnFit:
        (fit := OwnFit(data.features, self, data)).fitted(data.X[:0])
        return fit

    @classmethod
    def predict_sweep(cls, models: Sequence[Self], data: Data, folds: Sequence[Fold]) -> Iterator[Floats]:
        """The sliders' ranges are guesses, so a value that the model refuses leaves a gap, unless it refuses all."""
        from engine.models.own.pool import Stopped

        for fold in folds:
            training, X, errors = data.take(fold.train), data.X[fold.test], list[InputError]()
            predictions = np.full((len(models), len(X)), np.nan)
            for row, model in zip(predictions, models, strict=True):
                work.checkpoint()
                try:
                    row[:] = OwnFit(data.features, model.reseeded(fold.salt), training).fitted(X)
                except InputError as error:
                    errors.append(error)
                    if sum(isinstance(each, Stopped) for each in errors) == MOST_STOPS:
                        break
            if errors and np.isnan(predictions).all():
                raise errors[0]
            yield predictions

    def describe(self, without: Knob | None = None) -> str:
        return self.label + super().describe(without).removeprefix(self.family)

    @classmethod
    def search(cls, search: Search) -> Iterator[float]:
        """Tuning gives the figures to compare it with."""
        yield 1.0


def own_family(spec: str, taken: Collection[str] = (), is_watched: bool = False) -> type[OwnModel]:
    """Runs the file. A parameter whose flag would be among those `taken` gets the prefix own-."""
    from engine.models.own.knobs import in_order, knob_for
    from engine.models.own.pool import Pool

    file, name = found.groups() if (found := SPEC.fullmatch(spec)) else (spec, None)
    if not name or not name.isidentifier():
        raise InputError(f"Name a class or an estimator after the file, as in --model {file}:MyModel.")
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"There is no file {file}.")
    pool = Pool(str(path.resolve()), path.read_bytes(), name, is_watched)
    fields: list[Any] = []
    arguments: dict[Knob, str] = {}
    for parameter in in_order(pool.parameters):
        flag = re.sub("_+", "-", parameter.name.strip("_"))
        while not flag or flag in taken or any(flag == knob.name for knob in arguments):
            flag = f"own-{flag or 'x'}"
        arguments[knob := knob_for(parameter, flag, name)] = parameter.name
        word = flag.replace("-", "_")
        is_free = word.isidentifier() and not (keyword.iskeyword(word) or word in {*dir(OwnModel), *_CLASS_VALUES})
        fields.append((word if is_free else f"own_{word}", Annotated[Any, knob], knob.check(parameter.default)))
    # The panel chooses a family by one of its sliders, so there has to be one.
    knobs = [*arguments] or [AS_WRITTEN]
    fields = fields or [("as_written", Annotated[int, AS_WRITTEN], 0)]
    main, finer = tuple(knobs[:MAIN_SLIDERS]), tuple(knobs[MAIN_SLIDERS:])
    values: tuple[Any, ...] = spec, name, main, finer, pool, arguments, is_watched, {}
    namespace = dict(zip(_CLASS_VALUES, values, strict=True))
    return make_dataclass(name, fields, bases=(OwnModel,), namespace=namespace, frozen=True)


_CLASS_VALUES = "family", "label", "sliders", "finer_sliders", "pool", "arguments", "is_watched", "stopped"
AS_WRITTEN = Knob(
    "knobs", "This model has no numeric parameters.", label="knobs", lowest=0, highest=0, ladder=(0,), words={"none": 0}
)
