"""Two cells that differ in meaning never become the same input to a model, however the table is spelled and saved."""

import datetime
import gzip
import json
import random

import numpy as np
import pandas as pd
import pytest

from engine.data.loading import load

ROWS = 120


def amounts(rng):
    currency = rng.choice(["$", "€", ""])

    def spell(value):
        size, letter = (1e6, "M") if value >= 1e6 else (1e3, "K") if value >= 1e3 else (1, "")
        return f"{currency}{value / size:g}{letter}"

    return {value: [spell(value)] for n in range(1, 30) for value in (n * 30, n * 30_000, n * 3_000_000)}


def measures(rng):
    form = rng.choice(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} kg", "{:.2f}%", "{:.6e}"])
    meanings = {n: [form.format(n * 37.25)] for n in range(1, 60)}
    extras = {"low": ["<" + form.format(37.25)], "absent": ["ABSENT", "absent"], "late": ["not measured"], None: [""]}
    return meanings | dict(rng.sample(list(extras.items()), rng.randint(0, 4)))


def weights(rng):
    return {grams: [f"{grams} g", f"{grams / 1_000:g} kg"] for n in range(1, 20) for grams in (n, n * 1_000)}


def durations(rng):
    def clock(seconds):
        hours, minutes = divmod(seconds // 60, 60)
        return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"

    spell = rng.choice([clock, lambda s: str(datetime.timedelta(seconds=s)), lambda s: f"{s // 60}m {s % 60}s"])
    return {seconds: [spell(seconds)] for n in range(61, 90) for seconds in (n, n * 60, n * 61)}


def dates(rng):
    form = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S+02:00"])
    days = (datetime.datetime(1950, 1, 13) + datetime.timedelta(n * 401) for n in range(50))
    return {day: [day.strftime(form)] for day in days} | rng.choice([{}, {"never": ["never"], None: [""]}])


def levels(rng):
    choices = [
        ["0", "1", "2", "3", "3+"],
        ["1. Single", "1. Alone", "2. Married"],
        ["1Fam", "1Story", "1.5Fin", "Duplex"],
        ["1", "1a", "1b", "2", "2a"],
        ["<5", "5", ">5", "5-9"],
        ["02139", "21390", "00213"],
        ["NA", "EU", "AS"],
        ["NPK", "nPK", "NpK", "npk"],
        ["AA", "Aa", "aa"],
        ["✓", "✗", "€"],
        ["2020Q1", "2020Q2", "2021Q1"],
        ["True", "False"],
    ]
    return {level: [level] for level in rng.choice(choices)} | rng.choice([{}, {None: [""]}])


def draw(rng, spellings):
    """Meanings, and a cell for each. Every meaning that is used occurs at least twice."""
    meanings = list(spellings)
    words = [meaning for meaning in meanings if not isinstance(meaning, int | datetime.datetime)]
    half = words + rng.choices(meanings, k=ROWS // 2 - len(words))
    drawn = rng.sample(half * 2, ROWS)
    return drawn, [rng.choice(spellings[meaning]) for meaning in drawn]


@pytest.fixture
def formats(as_csv, as_workbook):
    def records(columns):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    return [
        as_csv,
        lambda columns: as_csv(columns, ";"),
        lambda columns: as_csv(columns, "\t").decode().encode("utf-16"),
        lambda columns: gzip.compress(as_csv(columns, "|")),
        lambda columns: "\n".join(map(json.dumps, records(columns))).encode(),
        lambda columns: as_workbook([list(columns), *zip(*columns.values(), strict=True)]),
        lambda columns: pd.DataFrame(columns).to_parquet(),
    ]


@pytest.mark.parametrize("seed", range(105))
def test_meanings_and_inputs_correspond_one_to_one(seed, formats, model_input):
    rng = random.Random(seed)
    kinds = rng.choices([amounts, measures, measures, weights, durations, dates, levels, levels], k=4)
    drawn = {f"c{place}": draw(rng, kind(rng)) for place, kind in enumerate(kinds)}
    columns = {name: cells for name, (_, cells) in drawn.items()} | {"y": [rng.randint(0, 500) for _ in range(ROWS)]}
    data = load(formats[seed % len(formats)](columns))
    assert data.rows == ROWS
    for name, (meanings, cells) in drawn.items():
        own = [feature.column == name for feature in data.features]
        inputs = [str(row.round(9)) for row in data.X[:, own]]
        assert len(set(meanings)) == len(set(inputs)) == len(set(zip(meanings, inputs, strict=True))), cells
    later = {name: cells[:15] for name, cells in columns.items()}
    np.testing.assert_allclose(model_input(rng.choice(formats)(later), data.features)[0], data.X[:15], rtol=1e-12)
