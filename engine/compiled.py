"""Kernels compiled by numba. Importing this module is slow, so it is imported only where a kernel is about to run.

No other module imports numba: threads that enter it by different submodules at once can deadlock.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, codegen, compiler, event, registry
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, models, register_model

from engine import work
from engine.messages import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
LONGEST_WAIT = 20.0
"""In seconds. The other process may have been suspended."""
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
leading_zeros, trailing_zeros = numbers.leading_zeros, numbers.trailing_zeros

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


class _LinkOnly(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever part of a caller's. numba would optimise and assemble it again at every level of calls."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _SubroutineCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Subroutine(registry.CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A constant as an argument would have it compiled again, for that value."""
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)

    def __call__(self, *_: Any) -> NoReturn:
        raise TypeError("Only a kernel can call a subroutine.")


@contextmanager
def _taking_turns(lock: str) -> Iterator[None]:
    """Wait a while for another process that is compiling the same kernel, as the dashboard's own may be."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):  # Without a lock, both compile it.
            import fcntl

            file, deadline = stack.enter_context(Path(lock).open("a")), time.monotonic() + LONGEST_WAIT
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                work.compiling.add(file)
                stack.callback(work.compiling.discard, file)
                work.report_waiting()
                time.sleep(0.05)
        yield


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, without the GIL, and keep the machine code on disk where there is room for it."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, **_OPTIONS | options)(function)
        # Where neither the installation nor the home folder is writable, it is compiled on every run.
        with suppress(RuntimeError):
            compiled.enable_caching()
            (cache := compiled._cache._cache_file).__class__ = _CacheFile
            compiled.compile = _taking_turns(f"{cache._index_path}.lock")(compiled.compile)
        return cast(Function, compiled)

    return decorate


def subroutine(**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call."""
    own = _OPTIONS | options | {"nopython": True, "no_cpython_wrapper": True}
    return lambda function: _Subroutine(function, {}, own, _SubroutineCompiler)


# For kernels that allocate nothing. They do without reference counts, which can cost more than their work.
entry_point = kernel(_nrt=False)
helper = subroutine(_nrt=False, forceinline=True)
# These may also add up in any order, which lets sums vectorise.
summing_entry_point = kernel(_nrt=False, fastmath={"reassoc", "contract"})
summing_helper = subroutine(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})


@intrinsic  # type: ignore[untyped-decorator]
def compare_and_swap(_: Any, words: Any, expected: Any, new: Any) -> Any:
    """In a kernel: atomically, make `words[0]` `new` if it is `expected`. Returns what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.extract_value(builder.cmpxchg(first, *arguments[1:], "seq_cst"), 0)

    return numba.int64(words, numba.int64, numba.int64), emit


class _Lanes(numba.types.Type):  # type: ignore[misc]
    """Sixteen running sums that stay in vector registers. numba has no way to ask for that."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), 16))


@intrinsic  # type: ignore[untyped-decorator]
def zero_lanes(_: Any, array: Any) -> Any:
    """In a kernel: sixteen zeros of the array's type."""
    lanes = _Lanes(array.dtype)
    return lanes(array), lambda context, *_: context.get_constant_null(lanes)


@intrinsic  # type: ignore[untyped-decorator]
def add_to_lanes(_: Any, lanes: Any, bits: Any, amount: Any) -> Any:
    """In a kernel: the lanes, with `amount` added to those whose bits are set."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums, chosen, step = arguments
        first = builder.insert_element(sums, step, ir.IntType(32)(0))
        steps = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 16)(None))
        added = (builder.fadd if lanes.dtype == numba.float64 else builder.add)(sums, steps)
        return builder.select(builder.bitcast(chosen, ir.VectorType(ir.IntType(1), 16)), added, sums)

    return lanes(lanes, numba.uint16, lanes.dtype), emit


@intrinsic  # type: ignore[untyped-decorator]
def store_lanes(_: Any, lanes: Any, array: Any) -> Any:
    """In a kernel: write the lanes to the start of a contiguous array."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[1]).data
        builder.store(arguments[0], builder.bitcast(first, arguments[0].type.as_pointer()), align=8)

    return numba.void(lanes, array), emit


@kernel()
def wake() -> int:
    """numba sets itself up on the first call of any kernel. Calling this one gets that over with."""
    return 0
