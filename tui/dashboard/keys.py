"""Every key of the dashboard. The footer, the help and the palette are made from this list."""

from textual.binding import Binding

from tui.views import TITLES


def _key(
    keys: str, action: str, brief: str, about: str = "", shown: str | None = None, footer: bool = False
) -> Binding:
    return Binding(keys, action, brief, show=footer, key_display=shown, priority=True, tooltip=about)


BINDINGS = [
    _key("down,j,tab", "choose(1)", "knob", "Choose a knob; the plots follow it (also j k, Tab)", "↑↓", True),
    _key("up,k,shift+tab", "choose(-1)", ""),
    _key("right,l", "step(1)", "turn", "Turn it (also h l, click, drag or wheel; Shift goes further)", "←→", True),
    _key("left,h", "step(-1)", ""),
    _key("shift+right", "step(4)", ""),
    _key("shift+left,H", "step(-4)", ""),
    _key("right_square_bracket", "page(1)", "next", "Next or previous page of the lesson", "] [", True),
    _key("left_square_bracket", "page(-1)", ""),
    _key("escape", "escape", "leave", "Leave a zoom or a lesson", "Esc", True),
    _key("g", "play", "play", "Play or pause gradient descent", footer=True),
    _key("d", "go_to('degree')", "degree", "Go to degree"),
    _key("r", "go_to('lambda')", "λ", "Go to λ"),
    _key("p", "go_to('penalty')", "penalty", "Go to the L1/L2 penalty"),
    _key("t", "go_to('trees')", "trees", "Go to trees"),
    _key("enter", "type_value", "type", "Type an exact value", "Enter"),
    _key("1", "view('overview')", "view", "Overview: fit, error, split and weights", footer=True),
    _key("2", "view('bias-variance')", "Bias/variance", "Bias/variance: many fits and the dartboard"),
    _key("3", "view('penalty')", "Penalty", "Penalty: weight paths and contours"),
    _key("4", "view('ensemble')", "Ensemble", "Ensemble: bagging, forests and blends"),
    _key("5", "view('validation')", "Validation", "Validation: folds, error map and learning curve"),
    _key("6", "view('descent')", "Descent", "Descent: gradient descent, step by step"),
    _key("7", "view('residuals')", "Residuals", "Residuals: their shape, and the worst rows"),
    _key("8", "view('data')", "Data", "Data: columns, target and features"),
    _key("b", "best(False)", "best", "Go to the lowest cross-validated error", footer=True),
    _key("B", "best(True)", "simplest", "Go to the simplest value within one standard error"),
    _key("z", "zoom", "zoom", "Zoom each plot in turn, including any that do not fit", footer=True),
    _key("o", "dialog('opening')", "open", "Open a file, problem or sample", footer=True),
    _key("L", "dialog('lessons')", "lessons", "Take a lesson", footer=True),
    _key("T", "dialog('tuning')", "tune", "Search all model families for the best", footer=True),
    _key("n", "resample", "resample", "Draw a new sample; on a table, new folds", footer=True),
    _key("space", "pin", "pin", "Pin this fit to compare with, or unpin it", "Space", True),
    _key("u", "undo", "undo", "Undo", footer=True),
    _key("x", "next_feature", "x axis", "Put the next feature on the x axis", footer=True),
    _key("c", "copy", "copy", "Copy the command that reopens this screen", footer=True),
    _key("s", "dialog('saving')", "save", "Save a picture, a plot's numbers or the model", footer=True),
    _key("ctrl+p", "app.command_palette", "palette", "Search these commands by name", "Ctrl+P"),
    _key("ctrl+z", "app.suspend_process", "suspend", "Suspend to the shell", "Ctrl+Z"),
    _key("ctrl+l", "app.repaint", "repaint", "Repaint the screen", "Ctrl+L"),
    _key("question_mark", "dialog('help')", "help", "Show these keys", "?", True),
    _key("q", "app.quit", "quit", "Quit (also Ctrl+C)", footer=True),
]


def key_name(binding: Binding) -> str:
    return binding.key_display or binding.key


def footer_name(binding: Binding) -> str:
    """The first view's key stands for them all."""
    return f"1-{len(TITLES)}" if binding.key == "1" else key_name(binding)
