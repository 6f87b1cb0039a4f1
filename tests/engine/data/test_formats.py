"""Containers other than plain text, and the ways in which a file cannot be opened."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import threading
import uuid
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest

from engine import limits
from engine.data.loading import load, read_table
from engine.data.tables import files
from engine.data.tables.options import ReadOptions
from engine.messages import InputError
from tests.engine.data.predicting import write_predictions

RECORDS = [
    {"kind": "a", "x": 0.1 + 0.2, "y": 1.234},
    {"kind": "b", "x": 2.0, "y": 5.678},
    {"kind": "a", "x": -7.5, "y": 9.0},
]
FRAME = pd.DataFrame(RECORDS)
CSV = FRAME.to_csv(index=False).encode()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


FORMATS = {
    "gzip": gzip.compress(CSV, mtime=0),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped({"t.csv": CSV, "__MACOSX/._t.csv": b"\0"}),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "JSON list": json.dumps(RECORDS, indent=2).encode(),
    "JSON wrapped": json.dumps({"count": 3, "results": RECORDS}).encode(),
    "JSON columns": json.dumps(FRAME.to_dict()).encode(),
    "JSON split": json.dumps(FRAME.to_dict("split")).encode(),
    "Parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_formats_are_known_by_content_and_keep_every_digit(content):
    data = load(content)
    assert (data.X.tolist(), data.y.tolist()) == ([[0, 0.1 + 0.2], [1, 2], [0, -7.5]], [1.234, 5.678, 9])


@pytest.mark.parametrize("name", [*FORMATS, "xlsx"])
def test_damaged_files_are_read_or_refused_plainly(name):
    content = FORMATS.get(name) or workbook(a=[["x", "y"], [1, 2], [3, 5]])
    refused = 0
    for place in range(4, len(content), 1 + len(content) // 40):
        for damaged in (content[:place], content[:place] + b"\xff" + content[place + 1 :]):
            try:
                load(damaged)
            except InputError:
                refused += 1
    assert refused


def test_json_keys_may_be_nested_absent_or_late():
    lines = [{"a": {"b": n}, "y": n} for n in range(2_500)] + [{"y": 1, "late": True}]
    table = read_table("\n".join(map(json.dumps, lines)).encode())
    assert {column.name: column.missing for column in table.columns} == {"a.b": 1, "y": 0, "late": 2_500}


def test_parquet_keeps_dates_and_drops_the_stored_index():
    frame = FRAME.assign(when=pd.to_datetime(["1970-01-02", "1970-01-03", None], utc=True)).set_axis([7, 3, 9])
    data = load(frame.to_parquet(), target="y")
    assert [feature.name for feature in data.features] == ["kind", "x", "when"]
    assert str(data.X[:, 2].tolist()) == "[1.0, 2.0, nan]"


def test_parquet_without_pyarrow_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r'pip install "\.\[parquet\]"'):
        read_table(FORMATS["Parquet"])


def test_workbook_skips_a_cover_sheet_and_reads_dates():
    rows = [[None, datetime.date(1970, 1, day), 1.234 * day, day % 2] for day in (2, 3, 5)]
    table = [["Title"], [], [None, "when", "x", "y"], *rows]
    content = workbook(Cover=[["About this book"]], Data=table, More=[["p", "q"], [1, 2], [3, 7]])
    data = load(content)
    assert data.X.tolist() == [[1, 2.468], [2, 3.702], [4, 6.17]]
    assert any("--sheet" in note.message for note in data.notes)
    assert load(content, sheet="more").target == load(content, sheet="3").target == "q"
    assert read_table(content, ReadOptions(sheet="Data", skip=2)).notes == ()
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        load(content, sheet="Dta")


def test_skip_counts_a_sheets_empty_rows():
    content = workbook(a=[[], [], ["p", "q"], [1, 2], ["x", "y"], [3, 7], [4, 1]])
    assert read_table(content, ReadOptions(skip=4)).names == ("x", "y")


def test_standard_input_and_named_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMATS["gzip"])))
    assert load("-").rows == 3
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CSV], daemon=True).start()
    assert load(pipe).rows == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (bytes(range(256)) * 4, "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\0\0\1\0\x08\x06", "binary"),
        (b"<!DOCTYPE html><p>Not found", "web page"),
        (FORMATS["gzip"][:-12], "damaged"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "holds 2 files"),
        (b'{"a": 1}\n{"a": }\n', "Line 2"),
        (b'{"a":' * 5_000, "nested"),
    ],
    ids=range(9),
)
def test_what_is_not_a_table_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content)


def test_paths_that_cannot_be_read(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    for path, cause in ((tmp_path, "is a folder"), (tmp_path / "no.csv", "no file"), (loop, "Cannot read")):
        with pytest.raises(InputError, match=cause):
            read_table(path)


@pytest.mark.parametrize(
    "keywords",
    [{"sep": "ab"}, {"encoding": "rot13"}, {"decimal": "x"}, {"skip": -1}, {"date_format": "%Q"}, {"sheet": "a"}],
    ids=str,
)
def test_bad_options_name_their_flag(keywords):
    with pytest.raises(InputError, match="--" + next(iter(keywords)).replace("_", "-")):
        load(CSV, **keywords)


@pytest.mark.parametrize("name", ["gzip", "JSON lines", "Parquet"])
@pytest.mark.parametrize(("limit", "what"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells")])
def test_size_limits(monkeypatch, name, limit, what):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=f"{what} is past the limit of 1"):
        read_table(FORMATS[name])


def test_a_bomb_is_refused_from_its_first_part(monkeypatch):
    monkeypatch.setattr(files, "PROJECT_AFTER", 16 * files.BLOCK)
    with pytest.raises(InputError, match="unpacked data is past the limit"):
        read_table(gzip.compress(b"1" * 10_000_000) * 1_000)


@pytest.mark.parametrize("row", [1_000_000, 50_000])
def test_a_far_cell_in_a_sheet_is_refused_before_it_is_allocated(row):
    with pytest.raises(InputError, match="cells is past the limit"):
        with zipfile.ZipFile(io.BytesIO(workbook(a=[[1, 2], [3, 4]]))) as book:
            members = {name: book.read(name).replace(b'r="B2"', b'r="ZZ%d"' % row) for name in book.namelist()}
        read_table(zipped(members))


def test_the_readers_are_imported_only_when_a_file_is_opened():
    heavy = "{'pandas', 'ftfy', 'python_calamine', 'pyarrow'}"
    code = f"import sys, engine.data.loading, engine.data.samples; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_merged_cells_fill_their_range(as_workbook):
    rows = [["Yields by plot"], ["plot", "a", "b", "y"], ["A", 1, 2, 3], [None, 4, None, 6], ["B", 7, 1, 2]]
    data = load(
        as_workbook([*rows, [None, 3, 5, 9], ["Source: us"]], merged=["A1:D1", "A3:A4", "A5:A6", "B4:C4", "A7:C7"])
    )
    assert data.X.tolist() == [[0, 1, 2], [0, 4, 4], [1, 7, 1], [1, 3, 5]]


def test_merged_headings_join_the_names_below_them(as_workbook):
    rows = [[None, "site", "In", None, "Out", None, "y"], [None, None, "t", "rh", "t", "rh"]]
    rows += [[None, n, n + 1, 2 * n, 7, n % 2, n * n] for n in range(5)]
    table = read_table(as_workbook(rows, merged=["B1:B2", "C1:D1", "E1:F1", "G1:G2"]))
    assert (table.names, table.rows) == (("site", "In t", "In rh", "Out t", "Out rh", "y"), 5)


def test_a_sheets_formats_are_read_as_they_show(as_workbook):
    rows = [[None, "share", "literal", "zip", "y"], *([None, n / 8, n, 2139 + n % 2, n * n] for n in range(6))]
    data = load(as_workbook(rows, {"B": "0.0%;[Red]-0.0%", "C": '0"%"', "D": "00000"}))
    assert (data.X[1].tolist(), data.features[2].levels) == ([12.5, 1, 1], ("02139", "02140"))


def test_hidden_rows_are_used_and_pointed_out(as_workbook):
    data = load(as_workbook([["x", "y"], [1, 2], [3, 5], [4, 4], [8, 1]], hidden=[3, 4]))
    assert data.rows == 4
    assert [(note.severity, "2 rows" in note.message) for note in data.notes] == [("warning", True)]


def parquet(**columns):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), out, row_group_size=2)
    return out.getvalue()


def test_parquet_keeps_its_types(model_input):
    content = parquet(
        single=pyarrow.array([0.1, None, 2.5], pyarrow.float32()),
        money=[Decimal("1.10"), Decimal("2.25"), None],
        day=[datetime.date(1970, 1, n) for n in (2, 3, 9)],
        clock=[datetime.time(n, 30) for n in (7, 9, 23)],
        view=pyarrow.array(["a", "b", "a"], pyarrow.string_view()),
        packed=pyarrow.array(["v", "v", "u"]).dictionary_encode(),
        flag=[True, False, True],
        y=[1, 5, 2],
    )
    data = load(content)
    expected = [[0.1, 1.1, 1, 7.5, 0, 1, 1], [np.nan, 2.25, 2, 9.5, 1, 1, 0], [2.5, np.nan, 8, 23.5, 0, 0, 1]]
    np.testing.assert_array_equal(data.X, expected)
    np.testing.assert_array_equal(model_input(content, data.features)[0], expected)


def test_odd_parquet_columns_are_named_and_do_not_refuse_the_file():
    keys = [uuid.UUID(int=n) for n in range(3)]
    content = parquet(
        key=pyarrow.array([key.bytes for key in keys], pyarrow.uuid()),
        blob=[b"\xff", b"\xfe", b"\x00"],
        tags=[[1], [], [2, 3]],
        nothing=[None] * 3,
        big=[2**60 + n for n in range(3)],
        x=[1, 2, 4],
        y=[3, 1, 2],
    )
    data, out = load(content, drop="big"), io.StringIO()
    assert [feature.name for feature in data.features] == ["x"]
    assert all(repr(name) in " ".join(note.message for note in data.notes) for name in ("key", "blob", "tags"))
    write_predictions(content, ReadOptions(), data.features, lambda X: X[:, 0], out)
    assert out.getvalue().splitlines()[:3:2] == ["key,nothing,big,x,y,prediction", f"{keys[1]},,{2**60 + 1},2,1,2.0"]


@pytest.mark.parametrize("levels", [("✓", "✗"), ("€", "£"), ("é", "ü"), ("한", "국")])
@pytest.mark.parametrize("ascii_rows", [0, 300_000])
def test_a_few_symbols_are_enough_to_know_utf_8(levels, ascii_rows):
    content = ("g,y\n" + "a,1\n" * ascii_rows + "".join(f"{levels[n % 2]},{n}\n" for n in range(6))).encode()
    assert set(read_table(content).column("g").levels) - {"a"} == set(levels)


@pytest.mark.parametrize(("ending", "shares"), [("xls", [0.25, 0.075, 1.2]), ("ods", [25, 7.5, 120])])
def test_other_workbooks_give_durations_in_hours_and_only_xls_hides_its_percentages(ending, shares):
    table = read_table(Path(__file__).parents[2] / "fixtures" / "workbooks" / f"formats.{ending}")
    assert table.column("took").values[:3].tolist() == [1.5, 30.25, 0.5]
    assert table.column("share").values[:3].tolist() == shares
