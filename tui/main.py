"""The `regtui` command's entry point: process-wide settings, and exit statuses."""

import gc
import os
import signal
import sys
from pathlib import Path

from tui.leaving import leave

USAGE_STATUS = 2


def main() -> None:
    # The engine spreads work over threads itself. Left alone, BLAS would start one for every CPU of a shared host.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Meant for debugging other programs. The kernels cannot run as plain Python.
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    # Importing makes no garbage, only work for the collector.
    gc.set_threshold(200_000)
    _prepare_streams()
    try:
        status = _run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 0
    except OSError as error:
        status = _refuse(f"{error.strerror or error}.")
    leave(status)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # A stream that was closed, as by `2>&-`, would leave its number to the next file opened.
        if getattr(sys, name) is None:
            nothing = Path(os.devnull).open(mode)  # noqa: SIM115
            setattr(sys, name, nothing)
            setattr(sys, f"__{name}__", nothing)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")


def _run() -> int:
    import click

    from engine.messages import InputError
    from tui.cli.group import build_cli

    try:
        return int(build_cli().main(prog_name="regtui", standalone_mode=False) or 0)
    except click.Abort:
        raise KeyboardInterrupt from None
    except SystemExit as stop:  # Click ends this way after completing a word.
        return int(stop.code or 0)
    except click.ClickException as error:
        return _refuse(f"{error.format_message()} See regtui --help.")
    except (InputError, MemoryError) as error:
        from tui.faults import classified

        return _refuse(str(classified(error)))


def _refuse(message: str) -> int:
    from tui.render.cells.text import printable

    print(f"regtui: {printable(message)}", file=sys.stderr, flush=True)
    return USAGE_STATUS
