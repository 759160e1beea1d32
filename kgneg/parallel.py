"""Spreads array work over the cores. NumPy releases the interpreter's lock while it works."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 8


def run(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """Like `map`. BLAS gets one thread a task, so sums do not depend on the number of cores."""
    tasks = list(tasks)
    with _libraries().limit(limits=1, user_api="blas"):
        if len(tasks) < 2:
            return list(map(work, tasks))
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            return list(pool.map(work, tasks))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C need not wait for the rest


@cache
def _libraries() -> ThreadpoolController:
    import numpy  # noqa: F401  (the controller sees only the libraries that are loaded)

    return ThreadpoolController()
