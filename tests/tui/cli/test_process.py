"""What only a real process shows: exit statuses, signals, pipes, imports and memory."""

import gzip
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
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
        "fit --model boost --trees 1e9": "20,000",
        "fit --leaves 1e9": "4,096",
        "fit --basis random --terms 1e9": "5,000",
    }
    with ThreadPoolExecutor(2) as pool:
        endings = pool.map(lambda line: regtui.finish(line, MEMORY_CAP), limits)
    for (line, limit), (status, _, err) in zip(limits.items(), endings, strict=True):
        assert status == 2 and "limit" in err and limit in err and len(err.splitlines()) == 1, (line, err)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("--rows 20000000", "--rows"),
        ("--rows 100000 --trees 1000", "--trees"),
        ("--rows 100000 --neighbors 3 --bag 500", "--bag"),
        ("--rows 20000 --trees 20000 --leaves 4096 --min-leaf 1", "--leaves"),
        ("--rows 50000 --basis random --terms 5000", "--terms"),
        ("--rows 600000 --degree 2 --robust", "--degree"),
    ],
)
def test_a_fit_that_memory_cannot_hold_is_refused_with_a_remedy(regtui, line, remedy):
    status, _, err = regtui.finish(f"fit --problem friedman --jobs 2 {line}", MEMORY_CAP)
    assert status == 2 and "GB of memory, past the limit" in err and remedy in err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_a_table_that_memory_cannot_hold_is_sampled_scored_and_predicted(regtui):
    header, block = ",".join(f"x{n}" for n in range(100)), np.random.default_rng(0).integers(10, size=(500, 100))
    Path("long.csv").write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in block) * 300)
    cap = MEMORY_CAP.replace("600", "330")
    status, _, err = regtui.finish("fit long.csv", cap)
    assert status == 2 and "of memory" in err and "--rows" in err
    assert json.loads(regtui.finish("fit long.csv --rows 300 --features x1 --save m --json", cap)[1])["rows"] == 300
    assert json.loads(regtui.finish("score m long.csv --json", cap)[1])["rows"] == 150_000
    assert regtui.finish("predict m long.csv", cap)[1].count("\n") == 150_001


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
