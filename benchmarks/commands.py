"""Every command on a small and a large input: as a process, from Python and over HTTP.

Each ratio is to `infer` on the plain table, which has as many facts, through the same interface.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pyoxigraph as ox
import shapes
from measure import KGNEG, generated_table, run
from serving import get, server

import kgneg
from kgneg.resources import folder

BY_JOB = {"peer_by": "occupation"}


class Case(NamedTuple):
    title: str
    command: list[object] | None
    call: Callable[[], object]
    before: Callable[[], object] = int


def flags(options: dict[str, object]) -> list[object]:
    names = {"k": "-k", "entities": "--entity", "model": "--as"}
    return [x for n, v in options.items() for x in (names.get(n, "--" + n.replace("_", "-")), v)]


def infer(
    title: str, source: str, output: str = "out.tsv", written: dict | None = None, **options: object
) -> Case:
    options, written = options or BY_JOB, written or {}
    command = ["infer", source, *flags(options | written), "-o", output]
    return Case(title, command, lambda: kgneg.infer(source, **options).write(output, **written))


def inputs() -> Iterator[Case]:
    yield infer("One giant group", "table.tsv", peer_by="gender")
    yield infer("100 columns", "wide-100.tsv")
    yield infer("1,000 columns", "wide-1000.tsv")
    yield infer("An entity with 10,000 facts", "hub-award.tsv")
    yield infer("10,000 values to peer by in one cell", "hub-occupation.tsv")
    yield infer("Values of 200 characters", "long.tsv")
    for extension in ("parquet", "xlsx", "nt", "ttl", "jsonld", "rdf"):
        yield infer(f"From .{extension}", f"plain.{extension}")
    yield infer("From a triple list", "triples.txt", format="triples", **BY_JOB)
    yield infer("From Wikibase JSON", "items.jsonl", peer_by="P106")


def options() -> Iterator[Case]:
    yield infer("Similar peers", "table.tsv", peer_mode="similar")
    yield infer("The best group", "table.tsv", peer_mode="best", **BY_JOB)
    for mode in ("nearest", "previous"):
        yield infer(f"The {mode} peers", "dated.tsv", peer_mode=mode, peer_by="born")
    yield infer("Universal", "table.tsv", kind="universal", **BY_JOB)
    yield infer("Related statements", "linked.tsv")
    yield infer("The same, conditional", "linked.tsv", kind="conditional", **BY_JOB)
    yield infer("k = 50", "table.tsv", k=50, **BY_JOB)
    one = BY_JOB | {"entities": "entity 7"}
    yield Case(
        "`explain`",
        ["explain", "table.tsv", *flags(one)],
        lambda: kgneg.explain("table.tsv", **one),
    )
    yield Case(
        "`gaps`",
        ["gaps", "table.tsv", *flags(BY_JOB), "-o", "out.tsv"],
        lambda: kgneg.gaps("table.tsv", **BY_JOB).write("out.tsv"),
    )
    yield Case(
        "`score`, a triple a row",
        ["score", "table.tsv", "--statements", "asked.txt", "-o", "out.tsv"],
        lambda: kgneg.score("table.tsv", "asked.txt").write("out.tsv"),
    )
    yield Case(
        "`evaluate`",
        ["evaluate", "table.tsv", *flags(BY_JOB)],
        lambda: kgneg.evaluate("table.tsv", **BY_JOB),
    )


def outputs() -> Iterator[Case]:
    for extension in (
        "csv",
        "jsonl",
        "parquet",
        "xlsx",
        "ttl",
        "trig",
        "nt",
        "nq",
        "jsonld",
        "rdf",
    ):
        yield infer(f"To .{extension}", "table.tsv", f"out.{extension}")
    yield infer("The classic layout", "table.tsv", written={"layout": "classic"})
    for model, output in {"owl": "ttl", "shacl": "ttl", "rdf12": "ttl", "pykeen": "tsv"}.items():
        yield infer(f"`--as {model}`", "table.tsv", f"out.{output}", {"model": model})
    for model, output in {"wdno": "ttl", "quickstatements": "qs"}.items():
        yield infer(
            f"`--as {model}`",
            "items.jsonl",
            f"out.{output}",
            {"model": model},
            peer_by="P106",
            kind="universal",
        )


def stores() -> Iterator[Case]:
    def store() -> kgneg.Store:
        return kgneg.Store("kb")

    def without(name: str = "kb") -> None:
        shutil.rmtree(name, ignore_errors=True)

    def copy() -> None:
        without("copy")
        shutil.copytree("kb", "copy")

    def load_alone() -> None:
        database = ox.Store("alone")
        database.bulk_load(path="all.nq", lenient=True)
        database.flush()

    yield Case(
        "`load`", ["load", "table.tsv", "--store", "kb"], lambda: store().load("table.tsv"), without
    )
    stored = BY_JOB | {"store": "kb"}
    yield Case(
        "`infer --store`",
        ["infer", "table.tsv", *flags(stored)],
        lambda: kgneg.infer("table.tsv", **stored),
        without,
    )
    yield Case(
        "`export --everything`",
        ["export", "kb", "--everything", "-o", "all.nq"],
        lambda: store().export("all.nq", everything=True),
    )
    yield Case("Oxigraph alone, storing that export", None, load_alone, lambda: without("alone"))
    yield infer("`infer` from the store", "kb")
    yield Case("`list`", ["list", "kb"], lambda: store().runs)
    yield Case("`check`", ["check", "kb"], lambda: store().check())
    for name, given in QUERIES.items():
        command = ["query", "kb", name, *flags(given), "-o", "out.tsv"]
        yield Case(
            f"`query {name}`",
            command,
            lambda n=name, g=given: store().query(n, **g).write("out.tsv"),
        )
    run_id = store().runs[0].id
    yield Case(
        "`remove` the run",
        ["remove", "copy", run_id],
        lambda: kgneg.Store("copy").remove(run_id),
        copy,
    )


QUERIES = {
    "negations": {"entity": "entity 7"},
    "lacking": {"value": "citizen 1"},
    "surprising": {},
    "commonest": {},
}


def over_http() -> dict[str, float]:
    paths = {
        "The overview": "/",
        "An entity": "/entity/entity_7",
        "The commonest value": "/entity/gender_0",
        "As Turtle": "/entity/gender_0.ttl",
        "Who does not…?": "/lacks",
        "A search": "/search?q=entity+1",
    }
    for name, given in QUERIES.items():
        text = (folder("queries") / f"{name}.rq").read_text()
        for variable, value in given.items():
            term = f"<http://localhost:8000/entity/{value.replace(' ', '_')}>"
            text = text.replace(f"?{variable} {{ UNDEF }}", f"?{variable} {{ {term} }}")
        paths[f"`{name}.rq`"] = f"/sparql?query={quote(text)}"
    started = time.perf_counter()
    with server(lambda port: [KGNEG, "serve", "kb", "--port", port]) as (port, _):
        times = {"Starting": time.perf_counter() - started}
        connection = HTTPConnection("127.0.0.1", port)
        return times | {
            title: seconds(lambda p=path: get(connection, p)) for title, path in paths.items()
        }


def sites(rows: int) -> None:
    print("\n| A static site | Pages | `export --site` | Copying its files | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for count in (rows, 10 * rows):
        with tempfile.TemporaryDirectory() as name:
            site, store = Path(name, "site"), Path(name, "kb")
            kgneg.infer(generated_table(count, Path(name)), store=store, **BY_JOB)
            took = run(KGNEG, "export", store, "--site", site).seconds
            floor = run("cp", "-r", site, Path(name, "copy")).seconds
            cells = f"{len(list(site.rglob('index.html'))):,} | {took:.1f} s | {floor:.1f} s"
            print(f"| {count:,} rows | {cells} | {took / floor:.1f} |")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def timed(case: Case) -> tuple[float | None, float]:
    case.before()
    as_process = run(KGNEG, *case.command).seconds if case.command else None
    case.before()
    return as_process, seconds(case.call)


def main() -> None:
    groups = {each.__name__: each for each in (inputs, options, outputs, stores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[400, 20_000], help="small and large")
    parser.add_argument("--parts", nargs="+", choices=groups, default=list(groups))
    given, plain = parser.parse_args(), infer("The plain table", "table.tsv")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for rows, place in zip(given.rows, map(Path, (small, large)), strict=True):
            shapes.write_all(generated_table(rows, place), place)

        def in_both(work: Callable[[], object]) -> list:
            return [os.chdir(place) or work() for place in (small, large)]

        in_both(lambda: kgneg.infer("table.tsv"))  # imports, and compiles the similarity search
        for name in given.parts:
            print(f"\n| {name.title()} | Small, CLI | Small, Python | Large, CLI | Large, Python |")
            print("|---|--:|--:|--:|--:|")
            times = in_both(
                lambda n=name: [(c.title, timed(c)) for c in chain([plain], groups[n]())]
            )
            rows = [
                (title, (*one, *other)) for (title, one), (_, other) in zip(*times, strict=True)
            ]
            base = rows[0][1]
            print(f"| {plain.title} | {' | '.join(f'{each:.2f} s' for each in base)} |")
            for title, row in rows[1:]:
                cells = (f"{t / b:.2f}" if t else "" for t, b in zip(row, base, strict=True))
                print(f"| {title} | {' | '.join(cells)} |", flush=True)
        if "stores" in given.parts:
            print("\n| HTTP, first request | Small | Large |\n|---|--:|--:|")
            one, other = in_both(over_http)
            for title in one:
                print(f"| {title} | {1000 * one[title]:,.0f} ms | {1000 * other[title]:,.0f} ms |")
            sites(given.rows[0])


if __name__ == "__main__":
    main()
