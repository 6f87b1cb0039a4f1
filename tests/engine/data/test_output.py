"""Predictions beside a file's rows, safe CSV, and the pandas call for scripts."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from engine.data.feature import Feature
from engine.data.loading import pandas_call, read_table
from engine.data.tables.options import ReadOptions
from engine.data.writing import write_csv
from engine.messages import InputError
from tests.engine.data.predicting import write_predictions

SIZE, TOWN = Feature("size", spelling="."), Feature("town", "category", ("Bergen", "Oslo"))


def predict(text, *features):
    """The model adds its features, and takes 100 for one that is missing."""
    out = io.StringIO()
    notes = write_predictions(text.encode(), ReadOptions(), features, lambda X: np.nan_to_num(X, nan=100).sum(1), out)
    return out.getvalue().splitlines(), {note.code for note in notes}


def test_every_row_comes_back_as_it_was_written():
    lines, codes = predict('id,TOWN,Size\n007,oslo,1.50\n008,Rome,NA\n,,\n"a,b",Bergen,-2e0\nTotal,Oslo\n', SIZE, TOWN)
    assert lines == [
        "id,TOWN,Size,prediction",
        "007,oslo,1.50,2.5",
        "008,Rome,NA,200.0",
        ",,,200.0",
        '"a,b",Bergen,-2e0,-2.0',
        "Total,Oslo,,101.0",
    ]
    assert codes == {"unseen-levels", "filled-values"}


@pytest.mark.parametrize(
    ("text", "feature", "predictions"),
    [
        ("size\n0.30000000000000004\n", SIZE, [0.1 + 0.2]),
        ("size\n1\n\n2\n", SIZE, [1, 100, 2]),
        ("size\n1\n2\n\n\n", SIZE, [1, 2]),
        ("size,b\n,x\n", SIZE, [100]),
        ("size,b\n,\n", SIZE, [100]),
        ("size,b\nsmall,1\n", SIZE, [100]),
        ("size;b\n1,234;1\n", SIZE, [1234]),
        ("size;b\n1,234;1,5\n", SIZE, [1.234]),
        ("size;b\n1,25;1\n", SIZE, [1.25]),
        ("size,b\n1.234,1\n", Feature("size", spelling=","), [1234]),
        ("# size b\n1 2\n", SIZE, [1]),
        ("town\nOslo\nBergen\n", TOWN, [1, 0]),
        ("town\nNew York\nSan Jose\n", Feature("town", "category", ("New York", "San Jose")), [0, 1]),
        ("floor area\n3\n", Feature("floor area"), [3]),
        ("code\n4.0\n6\n", Feature("code", "category", ("4", "6")), [0, 1]),
        ("when\n02/01/1970\n", Feature("when", "date", spelling="%d/%m/%Y"), [1]),
        ("when\n1970-01-03 12:00\n", Feature("when", "date", spelling="%d/%m/%Y"), [2.5]),
        ("when\n01/25/1970\n", Feature("when", "date", spelling="%d/%m/%Y"), [24]),
        ("when\n19700105\n", Feature("when", "date", spelling="%Y%m%d"), [4]),
        ("3,4\n5,6\n", Feature("column2"), [4, 6]),
    ],
)
def test_small_files_are_read_as_the_training_file_was(text, feature, predictions):
    assert [float(line.split(",")[-1]) for line in predict(text, feature)[0][1:]] == predictions


def test_the_new_column_does_not_clash():
    assert predict("size,Prediction\n1,2\n", SIZE)[0][0] == "size,Prediction,prediction_2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sise,b\n1,2\n", "no column 'size'.*Did you mean 'sise'"),
        ("size,b\n1,2\n3,4\n5,6,7\n", "line 4"),
        ("size\nsmall\nlarge\n", "held numbers"),
        ("size\n1e200\n", "past the limit"),
    ],
)
def test_nothing_is_written_for_a_refused_file(text, cause):
    out = io.StringIO()
    with pytest.raises(InputError, match=cause):
        write_predictions(text.encode(), ReadOptions(), (SIZE,), lambda X: X[:, 0], out)
    assert not out.getvalue()


def test_written_text_is_inert_and_numbers_stay_numbers():
    out = io.StringIO()
    write_csv(out, ["=a", "b"], [["+A1", "-1.5"], ["@b", np.float64(-2.5)], ["-1+2", None], ["\tx", "\x1b[2J\r\x9b"]])
    rows = list(csv.reader(io.StringIO(out.getvalue())))
    assert rows == [["'=a", "b"], ["'+A1", "-1.5"], ["'@b", "-2.5"], ["'-1+2", ""], ["'\tx", r"\x1b[2J\r\x9b"]]


@pytest.mark.parametrize(
    "text",
    [
        "g,x\nNone,1.5\nmissing,?\nNone,2\n",
        "Title\n\ng;x\nNone;1,5\nNA;\nNone;2\n",
        "# g x\nNone 1.5\nNA .\nNone 2\n",
    ],
)
def test_pandas_call_gives_the_same_frame(tmp_path, text):
    (path := tmp_path / "it's.csv").write_text(text)
    frame = eval(pandas_call(read_table(path)), {"pd": pd})
    assert str(frame.to_dict("list")) == "{'g': ['None', 'missing', 'None'], 'x': [1.5, nan, 2.0]}"


def test_there_is_no_pandas_call_for_what_pandas_would_misread(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n$1,2\n$3,5\n")
    assert pandas_call(read_table(path)) is None
    assert pandas_call(read_table(b"x,y\n1,2\n3,5\n")) is None
