"""Which rows and columns reach the model, and what is said about them."""

import json

import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import Data, encode
from engine.data.frames import to_frame
from engine.data.loading import describe, load, read_table, reread
from engine.data.samples import SAMPLES, sample
from engine.data.tables.options import ReadOptions, Selection
from engine.messages import InputError

SALES = b"""\
customer_id,x,day,shop,note,unit,area,sold,price
907,0,2024-01-01,west,first one,kg,10,yes,5
113,1,2024-01-02,east,late,kg,,no,7
458,2,2024-01-03,,paid cash,kg,30,yes,4
220,3,2024-01-04,west,no bag,kg,20,no,NA
731,4,2024-01-05,east,came back,kg,70,no,9
"""


def names(data):
    return [feature.name for feature in data.features]


def said(data, code):
    return " ".join(note.message for note in data.notes if note.code == code)


def test_default_roles():
    reports = {report.name: (report.kind, report.role, report.reason) for report in describe(read_table(SALES))}
    assert reports == {
        "customer_id": ("number", "left out", "an identifier"),
        "x": ("number", "feature", ""),
        "day": ("date", "feature", "in days"),
        "shop": ("category", "feature", ""),
        "note": ("text", "left out", "free text"),
        "unit": ("category", "left out", "constant"),
        "area": ("number", "feature", ""),
        "sold": ("category", "feature", ""),
        "price": ("number", "target", ""),
    }


def test_missing_values_are_kept_for_the_model_to_fill():
    data = load(SALES, features="shop, AREA")
    np.testing.assert_array_equal(data.X, [[2, 10], [0, np.nan], [1, 30], [0, 70]])
    assert data.features[0].levels == ("east", "missing", "west")
    assert data.row_numbers.tolist() == [1, 2, 3, 5]
    assert "1 row" in said(data, "missing-target")
    assert "1 in 'area'" in said(data, "filled-values")
    assert not said(data, "left-out")


def test_missing_drop_looks_only_at_the_columns_used():
    assert load(SALES, features=["x"], missing="drop").rows == 4
    data = load(SALES, missing="drop")
    assert data.row_numbers.tolist() == [1, 5]
    assert said(data, "dropped-rows") == "Left out 2 rows with a missing value, in 'shop', 'area'."


def test_a_named_column_is_never_left_out():
    assert names(load(SALES, features="note,unit,customer_id")) == ["note", "unit", "customer_id"]


def test_a_name_may_hold_a_comma():
    assert names(load(b'"size, m2",b,y\n1,2,3\n4,1,6\n', features="size, m2,b")) == ["size, m2", "b"]


def test_two_valued_text_target():
    data = load(SALES, target="SOLD")
    assert (data.classes, data.y.tolist()) == (("no", "yes"), [1, 0, 1, 0, 0])


def test_group_and_time():
    grouped, timed = load(SALES, group="shop"), load(SALES, time="x")
    assert (grouped.groups.tolist(), "shop" in names(grouped)) == ([1, 0, 0], False)
    assert (timed.times.tolist(), "x" in names(timed)) == ([0, 1, 2, 4], True)
    assert "day" in names(load(SALES, time="day"))


def test_long_codes_are_separate_groups():
    text = "g,x,y\n" + "".join(f"{10**18 + n % 3},{n},{n * n}\n" for n in range(6))
    assert load(text.encode(), group="g").groups.tolist() == [0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"features": "aera"}, "Did you mean 'area'"),
        ({"category": "shp"}, "Did you mean 'shop'"),
        ({"target": "note"}, "numeric or have two values"),
        ({"target": "x", "features": "x"}, "both the target and a feature"),
        ({"time": "shop"}, "--time needs dates or numbers"),
        ({"missing": "guess"}, "fill, drop"),
        ({"test": b"x,price\n1,2\n"}, "no column 'day', 'shop'"),
    ],
)
def test_bad_selections(keywords, cause):
    with pytest.raises(InputError, match=cause):
        load(SALES, **keywords)


def test_describe_works_where_select_refuses():
    text = b"a,b\nx,u\ny,u\nx,v\n"
    with pytest.raises(InputError, match="no numeric column"):
        load(text)
    first = describe(read_table(text), Selection())[0]
    assert (first.histogram, first.summary) == ((2, 1), "x, y")


def test_huge_values_are_refused_only_if_used():
    text = b"a,b,y\n1.7e308,1,2\n-1.7e308,2,5\n"
    assert load(text, features="b").rows == sum(describe(read_table(text))[0].histogram) == 2
    with pytest.raises(InputError, match="'a' holds values past the limit"):
        load(text)


def test_a_note_on_rare_levels():
    rows = [f"{n % 7},{'ab'[n % 2] if n else 'c'},{n * 2.2},{n}" for n in range(20)]
    data = load("\n".join(["x,g,pounds,kilos", *rows, rows[3]]).encode())
    assert "'c'" in said(data, "rare-levels")


def test_the_test_file_is_read_in_the_training_files_terms():
    train = b"when;size;code;y\n25/01/2024;1.234,5;01;1\n26/01/2024;2,5;x;2\n27/01/2024;3;x;4\n28/01/2024;9;01;3\n"
    test = b"Y;CODE;size;when\n5;1;1.500;01/02/2024\n6;7;2;02/02/2024\n;1;2;03/02/2024\n"
    data = load(train, test=test)
    np.testing.assert_array_equal(data.test.X, [[19754, 1500, 0], [19755, 2, np.nan]])
    assert data.test.y.tolist() == [5, 6]
    assert "'7'" in said(data, "unseen-levels")
    assert not said(data, "ambiguous-number")


def test_frames_of_every_dtype():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int64"),
            "b": pd.array([True, False, None], "boolean"),
            "s": ["v", None, "u"],
            "c": pd.Categorical(["q", "p", "q"], ["z", "q", "p"]),
            "t": pd.to_datetime(["1970-01-02", None, "1970-01-04"], utc=True),
            "o": pd.Series([1.5, None, pd.NA], dtype=object),
        }
    )
    X, features = encode(frame)
    nan = np.nan
    np.testing.assert_array_equal(X, [[1, 1, 2, 1, 1, 1.5], [nan, 0, 0, 0, nan, nan], [3, nan, 1, 1, 3, nan]])
    later = frame.iloc[:1, ::-1].assign(c="new", t="1970-01-09")
    np.testing.assert_array_equal(encode(later, features)[0], [[1, 1, 2, nan, 8, 1.5]])
    with pytest.raises(InputError, match="no column 'n'"):
        encode(frame.drop(columns="n"), features)


def test_arrow_backed_dates():
    frame = pd.DataFrame({"t": pd.to_datetime(["1970-01-03", None])})
    for dtype in ("date32[pyarrow]", "timestamp[us][pyarrow]"):
        np.testing.assert_array_equal(encode(frame.astype(dtype))[0], [[2], [np.nan]])


def test_a_frame_made_from_data_encodes_back_to_it():
    data = sample("penguins")
    frame = to_frame(data)
    np.testing.assert_array_equal(Data(frame.drop(columns=data.target), frame[data.target]).X, data.X)


def test_samples():
    assert {name: sample(name).X.shape for name in SAMPLES} == {"penguins": (342, 7), "diabetes": (442, 10)}
    assert names(sample("diabetes", features="bmi,bp")) == ["bmi", "bp"]
    with pytest.raises(InputError, match="Did you mean 'penguins'"):
        sample("penguin")


def weights(data):
    columns = [
        values == level if feature.levels else values
        for feature, values in zip(data.features, data.X.T, strict=True)
        for level in range(1, len(feature.levels) or 2)
    ]
    return np.linalg.lstsq(np.column_stack([np.ones(data.rows), *columns]), data.y)[0]


def test_public_tables(shared):
    for path in (shared / "cases/tables").iterdir():
        if path.suffix != ".md":
            assert weights(load(path)) == pytest.approx([984.768082, -16.23953, 256.771932, 20.342331, 82.811546]), path
    folder, published = shared / "reference/tables", json.loads((shared / "reference/published.json").read_text())
    hitters = load(folder / "Hitters_R_export.csv", target="Salary")
    assert weights(hitters) == pytest.approx(published["hitters_least_squares"]["weights"], abs=1e-5)
    for name in ("Auto_raw.csv", "Auto.data"):
        np.testing.assert_array_equal(load(folder / name, missing="drop").X, load(folder / "Auto.csv").X)
    for path in (shared / "reference/nist").glob("*.csv"):
        exact = [[float(cell) for cell in line.split(",")] for line in path.read_text().split()[1:]]
        data = load(path, target="y")
        assert np.column_stack([data.y, data.X]).tolist() == exact, path


def test_drop_and_keep():
    assert names(load(SALES, drop="x,DAY", keep=["customer_id", "note"])) == [
        "customer_id",
        "shop",
        "note",
        "area",
        "sold",
    ]
    assert names(load(SALES, features="x,area", drop=("area",), keep="shop")) == ["x", "shop"]
    assert load(SALES, drop="price").target == "area"
    assert "x" in names(load(SALES, time="x", keep="x"))


@pytest.mark.parametrize("rows", ["2,5", [5, 2], ("2", "5")])
def test_dropped_rows_have_no_say_in_how_columns_are_read(rows):
    text = b"flat,size,x,y\n1,1,4,2\n9,big,3,7\n1,2,8,NA\n1,1,5,3\n1,big,2,1\n1,2,oops,5\n1,3,7,4\n"
    assert [feature.kind for feature in load(text).features] == ["number", "category", "number"]
    data = load(text, drop_rows=rows)
    assert [(feature.name, feature.kind) for feature in data.features] == [("size", "number"), ("x", "number")]
    assert data.row_numbers.tolist() == [1, 4, 6, 7]
    assert "'oops' in row 6" in said(data, "stray-values")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"drop": "aera"}, "Did you mean 'area'"),
        ({"drop": "x", "keep": "x"}, "both --drop and --keep"),
        ({"drop": "x", "target": "x"}, "both --drop and --target"),
        ({"drop_rows": "6"}, "the last row is 5"),
        ({"drop_rows": "0"}, "row numbers from 1"),
        ({"drop_rows": range(1, 6)}, "every row"),
        ({"dorp": "x"}, "Did you mean 'drop'"),
    ],
)
def test_bad_drops(keywords, cause):
    with pytest.raises(InputError, match=cause):
        load(SALES, **keywords)


def test_options_take_typed_text_and_python_values_alike():
    assert ReadOptions(skip="2", na="-999,x") == ReadOptions(skip=2, na=[-999, "x"])
    assert len({Selection(drop="a", drop_rows="58,60"), Selection(drop=["a"], drop_rows=[60, 58])}) == 1
    assert sample("diabetes", category="sex", drop="age").features[0].levels == ("1", "2")


def test_a_table_can_be_read_again_with_other_options():
    assert reread(read_table(SALES), ReadOptions(na="10")).column("area").missing == 2


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (b"x,y,g\n1,2,a\n2,5,b\n4,4,a\n", {}, "not the last column, 'g'"),
        (b"x,y,id\n1,2,7\n2,5,8\n4,4,9\n", {}, "'id' (an identifier)"),
        (b"x,y\n1,0\n2,1\n4,1\n", {}, "0 or 1"),
        (b"x,y\n1,0\n2,1\n4,1\n", {"target": "y"}, ""),
        (b"x,y,g\n1,2,a\n2,5,b\n4,4,a\n", {"group": "g"}, ""),
        (b"x,y\n1,0\n2,1\n4,3\n", {}, ""),
    ],
)
def test_a_doubtful_default_target_is_a_warning(text, keywords, cause):
    warnings = [note.message for note in load(text, **keywords).notes if note.severity == "warning"]
    assert [cause in message for message in warnings] == [True] * bool(cause)


def test_public_tables_lose_nothing(shared):
    def reports(name):
        return {report.name: report for report in describe(read_table(shared / f"reference/tables/{name}.csv.gz"))}

    ames = reports("ames")
    assert [(ames[name].kind, ames[name].distinct) for name in ("Bldg Type", "House Style")] == [
        ("category", 5),
        ("category", 8),
    ]
    assert ames["Order"].reason == ames["PID"].reason == "an identifier"
    assert list(reports("PSID"))[-2:] == ["kids", "married"]
    assert reports("baboon")["date"].summary[:3] == "196"
    for name in ("yrbss_samp", "YouthRisk2009", "usgs.herbicides"):
        cells = pd.read_csv(shared / f"reference/tables/{name}.csv.gz", dtype=str, keep_default_na=False)
        assert {name: report.missing for name, report in reports(name).items()} == (cells == "").sum().to_dict()
