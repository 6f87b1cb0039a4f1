"""Compiling every kernel ahead of need, in a process of its own, so that the dashboard finds them in numba's cache."""

import gc
import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import engine
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.models.base import Model
from engine.models.linear.lasso import LARGE
from engine.models.registry import FAMILIES

_PROGRAM = "import sys; from tui.compute.compiling import serve; serve(sys.argv[1])"


def compile_ahead() -> None:
    """Returns when that is done, which is at once if it has been done before. Call it on a thread."""
    if (marker := _marker()) is None or marker.exists():
        return
    # -P keeps the user's own files in this folder from being imported.
    command, nowhere = [sys.executable, "-P", "-c", _PROGRAM, str(marker)], subprocess.DEVNULL
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with (
        suppress(OSError),
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env=variables, start_new_session=True
        ) as process,
    ):
        process.wait()


def serve(marker: str) -> None:
    """The other process. Its input closes when the dashboard ends, even if that was killed."""

    def end_with_input() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=end_with_input, daemon=True).start()
    gc.set_threshold(200_000)
    run_every_kernel()
    Path(marker).touch()
    os._exit(0)


def run_every_kernel() -> None:
    for model, data in _fits():
        model.fit(data).predict(data.X[:50])


def _fits() -> Iterator[tuple[Model, Data]]:
    """Those that a first key is likeliest to ask for come first. Then come the shapes with methods of their own."""
    small, lasso = engine.problem("friedman", rows=40), engine.Linear(lam=0.1, penalty="l1")
    yield from ((model, small) for model in (engine.Forest(3), lasso, engine.Neighbors()))
    yield engine.Neighbors(), engine.problem("friedman", rows=400)
    yield from ((family(), small) for family in FAMILIES.values())
    yield engine.Linear(lam=0.1, penalty="l1", solver="descent"), small
    rng = np.random.default_rng(0)
    city = Feature("city", "category", tuple(map(str, range(300))))
    levels = Data.encoded(
        np.column_stack([rng.random(900), np.arange(900) % 300]), rng.random(900), (Feature("x"), city)
    )
    yield from ((model, levels) for model in (engine.Linear(lam=0.1), lasso))
    yield lasso, Data(rng.random((LARGE, LARGE + 1)), rng.random(LARGE) / 100)
    yield engine.Boost(trees=1), Data(rng.random((20_000, 30)), rng.random(20_000))


def _marker() -> Path | None:
    """A file in numba's cache, named for these kernels and this numba. None if there is nowhere to keep a cache."""
    package, numba = Path(engine.__file__).parent, find_spec("numba")
    sources = [*sorted(package.rglob("*kernel*.py")), Path(numba.origin if numba and numba.origin else __file__)]
    stamps = [sys.version, *((str(source), source.stat().st_mtime_ns) for source in sources)]
    name = f"regtui-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}.nbi"
    personal = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111  (it never raises)
    given = [Path(chosen)] if (chosen := os.environ.get("NUMBA_CACHE_DIR")) else []
    for folder in (*given, package / "__pycache__", Path(personal, "numba")):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder.absolute() / name
    return None
