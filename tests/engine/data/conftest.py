import csv
import io

import openpyxl
import pytest

from engine.data.loading import ReadOptions, read_table
from tests.engine.data.predicting import write_predictions


def _csv(columns, sep=","):
    out = io.StringIO()
    csv.writer(out, delimiter=sep).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue().encode()


@pytest.fixture
def as_csv():
    """The bytes of a file with these columns."""
    return _csv


@pytest.fixture
def with_target():
    """The bytes of a file with these cells in one column, and a target beside them."""
    return lambda cells, name="v": _csv({name: cells, "y": [n * n % 7 + 0.5 for n in range(len(cells))]})


@pytest.fixture
def column(with_target):
    return lambda cells, name="v", **options: read_table(with_target(cells, name), ReadOptions(**options)).column(name)


@pytest.fixture
def as_workbook():
    """The bytes of a sheet, with a number format for some columns, by their letters."""

    def write(rows, formats=(), merged=(), hidden=()):
        book, out = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append(row)
        for letter, code in dict(formats).items():
            for cell in book.active[letter]:
                cell.number_format = code
        for cells in merged:
            book.active.merge_cells(cells)
        for number in hidden:
            book.active.row_dimensions[number].hidden = True
        book.save(out)
        return out.getvalue()

    return write


@pytest.fixture
def model_input():
    """The X that a model with these features is given for a file, and the notes."""

    def read(content, features, **options):
        seen = []
        notes = write_predictions(
            content, ReadOptions(**options), features, lambda X: seen.append(X) or X[:, 0], io.StringIO()
        )
        return seen[0], {note.code: note for note in notes}

    return read
