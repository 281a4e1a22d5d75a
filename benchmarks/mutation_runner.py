"""Running tests in a forked process, with line coverage or with one module mutated in memory.

The parent imports the slow libraries and none of MelGUI, so each child starts warm and imports MelGUI afresh.
"""

import importlib
import json
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

import coverage
import numba
import pytest
from mutation_sites import Mutant, mutated_tree
from numba.core import event
from threadpoolctl import threadpool_limits

SLOW_IMPORTS = (
    "lifelines",
    "openpyxl",
    "pydantic.main",
    "pypdf",
    "PySide6.QtWidgets",
    "scipy.stats",
    "sklearn.ensemble",
    "sklearn.feature_selection",
    "sklearn.neural_network",
)
PYTEST_OPTIONS = ("-o", "addopts=", "-p", "no:cacheprovider", "-p", "no:xdist", "--tb=no")
MAX_MEMORY_BYTES = 8 * 2**30
MAX_WALL_SECONDS = 1800
IMPORT_SECONDS = 60

Send = Callable[[Any], None]


def _use_kernel_cache(folder: Path) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    numba.config.reload_config()


def warm_up(kernel_cache: Path) -> None:
    """Import the libraries and start numba's compiler, once for all the children."""
    os.environ.update(MELGUI_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", QT_QPA_PLATFORM="offscreen")
    _use_kernel_cache(kernel_cache)
    threadpool_limits(1)
    for name in SLOW_IMPORTS:
        importlib.import_module(name)
    numba.njit(lambda number: number + 1)(1)


def in_child(work: Callable[[Send], None]) -> tuple[list[Any], int]:
    """Run `work` in a forked process, and return what it sent and its exit code, which is negative for a signal."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        status = 1
        try:
            silence = os.open(os.devnull, os.O_WRONLY)
            os.dup2(silence, sys.stdout.fileno())
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
            signal.alarm(MAX_WALL_SECONDS)
            with os.fdopen(writing, "w") as pipe:
                work(lambda message: print(json.dumps(message), file=pipe, flush=True))
            status = 0
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        messages = [json.loads(line) for line in pipe]
    return messages, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


class _CompileTimer(event.Listener):
    """Adds up the processor time in numba's compiler, whose events nest, and keeps it out of a test's time limit."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._depth = 0
        self._time_left = 0.0

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self.seconds -= time.process_time()
            self._time_left = signal.setitimer(signal.ITIMER_PROF, 0)[0]
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds += time.process_time()
            signal.setitimer(signal.ITIMER_PROF, self._time_left)


class _Tracer:
    """A pytest plugin that records each test's lines, and its processor time without the compiler's."""

    def __init__(self, tracer: coverage.Coverage) -> None:
        self.tracer = tracer
        self.seconds: dict[str, float] = {}
        self.contexts: dict[str, set[str]] = {}
        self.unusable: set[str] = set()
        self._running = [""]

    @contextmanager
    def _context(self, name: str) -> Iterator[None]:
        self._running.append(name)
        self.tracer.switch_context(name)
        try:
            yield
        finally:
            self._running.pop()
            self.tracer.switch_context(self._running[-1])

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef) -> Iterator[None]:
        # A shared fixture runs once, but its lines count for every test that uses it.
        with self._context(fixturedef.argname):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self.contexts[item.nodeid] = {item.nodeid, *item.fixturenames}
        compiling = _CompileTimer()
        start = time.process_time()
        with self._context(item.nodeid), event.install_listener("numba:compile", compiling):
            outcome = yield
        self.seconds[item.nodeid] = time.process_time() - start - compiling.seconds
        return outcome

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.unusable.add(report.nodeid)


def trace_tests(test_file: str) -> dict[str, dict[str, Any]]:
    """Return each test of a file that passes with no mutant: its `seconds`, and the `lines` of MelGUI that it runs."""

    def work(send: Send) -> None:
        tracer = coverage.Coverage(data_file=None, include=["melgui/*"], config_file=False)
        tracer.set_option("run:core", "ctrace")
        plugin = _Tracer(tracer)
        with tracer.collect():
            if pytest.main([*PYTEST_OPTIONS, test_file], [plugin]) != pytest.ExitCode.OK:
                print(f"{test_file} fails with no mutant. Only its passing tests are used.", file=sys.stderr)
        tests = {test: {"seconds": seconds, "lines": []} for test, seconds in plugin.seconds.items()}
        data = tracer.get_data()
        for path in data.measured_files():
            relative = os.path.relpath(path)
            for line, contexts in data.contexts_by_lineno(path).items():
                for test, trace in tests.items():
                    if not plugin.contexts[test].isdisjoint(contexts):
                        trace["lines"].append(f"{relative}:{line}")
        send({test: trace for test, trace in tests.items() if test not in plugin.unusable})

    messages, status = in_child(work)
    if status:
        raise RuntimeError(f"{test_file} ended with status {status} before any mutant was made.")
    return messages[0]


class _MutantImporter(SourceFileLoader):
    """Imports one module from its mutated syntax tree. No file is changed, and no bytecode is kept."""

    def __init__(self, mutant: Mutant) -> None:
        super().__init__(mutant.path.removesuffix(".py").replace("/", "."), str(Path(mutant.path).resolve()))
        self.code = compile(mutated_tree(mutant), self.path, "exec", dont_inherit=True)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_file_location(name, self.path, loader=self) if name == self.name else None

    def get_code(self, fullname: str) -> CodeType:
        return self.code


class _Watcher:
    """A pytest plugin that runs the chosen tests in their order, each under its limit of processor time.

    SIGPROF's default action ends the process, which also stops a kernel that Python cannot interrupt.
    """

    def __init__(self, limits: dict[str, float], send: Send) -> None:
        self.limits = limits
        self.send = send

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        collected = {item.nodeid: item for item in items}
        items[:] = [collected[test] for test in self.limits if test in collected]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.send(nodeid)
        signal.setitimer(signal.ITIMER_PROF, self.limits[nodeid])


def first_failure(
    batches: list[dict[str, float]], kernel_cache: Path, mutant: Mutant | None = None
) -> tuple[str, str] | None:
    """Return the first test that does not pass, and whether it "failed", "crashed" or "hung".

    Each batch gives the limit in seconds of each of its tests, and is collected only if those before it passed.
    """

    def work(send: Send) -> None:
        _use_kernel_cache(kernel_cache)
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
        event.register("numba:compile", _CompileTimer())
        if mutant is not None:
            sys.meta_path.insert(0, _MutantImporter(mutant))
        for limits in batches:
            # If the mutant cannot be imported, the batch's first test is the one that fails.
            send(next(iter(limits)))
            signal.setitimer(signal.ITIMER_PROF, IMPORT_SECONDS)
            files = dict.fromkeys(test.partition("::")[0] for test in limits)
            outcome = pytest.main([*PYTEST_OPTIONS, "-x", *files], [_Watcher(limits, send)])
            if outcome not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                return
        send(None)

    messages, status = in_child(work)
    if status > 0:
        raise RuntimeError(f"The tests could not be started for {mutant}.")
    if messages[-1] is None:
        return None
    if status in (-signal.SIGPROF, -signal.SIGALRM):
        return messages[-1], "hung"
    return messages[-1], "crashed" if status else "failed"
