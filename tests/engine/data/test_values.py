"""What the cells of one column are taken to mean."""

import csv
import io
from datetime import date

import numpy as np
import pytest

from engine.data.loading import describe, load, read_table
from engine.data.tables.options import ReadOptions
from engine.messages import InputError

NAN = float("nan")


def content(cells, sep=",", name="v"):
    out = io.StringIO()
    csv.writer(out, delimiter=sep).writerows([[name, "y"], *([cell, n * n % 7] for n, cell in enumerate(cells))])
    return out.getvalue().encode()


def column(cells, sep=",", name="v", **options):
    return read_table(content(cells, sep, name), ReadOptions(**options)).column(name)


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1.234.567", "1.000", "5"], [1234567, 1000, 5]),
        (["12,34,567", "1,000", "5"], [1234567, 1000, 5]),
        (["1 234,5", "1\xa0000", "2\u202f500"], [1234.5, 1000, 2500]),
        (["1'234.5", "1’000", "7"], [1234.5, 1000, 7]),
        (["$1,200.50", "-$3", "$-4", "($5.25)", "$ (6)", "0"], [1200.5, -3, -4, -5.25, -6, 0]),
        (["12,50 €", "3 €", "-1,5€"], [12.5, 3, -1.5]),
        (["USD 5", "USD 7.5"], [5, 7.5]),
        (["12.5%", "-3 %", "100%"], [12.5, -3, 100]),
        (["−3.5", "−1.0", "+2", "4-"], [-3.5, -1, 2, -4]),
        (["61 m²", "48.5 m²", "70m²"], [61, 48.5, 70]),
        (["1e3", "2.5E-2", "1.0D+02", ".5", "5."], [1000, 0.025, 100, 0.5, 5]),
        (["0:30", "10:15:36", "25:00"], [0.5, 10.26, 25]),
        (["１２", "'13", '="14"'], [12, 13, 14]),
        (["1", "", "NA", "n/a", "NaN", "NULL", "?", ".", "#N/A", "-inf", " NA ", "2"], [1, *[NAN] * 10, 2]),
    ],
)
@pytest.mark.parametrize("sep", [",", ";", "\t"])
def test_spellings_of_numbers(cells, values, sep):
    found = column(cells, sep)
    assert (found.kind, found.notes) == ("number", ())
    np.testing.assert_array_equal(found.values, values)


def test_floats_are_correctly_rounded():
    rng = np.random.default_rng(0)
    values = rng.standard_normal(3_000) * 10.0 ** rng.integers(-40, 40, 3_000)
    cells = [f"{value:.{rng.integers(14, 25)}e}" for value in values]
    assert column(cells).values.tolist() == [float(cell) for cell in cells]
    assert column([cell.replace(".", ",") for cell in cells], ";").values.tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize("stray", ["oops", "<5", "3 lb", "5k", "2,5", "10²", "1-2", "True"])
@pytest.mark.parametrize("rows", [6, 600])
def test_a_stray_is_missing_and_named(stray, rows):
    found = column([f"{n}.5" for n in range(rows)] + [stray, "1"])
    assert (found.kind, found.missing) == ("number", 1)
    assert f"{stray!r} in row {rows + 1}" in found.notes[0].message


def test_numbers_stay_numbers_among_many_placeholders():
    assert column(["-", "1.5", "-", "-", "2.5", "-", "4", "-"]).kind == "number"


@pytest.mark.parametrize(
    "cells", [["1st", "2nd", "1st", "3rd"], ["1-5", "6-9", "1-5"], ["A1", "B2", "A1"], ["1A", "1B", "1A", "1B"]]
)
def test_codes_with_digits_are_categories(cells):
    assert column(cells).kind == "category"


def test_an_ambiguous_mark_follows_the_other_columns():
    assert load(b"a;y\n1.234;1,5\n2.500;2,25\n").X.ravel().tolist() == [1234, 2500]
    assert load(b"a;y\n1,234;1,5\n2,500;2,25\n").X.ravel().tolist() == [1.234, 2.5]
    assert load(b"a;y\n1,234;1.5\n2,500;2.25\n").X.ravel().tolist() == [1234, 2500]


@pytest.mark.parametrize(("sep", "value", "other"), [(",", 1234, ","), (";", 1.234, ".")])
def test_a_guessed_mark_names_the_flag_that_settles_it(sep, value, other):
    guessed, told = column(["1,234", "2,500"], sep), column(["1,234", "2,500"], sep, decimal=other)
    assert guessed.values[0] == value
    assert "--decimal" in guessed.notes[0].message
    assert ({told.values[0], value}, told.notes) == ({1234, 1.234}, ())


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-05-03", "2024-01-25"],
        ["2024/5/3", "2024/1/25"],
        ["03/05/2024", "25/01/2024"],
        ["5/3/2024", "1/25/2024"],
        ["03.05.24", "25.01.24"],
        ["3 May 2024", "25 January 2024"],
        ["03-May-24", "25-Jan-24"],
        ["03MAY2024", "25JAN2024"],
        ["May 3, 2024", "Jan 25, 2024"],
        ["5/3/2024 12:00 AM", "1/25/2024"],
        ["2024-05-03T02:00:00+02:00", "2024-01-25T00:00:00Z"],
        ["2024-05-03 00:00:00 UTC", "2024-01-25 00:00:00 UTC"],
        ["2024-05-03", "25/01/2024"],
        ["20240503", "20240125"],
    ],
)
def test_spellings_of_dates(cells):
    found = column(cells, name="date")
    assert (found.kind, found.values.tolist()) == ("date", [day(2024, 5, 3), day(2024, 1, 25)])


def test_a_time_of_day_is_a_fraction():
    assert column(["1970-01-02 06:00", "1970-01-01 18:00:00"]).values.tolist() == [1.25, 0.75]


def test_day_and_month_are_never_guessed():
    text = b"when,x,y\n01/02/2024,1,2\n03/04/2024,2,1\n05/06/2024,4,7\n"
    data = load(text)
    assert [feature.name for feature in data.features] == ["x"]
    assert "--date-format" in data.notes[0].message
    for keywords in ({"features": "when"}, {"time": "when"}):
        with pytest.raises(InputError, match="--date-format"):
            load(text, **keywords)
    assert load(text, date_format="%d/%m/%Y").X[0, 0] == day(2024, 2, 1)
    assert load(text, date_format="MM/DD/YYYY").X[0, 0] == day(2024, 1, 2)


def test_spellings_of_one_level_are_merged_with_a_note():
    found = column(["Oslo", "oslo", " Oslo ", "Ávila", "A\u0301vila", "aa", "Aa", "Oslo."])
    assert found.levels == ("Aa", "aa", "Ávila", "Oslo")
    assert "'oslo' as 'Oslo'" in found.notes[0].message


def test_category_flag_keeps_codes_as_written():
    assert column(["01", "1", "10", "01"], category=("V",)).levels == ("01", "1", "10")


def test_reports_say_how_a_column_was_read():
    report = describe(read_table(content(["1.234,5 €", "2,5 €", ""], ";")))[0]
    assert (report.reason, report.summary) == ("decimal comma, thousands marks, in €", "2.5 to 1234.5")
    assert (report.missing, report.distinct, report.histogram) == (1, 2, (1, *[0] * 10, 1))


@pytest.mark.parametrize("bare", [["20"], ["20", "20"]])
def test_a_bare_number_among_percentages_is_missing_with_a_warning(column, bare):
    found = column(["20%", "35%", "41%", "7%", *bare])
    assert np.isnan(found.values).tolist() == [False] * 4 + [True] * len(bare)
    assert [note.severity for note in found.notes] == ["warning"]
