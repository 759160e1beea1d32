"""Endpoints as sources: a real Virtuoso, kgneg's own server, and mocks that misbehave."""

import json
import random
import shutil
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest
from click.testing import CliRunner
from items import KB, LABELS, MEASURED, WIKIDATA, as_rdf, ids, truthy, wrongly_measured
from serving import kgneg_serve, local_server
from virtuoso import codex, running

import kgneg
from kgneg.cli import cli
from kgneg.sources import service
from kgneg.sources.endpoint import client, fetching

ALL = {"min_confidence": 0, "completeness": 1, "k": 20}
EVERY = {"peer_by": -1, "min_confidence": 0, "k": 99}


def counts(negations):
    return [(n.entity, n.property, n.value, n.value_label, n.support, n.peers) for n in negations]


def crowd():
    """The small KB, and enough people in one field to pass a row limit."""
    chance = random.Random(0)
    people = {
        f"Q{n}": [
            "P101 Q4",
            *(f"P{chance.randrange(500, 504)} Q{chance.randrange(60, 70)}" for _ in "abc"),
        ]
        for n in range(1000, 2100)
    }
    return as_rdf(KB | people, LABELS)


@pytest.fixture(scope="module")
def virtuoso(tmp_path_factory):
    if not (shutil.which("virtuoso-t") and shutil.which("isql-vt")):
        pytest.skip("Virtuoso is not installed (Debian: virtuoso-opensource-7-bin)")
    with running(tmp_path_factory.mktemp("virtuoso")) as holding:
        yield holding


@pytest.mark.services
@pytest.mark.parametrize("row_limit", [10_000, 1_000])
def test_virtuoso_with_statements_gives_what_the_file_does(virtuoso, row_limit):
    url, file = virtuoso(crowd(), row_limit)
    everything = client.Client(url, None).ask("SELECT * { ?s ?p ?o }", json.loads)
    assert len(everything["results"]["bindings"]) == row_limit
    for options in [
        {"entities": ["Q20", "Q21", "Q22"], "peer_by": "P101", "kind": ["grounded", "universal"]},
        {
            "entities": ["Twenty", "Q22"],
            "peer_by": "field of work",
            "kind": "conditional",
            "where": "P31=Q5",
        },
        {"entities": "wd:Q1000", "peer_by": "P101"},
    ]:
        local = kgneg.infer(file, **options, **ALL)
        assert counts(kgneg.infer(url, **options, **ALL)) == counts(local) != []


def test_precision_and_units_come_from_an_endpoint():
    with mock(as_rdf(MEASURED)) as (url, _):
        found = kgneg.infer(url, **EVERY)
    assert wrongly_measured(found) == [] and "best-ranked" not in " ".join(found.notes)
    with mock(truthy(MEASURED)) as (url, _):
        assert "best-ranked" in " ".join(kgneg.infer(url, **EVERY).notes)


@pytest.mark.services
def test_precision_and_units_come_from_virtuoso(virtuoso):
    assert wrongly_measured(kgneg.infer(virtuoso(as_rdf(MEASURED), 10_000)[0], **EVERY)) == []


@pytest.mark.services
@pytest.mark.parametrize("row_limit", [10_000, 1_000])
def test_virtuoso_with_codex_gives_what_the_file_does(virtuoso, public_data, row_limit):
    url, file = virtuoso(codex(public_data / "codex-s"), row_limit)
    hawking = {"entities": "Q17714", "peer_by": "P106"}
    countries = {"select": "SELECT ?country { ?country wdt:P30 wd:Q46 }"}
    for options in (hawking, countries):
        assert counts(kgneg.infer(url, **options, **ALL)) == counts(
            kgneg.infer(file, **options, **ALL)
        )


@pytest.mark.services
def test_kgneg_serve_gives_what_the_file_does(file):
    dump = file("kb.nt", crowd())
    kgneg.infer([dump], store="kb", peer_by="P101", k=1)
    with kgneg_serve("kb", "--workers", 1, "--max-result", 0.1) as (url, _):
        for options in (
            {"entities": ["Q1000", "Q20"], "peer_by": "P101"},
            {"entities": "Q20", "peer_by": -1},
        ):
            assert counts(kgneg.infer(url + "sparql", **options, **ALL)) == counts(
                kgneg.infer(dump, **options, **ALL)
            )


@contextmanager
def mock(triples, behave=lambda request, body: None):
    """A real query engine, behind a function that may send something else. Yields URL and log."""
    store, requests = ox.Store(), []
    store.load(triples, ox.RdfFormat.TURTLE)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())[
                "query"
            ][0]
            self.number, self.time = len(requests), time.monotonic()
            requests.append(self)
            body = store.query(self.query).serialize(format=ox.QueryResultsFormat.JSON)
            if behave(self, body) is None:
                self.reply(200, body)

        def reply(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)
            return True

        def log_message(self, *_):
            pass

    with local_server(Handler) as url:
        yield f"{url}sparql", requests


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(service, "FIRST_PAUSE", 0.001)


SMALL, ASKED = as_rdf(KB, LABELS), {"entities": "Q22", "peer_by": "P101", **ALL}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    (path := tmp_path_factory.mktemp("small") / "kb.nt").write_text(SMALL)
    return counts(kgneg.infer(path, **ASKED))


def cut_rows(most, from_the_end=False):
    def behave(request, body):
        answer = json.loads(body)
        # Oxigraph gives the count first or last, at random.
        rows = sorted(
            answer["results"]["bindings"], key=lambda row: ("kgnegTotal" in row, str(row))
        )
        answer["results"]["bindings"] = rows[-most:] if from_the_end else rows[:most]
        return request.reply(200, json.dumps(answer).encode())

    return behave


def is_large(request):
    return "entity/Q11> <" in request.query


MISHAPS = {
    "busy": lambda r, body: r.reply(503) if r.number % 2 else None,
    "dropped": lambda r, body: True if r.number % 3 == 1 else None,
    "dropped midway": lambda r, body: (
        r.reply(200, body[:90], **{"Content-Length": len(body)}) if r.number == 2 else None
    ),
    "partial JSON": lambda r, body: (
        r.reply(200, body[:-40] + b"java.util.concurrent.TimeoutException") if is_large(r) else None
    ),
    "gateway time-out": lambda r, body: r.reply(504) if is_large(r) else None,
    "anytime": lambda r, body: r.reply(200, body, X_SQL_State="S1TAT") if is_large(r) else None,
    "row limit": cut_rows(6),
    "row limit that cuts the count": cut_rows(6, from_the_end=True),
}


@pytest.fixture(scope="module")
def smooth():
    """The requests of a run in which nothing goes wrong."""
    with mock(SMALL) as (url, requests):
        kgneg.infer(url, **ASKED)
    return requests


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_passing_mishap_changes_nothing(expected, smooth, mishap):
    with mock(SMALL, MISHAPS[mishap]) as (url, requests):
        assert counts(kgneg.infer(url, **ASKED)) == expected
    assert len(requests) > len(smooth)


def test_retry_after_is_honoured(expected):
    with mock(SMALL, lambda r, _: None if r.number else r.reply(429, Retry_After=1)) as (
        url,
        requests,
    ):
        assert counts(kgneg.infer(url, **ASKED)) == expected
    assert requests[1].time - requests[0].time >= 1
    assert requests[0].headers["User-Agent"].startswith(f"kgneg/{kgneg.__version__} (")


ODD_COUNT = """{"head": {"vars": ["entity"]},
    "results": {"bindings": [{"kgnegTotal": {"type": "literal", "value": "1²"}}]}}""".encode()


@pytest.mark.parametrize(
    ("behave", "message", "most"),
    [
        (lambda r, _: r.reply(403, b"no agent"), "403.*KGNEG_CONTACT", 1),
        (lambda r, _: r.reply(429), "429, 5 times", 5),
        (lambda r, _: r.reply(429, Retry_After=9000), "9,000 s", 1),
        (lambda r, _: True, "connection failed", 5),
        (
            lambda r, body: r.reply(200, body[:-9]),
            "breaks off",
            7,
        ),  # the first batch is halved 5 times
        (lambda r, body: r.reply(200, body[:-9]) if r.number > 1 else None, "breaks off", 8),
        (lambda r, _: r.reply(200, b"<html>"), "not SPARQL results", 1),
        (lambda r, _: r.reply(200, ODD_COUNT), "does not match its own count", 14),
        (lambda r, _: r.reply(429, Retry_After="²"), "429, 5 times", 5),
        (cut_rows(1), "No part of an answer is used", 60),
    ],
)
def test_a_lasting_failure_is_an_error_within_bounds(behave, message, most):
    with mock(SMALL, behave) as (url, requests), pytest.raises(kgneg.SourceError, match=message):
        kgneg.infer(url, **ASKED)
    assert len(requests) <= most


def test_a_redirect_is_not_followed():
    with (
        mock(SMALL) as (elsewhere, reached),
        mock(SMALL, lambda r, _: r.reply(302, Location=elsewhere)) as (url, _),
        pytest.raises(kgneg.SourceError, match=f"points to {elsewhere}"),
    ):
        kgneg.infer(url, **ASKED)
    assert not reached


def test_credentials_are_sent_and_never_written_and_the_cache_spares_requests(monkeypatch):
    monkeypatch.setenv("KGNEG_TOKEN", "s3cret")
    command = "--entity Q22 --peer-by P101 --cache cache -o a.ttl --store kb"

    def infer(url, options):
        return CliRunner().invoke(cli, ["infer", url, *options.split()])

    with mock(SMALL) as (url, requests):
        said = infer(f"{url}?key=s3cret", command).stderr
        assert {each.headers["Authorization"] for each in requests} == {"Bearer s3cret"}
        asked = len(requests)
        assert infer(f"{url}?key=s3cret", command).exit_code == 0
        assert len(requests) == asked and len(kgneg.Store("kb").runs) == 1
        assert "a URL with parameters" in " ".join(kgneg.Store("kb").refresh().notes)
    with mock(SMALL, lambda r, _: r.reply(401, str(r.headers).encode())) as (url, _):
        said += str(infer(url, "--entity Q22").exception)
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert "401" in said and "s3cret" not in said and b"s3cret" not in written
    with pytest.raises(kgneg.UsageError, match="out of the URL"):
        kgneg.infer(url.replace("//", "//me:s3cret@"))


@pytest.mark.parametrize(
    "options",
    [
        {"entities": "Q1", "peer_by": "P39", "peer_mode": "previous"},
        {"entities": "Q1", "peer_by": "P569", "peer_mode": "nearest", "neighbours": 2},
        {"entities": "Q1", "peer_by": ["P39", "P102"], "peer_mode": "best"},
        {"entities": "Q2", "peer_by": ["P39=Q100", "P102"]},
        {"entities": "Q1", "peer_by": "P102"},  # too few peers, so everyone
        {"entities": "Q1", "peer_by": "P101"},  # it has no such value
        {"entities": "Q1"},
        {
            "select": f"PREFIX p: <{WIKIDATA}prop/> SELECT ?entity {{ ?entity p:P102 [] }}",
            "peer_by": "P39",
        },
    ],
)
def test_every_peering_gives_what_the_file_does(file, options):
    items = {
        f"Q{n}": [f"P39 Q100 P580={2000 - n}", "P102 Q7", f"P569 {1900 + n}"] for n in (2, 3, 4)
    }
    triples = as_rdf(KB | items | {"Q1": ["P39 Q100 P580=2000", "P102 Q8", "P569 1900"]})
    local = {"entities": ["Q1", *items], "peer_by": "P39"} if "select" in options else options
    with mock(triples) as (url, _):
        assert (
            counts(kgneg.infer(url, **options, **ALL))
            == counts(kgneg.infer(file("kb.nt", triples), **local, **ALL))
            != []
        )


def test_a_plain_rdf_endpoint_with_rules(file):
    turtle = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :a :team :t ; :job :scientist ; :likes :z ; :age 3 .
        :b :team :t ; :job :scientist ; :pet :cat .
        :x :team :t ; rdfs:label "X"@ja . :twin owl:sameAs :x ; :job :physicist .
        :physicist rdfs:subClassOf :scientist . :z :likedBy :twin .
        :likes owl:inverseOf :likedBy ."""
    with mock(turtle) as (url, _):
        found = kgneg.infer(url, entities="http://example.org/x", peer_by="team", **ALL)
    assert ids(found) == {"x age 3", "x pet cat"} and found[0].entity_label == "X"


ONTOLOGY = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    :a :team :t ; a :Author, :Agent, :Cited, :Owner, :Adult ; :in :europe ; :topic :science ;
       :uncle :u ; :pet :cat .
    :b :team :t . :c :team :t .
    :x :team :t ; :wrote :book ; :in :rome ; :topic :optics ; :parent :m ; :keeps :rex ; a :Man .
    :wrote rdfs:domain :Author . :Author rdfs:subClassOf :Agent .
    :cites rdfs:range :Cited . :paper :cites :x .
    :in a owl:TransitiveProperty . :rome :in :italy . :italy :in :europe .
    :optics skos:broader :physics . :science skos:narrower :physics .
    :uncle owl:propertyChainAxiom ( :parent :brother ) . :m :brother :u .
    [ owl:onProperty :keeps ; owl:someValuesFrom :Animal ] rdfs:subClassOf :Owner .
    :rex a :Dog . :Dog rdfs:subClassOf :Animal . :Adult owl:unionOf ( :Man :Woman ) ."""


def test_an_excerpt_comes_with_the_axioms_and_the_facts_that_they_need(file):
    options = {"entities": "http://example.org/x", "peer_by": "team", **ALL}
    with mock(ONTOLOGY) as (url, _):
        assert ids(kgneg.infer(url, **options)) == {"x pet cat"}
    with_a_wikibase_term = f"{ONTOLOGY} :z <{WIKIDATA}prop/direct/P1> :z ."
    assert ids(kgneg.infer(file("kb.ttl", with_a_wikibase_term), **options)) == {"x pet cat"}


def test_a_kb_too_large_to_fetch(monkeypatch):
    monkeypatch.setattr(fetching, "_RARE", 20)
    with mock(crowd()) as (url, _):
        similar = kgneg.infer(url, entities="Q22", max_entities=50, **ALL)
        assert "too large to fetch" in " ".join(similar.notes) and "Q22 P106 Q901" in ids(similar)
        some = kgneg.infer(url, entities=["Q22", "Q7"], peer_by="P101", max_entities=50, **ALL)
        assert "Left out 'Q7'" in " ".join(some.notes)
        for options in ({"entities": "Q1000", "peer_by": "P101"}, {"peer_by": -1}):
            with pytest.raises(kgneg.UsageError, match="--max-entities"):
                kgneg.infer(url, max_entities=50, **options)
