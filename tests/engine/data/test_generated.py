"""Seeded made-up files: well-formed ones are read exactly, and no others do worse than be refused."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import pytest

from engine import work
from engine.data.loading import describe, load, read_table, select
from engine.data.tables import files, parsing
from engine.data.tables.options import ReadOptions, Selection
from engine.messages import InputError
from tests.engine.data.predicting import write_predictions

PIECES = [
    *',,,;;\t\t|  \n\n\n\n\r""\'#\\.-%$()=\0\x1b\x1e\x1fé−²{[',
    *["1", "2", "37", "1.5", "1,234", "1e999", "9" * 25, "NA", "a", "b", "Total", "sep=", "---", "True", "٣"],
    *["2024-01-31", "01/02/2024", "0000-00-00", "9999-99", " 10:30", "May", '{"a":', "}"],
]
WORDS = ["red", "dark blue", "it's", 'a "b"', "x, y", "p;q", "Ångström", "two\nlines"]


def scrambled(rng):
    if rng.random() < 0.4:
        return "".join(rng.choices(PIECES, k=rng.randint(1, 40)))
    width, sep, pool = (
        rng.randint(1, 4),
        rng.choice(",;\t "),
        rng.sample(PIECES, 4) + ["1", "2.5", "a"] * rng.randint(0, 3),
    )
    rows = [[rng.choice(pool) for _ in range(width + (rng.random() < 0.05))] for _ in range(rng.randint(1, 9))]
    return "\n".join(map(sep.join, [list("abcd"[:width])] * rng.randint(0, 1) + rows))


def is_usable(rng):
    content = scrambled(rng).encode()
    options = rng.choice(
        [ReadOptions()] * 6
        + [ReadOptions(header=True), ReadOptions(header=False), ReadOptions(sep="space", skip=1, decimal=",")]
    )
    with suppress(InputError):
        table = read_table(content, options)
        assert len(describe(table)) == len(table.names)
        data = select(table, Selection(missing=rng.choice(["fill", "drop"])), rng.choice([None, table]))
        assert np.isfinite(data.y).all() and data.X.shape == (data.rows, len(data.features))
        write_predictions(content, options, data.features, lambda X: X[:, 0], io.StringIO())
        return True
    return False


def test_any_text_is_read_or_refused():
    assert sum(is_usable(random.Random(seed)) for seed in range(700)) > 50


def well_formed(rng):
    """A file, and its last column."""
    sep, rows, mark = rng.choice(",;\t|"), rng.choice([3, 8, 60, 500]), rng.choice("..,")
    words = rng.sample(WORDS, 3)
    makers = [
        lambda: rng.choice(words),
        lambda: str(rng.randint(-50, 5_000)),
        lambda: f"{rng.gauss(0, 30):.2f}".replace(".", mark) if rng.random() < 0.9 else "",
        lambda: f"2024-0{rng.randint(1, 9)}-1{rng.randint(0, 9)} 10:30",
    ]
    columns, y = rng.choices(makers, k=rng.randint(1, 5)), [round(rng.gauss(0, 900), 2) for _ in range(rows)]
    out = io.StringIO()
    out.write(rng.choice(["", "", "A title, of sorts\n\n", "# comment\n"]))
    writer = csv.writer(out, delimiter=sep, quoting=rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL]))
    writer.writerow([*(rng.choice(["c", "long name "]) + str(place) for place in range(len(columns))), "y"])
    writer.writerows([*(make() for make in columns), str(value).replace(".", mark)] for value in y)
    return out.getvalue().encode(rng.choice(["utf-8", "utf-16", "cp1252"])), y


@pytest.mark.parametrize("seed", range(80))
def test_well_formed_files_are_read_exactly(seed, monkeypatch):
    for module in (files, parsing):  # Small blocks put their ends inside quoted fields.
        monkeypatch.setattr(module, "BLOCK", 3_002)
    content, y = well_formed(random.Random(seed))
    assert read_table(content).column("y").values.tolist() == y


def long_file(last):
    return "x,g,y\n" + "".join(f"{n}.5,{n % 3},{n * 7 % 1000}\n" for n in range(200_000)) + last


@pytest.mark.parametrize(
    ("last", "encoding", "x", "code"),
    [
        ("déjà,1,2\n", "cp1252", np.nan, "stray-values"),
        ('"1,234.5",1,2\n', "utf-8", 1234.5, None),
        ("1,2,3,4\n", "utf-8", 199_999.5, "ragged-rows"),
    ],
)
def test_a_surprise_far_down_a_file(last, encoding, x, code):
    data = load(long_file(last).encode(encoding))
    np.testing.assert_equal(data.X[-1, 0], x)
    assert [note.code for note in data.notes][:1] == ([code] if code else [])
    assert all(str(200_001 + (code == "ragged-rows")) in note.message for note in data.notes[:1])


def test_reading_reports_progress_and_can_be_cancelled():
    content, seen = long_file("").encode(), []
    with work.session(on_progress=seen.append):
        read_table(content)
    assert seen == sorted(seen) and len(seen) > 2 and seen[-1] == 1
    with work.session(is_stale=lambda: True), pytest.raises(work.Cancelled):
        read_table(content)
