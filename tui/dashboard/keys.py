"""Every key of the dashboard. The footer, the help and the palette are made from this list."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from tui.controls.control import Key
from tui.controls.problems import formula_control
from tui.dashboard import actions, editing
from tui.dashboard.pages import current_page
from tui.state.settings import Settings
from tui.views.registry import VIEWS
from tui.views.view import View


def _with_knobs(settings: Settings) -> bool:
    return VIEWS[settings.view].has_knobs


def _is_asking(settings: Settings) -> bool:
    return bool((page := current_page(settings)) and page.question)


def _go_to(key: str, knob: str, family: str, brief: str, about: str) -> Key:
    return Key(key, partial(actions.go_to, key=knob, family=family), brief, f"Go to {about}")


_MOVING = [
    Key(
        "down,j,tab",
        partial(actions.choose, step=1),
        "knob",
        "Choose a knob; the plots follow it (also j k, Tab)",
        "↑↓",
        True,
    ),
    Key("up,k,shift+tab", partial(actions.choose, step=-1)),
    Key(
        "right,l",
        partial(actions.turn, steps=1),
        "turn",
        "Turn it (also h l, click, drag or wheel; Shift goes further)",
        "←→",
        True,
    ),
    Key("left,h", partial(actions.turn, steps=-1)),
    Key("shift+right", partial(actions.turn, steps=4)),
    Key("shift+left,H", partial(actions.turn, steps=-4)),
    Key("a", actions.show_answer, "answer", "Show or hide the answer on a lesson's page", "", _is_asking),
    Key(
        "right_square_bracket",
        partial(actions.turn_page, step=1),
        "next",
        "Next or previous page of the lesson",
        "] [",
        lambda settings: settings.lesson is not None,
    ),
    Key("left_square_bracket", partial(actions.turn_page, step=-1)),
    Key(
        "escape",
        actions.escape,
        "leave",
        "Leave a zoom or a lesson",
        "Esc",
        lambda settings: settings.lesson is not None or settings.zoom is not None,
    ),
]
_KNOBS = [
    Key(
        "g",
        "play",
        "play",
        "Play or pause gradient descent, or boosting",
        "",
        lambda settings: VIEWS[settings.view].play is not None,
    ),
    _go_to("d", "degree", "linear", "degree", "degree"),
    _go_to("r", "lambda", "linear", "λ", "λ"),
    _go_to("p", "penalty", "linear", "penalty", "the L1/L2 penalty"),
    _go_to("t", "trees", "forest", "trees", "trees"),
    Key("enter", "app.dialog('type_value')", "type", "Type an exact value", "Enter"),
]
ZOOM = Key("z", actions.zoom, "zoom", "Zoom each plot in turn, including any that do not fit", "", _with_knobs)
_COMMANDS = [
    Key(
        "b",
        partial(actions.go_to_best, simplest=False),
        "best",
        "Go to the lowest error: expected on a problem, cross-validated on a table",
        "",
        _with_knobs,
    ),
    Key(
        "B",
        partial(actions.go_to_best, simplest=True),
        "simplest",
        "Go to the simplest value within one standard error of the lowest CV error",
    ),
    ZOOM,
    Key("o", "app.dialog('opening')", "open", "Open a file, problem or sample", "", True),
    Key("f", formula_control, "formula", "Type a formula, to study a problem of your own"),
    Key("e", editing.start, "edit points", "Add, move and delete points by key; or click, drag and right-click them"),
    Key("E", editing.restore, "restore points", "Take back all edits of the points"),
    Key("L", "app.dialog('lessons')", "lessons", "Take a lesson", "", True),
    Key("A", "app.dialog('appending')", "add page", "Add this screen to a lesson file, as a page"),
    Key("T", "app.dialog('tuning')", "tune", "Search all model families for the best", "", True),
    Key("w", "app.dialog('notes')", "warnings", "List the warnings and notes, and act on one"),
    Key("n", actions.resample, "resample", "Draw a new sample; on a table, new folds", "", _with_knobs),
    Key("space", actions.pin, "pin", "Pin this fit to compare with, or unpin it", "Space", _with_knobs),
    Key("u", "undo", "undo", "Undo", "", True),
    Key("x", actions.next_feature, "x axis", "Put the next feature on the x axis", "", _with_knobs),
    Key("c", "copy", "copy", "Copy the command that reopens this screen", "", True),
    Key("s", "app.dialog('saving')", "save", "Save a figure, its numbers or the model", "", True),
    PALETTE := Key("ctrl+p", "app.dialog('palette')", "palette", "Search these commands by name", "Ctrl+P"),
    Key("ctrl+z", "app.suspend_process", "suspend", "Suspend to the shell", "Ctrl+Z"),
    Key("ctrl+l", "app.repaint", "repaint", "Repaint the screen", "Ctrl+L"),
    Key("question_mark", "app.dialog('help')", "help", "Explain the plots on screen, and list these keys", "?", True),
    Key("q", "app.quit", "quit", "Quit (also Ctrl+C)", "", True),
]


def view_key(place: int) -> str:
    """1 to 9, and then 0."""
    return str((place + 1) % 10)


@cache
def _keys(current: View, views: tuple[View, ...]) -> list[Key]:
    opening = [
        Key(view_key(place), partial(actions.open_view, name=view.name), view.title, f"{view.title}: {view.about}")
        for place, view in enumerate(views[:10])
    ]
    usual, own = [*_MOVING, *_KNOBS, *opening, *_COMMANDS], {key.keys: key for key in current.keys}
    merged = [own.pop(key.keys, key) for key in usual]
    return [*merged[: len(_MOVING)], *own.values(), *merged[len(_MOVING) :]]


def keys_for(settings: Settings) -> list[Key]:
    """The usual ones, with those of the view."""
    usual = _keys(VIEWS[settings.view], tuple(VIEWS.values()))
    return [*editing.KEYS, *(key for key in usual if not _is_for_editing(key))] if settings.point else usual


def _is_for_editing(key: Key) -> bool:
    return any(name in own.keys.split(",") for own in editing.KEYS for name in key.keys.split(","))


def find_key(settings: Settings, pressed: str) -> Key | None:
    return next((key for key in keys_for(settings) if pressed in key.keys.split(",")), None)


def searchable_keys(settings: Settings) -> list[Key]:
    """Moving about is no job for the palette."""
    return [key for key in keys_for(replace(settings, point=None))[len(_MOVING) :] if key.about and key is not PALETTE]


def footer(settings: Settings, hidden_plots: str) -> Iterator[tuple[str, str, str]]:
    """Each hint's keys as shown, what they do, and the key that a click on it presses."""
    for key in keys_for(settings):
        if settings.point and key not in editing.KEYS and key.keys not in ("u", "s", "question_mark", "q"):
            continue
        if key.keys == view_key(0):
            yield f"1-{view_key(len(VIEWS) - 1)}", "view", key.keys
        elif key.in_footer(settings) if callable(key.in_footer) else key.in_footer:
            yield key.name, (key is ZOOM and hidden_plots) or key.brief, key.keys.partition(",")[0]
