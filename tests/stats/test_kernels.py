import os
import threading

import pytest

from melgui.progress import Cancelled, Progress
from melgui.stats.kernels import on_every_core, thread_count
from melgui.stats.pairs import sum_below


def test_tasks_run_at_once_and_come_back_in_order(monkeypatch):
    monkeypatch.setenv("MELGUI_THREADS", "3")
    together = threading.Barrier(3, timeout=10)

    def square(number):
        together.wait()
        return number**2

    assert on_every_core(square, range(6), Progress()) == [0, 1, 4, 9, 16, 25]


def test_no_task_starts_after_cancelling(monkeypatch):
    monkeypatch.setenv("MELGUI_THREADS", "1")
    progress, started = Progress(), []

    def cancel(number):
        started.append(number)
        progress.cancel()

    with pytest.raises(Cancelled):
        on_every_core(cancel, range(5), progress)
    assert started == [0]


@pytest.mark.parametrize(("cores", "threads"), [(6, 6), (None, 1)])
def test_without_a_setting_there_is_a_thread_for_each_core(monkeypatch, cores, threads):
    monkeypatch.delenv("MELGUI_THREADS", raising=False)
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    assert thread_count() == threads


def test_a_kernel_releases_the_gil_and_is_kept_on_disk():
    assert sum_below.targetoptions["nogil"]
    assert sum_below.stats.cache_path
