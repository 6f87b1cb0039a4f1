"""Run the named suites, or all of them, and print a Markdown table for each."""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version

SUITES = (
    "linear",
    "shapes",
    "families",
    "forests",
    "boosting",
    "ensembles",
    "choosing",
    "audit",
    "reading",
    "scale",
    "commands",
    "compiling",
    "keyboard",
    "views",
    "settling",
)


def main(names: list[str]) -> None:
    if set(names) - set(SUITES):
        sys.exit(f"The suites are: {', '.join(SUITES)}.")
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", "textual"))
    print(f"{len(os.sched_getaffinity(0))} CPUs, {platform.machine()}, Python {platform.python_version()}, {packages}")
    for name in names or SUITES:
        print(f"\n| {name} | regtui | Rival | Ratio | Target | Check |\n|---|---|---|---|---|---|")
        for row in import_module(f"benchmarks.{name}").rows():
            target = row.target if row.met else f"{row.target}, **missed**"
            print(f"| {row.work} | {row.ours} | {row.rival} | {row.ratio} | {target} | {row.check} |", flush=True)


main(sys.argv[1:])
