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
import zipfile

import openpyxl
import pandas as pd
import pytest

from engine import limits
from engine.data.loading import load, read_table
from engine.data.tables import files
from engine.data.tables.options import ReadOptions
from engine.messages import InputError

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
    assert "--sheet" in data.notes[0].message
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
    heavy = "{'pandas', 'clevercsv', 'ftfy', 'python_calamine', 'pyarrow'}"
    code = f"import sys, engine.data.loading, engine.data.samples; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
