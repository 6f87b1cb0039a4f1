"""The pages' examples run, and the reference leaves nothing out."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tui.cli.group import COMMANDS, Command

DOCS = Path(__file__).resolve().parents[3] / "docs"
REFERENCE = (DOCS / "commands.md").read_text(encoding="utf-8")


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


def test_the_guide_leads_to_its_predictions(regtui):
    script = blocks((DOCS / "guide.md").read_text(encoding="utf-8"), "sh")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ending = subprocess.run(["sh", "-ec", script], env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert ending.returncode == 0, ending.stderr
    rows = list(csv.DictReader(Path("predictions.csv").read_text().splitlines()))
    assert [float(row["prediction"]) for row in rows] == pytest.approx([1520, 2500], abs=30)
    assert all(float(row["low"]) < truth < float(row["high"]) for row, truth in zip(rows, (1520, 2500), strict=True))
    assert "<svg" in Path("flats.html").read_text("utf-8")
    assert regtui.json("curve flats.csv --over degree --values 0:5")["best_1se"] == 2


def test_the_python_example_runs(regtui, capsys):
    exec(blocks(REFERENCE, "python"), {})
    assert 50 < float(capsys.readouterr().out.splitlines()[-1].strip("[]")) < 300


def test_every_flag_is_described():
    spellings = {spelling for command in map(Command, COMMANDS) for spelling in command.spellings}
    assert spellings - {"-o"} | {"--help", "--version"} == set(re.findall(r"--[a-z][a-z-]*", REFERENCE))


@pytest.mark.parametrize(
    "line",
    [
        "fit",
        "figure --zoom 1",
        "curve --over degree",
        "split",
        "tune --rows 12",
        "columns --sample penguins",
        "explain --degree 1",
        "score m flats.csv",
    ],
)
def test_every_json_field_is_described(regtui, flats, line):
    regtui("fit flats.csv --save m")
    table = REFERENCE.partition(f"| `{line.split()[0]}` | Meaning |")[2].partition("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines()[2:])
    assert set(regtui.json(line)) == {*re.findall(r"`(\w+)`", first_cells), "notes"}
