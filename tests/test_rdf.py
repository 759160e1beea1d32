"""RDF files as they really come: other encodings, borrowed contexts, and a few bad terms."""

import gzip
import json
import random

import pyoxigraph as ox
import pytest

import kgneg
from kgneg.sources import rdf
from kgneg.sources.inputs import Input

XML = """<?xml version="1.0" encoding="{}"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://x/">
<rdf:Description rdf:about="http://x/a"><p>{}</p></rdf:Description>
</rdf:RDF><!-- the end -->
"""
OWL_XML = """<?xml version="1.0"?><!-- <old> --><!DOCTYPE Ontology [ <!ENTITY a "b" > ]>
<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Declaration/></Ontology>"""


def read(content, extension):
    data = content if isinstance(content, bytes) else content.encode()
    return rdf.read(Input(None, data), extension, "http://base/")


def triples(content, extension):
    return set(read(content, extension).frames["rows"].rows())


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("ISO-8859-1", "Zürich"),
        ("windows-1251", "Москва"),
        ("Shift_JIS", "東京"),
        ("UTF-16", "Ċ東"),
        ("US-ASCII", "Bern"),
        ("utf8", "é"),
    ],
)
def test_rdf_xml_is_read_in_its_declared_encoding(encoding, text):
    found = triples(XML.format(encoding, text).encode(encoding), "rdf")
    assert found == {("<http://x/a>", "<http://x/p>", f'"{text}"')}


@pytest.mark.parametrize(
    "context",
    [
        "https://schema.org",
        "http://www.schema.org/",
        "https://schema.org/docs/jsonldcontext.jsonld",
        [{"x": "http://x/"}, "http://schema.org", {"y": "http://y/"}],
        {"@version": 1.1, "@import": "https://schema.org/"},
    ],
)
def test_the_schema_org_context_is_known(context):
    author = {"@context": context, "@id": "a:ann", "knows": ["https://schema.org", '"@context": 1']}
    text = json.dumps([{"@context": context, "id": "a:b", "type": "Book", "author": author}])
    assert {row[1:] for row in triples(text.replace("/", "\\/"), "jsonld")} == {
        ("<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "<http://schema.org/Book>"),
        ("<http://schema.org/author>", "<a:ann>"),
        ("<http://schema.org/knows>", '"https://schema.org"'),
        ("<http://schema.org/knows>", r'"\"@context\": 1"'),
    }


def test_valid_lines_are_split_as_oxigraph_parses_them():
    rng = random.Random(0)
    iris = ["<a:b>", "<http://x/é?a#b>", r"<http://x/\u00e9>", "<http://u@[::1]:8/>", "<urn:x:%20>"]
    texts = [
        "a",
        " <a:b> .",
        "#",
        r"\"",
        r"\\",
        r"\t",
        "\t",
        r"\u00e9",
        "é",
        r"\'",
        "\u2028",
        "007",
    ]
    tags = ["", "@en", "@EN-us", "^^<a:int>", "^^<http://www.w3.org/2001/XMLSchema#string>"]
    lines = []
    for _ in range(500):
        literal = f'"{"".join(rng.choices(texts, k=2))}"{rng.choice(tags)}'
        value = rng.choice([literal, literal, rng.choice(iris), "<<( <a:b> <a:b> <a:b> )>>"])
        terms = [*rng.choices(iris, k=2), value, *rng.choices(iris, k=rng.randrange(2))]
        end = rng.choice([" .\n", ".\r\n", " . # <a:b> .\n\n", " .\r# note\n  "])
        lines.append(rng.choice([" ", " ", "\t", ""]).join(terms) + end)
    quads = list(ox.parse("".join(lines), ox.RdfFormat.N_QUADS))
    written = ox.serialize([quad.triple for quad in quads], format=ox.RdfFormat.N_TRIPLES).decode()
    source = read("".join(lines), "nq")
    found = [" ".join(row) for row in source.frames["rows"].rows()]
    assert sorted(found) == sorted(written.split(" .\n")[:-1])
    in_graphs = [str(q.graph_name) for q in quads if q.graph_name != ox.DefaultGraph()]
    assert sorted(source.frames["quads"]["graph"]) == sorted(in_graphs)
    assert not source.notes


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
@pytest.mark.parametrize(
    "bad",
    [
        "<a:x> <a:p> <a:v|> .",
        "<a:x> <a:p> <http://x:port/%zz> .",
        "<a:x > <a:p> <a:v> .",
        "<a:x> < a:p> <a:v> .",
        '<a:x> <a:p> "a:v"@abcdefghijk .',
    ],
)
def test_a_bad_term_is_counted_and_its_triple_is_not_negated(name, bad, file):
    graph = f"<a:a> <a:p> <a:v> .\n<a:a> <a:q> <a:w> .\n{bad}\n<a:x> <a:q> <a:y> .\n"
    found = kgneg.infer(file(name, graph), peer_by=-1, min_confidence=0, entities="a:x")
    assert {(n.property, n.value) for n in found} == {("a:q", "a:w")}
    assert any("1 triple with an invalid IRI" in note for note in found.notes)


def test_json_ld_keeps_a_bad_iri_and_drops_an_unmapped_key():
    text = '{"@context": {"p": "a:p"}, "@id": "a:b c", "p": "v", "other": 1}'
    assert triples(text, "jsonld") == {("<a:b%20c>", "<a:p>", '"v"')}


def test_blank_lines_are_passed_over(file):
    path = file("g.nt.gz", gzip.compress(b"\n" * 10_000_000 + b"<a:a> <a:b> <a:c> .", 1))
    assert rdf.read(Input(path), "nt", "b:").frames["rows"].height == 1


@pytest.mark.parametrize(
    ("extension", "content", "complaint"),
    [
        ("rdf", OWL_XML, "OWL/XML"),
        ("ttl", "# An ontology\nPrefix(:=<a:>)\nOntology()", "functional syntax"),
        ("rdf", "Prefix: : <a:>\nOntology: <a:>", "Manchester"),
        ("rdf", XML.format("utf-8", "a").partition("</rdf:RDF")[0], "cut off"),
        ("rdf", XML.format("klingon", "a"), "encoding klingon is unknown"),
        ("rdf", XML.format("utf-8", "é").encode("latin-1"), "not utf-8 text"),
        ("nt", "<a:a> <a:b> <a:c> .\n<a:a> <a:b> <a:", "'<a:a> <a:b> <a:' is not a triple"),
        ("nt", r'<a:a> <a:b> "C:\users" .', "not a valid term.*backslashes"),
        ("ttl", "<a:a <a:b> <a:c> <a:d> .", "is not a triple"),
        ("jsonld", '{"@context": ["https://example.org/c"]}', "example.org/c.*fetches none"),
        ("jsonld", '{"@context": "https://schema.org", "genre": "a"}', "@id"),
        ("jsonld", '{"@context":\n["https://schema.org"\n],\n}', "At line 4"),
        ("jsonld", '{"a:p":' * 5000 + "1" + "}" * 5000, "levels deep"),
    ],
    ids=lambda value: "",
)
def test_a_refusal_names_its_cause(extension, content, complaint):
    with pytest.raises(kgneg.SourceError, match=complaint):
        read(content, extension)


@pytest.mark.parametrize("extension", ["nt", "ttl"])
def test_reading_stops_when_memory_runs_out(extension, monkeypatch):
    looks = iter([10**15, 1, 1])
    monkeypatch.setattr("kgneg.memory.limit", lambda: next(looks))
    with pytest.raises(kgneg.TooLargeError):
        read("<a:a> <a:b> <a:c> .\n" * 220_000, extension)
