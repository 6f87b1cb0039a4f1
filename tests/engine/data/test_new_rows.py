"""A model reads new rows as its training rows were read, in whatever format they come."""

import io
import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import encode
from engine.data.feature import Feature
from engine.data.loading import ReadOptions, load
from engine.messages import InputError
from engine.storage import load_model
from tests.engine.data.predicting import write_predictions

NAN = float("nan")
FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "reading"
RELEASED = json.loads((FORMAT_1 / "expected.json").read_text())
MANY = [f"{2.25 + n * 0.5}" for n in range(40)]


@pytest.fixture
def trained(with_target):
    """The features for a column, after a trip through a model file's JSON."""

    def features(cells, **options):
        states = [feature.state() for feature in load(with_target(cells), **options).features]
        return tuple(Feature.restore(state, 2) for state in json.loads(json.dumps(states)))

    return features


@pytest.mark.parametrize(
    ("training", "new", "values"),
    [
        (["60 kg", "75 kg"], ["80 KG", "70", "65kgs"], [80, 70, 65]),
        (["500 g", "1.5 kg", "750 g"], ["2 kg"], [2_000]),
        (["$850K", "$900K"], ["$1.2M", "$950", "3k"], [1.2e6, 950, 3_000]),
        (["850K", "1.2M"], ["2.5M"], [2.5e6]),
        (["58:30", "1:02:10"], ["45:00"], [0.75]),
        (["1:02:10", "1:20:33"], ["45:00"], [0.75]),
        (["10:30", "11:15"], ["9:45", "8:30:00"], [9.75, 8.5]),
        (["45 min", "90 min"], ["1:30:00"], [90]),
        (["25/01/47", "25/01/65"], ["25/01/70", "01/01/60"], [24, -3_653]),
        (["1947-01-25", "1965-01-25"], ["13/01/60"], [-3_641]),
        (["-999", "-999", *MANY], ["-999", "3"], [NAN, 3]),
        (["999", "999", *range(0, 1_000, 37)], ["999", "999", "1", "2"], [999, 999, 1, 2]),
        (["0", "1", "1"], ["True", "FALSE"], [1, 0]),
        (["True", "False", "True"], ["1", "0", "TRUE"], [1, 0, 1]),
        (["NA", "EU", "", "AS"] * 2, ["NA"], [3]),
        (["NA", "Oslo", "Rome"] * 2, ["NA", "OSLO"], [0, 1]),
        (["NPK", "nPK", "NpK"] * 2, ["nPK", "npk"], [2, NAN]),
        (["02139", "10027"] * 3, ["2139", "10027"], [0, 1]),
        (["0", "1", "2", "3+"] * 3, ["2.0", "3+", "3"], [2, 3, NAN]),
        (["0.1", "0.35"], ["25%"], [0.25]),
        (["10", "35"], ["25%"], [25]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_training_settles_what_new_cells_mean(trained, model_input, with_target, training, new, values):
    np.testing.assert_allclose(model_input(with_target(new), trained(training))[0][:, 0], values)


@pytest.mark.parametrize(
    ("training", "new", "units"),
    [
        (["60 kg", "75 kg"], ["130 lb", "150 lb"], "kg.*lb"),
        (["60 kg", "75 kg"], ["60 kg"] * 20 + ["150 lb"], "kg.*lb"),
        (["60 kg", "75 kg"], ["500 g"], "kg.* g"),
        (["$5", "$7"], ["€6"], r"\$.*€"),
        (["5 °C", "7 °C"], ["41 °F"], "°C.*°F"),
        (["5%", "7%"], ["1:30"], "%.*h:mm"),
        (["58:30", "45:10"], ["1:02:10"], "h:mm.*h:mm:ss"),
    ],
)
def test_another_unit_is_refused_naming_both(trained, model_input, with_target, training, new, units):
    with pytest.raises(InputError, match=units):
        model_input(with_target(new), trained(training))
    with pytest.raises(InputError, match=units):
        load(with_target(training), test=with_target(new))


def test_words_and_bounds_keep_their_levels(trained, model_input, with_target):
    features = trained(["<2", "<2", "ABSENT", "ABSENT", *MANY])
    X, notes = model_input(with_target(["absent", "< 2.0", "<3", "5", "", "lost", ">90"]), features)
    np.testing.assert_array_equal(X.T, [[NAN, 2, 3, 5, NAN, NAN, 90], [2, 1, 1, 0, NAN, NAN, 0]])
    assert "'lost' in row 6" in notes["stray-values"].message and "'>90'" in notes["unseen-bounds"].message
    np.testing.assert_array_equal(model_input(b"v\nABSENT\nabsent\n", features)[0], [[NAN, 2]] * 2)
    np.testing.assert_array_equal(encode(pd.DataFrame({"v": ["<2", 5]}), features)[0], [[2, 1], [5, 0]])
    np.testing.assert_array_equal(encode([[5]], features)[0], [[5, 0]])


def test_given_codes_are_remembered(trained, model_input, with_target):
    X, _ = model_input(with_target(["-5", "x", "7", "8"]), trained(MANY, na="-5,x"), na="7")
    np.testing.assert_array_equal(X[:, 0], [NAN, NAN, NAN, 8])


def test_a_code_that_training_lacked_is_pointed_out(trained, model_input, with_target):
    X, notes = model_input(with_target(["-999", "-999", "3", "4"]), trained(MANY))
    assert (X[0, 0], notes["sentinel"].severity) == (-999, "warning")


def test_a_test_files_target_is_in_the_training_terms(as_csv):
    train = as_csv({"x": range(6), "y": ["$850K", "$1.5M", "$900K", "$700K", "$1M", "$2M"]})
    assert load(train, test=b"x,y\n1,$3M\n").test.y.tolist() == [3e6]
    train = as_csv({"x": range(42), "y": ["-999", "-999", *MANY]})
    assert load(train, test=b"x,y\n1,-999\n2,4\n").test.y.tolist() == [4]


def test_percentages_and_durations_mean_the_same_in_every_format(model_input, as_workbook):
    shares, times = [0.07, 0.255, 1.5], [timedelta(minutes=90), timedelta(hours=30), timedelta(minutes=45)]
    rows = [["share", "time", "y"], *zip(shares, times, [1, 5, 2], strict=True)]
    frame = pd.DataFrame({"share": ["7%", "25.5%", "150%"], "time": times, "y": [1, 5, 2]})
    files = [
        b"share,time,y\n7%,1:30,1\n25.5%,30:00,5\n150%,0:45,2\n",
        as_workbook(rows, {"A": "0.0%", "B": "[h]:mm"}),
        as_workbook(rows, {"A": "0%", "B": "[h]:mm:ss"}),
        frame.to_parquet(),
        frame.astype({"time": "timedelta64[s]"}).to_parquet(),
    ]
    expected = [[7, 1.5], [25.5, 30], [150, 0.75]]
    for data in map(load, files):
        assert data.X.tolist() == encode(frame, data.features)[0].tolist() == expected
        assert all(model_input(file, data.features)[0].tolist() == expected for file in files)


def test_a_frames_durations_stay_in_days(model_input):
    X, features = encode(pd.DataFrame({"time": [timedelta(hours=36), timedelta(hours=6)]}))
    assert (X.tolist(), model_input(b"time\n12:00:00\n", features)[0].tolist()) == ([[1.5], [0.25]], [[0.5]])


@pytest.mark.parametrize("name", RELEASED)
def test_a_model_in_format_1_reads_tables_as_its_release_did(name):
    model, out = load_model(FORMAT_1 / RELEASED[name]["model"]), io.StringIO()
    write_predictions(FORMAT_1 / name, ReadOptions(), model.features, model.predictor.evaluate, out)
    predictions = [float(line.rpartition(",")[2]) for line in out.getvalue().splitlines()[1:]]
    assert predictions == pytest.approx(RELEASED[name]["predictions"], rel=1e-12)


@pytest.mark.parametrize(
    "damage",
    [{"units": "kg"}, {"units": [1]}, {"sentinels": ["x"]}, {"last_year": 10**9}, {"part": "hour"}, {"legacy": 0}],
    ids=str,
)
def test_a_damaged_feature_is_refused(damage):
    with pytest.raises(ValueError):
        Feature.restore(Feature("v").state() | damage, 2)
