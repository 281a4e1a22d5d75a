"""The drawing process is given up when it takes too long or is cancelled, and the next figure starts another."""

import os
import threading
import time

import numpy as np
import pytest

from melgui.app import drawing
from melgui.app.drawing import Drawer
from melgui.errors import InputError
from melgui.progress import Cancelled, Progress
from melgui.results.figures import Axis, Chart, Series

CHART = Chart("line", "A line", Axis("Across"), Axis("Up"), [Series("Line", np.arange(3.0), np.arange(3.0))])


@pytest.fixture
def processes(monkeypatch):
    """The drawing processes that are started."""
    started = []
    start = drawing.subprocess.Popen

    def record(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(drawing.subprocess, "Popen", record)
    return started


@pytest.fixture
def stuck(tmp_path, monkeypatch):
    """Puts a process that never answers in the place of the one that draws."""
    (tmp_path / "never_answers.py").write_text("import time\ntime.sleep(600)\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(drawing, "SERVER", "never_answers")


def test_a_figure_that_takes_too_long_is_given_up_and_the_next_is_drawn(processes, monkeypatch):
    with Drawer() as drawer:
        with monkeypatch.context() as patch:
            patch.setattr(drawing, "MAX_SECONDS_PER_FIGURE", 0.01)  # less than the process takes to start
            with pytest.raises(InputError, match=r"“A line” was not drawn in 0\.01 s"):
                drawer.svgs([CHART], Progress())
        assert processes[0].poll() is not None
        first, second = drawer.svgs([CHART, CHART], Progress())
    assert "Across" in first and "Across" in second
    assert [process.poll() is not None for process in processes] == [True, True]


def test_a_stuck_process_is_ended_on_cancelling(processes, stuck):
    progress = Progress()
    threading.Timer(0.3, progress.cancel).start()
    started = time.monotonic()
    with Drawer() as drawer:
        with pytest.raises(Cancelled):
            drawer.svgs([CHART], progress)
        assert processes[0].poll() is not None
    assert time.monotonic() - started < 10


def test_a_process_that_stops_is_reported(monkeypatch):
    monkeypatch.setattr(drawing, "SERVER", "melgui.progress")  # a module that ends without a word
    with Drawer() as drawer, pytest.raises(InputError, match="the drawing process stopped"):
        drawer.svgs([CHART], Progress())
