import threading

import numpy as np
import pytest

from engine import work
from engine.studies.results import Result
from tui.compute import cache as answers
from tui.compute.cache import Answer, Cache, Query
from tui.compute.runner import Priority, Runner
from tui.dashboard.terminal import pacing


@pytest.fixture
def runner():
    news = threading.Semaphore(0)
    made = Runner(news.release)

    def finished(query):
        while not ((answer := made.answer(query)) and answer.done):
            assert news.acquire(timeout=60)
        return answer

    made.finished = finished
    yield made
    made.close()


def endless(started, stopped):
    started.set()
    try:
        while True:
            work.checkpoint()
    finally:
        stopped.set()


def test_work_that_is_no_longer_wanted_stops_and_leaves_nothing(runner):
    started, stopped = threading.Event(), threading.Event()
    old, new = Query(endless, (started, stopped)), Query(abs, (-2,))
    runner.request({old: Priority.STUDY})
    assert started.wait(60)
    runner.request({new: Priority.STUDY})
    assert stopped.wait(60) and runner.finished(new).value == 2 and runner.answer(old) is None


def test_a_study_ends_when_its_generator_does(runner):
    def study():
        yield Result(progress=1.0)
        yield Result(progress=0.5, notes=("last",))

    runner.request({Query(study, ()): Priority.STUDY})
    assert runner.finished(Query(study, ())).value.notes == ("last",)


def test_dropped_work_that_cannot_stop_holds_nothing_up(runner):
    started, release = threading.Event(), threading.Event()
    stuck, fit = Query(lambda: (started.set(), release.wait()), ()), Query(abs, (-4,))
    runner.request({stuck: Priority.FIT})
    assert started.wait(60)
    runner.request({fit: Priority.FIT})
    assert runner.finished(fit).value == 4
    release.set()


def test_a_fit_does_not_queue_behind_a_long_study_or_restart_it(runner):
    started, stopped = threading.Event(), threading.Event()
    study, fit = Query(endless, (started, stopped)), Query(abs, (-3,))
    runner.request({study: Priority.LARGE})
    assert started.wait(60)
    runner.request({study: Priority.LARGE, fit: Priority.FIT})
    assert runner.finished(fit).value == 3 and not stopped.is_set()


def test_stepping_along_a_drawn_curve_asks_for_no_new_study(stage, opening, monkeypatch):
    stage.frame(opening())
    asked, request = [], stage.runner.request
    monkeypatch.setattr(
        stage.runner, "request", lambda wanted, used: (asked.extend(wanted.values()), request(wanted, used))
    )
    stage.frame(opening(degree=4))
    assert set(asked) == {Priority.FIT}


def test_the_store_stays_within_its_bounds_and_keeps_what_is_in_use(monkeypatch):
    monkeypatch.setattr(answers, "MOST_BYTES", 50_000)
    store, shared, first = Cache(), np.zeros(1000), Query(abs, (0,))
    for number in range(2000):
        store.put(Query(abs, (number,)), Answer((shared, np.zeros(1000 if number < 1000 else 0)[:5])), {first})
        assert store.bytes <= 50_000 + 3 * shared.nbytes and len(store) <= answers.MOST_ANSWERS
    assert store.get(first) and store.get(Query(abs, (1999,))) and not store.get(Query(abs, (1000,)))
    assert store.bytes == 2 * shared.nbytes


def test_a_table_larger_than_the_bound_does_not_empty_the_store(monkeypatch):
    monkeypatch.setattr(answers, "MOST_BYTES", 50_000)
    store, table = Cache(), Query(np.zeros, (100_000,))
    store.put(table, Answer(np.zeros(100_000)), ())
    for number in range(10):
        store.put(Query(abs, (number,)), Answer(np.zeros(10)), {table})
    assert len(store) == 11


def test_output_never_runs_far_ahead_of_a_slow_link(monkeypatch):
    clock = [1.0]
    monkeypatch.setattr(pacing.time, "monotonic", lambda: clock[0])
    pacer, sent = pacing.Pacer(), 0
    for _ in range(300):
        pacer.key_pressed()
        if pacer.delay(waiting=False) <= 0:
            pacer.drawn(20_000, waiting=False)
            sent += 20_000
        clock[0] += 1 / 30
    one_megabit_link_takes = sent * 8 / 1e6
    assert 5 < one_megabit_link_takes < 10.3


def test_arrays_that_an_answer_keeps_in_closures_or_dicts_count_towards_the_cache():
    def lazily(rows):
        return lambda: rows

    cache = Cache()
    cache.put(Query(len, ()), Answer([lazily(np.zeros(1_000)), {"fit": np.zeros(500)}]), ())
    assert cache.bytes == 12_000


def test_work_done_ahead_is_announced_only_once_it_is_wanted():
    news, query = threading.Event(), Query(abs, (-5,))
    runner = Runner(news.set)
    runner.request({query: Priority.AHEAD})
    while not runner.is_idle:
        news.wait(0.001)
    assert runner.answer(query).value == 5 and not news.is_set()
    runner.request({query: Priority.FIT})
    assert news.is_set()
    runner.close()


def test_a_step_that_was_looked_ahead_to_has_nothing_to_wait_for(stage, opening):
    here = opening(degree=3)
    shown, there = list(stage.frame(here).panes), here.changed(degree=4)
    stage.presenter.look_ahead([there], shown)
    while not stage.runner.is_idle:
        stage.news.wait(0.001)
    assert not stage.presenter.frame(there, shown).waiting
    assert stage.presenter.frame(here.changed(degree=5), shown).waiting
