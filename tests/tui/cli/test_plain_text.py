"""Names and cells are shown as they are, and never obeyed."""

import io
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.writing import write_columns, write_csv

MARKUP, QUOTES, FORMULA = "[bold]size[/]", 'it\'s "a, b"', "=SUM(A1)"
COMMANDS = ["fit", "fit --trees 3", "curve --over lambda", "split", "split --over degree --values 0:1", "columns"]


@pytest.fixture
def awkward(write):
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=24).round(3) for name in (MARKUP, QUOTES, "\x1b[31mλ größe\x07")}
    columns["kind"] = ["[/red]", "=1+1", "\x1b]0;title\x07東京"] * 8
    return write("[red]é.csv", columns | {FORMULA: rng.normal(size=24).round(3)})


@pytest.mark.parametrize("command", COMMANDS)
def test_output_holds_no_control_codes_and_can_be_ascii(regtui, awkward, command):
    printed, plain = regtui(command, awkward), regtui(command, awkward, "--ascii")
    assert (printed.out + printed.err).replace("\n", "").isprintable()
    assert FORMULA in printed.out and "[red]" in printed.out
    assert (plain.out + plain.err).isascii()


def test_tables_and_plots_show_markup_as_text(regtui, awkward):
    table, _, plot = regtui("fit", awkward, "--x", MARKUP).out.partition("\nFit")
    assert all(name in table for name in (MARKUP, QUOTES, "kind=[/red]"))
    assert MARKUP in plot


def test_tune_errors_and_scripts_can_be_ascii(regtui, awkward):
    assert regtui("tune --rows 15 --ascii").out.isascii()
    assert regtui.refusal("fit", awkward, "--ascii", "--target", "größ").isascii()
    assert regtui("fit", awkward, "--ascii", "--code").out.isascii()


def test_names_with_commas_can_be_chosen(regtui, awkward):
    assert regtui.json("fit", awkward, "--features", f"{MARKUP},{QUOTES}")["features"] == [MARKUP, QUOTES]
    columns = regtui.json("columns", awkward, "--category", QUOTES)["columns"]
    assert [column["name"] for column in columns if column["kind"] == "category"] == [QUOTES, "kind"]


def test_predictions_and_scripts_keep_them_harmless(regtui, awkward):
    Path("script.py").write_text(regtui("fit", awkward, "--code", "--save", "m").out, encoding="utf-8")
    printed = regtui("predict m", awkward)
    assert runpy.run_path("script.py")["predictions"] == pytest.approx(printed.predictions)
    assert f"'{FORMULA}" in printed.rows[0] and printed.rows[1]["kind"] == "'=1+1"
    assert printed.out.replace("\n", "").isprintable()


@given(st.lists(st.lists(st.text('=+-@1.e,"a \t\n\r\x1bé', max_size=4), min_size=2, max_size=2), max_size=3))
@settings(max_examples=300)
def test_writing_by_columns_is_as_careful_as_by_rows(rows):
    by_rows, by_columns = io.StringIO(), io.StringIO()
    write_csv(by_rows, ["-1", "a"], rows)
    write_columns(by_columns, list(zip(["-1", "a"], *rows, strict=True)))
    assert by_columns.getvalue() == by_rows.getvalue()
