"""The screen that the dashboard's flags open, which may be a lesson's page."""

from dataclasses import replace

from engine.data.dataset import Data
from tui.flags.options import LESSON_FLAGS, Given, names
from tui.flags.parsing import ORIGINS, refuse_any, with_data_flags
from tui.flags.screens import fresh_screen, with_screen_flags
from tui.state.settings import Settings
from tui.state.source import Source


def opening_settings(given: Given, source: Source, data: Data | None) -> Settings:
    """Knobs that were not given are as the lesson sets them, or else livelier than in the commands."""
    if "lesson" not in given:
        refuse_any(given, names(LESSON_FLAGS), "a lesson. Add --lesson NAME")
        return fresh_screen(given, source, data)
    from tui.flags.lessons import opened

    page = opened(given["lesson"], given.get("page", 0))
    if given.get("text-only"):
        return replace(fresh_screen(given, source, data), lesson=page.lesson, page=page.page)
    start = replace(page, source=source if given.keys() & ORIGINS else with_data_flags(page.source, given))
    if start.source.table and not given.keys() & ORIGINS:
        refuse_any(given, {"noise", "range", "design"}, "a problem, and this page has a table")
    return with_screen_flags({"model": page.family, **given}, start, is_page=True)
