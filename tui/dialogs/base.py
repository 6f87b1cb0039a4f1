"""What every dialog shares: its frame, its way out, and work in the background."""

import threading
from collections.abc import Callable, Iterable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from engine import work
from tui.dashboard import Dashboard
from tui.frame import explained
from tui.plotting import inks
from tui.plotting.grid import Span, rich_style
from tui.plotting.text import printable, to_ascii

BAR_WIDTH = 30


class Dialog(ModalScreen[None]):
    DEFAULT_CSS = """
    Dialog, Dialog:ansi { align: center middle; background: transparent }
    Dialog > Vertical {
        width: 78; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: ansi_default; border: round ansi_blue; border-title-style: bold; border-title-color: ansi_default;
    }
    Dialog Input, Dialog Input:focus { border: none; height: 1; padding: 0; margin: 1 0; text-style: underline }
    Dialog Input > .input--cursor, Dialog Input > .input--selection {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    Dialog OptionList, Dialog OptionList:focus {
        border: none; padding: 0; height: auto; max-height: 14; background: ansi_default; scrollbar-size-vertical: 1;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    Dialog OptionList > .option-list--option-highlighted, Dialog OptionList:focus > .option-list--option-highlighted {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    Dialog #status { height: auto; min-height: 1 }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", priority=True)]
    HINT = "Enter chooses, Esc closes"

    def __init__(self, dashboard: Dashboard, title: str) -> None:
        super().__init__()
        self.dashboard, self._title = dashboard, title
        self._is_closed = False
        self._errand: object = None

    def content(self) -> Iterable[Widget]:
        return ()

    def compose(self) -> ComposeResult:
        box = Vertical(*self.content(), Static(id="status"))
        box.border_title, box.border_subtitle = self.words(self._title), self.words(self.HINT)
        yield box

    def words(self, text: str, style: int = inks.PLAIN) -> Text:
        """Text that is never read as markup."""
        return self.spans([(text, style)])

    def spans(self, spans: Iterable[Span]) -> Text:
        look = self.dashboard.look
        clean = [(to_ascii(printable(text)) if look.ascii else printable(text), style) for text, style in spans]
        return Text.assemble(*((text, rich_style(style, look.colours > 0)) for text, style in clean))

    def report(self, text: str, style: int = inks.CAUTION) -> None:
        self.query_one("#status", Static).update(self.words(text, style))

    def report_progress(self, share: float, label: str) -> None:
        done = round(share * BAR_WIDTH)
        bar = [("█" * done, inks.ACCENT), ("░" * (BAR_WIDTH - done), inks.FAINT), (f" {share:.0%} {label}", inks.PLAIN)]
        self.query_one("#status", Static).update(self.spans(bar))

    def action_close(self) -> None:
        if not self._is_closed and self.is_current:
            self._is_closed = True
            self.dismiss()

    def in_background(self, task: Callable[[Callable[..., None]], None], label: str = "") -> None:
        """`task` gets a way to call back on the screen's thread. Closing the dialog, or another task, cancels it."""
        self._errand = errand = object()

        def is_stale() -> bool:
            return self._is_closed or self._errand is not errand

        def send(callback: Callable[..., None], *arguments: object) -> None:
            self.call_later(lambda: None if is_stale() else callback(*arguments))

        def on_progress(share: float) -> None:
            if label:
                send(self.report_progress, share, label)

        def run() -> None:
            try:
                with work.session(self.dashboard.jobs, is_stale=is_stale, on_progress=on_progress):
                    task(send)
            except work.Cancelled:
                pass
            except Exception as error:
                send(self.report, explained(error))

        on_progress(0)
        threading.Thread(target=run, daemon=True).start()

    def on_unmount(self) -> None:
        self._is_closed = True
