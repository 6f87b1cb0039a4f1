"""Kernels compiled by numba. Importing this module is slow, so it is imported only where a kernel is about to run.

No other module imports numba: threads that enter it by different submodules at once can deadlock.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from engine import work
from engine.messages import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
trailing_zeros = numbers.trailing_zeros

if numba.config.DISABLE_JIT:
    raise InputError("This model runs only as compiled code, and NUMBA_DISABLE_JIT forbids that. Unset it.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, news: Any) -> None:
        work.compiling.add(news.data["dispatcher"])
        work.report_waiting()

    def on_end(self, news: Any) -> None:
        work.compiling.discard(news.data["dispatcher"])


event.register("numba:compile", _Announcer())


class _CacheFile(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A cache that is full or damaged costs only a compilation.

    numba writes its index before the code, and reuses the names of files. After a failed write, or when two processes
    write at once, the index can point to other code. So each file says what it was compiled for.
    """

    def save(self, key: Any, code: Any) -> None:
        with suppress(OSError):
            super().save(key, (self._label(key), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Unpickling fails in many ways.
            label, code = super().load(key)
            return code if label == self._label(key) else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _label(self, key: Any) -> Any:
        return self._version, self._source_stamp, key


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and keep the machine code on disk where there is room for it."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Where neither the installation nor the home folder is writable, it is compiled on every run.
        with suppress(RuntimeError):
            compiled.enable_caching()
            compiled._cache._cache_file.__class__ = _CacheFile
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
