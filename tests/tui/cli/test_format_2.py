"""Model files of format 2, which are never regenerated, must go on giving what they gave when they were saved."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from engine.models.registry import FAMILIES

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests" / "fixtures" / "format-2"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_predictions_intervals_and_cards_are_as_they_were(regtui, name):
    model, rows, expected = FIXTURES / f"{name}.regtui", FIXTURES / "rows.csv", EXPECTED[name]
    written = regtui("predict", model, rows, *(("--interval", 0.8) if "low" in expected else ())).rows
    for column in expected.keys() & {"prediction", "low", "high"}:
        assert [float(row[column]) for row in written] == pytest.approx(expected[column], rel=1e-10)
    assert regtui.json("score", model, rows)["expected_mse"] == expected["expected_mse"]
    assert regtui.json("explain", model)["features"][0]["name"] == expected["driver"]


def described(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("regtui.json").decode()


def test_every_kind_has_a_fixture_and_every_key_is_documented(regtui, flats):
    regtui("fit", flats, "--save", "fresh")
    text = "".join(map(described, [*FIXTURES.glob("*.regtui"), "fresh"]))
    assert set(re.findall(r'"\$kind": "(\w+)"', text)) >= {family.predictor.kind for family in FAMILIES.values()}
    documented = re.findall(
        r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / "model-files.md").read_text()))
    )
    assert set(re.findall(r'"(\w+)": ', text)) - set(documented) == set()
