"""What every dialog shares: its frame, its keys, and waiting for work in the background."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Key, Paste
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import OptionList, Static

from tui.compute.runner import Priority
from tui.compute.scene import Scene
from tui.dashboard.dialogs.widgets import Choices, Field
from tui.dashboard.screen import Awaited, Dashboard
from tui.render.cells import palette
from tui.render.cells.grid import Span
from tui.render.cells.palette import rich_style
from tui.render.cells.text import printable, to_ascii

Result = TypeVar("Result")
BAR_WIDTH = 20


class Dialog(ModalScreen[None], inherit_bindings=False):
    DEFAULT_CSS = """
    Dialog { align: center middle; overflow: hidden hidden }
    Dialog #margin {
        width: 90%; min-width: 50; max-width: 88; height: auto; max-height: 100%;
        padding: 0 1; background: ansi_default;
    }
    Dialog #box {
        height: auto; max-height: 100vh; padding: 1 1 0 1; border: round ansi_blue;
        border-title-style: bold; border-title-color: ansi_default; border-subtitle-color: ansi_default;
    }
    Dialog.steady #box { height: 75vh; min-height: 12; max-height: 22 }
    Dialog.steady Choices { height: 1fr; max-height: 100% }
    Dialog Choices, Dialog VerticalScroll {
        scrollbar-size-vertical: 1; scrollbar-color: ansi_blue; scrollbar-color-hover: ansi_blue;
        scrollbar-color-active: ansi_blue; scrollbar-background: ansi_default;
        scrollbar-background-hover: ansi_default; scrollbar-background-active: ansi_default;
    }
    Dialog #entry { height: 1; margin-top: 1 }
    Dialog.steady #entry { margin: 0 0 1 0 }
    Dialog #prompt { width: auto }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close"),
        Binding("enter", "confirm", priority=True),
        Binding("down,j,tab", "move(1)", priority=True),
        Binding("up,k,shift+tab", "move(-1)", priority=True),
        Binding("pagedown", "move(10)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
        Binding("q", "app.quit"),
    ]
    HINT = "Enter chooses, Esc closes"
    field: Field | None = None

    def __init__(self, dashboard: Dashboard, title: str) -> None:
        super().__init__()
        self.dashboard, self._title = dashboard, title
        self.choices, self._status = Choices(), Static()
        self._is_waiting = False
        self._held: list[Key | Paste] | None = None

    def content(self) -> Iterable[Widget]:
        return [self.choices]

    def compose(self) -> ComposeResult:
        box = Vertical(*self.content(), self._status, id="box")
        box.border_title, box.border_subtitle = self.words(self._title), self.words(self.HINT)
        yield Vertical(box, id="margin")

    def entry(self, prompt: str, field: Field) -> Widget:
        return Horizontal(
            Static(self.words(f"{prompt}: ", palette.ACCENT | palette.BOLD), id="prompt"), field, id="entry"
        )

    def words(self, text: str, style: int = palette.PLAIN) -> Text:
        """Text that is never read as markup."""
        return self.spans([(text, style)])

    def spans(self, spans: Iterable[Span]) -> Text:
        caps = self.dashboard.caps
        clean = [(to_ascii(printable(text)) if caps.ascii else printable(text), style) for text, style in spans]
        return Text.assemble(*((text, rich_style(style, caps.colours)) for text, style in clean))

    def report(self, text: str, style: int = palette.CAUTION) -> None:
        self._status.update(self.words(text, style))

    def report_progress(self, fraction: float, label: str) -> None:
        done = round(fraction * BAR_WIDTH)
        bar = [
            ("█" * done, palette.ACCENT),
            ("░" * (BAR_WIDTH - done), palette.FAINT),
            (f" {fraction:.0%} {label}", palette.PLAIN),
        ]
        self._status.update(self.spans(bar))

    async def take(self, event: Key | Paste) -> None:
        """Deal with a key completely, so that the next one finds the dialog as the user expects it."""
        key = event.key if isinstance(event, Key) else None
        if self._held is not None and key != "escape":
            self._held.append(event)
            return
        self.set_focus(self.field, scroll_visible=False)
        text = event.text.strip().partition("\r")[0] if isinstance(event, Paste) else event.character
        if self.field and text and text.isprintable():
            self.field.put(text)
        elif key and (bound := self.active_bindings.get(key)):
            await self.app.run_action(bound.binding.action, bound.node)

    def action_move(self, step: int) -> None:
        self.choices.move(step)

    async def action_confirm(self) -> None:
        self.action_close()

    def on_option_list_option_selected(self, _: OptionList.OptionSelected) -> None:
        self.app.call_later(self.take, Key("enter", "\r"))

    def action_close(self) -> None:
        self.on_unmount()
        if self.is_active:
            self.dismiss()

    def on_unmount(self) -> None:
        if self._is_waiting:
            self._is_waiting = False
            self.dashboard.await_answer(None)

    def await_answer(self, ask: Callable[[Scene], Result], use: Callable[[Result], object], label: str) -> None:
        """Closing the dialog drops the work."""

        def fail(message: str) -> None:
            self._held = None
            self.report(message)

        self._is_waiting = True
        self.report_progress(0, label)
        self.dashboard.await_answer(Awaited(ask, use, fail, lambda fraction: self.report_progress(fraction, label)))

    def close_after(
        self, label: str, prepare: Callable[[Scene], Callable[[], Result]], use: Callable[[Result], object]
    ) -> None:
        """`prepare` gives the task to run, once it has what that needs.

        Keys pressed meanwhile are meant for the dashboard that follows. If the task fails, they are dropped.
        """
        held = self._held = []

        async def succeed(result: Result) -> None:
            use(result)
            self.action_close()
            for event in held:
                await self.app.on_event(event)

        def run(task: Callable[[], Result]) -> None:
            finish = partial(self.app.call_later, succeed)
            self.await_answer(lambda scene: scene.ask(task, priority=Priority.DIALOG), finish, label)

        self.await_answer(prepare, run, label)
