"""Kernels compiled by numba. Importing this module is slow, so it is imported only where a kernel is about to run."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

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


@intrinsic  # type: ignore[untyped-decorator]
def compare_and_swap(_: Any, words: Any, expected: Any, new: Any) -> Any:
    """In a kernel: atomically, make `words[0]` `new` if it is `expected`. Returns what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.extract_value(builder.cmpxchg(first, *arguments[1:], "seq_cst"), 0)

    return numba.int64(words, numba.int64, numba.int64), emit


@kernel()
def wake() -> int:
    """numba sets itself up on the first call of any kernel. Calling this one gets that over with."""
    return 0
