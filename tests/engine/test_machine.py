"""Sharing a machine: its CPUs, its memory, its BLAS and numba's cache."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from engine import InputError, machine, work

ROOT = Path(__file__).resolve().parents[2]
HOST = {"proc/meminfo": "MemTotal: 9000000 kB\nMemAvailable: 8000000 kB\nSwapFree: 0 kB\n"}


def run(program, **variables):
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{program}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)


@pytest.fixture
def system(tmp_path, monkeypatch):
    def pretend(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        monkeypatch.setattr(machine, "ROOT", tmp_path)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    return pretend


@pytest.mark.parametrize(
    ("group", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/1f", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_threads_follow_a_containers_quota(system, group, files, expected):
    system({"proc/self/cgroup": group + "\n"} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()})
    assert work.jobs() == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8_192_000_000),
        ({"proc/self/limits": "Max data size  3000  unlimited  bytes", "proc/self/status": "VmData:\t 1 kB"}, 1_976),
        ({"proc/self/limits": "Max address space  unlimited  unlimited", "proc/self/status": "VmSize: 1 kB"}, 8.192e9),
        (
            {
                "proc/self/cgroup": "0::/job/step\n",
                "sys/fs/cgroup/job/step/memory.max": "max\n",
                "sys/fs/cgroup/job/memory.max": "1000\n",
                "sys/fs/cgroup/job/memory.current": "900\n",
                "sys/fs/cgroup/job/memory.stat": "anon 400\ninactive_file 300\nactive_file 200\n",
            },
            600,
        ),
        (
            {
                "proc/self/cgroup": "4:memory:/docker/1f\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
                "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
                "sys/fs/cgroup/memory/memory.stat": "active_file 1\ntotal_inactive_file 30\ntotal_active_file 20\n",
            },
            150,
        ),
    ],
)
def test_the_tightest_limit_on_memory_counts(system, files, expected):
    system(HOST | files)
    assert machine.available_memory() == expected


def test_a_refusal_gives_both_sizes_and_the_remedy(system):
    system(HOST)
    machine.require_memory(8e9, "This", "Do less.")
    with pytest.raises(InputError, match=r"This needs about 12 GB of memory.* 8\.2 GB available\. Do less\."):
        machine.require_memory(12e9, "This", "Do less.")


def test_overlapping_sessions_give_the_host_its_blas_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    opened, may_close = threading.Event(), threading.Event()

    def other():
        with work.session():
            opened.set()
            may_close.wait()

    with threadpool_limits(2, "blas"):
        before, second = threads(), threading.Thread(target=other)
        with work.session():
            second.start()
            opened.wait()
        meanwhile = threads()
        may_close.set()
        second.join()
        assert (meanwhile, threads()) == ({1}, before)


def test_first_calls_may_come_from_many_threads_at_once():
    program = """
from concurrent.futures import ThreadPoolExecutor
import engine
sys.setswitchinterval(1e-5)
data = engine.problem("friedman", rows=60)
models = engine.Linear(lam=0.1, penalty="l1"), engine.Forest(3), engine.Neighbors(), engine.Boost(trees=3)
calls = [lambda model=model: engine.evaluate(model, data).cv_mse for model in models]
calls.append(lambda: engine.evaluate(engine.Linear(), engine.sample("penguins")).cv_mse)
assert list(ThreadPoolExecutor(5).map(lambda call: call(), calls)) == [call() for call in calls]
"""
    assert run(program).stderr == ""


@pytest.fixture
def kernel(tmp_path):
    """Runs a kernel that returns this number, in a new process. Gives its answer and how often it was compiled."""

    def call(number, prelude=""):
        source = tmp_path / "own.py"
        text = f"from engine.compiled import entry_point\n@entry_point\ndef answer():\n    return {number}\n"
        if not source.exists() or source.read_text() != text:
            source.write_text(text)
        program = f"sys.path.append({str(tmp_path)!r}); sys.dont_write_bytecode = True\nfrom own import answer\n"
        done = run(
            f"{program}{prelude}\nprint(answer(), sum(answer.stats.cache_misses.values()))",
            NUMBA_CACHE_DIR=str(tmp_path / "cache"),
        )
        assert done.stderr == ""
        return tuple(map(int, done.stdout.split()))

    return call


def test_a_full_or_damaged_cache_costs_only_a_compilation(kernel, tmp_path):
    assert kernel(1) == (1, 1)
    # There is room for the new index, which then names the old code.
    assert kernel(22, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))") == (22, 1)
    assert kernel(22) == (22, 1)
    assert kernel(22) == (22, 0)
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"cut")
    assert kernel(22) == (22, 1)


def test_without_the_jit_the_library_says_why_and_the_command_still_works():
    program = """
import engine
try:
    engine.Tree().fit([1, 2], [1, 2])
except engine.InputError as error:
    print(error)
"""
    assert "NUMBA_DISABLE_JIT" in run(program, NUMBA_DISABLE_JIT="1").stdout
    done = run("sys.argv[1:] = ['fit', '--trees', '2']; from tui.main import main; main()", NUMBA_DISABLE_JIT="1")
    assert done.returncode == 0 and "forest" in done.stdout


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("write_atomically(path, lambda file: signal.raise_signal(signal.SIGTERM))", -signal.SIGTERM),
        ("write_atomically(path, lambda file: signal.raise_signal(signal.SIGHUP))", -signal.SIGHUP),
        ("threading.Thread(target=write_atomically, args=(path, lambda file: leave(3))).start()", 3),
    ],
)
def test_a_process_that_ends_while_writing_leaves_only_the_old_file(tmp_path, ending, status):
    (path := tmp_path / "model").write_text("old")
    program = f"""
import signal, threading
from engine.files import write_atomically
from tui.leaving import leave
signal.signal(signal.SIGHUP, signal.SIG_DFL)
path = {str(path)!r}
{ending}
"""
    assert run(program).returncode == status
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]
