"""Choosing the target and the features in the Data view."""

from dataclasses import replace

from engine.data.tables.roles import assign_roles
from engine.messages import InputError
from tui.state import Settings


def with_role(settings: Settings, role: str) -> Settings:
    """The settings once the chosen column is the target, a feature or left out."""
    source = settings.source
    if source.table is None:
        raise InputError("A built-in problem's columns are fixed. Press o to open a table.")
    roles = assign_roles(source.table, source.selection)
    name = source.table.names[min(settings.column, len(source.table.names) - 1)]
    target, features = roles.target and roles.target.name, {column.name for column in roles.features}
    if name == target:
        raise InputError(f"{name} is the target. Press Enter on another column to change that.")
    if role == "target":
        # The old target joins the features only when nobody has picked them.
        chosen = None if source.features is None else (features - {name}) or None
        target = name
    else:
        chosen = features | {name} if role == "feature" else features - {name}
        if not chosen:
            raise InputError("A model needs at least one feature.")
        if chosen == features:
            return settings
    ordered = chosen and tuple(column for column in source.table.names if column in chosen)
    changed = replace(source, target=target, features=ordered or None)
    return replace(
        settings,
        source=changed,
        pinned=None,
        max_features=None,
        x=None,
        loss=type(settings.loss).SQUARED if role == "target" else settings.loss,
    )
