"""`regtui columns`: how each column was read and used."""

from dataclasses import asdict

from engine.data.loading import describe
from engine.messages import InputError, Note
from engine.studies.audit.checks import as_audited, audit
from tui.cli.console import progress_bar
from tui.cli.output import Printer, print_json
from tui.flags.options import Given
from tui.flags.parsing import source_from
from tui.state.source import draw_rows

ROOM_FOR_HISTOGRAMS = 80


def run(given: Given) -> None:
    with progress_bar("Reading", given):
        source = source_from(given)
    if source.table is None:
        raise InputError("Say which table to describe: regtui columns FILE, or --sample NAME.")
    reports = describe(source.table, source.effective_selection)
    try:
        data = audit(draw_rows(source, given.get("seed", 0)))
        rows, notes, reports = data.rows, data.notes, as_audited(reports, data)
    except InputError as error:
        # A table that cannot be modelled is just the one whose columns need a look.
        rows, notes = 0, (*source.table.notes, Note("unusable", str(error)))
    if given.get("json"):
        print_json({"rows": rows, "columns": list(map(asdict, reports)), "notes": [note.to_json() for note in notes]})
        return

    from tui.views.data import HEADER, columns_sheet

    printer = Printer(given)
    printer.say(f"{source.table.name}: {rows:,} of {source.table.rows:,} rows used", "bold")
    printer.say()
    is_narrow = printer.console.is_terminal and printer.console.width < ROOM_FOR_HISTOGRAMS
    header = [name for name in HEADER if not (is_narrow and name == "histogram")]
    cells = [[row[HEADER.index(name)] for name in header] for row in columns_sheet(reports, (), "").table()[1]]
    printer.table(header, cells, left=[place for place, name in enumerate(header) if name != "missing"])
    printer.notes(notes, in_full=True)
