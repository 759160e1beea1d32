"""The pages in headless Chromium, from a server and from a static export."""

import json
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote, urljoin

import httpx
import pyshacl
import pytest
import rdflib
from playwright.sync_api import expect, sync_playwright
from serving import kgneg_serve, local_server

import kgneg

BASE = "https://example.org/"
NEG = rdflib.Namespace("https://w3id.org/kgneg/ns#")
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
AWKWARD = ["AC/DC", "AC", "a_b", "a b", "..", "index.html", "x.ttl", "x", ".htaccess", "é" * 200]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    names = [MARKUP, *AWKWARD]
    (folder / "odd.tsv").write_text("name\tfield\n" + "".join(f"{n}\ttheory\n" for n in names))
    (folder / "odd.nt").write_text(
        f"<javascript:alert(3)> <{BASE}property/field> <{BASE}entity/theory> .\n"
        '<javascript:alert(3)> <http://www.w3.org/2000/01/rdf-schema#label> "Mallory" .\n'
    )
    sources = ["sample:physicists", folder / "odd.tsv", folder / "odd.nt"]
    kgneg.infer(sources, store=folder / "kb", base_iri=BASE, min_confidence=0, k=3)
    store = kgneg.Store(folder / "kb")
    store.export(site=folder / "public")
    return store


@pytest.fixture(scope="module")
def public(store):
    return store.folder.with_name("public")


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def homes(store, public):
    with (
        kgneg_serve(store.folder, "--workers", 2) as (url, _),
        local_server(partial(Files, directory=public.parent)) as host,
    ):
        yield {"server": url, "host": f"{host}public/", "files": (public / "index.html").as_uri()}


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A phone's screen. Any dialog, error or request to another host fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.set_default_timeout(10_000)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1)"),
        lambda r: (faults.append(r.request.url), r.abort()),
    )
    yield page
    page.close()
    assert not faults


def search_and_go(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("home", ["server", "host", "files"])
def test_from_a_search_to_a_negation_and_its_peers_by_keyboard(page, homes, store, home):
    (explained,) = kgneg.explain(store, "Stephen Hawking", k=1, min_confidence=0)
    page.goto(homes[home])
    assert fits(page)
    page.keyboard.press("/")
    page.keyboard.type("HAWK")
    expect(page.get_by_role("option")).to_have_text(re.compile("Stephen Hawking"))
    page.keyboard.press("Enter")

    card = page.locator("#negations li").first
    expect(card.locator(".sentence")).to_have_text(explained.sentence)
    expect(card.locator(".peers")).to_contain_text(", ".join(explained.examples))
    shares = card.locator("meter").evaluate_all("meters => meters.map(meter => meter.value)")
    assert shares == pytest.approx(
        [explained.negation.frequency, explained.negation.confidence], abs=1e-4
    )
    expect(page.locator("#facts")).to_contain_text("Copley Medal")
    assert fits(page)

    card.locator(".sentence a").press("Enter")
    expect(page.locator("section").first.locator("li")).to_have_count(explained.negation.support)
    page.get_by_text("who else does not?").press("Enter")
    expect(page.locator(".cards")).to_contain_text("Stephen Hawking")

    page.get_by_role("link", name="Who does not…?").press("Enter")
    page.wait_for_load_state()
    page.get_by_label("Filter the statements").fill("nobel award")
    expect(page.locator("#filtered li:visible")).to_have_count(1)


@pytest.mark.parametrize("home", ["server", "files"])
def test_markup_and_script_iris_stay_text(page, homes, home):
    page.goto(homes[home])
    search_and_go(page, "onerror")
    expect(page.locator("h1")).to_have_text(MARKUP)
    search_and_go(page, "mallory")
    expect(page.locator(".iri")).to_have_text("javascript:alert(3)")
    page.locator("#facts").get_by_text("theory").click()
    page.wait_for_url(re.compile("theory"))
    assert fits(page) and not page.locator("a[href^='javascript' i], main img, main script").count()
    for name in AWKWARD:
        page.locator("main").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        assert page.evaluate("getComputedStyle(document.body).margin") == "0px", "no style sheet"
        page.go_back()


def test_an_entity_page_shows_its_probable_gaps(page, homes, store):
    gap = kgneg.gaps(store)[0]
    page.goto(homes["server"])
    search_and_go(page, gap.entity)
    expect(page.locator("#gaps li").first).to_contain_text(f"{gap.property} {gap.value}")


def test_the_editor(page, homes):
    page.goto(homes["server"] + "sparql")
    for example in page.locator(".examples button").all():
        example.click()
        expect(page.get_by_role("status")).to_have_text(re.compile(r"^[1-9]\d* rows? ·"))
    assert fits(page)

    page.get_by_label("Query").fill(
        "SELECT * { ?thing property:field entity:theory ; rdfs:label ?name }"
    )
    page.keyboard.press("Control+Enter")
    expect(page.locator("table")).to_contain_text(MARKUP)
    assert not page.locator("a[href^='javascript' i], main img").count()
    with page.expect_download() as saved:
        page.get_by_role("button", name="CSV").click()
    assert "Mallory" in Path(saved.value.path()).read_text()

    page.reload()
    expect(page.get_by_label("Query")).to_have_value(re.compile("thing"))
    page.get_by_label("Query").fill("SELECT {")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("status")).to_contain_text("not valid SPARQL")


def test_no_link_in_a_static_site_is_broken(public):
    pages = list(public.rglob("index.html"))
    for path in filter(Path.is_file, pages):
        for link in set(re.findall(r'(?:href|src)="([^"#:]+)["#]', path.read_text())):
            target = urljoin(path.as_uri(), link)
            assert Path(unquote(target.removeprefix("file://"))).is_file(), (path, link)
    assert len(pages) > 200


def test_a_plain_web_host_resolves_each_iri_to_a_page_and_turtle(homes, store):
    rows = store.query("SELECT DISTINCT ?s { ?s ?p ?o FILTER STRSTARTS(STR(?s), 'https:') }")
    unresolved = set()
    with httpx.Client(base_url=homes["host"], trust_env=False, follow_redirects=True) as http:
        for row in rows:
            path = row["s"].removeprefix(BASE)
            turtle = http.get(f"{path}.ttl")
            if f"<{row['s']}> void:inDataset" in turtle.text:
                assert "<h1>" in http.get(path).text
            else:
                unresolved.add(unquote(path).removeprefix("entity/"))
    assert unresolved == {"a_b", "..", "index.html", "x.ttl", ".htaccess", "é" * 200}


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
    found = kgneg.infer("sample:physicists", peer_by="award", store="kb")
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
