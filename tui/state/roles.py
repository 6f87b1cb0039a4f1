"""Choosing the target and the features in the Data view."""

from dataclasses import replace

from engine.messages import InputError
from engine.metrics import MSE
from tui.state.settings import Settings


def with_role(settings: Settings, role: str) -> Settings:
    """The settings once the chosen column is the target, a feature or left out."""
    source = settings.source
    if source.table is None:
        raise InputError("A built-in problem's columns are fixed. Press o to open a table.")
    from engine.data.tables.selecting import assign_roles  # It needs pandas, which a table has loaded by now.

    roles, names = assign_roles(source.table, source.selection), source.table.names
    name, target = names[min(settings.column, len(names) - 1)], roles.target.name if roles.target else None
    if name == target:
        raise InputError(f"{name} is the target. Press Enter on another column to change that.")
    used = {column.name for column in roles.features}
    features = tuple(column for column in names if (role == "feature" if column == name else column in used))
    afresh = replace(settings, pinned=None, max_features=None, x=None)
    if role == "target":
        # Features that nobody has picked stay automatic, so the old target becomes one.
        return afresh.changed(target=name, features=(source.features and features) or None, metric=MSE)
    if not features:
        raise InputError("A model needs at least one feature.")
    return settings if set(features) == used else afresh.changed(target=target, features=features)
