"""What the benchmarks share. Each prints its figures as ratios to a peer that was timed in the same run."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any


def seconds(work: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return median(times)


def _measured(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def alone(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Its value and its peak memory in MB, from a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def report(what: str, figure: float, target: str, met: bool, detail: str = "") -> None:
    print(f"{what}: {figure:,.2f} (target {target}: {'met' if met else 'MISSED'}). {detail}", flush=True)
