"""Formulas in x, or in x1, x2... They are data: parsed, checked against a list, and worked out in NumPy floats."""

import ast
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.messages import InputError, counted, quoted, unknown

Term = float | Callable[[Floats], Any]
"""A constant, or a function of the rows."""

CONSTANTS = {"pi": np.pi, "π": np.pi, "e": np.e}
FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    **{name: (1, getattr(np, name)) for name in ("abs", "sign", "floor", "ceil", "round", "sqrt", "exp", "sinc")},
    **{name: (1, getattr(np, name)) for name in ("log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"{arc}{name}": (1, getattr(np, f"arc{name}")) for arc in ("a", "arc") for name in ("sin", "cos", "tan")},
    "ln": (1, np.log),
    "min": (2, np.minimum),
    "max": (2, np.maximum),
    "where": (3, np.where),
}
"""Each with its number of arguments."""
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.Mod: np.mod, ast.FloorDiv: np.floor_divide, ast.USub: np.negative, ast.UAdd: np.positive,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.And: np.logical_and, ast.Or: np.logical_or, ast.Not: np.logical_not,
}  # fmt: skip
_TYPESET = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*", "²": "**2", "³": "**3"})
_NUDGE = 1e-7


@dataclass(frozen=True)
class Formula:
    text: str
    width: int
    """The number of the last input that it uses, or 0 for a constant."""
    _term: Term = field(compare=False, repr=False)

    def __call__(self, X: Floats) -> Floats:
        """Where it is 0/0 but has a limit, as sin(x)/x has at 0, that is its value."""
        values = self._values(X)
        if (gaps := np.isnan(values)).any():
            near, further = (self._values(X[gaps] + step) for step in (_NUDGE, 2 * _NUDGE))
            values[gaps] = np.where(np.isclose(near, further, rtol=1e-4, atol=1e-4), near, np.nan)
        return values

    def _values(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.full(len(X), _value(self._term, X), dtype=np.float64)


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    limits.require(len(text), limits.FORMULA, "characters in a formula")
    text = " ".join(text.split())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.translate(_TYPESET), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None or "#" in text or not text.isprintable():
        raise InputError(f"{quoted(text)} is not a formula. Write one such as 2*x^2 + sin(pi*x), with every *.")
    inputs: set[str] = set()
    term = _compile(tree, inputs, limits.FORMULA_DEPTH)
    if "x" in inputs and len(inputs) > 1:
        raise InputError("Write x for a single input, or x1, x2... for several, but not both.")
    return Formula(text, max((int(name[1:] or 1) for name in inputs), default=0), term)


def _compile(node: ast.expr, inputs: set[str], depth: int) -> Term:
    """Adds the inputs that it meets to `inputs`."""
    if not depth:
        raise InputError(f"The formula is past the limit of {limits.FORMULA_DEPTH} operations inside one another.")
    if isinstance(node, ast.Name):
        return _named(node.id, inputs)
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return _finite(float(str(node.value)), node)  # Through text, a huge integer is infinite and not an error.
    function, arguments = _operation(node)
    terms = [_compile(argument, inputs, depth - 1) for argument in arguments]

    def apply(X: Floats) -> Floats:
        return np.asarray(function(*(_value(term, X) for term in terms)), dtype=np.float64)

    if any(map(callable, terms)):
        return apply
    with np.errstate(all="ignore"):
        return _finite(float(apply(np.empty(0))), node)


def _operation(node: ast.expr) -> tuple[Callable[..., Any], list[ast.expr]]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [operand]
        case ast.BoolOp(op, values):
            return lambda *each: reduce(_OPERATORS[type(op)], each), values
        case ast.Compare(left, ops, others) if all(type(op) in _OPERATORS for op in ops):
            tests = [_OPERATORS[type(op)] for op in ops]
            return lambda *each: reduce(np.logical_and, map(_test, tests, each, each[1:])), [left, *others]
        case ast.IfExp(test, body, otherwise):
            return np.where, [test, body, otherwise]
        case ast.Call(ast.Name(name), arguments, []):
            if name not in FUNCTIONS:
                raise unknown("function", name, FUNCTIONS)
            count, function = FUNCTIONS[name]
            if len(arguments) != count:
                raise InputError(f"{name} takes {counted(count, 'argument')}, not {len(arguments)}.")
            return function, arguments
    raise InputError("A formula may hold only numbers, inputs, arithmetic, comparisons and functions such as sin(x).")


def _test(comparison: Callable[..., Any], left: Any, right: Any) -> Any:
    return comparison(left, right)


def _named(name: str, inputs: set[str]) -> Term:
    if name in CONSTANTS:
        return CONSTANTS[name]
    if not re.fullmatch(r"x([1-9][0-9]?)?", name):
        raise InputError(f"A formula knows x (or x1, x2...), pi and e, but not {quoted(name)}.")
    limits.require(number := int(name[1:] or 1), limits.FORMULA_INPUTS, "inputs to a formula")
    inputs.add(name)
    return lambda X: X[:, number - 1]


def _finite(value: float, node: ast.expr) -> float:
    if not abs(value) <= limits.MAGNITUDE:
        raise InputError(f"{quoted(ast.unparse(node))} is not a number within the limit of {limits.MAGNITUDE:g}.")
    return value


def _value(term: Term, X: Floats) -> Any:
    return term(X) if callable(term) else term
