"""Refuses a run that cannot fit in memory, before the system has to kill it."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from kgneg.errors import TooLargeError, UsageError

_BYTES_A_FACT, _BYTES_IN_ONE_STORE = 150, 600
"""A little under what runs on generated tables take, so that none that fits is refused."""
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def limit() -> int:
    """In bytes: `KGNEG_MEMORY_GB`, or the least that the machine and the process are allowed."""
    if given := os.environ.get("KGNEG_MEMORY_GB"):
        try:
            return int(float(given) * 1e9)
        except (ValueError, OverflowError):
            raise UsageError(f"KGNEG_MEMORY_GB must be a number, not {given!r}.") from None
    limits = [psutil.virtual_memory().total]
    for file in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return int(min(each for each in limits if each > 0))


def most_facts() -> int:
    return limit() // _BYTES_A_FACT


def require(facts: float, in_one_store: bool = False) -> None:
    need = facts * (_BYTES_IN_ONE_STORE if in_one_store else _BYTES_A_FACT)
    if need > limit():
        about = float(f"{facts:.2g}")
        cause = f"The sources' {about:,.0f} facts or more need {need / 1e9:,.1f} GB of memory"
        raise _too_large(cause + " in the one store that your own query needs" * in_one_store)


def watch() -> None:
    """For a stream of unknown length."""
    if psutil.Process().memory_info().rss > 0.75 * limit():
        raise _too_large("The sources are still loading, and have taken most of the memory")


def _too_large(cause: str) -> TooLargeError:
    return TooLargeError(
        f"{cause}. There are {limit() / 1e9:,.1f} GB. Read less, with --ignore or --where, or use "
        "a larger machine. To try anyway, set KGNEG_MEMORY_GB higher."
    )
