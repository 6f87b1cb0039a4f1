"""Cells that say more than a plain number, and clean columns that only look as if they did."""

import datetime

import numpy as np
import pytest

from engine.data.loading import describe, load, read_table

NAN = float("nan")
MANY = [f"{2.25 + n * 0.5}" for n in range(40)]


def years(days):
    return [(datetime.date(1970, 1, 1) + datetime.timedelta(day)).year for day in days]


@pytest.mark.parametrize(
    "levels",
    [
        ["0", "1", "2", "3+"],
        ["1. Single", "2. Married", "3. Widowed"],
        ["1Fam"] * 9 + ["Duplex", "2fmCon"],
        ["2", "3", "5more", "van"],
        ["5K", "10K", "half-marathon"],
        ["1", "1a", "2", "2a"],
        ["1", "2", "2B", "3"],
        ["<1", "1", "2", "5+", "do not watch"],
        ["4 or less hours", "5 hours", "6 hours", "7 or more hours"],
        [*map(str, range(1, 23)), "X", "Y"],
        ["02139", "10027", "05401"],
        ["007", "012", "101"],
        ["NA", "EU", "AS"],
        ["NA", "EU", "APAC"],
        ["Na", "K", "Ca"],
        ["NPK", "nPK", "NpK", "npk"],
        ["AaBb", "AABB", "aaBB", "aabb"],
    ],
    ids=" ".join,
)
def test_each_of_these_is_a_level(with_target, levels):
    data = load(with_target(levels * 4))
    (feature,) = data.features
    assert [feature.levels[int(code)] for code in data.X[:, 0]] == levels * 4


@pytest.mark.parametrize(
    ("cells", "count"),
    [
        (["Oslo", "OSLO", "Ｏｓｌｏ", "New York", "new york", "New york"], 2),
        (["PhD", "PhD", "PhD", "phd", "PHD", "MSc"], 2),
        (["McDonald", "MCDONALD", "Mcdonald", "Lee"], 2),
        (["M", "m", "F", "f"], 2),
        (["True", "TRUE", "1", "false", "0"], 2),
        (["Yes", "Y", "no", "N"], 2),
        (["<.05", "< 0.050", "high"], 2),
        (["T", "N", "F"], 3),
    ],
)
def test_careless_spellings_are_one_level(column, cells, count):
    assert len(column(cells * 3).levels) == count


@pytest.mark.parametrize("others", [["YES", "NO"], ["M", "F"], ["Oslo", "NY"], ["1.5", "2"]])
def test_na_is_missing_among_anything_but_codes(column, others):
    assert column(["NA", *others] * 3).missing == 3


def test_na_as_a_level_differs_from_a_blank_and_yields_to_the_flag(column, as_csv):
    cells = ["NA", "", "EU", "AS"] * 3
    assert (column(cells).missing, column(cells, na="NA").missing) == (3, 6)
    data = load(as_csv({"x": range(9), "y": ["AD", "CN", "NA"] * 3}), target="y")
    assert (data.classes, data.rows) == (("AD", "CN"), 6)


@pytest.mark.parametrize("name", ["month", "Hour", "birthMonth", "day_of_month", "MM"])
def test_padded_parts_of_a_date_stay_numbers(column, name):
    assert column([f"{n:02}" for n in range(1, 13)] * 3, name).values[:12].tolist() == list(range(1, 13))


def test_padding_is_found_far_down_but_not_imagined(column):
    assert column(["35004", "35005"] * 300 + ["06001"] * 5).levels == ("06001", "35004", "35005")
    assert column(["35004", "35005"] * 300 + ["6001"] * 5).kind == "number"
    assert column([f"{n * 7:04}" for n in range(50)]).kind == "number"


@pytest.mark.parametrize("padding", [0, 2_000])
def test_words_and_bounds_among_many_numbers_get_an_indicator(with_target, padding):
    data = load(with_target(["<2", "ABSENT", "", "7", "< 2.0", "absent", "ABSENT", "oops", *MANY, *range(padding)]))
    number, text = data.features
    assert (number.kind, text.source, text.levels) == ("number", "v", ("(number)", "<2", "ABSENT", "missing"))
    np.testing.assert_array_equal(data.X[:8].T, [[2, NAN, NAN, 7, 2, NAN, NAN, NAN], [1, 2, 3, 0, 1, 2, 2, 3]])
    assert "'oops' in row 8" in next(note.message for note in data.notes if note.code == "stray-values")


@pytest.mark.parametrize(
    ("bound", "value"), [("<.05", 0.05), ("≥ 100", 100), ("65+", 65), ("under 1", 1), ("90 or more", 90), ("~5", 5)]
)
def test_a_bound_gives_its_number(with_target, bound, value):
    assert load(with_target([bound, bound, *MANY])).X[1:3].tolist() == [[value, 1], [2.25, 0]]


def test_many_different_bounds_share_an_indicator(with_target):
    data = load(with_target([f"{n}+" for n in range(10, 30)] + MANY))
    assert data.X[:20].tolist() == [[n, 1] for n in range(10, 30)]


def test_a_word_is_not_a_missing_value(with_target):
    content = with_target(["ABSENT", "ABSENT", "", *MANY])
    assert describe(read_table(content))[0].missing == 1
    assert load(content, missing="drop").row_numbers[:3].tolist() == [1, 2, 4]


def test_a_tick_or_a_blank_is_not_constant(with_target):
    np.testing.assert_array_equal(load(with_target(["1", ""] * 4)).X[:2, 0], [1, NAN])


def test_a_target_keeps_its_bounds_and_loses_its_words(as_csv):
    data = load(as_csv({"x": range(10), "kids": ["0", "1", "3+", "2", "refused"] * 2}))
    assert (data.target, data.y.tolist()) == ("kids", [0, 1, 3, 2] * 2)
    assert [note.severity for note in data.notes if note.code == "target-words"] == ["warning"] * 2


@pytest.mark.parametrize(
    ("codes", "others"),
    [
        (["-999"], MANY),
        (["-999.0"], range(0, 50_000, 700)),
        (["-99.99"], range(310, 400)),
        (["-99"], range(-30, 40)),
        (["9999"], MANY),
        (["999.9"], MANY),
        (["98", "99"], range(11)),
        (["-9999", "-8888"], MANY),
        (["-1"], range(20, 80)),
        (["-32768"], range(-50, 3_000, 40)),
        (["1e30"], MANY),
        (["-999"], [n % 977 / 7 for n in range(9_000)]),
    ],
)
def test_a_far_code_is_missing_in_features_and_target(as_csv, codes, others):
    cells = [*others, *codes * 2]
    content = as_csv({"v": cells, "y": [n % 5 for n in range(len(cells))]})
    data = load(content)
    assert np.flatnonzero(np.isnan(data.X[:, 0])).tolist() == list(range(len(others), len(cells)))
    assert [note.severity for note in data.notes if note.code == "sentinel"] == ["warning"]
    assert load(content, target="v").rows == len(others)
    assert load(content, na="none").X[-1, 0] == float(codes[-1])


@pytest.mark.parametrize(
    "cells",
    [
        [999, 999, *range(0, 1_000, 37)],
        [9999, 9999, *range(2_000, 9_900, 300)],
        [-999, -999, *range(-900, 2_000, 70)],
        [99, 99, *range(18, 80)],
        [99, 99, 95, 96, 94],
        [-1, -1, *range(30)],
        [-1, 0, 1] * 5,
        [0, 0, 0, *range(1990, 2020)],
        [999, 999, 49, 199, 299, 149],
        [500, 500, *range(20)],
        [0, 999] * 5,
        [-999, *range(30)],
    ],
)
def test_real_values_are_no_codes(column, cells):
    found = column(cells)
    assert (found.values.tolist(), found.notes) == (cells, ())


def test_given_codes_replace_the_guessed_ones(as_csv):
    content = as_csv({"a": ["-999", "-999", "x", "-5,0", "1,5", "2"], "g": list("xuvuvu"), "y": range(6)}, ";")
    for na in ("-5,x", [-5, "x"]):
        data = load(content, na=na)
        np.testing.assert_array_equal(data.X[:, 0], [-999, -999, NAN, NAN, 1.5, 2])
        assert data.features[1].levels == ("missing", "u", "v")


def test_a_date_for_never_is_missing(column):
    assert column([f"2020-01-0{n}" for n in range(1, 9)] + ["9999-12-31"] * 2).missing == 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$850K", "$1.02M", "$900", "-$2bn"], [850e3, 1.02e6, 900, -2e9]),
        (["850 k€", "1,2 M€", "3 Mio €"], [850e3, 1.2e6, 3e6]),
        (["950", "1.2K", "3.4M", "0"], [950, 1_200, 3.4e6, 0]),
        (["850 thousand", "1.2 million", "3 billion"], [850e3, 1.2e6, 3e9]),
        (["300 K", "280 K", "310 K"], [300, 280, 310]),
        (["500 g", "1.2 kg", "750g"], [500, 1_200, 750]),
        (["1 room", "2 rooms", "3 Rooms"], [1, 2, 3]),
        (["5%", "0", "12.5%"], [5, 0, 12.5]),
        (["58:30", "1:02:15", "45:00"], [0.975, 1.0375, 0.75]),
        (["4:30", "1:15:00", "3:00"], [0.075, 1.25, 0.05]),
        (["08:30", "13:45:00", "17:00"], [8.5, 13.75, 17]),
        (["59.80", "1:01.25", "58.10"], [59.8, 61.25, 58.1]),
        (["45 min", "1h 30m", "2 hours"], [0.75, 1.5, 2]),
        (["PT1H30M", "P1DT2H", "PT90S"], [1.5, 26, 0.025]),
        (["0 days 01:30:00", "1 day, 2:00:00", "-0:30:00"], [1.5, 26, -0.5]),
        (["9:30 AM", "1:15 PM", "12:00 am"], [9.5, 13.25, 0]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_one_scale(column, cells, values):
    found = column(cells)
    assert (found.values.tolist(), found.notes) == (pytest.approx(values, rel=1e-12), ())


def test_a_house_number_is_not_in_billions(column):
    assert np.nanmax(column([*range(1, 300, 7), "221B", "14B"]).values) == 295


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("63 64", [1963, 1964]),
        ("47 68 69 90", [1947, 1968, 1969, 1990]),
        ("98 99 00 01", [1998, 1999, 2000, 2001]),
        ("19 24 31", [2019, 2024, 2031]),
        ("25 45 65 85", [1925, 1945, 1965, 1985]),
    ],
)
def test_two_digit_years_stay_together_and_out_of_the_far_future(column, written, meant):
    found = column([f"25/03/{year}" for year in written.split()])
    assert years(found.values) == meant
    assert f"{meant[0]} to {meant[-1]}" in found.notes[0].message


@pytest.mark.parametrize(
    "cells", [["2020Q1", "2021Q3"], ["2020-Q1", "2021-Q3"], ["Q1 2020", "Q3 2021"], ["2020M01", "2021M07"]]
)
def test_a_period_is_its_first_day(column, cells):
    found = column(cells)
    assert (found.kind, found.values.astype("datetime64[D]").astype(str).tolist()) == (
        "date",
        ["2020-01-01", "2021-07-01"],
    )


SCATTERED = [n * n * 7_919 % 100_003 for n in range(1, 41)]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("Order", range(1, 41), "left out"),
        ("seq", [n * 7 % 41 for n in range(1, 41)], "left out"),
        *((name, SCATTERED, "left out") for name in ("PID", "caseid", "hhid", "SubjectID", "invoice_no")),
        ("order", [n % 6 for n in range(40)], "feature"),
        ("order", SCATTERED, "feature"),
        ("PID", [n + 0.5 for n in SCATTERED], "feature"),
        ("year", range(1980, 2020), "feature"),
        *((name, SCATTERED, "feature") for name in ("paid", "PAID", "bid", "acid", "lipid", "valid")),
    ],
)
def test_identifiers(with_target, name, cells, role):
    assert describe(read_table(with_target(cells, name)))[0].role == role
