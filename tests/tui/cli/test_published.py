"""Certified and published results, through the commands."""

import json

import pytest

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{number}" for number in range(1, 6))]


@pytest.fixture
def tables(shared):
    return shared / "reference" / "tables"


@pytest.fixture
def published(shared):
    return json.loads((shared / "reference" / "published.json").read_text())


def weights(found):
    return [found["intercept"], *found["coefficients"].values()]


@pytest.mark.parametrize("name", NIST)
def test_nist_to_eleven_digits(regtui, shared, name):
    folder = shared / "reference" / "nist"
    case = json.loads((folder / "certified.json").read_text())[name]
    flags = f"--target {case['target']} --degree {case['degree']} {'' if case['intercept'] else '--no-intercept'}"
    found = weights(regtui.json(f"fit {flags}", folder / case["file"]))
    certified = [float(value) for value in case["coefficients"]]
    assert found[0 if case["intercept"] else 1 :] == pytest.approx(certified, rel=1e-11, abs=0)


@pytest.mark.parametrize("degree", ["0", "1", "3", "9"])
def test_bishops_weights(regtui, tables, published, degree):
    found = regtui.json("fit", tables / "curvefitting.csv", "--degree", degree)
    assert weights(found) == pytest.approx(published["bishop_table_1_1"][degree], rel=1e-4, abs=0.006)


@pytest.mark.parametrize("name", ["Auto.csv", "Auto_raw.csv", "Auto.data"])
def test_autos_leave_one_out_errors(regtui, tables, published, name):
    flags = "--target mpg --features horsepower --missing drop --cv loo --over degree --values 1:10"
    found = regtui.json(f"curve {flags}", tables / name)
    assert found["cv_mse"] == pytest.approx(published["auto_leave_one_out"]["cv_mse"], abs=1e-5)


def test_autos_standard_errors(regtui, tables, published):
    found = regtui.json("fit --target mpg --features horsepower --degree 2", tables / "Auto.csv")
    assert list(found["std_errors"].values()) == pytest.approx(published["auto_quadratic"]["std_errors"], abs=5e-5)


@pytest.mark.parametrize("name", ["Hitters.csv", "Hitters_R_export.csv"])
def test_hitters_weights(regtui, tables, published, name):
    found = regtui.json("fit --target Salary", tables / name)
    assert found["rows"] == 263
    assert weights(found) == pytest.approx(published["hitters_least_squares"]["weights"], abs=1e-5)


def test_every_reference_table_opens_unaided(regtui, tables):
    rows = {"abalone.data": 4177, "diabetes.csv": 442, "mcycle.csv": 133, "winequality-red.csv": 1599}
    rows["california_housing.csv"] = 20640
    assert {name: regtui.json("fit", tables / name)["rows"] for name in rows} == rows


def test_one_table_saved_many_ways_gives_one_fit(regtui, shared):
    folder = shared / "cases" / "tables"
    clean = regtui.json("fit", folder / "clean.csv")
    assert clean["intercept"] == pytest.approx(984.768082)
    for path in set(folder.iterdir()) - {folder / "README.md"}:
        found = regtui.json("fit", path)
        assert found["rows"] == 12 and weights(found) == pytest.approx(weights(clean)), path.name
