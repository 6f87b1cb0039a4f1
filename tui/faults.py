"""Telling bad input from programming faults. Only the first may be passed over."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from engine.messages import InputError

LOG = logging.getLogger("regtui")
NO_MEMORY = "There is not enough memory for this. Use fewer rows, terms or trees."


class Fault(Exception):
    """A programming fault whose traceback has been logged already."""


def classified(error: Exception) -> InputError | Fault:
    """Either kind has a message for users."""
    if isinstance(error, InputError | Fault):
        return error
    if isinstance(error, MemoryError):
        return InputError(NO_MEMORY)
    LOG.error("regtui met a fault of its own. Please report it, with this traceback.", exc_info=error)
    return Fault(f"Unexpected {type(error).__name__}: {error}. Its traceback is printed when you quit.")


@contextmanager
def kept_tracebacks() -> Iterator[dict[str, None]]:
    """Collects each distinct one, while the screen is no place to print them."""
    found: dict[str, None] = {}

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            found[self.format(record)] = None

    LOG.addHandler(keeper := Keeper())
    try:
        yield found
    finally:
        LOG.removeHandler(keeper)
