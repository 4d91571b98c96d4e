import threading
import time

import pytest

from pagekin.kernels.threads import (
    RESULTS_AHEAD,
    RESULTS_WAITING,
    Job,
    in_background,
    run_each,
    run_in_order,
    stop_if_asked,
)


def test_each_call_runs_once_with_all_threads_at_work():
    together = threading.Barrier(4)

    def work(index):
        if index < 4:
            together.wait(60)
        return index * index

    assert run_each(work, 100, 4) == [index * index for index in range(100)]


def test_a_background_call_waits_for_the_one_before():
    go, order = threading.Event(), []
    first = in_background(lambda: order.append(go.wait(60)))
    second = in_background(lambda: order.append("second") or 1 / 0, after=first)
    time.sleep(0.01)
    go.set()
    assert isinstance(second.exception(60), ZeroDivisionError) and order == [True, "second"]


def test_a_failure_stops_long_work_and_waits_for_it():
    ended, started = [], threading.Event()

    def work(index):
        if index:
            assert started.wait(60)
            raise ZeroDivisionError
        try:
            started.set()
            while True:
                stop_if_asked()
                time.sleep(0.001)
        finally:
            ended.append(index)

    with pytest.raises(ZeroDivisionError):
        run_each(work, 50, 2)
    assert ended == [0]


def test_results_keep_their_order_and_few_heavy_jobs_are_open():
    now, most, two_open = set(), [], threading.Event()

    def tasks(job):
        now.add(job)
        if len(now) > 1:
            two_open.set()
        assert two_open.wait(60), "no second job was opened"
        for task in range(job % 7):
            most.append(len(now))
            time.sleep(0.001)
            yield lambda task=task: [(job, task)]
        now.remove(job)

    results = run_in_order((Job(tasks(job), heavy=True) for job in range(50)), 4)
    assert list(results) == [(job, task) for job in range(50) for task in range(job % 7)]
    assert max(most) <= 2


@pytest.mark.parametrize("jobs", [1, 5])
@pytest.mark.parametrize("slow", ["consumer", "first task"])
def test_reading_runs_only_so_far_ahead(slow, jobs):
    drawn, threads = [], 2

    def tasks():
        for _ in range(10_000):
            drawn.append(None)
            is_slow = slow == "first task" and len(drawn) == 1
            yield lambda is_slow=is_slow: [time.sleep(0.2) if is_slow else None]

    results = run_in_order((Job(tasks()) for _ in range(jobs)), threads)
    next(results)
    time.sleep(0.05)
    results.close()
    # The limit holds under any timing. Each thread may also be drawing, and one result was taken.
    assert len(drawn) <= (RESULTS_AHEAD + RESULTS_WAITING + 1) * threads + 1
