import shlex
from pathlib import Path

import pytest

PROBLEM = "--truth 'x1^2 - x2' --range -2:2 --noise '0.1*abs(x1)' --rows 50 --seed 3"


def test_sample_writes_the_rows_that_fit_uses(regtui):
    Path("rows.csv").write_text(regtui(f"sample {PROBLEM}").out)
    drawn, read = (regtui.json(f"fit {data} --degree 2") for data in (PROBLEM, "rows.csv"))
    assert read["coefficients"] == pytest.approx(drawn["coefficients"])
    assert drawn["coefficients"]["x1^2"] == pytest.approx(1, abs=0.05)


def test_sample_writes_classes_as_whole_numbers(regtui):
    assert {row["y"] for row in regtui("sample --problem two-class").rows} == {"0", "1"}


def test_split_shows_a_bound_or_a_question_mark_for_a_bias_that_it_cannot_measure(regtui):
    assert "<0.0" in regtui("split --rows 10 --design grid --degree 9").out
    assert ["bias²", "?"] in map(str.split, regtui("split --rows 10 --degree 9").out.splitlines())


def test_the_script_for_a_formula_runs(regtui):
    exec(regtui(f"fit {PROBLEM} --degree 2 --code").out, {})


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("fit --truth x --problem step", "just one"),
        ("fit --sample penguins --design grid", "not to a table"),
        ("curve --noise x --over noise", "cannot be swept"),
        (f"sample --truth {shlex.quote('9**9**9**9')}", "limit"),
    ],
)
def test_refusals(regtui, line, reason):
    assert reason in regtui.refusal(line)
