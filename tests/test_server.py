"""A real running server: the protocol, its limits, and linked data."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import httpx
import polars as pl
import psutil
import pyoxigraph as ox
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from serving import kgneg_serve, local_server
from SPARQLWrapper import JSON, POST, POSTDIRECTLY, SPARQLWrapper

import kgneg

BASE = "https://example.org/kb/"
NEG = rdflib.Namespace("https://w3id.org/kgneg/ns#")
COUNT = "SELECT (COUNT(*) AS ?n) { ?s neg:rank ?rank }"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
AWKWARD = ["AC/DC", "a_b", "a b", "..", "Gödel", "50% ¿?#", "x.ttl", "bell\a", "J. R. c_d Jr."]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "odd.tsv").write_text("name\tregion\n" + "".join(f"{n}\tMoon\n" for n in AWKWARD))
    (folder / "far.nt").write_text(
        f'<http://www.wikidata.org/entity/Q42> <{BASE}property/currency> "towel"@en .\n'
    )
    sources = ["sample:countries", folder / "odd.tsv", folder / "far.nt"]
    kgneg.infer(sources, peer_by="region", store=folder / "kb", base_iri=BASE)
    return folder / "kb"


@pytest.fixture(scope="module")
def url(folder):
    limits = ["--timeout", 1.5, "--max-result", 2, "--max-memory", 250, "--workers", 3]
    with kgneg_serve(folder, *limits, "--max-queue", 4, "--cors", "https://app.example") as (
        url,
        _,
    ):
        yield url


@pytest.fixture(scope="module")
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=20) as client:
        yield client


@pytest.fixture(scope="module")
def total(folder):
    return kgneg.Store(folder).runs[0].negations


def ask(http, query, accept="*/*", **more):
    return http.post("sparql", data={"query": query, **more}, headers={"Accept": accept})


def number(response):
    return int(response.raise_for_status().json()["results"]["bindings"][0]["n"]["value"])


def test_sparqlwrapper_rdflib_and_curl(url, total):
    client = SPARQLWrapper(url + "sparql", returnFormat=JSON)
    client.setQuery(COUNT)
    for change in (
        str,
        lambda: client.setMethod(POST),
        lambda: client.setRequestMethod(POSTDIRECTLY),
    ):
        change()
        assert client.queryAndConvert()["results"]["bindings"][0]["n"]["value"] == str(total)

    graph = rdflib.Graph(SPARQLStore(url + "sparql"), rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert len(list(graph.subjects(rdflib.RDF.type, NEG.GroundedNegation))) == total
    assert len(graph.query(f"CONSTRUCT WHERE {{ ?s <{NEG.rank}> ?rank }}")) == total

    curl = [
        "curl",
        "-sf",
        "--noproxy",
        "*",
        "-H",
        "Accept: text/csv",
        "--data-urlencode",
        f"query={COUNT}",
    ]
    assert subprocess.check_output([*curl, url + "sparql"], text=True).split() == ["n", str(total)]


def test_every_format_holds_the_same_answer(http, total):
    for form in (ox.QueryResultsFormat.JSON, ox.QueryResultsFormat.XML, ox.QueryResultsFormat.TSV):
        response = ask(http, COUNT, f"image/png, {form.media_type};q=0.5")
        assert response.headers["content-type"] == form.media_type
        assert next(ox.parse_query_results(response.content, form))["n"].value == str(total)
    for media in (
        "text/turtle",
        "application/n-triples",
        "application/ld+json",
        "application/rdf+xml",
        "text/n3",
        "application/n-quads",
        "application/trig",
    ):
        response = ask(http, "CONSTRUCT WHERE { ?s neg:rank ?rank }", media)
        assert len(rdflib.Dataset().parse(data=response.text, format=media)) == total
    formula = 'SELECT ("=1+1" AS ?x) {}'
    assert ask(http, formula, "text/csv").text.split() == ["x", "=1+1"]
    assert ask(http, formula, download="csv").text.split() == ["\ufeffx", "'=1+1"]


def test_dataset_parameters_and_from(http, folder, total):
    run, facts = f"{BASE}run/{kgneg.Store(folder).runs[0].id}", f"{BASE}facts"
    from_facts = COUNT.replace("{", f"FROM <{facts}> {{")
    assert number(ask(http, from_facts)) == 0
    assert number(ask(http, from_facts, **{"default-graph-uri": run})) == total
    assert number(ask(http, COUNT, **{"named-graph-uri": run})) == 0
    graphs = "SELECT (COUNT(DISTINCT ?g) AS ?n) { GRAPH ?g { ?s ?p ?o } }"
    assert number(ask(http, graphs)) == 2
    direct = {"Content-Type": "application/sparql-query"}
    assert (
        number(http.post("sparql", params={"named-graph-uri": run}, content=graphs, headers=direct))
        == 1
    )


def test_the_service_describes_itself(http, total):
    graph = rdflib.Graph().parse(data=http.get("sparql").text)
    sd = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
    assert (None, sd.endpoint, rdflib.URIRef(BASE + "sparql")) in graph
    assert len(list(graph.subjects(sd.name))) == 2
    void = rdflib.Graph().parse(
        data=http.get(".well-known/void", headers={"Accept": "text/turtle"}).text
    )
    triples = number(ask(http, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"))
    assert void.value(rdflib.URIRef(BASE + "dataset"), rdflib.VOID.triples).value == triples


UPDATE = "DELETE WHERE { ?s ?p ?o }"


@pytest.mark.parametrize(
    ("status", "method", "sent"),
    [
        (400, "GET", {"params": {"query": "SELECT"}}),
        (400, "GET", {"params": {"query": ["ASK {}", "ASK {}"]}}),
        (400, "GET", {"params": {"query": "ASK {}", "default-graph-uri": "no iri"}}),
        (400, "GET", {"params": {"query": "ASK { FILTER (<urn:unknown>(1)) }"}}),
        (400, "POST", {"data": {"query": UPDATE}}),
        (400, "POST", {"data": {"other": "1"}}),
        (
            400,
            "POST",
            {"content": b"ASK {} #\xff", "headers": {"Content-Type": "application/sparql-query"}},
        ),
        (403, "POST", {"data": {"update": UPDATE}}),
        (
            403,
            "POST",
            {"content": UPDATE, "headers": {"Content-Type": "application/sparql-update"}},
        ),
        (403, "GET", {"params": {"query": "ASK {}"}, "headers": {"Host": "rebound.example:8000"}}),
        (405, "PUT", {"content": "ASK {}"}),
        (406, "GET", {"params": {"query": "ASK {}"}, "headers": {"Accept": "text/turtle"}}),
        (
            406,
            "GET",
            {
                "params": {"query": "SELECT * { ?s rdfs:label ?l }"},
                "headers": {"Accept": "application/xml"},
            },
        ),
        (413, "POST", {"data": {"query": "ASK {}" + " " * 300_000}}),
        (413, "POST", {"data": {"query": "ASK {}" + " " * 3_000_000}}),
        (415, "POST", {"json": {"query": "ASK {}"}}),
    ],
)
def test_each_failure_has_its_status_and_a_plain_message(http, total, status, method, sent):
    response = http.request(method, "sparql", **sent)
    assert (response.status_code, response.headers["content-type"][:10]) == (status, "text/plain")
    assert response.text.endswith(".\n") or status == 400
    assert number(ask(http, COUNT)) == total


DOUBLING = "".join(f"BIND (CONCAT(?v{n}, ?v{n}) AS ?v{n + 1}) " for n in range(29))


@pytest.mark.parametrize(
    ("query", "statuses", "message"),
    [
        (RUNAWAY, {504}, "took over 1.5 s"),
        ("SELECT * " + "{" * 5000 + "}" * 5000, {400}, "nests over"),
        ("SELECT * { ?a ?b ?c . ?d ?e ?f }", {422}, "over 2 MB"),
        (
            f"ASK {{ BIND (STR(RAND()) AS ?v0) {DOUBLING} FILTER (STRLEN(?v29) = 1) }}",
            {422, 504},
            "Narrow",
        ),
        ("ASK { {} " + "UNION {} " * 20_000 + "}", {200, 422, 504}, ""),
        ("ASK { FILTER (" + "!" * 200_000 + "true) }", {200, 400, 422, 504}, ""),
    ],
    ids=["join", "nesting", "result", "memory", "unions", "operators"],
)
def test_a_bad_query_disturbs_no_other(http, total, query, statuses, message):
    with ThreadPoolExecutor(1) as pool:
        bad = pool.submit(ask, http, query)
        while not bad.done():
            assert number(ask(http, COUNT)) == total
            time.sleep(0.02)
    assert bad.result().status_code in statuses and message in bad.result().text
    assert number(ask(http, COUNT)) == total


def test_a_full_queue_is_refused_and_a_gone_client_frees_its_worker(http, total):
    with ThreadPoolExecutor(9) as pool:

        def impatient(_):
            try:
                return http.post("sparql", data={"query": RUNAWAY}, timeout=0.7)
            except httpx.TimeoutException:
                return None

        refused = list(filter(None, pool.map(impatient, range(9))))
    assert refused and all(
        each.status_code == 503 and each.headers["retry-after"] for each in refused
    )
    time.sleep(0.3)
    assert number(ask(http, COUNT)) == total


def test_no_spelling_of_service_reaches_its_target(http):
    seen = []

    class Mock(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(self.path)
            self.send_error(500)

    with local_server(Mock) as mock:
        spellings = [
            f"SELECT * {{ SERVICE <{mock}> {{ ?s ?p ?o }} }}",
            f"ASK {{ sErViCe SILENT <{mock}> {{ ?s ?p ?o }} }}",
            f"SELECT * {{ ?a ?b 1SERVICESILENT<{mock}>{{?s ?p ?o}} }}",
            f"PREFIX service: <{mock}> ASK {{ SERVICE#\nSILENT service: {{ ?s ?p ?o }} }}",
            f"PREFIX : <{mock}> ASK {{ SERVICE: {{ ?s ?p ?o }} }}",
            f"PREFIX : <{mock}> PREFIX sxrvice: <{mock}> ASK {{ service:x {{ ?s ?p ?o }} }}",
            f"ASK {{ FILTER EXISTS {{ VALUES ?u {{ <{mock}> }} SERVICE ?u {{ ?s ?p ?o }} }} }}",
            f"ASK {{ \\u0053ERVICE <{mock}> {{ ?s ?p ?o }} }}",
            f"ASK {{ ſERVICE <{mock}> {{ ?s ?p ?o }} }}",
            f"LOAD <{mock}>",
        ]
        statuses = [ask(http, query).status_code for query in spellings]
        assert ask(http, f"ASK FROM <{mock}> {{ ?s ?p ?o }}").json()["boolean"] is False
        assert statuses[:3] == [403] * 3 and set(statuses) == {400, 403} and not seen

        with pytest.raises(OSError):  # the mock does notice an unguarded store
            list(ox.Store().query(spellings[0]))
        assert seen
    harmless = 'PREFIX service: <urn:s> ASK { BIND ("SERVICE" AS ?service) } # service:a'
    assert ask(http, harmless).json()["boolean"] is True


def test_cors_is_only_for_the_origins_given(http):
    for origin, allowed in (("https://app.example", True), ("https://other.example", False)):
        response = http.get("sparql", params={"query": "ASK {}"}, headers={"Origin": origin})
        assert ("access-control-allow-origin" in response.headers) == allowed


@pytest.mark.parametrize("prefix", ["", "kb/"], ids=["stripped", "passed on"])
def test_every_iri_resolves_behind_a_proxy(http, folder, prefix):
    rows = kgneg.Store(folder).query("SELECT DISTINCT ?s { ?s ?p ?o FILTER isIRI(?s) } ORDER BY ?s")
    iris = [row["s"] for row in rows if row["s"].startswith(BASE)]
    assert {iri.split("/")[4] for iri in iris} == {
        "entity",
        "property",
        "negation",
        "group",
        "run",
        "source",
    }
    for iri in iris:
        path, headers = prefix + iri.removeprefix(BASE), {"Host": "example.org"}
        assert "<h1>" in http.get(path, headers=headers).raise_for_status().text
        for syntax in (ox.RdfFormat.TURTLE, ox.RdfFormat.JSON_LD)[: 1 + bool(prefix)]:
            data = http.get(path, headers=headers | {"Accept": syntax.media_type}).content
            assert sum(quad.subject.value == iri for quad in ox.parse(data, syntax)) > 1, iri


def test_descriptions_the_vocabulary_and_foreign_iris(http):
    graph = rdflib.Graph().parse(data=http.get("entity/Norway.ttl").text)
    negations = list(graph.subjects(NEG.subject, rdflib.URIRef(BASE + "entity/Norway")))
    assert len(negations) == len(http.get("entity/Norway.json").json()["negations"]) > 0
    assert (
        rdflib.URIRef(BASE + "entity/Norway"),
        rdflib.URIRef(BASE + "property/region"),
        None,
    ) in graph
    vocabulary = rdflib.Graph().parse(data=http.get("ns", headers={"Accept": "text/turtle"}).text)
    assert (NEG.confidence, rdflib.RDFS.comment, None) in vocabulary
    assert 'id="confidence"' in http.get("ns").text
    assert (
        "towel" in http.get("resource", params={"iri": "http://www.wikidata.org/entity/Q42"}).text
    )
    for path, accept, status in [
        ("entity/Atlantis", "text/html", 404),
        ("entity/Atlantis", "text/turtle", 404),
        ("entity/Norway", "image/png", 406),
        ("lacks/0?page=x", "*/*", 404),
        ("entity/Moon?page=99999", "*/*", 200),
        ("assets/..%2Fpages.py", "*/*", 404),
    ]:
        assert http.get(path, headers={"Accept": accept}).status_code == status, path


def test_an_entity_answers_as_json_and_csv(http, folder):
    expected = kgneg.infer(folder, peer_by="region", entities="Norway")
    data = http.get("entity/Norway", headers={"Accept": "application/json"}).json()
    assert data == http.get("entity/Norway.json").json()
    assert [(n["value"], n["support"]) for n in data["negations"]] == [
        (n.value, n.support) for n in expected
    ]
    rows = pl.read_csv(http.get("entity/Norway.csv").content)
    assert rows.filter(status="negation")["value"].to_list() == [n.value for n in expected]
    assert rows.filter(status="fact", property="region")["value"].item() == "Northern Europe"
    assert rows.height == sum(len(data[name]) for name in ("negations", "gaps", "facts"))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n ?s ?p ?o\n ?a ?b ?c }", "line 3, column 2, near '?a'. It cannot"),
        ("SELECT * {\n ?s ?p ?o\n", "line 1, column 10, near '{'. Close it with }"),
        ("SELECT * { ?s ?p ?o FILTER (?o > 3 }", "near '('. Close it with )"),
        ("SELECT * { ?s ?p ?o FILTR(?o) }", "near 'FILTR'. Did you mean FILTER?"),
        ("SELECT * { ?s ?p http://a.example/b }", "between < and >"),
        ('SELECT * { ?s ?p "é }', "column 18, near '\"'. This quotation is not closed"),
        ("SELECT * { entity:a_b ex:p ?service }", "column 23, near 'ex:p'. Declare it"),
        ("SELECT ?s, ?p { ?s ?p ?o }", "only spaces between variables"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "grouped or aggregated"),
        ("SELECT * { ?s ?p ?o } ORDER BY", "ends too soon"),
    ],
)
def test_a_syntax_error_names_its_place_and_cause(http, query, message):
    assert message in ask(http, query).text


def test_a_name_in_a_query_means_the_stored_iri_if_there_is_one(http):
    def labels(name):
        answer = ask(http, f"SELECT ?name {{ {name} rdfs:label ?name }}", "text/csv")
        return answer.raise_for_status().text.splitlines()[1:]

    assert labels("entity:a_b") == ["a b"] and labels("entity:a%5Fb") == ["a_b"]
    assert (
        labels("entity:J._R._c_d_Jr.") == labels(f"<{BASE}entity/J._R._c_d_Jr.>") == [AWKWARD[-1]]
    )
    assert labels("?e property:region entity:Moon. entity:Gödel")[0] == "Gödel"


def test_search_ranks_the_closest_name_first(http):
    def found(text):
        return [hit["label"] for hit in http.get("search", params={"q": text}).json()]

    assert found("EURO")[:2] == ["euro", "European Union"]
    assert found("godel") == ["Gödel"] and found("q42") == ["Q42"]
    assert found("union euro") == ["European Union"] and found(" ") == found("(*") == []


def test_a_server_follows_writes_and_withdraws_what_they_contradict(file):
    table = "name\tprize\nAda\tgold\nBo\tgold\nCy\tgold\nDi\ttin\n"
    kgneg.infer(file("people.tsv", table), store="kb", peer_by=-1, min_confidence=0)
    (row,) = kgneg.Store("kb").query("negations", entity="Di")
    path = row["negation"].removeprefix("http://localhost:8000/")
    with (
        kgneg_serve("kb", "--workers", 2) as (url, _),
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        assert http.get(path).status_code == 200
        with ThreadPoolExecutor(1) as pool:
            write = pool.submit(
                kgneg.Store("kb").load, file("people.tsv", table.replace("tin", "gold"))
            )
            while not write.done():
                assert number(ask(http, COUNT)) in (4, 3)
        assert number(ask(http, COUNT)) == 3
        assert http.get(path).status_code == 410
        assert http.get("entity/Di.json").json()["negations"] == []


def test_a_table_is_served_in_one_step_and_nothing_is_left_behind(
    monkeypatch, tmp_path, cli, folder
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with kgneg_serve("sample:physicists", "--peer-by", "field", "-k", 1, "--workers", 1) as (
        url,
        process,
    ):
        workers = psutil.Process(process.pid).children()
        with httpx.Client(base_url=url, trust_env=False) as http:
            assert number(ask(http, COUNT)) == 30
        taken = cli("serve", folder, "--port", url.split(":")[2].strip("/"))
        assert taken.returncode == 1 and "Choose another --port" in taken.stderr
    assert process.returncode == 0 and not list(Path(tmp_path).iterdir())
    assert workers and not any(worker.is_running() for worker in workers)
    assert "served as it is" in cli("serve", folder, "-k", 2, "--port", 0).stderr
