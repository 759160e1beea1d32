"""The Dask executor. Tasks keep no state, so one that is lost with its worker just runs again."""

import logging
import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from kgneg import files, memory, progress
from kgneg.cluster.sharing import Shared, opened
from kgneg.errors import ClusterError, import_extra, some
from kgneg.version import __version__

Task = TypeVar("Task")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT, _SECONDS_FOR_WORKERS = 10, 60
_FEWEST_BYTES_A_WORKER = 2 << 30
_LEAVE_THE_TERMINAL = "import os; getattr(os, 'setpgrp', int)()"
"""Else Ctrl-C reaches local workers too, and each prints a traceback. This process stops them."""


class Dask:
    def __init__(self, client: Any, threads: int, partition_size: int, scratch: Path) -> None:
        self.threads, self.partition_size = threads, partition_size
        self._client, self._scratch = client, scratch
        self._last: tuple[object, Shared] | None = None

    def map(
        self, label: str, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        dask, results = import_extra("distributed", "dask"), []
        key = f"kgneg_{label}".lower()
        futures = self._client.map(
            partial(_perform, self._shared(work)), list(map(_Opaque, tasks)), key=key, pure=False
        )
        try:
            with progress.step(label, "tasks", len(futures)) as advance:
                for future in futures:
                    results.append(future.result())
                    future.release()  # else the workers would hold every result to the end
                    advance(1)
        except dask.KilledWorker:
            raise ClusterError(
                f"Workers died again and again while {label.lower()}, most likely for lack of "
                "memory. Give them more, or fewer threads, or lower --part-size."
            ) from None
        except dask.client.FutureCancelledError as error:
            raise ClusterError(f"The scheduler was lost ({error}). Start the run again.") from None
        finally:
            self._client.cancel(futures[len(results) :])
        return results

    def _shared(self, work: object) -> Shared:
        """The rounds of a ranking repeat the same work, which is written only once."""
        if not self._last or self._last[0] != work:
            with files.explained(self._scratch):
                self._last = work, Shared.of(work, self._scratch / secrets.token_hex(8))
        return self._last[1]


@contextmanager
def connected(
    address: str, partition_size: int, scratch: Path, outputs: list[Path]
) -> Iterator[Dask]:
    """`local` starts a worker for each core. Each must see `scratch` and the `outputs`."""
    dask = import_extra("distributed", "dask")
    with ExitStack() as stack:
        target = stack.enter_context(_local(dask)) if address == "local" else address
        try:
            client = dask.Client(target, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"Cannot reach a Dask scheduler at {address} ({error}). "
                "Give an address such as tcp://host:8786, or local."
            ) from None
        stack.enter_context(client)
        try:
            client.wait_for_workers(1, _SECONDS_FOR_WORKERS)
        except TimeoutError:
            raise ClusterError(f"No worker joined. Start some: dask worker {address}") from None
        _check_workers(client, [scratch, *outputs])
        try:
            yield Dask(client, sum(client.nthreads().values()), partition_size, scratch)
        finally:
            with suppress(OSError):
                client.run(_forget, on_error="ignore")


def _local(dask: Any) -> Any:
    count = max(min(os.cpu_count() or 1, memory.limit() // _FEWEST_BYTES_A_WORKER), 1)
    try:
        return dask.LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
            preload=[_LEAVE_THE_TERMINAL],
        )
    except RuntimeError as error:
        raise ClusterError(
            f"No local cluster started ({error}). "
            'In a script, call kgneg under if __name__ == "__main__".'
        ) from error


def _check_workers(client: Any, paths: list[Path]) -> None:
    """Frames are pickled in a form that differs between versions of Polars."""
    own = _versions_and_unseen([])[0]
    try:
        answers = client.run(_versions_and_unseen, paths)
    except ImportError as error:
        raise ClusterError(f"A worker lacks a package ({error}). Install {own} there.") from None
    for address, (versions, unseen) in answers.items():
        if versions != own:
            raise ClusterError(f"The worker {address} has {versions}. Install {own} there.")
        if unseen:
            raise ClusterError(
                f"The worker {address} cannot see {some(unseen)}. Keep the output on a file "
                "system that every worker has under the same path."
            )


class _Opaque:
    """Dask would look inside a list, a tuple or a dataclass for tasks of its own."""

    def __init__(self, task: Any) -> None:
        self.task = task


def _perform(work: Shared, opaque: _Opaque) -> Any:
    return opened(work)(opaque.task)


def _forget() -> None:
    opened.cache_clear()


def _versions_and_unseen(paths: list[Path]) -> tuple[str, list[str]]:
    versions = f"kgneg {__version__} and Polars {pl.__version__}"
    return versions, [str(path) for path in paths if not path.exists()]
