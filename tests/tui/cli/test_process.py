"""What only a real process shows: exit statuses, signals, pipes, imports and memory."""

import gzip
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from tui.cli.group import build_cli

# The entry point skips exit handlers, so imports are reported as they happen.
REPORT_IMPORTS = "sys.addaudithook(lambda event, args: event == 'import' and print(args[0], file=sys.stderr))"
MEMORY_CAP = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))"
ANNOUNCE_WORK = """
import signal
from engine import work
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits an ignored SIGINT.
def announce(*arguments, original=work.parallel_map):
    print(flush=True)
    work.parallel_map = original
    return original(*arguments)
work.parallel_map = announce
"""


def test_version(regtui):
    assert regtui.finish("--version") == (0, f"regtui {version('regtui')}\n", "")


def test_bad_usage_is_one_line_and_status_2(regtui):
    status, out, err = regtui.finish("fit --degre 3")
    assert (status, out, err) == (2, "", "regtui: There is no flag '--degre'. Did you mean '--degree'?\n")


@pytest.mark.parametrize("line", ["fit --degree 3", "curve --over lambda", "split --lambda 1", "fit flats.csv"])
def test_ridge_and_least_squares_import_little(regtui, flats, line):
    status, _, err = regtui.finish(line, REPORT_IMPORTS)
    heavy = {"textual", "numba", "pandas", "sklearn"} & set(err.splitlines())
    assert (status, heavy) == (0, {"pandas"} if flats in line else set())


@pytest.mark.parametrize("line", ["fit", "fit --json", "--help"])
def test_a_closed_pipe_ends_quietly(regtui, line):
    reading, writing = os.pipe()
    os.close(reading)
    status, _, err = regtui.finish(line, stdout=writing)
    os.close(writing)
    assert (status, err) == (0, "")


@pytest.mark.parametrize("command", ["fit --trees 5000", "tune"])
def test_an_interrupt_gives_130_and_spares_the_old_model(regtui, command):
    Path("old.regtui").write_text("old")
    with regtui.start(f"{command} --problem friedman --rows 30000 --save old.regtui", ANNOUNCE_WORK) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1].strip(), process.returncode) == ("", 130)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.regtui", "old")]


def test_a_full_disk_spares_the_old_model(regtui):
    Path("old.regtui").write_text("old")
    full = "import resource; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    status, _, err = regtui.finish("fit --save old.regtui", full)
    assert status == 2 and "Cannot write old.regtui" in err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.regtui", "old")]


def test_redirected_files_are_not_written_over(regtui, flats):
    regtui("fit", flats, "--save", "model")
    before = Path(flats).read_bytes()
    with Path(flats).open("rb") as reading, Path(flats).open("ab") as appending:
        assert "is an input" in regtui.finish(f"fit - --save {flats}", stdin=reading)[2]
        assert "both an input" in regtui.finish(f"predict model {flats}", stdout=appending)[2]
    assert Path(flats).read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_limits_are_refused_before_allocating(regtui):
    Path("wide.csv").write_text("\n".join(",".join([cell] * 5001) for cell in "a12"))
    Path("long.csv").write_text("x,y\n" + "1,2\n" * 20_000_100)
    Path("bomb.gz").write_bytes(gzip.compress((b"1," + b"2" * 1021 + b"\n") * (16 << 10)) * 400)
    limits = {
        "fit --degree 1000000": "50",
        "fit --problem sparse --degree 20": "5,000",
        "fit --trees 1e9": "10,000",
        "split --repeats 1e9": "100,000",
        "curve --over rows --values 1:20000000": "1,000",
        "fit --rows 1e10": "20,000,000",
        "fit --problem sparse --rows 20000000 --degree 9": "5,000",
        "fit wide.csv": "5,000",
        "fit long.csv": "20,000,000",
        "fit bomb.gz": "4,000,000,000",
    }
    with ThreadPoolExecutor(2) as pool:
        endings = pool.map(lambda line: regtui.finish(line, MEMORY_CAP), limits)
    for (line, limit), (status, _, err) in zip(limits.items(), endings, strict=True):
        assert status == 2 and "limit" in err and limit in err and len(err.splitlines()) == 1, (line, err)


@pytest.mark.parametrize(
    ("typed", "start", "expected"),
    [
        ("", "cu", ["curve"]),
        ("", "--les", ["--lesson"]),
        ("fit", "--deg", ["--degree"]),
        ("curve --degree nonsense --over", "la", ["lambda"]),
        ("fit --problem", "two", ["two-points", "two-class"]),
        ("--lesson", "rid", ["ridge"]),
        ("fit --penalty", "l", ["l2", "l1"]),
    ],
)
def test_completion(typed, start, expected):
    found = ShellComplete(build_cli(), {}, "regtui", "").get_completions(typed.split(), start)
    assert [item.value for item in found] == expected


def test_a_first_word_that_is_no_command_completes_as_a_file():
    assert [item.type for item in ShellComplete(build_cli(), {}, "regtui", "").get_completions([], "data/")] == ["file"]


def test_the_completion_script_is_valid_bash(regtui):
    status, script, _ = regtui.finish("", env={**os.environ, "_REGTUI_COMPLETE": "bash_source"})
    loaded = subprocess.run(["bash", "-c", f"{script}\ncomplete -p regtui"], capture_output=True, text=True)
    assert status == 0 and "_regtui_completion" in loaded.stdout
