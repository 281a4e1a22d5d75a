"""Mutation testing: the share of a seeded, uniform sample of mutants of stats/ and models/ that the tests kill.

It works on a copy of the checkout under build/mutants, and keeps its results there. A second run tries again only
the survivors, and the mutants whose module or killing test has changed. It needs fork, so Linux or macOS.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mutation_runner import first_failure, trace_tests, warm_up
from mutation_sites import Mutant, is_traced, lines_reaching, mutants_of, stale_names

ROOT = Path(__file__).resolve().parents[1]
SCRATCH = ROOT / "build" / "mutants"
KERNEL_CACHE = SCRATCH / "kernels"
MUTATED = ("melgui/stats", "melgui/models")
TESTS = ("tests/stats", "tests/models", "tests/contract")
TARGET_PERCENT = 90
# A mutant that has passed this many seconds of its tests survives, which can only lower the kill rate.
TEST_BUDGET_SECONDS = 30

# What a worker inherits when it is forked, so that none of it is copied for each mutant.
_worker_arguments: list[Any] = []


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=300, help="the sample's size")
    parser.add_argument("--tests", nargs="+", default=TESTS, metavar="PATH", help="folders or files of tests")
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="of the sample, those whose key or file has this")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many mutants to try at once")
    parser.add_argument("--fresh", action="store_true", help="ignore the results of earlier runs")
    return parser.parse_args()


def enter_copy() -> None:
    """Copy the checkout and import from the copy, so that edits during a run cannot reach it."""
    copy = SCRATCH / "checkout"
    shutil.rmtree(copy, ignore_errors=True)
    folders = {"melgui": "melgui", "tests": "tests", "resources": "melgui_resources"}
    for folder, name in folders.items():
        shutil.copytree(ROOT / folder, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", copy)
    shared = SCRATCH / "shared"
    if not shared.is_symlink():
        shared.symlink_to(ROOT.parent / "shared")
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    sys.dont_write_bytecode = False


def files_in(places: Iterable[str], pattern: str) -> list[str]:
    """Return the files among `places`, and those that match the pattern in the folders among them."""
    files = []
    for place in map(Path, places):
        files += [place] if place.is_file() else sorted(place.rglob(pattern))
    return list(map(str, files))


def digest(paths: Iterable[str]) -> str:
    """Return one hash of these files' contents."""
    return hashlib.sha256(b"\0".join(Path(path).read_bytes() for path in paths)).hexdigest()


class Cache:
    """Values in a JSON file, each valid while the files that it depends on are unchanged."""

    def __init__(self, name: str) -> None:
        self.path = SCRATCH / f"{name}.json"
        self.entries = json.loads(self.path.read_text()) if self.path.exists() else {}

    def get(self, key: str) -> Any:
        """Return the value, or None if there is none or it is out of date."""
        if key not in self.entries:
            return None
        value, paths, saved_digest = self.entries[key]
        if all(map(os.path.exists, paths)) and digest(paths) == saved_digest:
            return value
        return None

    def put(self, key: str, value: Any, paths: list[str]) -> None:
        """Save a value that depends on these files."""
        self.entries[key] = (value, paths, digest(paths))
        self.path.write_text(json.dumps(self.entries))


def sample_of(mutants: list[Mutant], seed: int, count: int) -> list[Mutant]:
    """Draw a uniform sample by ranking on a seeded hash, so that an edit changes few of its members."""
    ranked = sorted(mutants, key=lambda mutant: hashlib.sha256(f"{seed} {mutant.key}".encode()).digest())
    return sorted(ranked[:count], key=lambda mutant: (mutant.path, mutant.line))


def passing_tests(test_files: list[str]) -> dict[str, dict[str, Any]]:
    """Return the time and lines of each test that passes with no mutant."""
    cache = Cache("traces")
    # Numba would not notice that a kernel's constant or callee in another file has changed.
    if cache.get("kernels") is None:
        shutil.rmtree(KERNEL_CACHE, ignore_errors=True)
        KERNEL_CACHE.mkdir()
        cache.put("kernels", True, files_in(["melgui/stats"], "*.py"))
    tests = {}
    for test_file in test_files:
        traces = cache.get(test_file)
        if traces is None:
            print(f"Tracing {test_file}", file=sys.stderr)
            traces = trace_tests(test_file)
            modules = {line.partition(":")[0] for trace in traces.values() for line in trace["lines"]}
            cache.put(test_file, traces, [test_file, *sorted(modules)])
        tests |= traces
    return tests


def choose_tests(mutant: Mutant, tests: dict[str, dict[str, Any]], sources: list[str]) -> list[list[str]]:
    """Return the tests to try in two batches, quickest first: the module's own, then the others that reach the mutant.

    Coverage misses a direct call of a kernel and a cached result, so all of the module's own tests are tried.
    """
    module = Path(mutant.path)
    own_files = f"tests/{module.parent.name}/test_{module.stem}"
    lines = lines_reaching(mutant, sources)
    reaching, unseen, others = [], [], []
    seconds = 0.0
    for test in sorted(tests, key=lambda test: tests[test]["seconds"]):
        reaches = not lines.isdisjoint(tests[test]["lines"])
        if test.startswith(own_files):
            (reaching if reaches else unseen).append(test)
        elif reaches and seconds < TEST_BUDGET_SECONDS:
            others.append(test)
            seconds += tests[test]["seconds"]
    return [batch for batch in (reaching + unseen, others) if batch]


def time_limit(usual_seconds: float) -> float:
    """Return the processor time after which a test has hung. It leaves room for imports and fixtures."""
    return 15 + 5 * usual_seconds


def try_mutant(mutant: Mutant, tests: dict[str, dict[str, Any]], sources: list[str]) -> tuple[str, str] | None:
    """Return the test that kills a mutant and how, or None if it survives."""
    # A mutant gets a cache of its own, without the kernels that it changes, so none is stale and none outlives it.
    stale = [] if is_traced(mutant) else [f"*.{name}-*" for name in stale_names(mutant, sources)]
    batches = [
        {test: time_limit(tests[test]["seconds"]) for test in batch} for batch in choose_tests(mutant, tests, sources)
    ]
    with TemporaryDirectory(dir=SCRATCH) as folder:
        shutil.copytree(KERNEL_CACHE, folder, ignore=shutil.ignore_patterns(*stale), dirs_exist_ok=True)
        failure = first_failure(batches, Path(folder), mutant)
    if failure is None:
        return None
    test = failure[0]
    if "passes alone" not in tests[test]:
        alone = {test: time_limit(tests[test]["seconds"])}
        tests[test]["passes alone"] = first_failure([alone], KERNEL_CACHE) is None
    if tests[test]["passes alone"]:
        return failure
    print(f"{test} also fails with no mutant, so it is not used.", file=sys.stderr)
    del tests[test]
    return try_mutant(mutant, tests, sources)


def _keep_in_worker(*arguments: Any) -> None:
    _worker_arguments[:] = arguments


def _try_in_worker(number: int) -> tuple[str, str] | None:
    mutants, tests, sources = _worker_arguments
    return try_mutant(mutants[number], tests, sources)


def try_sample(
    sample: list[Mutant], tests: dict[str, dict[str, Any]], options: argparse.Namespace
) -> Iterator[tuple[Mutant, tuple[str, str] | None]]:
    """Yield each mutant with what `try_mutant` gives, from an earlier run where that still holds."""
    kills = Cache("kills")
    untried = []
    for mutant in sample:
        kill = None if options.fresh else kills.get(mutant.key)
        if kill is not None and kill[0] in tests:
            yield mutant, kill
        else:
            untried.append(mutant)
    arguments = (untried, tests, files_in(["melgui"], "*.py"))
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork"), _keep_in_worker, arguments) as pool:
        for mutant, kill in zip(untried, pool.map(_try_in_worker, range(len(untried))), strict=True):
            kills.put(mutant.key, kill, [mutant.path, kill[0].partition("::")[0]] if kill else [])
            yield mutant, kill


def main() -> None:
    """Try the sample, and print its survivors and its kill rate."""
    options = parse_options()
    start = time.perf_counter()
    enter_copy()
    warm_up(KERNEL_CACHE)
    mutants = [mutant for path in files_in(MUTATED, "*.py") for mutant in mutants_of(path)]
    sample = sample_of(mutants, options.seed, options.count)
    if options.only:
        sample = [mutant for mutant in sample if any(text in f"{mutant.key} {mutant.path}" for text in options.only)]
    tests = passing_tests(files_in(options.tests, "test_*.py"))
    outcomes: Counter[str] = Counter()
    for number, (mutant, kill) in enumerate(try_sample(sample, tests, options), 1):
        if kill is None:
            print(f"Survived {mutant.key} {mutant}", flush=True)
        else:
            print(f"{number} of {len(sample)}: {mutant}: {kill[0]} {kill[1]}", file=sys.stderr)
        outcomes[kill[1] if kill else "survived"] += 1

    from common import report  # imports MelGUI, which the children must do for themselves

    percent = 100 * (1 - outcomes["survived"] / max(len(sample), 1))
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    minutes = (time.perf_counter() - start) / 60
    detail = f"{len(sample)} of {len(mutants):,} mutants against {len(tests):,} tests, in {minutes:.0f} min: {counts}."
    report("Mutants killed, %", percent, str(TARGET_PERCENT), percent >= TARGET_PERCENT, detail)


if __name__ == "__main__":
    main()
