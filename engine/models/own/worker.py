"""The process in which a user's model runs. It answers one request at a time."""

import inspect
import os
import random
import signal
import sys
import traceback
import types
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.connection import Connection
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Data
from engine.messages import InputError, unknown
from engine.models.sklearn_adapter import SklearnAdapter, SklearnFit, as_model, clone

KEPT_FITS = 8
UNLIMITED_COUNTS = "max_depth", "max_leaf_nodes"
"""Numeric parameters that are often None."""


class Parameter(NamedTuple):
    name: str
    default: float | None
    is_float: bool
    """By its default or its annotation."""


class Failure(NamedTuple):
    message: str


@dataclass
class Host:
    """A request names `parameters`, `fit` or `predict`."""

    path: str
    source: bytes
    name: str

    def __post_init__(self) -> None:
        self._fits: dict[int, SklearnFit] = {}

    @cached_property
    def _named(self) -> Any:
        module = sys.modules["own_model"] = types.ModuleType("own_model")
        module.__file__, sys.argv = self.path, [self.path]
        sys.path.insert(0, str(Path(self.path).parent))
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        if self.name not in vars(module):
            models = [name for name, value in vars(module).items() if hasattr(value, "predict")]
            raise unknown("model", self.name, models) if models else InputError(f"It defines no {self.name}.")
        return vars(module)[self.name]

    @cached_property
    def _usual(self) -> SklearnAdapter:
        adapter = as_model(self._named() if self._maker is self._named else self._named)
        if not isinstance(adapter, SklearnAdapter):
            raise InputError(f"{self.name} is one of regtui's own models. Choose it by its flags.")
        return adapter

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        """Those of a function, or of a class without scikit-learn's `get_params`, which is then made anew."""
        if inspect.isroutine(self._named) or (isinstance(self._named, type) and not self._usual.parameters()):
            return {name: each.default for name, each in self._signature.items() if each.default is not each.empty}
        if self._usual.parameters() or not all(hasattr(self._named, name) for name in self._signature):
            return {}
        return {name: getattr(self._named, name) for name in self._signature}

    @property
    def _maker(self) -> Any:
        return self._named if isinstance(self._named, type) or inspect.isroutine(self._named) else type(self._named)

    @cached_property
    def _signature(self) -> dict[str, inspect.Parameter]:
        declared = inspect.signature(self._maker).parameters
        return {
            name: each
            for name, each in declared.items()
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }

    def parameters(self) -> list[Parameter]:
        """The numeric ones."""
        found = []
        for name, value in (self._arguments or self._usual.parameters()).items():
            hint = str(self._signature[name].annotation) if name in self._signature else ""
            if isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value)):
                found.append(Parameter(name, float(value), "float" in hint or not isinstance(value, Integral)))
            elif value is None and name.endswith(UNLIMITED_COUNTS):
                found.append(Parameter(name, None, False))
        return found

    def fit(self, token: int, changes: dict[str, Any], seed: int, data: Data, X: Floats) -> Floats:
        """Also predicts X. Global generators are seeded, so that a fit which has to be made again is the same."""
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if self._arguments:
            estimator = self._maker(**self._arguments | changes)
        elif changes:
            (estimator := clone(self._usual.estimator)).set_params(**changes)
        else:
            estimator = self._usual.estimator
        fit = self._fits[token] = SklearnAdapter(estimator, seed).train(data)
        if data.classes and hasattr(fit.estimator, "predict_proba"):
            fit.estimator = _Chances(fit.estimator)
        if len(self._fits) > KEPT_FITS:
            del self._fits[next(iter(self._fits))]
        return fit.evaluate(X)

    def predict(self, token: int, X: Floats) -> Floats | None:
        """None if this process does not hold that fit."""
        return self._fits[token].evaluate(X) if token in self._fits else None

    def explained(self, error: BaseException) -> str:
        """With the last line of the user's file that it passed through."""
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.path]
        text = error.msg if isinstance(error, SyntaxError) else str(error).strip().partition("\n")[0]
        lines += [error.lineno] if isinstance(error, SyntaxError) and error.filename == self.path else []
        place = Path(self.path).name + (f", line {lines[-1]}" if lines else f":{self.name}")
        kind = "" if isinstance(error, InputError) else type(error).__name__
        return ": ".join(filter(None, (place, kind, text[:400])))


@dataclass
class _Chances:
    """A classifier, which then predicts as regtui's models do: the chance of the second class."""

    classifier: Any

    def predict(self, X: Any) -> Any:
        chances = np.asarray(self.classifier.predict_proba(X))
        return chances if chances.ndim == 1 else chances[:, 1] if chances.shape[1] == 2 else self.classifier.predict(X)


def serve(requests: int, lifeline: int) -> None:
    # A hung model cannot notice that nobody is waiting any more, so a second process watches for that.
    if not os.fork():
        os.close(requests)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)
    connection = Connection(requests)
    host = Host(*connection.recv())
    while True:
        try:
            method, *arguments = connection.recv()
        except EOFError:
            return
        try:
            answer = getattr(host, method)(*arguments)
        except BaseException as error:
            answer = Failure(host.explained(error))
        connection.send(answer)
