"""A pool of query processes. Oxigraph has no time-out, so a query is stopped by killing one."""

import asyncio
import json
import os
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from kgneg.options import Limits
from kgneg.server.errors import RequestError

_POLL_SECONDS = 0.025


class WorkerReply(NamedTuple):
    status: int
    media: str
    body: bytes


class WorkerPool:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder.absolute(), limits
        self._slots = asyncio.Semaphore(limits.workers)
        self._idle: list[Process] = []  # the most recently used is last
        self._workers: set[Process] = set()
        self._waiting = 0
        self._replacing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            self._idle = [await self._start() for _ in range(self._limits.workers)]
            job: dict[str, Any] = {"query": "ASK {}", "default": [], "named": [], "solutions": None}
            await asyncio.gather(*(self._exchange(worker, job) for worker in self._idle))
            yield
        finally:
            await asyncio.gather(*self._replacing, return_exceptions=True)
            await asyncio.gather(*map(self._stop, list(self._workers)))

    async def run_query(
        self, job: dict[str, Any], is_disconnected: Callable[[], Awaitable[bool]]
    ) -> WorkerReply:
        await self._acquire_slot()
        worker, is_reusable = None, False
        try:
            worker = self._idle.pop() if self._idle else None
            if worker is None or worker.returncode is not None:
                worker = await self._start()
            started = time.monotonic()
            reply = await self._run_within_limits(worker, job, is_disconnected)
            # Memory that one query left behind must not count against the next.
            was_quick = time.monotonic() - started < _POLL_SECONDS
            is_reusable = was_quick or _megabytes(worker) < self._limits.max_memory / 2
            return reply
        finally:
            if worker and is_reusable:
                self._idle.append(worker)
                self._slots.release()
            else:
                task = asyncio.create_task(self._replace(worker))
                self._replacing.add(task)
                task.add_done_callback(self._replacing.discard)

    async def _acquire_slot(self) -> None:
        if not self._slots.locked():
            await self._slots.acquire()
            return
        if self._waiting < self._limits.max_queue:
            self._waiting += 1
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._limits.timeout):
                        await self._slots.acquire()
                    return
            finally:
                self._waiting -= 1
        raise RequestError(
            503, "Too many queries are waiting. Try again soon.", {"Retry-After": "1"}
        )

    async def _run_within_limits(
        self, worker: Process, job: dict[str, Any], is_disconnected: Callable[[], Awaitable[bool]]
    ) -> WorkerReply:
        limits, deadline = self._limits, time.monotonic() + self._limits.timeout
        exchange = asyncio.ensure_future(self._exchange(worker, job))
        try:
            while (await asyncio.wait([exchange], timeout=_POLL_SECONDS))[1]:
                if time.monotonic() > deadline:
                    raise RequestError(504, f"The query took over {limits.timeout:g} s. Narrow it.")
                if _megabytes(worker) > limits.max_memory:
                    raise RequestError(
                        422, f"The query needs over {limits.max_memory:,} MB of memory. Narrow it."
                    )
                if await is_disconnected():
                    raise RequestError(408, "The client has gone.")
            return exchange.result()
        except (ValueError, EOFError, OSError, RuntimeError):
            raise RequestError(500, "The query crashed the query engine. Simplify it.") from None
        finally:
            exchange.cancel()

    async def _exchange(self, worker: Process, job: dict[str, Any]) -> WorkerReply:
        assert worker.stdin and worker.stdout
        job = job | {"seconds": self._limits.timeout, "megabytes": self._limits.max_result}
        worker.stdin.write(f"{json.dumps(job)}\n".encode())
        status, media, length = json.loads(await worker.stdout.readline())
        return WorkerReply(status, media, await worker.stdout.readexactly(length))

    async def _replace(self, worker: Process | None) -> None:
        try:
            if worker:
                await self._stop(worker)
            self._idle.insert(0, await self._start())
        finally:
            self._slots.release()

    async def _start(self) -> Process:
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "kgneg.server.worker", self._folder),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            limit=1 << 20,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is for the server
        )
        self._workers.add(worker)
        return worker

    async def _stop(self, worker: Process) -> None:
        with suppress(ProcessLookupError):
            worker.kill()
        self._workers.discard(worker)
        await worker.communicate()


def _megabytes(worker: Process) -> float:
    with suppress(psutil.Error):
        return psutil.Process(worker.pid).memory_info().rss / 1e6
    return 0
