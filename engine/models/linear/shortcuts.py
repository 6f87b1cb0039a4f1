"""Fitting large designs straight from their terms, wherever that is as accurate as the triangular factor."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.data.dataset import Data
from engine.features.basis import Basis, stand_ins
from engine.features.design import Design
from engine.messages import Note
from engine.models.linear.factoring import basis_of, require_room
from engine.models.linear.fit import LinearFit, WeightedFit, in_units
from engine.models.linear.iterative_fit import SEPARABLE, IterativeFit
from engine.models.linear.losses import LOSSES, Loss
from engine.models.linear.newton import RUNAWAY
from engine.models.linear.newton_terms import minimised
from engine.models.linear.params import LinearParams
from engine.models.linear.predictor import FittedStack
from engine.models.linear.solvers import grouped
from engine.models.linear.terms import DenseTerms, IllConditioned, SparseTerms, Terms

LARGE_WIDTH = 200
HELD_CELLS = 3 * 10**7


def has_shortcut(design: Design, rows: int, is_squared: bool) -> bool:
    """With very many rows, a factor takes one pass through them and is cheap. Other losses would need many factors."""
    if not (design.centred and design.is_standardised and design.width >= LARGE_WIDTH):
        return False
    if design.is_sparse:
        return not is_squared or rows * (len(design.dense_columns) + len(design.categories)) < 2 * design.width**2
    return bool(rows < np.clip(HELD_CELLS / design.width**2, 4, 16) * design.width)


def terms_of(design: Design, data: Data, gaps: Bools) -> Terms:
    require_room(design.width, 0 if design.is_sparse else 2 * data.rows)
    if design.basis == "poly":
        basis = Basis.of_monomials(design, data.X, *stand_ins(design, data.X, [slice(None)], gaps))
    else:
        basis = basis_of(design, data.X, gaps)
    return (SparseTerms if design.is_sparse else DenseTerms)(basis, data)


def points_of(terms: Terms, models: Sequence[LinearParams], loss: Loss | None = None) -> tuple[Floats, float]:
    """A row for each model, of the terms' own degree: its mean prediction, and then its weights.

    For a loss other than the squared error, also the largest change in any last step.
    """
    points, last_move = np.full((len(models), 1 + len(terms.scales)), terms.shift), 0.0
    for l1_ratio, places in grouped(models, lambda model: model.l1_ratio if model.lam else 0).items():
        places.sort(key=lambda place: -models[place].lam)
        lams = np.array([models[place].lam for place in places], dtype=np.float64)
        if loss:
            points[places], moves = zip(*minimised(terms, loss, lams, l1_ratio), strict=True)
            last_move = max(last_move, *moves)
        elif l1_ratio:
            points[places, 1:] = terms.lasso(lams, l1_ratio, terms.target, np.ones(terms.rows), 0 * terms.scales)
        else:
            points[places, 1:] = terms.ridge(lams, terms.target)
    return points, last_move


def loss_of(model: LinearParams, data: Data) -> Loss | None:
    """None for the squared error."""
    return None if (objective := model.objective(data)) == "squared" else LOSSES[objective](data.y)


def solved_by_shortcut(
    design: Design, models: Sequence[LinearParams], data: Data, gaps: Bools, loss: Loss | None = None
) -> FittedStack | None:
    """None where there is none."""
    if not has_shortcut(design, data.rows, loss is None) or any(model.solver != "direct" for model in models):
        return None
    basis_coef = np.zeros((len(models), design.width))
    with suppress(IllConditioned):
        whole = terms_of(design, data, gaps)
        # The highest degree is the likeliest to fail, so it goes first.
        for degree, places in sorted(grouped(models, lambda model: model.degree).items(), reverse=True):
            if not degree:
                basis_coef[places, 0] = whole.shift
                continue
            alike = [models[place] for place in places]
            terms = whole if degree == design.degree else terms_of(replace(design, degree=degree), data, gaps)
            basis_coef[places, : terms.basis.design.width] = terms.basis_coef(points_of(terms, alike, loss)[0])
        return FittedStack(whole.basis, basis_coef[None])
    return None


class ShortcutFit(WeightedFit):
    """It makes the factor only if it is asked for what needs one."""

    def __init__(self, model: LinearParams, design: Design, data: Data) -> None:
        terms = terms_of(design, data, np.ones(len(data.features), dtype=np.bool_))
        points, last_move = points_of(terms, [model], loss_of(model, data))
        super().__init__(model, FittedStack(terms.basis, terms.basis_coef(points)[None]), data.rows)
        self.is_logistic = model.objective(data) == "log"
        self._is_separable = self.is_logistic and not model.lam and last_move > RUNAWAY
        self._all_weights, self._left_out = points[0, 1:], terms.scales == 0
        is_short = np.count_nonzero(terms.scales) >= data.rows
        self._loose = ~self._left_out if model.lam or is_short else terms.loose()
        self._is_redundant = bool(self._loose.any())
        X, y = (data.X, data.y) if self._is_redundant else (data.X.copy(), data.y.copy())
        self._data = Data.encoded(X, y, data.features, classes=data.classes)

    @cached_property
    def _coefficients(self) -> Floats:  # type: ignore[override]
        basis_coef = self.solved.basis_coef[0, 0]
        return in_units(self.solved.basis, basis_coef, np.zeros_like(basis_coef))

    @cached_property
    def _factored(self) -> LinearFit:
        model, data = self.model, self._data
        if model.objective(data) == "squared":
            return LinearFit(model, model.system(data), weights=self._all_weights)
        return IterativeFit(model, data, (self._all_weights, self.solved.predictions(data.X, np.arange(data.rows))[0]))

    def _notes(self) -> Iterator[Note]:
        yield from super()._notes()
        if self._is_separable:
            yield SEPARABLE

    @property
    def std_errors(self) -> dict[str, float] | None:
        return None if self._is_redundant or self._is_separable else self._factored.std_errors

    @property
    def degrees_of_freedom(self) -> float:
        return self._factored.degrees_of_freedom
