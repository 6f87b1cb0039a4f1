"""Adding the screen to a lesson file: first the file's name, then the page's text."""

from collections.abc import Callable, Iterable
from functools import partial

from textual.widget import Widget
from textual.widgets import Static

from engine.messages import InputError
from engine.metrics import MSE
from tui.compute.scene import Scene
from tui.dashboard.dialogs.base import Dialog
from tui.dashboard.dialogs.widgets import Field, path_of
from tui.dashboard.screen import Dashboard
from tui.flags.appending import append_page, lesson_text
from tui.flags.lessons import lesson_titles
from tui.lessons.catalogue import BUILT_IN
from tui.render.cells import palette


class Appending(Dialog):
    DEFAULT_CSS = "Appending #margin { max-width: 76 }"
    HINT = "Enter goes on, Esc cancels"
    field: Field
    _path: str | None = None

    def content(self) -> Iterable[Widget]:
        self.field = Field()
        about = "This screen becomes the last page of a lesson file, which is made if need be."
        return Static(self.words(about)), self.entry("File", self.field)

    def on_mount(self) -> None:
        self.field.fill(["lesson.toml", *(name for name in lesson_titles() if name not in BUILT_IN)][-1])
        self.field.select_all()

    async def action_confirm(self) -> None:
        if (path := self._path) is None:
            self._choose(path_of(self.field.value.strip()))
            return
        text = self.field.value

        def task(scene: Scene) -> Callable[[], int]:
            return partial(append_page, path, scene.settings, scene.varied(metric=MSE).data, text)

        self.close_after("saving", task, lambda page: self.dashboard.say(f"Added page {page} to {path}. L opens it."))

    def _choose(self, path: str) -> None:
        try:
            lesson_text(path, self.dashboard.settings)
        except InputError as error:
            self.report(str(error))
            return
        self._path = path
        self.query_one("#prompt", Static).update(self.words("Text: ", palette.ACCENT | palette.BOLD))
        self.field.fill("")
        self.report(f"What the page says, in {path}. It can be edited there later.", palette.MUTED)


def dialog(dashboard: Dashboard) -> Dialog:
    return Appending(dashboard, "Add a page")
