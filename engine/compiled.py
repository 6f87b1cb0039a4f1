"""Kernels compiled by numba. Importing this module is slow, so it is imported only where a kernel is about to run."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and keep the machine code on disk where there is room for it."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        try:  # noqa: SIM105
            compiled.enable_caching()
        except RuntimeError:
            pass  # Neither the installation nor the home folder is writable: compile on every run.
        return cast(Function, compiled)

    return decorate


@kernel()
def wake() -> int:
    """numba sets itself up on the first call of any kernel. Calling this one gets that over with."""
    return 0
