"""Parameters, each declared once as `name: Annotated[type, Param] = default`. Its flag, help and checks follow."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from engine.messages import unknown


@dataclass(frozen=True, eq=False)
class Param:
    """A parameter whose value is text, or is checked by its owner."""

    name: str
    """The flag, without its dashes."""
    help: str
    metavar: str = "NAME"

    def check(self, value: Any) -> Any:
        """The value in its standard form, from a Python value or typed text."""
        return value

    def text(self, value: Any) -> str:
        """The value as it would be typed, exactly."""
        return str(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Switch(Param):
    """A flag with no value. `--no-NAME` sets False; with `both`, it has a `--NAME` and a `--no-NAME`."""

    both: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Param):
    options: Collection[str]

    def check(self, value: Any) -> Any:
        if not isinstance(value, str) or value not in self.options:
            raise unknown(self.name, str(value), self.options)
        return value


@dataclass(frozen=True, eq=False)
class Many(Param):
    """A flag that may be repeated. Its owner splits the texts at commas, since a name may have commas of its own."""

    def check(self, value: Any) -> Any:
        if value is None:
            return None
        return tuple(map(str, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))


@cache
def params_of(owner: type) -> dict[str, Param]:
    """A dataclass's declared parameters, by field name."""
    return {field.name: param for field in fields(owner) for param in getattr(field.type, "__metadata__", ())}


def check_params(instance: Any) -> None:
    """Put a frozen dataclass's parameters into their standard forms."""
    owner: type = type(instance)
    for keyword, param in params_of(owner).items():
        object.__setattr__(instance, keyword, param.check(getattr(instance, keyword)))
