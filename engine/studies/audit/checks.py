"""The audit of a table, which comes before any model: it settles the folds, and which columns may be used."""

from collections.abc import Iterator
from dataclasses import replace
from shlex import quote

import numpy as np

from engine import work
from engine.data.dataset import Data, Findings
from engine.data.loading import ColumnReport
from engine.messages import Note, counted, listed, warning
from engine.metrics import MSE, prepared
from engine.studies.audit.grouping import hidden_subjects, named_subjects, repeated_rows
from engine.studies.audit.leaks import dominant_feature, find_leaks
from engine.studies.audit.probe import PROBE_ROWS, has_skill
from engine.studies.audit.time_order import is_worse_forward, time_column
from engine.studies.audit.wild_rows import find_wild_rows, oddest_cell

FEWEST_ROWS = 10
MOST_LEVELS = 500
RARE_CLASS = 0.1


def audit(data: Data, shuffle: bool = False) -> Data:
    """The data as it should be validated, with a warning for each change. Auditing it again changes nothing."""
    if shuffle and not data.shuffle:
        data = (data.unaudited or data).changed(shuffle=True, findings=None)
    if data.findings is not None or data.problem is not None or data.rows < FEWEST_ROWS:
        return data
    with work.session():
        checked = prepared(data, MSE).changed(findings=Findings())
        for check in (_subjects, _leaks, _copies, _time, _advice):
            work.checkpoint()
            checked = check(checked)
    return checked.changed(unaudited=data)


def _noting(data: Data, *notes: Note, **findings: object) -> Data:
    return data.changed(notes=(*data.notes, *notes), findings=replace(data.findings or Findings(), **findings))  # type: ignore[arg-type]


def _leaving_out(data: Data, reasons: dict[str, str]) -> Data:
    left_out = (data.findings.left_out if data.findings else ()) + tuple(reasons.items())
    stale = tuple(f"Test file: {name!r}" for name in reasons)
    notes = tuple(note for note in data.notes if not note.message.startswith(stale))
    return _noting(data.without(reasons).changed(notes=notes), left_out=left_out)


def _has_free_folds(data: Data) -> bool:
    return not data.shuffle and data.groups is None and data.times is None


def _subjects(data: Data) -> Data:
    if not _has_free_folds(data) or (subjects := named_subjects(data)) is None:
        return data
    name = subjects.column
    if not (others := data.without([name])).features:
        return data
    is_dropped = name in data.removable and len(others.features) < len(data.features)
    # As a number, an identifier would say nothing of each subject.
    is_number = is_dropped and any(each.name == name and not each.levels for each in data.features)
    category = {"category": (name,)} if is_number and subjects.groups.max() < MOST_LEVELS else {}
    message = (
        f"The {subjects.groups.max() + 1:,} values of {name!r} repeat, so each one's rows share a fold"
        f"{' and it is not a feature' * is_dropped}. The error is then that for a new {name!r}. "
        f"To predict more rows of known ones, give --shuffle{f' --category {quote(name)}' * bool(category)}."
    )
    data = _noting(
        data.changed(groups=subjects.groups), warning("subjects", message, shuffle=True, **category), subject=name
    )
    return _leaving_out(data, {name: "it tells subjects apart"}) if is_dropped else data


def _leaks(data: Data) -> Data:
    sample = data.some(PROBE_ROWS)
    leaks = list(find_leaks(sample))
    if not leaks:
        return data
    # Where nothing else predicts the target, this is an exact law rather than a leak.
    if not has_skill(sample.without([name for leak in leaks for name in leak.columns])):
        return _noting(data, is_exact_law=True)
    for leak in leaks:
        names = listed(list(map(repr, leak.columns)), 6)
        they, them = ("it", "it") if len(leak.columns) == 1 else ("they", "them")
        if data.removable.issuperset(leak.columns):
            message = (
                f"Left out {names}, because {leak.identity}. The errors are those without {them}. "
                f"If {they} will be known when predicting, give --keep {quote(','.join(leak.columns))}."
            )
            reasons = dict.fromkeys(leak.columns, "it gives the target away")
            data = _leaving_out(_noting(data, warning("leak", message, keep=leak.columns)), reasons)
        else:
            message = (
                f"The fit can be exact, because {leak.identity}. "
                f"Leave out {names} unless {they} will be known when predicting."
            )
            data = _noting(data, warning("kept-leak", message), is_exact_law=True)
    return data


def _copies(data: Data) -> Data:
    count, groups = repeated_rows(data)
    found = f"Found {counted(count, 'row')} identical to an earlier one"
    if groups is None or not _has_free_folds(data) or groups.max() < FEWEST_ROWS:
        return _noting(data, *[Note("repeated-rows", f"{found}.")] * bool(count))
    message = f"{found}, far more than chance gives, so copies share a fold. For plain folds, give --shuffle."
    return _noting(data.changed(groups=groups), warning("copies", message, shuffle=True))


def _time(data: Data) -> Data:
    name, is_in_order = time_column(data)
    if name is None or data.times is not None:
        return data
    data = _noting(data, time=name)
    if not (is_in_order and _has_free_folds(data) and is_worse_forward(data, name)):
        return data
    message = (
        f"The rows are in the order of {name!r}, and later ones are much harder to predict from earlier ones, so "
        "validation goes forward in time. To fill gaps among these rows instead, give --shuffle."
    )
    # A row with no time counts as the earliest, so that it is always trained on.
    times = np.nan_to_num(column := data.column(name), nan=np.nanmin(column))
    return _noting(data.changed(times=times), warning("forward", message, shuffle=True))


def _advice(data: Data) -> Data:
    """What changes nothing, but should be known."""
    sample, wild = data.some(PROBE_ROWS), find_wild_rows(data)
    is_exact = data.findings is not None and data.findings.is_exact_law
    dominant = None if is_exact or len(wild) else dominant_feature(sample)
    traits = hidden_subjects(sample) if _has_free_folds(data) else ()
    numbers = tuple(data.numbers[wild].tolist())
    notes = [*[wild_rows_warning(data, numbers)] * bool(numbers), *_rare_class(data)]
    notes += [dominance_warning(dominant)] if dominant else []
    return _noting(data, *notes, wild_rows=numbers, dominant=dominant or "", subject_traits=traits)


def wild_rows_warning(data: Data, numbers: tuple[int, ...], errors: str = "") -> Note:
    cells = " and ".join(oddest_cell(data, place) for place in np.flatnonzero(np.isin(data.numbers, numbers)).tolist())
    rows = f"Row {numbers[0]} carries" if len(numbers) == 1 else f"Rows {' and '.join(map(str, numbers))} carry"
    them = "it" if len(numbers) == 1 else "them"
    remedy = f"Check for a mistake; --drop-rows {','.join(map(str, numbers))} leaves {them} out."
    return warning("wild-rows", f"{rows} most of the error ({cells}). {errors}{remedy}", drop_rows=numbers)


def dominance_warning(name: str, errors: str = "") -> Note:
    question = f"Will it be known when predicting? If not, give --drop {quote(name)}."
    return warning("dominant-feature", f"{name!r} carries nearly all the skill. {errors}{question}", drop=(name,))


def has_rare_class(data: Data) -> bool:
    return bool(data.classes) and min(data.y.mean(), 1 - data.y.mean()) < RARE_CLASS


def _rare_class(data: Data) -> Iterator[Note]:
    if has_rare_class(data):
        rate = min(data.y.mean(), 1 - data.y.mean())
        rare, common = data.classes[::-1] if data.y.mean() < 0.5 else data.classes
        message = (
            f"Only {rate:.1%} of rows are {rare!r}, so always saying {common!r} has an error rate of {rate:.3f}. "
            "Judge models by log loss and AUC."
        )
        yield warning("rare-class", message)


def as_audited(reports: list[ColumnReport], data: Data) -> list[ColumnReport]:
    """With the roles that the audit changed."""
    findings = data.findings or Findings()
    reasons = dict(findings.left_out)
    return [
        replace(report, role="group" if report.name == findings.subject else "left out", reason=reasons[report.name])
        if report.name in reasons
        else report
        for report in reports
    ]
