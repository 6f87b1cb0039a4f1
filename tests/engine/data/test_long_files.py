"""Files that are streamed or sampled give what they would if they were read whole."""

import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

from engine import InputError, limits, spool
from engine.data.loading import ReadOptions, Subsample, load, read_rows, read_table, write_table
from engine.data.tables import files, parsing, reading, records, streaming
from engine.data.tables.shapes import ByteTexts

ROWS = 3_000
RNG = np.random.default_rng(0)
NUMBERS = [f"{value:.2f}" for value in RNG.uniform(20, 900, ROWS)]
EARLY_DAYS = [f"{RNG.integers(1, 13):02}/{RNG.integers(1, 13):02}/{RNG.integers(2000, 2020)}" for _ in range(ROWS)]
ISO_DAYS = [str(np.datetime64(int(day), "D")) for day in RNG.integers(10_000, 19_000, 200)]
LEVELS = RNG.choice(["Oslo", "Rome"], ROWS).tolist()


def suffixed(unit, count=ROWS):
    return [number + unit for number in NUMBERS[:count]]


CASES = {
    "a late day settles the order": (ISO_DAYS, [*EARLY_DAYS, "02/25/2011"]),
    "against training's order": ([f"25/{day[3:]}" for day in EARLY_DAYS[:99]], [*EARLY_DAYS, "02/25/2011"]),
    "no day settles it": (ISO_DAYS, EARLY_DAYS),
    "two orders in one file": (ISO_DAYS, [*(f"25/{day[3:]}" for day in EARLY_DAYS), *["02/25/2011"] * 400]),
    "a late decimal comma": (NUMBERS[:99], [*(f"{n % 9 + 1},{n % 900 + 100}" for n in range(ROWS)), "1,5"]),
    "no decimal mark": (list("123456789"), [f"{n % 9 + 1},{n % 900 + 100}" for n in range(ROWS)]),
    "bare numbers before percentages": (suffixed("%", 99), [*NUMBERS[:500], *suffixed("%")]),
    "a late foreign unit": (suffixed(" kg", 99), [*suffixed(" kg"), "12 lb"]),
    "a run of odd units": (suffixed(" kg", 99), [*suffixed(" kg"), *suffixed(" zz", 300)]),
    "a unit that training lacked": (NUMBERS[:99], [*NUMBERS[:500], *suffixed("%")]),
    "strays": (NUMBERS[:99], ["oops", *NUMBERS[:2_000], "eh", *NUMBERS[:900], "oops", "what", ""]),
    "a run of words": (NUMBERS[:99], [*NUMBERS, *["lost", "gone"] * 1_000]),
    "only words": (NUMBERS[:99], LEVELS),
    "late amounts": (NUMBERS[:99], [*NUMBERS, "1,234.5"]),
    "codes far apart": (NUMBERS[:99], ["-999", *NUMBERS, "-999"]),
    "bounds": ([*NUMBERS[:99], "<2", "<2"], ["<3", ">999", *NUMBERS, "<2", ">1000"]),
    "new levels": (LEVELS[:99], ["Bonn", *LEVELS, *"abcdefg", "Bonn", ""]),
    "blank at first": (NUMBERS[:99], [*[""] * ROWS, *NUMBERS[:50]]),
}


@pytest.fixture
def in_small_blocks(monkeypatch):
    def shrink():
        for module in (files, parsing):
            monkeypatch.setattr(module, "BLOCK", 1_000)
        monkeypatch.setattr(records, "BLOCK_CELLS", 500)
        monkeypatch.setattr(records, "PACKED_BYTES", 100)
        monkeypatch.setattr(streaming, "WHOLE_CELLS", 0)
        monkeypatch.setattr(streaming, "GUIDE_ROWS", 200)
        monkeypatch.setattr(reading, "SAMPLED_CELLS", 0)
        monkeypatch.setattr(spool, "IN_MEMORY", 100)

    return shrink


def predicted(content, features, sample=None):
    """The blocks' count; and X, the notes and the output, or else the refusal."""
    try:
        rows, out = read_rows(content, ReadOptions(), features, sample), io.StringIO()
        blocks = list(rows)
    except InputError as error:
        return None, str(error)
    write_table(out, rows.header, rows.written(), ["prediction"], [[X[:, 0]] for X in blocks])
    return len(blocks), (np.vstack(blocks).tobytes(), rows.notes, out.getvalue())


@pytest.mark.parametrize("case", CASES)
def test_blocks_are_read_as_the_whole_file_is(case, with_target, in_small_blocks):
    training, later = map(with_target, CASES[case])
    features = load(training).features
    count, whole = predicted(later, features)
    in_small_blocks()
    blocks, streamed = predicted(later, features)
    assert streamed == whole
    assert count is None or (count == 1 and blocks > 3)


def long_table():
    frame = pd.DataFrame({"x": np.arange(ROWS) + 1.5, "city": LEVELS, "y": np.array(NUMBERS, float)})
    return frame.assign(y=frame.y.mask(np.arange(ROWS) % 10 == 0))


FORMATS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "footer": lambda frame: frame.to_csv(index=False).encode() + b"Total,,5\nSource: made up,,\n",
    "blank lines": lambda frame: frame.to_csv(index=False).replace("\n", "\n\n\n").encode(),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True).encode(),
    "parquet": lambda frame: frame.to_parquet(row_group_size=700),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_past_the_limits_gives_the_sample_that_it_would_within_them(name, in_small_blocks, monkeypatch):
    content = FORMATS[name](long_table())
    whole = load(content, rows=300, seed=4)
    streamed = predicted(content, whole.features)[1]
    in_small_blocks()
    monkeypatch.setattr(limits, "ROWS", 1_000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 30_000)
    with pytest.raises(InputError, match=r"past the limit.*--rows"):
        load(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    sampled = load("-", rows=300, seed=4)
    assert sampled.rows == 300 and "has 3,000 rows" in next(n.message for n in sampled.notes if n.code == "sample")
    np.testing.assert_array_equal(sampled.column("x"), sampled.numbers + 0.5)
    np.testing.assert_array_equal(sampled.X, whole.X)
    assert predicted(content, whole.features)[1] == streamed


def test_every_row_is_as_likely_to_be_sampled():
    numbers = np.arange(1, 1_001)
    chosen = np.array([Subsample(50, seed).among(numbers) for seed in range(400)])
    assert kstest((chosen + RNG.random(chosen.shape)).ravel() / 1_000, "uniform").pvalue > 0.01
    assert np.count_nonzero(np.diff(chosen) == 1) == pytest.approx(400 * 50 * 49 / 1_000, rel=0.1)
    assert set(chosen[0]) < set(Subsample(51).among(numbers))


def test_predicting_a_sample_writes_just_its_rows(in_small_blocks):
    content = FORMATS["csv"](long_table())
    features = load(content).features
    in_small_blocks()
    written = pd.read_csv(io.StringIO(predicted(content, features, Subsample(40, 1))[1][2]))
    assert list(written.x) == list(written.prediction) == list(Subsample(40, 1).among(np.arange(ROWS) + 1) + 1.5)


def test_uniform_json_lines_are_read_as_any_others(monkeypatch):
    values = [1, -2.5e-7, None, True, "", " a, b ", 'say "a": 1', "é\n/", "null", "true story", "\\", float("nan")]
    rows = [{"n": n, "deep": {'a":': value, "b": "[x]"}, "y": n % 7} for n, value in enumerate(values * 3)]
    content = "".join(json.dumps(row) + "\n" for row in rows)
    assert records._uniform_rows(content, {})

    def texts():
        table = read_table(content.encode())
        return {column.name: [column.cells.text(row) for row in range(table.rows)] for column in table.columns}

    quick = texts()
    monkeypatch.setattr(records, "UNIFORM_KEYS", 0)
    assert texts() == quick and quick['deep.a":'][5:8] == ["a, b", 'say "a": 1', "é /"]


def stamps(spelling):
    moments = pd.to_datetime(RNG.integers(-(10**14), 10**15, ROWS), unit="us")
    return list(moments.strftime(spelling))


def amounts(spelling, scale=1e4):
    return [spelling.format(value) for value in RNG.lognormal(0, 2, ROWS) * RNG.choice([-1, 1, 1], ROWS) * scale]


SPELLED = {
    "iso": stamps("%Y-%m-%d %H:%M:%S"),
    "fractions": stamps("%Y-%m-%dT%H:%M:%S.%fZ") + stamps("%Y-%m-%dT%H:%M:%S.%f123Z"),
    "zones": stamps("%Y-%m-%d %H:%M+05:30") + stamps("%Y-%m-%d %H:%M:%S-0800"),
    "day first": [*stamps("%d/%m/%Y %H:%M"), "01/02/2003 24:10", "01/02/2003 10:61", "31/02/2003 10:10", "soon"],
    "twelve hours": stamps("%m/%d/%y %I:%M:%S %p"),
    "month names": stamps("%d %b %Y, %H:%M:%S"),
    "dollars": [*amounts("${:,.2f}"), "NA", " $5.00 ", "", "free", "free", "<$1", "$1,23.4"],
    "brackets": [f"({text[1:]})" if text[0] == "-" else text for text in amounts("{:,.3f}", 1)],
    "euros": [text.translate(str.maketrans(",.", ".,")) for text in amounts("{:,.2f} €")],
    "magnitudes": amounts("${:.3f}K", 10) + amounts("${:.6f}M", 1),
    "units": amounts("{:.9f} kg", 100) + amounts("{:.1f} g") + amounts("{:.13f} kg", 1e-2),
    "zeros": [f"{n % 10},{n:03}"[:5] for n in range(ROWS)],
    "durations": [f"{n // 60}:{n % 60:02}:{n % 7:02}" for n in range(ROWS)],
    "longer further down": [*amounts("{:.1f}%"), "1234567890123456789012345678.5%"],
    "mostly one word": [*amounts("{:.1f}%"), *["none"] * 30_000],
    "names after all": [*amounts("{:.1f}%")[:500], *(f"n{n}x" for n in range(ROWS))],
}


@pytest.mark.parametrize("name", SPELLED)
def test_reading_by_shape_gives_what_reading_each_text_does(name, as_csv, monkeypatch):
    content = as_csv({"y": range(len(SPELLED[name])), "v": SPELLED[name]})

    def read(many):
        monkeypatch.setattr(parsing, "MANY_TEXTS", many)
        column = read_table(content).column("v")
        said = column.kind, column.reading, column.spelling, column.units, column.notes, column.levels
        arrays = column.values, column.local_days, column.is_missing
        return said, [array.tobytes() for array in arrays], column.words and column.words.texts, column.cells.texts

    *quick, texts = read(2_900)
    assert quick == list(read(10**9)[:-1])
    assert isinstance(texts, ByteTexts) == (name != "longer further down")
    monkeypatch.setattr(records, "MANY_TEXTS", 0)
    stored = read_table(pd.DataFrame({"v": SPELLED[name]}).to_parquet()).column("v")
    assert stored.values.tobytes() == quick[1][0] and isinstance(stored.cells.texts, ByteTexts)


@pytest.mark.parametrize(
    "lines",
    [
        "",
        "NA,inf,3\n",
        "1,2\n",
        "1,2,3,4\n",
        "1,2\n1,2,3,4\n",
        ",,\n",
        "\n",
        "a,b,c\n",
        '"1",2,3\n',
        "1,x,3\n",
        "1,2,3\r",
    ],
)
def test_reading_at_once_gives_what_reading_in_blocks_does(lines, tmp_path, monkeypatch):
    body = "".join(f"{number},{n},{n / 7}\n" for n, number in enumerate(NUMBERS[:500]))
    (path := tmp_path / "table.gz").write_bytes(f"A title, of sorts\na,b,c\n{body}{lines}{body}".encode())

    def read(sizes):
        monkeypatch.setattr(parsing, "AT_ONCE_BYTES", sizes)
        table = read_table(path)
        return table.notes, [(c.values.tobytes(), c.spelling, c.notes) for c in table.columns]

    in_blocks = read(())
    if not lines:
        monkeypatch.delattr(parsing.Parser, "frames")
    assert read(range(10**9)) == in_blocks
