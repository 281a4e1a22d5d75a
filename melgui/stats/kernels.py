"""How compiled kernels are made, and run on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import threadpool_limits

from melgui.progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])
# Sums may be reordered, which lets them use vector instructions. NaN and infinity keep their meaning.
REORDERED = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Serial, and free of the GIL: several of numba's own parallel kernels at once can abort the process."""
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy", fastmath=REORDERED)(function))


def inlined(function: Function) -> Function:
    """A part of a kernel's inner loop."""
    return cast(Function, numba.njit(inline="always", error_model="numpy", fastmath=REORDERED)(function))


def thread_count() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("MELGUI_THREADS") or available)


def on_every_core(
    work: Callable[[Item], Outcome], items: Sequence[Item], progress: Progress, text: str = ""
) -> list[Outcome]:
    """In the items' order. Each item brings its own seed, so the outcome is the same on any number of threads."""

    def run(item: Item) -> Outcome:
        progress.check()
        return work(item)

    pool = ThreadPoolExecutor(thread_count())
    try:
        with threadpool_limits(1):
            return [future.result() for future in progress.each([pool.submit(run, item) for item in items], text)]
    finally:
        pool.shutdown(cancel_futures=True)
