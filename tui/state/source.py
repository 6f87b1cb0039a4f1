"""Which rows are being studied."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

from engine.data.custom import DESIGN, NOISE_SD, RANGE, TRUTH, make_problem
from engine.data.dataset import Data
from engine.data.loading import (
    ReadOptions,
    Selection,
    Subsample,
    Table,
    file_named,
    read_table,
    read_test_table,
    reread,
    select,
    subsample,
)
from engine.data.points import POINTS, Edits, edited
from engine.data.problems import PROBLEMS, ROWS, Problem
from engine.data.samples import SAMPLES, sample_table
from engine.data.sampling import draw_with_test
from engine.messages import InputError
from engine.params import Choice, Param, params_of

SAMPLE = Choice("sample", "A bundled real table", options=SAMPLES)
PROBLEM = Choice("problem", "A made-up problem whose truth is known", options=PROBLEMS)
TEST = Param("test", "A second file, to measure test error on.", "FILE")
_make_problem = lru_cache(maxsize=64)(make_problem)
_AS_FOUND, _EVERYTHING = ReadOptions(), Selection()


@dataclass(frozen=True)
class Source:
    path: str | None = None
    sample: Annotated[str | None, SAMPLE] = None
    problem: Annotated[str | None, PROBLEM] = None
    truth: Annotated[str | None, TRUTH] = None
    """It takes the place of the sine's, so `problem` is set too."""
    range: Annotated[tuple[float, float] | None, RANGE] = None
    design: Annotated[str, DESIGN] = "random"
    rows: Annotated[int | None, ROWS] = None
    noise: Annotated[float | str | None, NOISE_SD] = None
    points: Annotated[Edits, POINTS] = ()
    test: Annotated[str | None, TEST] = None
    reading: ReadOptions = _AS_FOUND
    selection: Selection = _EVERYTHING
    table: Table | None = None
    test_table: Table | None = None

    def changed(self, **changes: Any) -> "Source":
        """Takes the fields of its reading options and its selection as well as its own."""
        if changes.keys() & {"target", "features", "drop", "keep"}:
            changes.setdefault("points", ())  # They were points of other columns.
        for field, options in (("reading", self.reading), ("selection", self.selection)):
            if own := {name: changes.pop(name) for name in params_of(options).keys() & changes}:
                changes[field] = replace(options, **own)
        return replace(self, **changes)

    @property
    def is_built_in(self) -> bool:
        return self.problem is not None and self.truth is None

    def as_problem(self) -> Problem:
        return _make_problem(None if self.truth else self.problem, self.truth, self.range, self.noise, self.design)

    @property
    def effective_selection(self) -> Selection:
        """With a sample's usual target."""
        if self.sample is None or self.selection.target:
            return self.selection
        return replace(self.selection, target=SAMPLES[self.sample].target)

    @property
    def files(self) -> list[str]:
        """What no output may replace. Standard input may have been redirected from a file."""
        given = [path for path in (self.path, self.test) if path is not None]
        return ["/dev/stdin" if path == "-" else str(file_named(path)) for path in given]

    def opened(self, sample: Subsample | None = None) -> "Source":
        """With its files read, or read again in the way that its options now ask for.

        Of a long file, only the rows that the `sample` may need are kept.
        """
        if self.problem:
            return self
        if self.path == self.test == "-":
            raise InputError("Standard input can be read only once. Give --test a file.")
        if self.sample:
            table = sample_table(self.sample)
            table = table if self.reading.na is None else reread(table, ReadOptions(na=self.reading.na))
        elif self.table:
            table = reread(self.table, self.reading)
        else:
            table = read_table(self.path or "", self.reading, sample)
        if self.test_table:
            return replace(self, table=table, test_table=reread(self.test_table, replace(self.reading, category=())))
        return replace(self, table=table, test_table=read_test_table(self.test, self.reading) if self.test else None)

    def sized(self) -> "Source":
        """The same rows, with the number and noise that were left to the problem or the table written in."""
        if self.table is not None:
            return replace(self, rows=self.rows or self.table.rows)
        usual = PROBLEMS[self.problem or "sine"]
        noise = usual.noise if self.noise is None else self.noise
        span = None if self.range == usual.span else self.range
        return replace(self, rows=self.rows or usual.rows, noise=noise, range=span)


SOURCE_KEYWORDS = {*params_of(Source), *params_of(ReadOptions), *params_of(Selection)}


def draw_rows(source: Source, seed: int) -> Data:
    if source.table is None:
        problem = source.as_problem()
        return edited(draw_with_test(problem, source.rows or problem.rows, seed), source.points)
    data = edited(select(source.table, source.effective_selection, source.test_table), source.points)
    return data.sampled(subsample(source.rows, seed))
