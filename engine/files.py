"""Writing files without putting anything at risk, and checking what is read back."""

import math
import os
import secrets
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, BinaryIO, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, LongArray
from engine.messages import InputError

Scalar = TypeVar("Scalar", bound=np.generic)
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any long work, what `write_atomically` would refuse."""
    with _explained(path), _beside(_destination(path, inputs)):
        pass


def write_atomically(path: str | Path, write: Callable[[BinaryIO], None], inputs: Iterable[str | Path] = ()) -> None:
    """Whatever goes wrong, the file is either as it was or wholly new. It is never one of `inputs`."""
    with _explained(path):
        target = _destination(path, inputs)
        with _beside(target) as (temporary, file):
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            write(file)
            file.flush()
            os.fsync(file.fileno())
            file.close()
            temporary.replace(target)


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _destination(path: str | Path, inputs: Iterable[str | Path]) -> Path:
    """The file that a path leads to, through any links."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a file name.")
    target = Path(os.path.realpath(path))
    if target.is_dir() or str(path).endswith(os.sep):
        raise InputError(f"{path} is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if os.path.lexists(target):
        if not stat.S_ISREG(target.stat().st_mode):
            raise InputError(f"{path} is not an ordinary file. Choose another name.")
        if any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and will not be replaced. Choose another name.")
        if not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
    return target


@contextmanager
def _beside(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """A new file that is gone afterwards. Unlike `tempfile`'s, it has the permissions that the umask allows."""
    temporary = target.with_name(f".regtui-{secrets.token_hex(8)}.tmp")
    with _discarding_at_signals():
        try:
            _unfinished.add(temporary)
            with temporary.open("xb") as file:
                yield temporary, file
        finally:
            _discard(temporary)


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _unfinished.discard(temporary)


def discard_unfinished() -> None:
    """For a process that is about to end without waiting for the threads that are writing."""
    for temporary in _unfinished.copy():
        _discard(temporary)


@contextmanager
def _discarding_at_signals() -> Iterator[None]:
    """A signal that would end the process at once still does. Any handler of the program's own is left alone."""

    def end(number: int, _: object) -> None:
        discard_unfinished()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    can_handle = threading.current_thread() is threading.main_thread()
    fatal = [number for number in _ENDING_SIGNALS if can_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def stored_array(value: Any, dtype: type[Scalar], *shape: int | np.integer | None) -> NDArray[Scalar]:
    """An array from a model file, which must be finite and of this type. Each length of `shape` may be None."""
    if isinstance(value, LongArray):
        value = value.whole()
    if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != len(shape):
        raise ValueError("an array is of the wrong type")
    if any(wanted is not None and wanted != found for wanted, found in zip(shape, value.shape, strict=True)):
        raise ValueError("an array is of the wrong size")
    if not np.isfinite(value).all():
        raise ValueError("an array holds values that are not finite")
    return value


def stored_texts(values: Any) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError("a name is not text")
    return tuple(values)


def stored_record(kind: Any, value: Any) -> Any:
    """A dataclass from a model file, or one of its fields, checked against its annotation."""
    if get_origin(kind) in (UnionType, Union):
        return None if value is None else stored_record(get_args(kind)[0], value)
    if kind == Floats:
        return stored_array(value, np.float64, None)
    if get_origin(kind) is tuple and isinstance(value, list | tuple):
        return tuple(stored_record(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: stored_record(own, value[name]) for name, own in get_type_hints(kind).items()})
    if kind is float and isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    if kind is float or type(value) is not kind:
        raise ValueError("a value is of the wrong type")
    return value
