"""Each reader, as a function of bytes with a valid example. A form feed separates its files."""

import io
import json
import sqlite3
import sys
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

import kgneg
from kgneg.sources.endpoint.answers import Endpoint
from kgneg.sources.service import TooMuchError
from kgneg.sources.wikibase.validity import repaired

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import items

TABLE = """Staff

name;job;born;pay;home
Ann;"poet, cook";03/04/1990;1.234,5;"Boston, MA"
Bob;cook|spy;4 March 1990;1234,50 €;NA
Cy;"a ""b""
c";1990-03-04T10:00;12%;
Total;;;3;
"""
RECORDS = """{"name": "Ann", "jobs": ["poet", {"since": 1990}], "home": {"city": "Bern"}}
{"name": "Bob", "jobs": [], "pay": 1.5, "alive": true}
"""
RESULTS = """<sparql xmlns="http://www.w3.org/2005/sparql-results#">
<head><variable name="a"/><variable name="b"/></head><results><result>
<binding name="a"><uri>x:a</uri></binding><binding name="b"><literal>c</literal></binding>
</result></results></sparql>\f?a\t?aLabel\t?b
<http://a/Q1>\t"Ann"@en\t1
"""
EDGES = "id\tnode1\tlabel\tnode2\ne1\tQ1\tP1\tQ2\ne2\te1\tP2\t3\ne3\tQ1\tlabel\t'Ann'@en\n"
KB = {name: items.KB[name] for name in ("Q11", "Q20", "Q21", "Q22", "Q90", "Q94", "P26")}
QUANTITY = {"type": "quantity", "value": {"amount": "+1.5"}}
PLACE = {"type": "globecoordinate", "value": {"latitude": 1, "longitude": 2}}
TEXT = {"type": "monolingualtext", "value": {"text": "a", "language": "en"}}
VALUES = {
    f"P{at}": [{"mainsnak": {"snaktype": "value", "datavalue": value}}]
    for at, value in enumerate((QUANTITY, PLACE, TEXT), 1)
}
ANSWER = {
    "head": {"vars": ["entity", "property", "value", "kgnegTotal"]},
    "results": {
        "bindings": [
            {"kgnegTotal": {"type": "literal", "value": "1"}},
            {
                "entity": {"type": "bnode", "value": "b"},
                "property": {"type": "uri", "value": "http://a/b"},
                "value": {"type": "literal", "value": "c", "xml:lang": "en"},
            },
        ]
    },
}


def saved(data: bytes, *names: str) -> list[Path]:
    paths = [Path(name) for name in names]
    for path, content in zip(paths, [*data.split(b"\f"), *[b""] * len(names)], strict=False):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return paths


def infer(data: bytes, source: object, **options: object) -> None:
    """Every input is loaded, and one in four goes on to the end."""
    if zlib.crc32(data) % 4:
        kgneg.queries(source, **options)
    else:
        kinds = ["grounded", "universal", "conditional"]
        kgneg.infer(source, kind=kinds, **options).write("out.tsv", "out.nt")


def table(data: bytes) -> None:
    infer(data, saved(data, "table.csv"), peer_by=1)


def records(data: bytes) -> None:
    infer(data, saved(data, "records.json"), format="records")


def results(data: bytes) -> None:
    xml, tsv = saved(data, "results.srx", "results.tsv")
    infer(data, xml if len(data) % 2 else tsv)


def edges(data: bytes) -> None:
    infer(data, saved(data, "edges.tsv"), format="triples" if len(data) % 2 else None)


def _damaged(whole: bytes, data: bytes) -> bytes:
    """Each byte of the input that is not `=` changes the file, at a place of its own."""
    damaged = bytearray(whole)
    for at, byte in enumerate(data):
        if byte != ord("="):
            damaged[zlib.crc32(data[: at + 1]) % len(whole)] = byte
    return bytes(damaged)


def archive(data: bytes) -> None:
    whole = io.BytesIO()
    with zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("a.csv", TABLE)
        members.writestr("b.jsonl", RECORDS)
    Path("archive.zip").write_bytes(_damaged(whole.getvalue(), data))
    infer(data, "archive.zip")


def database(data: bytes) -> None:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            "PRAGMA page_size = 512; CREATE TABLE t(name, job, pay);"
            "INSERT INTO t VALUES ('Ann', 'poet', 1.5), ('Bob', x'ff00', NULL)"
        )
        Path("base.sqlite").write_bytes(_damaged(connection.serialize(), data))
    infer(data, "base.sqlite")


def lists(data: bytes) -> None:
    triples, labels, mapping = saved(data, "list.txt", "labels.txt", "mapping.txt")
    if len(data) % 2:
        infer(data, triples, format="triples", labels=labels, wikibase="wikidata")
    else:
        infer(data, "sample:physicists", mapping=mapping, peer_by=-1)


def data_set(data: bytes) -> None:
    saved(data, *(f"set/{name}2id.txt" for name in ("train", "test", "entity", "relation")))
    kgneg.link.Dataset.of("set")


def wikibase_json(data: bytes) -> None:
    dump, where = saved(data, "dump.jsonl", "where.txt")
    infer(data, dump, where=where.read_text(errors="replace") if len(data) % 2 else None)


def wikibase_rdf(data: bytes) -> None:
    infer(data, saved(data, "dump.nt"), where="P31" if len(data) % 2 else None)


def commonsense(data: bytes) -> None:
    (graph,) = saved(data, "graph.jsonl")
    kgneg.comet.Commonsense.of(graph).write("back.jsonl")
    infer(data, graph, format="atomic")


def answer(data: bytes) -> None:
    class Canned:
        failure = kgneg.SourceError

        def ask(self, query: str, parse: Callable[[bytes], object]) -> object:
            return parse(data)

    try:
        rows = Endpoint(Canned()).select("?entity ?property ?value")
    except TooMuchError:
        return
    if rows.columns == ["entity", "property", "value"]:
        repaired(rows.drop_nulls(), "answer")[0]


@cache
def _trained() -> dict[str, np.ndarray]:
    kgneg.link.train("sample:physicists", epochs=1).save("trained.model")
    return dict(np.load("trained.model"))


def model(data: bytes) -> None:
    """The input is the header, and the length to which each array is cut or filled."""
    header, _, lengths = data.partition(b"\f")
    arrays = _trained() | {"header": np.frombuffer(header, np.uint8)}
    for name, change in zip(sorted(arrays), lengths, strict=False):
        if name != "header" and arrays[name].ndim and change != ord("="):
            arrays[name] = np.resize(arrays[name], (change, *arrays[name].shape[1:]))
    with Path("changed.model").open("wb") as file:
        np.savez(file, **arrays)
    kgneg.link.predict("changed.model", head="Stephen Hawking", relation="award")


EXAMPLES: dict[Callable[[bytes], None], Callable[[], str]] = {
    table: lambda: TABLE,
    records: lambda: RECORDS,
    results: lambda: RESULTS,
    edges: lambda: EDGES,
    archive: lambda: "====",
    database: lambda: "====",
    lists: lambda: "Q1\tP2\tQ3\nb\tP2\tc\n\fQ1\tOne\nP2\ttwo\n\ffield\tP101\naward: schema:award\n",
    data_set: lambda: "2\n0 1 0\n1 2 0\n\f1\n0 2 0\n\f3\na\t0\nb\t1\nc\t2\n\f1\nr\t0\n",
    wikibase_json: lambda: (
        json.dumps({"id": "Q1", "claims": VALUES})
        + items.as_json(KB, items.LABELS)[1:-2]
        + "\fP31 = Q5 and not P7 or P1"
    ),
    wikibase_rdf: lambda: items.as_rdf({n: KB[n] for n in ("Q20", "Q22", "P26")}, items.LABELS),
    commonsense: lambda: "".join(kgneg.sample("mornings").open(encoding="utf-8").readlines()[:3]),
    answer: lambda: json.dumps(ANSWER),
    model: lambda: _trained()["header"].tobytes().decode() + "\f" + "=" * len(_trained()),
}
