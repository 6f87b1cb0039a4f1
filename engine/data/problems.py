"""Made-up problems, whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from engine import limits
from engine.arrays import Floats
from engine.messages import InputError
from engine.params import SIZES, Knob

ROWS = Knob(
    "rows", "Rows drawn from a problem, or sampled from a table.", "N", label="rows", lowest=1, highest=limits.ROWS,
    ladder=(2, 3, 5, 8, *SIZES[:19]), further=(30_000, 100_000), log=True,
)  # fmt: skip
NOISE = Knob(
    "noise", "Standard deviation of a problem's noise.", "SD", label="noise", lowest=0, highest=1e50,
    ladder=(0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0), whole=False,
)  # fmt: skip
DATA_KNOBS = (ROWS, NOISE)


@dataclass(frozen=True)
class Problem:
    name: str
    summary: str
    truth: Callable[[Floats], Floats]
    """The mean target for each row of X."""
    rows: int
    noise: float | None
    """The SD of Gaussian noise; None when the target is 0 or 1, and `truth` is its probability."""
    width: int = 1
    span: tuple[float, float] = (0.0, 1.0)
    correlation: float | None = None
    """When given, features are Gaussian and neighbouring ones correlate this much. Otherwise they are uniform."""
    noise_along: Callable[[Floats], Floats] | None = None
    """The noise's SD for each row of X, where it varies. `noise` is then its root mean square."""
    is_grid: bool = False
    """Whether the inputs are evenly spaced and the same in every sample, so that only the noise is drawn again."""

    @property
    def has_noise_knob(self) -> bool:
        return self.noise is not None and self.noise_along is None

    def inputs(self, rng: Generator, rows: int) -> Floats:
        if self.is_grid:
            return self._grid(rows)
        if self.correlation is None:
            return rng.uniform(*self.span, size=(rows, self.width))
        X = rng.standard_normal((rows, self.width))
        for column in range(1, self.width):
            X[:, column] = self.correlation * X[:, column - 1] + np.sqrt(1 - self.correlation**2) * X[:, column]
        return X

    def targets(self, rng: Generator, X: Floats, *copies: int) -> Floats:
        if self.noise is None:
            return (rng.random((*copies, len(X))) < self.truth(X)).astype(np.float64)
        sd = self.noise_along(X) if self.noise_along else self.noise
        return self.truth(X) + sd * rng.standard_normal((*copies, len(X)))

    def spread_inputs(self, rng: Generator, count: int, rows: int) -> Floats:
        """For that many small sets. Each is uniformly random, but together they cover the possible sets evenly."""
        steps = np.round(count * _strides(count, rows * self.width))
        unit = (rng.permutation(count)[:, None] * steps / count + rng.random(len(steps))) % 1
        # Folding the cube makes any smooth function of a set periodic, and a lattice averages those almost exactly.
        return self._stretched(np.abs(2 * unit - 1).reshape(-1, self.width))

    def probes(self) -> Floats:
        """Inputs over which a plain mean stands for the mean over the input distribution."""
        if self.correlation is not None:
            return self.inputs(np.random.default_rng(5), 2000)
        return self._stretched(_even_points(200 if self.width == 1 else 1000, self.width))

    def noise_variance(self, X: Floats) -> Floats:
        if self.noise is None:
            return self.truth(X) * (1 - self.truth(X))
        return self.noise_along(X) ** 2 if self.noise_along else np.full(len(X), self.noise**2)

    def _grid(self, rows: int) -> Floats:
        """From end to end along each input. Rows that cannot fill such a grid go on a lattice."""
        side = round(rows ** (1 / self.width))
        if side < 2 or side**self.width != rows:
            return self._stretched(_even_points(rows, self.width))
        return np.linspace(*self.span, side)[np.indices((side,) * self.width).reshape(self.width, -1).T]

    def _stretched(self, unit: Floats) -> Floats:
        return self.span[0] + (self.span[1] - self.span[0]) * unit

    def with_noise(self, noise: float) -> "Problem":
        if self.noise is None:
            raise InputError(f"--noise does not apply to {self.name}: its labels are drawn from a known probability.")
        return replace(self, noise=NOISE.check(noise))


def _even_points(count: int, width: int) -> Floats:
    """A lattice with irrational strides, which fills the unit cube more evenly than random points do."""
    return np.asarray((np.arange(count)[:, None] + 0.5) * _strides(count, width) % 1)


def _strides(count: int, width: int) -> Floats:
    primes = 2, 3, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67
    return np.array([1 / count, (1 + 5**0.5) / 2, *np.sqrt(primes)][:width])


def _sine(X: Floats) -> Floats:
    return np.sin(2 * np.pi * X[:, 0])


def _half_sine(X: Floats) -> Floats:
    return np.sin(np.pi * X[:, 0])


def _runge(X: Floats) -> Floats:
    return 1 / (1 + 25 * X[:, 0] ** 2)


def _step(X: Floats) -> Floats:
    return np.array([0.0, 1.0, -0.6, 0.5])[np.searchsorted([0.25, 0.5, 0.8], X[:, 0])]


def _sparse(X: Floats) -> Floats:
    return np.asarray(X[:, [0, 4, 9, 14]] @ np.array([3, -2, 1.5, 1]))


def _overlap(X: Floats) -> Floats:
    return np.asarray(X.mean(axis=1))


def _friedman(X: Floats) -> Floats:
    a, b, c, d, e = X.T[:5]
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def _two_class(X: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-6 * (X[:, 1] - 0.55 * np.sin(np.pi * X[:, 0])))))


PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem("sine", "one period of a sine", _sine, 30, 0.3),
        Problem("two-points", "a sine seen at two points only", _half_sine, 2, 0.0, span=(-1, 1)),
        Problem("runge", "a sharp peak that makes polynomials ring", _runge, 50, 0.05, span=(-1, 1)),
        Problem("step", "flat steps, which suit trees", _step, 100, 0.15),
        Problem("sparse", "20 correlated features, of which 4 matter", _sparse, 50, 1.5, 20, (-3, 3), 0.6),
        Problem("overlap", "12 correlated features that all matter alike", _overlap, 60, 0.5, 12, (-3, 3), 0.8),
        Problem("friedman", "10 features, 5 used, with an interaction", _friedman, 200, 1.0, 10),
        Problem("two-class", "0 or 1, with a wavy boundary", _two_class, 200, None, 2, (-1, 1)),
    )
}
