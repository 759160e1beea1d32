"""Spreads work over the cores. NumPy, Polars and Oxigraph release the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from typing import Any, Protocol, TypeVar

from kgneg import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 4)  # each holds a batch's temporary arrays
_thread = threading.local()


class Executor(Protocol):
    """Runs the pipeline's steps: `Threads` here, or `cluster.executor.Dask`."""

    @property
    def partition_size(self) -> int:
        """How many triples one task should load into Oxigraph."""

    def map(
        self, label: str, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """The results, in order. What all tasks share belongs in `work`, which is sent once."""


@dataclass(frozen=True)
class Threads:
    partition_size: int = 20_000
    """Oxigraph is fastest while a store fits in the processor's cache."""

    def map(
        self, label: str, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        with progress.step(label, "tasks", len(tasks)) as advance:
            return run(work, tasks, advance)


def run(
    work: Callable[[Task], Result], tasks: Iterable[Task], advance: progress.Advance = int
) -> list[Result]:
    """Like `map`. BLAS gets one thread a task, so sums do not depend on the number of cores."""
    tasks, results = list(tasks), []
    with _one_blas_thread():
        if len(tasks) < 2:
            return list(map(work, tasks))
        pool = ThreadPoolExecutor(THREADS, initializer=_enter_pool)
        try:
            for future in [pool.submit(work, task) for task in tasks]:
                results.append(outcome(future))
                advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C need not wait for the rest
    return results


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Starts a thread for a query. Oxigraph ignores signals, so it would hold up Ctrl-C."""
    future: Future[Result] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            # A traceback would carry a query's answer to another thread, which Oxigraph forbids.
            error.__context__ = error.__cause__ = None
            future.set_exception(error.with_traceback(None))

    threading.Thread(target=finish, daemon=True).start()
    return future


def ahead(work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """Like `map`, but works on the next task while the caller uses the last result.

    >>> list(ahead(str, [1, 2]))
    ['1', '2']
    """
    with ThreadPoolExecutor(1) as pool:
        started = (pool.submit(work, task) for task in tasks)
        for current, _ in pairwise(chain(started, [None])):
            assert current is not None
            yield outcome(current)


def outcome(future: Future[Result]) -> Result:
    """Waits in short spells: under Polars' signal handler, Ctrl-C does not end an endless wait."""
    while wait([future], timeout=0.1).not_done:
        pass
    return future.result()


def _enter_pool() -> None:
    _thread.in_pool = True


def _one_blas_thread() -> AbstractContextManager[object]:
    """The limit is for the whole process, so only the outermost call sets and lifts it."""
    if getattr(_thread, "in_pool", False):
        return nullcontext()
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


@cache
def _libraries() -> Any:
    import numpy  # noqa: F401  (the controller sees only the libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
