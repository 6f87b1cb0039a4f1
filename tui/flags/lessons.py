"""Loading lessons. A page's flags open its screen exactly as they would on the command line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine import limits
from engine.data.dataset import Data
from engine.data.loading import Selection, file_named
from engine.messages import InputError, quoted, unknown
from engine.params import defaults_of
from engine.studies.bias_variance.decomposition import REPEATS
from tui.compute.scene import Scene
from tui.figures.charts import Figure
from tui.flags.options import DATA, LESSON_FLAGS, Flags, Given, names, plain, read_flags, screen_flags
from tui.flags.parsing import settings_from, source_from, with_data_flags
from tui.flags.screens import check_screen, fresh_screen, pinnable_flags, slider_keys
from tui.lessons.catalogue import BUILT_IN, FOLDER, plots_for
from tui.lessons.document import Document, parse_document, read_text
from tui.lessons.lesson import Lesson, Page, Phrase, Plot, Variation
from tui.lessons.results import Comparison, Measure
from tui.state.settings import Settings
from tui.state.source import Source, draw_rows

MOST_ROWS = 100_000
MOST_PLOTS = 4
MOST_MEASURES = 12
_MEASURE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_loaded: dict[str, Lesson] = {}


def lesson_path(name: str) -> Path:
    if name in BUILT_IN:
        return FOLDER / f"{name}.toml"
    if name.lower().endswith(".toml") or re.search(r"[./]", name):
        return file_named(name)
    raise InputError(f"{unknown('lesson', name, BUILT_IN)} A lesson of your own is a .toml file.")


def load_lesson(name: str) -> Lesson:
    """Reads it afresh."""
    path = lesson_path(name)
    _loaded[name] = lesson = build_lesson(read_text(path), path)
    return lesson


def lesson_named(name: str) -> Lesson:
    return _loaded.get(name) or load_lesson(name)


def lesson_titles() -> dict[str, str]:
    """Of those built in, and then of the files that have been opened."""
    built_in = {name: parse_document(read_text(lesson_path(name)), name).title for name in BUILT_IN}
    return built_in | {name: lesson.title for name, lesson in _loaded.items()}


def page_of(settings: Settings) -> Page:
    pages = lesson_named(settings.lesson or "").pages
    return pages[min(settings.page, len(pages) - 1)]  # The file may have been read again, with fewer.


def opened(name: str, page: int = 0) -> Settings:
    if page >= len(pages := lesson_named(name).pages):
        raise InputError(f"The lesson {name} ends at page {len(pages)}.")
    return replace(pages[page].screen, lesson=name, page=page)


def turned_page(settings: Settings, step: int) -> Settings:
    """Past the end of a built-in lesson comes the next one."""
    name, page = settings.lesson or "", settings.page + step
    if 0 <= page < len(lesson_named(name).pages):
        return opened(name, page)
    if name not in BUILT_IN or not 0 <= (at := BUILT_IN.index(name) + step) < len(BUILT_IN):
        return settings
    return opened(BUILT_IN[at], 0 if step > 0 else len(lesson_named(BUILT_IN[at]).pages) - 1)


def build_lesson(text: str, path: Path) -> Lesson:
    """Every page is checked now, so that none fails in front of a class."""
    document, opener = parse_document(text, str(path)), _Opener(path.parent)
    return Lesson(document.title, tuple(_page(document, place, opener) for place in range(len(document.pages))))


class _Opener:
    """Opens pages' screens, reading each table once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._flags = DATA | pinnable_flags() | plain(REPEATS) | screen_flags()
        self._tables: dict[object, tuple[Source, Data]] = {}

    def screen(self, words: str) -> Settings:
        given = dict(_read(re.sub(r"^regtui(\s|$)", "", words), self._flags, takes_path=True))
        if pin := given.get("pin"):
            _read(pin, pinnable_flags())
        if refused := given.keys() & names(LESSON_FLAGS):
            raise InputError(f"A page cannot hold --{min(refused)}. Leave the lesson with Esc before pressing c.")
        given |= {flag: self._beside(given[flag]) for flag in ("path", "test") if flag in given}
        source, data = self._rows(given)
        check_screen(settings := fresh_screen(given, source, data), data)
        return settings

    def _beside(self, name: str) -> str:
        """A lesson travels with its tables, so their names start from its folder."""
        path = self._folder / file_named(name)
        if name == "-" or not _is_file(path):
            raise InputError(f"There is no table {quoted(name)} beside the lesson.")
        return f"./{path}" if str(path) == "-" else str(path)

    def _rows(self, given: Given) -> tuple[Source, Data]:
        if not given.keys() & {"path", "sample"}:
            return (source := source_from(given)), draw_rows(source, given.get("seed", 0))
        key = frozenset((flag, value) for flag, value in given.items() if flag in {"path", *names(DATA)})
        if key not in self._tables:
            source = source_from(given)
            self._tables[key] = source, draw_rows(replace(source, rows=None), 0)
        return self._tables[key]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _read(words: str, flags: Flags, takes_path: bool = False) -> Given:
    if re.search(r"\.py:", words, re.IGNORECASE):
        raise InputError("A lesson never loads a .py model. Give that --model on the command line.")
    given = read_flags(words, flags, takes_path)
    limits.require(given.get("rows", 0), MOST_ROWS, "rows on a lesson's page")
    return given


def _page(document: Document, place: int, opener: _Opener) -> Page:
    entry = document.pages[place]
    with document.at(place, "flags"):
        screen = opener.screen(entry.get("flags", ""))
    with document.at(place, "plots"):
        limits.require(len(entry.get("plots", ())), MOST_PLOTS, "plots on a page")
        plots = [_plot(words, screen) for words in entry.get("plots", ())]
    with document.at(place, "knobs"):
        knobs, known = list(dict.fromkeys(entry.get("knobs", ()))), slider_keys(screen)
        if missing := [knob for knob in knobs if knob not in known]:
            raise unknown("knob", missing[0], known)
        if knobs and screen.focus not in knobs:
            screen = replace(screen, focus=knobs[0])
    with document.at(place, "result"):
        result = list(_phrases(entry.get("result", ""), screen))
        limits.require(sum(map(callable, result)), MOST_MEASURES, "figures in a result")
    text, question, hint, answer = (entry.get(key, "") for key in ("text", "question", "try", "answer"))
    return Page(screen, text, question, hint, answer, result, plots, knobs)


def _named(words: str, screen: Settings) -> tuple[str, Variation | None]:
    """From a name, and perhaps flags that change the screen for it alone."""
    name, dashes, flags = f" {words}".partition(" --")
    if not dashes:
        return name.strip(), None
    columns = defaults_of(Selection) if screen.source.table else {}
    variation = partial(_varied, _read(f"--{flags}", pinnable_flags() | columns))
    if (source := variation(screen).source).problem:
        source.as_problem()
    elif source != screen.source:
        draw_rows(source, 0)
    return name.strip(), variation


def _varied(given: Given, settings: Settings) -> Settings:
    start = replace(settings, source=with_data_flags(settings.source, given))
    return settings_from({"model": settings.family, **given}, start)


def _plot(words: str, screen: Settings) -> Plot:
    (name, variation), known = _named(words, screen), plots_for(screen)
    make = next((make for title, make in known.items() if title.casefold() == name.casefold()), None)
    if make is None:
        raise unknown("plot", name, known)
    if variation is None:
        return words, make

    label = words[len(name) :].strip().replace("--model ", "").replace(" --", ", ").removeprefix("--")

    def varied(scene: Scene) -> Figure:
        figure = make(scene.varied(variation(scene.settings)))
        return replace(figure, title=f"{figure.title}, {label}")

    return words, varied


def _phrases(template: str, screen: Settings) -> Iterator[Phrase]:
    done = 0
    for found in _MEASURE.finditer(template):
        yield template[done : found.start()]
        done = found.end()
        if found[1] is None:
            if len(found[0]) == 1:
                raise InputError(f"A {found[0]} has no partner. For the sign itself, write it twice.")
            yield found[0][0]
            continue
        left, versus, right = found[1].partition(" vs ")
        first = Measure(*_named(left, screen))
        if versus:
            name, variation = _named(right, screen)
        yield Comparison(first, Measure(name or first.name, variation)) if versus else first
    yield template[done:]
