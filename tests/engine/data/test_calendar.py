"""The season, weekday and hour that a date gives."""

import numpy as np
import pandas as pd
import pytest

from engine.data.calendar import refresh_calendar
from engine.data.dataset import Data, encode
from engine.data.frames import to_frame
from engine.data.loading import load

MOMENTS = pd.date_range("2019-12-30", periods=1_500, freq="17h")


def parts(features):
    return {feature.part: feature.harmonics for feature in features if feature.source}


@pytest.fixture
def data(as_csv):
    return load(as_csv({"when": MOMENTS, "x": np.arange(1_500) % 7, "y": np.arange(1_500) % 5}))


def test_parts_follow_the_files_own_columns_and_agree_with_pandas(data):
    assert [feature.name for feature in data.features] == ["when", "x", "when season", "when weekday", "when hour"]
    season = (MOMENTS.day_of_year - 1 + MOMENTS.hour / 24) / (365 + MOMENTS.is_leap_year)
    np.testing.assert_allclose(data.X[:, 2], season, atol=1e-12)
    assert [data.features[3].levels[int(code)] for code in data.X[:, 3]] == MOMENTS.day_name().tolist()
    assert data.X[:, 4].tolist() == (MOMENTS.hour / 24).tolist()


@pytest.mark.parametrize(
    ("periods", "step", "expected"),
    [
        (1_000, "D", {"season": 4, "weekday": 0}),
        (300, "D", {"weekday": 0}),
        (200, "W", {"season": 4}),
        (144, "MS", {"season": 4}),
        (36, "ME", {"season": 2}),
        (200, "QS", {"season": 1}),
        (60, "YS", {}),
        (1_000, "h", {"weekday": 0, "hour": 8}),
        (400, "6h", {"weekday": 0, "hour": 1}),
        (200, "h", {"hour": 4}),
        (600, "min", {}),
        (12, "100D", {}),
    ],
)
def test_only_what_the_dates_span_enough_of(periods, step, expected):
    assert parts(encode(pd.DataFrame({"t": pd.date_range("2001-01-01", periods=periods, freq=step)}))[1]) == expected


def test_the_hour_is_that_on_the_clock(as_csv):
    local = MOMENTS.tz_localize("UTC").tz_convert("America/New_York")
    frame = pd.DataFrame({"when": local, "y": np.arange(1_500) % 5})
    for data in (load(frame.to_csv(index=False).encode()), load(frame.to_parquet()), Data(frame[["when"]], frame.y)):
        assert data.X[0, 0] == 18_260
        assert (data.X[:, 2].tolist(), data.X[:, 3].tolist()) == (local.day_of_week.tolist(), list(local.hour / 24))


def test_a_missing_date_has_no_parts(as_csv):
    assert np.isnan(load(as_csv({"when": ["", *MOMENTS[1:]], "y": np.arange(1_500) % 5})).X[0]).all()


def test_every_way_of_giving_rows_gets_the_same_parts(data):
    own = pd.DataFrame({"x": data.X[:, 1], "when": MOMENTS})
    for rows in (data.X, data.X[:, :2], own, own.astype({"when": str}), to_frame(data)):
        np.testing.assert_array_equal(encode(rows, data.features)[0], data.X)
    np.testing.assert_array_equal(encode(data.X[3, :2], data.features)[0], data.X[3:4])


def test_a_short_test_set_gets_the_training_parts(data):
    own = pd.DataFrame({"when": MOMENTS, "x": data.X[:, 1]})
    np.testing.assert_array_equal(Data(own, data.y, test=Data(own[:3], data.y[:3])).test.X, data.X[:3])


def test_parts_are_refreshed_when_the_date_is_varied(data):
    X = data.X[:2].copy()
    X[:, 0] = data.X[700:702, 0]
    refresh_calendar(X, data.features)
    np.testing.assert_array_equal(X[:, 2:], data.X[700:702, 2:])


def test_a_part_does_not_take_the_name_of_a_column(as_csv):
    content = as_csv({"when": MOMENTS, "when hour": MOMENTS.hour, "y": np.arange(1_500) % 5})
    assert load(content, drop="when hour").features[-1].name == "when hour_2"
