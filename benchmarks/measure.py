"""What the benchmarks share: timing whole processes, and finding their data."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

KGNEG = Path(sys.executable).with_name("kgneg")
HERE = Path(__file__).resolve().parent
_FILE_NAMES = {"turing": "turing_award_winners.tsv"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(*command: object, cwd: str | None = None) -> Cost:
    """A child's peak memory is never below this process's, so keep large data out of this one."""
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=cwd
    ) as process:
        errors = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}\n{errors}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def add_data_option(parser: argparse.ArgumentParser) -> None:
    about = "a folder that holds the real data sets (default: those that kgneg fetch can get)"
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), help=about)


def dataset(name: str, folder: Path | None) -> Path | None:
    """A real data set, from anywhere under the folder or else from `kgneg fetch`."""
    if folder and (found := min(folder.rglob(_FILE_NAMES.get(name, name)), default=None)):
        return found
    if not folder:
        fetched = subprocess.run([KGNEG, "fetch", name], capture_output=True, text=True)
        if not fetched.returncode:
            return Path(fetched.stdout.strip())
    print(f"Skipped {name}. Give a folder that holds it with --data.", file=sys.stderr)
    return None


def generated_table(rows: int, folder: Path) -> Path:
    with (folder / "table.tsv").open("wb") as file:
        command = [sys.executable, HERE / "make_table.py", str(rows), "7"]
        subprocess.run(command, stdout=file, check=True)
    return folder / "table.tsv"


def median_cost(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def in_turns(commands: dict[str, tuple[object, ...]], rounds: int) -> dict[str, Cost]:
    """Each command's median. They are interleaved, so that a noisy spell hits them all."""
    costs = [{name: run(*command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: median_cost([each[name] for each in costs]) for name in commands}


def report(costs: dict[str, Cost]) -> None:
    """The first is the baseline."""
    base = next(iter(costs.values()))
    for name, cost in costs.items():
        time, memory = cost.seconds / base.seconds, cost.megabytes / base.megabytes
        cells = f"{cost.seconds:.2f} s", f"{time:.2f}", f"{cost.megabytes:,.0f} MB", f"{memory:.2f}"
        print(f"| {name} | {' | '.join(cells)} |")


def heading(title: str) -> None:
    print(f"\n| {title} | Time | Ratio | Memory | Ratio |\n|---|--:|--:|--:|--:|", flush=True)
