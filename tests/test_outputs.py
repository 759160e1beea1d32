"""Every format holds the same negations, as independent readers see them."""

import csv
import gzip
import hashlib
import json
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl
import polars as pl
import pyshacl
import pytest
import rdflib
import reference
from rdflib import RDF, RDFS

import kgneg
from kgneg.files import scratch_folder
from kgneg.resources import folder

NEG = rdflib.Namespace("https://w3id.org/kgneg/ns#")
SYNTAXES = {
    "ttl": "turtle",
    "nt": "nt",
    "nq": "nquads",
    "trig": "trig",
    "jsonld": "json-ld",
    "rdf": "xml",
}
NAMES = [
    'say "hi"', "<b>&amp;", "100%", "a b", "a_b", "a%20b", "two\nlines", "old\rmac", "tab\there",
    "😀", "..", "back\\slash", "a/b#c?d", "{}", "日本", "=1+1", "@home", "-5", "'quoted",
]  # fmt: skip


@pytest.fixture(scope="module")
def awkward():
    table = pl.DataFrame(
        {"name": NAMES, 'p "<%>"': NAMES[1:] + NAMES[:1], "q": ["x", None] * 9 + ["y"]}
    )
    return kgneg.infer(
        table,
        peer_by="q",
        k=60,
        min_confidence=0,
        kind=reference.KINDS,
        base_iri="https://example.org/kb",
    )


def read_graph(path):
    dataset = rdflib.Dataset(default_union=True)
    dataset.parse(path, format=SYNTAXES[path.rpartition(".")[2]])
    graph = rdflib.Graph()
    graph += dataset.triples((None, None, None))
    return graph


def negations_in(graph):
    def name(node, *predicates):
        terms = [term for predicate in predicates if (term := graph.value(node, predicate))]
        return str(graph.value(terms[0], RDFS.label)) if terms else None

    return {
        (
            name(node, NEG.subject),
            graph.value(node, RDF.type).removeprefix(NEG).removesuffix("Negation").lower(),
            name(node, NEG.property),
            name(node, NEG.conditionProperty),
            name(node, NEG.object, NEG.conditionValue),
            *(
                float(graph.value(node, NEG[p]))
                for p in ("rank", "support", "peerCount", "confidence")
            ),
        )
        for node in graph.subjects(NEG.subject)
    }


def conforms(graph):
    return pyshacl.validate(graph, shacl_graph=str(folder("ontologies") / "shapes.ttl"))[0]


@pytest.mark.parametrize("extension", SYNTAXES)
def test_rdf_holds_the_same_negations(awkward, extension):
    awkward.write(f"out.{extension}")
    graph = read_graph(f"out.{extension}")
    assert negations_in(graph) == {
        (
            n.entity,
            n.kind,
            n.property,
            n.condition,
            n.value,
            n.rank,
            n.support,
            n.peers,
            n.confidence,
        )
        for n in awkward
    }
    assert len(set(graph.objects(None, NEG.subject))) == len(NAMES)
    assert all(node.startswith("https://example.org/kb/") for node in graph.subjects())
    assert set(graph) == set(awkward.to_rdflib())


def test_the_shapes_accept_the_output_and_refuse_damage(awkward):
    graph = awkward.to_rdflib()
    assert conforms(graph)
    graph.set((next(graph.subjects(NEG.subject)), NEG.confidence, rdflib.Literal(2)))
    assert not conforms(graph)


def test_the_vocabulary_defines_every_term_in_use(awkward):
    defined = set(rdflib.Graph().parse(folder("ontologies") / "kgneg.ttl").subjects(RDFS.comment))
    used = {term for triple in awkward.to_rdflib() for term in triple if term.startswith(NEG)}
    assert len(used) > 15
    assert used <= defined


def test_literal_values_keep_their_type(file):
    graph = file("g.ttl", '<a:a> <a:p> 1.5, "x"@en, true . <a:b> <a:p> 2 .')
    kgneg.infer(graph, peer_by=-1, min_confidence=0).write("out.nt")
    found = {term.n3() for term in read_graph("out.nt").objects(None, NEG.object)}
    assert found == {term.n3() for term in rdflib.Graph().parse(graph).objects()}


def test_provenance_names_the_input_and_no_path(file):
    table = file("people.csv", "name,job\nAnn,poet\nBo,cook\n")
    graph = kgneg.infer(table, peer_by="job", k=2).to_rdflib()
    (run,) = graph.subjects(RDF.type, NEG.Run)
    source = graph.value(run, rdflib.PROV.used)
    assert str(graph.value(source, NEG.sha256)) == hashlib.sha256(table.read_bytes()).hexdigest()
    assert json.loads(graph.value(run, NEG.settings))["k"] == 2
    assert str(graph.value(run, NEG.version)) == kgneg.__version__
    assert str(table.parent) not in graph.serialize()


def test_a_negation_keeps_its_iri_when_the_table_grows(file):
    def iris(text):
        found = kgneg.infer(file("t.csv", text), peer_by=-1, min_confidence=0)
        return set(found.to_rdflib().subjects(NEG.subject))

    assert iris("name,job\nAnn,poet\nBo,cook\n") < iris("name,job\nAl,spy\nAnn,poet\nBo,cook\n")


@pytest.mark.parametrize(("extension", "delimiter"), [("tsv", "\t"), ("csv", ",")])
def test_text_tables_disarm_formulas(awkward, extension, delimiter):
    awkward.write(f"out.{extension}")
    with Path(f"out.{extension}").open(newline="", encoding="utf-8") as text:
        header, *rows = csv.reader(text, delimiter=delimiter)
    assert (
        " ".join(header[:9]) == "entity rank kind property value frequency support peers confidence"
    )
    assert len(rows) == len(awkward)
    assert {row[0] for row in rows} == set(NAMES) - {"=1+1", "@home"} | {"'=1+1", "'@home"}
    assert {row[4] for row in rows if row[2] == "universal"} == {""}


def test_other_tables_hold_the_exact_text(awkward):
    awkward.write("out.jsonl", "out.xlsx", "out.parquet", "out.jsonl.gz")
    expected = [(n.entity, n.rank, n.value) for n in awkward]
    lines = Path("out.jsonl").read_bytes()
    assert [
        (r["entity"], r["rank"], r["value"]) for r in map(json.loads, lines.splitlines())
    ] == expected
    assert gzip.decompress(Path("out.jsonl.gz").read_bytes()) == lines
    assert pl.read_parquet("out.parquet")["entity", "rank", "value"].rows() == expected
    _, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [openpyxl.utils.escape.unescape(row[0].value) for row in rows] == [
        row[0] for row in expected
    ]
    assert {row[0].data_type for row in rows} == {"s"}


def test_frames(awkward):
    assert awkward.to_polars()["entity"].to_list() == [n.entity for n in awkward]
    assert awkward.to_pandas()["support"].tolist() == [n.support for n in awkward]
    assert awkward[-2:] == list(awkward)[-2:]


def test_classic_layout(file):
    rows = ["name\tjob", "all\ta,b,c", "Ann\ta,b", *(f"x{n}\tb,c" for n in range(5)), "=Bo\tb"]
    kgneg.infer(file("t.tsv", "\n".join(rows)), peer_by=-1, min_confidence=0).write(
        "out.tsv", layout="classic"
    )
    assert Path("out.tsv").read_text("utf-8").splitlines()[:3] == [
        "'=Bo\t[1: ¬(job; c)=0.75 2: ¬(job; a)=0.25]",
        "Ann\t[1: ¬(job; c)=0.75]",
        "all\t[]",
    ]


@pytest.mark.parametrize("extension", [*SYNTAXES, "tsv", "xlsx", "jsonl"])
def test_an_empty_result_is_still_a_file(extension, file):
    found = kgneg.infer(file("t.csv", "name,job\nAnn,poet\nBo,poet\n"))
    found.write(f"out.{extension}")
    assert (len(found), repr(found), Path(f"out.{extension}").exists()) == (
        0,
        "No negations.",
        True,
    )
    if extension in SYNTAXES:
        assert conforms(read_graph(f"out.{extension}"))


def test_files_are_written_together_or_not_at_all(file, tmp_path):
    found = kgneg.infer(pl.DataFrame({"name": ["bell\a", "b"], "p": ["x", "y"]}), min_confidence=0)
    earlier = file("out.tsv", "earlier")
    with pytest.raises(kgneg.OutputError, match="XML cannot"):
        found.write("out.tsv", "out.rdf")
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "earlier"
    assert "\a" not in repr(found)


def test_an_input_is_never_overwritten_and_a_private_file_stays_private(file):
    table, earlier = file("t.csv", "name,p\na,x\nb,y\n"), file("out.tsv", "")
    earlier.chmod(0o600)
    found = kgneg.infer(table)
    with pytest.raises(kgneg.UsageError, match="is an input"):
        found.write("t.csv")
    found.write("out.tsv")
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600


def test_no_output_goes_over_a_stores_sources_or_into_it(file, tmp_path):
    Path("old").mkdir()
    text = "name,p\na,x\nb,y\n"
    kgneg.infer(file("old/t.csv", text), store="old/kb")
    Path("old").rename("new")
    store = kgneg.Store("new/kb")
    Path("soft.csv").symlink_to("new/t.csv"), Path("hard.csv").hardlink_to("new/t.csv")
    Path("way").symlink_to("new/kb"), Path("inside.csv").symlink_to("way/kgneg-store.json")
    kept = {path: path.read_bytes() for path in Path("new").rglob("*") if path.is_file()}
    query = file("query.csv", "SELECT * { ?s ?p ?o }")
    answer = store.query(query)
    for write in (answer.write, store.check().write, store.export):
        for name in ("new/t.csv", "soft.csv", "hard.csv", "way/../t.csv"):
            with pytest.raises(kgneg.UsageError, match="is an input"):
                write(name)
        for name in ("inside.csv", "way/states/a.csv"):
            with pytest.raises(kgneg.UsageError, match="is in the store"):
                write(name)
    with pytest.raises(kgneg.UsageError, match="is in the store"):
        answer.write("new/kb/kgneg-store.json")
    with pytest.raises(kgneg.UsageError, match="is in the store"):
        store.export(site="new/kb")
    with pytest.raises(kgneg.UsageError, match="is an input"):
        answer.write(query)
    for sources, into in ((store, None), (file("u.csv", text), store.folder)):
        with pytest.raises(kgneg.UsageError, match="is an input"):
            kgneg.infer(sources, store=into).write("new/t.csv")
        assert into or kept == {path: path.read_bytes() for path in kept}
    assert Path("new/t.csv").read_text() == text


def test_a_named_pipe_is_written_to_and_not_replaced(awkward):
    os.mkfifo("pipe.jsonl")
    with subprocess.Popen(["wc", "-l", "pipe.jsonl"], stdout=subprocess.PIPE) as reader:
        awkward.write("pipe.jsonl")
        assert int(reader.communicate(timeout=60)[0].split()[0]) == len(awkward)
    assert Path("pipe.jsonl").is_fifo()


def test_what_a_killed_run_left_is_removed_and_a_live_runs_is_not(awkward, tmp_path, monkeypatch):
    program = """import pathlib, sys
from kgneg.files import Drafts, scratch_folder
with scratch_folder(), Drafts() as drafts, drafts.open(pathlib.Path("a.tsv")):
    print(flush=True), sys.stdin.read()"""
    Path("temp").mkdir(), Path(".kgneg-mine.part").touch()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)

    def left_after_a_run():
        with scratch_folder():
            awkward.write("b.tsv")
        return sorted(str(path.parent) for path in Path().rglob(".kgneg-*"))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as other:
        other.stdout.readline()
        assert left_after_a_run() == [".", ".", "temp"]
        other.kill()
    assert left_after_a_run() == ["."] and Path(".kgneg-mine.part").exists()
