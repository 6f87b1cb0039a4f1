"""The CPUs and the memory that this process may use. A container or `ulimit` can allow far less than the host has."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from engine.messages import InputError, format_number

ROOT = Path("/")
NEGLIGIBLE_BYTES = 30_000_000
"""Asking the system would cost more than allocating this much."""
FEWER_CELLS = "Use fewer --rows or --features."
_RLIMITS = {"Max address space": "VmSize:", "Max data size": "VmData:"}
_CGROUP_MEMORY = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
"""For versions 2 and 1: the files with the limit and the use, and how the lines of `memory.stat` begin."""


def usable_cpus() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(allowed, _cpu_quota(ROOT)))


def available_memory() -> float:
    """In bytes. Outside Linux it is all the memory that is installed, or infinite if that is not known."""
    host, status, rlimits = (_read(ROOT / "proc" / name) for name in ("meminfo", "self/status", "self/limits"))
    room = [1024 * (_after("MemAvailable:", host) + _after("SwapFree:", host))]
    room += [_after(limit, rlimits) - 1024 * _after(used, status) for limit, used in _RLIMITS.items()]
    for folder in _cgroups(ROOT, "memory"):
        stat = _read(folder / "memory.stat")
        for limit, used, prefix in _CGROUP_MEMORY:
            # Cached files count as used, but give way.
            cached = _after(f"{prefix}active_file", stat) + _after(f"{prefix}inactive_file", stat)
            room.append(_after("", _read(folder / limit)) - _after("", _read(folder / used)) + cached)
    if not host:
        with suppress(AttributeError, ValueError):
            room.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return max(0, min((each for each in room if not math.isnan(each)), default=math.inf))


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse to allocate what is not there. Left to find out, the system would kill the process without a word."""
    if size > NEGLIGIBLE_BYTES and size > (available := available_memory()):
        needed, free = (f"{format_number(each / 1e9, 2)} GB" for each in (size, available))
        raise InputError(f"{what} needs about {needed} of memory, past the limit of the {free} available. {remedy}")


@cache
def _cpu_quota(root: Path) -> float:
    """As set by `docker --cpus`."""
    quotas = [math.inf]
    for folder in _cgroups(root, "cpu"):
        words = " ".join(_read(folder / name) for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")).split()
        if len(words) == 2 and all(map(str.isdecimal, words)):
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """This process's control group and those above it. Inside a container, only the top one may exist."""
    for controllers, path in re.findall(r"^\d+:(.*?):/(.*)$", _read(root / "proc/self/cgroup"), re.M):
        if not controllers or controller in controllers.split(","):
            top = root / "sys/fs/cgroup" / (controller if controllers else "")
            yield from (top / each for each in (Path(path), *Path(path).parents))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _after(label: str, text: str) -> float:
    """The number on the line that begins with this label. NaN if there is none, as for "unlimited"."""
    found = re.search(rf"^{label}[ \t]*(\d+)", text, re.M)
    return int(found[1]) if found else math.nan
