"""A problem of one's own: its truth, range, noise and design, from flags or from Python."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.data.formula import Formula, parse_formula
from engine.data.problems import NOISE, PROBLEMS, Problem
from engine.messages import InputError, counted, unknown
from engine.params import Choice, Param

Function = str | Callable[..., Any]
"""A formula, or a Python function that takes an array for each input."""


def _formula(text: str, flag: str) -> Formula:
    try:
        return parse_formula(text)
    except InputError as error:
        raise InputError(f"--{flag} must be a number or a formula. {error}") from None


class _Truth(Param):
    def check(self, value: Any) -> str:
        return _formula(re.sub(r"^\s*(y|t|f\(x\))\s*=(?!=)", "", str(value)), self.name).text


class _Noise(Param):
    def check(self, value: Any) -> float | str:
        """A number, or the text of a formula that depends on the inputs."""
        if isinstance(value, str) and value.strip().lower() not in ("nan", "inf", "-inf"):
            try:
                value = float(value)
            except ValueError:
                if (formula := _formula(value, self.name)).width:
                    return formula.text
                value = float(formula(np.empty((1, 0)))[0])
        return float(NOISE.check(value))

    def text(self, value: Any) -> str:
        return value if isinstance(value, str) else NOISE.text(value)


class _Range(Param):
    def check(self, value: Any) -> tuple[float, float]:
        try:
            low, high = (self._end(end) for end in (value.split(":") if isinstance(value, str) else value))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"--range must be two numbers, as in -2:2 or 0:2*pi, not {value!r}.") from None
        size = max(abs(low), abs(high))
        if not (size <= limits.RANGE and high - low > max(size * 1e-9, 1 / limits.RANGE)):
            raise InputError(f"--range must rise, and stay within ±{limits.RANGE:g}, unlike {self.text((low, high))}.")
        return low, high

    @staticmethod
    def _end(end: Any) -> float:
        if not isinstance(end, str):
            return float(end)
        if (formula := parse_formula(end)).width:
            raise ValueError
        return float(formula(np.empty((1, 0)))[0])

    def text(self, value: Any) -> str:
        return ":".join(repr(end).removesuffix(".0") for end in value)


TRUTH = _Truth("truth", "A problem of your own: a formula in x, or in x1, x2...", "FORMULA")
RANGE = _Range("range", "Where a problem's inputs lie. [0:1 for a formula]", "A:B")
NOISE_SD = _Noise("noise", "Standard deviation of a problem's noise: a number, or a formula in x.", "SD")
DESIGN = Choice("design", "Inputs drawn anew, or evenly spaced and the same in each sample", options=("random", "grid"))


@dataclass(frozen=True)
class _PythonFunction:
    function: Callable[..., Any]

    @property
    def text(self) -> str:
        return name if (name := getattr(self.function, "__name__", "")).isidentifier() else "function"

    @property
    def width(self) -> int:
        if isinstance(self.function, np.ufunc):
            return self.function.nin
        try:
            each = inspect.signature(self.function).parameters.values()
        except ValueError:  # Some built-in functions have no signature.
            return 1
        return max(1, sum(one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in each))

    def __call__(self, X: Floats) -> Floats:
        columns = X.T[: self.width].copy()
        with np.errstate(all="ignore"):
            try:
                values = self.function(*columns)
            except (TypeError, ValueError):  # Written for single numbers, as with `math.sin` or `if x > 0`.
                values = [self.function(*row) for row in columns.T]
        if np.size(values) not in (1, len(X)):
            raise InputError(f"{self.text} must give one number a row, but gave {np.size(values):,} for {len(X):,}.")
        return np.full(len(X), np.ravel(values), dtype=np.float64)


@dataclass(frozen=True)
class _Checked:
    """Refuses, wherever it is met, a value that nothing could be fitted to."""

    function: Formula | _PythonFunction
    flag: str
    lowest: float = -NOISE.highest

    def __call__(self, X: Floats) -> Floats:
        values = self.function(X)
        if (is_usable := (self.lowest <= values) & (values <= NOISE.highest)).all():
            return values
        at = int(is_usable.argmin())
        where = ", ".join(f"{x:.6g}" for x in X[at])
        value = "undefined" if np.isnan(values[at]) else f"{values[at]:.3g}"
        rule = f"It must be from {self.lowest:g} to {NOISE.highest:g} over the whole --range."
        raise InputError(f"--{self.flag} {self.function.text} is {value} at x = {where}. {rule}")


def _function(given: Function, flag: Param) -> Formula | _PythonFunction:
    function = _PythonFunction(given) if callable(given) else parse_formula(flag.check(given))
    limits.require(function.width, limits.FORMULA_INPUTS, f"inputs to --{flag.name}")
    return function


def make_problem(
    name: str | None = None,
    truth: Function | None = None,
    span: Any = None,
    noise: float | Function | None = None,
    design: str = "random",
) -> Problem:
    """What is not given is as in the named problem, or else as in the sine."""
    if name is not None and truth is not None:
        raise InputError("Give just one of --problem and --truth.")
    if (problem := PROBLEMS.get("sine" if name is None else str(name))) is None:
        raise unknown("problem", str(name), PROBLEMS)
    if truth is not None:
        function = _function(truth, TRUTH)
        own = _Checked(function, TRUTH.name)
        problem = Problem(function.text, f"y = {function.text}", own, problem.rows, problem.noise, function.width or 1)
    if noise is not None:
        problem = _with_noise(problem, noise, can_widen=truth is not None)
    is_grid = DESIGN.check(design) == "grid"
    if problem.correlation is not None and (is_grid or span is not None):
        flag = "--design grid" if is_grid else "--range"
        raise InputError(f"{flag} does not apply to {problem.name}: its inputs are correlated Gaussians.")
    problem = replace(problem, span=problem.span if span is None else RANGE.check(span), is_grid=is_grid)
    if truth is None and problem.noise_along is None:
        return problem
    # The ends and the middle are where formulas usually fail, and random rows would miss them.
    diagonal = np.tile(np.linspace(*problem.span, 201)[:, None], problem.width)
    for X in (diagonal, probes := problem.probes()):
        problem.truth(X)
        problem.noise_variance(X)
    _refuse_pole(problem)
    typical = float(np.sqrt(problem.noise_variance(probes).mean()))
    return replace(problem, noise=typical) if problem.noise_along else problem


def _refuse_pole(problem: Problem) -> None:
    """No input lands on one, as in tan(x), so this closes in on the largest value to see whether it levels off."""
    (low, high), peaks = problem.span, []
    for _ in range(5):
        x = np.linspace(low, high, 201)
        sizes = np.abs(problem.truth(np.tile(x[:, None], problem.width)))
        low, high = x[np.clip(sizes.argmax() + np.array([-1, 1]), 0, 200)]
        peaks.append(sizes.max())
    if peaks[-1] > min(30 * peaks[-3], 1e6 * peaks[0]) > 0:
        raise InputError(f"--truth {problem.name} grows without bound near x = {low:.6g}. Leave that out of --range.")


def _with_noise(problem: Problem, noise: float | Function, can_widen: bool) -> Problem:
    noise = noise if callable(noise) else NOISE_SD.check(noise)
    if isinstance(noise, float):
        return problem.with_noise(noise)
    function = _function(noise, NOISE_SD)
    if function.width > problem.width and not can_widen:
        raise InputError(f"--noise uses x{function.width}, but {problem.name} has {counted(problem.width, 'input')}.")
    width = max(problem.width, function.width)
    return replace(problem.with_noise(1), noise_along=_Checked(function, NOISE_SD.name, 0), width=width)
