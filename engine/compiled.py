"""Kernels compiled by numba. Importing this module is slow, so it is imported only where a kernel is about to run."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from engine import work

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, news: Any) -> None:
        work.compiling.add(news.data["dispatcher"])
        work.report_waiting()

    def on_end(self, news: Any) -> None:
        work.compiling.discard(news.data["dispatcher"])


event.register("numba:compile", _Announcer())


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and keep the machine code on disk where there is room for it."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Where neither the installation nor the home folder is writable, it is compiled on every run.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return cast(Function, compiled)

    return decorate


# For kernels that allocate nothing. They do without reference counts, which can cost more than their work.
entry_point = kernel(_nrt=False)
helper = kernel(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@kernel()
def wake() -> int:
    """numba sets itself up on the first call of any kernel. Calling this one gets that over with."""
    return 0
