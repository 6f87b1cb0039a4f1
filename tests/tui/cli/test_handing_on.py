"""predict --interval, score, explain and report."""

import io
import shlex
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

AWKWARD = "<script>alert(1)</script> $x_1$ \\frac 価格"
FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def table(regtui):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.integers(30, 120, 400), AWKWARD: rng.choice(["<b>&amp;", "$$", "b"], 400)})
    frame["owner"] = [f"Private Person {n}" for n in range(400)]
    frame["price"] = (50 * frame.area + 900 * (frame[AWKWARD] == "$$") + rng.normal(0, 100, 400)).round()
    frame["sold"] = np.where(rng.logistic(frame.area, 10) > 75, "yes", "no")
    frame.drop(columns="sold")[:300].to_csv("old.csv", index=False)
    frame[300:].to_csv("new.csv", index=False)
    frame[["area", "sold"]].to_csv("sold.csv", index=False)
    return frame


def test_intervals_and_score_agree(regtui, table):
    regtui("fit old.csv --save m")
    found = pd.read_csv(io.StringIO(regtui("predict m new.csv --interval 0.9").out))
    assert list(found.columns[-3:]) == ["prediction", "low", "high"]
    assert (found.high - found.low).mean() == pytest.approx(2 * 164.5, rel=0.15)
    scored = regtui.json("score m new.csv --strict")
    assert scored["coverage_90"] == found.price.between(found.low, found.high).mean()
    assert scored["rmse"] == pytest.approx(np.sqrt(np.mean((found.price - found.prediction) ** 2)))
    assert scored["expected_rmse"] == pytest.approx(regtui.json("fit old.csv")["cv_rmse"])


@pytest.mark.parametrize("command", ["predict", "score"])
def test_strict_turns_a_warning_into_an_error_and_writes_nothing(regtui, table, command):
    regtui("fit old.csv --save m")
    table.assign(area=table.area.where(table.index % 2 == 0)).to_csv("new.csv", index=False)
    assert "'area' is blank in 50% of rows" in (printed := regtui(f"{command} m new.csv")).out + printed.err
    assert "'area' is blank" in regtui.refusal(f"{command} m new.csv --strict")


def test_two_classes_get_a_label_at_the_threshold(regtui, table):
    regtui("fit sold.csv --target sold --save m")
    found = pd.read_csv(io.StringIO(regtui("predict m sold.csv --threshold 0.2").out))
    assert found["class"].tolist() == np.where(found.prediction > 0.2, "yes", "no").tolist()
    assert regtui.json("score m sold.csv --threshold 0.2")["error_rate"] == (found["class"] != found.sold).mean()
    assert "probability" in regtui.refusal("predict m sold.csv --interval 0.9")


def test_a_saved_model_explains_itself_without_its_table(regtui, table):
    regtui("fit old.csv --save m")
    of_table = regtui.json("explain old.csv --degree 1")
    Path("old.csv").unlink()
    of_model = regtui.json("explain m")
    assert [each["effects"] for each in of_model["features"]] == [each["effects"] for each in of_table["features"]]
    assert "+10 → +50" in regtui("explain m").out and of_model["source"] == "old.csv"


def test_saving_rows_is_said(regtui, table):
    assert "contains the training rows" in regtui("fit old.csv --neighbors 3 --bag 2 --save m").err
    assert "contains the training rows" not in regtui("fit old.csv --save m").err


def test_a_format_1_model_must_be_refitted_for_intervals(regtui, table):
    model = shlex.quote(str(min(FIXTURES.glob("format-1/linear*.regtui"))))
    assert "Refit" in regtui.refusal(f"predict {model} new.csv --interval 0.9")
    assert "Refit" in regtui.refusal(f"explain {model}")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, text):
        self.text += text


def test_the_report_stands_alone_keeps_text_as_text_and_names_nobody(regtui, table):
    regtui("report old.csv --degree 1 --test new.csv -o r.html")
    page = Page("r.html")
    assert "svg" in page.tags and not page.tags & {"script", "b", "link"}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert AWKWARD in page.text and "<b>&amp;" in page.text and "Private Person" not in page.text
    assert "regtui report old.csv --degree 1 --test new.csv -o r.html" in page.text
    order = [page.text.index(title) for title in ("Conclusions", "The data", "Errors\n", "Drivers", "Bias and")]
    assert order == sorted(order)


def test_a_report_of_two_classes_leads_with_its_warnings(regtui, table):
    table.assign(copy=table.sold.str.upper())[["area", "copy", "sold"]].to_csv("sold.csv", index=False)
    regtui("report sold.csv --target sold -o r.html")
    text = Page("r.html").text
    assert text.index("Left out 'copy'") < text.index("wrong on") < text.index("Candidates") < text.index("ROC")
    assert "-o report.html" in regtui.refusal("report sold.csv -o sold.csv")


def test_a_report_does_not_name_its_owners_folders(regtui, flats, tmp_path):
    regtui("report --degree 1 -o", tmp_path / "flats.html", tmp_path / flats)
    page = (tmp_path / "flats.html").read_text()
    assert str(tmp_path) not in page
    assert "-o ./flats.html ./flats.csv" in page


@pytest.mark.parametrize("whole_cells", [100, 500_000])
def test_score_leaves_out_totals_and_reads_curly_quotes_as_training_does(regtui, monkeypatch, whole_cells):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"town": rng.choice(["Oslo", "St John's"], 80), "area": rng.integers(30, 120, 80)})
    frame["price"] = 20 * frame.area + 300 * (frame.town == "Oslo") + rng.integers(50, size=80)
    frame.to_csv("clean.csv", index=False)
    text = frame.to_csv(index=False).replace("'", "’") + f"Total,{frame.area.sum()},{frame.price.sum()}\n"
    Path("saved.csv").write_text(text, encoding="utf-8")
    regtui("fit clean.csv --save m")
    monkeypatch.setattr("engine.data.tables.streaming.WHOLE_CELLS", whole_cells)
    clean, saved = (regtui.json(f"score m {name}.csv --strict") for name in ("clean", "saved"))
    assert (saved["rows"], saved["rmse"]) == (80, clean["rmse"])
    assert len(regtui("predict m saved.csv").rows) == 81
