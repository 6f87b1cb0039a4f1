"""Ending the process."""

import os
import sys
from typing import NoReturn


def leave(status: int) -> NoReturn:
    """At once: a normal exit would wait for threads that are deep in a computation which nobody wants any more."""
    # Importing it here would make every quick exit load NumPy.
    if discard_unfinished := getattr(sys.modules.get("engine.files"), "discard_unfinished", None):
        discard_unfinished()
    os._exit(status)
