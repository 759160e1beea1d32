"""Whole-process time and peak memory of `infer`, each beside its baseline in the same run.

Every case writes ranked TSV with k = 5. A baseline is the store floor, the method in DuckDB, or
an earlier commit of kgneg. A case whose data is not at hand is skipped, with a note.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from measure import HERE, Cost, add_data_option, dataset, generated_table, median_cost, run

BASELINES = HERE / "baselines"
OLYMPIC = "olympic_athletes.csv.gz"
GENERATED = {"table": 1, "tenth": 10, "hundredth": 100}
"""What `--rows` is divided by."""


class Case(NamedTuple):
    source: str
    """A key of GENERATED, or the name of a real data set."""
    peer_by: str | None
    baseline: Literal["floor", "DuckDB", "commit"]
    target: float | None = None
    """The highest ratio to the baseline's time that we accept."""
    options: tuple[str, ...] = ()


CASES = {
    "gender": Case("table", "gender", "floor", 2),
    "occupation": Case("table", "occupation", "floor", 2.5),
    "similar": Case("table", None, "floor", 4),
    "tenth": Case("tenth", "occupation", "commit"),
    "store": Case("tenth", "occupation", "commit", 1 / 2.5, ("--store", "kb")),
    "small": Case("hundredth", "occupation", "DuckDB"),
    "turing": Case("turing", "gender", "commit"),
    "olympic-complete": Case(OLYMPIC, "sport", "commit", 1 / 4, ("--completeness", "1")),
    "olympic": Case(OLYMPIC, "sport", "commit", 1 / 3),
    "codex-m": Case("codex-m", None, "commit", 1 / 3),
    "codex-l": Case("codex-l", None, "commit", 1 / 3),
    "overlap-codex-m": Case("codex-m", "P106", "DuckDB", 1),  # DuckDB needs 5 GB
    "overlap-olympic": Case(OLYMPIC, "games", "DuckDB", 1),
}


def kgneg_in(tree: Path) -> tuple[object, ...]:
    """The command that runs the package in that folder, whichever is installed."""
    return "env", f"PYTHONPATH={tree}", sys.executable, "-P", "-m", "kgneg"


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self._options, self._scratch = options, scratch
        self._generated, self._kgneg = cache(self._generate), cache(self._prepare)
        self._floor = cache(
            lambda table: self._cost(sys.executable, BASELINES / "store_floor.py", table)
        )

    def row(self, name: str, case: Case) -> list[str] | None:
        if (source := self._source(case)) is None:
            return None
        infer = ["infer", *source, *case.options, "-k", 5, "-o", "ranked.tsv"]
        infer += ["--peer-by", case.peer_by] if case.peer_by else []
        if case.baseline == "floor":
            baseline = self._floor(source[0])
        elif case.baseline == "DuckDB":
            script = BASELINES / "sql_baseline.py"
            baseline = self._cost(sys.executable, script, source[0], case.peer_by, 5, "sql.tsv")
        else:
            baseline = self._cost(*self._kgneg(self._options.against), *infer)
        cost = self._cost(*self._kgneg(None), *infer)

        ratio, target = cost.seconds / baseline.seconds, ""
        if case.target:
            target = f"{case.target:.2f}, {'met' if ratio <= case.target else 'missed'}"
        divisor = GENERATED.get(case.source)
        data = f"{self._options.rows // divisor:,} rows" if divisor else case.source
        work = ", ".join([data, f"by {case.peer_by}" if case.peer_by else "similar peers"])
        work += f", `{' '.join(case.options)}`" * bool(case.options)
        against = self._options.against if case.baseline == "commit" else case.baseline
        return [name, work, *_cells(cost), against, *_cells(baseline), f"{ratio:.2f}", target]

    def check(self) -> None:
        """Speed counts only if the ranking is right, so a sample is counted by brute force."""
        table, ranked = self._generated(self._options.rows // 100), self._scratch / "checked.tsv"
        flags = "--peer-by", "occupation", "--min-confidence", 0, "-o", ranked
        run(*self._kgneg(None), "infer", table, *flags)
        print("\nBy brute force: ", end="", flush=True)
        command = [sys.executable, BASELINES / "check_ranking.py", table, "occupation", "5"]
        subprocess.run([*command, ranked, "100"], check=True)

    def _source(self, case: Case) -> list[object] | None:
        if case.source in GENERATED:
            return [self._generated(self._options.rows // GENERATED[case.source])]
        if (path := dataset(case.source, self._options.data)) is None:
            return None
        if case.baseline == "DuckDB":
            run(sys.executable, HERE / "clean_table.py", path, self._scratch / "clean.tsv")
            return [self._scratch / "clean.tsv"]
        if case.source == "codex-l":
            return [path / "triples.tsv.gz", "--format", "triples", "--labels", path / "labels.tsv"]
        return [path]

    def _generate(self, rows: int) -> Path:
        (folder := self._scratch / str(rows)).mkdir()
        return generated_table(rows, folder)

    def _prepare(self, revision: str | None) -> tuple[object, ...]:
        """Checks the revision out, and runs it once so that no timed run compiles anything."""
        tree = HERE.parent
        if revision:
            archive, tree = self._scratch / "commit.tar", self._scratch / "commit"
            run("git", "-C", HERE.parent, "archive", "-o", archive, revision)
            shutil.unpack_archive(archive, tree, filter="data")
        table = self._generated(min(self._options.rows, 20_000))
        run(*kgneg_in(tree), "infer", table, "-o", self._scratch / "warm.tsv")
        return kgneg_in(tree)

    def _cost(self, *command: object) -> Cost:
        def once() -> Cost:
            with tempfile.TemporaryDirectory(dir=self._scratch) as empty:
                return run(*command, cwd=empty)

        return median_cost([once() for _ in range(self._options.rounds)])


def _cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*CASES, "check"]
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(names)}")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the generated table")
    parser.add_argument("--against", default="08b14b9", metavar="REV", help="the earlier commit")
    parser.add_argument("--rounds", type=int, default=1, help="take the median of this many runs")
    add_data_option(parser)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(names):
        parser.error(f"There is no case {min(unknown)}. Choose from {', '.join(names)}.")

    print("| Case | Work | Time | Memory | Baseline | Its time | Its memory | Ratio | Target |")
    print("|---|---|--:|--:|---|--:|--:|--:|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for name in options.cases or names:
            if name == "check":
                benchmark.check()
            elif cells := benchmark.row(name, CASES[name]):
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
