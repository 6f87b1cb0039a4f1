"""Predicting from basis coefficients."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, rows_of
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.features.basis import Basis
from engine.features.missing import stored_columns
from engine.features.random import RandomDesign, basis_type
from engine.metrics import Metric
from engine.models.base import Predictor, State
from engine.models.linear.factoring import blocks
from engine.models.linear.params import LinearParams
from engine.models.objectives import sigmoid
from engine.params import check_params

_SWITCHES = ("interactions", "intercept", "textbook")
_LEARNED = {"fills": "fills", "shares": "frequencies", "nodes": "nodes", "gains": "gains"}
"""Each stored name, with the attribute of `Basis` that it holds."""


@dataclass(frozen=True, eq=False)
class FittedStack:
    """Many models, each fitted to each of a stack of training sets."""

    basis: Basis
    basis_coef: Floats
    """(fits, models, columns)"""

    def only(self, fit: int) -> "FittedStack":
        return FittedStack(self.basis.only(fit), self.basis_coef[fit : fit + 1])

    def at(self, X: Floats) -> Floats:
        """From (fits, rows, features) to predictions of shape (fits, models, rows)."""
        basis, design = self.basis, self.basis.design

        def combined(columns: Floats) -> Floats:
            return basis.sparse_product(self.basis_coef, X, columns) if design.is_sparse else self.basis_coef @ columns

        with np.errstate(over="ignore", invalid="ignore"):
            columns = (basis.dense() if design.is_sparse else basis).expand(X)
            predictions = combined(columns)
            if np.isnan(predictions.sum()):
                # A power that overflows must not spoil the models that do not use it.
                predictions = combined(np.nan_to_num(columns))
        return predictions

    def predictions(self, X: Floats, rows: Ints) -> Floats:
        """Of a single fit, for any number of rows: shape (models, rows)."""
        return np.hstack([np.empty((self.basis_coef.shape[1], 0)), *(part for _, part in self._in_blocks(X, rows))])

    def total_loss(self, data: Data, rows: Ints, metric: Metric) -> Floats:
        """Of each model of a single fit."""
        total = np.zeros(self.basis_coef.shape[1])
        with np.errstate(over="ignore"):
            for block, predictions in self._in_blocks(data.X, rows):
                total += metric.of(predictions, data.y[block]).sum(axis=1)
        return total

    def mean_loss(self, data: Data, metric: Metric) -> Floats:
        return self.total_loss(data, np.arange(data.rows), metric) / data.rows

    def _in_blocks(self, X: Floats, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        design = self.basis.design
        width = len(design.dense_columns) if design.is_sparse else design.width
        for block in blocks(rows, max(self.basis_coef.shape[1], width)):
            yield block, self.at(rows_of(X, block)[None])[0]


class LinearPredictor(Predictor):
    """The part of a linear fit that a model file keeps."""

    kind = "linear"

    def __init__(self, solved: FittedStack, is_logistic: bool = False) -> None:
        self.solved, self.is_logistic = solved, is_logistic
        self.features = solved.basis.design.features

    def evaluate(self, X: Floats) -> Floats:
        fitted = np.asarray(self.solved.predictions(X, np.arange(len(X)))[0])
        return sigmoid(fitted) if self.is_logistic else fitted

    def state(self) -> State:
        basis = self.solved.basis
        settings = {name: getattr(basis.design, name) for name in ("degree", "basis", *_SWITCHES, "indicated")}
        if isinstance(design := basis.design, RandomDesign):
            settings |= {"terms": design.count, "width": design.bandwidth, "seed": design.seed}
        return (
            settings
            | {"link": "logit" if self.is_logistic else "identity"}
            | {name: getattr(basis, own)[0] for name, own in _LEARNED.items()}
            | {"loadings": self.solved.basis_coef[0, 0]}
        )

    @classmethod
    def restore(cls, state: State, features: tuple[Feature, ...]) -> Predictor:
        if not all(isinstance(state[name], bool) for name in _SWITCHES):
            raise ValueError("the linear model's settings are not valid")
        names = "degree", "basis", *_SWITCHES, *(("terms", "width", "seed") if state["basis"] == "random" else ())
        model = LinearParams(**{name: state[name] for name in names}, link=state.get("link"))
        check_params(model)
        design = model.design(features, stored_columns(state["indicated"], features))
        inputs = design.line if isinstance(design, RandomDesign) else design
        degree, poly = inputs.degree, inputs.basis == "poly"
        shapes = {
            "fills": (len(features),),
            "shares": (sum(levels for _, levels in design.categories),),
            "nodes": (degree if poly else degree + 1, len(inputs.numbers)),
            "gains": (degree if poly else 2, len(inputs.numbers)),
            "loadings": (design.width,),
        }
        arrays = {name: np.asarray(state[name], dtype=np.float64) for name in shapes}
        for name, array in arrays.items():
            if array.shape != shapes[name] or not np.isfinite(array).all():
                raise ValueError(f"the linear model's {name} do not suit its terms")
        if not poly and ((arrays["nodes"][1:] < arrays["nodes"][:-1]).any() or (arrays["gains"] < [[0], [1]]).any()):
            raise ValueError("the linear model's knots are out of order")
        basis = basis_type(design)(design, *(arrays[name][None] for name in _LEARNED))
        return LinearPredictor(FittedStack(basis, arrays["loadings"][None, None]), model.link == "logit")
