"""`infer --dask` with a real scheduler and two workers of 3 GB each, on generated tables.

The coordinating process holds the facts as integer arrays, so its memory grows with the input.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl
import psutil
from measure import KGNEG, generated_table, run

DASK = KGNEG.with_name("dask")


@contextmanager
def cluster(scratch: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Yields the address, and the process that starts the workers."""
    file, quiet = scratch / "scheduler.json", {"stderr": subprocess.DEVNULL}
    common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file]
    commands = [
        [DASK, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *common],
        [DASK, "worker", "--nworkers", "2", "--nthreads", "1", "--memory-limit", "3GB", *common],
    ]
    with ExitStack() as stack:
        for command in commands:
            started = stack.enter_context(psutil.Popen(command, cwd=scratch, **quiet))
            stack.callback(started.terminate)
        from distributed import Client

        with Client(scheduler_file=file) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        yield address, started


def watched(command: list[object], workers: psutil.Process, kill_at: float) -> list[float]:
    """Seconds, and the peak megabytes of the largest worker and of the coordinating process."""
    started, peaks = time.perf_counter(), [0.0, 0.0]
    with psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                largest = max(workers.children(), key=lambda each: each.memory_info().rss)
                now = largest.memory_info().rss, process.memory_info().rss
                peaks = [max(peak, size / 1e6) for peak, size in zip(peaks, now, strict=True)]
                if time.perf_counter() - started > kill_at:
                    largest.kill()
                    kill_at = float("inf")
            time.sleep(0.25)
    if process.returncode:
        raise SystemExit("The run failed.")
    return [time.perf_counter() - started, *peaks]


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def check_same(parts: Path, whole: Path) -> None:
    found, expected = (
        pl.read_csv(files, separator="\t", infer_schema=False).sort("entity", "rank")
        for files in (list(parts.iterdir()), whole)
    )
    if not found.equals(expected):
        sys.exit("The negations differ from those without Dask.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300_000, 3_000_000])
    parser.add_argument("--peer-by", default="occupation")
    given, times = parser.parse_args(), []
    print("| Run | Time | Ratio | Largest worker | Coordinator |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as (address, workers):
        scratch = Path(folder)
        parts, whole = scratch / "parts.tsv", scratch / "whole.tsv"
        infer = [KGNEG, "infer", scratch / "table.tsv", "--peer-by", given.peer_by]

        def timed(title: str, kill_at: float = float("inf")) -> None:
            command = [*infer, "--dask", address, "-o", parts]
            seconds, *sizes = watched(command, workers, kill_at)
            times.append(seconds)
            megabytes = (f"{size:,.0f} MB" for size in sizes)
            show(title, f"{seconds:.0f} s", f"{seconds / times[0]:.2f}", *megabytes)

        for count in given.rows:
            generated_table(count, scratch)
            timed(f"{count:,} rows")
            if count == given.rows[0]:
                timed("The same, with a worker killed", kill_at=times[0] / 3)
                seconds, size = run(*infer, "-o", whole)
                check_same(parts, whole)
                ratio = f"{seconds / times[0]:.2f}"
                show("Without Dask", f"{seconds:.0f} s", ratio, "", f"{size:,.0f} MB")


if __name__ == "__main__":
    main()
