import pytest

from tui.compute.scene import Scene
from tui.lessons.pages import all_lessons, opened, turned_page
from tui.views.registry import VIEWS

PAGES = [(name, page) for name, lesson in all_lessons().items() for page in range(len(lesson.pages))]


@pytest.mark.parametrize(("name", "number"), PAGES)
def test_each_claim_holds_on_several_samples(name, number):
    page = all_lessons()[name].pages[number]
    for seed in range(4):
        scene = Scene(opened(name, number, seed))
        left, right = page.left.on(scene), page.right.on(scene)
        assert page.holds(left, right), (seed, left, right)


@pytest.mark.parametrize(("name", "number"), PAGES)
def test_each_page_fits_a_small_screen_whole(stage, name, number):
    page, text = all_lessons()[name].pages[number], " ".join(stage.text(opened(name, number), (80, 24)).split())
    assert all(words in text for words in (page.text, page.press, page.claim, "holds"))
    assert "Unexpected" not in text


@pytest.mark.parametrize(("name", "number"), [("overfitting", 2), ("forest", 0), ("lasso", 1), ("descent", 2)])
def test_a_page_survives_a_change_of_family(stage, name, number):
    other = "linear" if name == "forest" else "knn"
    card = stage.frame(VIEWS["residuals"].opened(opened(name, number).changed(family=other))).card
    assert card.holds and card.now == ""


def test_a_false_claim_is_shown_as_false():
    page = all_lessons()["overfitting"].pages[0]
    assert page.holds(0.01, 0.2) and not page.holds(0.2, 0.01)


def test_turning_pages_visits_every_lesson_and_stops_at_the_end():
    settings, visited = opened(*PAGES[0]), []
    for _ in PAGES:
        visited.append((settings.lesson, settings.page))
        settings = turned_page(settings, 1)
    assert visited == PAGES and (settings.lesson, settings.page) == PAGES[-1]
