"""Latency and throughput of `kgneg serve`, beside the `oxigraph` server on the same database."""

import argparse
import json
import random
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from urllib.parse import quote

import psutil
from measure import KGNEG, generated_table, run

OXIGRAPH = KGNEG.with_name("oxigraph")
CLIENTS = 8
PREFIXES = "PREFIX neg: <https://w3id.org/kgneg/ns#> PREFIX e: <http://localhost:8000/entity/> "
NEGATIONS = """SELECT ?property ?value ?frequency ?confidence {{
  ?n neg:subject e:entity_{} ; neg:property ?property ; neg:object ?value ;
     neg:frequency ?frequency ; neg:confidence ?confidence }} ORDER BY DESC(?frequency)"""


@contextmanager
def server(command: Callable[[int], list[object]]) -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(list(map(str, command(port))), stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    get(HTTPConnection("127.0.0.1", port), "/")
                    break
                time.sleep(0.1)
            yield port, psutil.Process(process.pid)
        finally:
            process.terminate()


def get(connection: HTTPConnection, path: str) -> bytes:
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise SystemExit(f"{path}: {response.status} {body[:200]}")
    return body


def sparql(path: str, entity: int) -> str:
    return f"{path}?query={quote(PREFIXES + NEGATIONS.format(entity))}"


def latency(name: str, port: int, path: Callable[[int], str], rows: int) -> None:
    connection, chance, times = HTTPConnection("127.0.0.1", port), random.Random(0), []
    for _ in range(1_000):
        asked = path(chance.randrange(rows))
        started = time.perf_counter()
        get(connection, asked)
        times.append(1000 * (time.perf_counter() - started))
    cuts = quantiles(times, n=100)
    print(f"| {name} | {cuts[49]:.1f} ms | {cuts[94]:.1f} ms |", flush=True)


def throughput(name: str, port: int, path: str, process: psutil.Process, options) -> None:
    answers, errors, end = [0] * CLIENTS, [], time.monotonic() + options.seconds

    def client(number: int) -> None:
        connection, chance = HTTPConnection("127.0.0.1", port), random.Random(number)
        while time.monotonic() < end:
            try:
                get(connection, sparql(path, chance.randrange(options.rows)))
                answers[number] += 1
            except (OSError, SystemExit) as error:
                errors.append(error)

    def megabytes() -> str:
        family = [process, *process.children()]
        return f"{sum(each.memory_info().rss for each in family) / 1e6:,.0f}"

    clients = [threading.Thread(target=client, args=(number,)) for number in range(CLIENTS)]
    for each in clients:
        each.start()
    memory = [time.sleep(options.seconds / 4) or megabytes() for _ in range(4)]
    for each in clients:
        each.join()
    rate = sum(answers) / options.seconds
    print(f"| {name} | {rate:,.0f} | {len(errors)} | {', '.join(memory)} |", flush=True)


def writing(table: Path, store: Path, scratch: Path) -> None:
    print("\n| Writing | Time | Memory |\n|---|--:|--:|")
    infer = (KGNEG, "infer", table, "--peer-by", "occupation", "--store", store)
    quads, dump = scratch / "all.nq", scratch / "dump.nq"
    steps = {
        "`infer --store`, new": infer,
        "The same again": infer,
        "`export --everything` as N-Quads": (KGNEG, "export", store, "--everything", "-o", quads),
        "`query negations --entity`": (KGNEG, "query", store, "negations", "--entity", "entity 7"),
    }
    for name, command in steps.items():
        cost = run(*command)
        print(f"| {name} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)
    quads.unlink()
    run(OXIGRAPH, "dump", "--location", database(store), "--file", dump)
    cost = run(OXIGRAPH, "load", "--location", scratch / "loaded", "--file", dump, "--lenient")
    print(
        f"| `oxigraph load` of the same quads | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |"
    )
    shutil.rmtree(scratch / "loaded")


def database(store: Path) -> Path:
    return (
        store
        / "states"
        / json.loads((store / "kgneg-store.json").read_text())["state"]
        / "oxigraph"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--store", type=Path, help="a store of that many rows, to skip writing one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, rows = Path(folder), options.rows
        store = options.store or scratch / "store"
        if not options.store:
            writing(generated_table(rows, scratch), store, scratch)

        theirs = [OXIGRAPH, "serve-read-only", "--location", database(store), "--bind"]
        with (
            server(lambda port: [KGNEG, "serve", store, "--port", port]) as (ours, process),
            server(lambda port: [*theirs, f"127.0.0.1:{port}"]) as (other, oxigraph),
        ):
            print("\n| One client | Median | 95th percentile |\n|---|--:|--:|")
            latency("An entity's page", ours, lambda n: f"/entity/entity_{n}", rows)
            latency(
                "A search, as typed",
                ours,
                lambda n: "/search?q=" + quote(f"entity {n}"[: 1 + n % 12]),
                rows,
            )
            latency("Its negations by SPARQL", ours, lambda n: sparql("/sparql", n), rows)
            latency("The same from `oxigraph`", other, lambda n: sparql("/query", n), rows)
            print(f"\n| {CLIENTS} clients | Queries a second | Errors | MB after each quarter |")
            print("|---|--:|--:|--:|")
            throughput("kgneg", ours, "/sparql", process, options)
            throughput("`oxigraph`", other, "/query", oxigraph, options)


if __name__ == "__main__":
    main()
