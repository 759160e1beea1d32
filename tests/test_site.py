"""Exports and static sites, and what the pages say. test_site_in_browsers.py uses them."""

import json
import re
import tarfile
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urljoin

import httpx
import pyshacl
import pytest
import rdflib
from serving import BASE, CASES, Files, awkward_store, local_server
from starlette.testclient import TestClient

import kgneg
from kgneg.options import Limits
from kgneg.outputs.void import About
from kgneg.server import app

NEG = rdflib.Namespace("https://w3id.org/kgneg/ns#")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward_store(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def public(store):
    return store.folder.with_name("public")


def pages_of(folder):
    return TestClient(app.create(Path(folder), About(), Limits(), None, []))


def listed(html, section):
    """The names in the first list after the words."""
    return re.findall("<bdi>(.*?)</bdi>", html.partition(section)[2].partition("</ul>")[0])


def test_a_store_of_format_1_is_served_whole():
    with tarfile.open(Path(__file__).with_name("store-format-1.tar.xz")) as archive:
        archive.extractall(filter="data")
    folder = next(Path().rglob("kgneg-store.json")).parent
    store, http = kgneg.Store(folder), pages_of(folder)
    iris = [row["s"] for row in store.query("SELECT DISTINCT ?s { ?s ?p ?o FILTER isIRI(?s) }")]
    assert any("/negation/" in iri for iri in iris)
    for iri in iris:
        assert http.get("resource", params={"iri": iri}).status_code == 200, iri
    for path in ("", "lacks", "dataset/negations", "dataset/gaps", "dataset/entities"):
        assert http.get(path).status_code == 200


def test_who_lacks_a_statement_leaves_out_other_sorts_and_what_is_implied(file):
    people = "".join(f":p{n} a :Scientist ; :born :here ; :speaks :Urdu ." for n in range(6))
    people += (
        ":ann a :Poet ; :born :here . :bo a :Poet ; :speaks :Urdu . :cy a :Chemist ; :born :here ."
    )
    schema = ":Chemist <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Scientist ."
    graph = f"@prefix : <urn:x:> . {people} {schema} :here a :Town ; :size 5 ."
    kgneg.infer(
        file("g.ttl", graph), store="kb", peer_by=-1, min_confidence=0, entities="urn:x:ann"
    )
    http = pages_of("kb")
    (path,) = re.findall(r'href="\./(lacks/\w+)"><bdi>[^<]*Scientist', http.get("lacks").text)
    assert [name[-2:] for name in listed(http.get(path).text, 'id="lacking"')] == ["nn", "bo"]


def test_the_peers_of_a_range_and_of_an_explicit_no_are_those_that_were_counted(file):
    genres = ["epic", *["short"] * 17, *["epic"] * 12]
    rows = (f"f{n},{80 + 3 * n},{'yes' if n % 5 else 'no'},{genres[n]}\n" for n in range(30))
    table = file(
        "films.csv", "name,minutes,colour,genre\n" + "".join(rows) + "long,unclear,yes,epic\n"
    )
    options = {"peer_by": "genre", "kind": ["grounded", "universal"], "drop_trivial": True}
    kgneg.infer(table, store="kb", min_confidence=0, **options)
    http, seen = pages_of("kb"), set()
    for negation in kgneg.Store("kb").query(
        "SELECT * { VALUES ?e { entity:f0 entity:f29 } ?n neg:subject ?e ; neg:support ?support ; "
        "neg:property/neg:label ?property }"
    ):
        html = http.get("resource", params={"iri": negation["n"]}).text
        assert len(listed(html, "that have it")) == negation["support"]
        assert "out of date" not in html and "Why it has this confidence" in html
        seen.add(negation["property"])
    assert seen == {"minutes", "colour"}


def test_a_run_is_served_after_its_property_has_left_the_source(file):
    table = "name,prize,job\nAda,gold,cook\nBo,gold,cook\nCy,tin,poet\n"
    options = {"peer_by": -1, "min_confidence": 0, "completeness": {"prize": 0.5}}
    kgneg.infer(file("p.csv", table), store="kb", **options)
    kgneg.Store("kb").load(file("p.csv", table.replace("prize", "medal")))
    http = pages_of("kb")
    for path in re.findall(r'href="\./((?:negation|lacks)/\w+)"', http.get("").text) or ["none"]:
        assert http.get(path).status_code == 200


def test_a_static_site_survives_a_disk_that_ignores_letter_case(public):
    paths = [str(path).casefold() for path in public.rglob("*")]
    assert len(paths) == len(set(paths))


def test_a_static_site_has_every_page_of_a_list(file, monkeypatch):
    monkeypatch.setattr("kgneg.site.pages.NAMES_A_PAGE", 2)
    kgneg.infer(file("p.tsv", "name\tprize\nAda\tgold\nBo\tgold\nCy\tgold\n"), store="kb")
    kgneg.Store("kb").export(site="public")
    for folder in (Path("public/entity/gold"), Path("public/dataset/entities")):
        assert 'href="index-2.html"' in (folder / "index.html").read_text()
        assert listed((folder / "index-2.html").read_text(), "<main")[-1] == "Cy"


def test_no_link_in_a_static_site_is_broken(public):
    pages = list(public.rglob("index*.html"))
    for path in filter(Path.is_file, pages):
        for link in set(re.findall(r'(?:href|src)="([^"#:]+)["#]', path.read_text())):
            target = urljoin(path.as_uri(), link)
            assert Path(unquote(target.removeprefix("file://"))).is_file(), (path, link)
    assert len(pages) > 200


def test_a_plain_web_host_resolves_each_iri_to_a_page_and_turtle(public, store):
    rows = store.query("SELECT DISTINCT ?s { ?s ?p ?o FILTER STRSTARTS(STR(?s), 'https:') }")
    unresolved = set()
    with (
        local_server(partial(Files, directory=public)) as host,
        httpx.Client(base_url=host, trust_env=False, follow_redirects=True) as http,
    ):
        for row in rows:
            path = row["s"].removeprefix(BASE)
            turtle = http.get(f"{path}.ttl")
            if f"<{row['s']}> void:inDataset" in turtle.text:
                assert "<h1>" in http.get(path).text
            else:
                unresolved.add(unquote(path).removeprefix("entity/"))
    awkward = {"a_b", "..", "index.html", "x.ttl", ".htaccess", "é" * 200}
    assert unresolved == awkward | {path.removeprefix("entity/") for path in CASES}


def test_a_site_is_the_same_from_several_processes(monkeypatch):
    def files(folder):
        return {
            p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*.*") if p.is_file()
        }

    kgneg.infer("sample:physicists", store="kb")
    kgneg.Store("kb").export(site="one")
    monkeypatch.setattr("kgneg.site.static_pages.PAGES_A_PROCESS", 10)
    monkeypatch.setattr("kgneg.parallel.THREADS", 2)
    kgneg.Store("kb").export(site="two")
    assert files("one") == files("two")
    assert len(files("one")) > 400


@pytest.mark.parametrize("inventory", ["of files", "of top-level names"])
def test_exporting_a_site_again_replaces_only_its_own_files(file, inventory):
    table = "name\tprize\nAda\tgold\nBo\tgold\nCy\ttin\n"
    kgneg.infer(file("people.tsv", table), store="kb")
    store = kgneg.Store("kb")
    store.export(site="public")
    if inventory == "of top-level names":
        names = [path.name for path in Path("public").iterdir() if "kgneg" not in path.name]
        file("public/.kgneg-site.json", json.dumps(names))
    Path("public/entity/mine").mkdir()
    mine = ["CNAME", "assets/logo.png", "entity/Ada/photo.jpg", "entity/mine/index.html"]
    mine = [file(f"public/{name}", "mine") for name in (*mine, "entity/mine.ttl")]
    kgneg.infer(file("people.tsv", table.replace("Ada", "Ann").replace("Bo", "Bea")), store="kb")
    store.export(site="public")
    store.export(site="fresh")

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}

    public = Path("public").absolute()
    assert files(public) == files(Path("fresh")) | {path.relative_to(public) for path in mine}
    assert {path.read_text() for path in mine} == {"mine"}
    assert not Path("public/entity/Bo").exists()


@pytest.mark.parametrize("name", ["index.html", "entity/Ada.ttl", "assets", "data.ttl/mine"])
def test_a_site_is_not_written_over_a_file_of_the_users(file, name):
    kgneg.infer(file("people.tsv", "name\tprize\nAda\tgold\nCy\ttin\n"), store="kb")
    Path("blog", name).parent.mkdir(parents=True)
    mine = file(f"blog/{name}", "mine")
    with pytest.raises(kgneg.UsageError, match=f"has its own {name.removesuffix('/mine')}"):
        kgneg.Store("kb").export(site="blog")
    assert [path for path in Path("blog").absolute().rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_exports_hold_the_run_and_describe_themselves():
    found = kgneg.infer(
        "sample:physicists", peer_by="award", min_confidence=0, completeness=0.5, store="kb"
    )
    found.write("direct.tsv")
    store = kgneg.Store("kb")
    store.export(
        "out.tsv", "out.ttl", "out.jsonld", licence="https://example.org/cc0", title="Ours"
    )
    assert Path("out.tsv").read_text() == Path("direct.tsv").read_text()
    graph = rdflib.Graph().parse("out.ttl")
    assert set(found.to_rdflib()) <= set(graph) == set(rdflib.Graph().parse("out.jsonld"))
    shapes = str(Path(__file__).parents[1] / "ontologies/shapes.ttl")
    assert pyshacl.validate(graph, shacl_graph=shapes)[0]
    dataset = rdflib.URIRef("http://localhost:8000/dataset")
    data = [triple for triple in graph if not triple[0].startswith(dataset)]
    assert graph.value(dataset, rdflib.VOID.triples).value == len(data)
    assert str(graph.value(dataset, rdflib.DCTERMS.title)) == "Ours"

    store.export("all.trig", everything=True, min_confidence=0.9)
    graphs = rdflib.Dataset(default_union=True).parse("all.trig")
    assert (None, rdflib.URIRef("http://localhost:8000/property/award"), None) in graphs
    sure = [each for each in found if each.confidence >= 0.9]
    assert len(list(graphs.triples((None, NEG.rank, None)))) == len(sure) < len(found)
