"""The pages in headless Chromium and Firefox: from a server, from behind nginx, and as files."""

import csv
import re
import shutil
import socket
import subprocess
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
import rdflib
from firefox import CONTROL, ENTER, firefox_tab
from playwright.sync_api import expect, sync_playwright
from serving import AWKWARD, MARKUP, Files, awkward_store, kgneg_serve, local_server

import kgneg

pytestmark = pytest.mark.services
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  types {{ text/html html; text/css css; text/javascript js; }}
  server {{
    listen 127.0.0.1:{port};
    location /kb/ {{ proxy_pass {server}; }}
    location /stripped/ {{ proxy_pass {server}/; }}
    location /static/ {{ alias {public}/; }}
  }}
}}"""
NAMES = [
    "Nigeria",
    "Niger",
    "Bjørnstjerne Bjørnson",
    "Spider-Man",
    "Martin Luther King Jr.",
    "=1+1",
]
PEOPLE = [*NAMES, *(f"Extra {number}" for number in range(595))]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward_store(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def homes(store):
    public = store.folder.with_name("public")
    with (
        kgneg_serve(store.folder, "--workers", 1) as (url, _),
        local_server(partial(Files, directory=public.parent)) as host,
    ):
        yield {"server": url, "host": f"{host}public/", "files": (public / "index.html").as_uri()}


@pytest.fixture(scope="module")
def nginx(store, tmp_path_factory):
    """It passes /kb/ on whole, takes /stripped/ off, and has the static site under /static/."""
    path = program("nginx", "/usr/sbin/nginx")
    folder = tmp_path_factory.mktemp("nginx")
    awkward_store(folder, "https://example.org/kb/", with_site=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with kgneg_serve(folder / "kb", "--workers", 1) as (url, _):
        public = store.folder.with_name("public")
        (folder / "conf").write_text(NGINX.format(port=port, server=url[:-1], public=public))
        with subprocess.Popen([path, "-p", folder, "-c", "conf", "-e", "stderr"]) as process:
            try:
                while not (folder / "nginx.pid").exists():
                    assert process.poll() is None
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}/"
            finally:
                process.terminate()


@pytest.fixture
def home(request, homes):
    place, _, path = request.param.partition(":")
    return request.getfixturevalue(place) + path if path else homes[place]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """A server and a static site with long lists, and names that are easily confused."""
    folder = tmp_path_factory.mktemp("crowd")
    rows = (
        f"{name},{'tin' if at < 5 else 'gold'},land {at % 150},{'Nigeria' if at % 2 else ''},"
        f"{'no' if at % 9 == 0 else 'yes'}\n"
        for at, name in enumerate(PEOPLE)
    )
    (folder / "crowd.csv").write_text("name,prize,birth_country,friend,alive\n" + "".join(rows))
    options = {"entities": NAMES[:2], "min_confidence": 0, "peer_by": -1, "k": 1}
    kgneg.infer(folder / "crowd.csv", store=folder / "kb", **options)
    kgneg.Store(folder / "kb").export(site=folder / "public")
    with (
        kgneg_serve(folder / "kb", "--workers", 1) as (url, _),
        local_server(partial(Files, directory=folder / "public")) as host,
    ):
        yield {"server": url, "host": host}


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    """A served store of countries, to which tests may write."""
    folder = tmp_path_factory.mktemp("changing") / "kb"
    kgneg.Store(folder).load("sample:countries")
    with kgneg_serve(folder, "--workers", 1) as (url, _):
        yield folder, url


@pytest.fixture
def countries(changing):
    store = kgneg.Store(changing[0])
    if earlier := [*store.runs, *store.sources[1:]]:
        store.remove(*(each.id for each in earlier))
    return changing


def program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on the PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_tab(program("firefox", "firefox-esr"), tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def page(browser):
    """A phone's screen. Any dialog, error or request to another host fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.set_default_timeout(20_000)
    expect.set_options(timeout=20_000)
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


def run(page, query):
    page.get_by_label("Query").fill(query)
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("status")).not_to_have_text(re.compile("^(Running…)?$"))
    return page.get_by_role("status").inner_text()


def download(page, control):
    with page.expect_download() as saved:
        control.click()
    return Path(saved.value.path()).read_bytes()


def search_and_go(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    "home",
    ["server", "host", "files", "nginx:kb/", "nginx:stripped/", "nginx:static/"],
    indirect=True,
)
def test_from_a_search_to_a_negation_and_its_peers_by_keyboard(page, home, store):
    (explained,) = kgneg.explain(store, "Stephen Hawking", k=1, min_confidence=0)
    page.goto(home)
    assert fits(page)
    page.keyboard.press("/")
    page.keyboard.type("HAWK")
    expect(page.get_by_role("option")).to_have_text(re.compile("Stephen Hawking"))
    page.keyboard.press("Enter")

    card = page.locator("#negations li").first
    expect(card.locator("h3")).to_contain_text(explained.negation.value)
    expect(card.locator(".peers")).to_contain_text("Unlike " + ", ".join(explained.examples))
    assert card.inner_text().count(explained.negation.value) == 1
    shares = card.locator("meter").evaluate_all("meters => meters.map(meter => meter.value)")
    assert shares == pytest.approx(
        [explained.negation.frequency, explained.negation.confidence], abs=1e-4
    )
    expect(page.locator("#facts")).to_contain_text("Copley Medal")
    assert fits(page)

    card.get_by_text("Why?").press("Enter")
    expect(page.locator("h1")).to_have_text(explained.sentence.partition(", unlike")[0])
    expect(page.locator(".reasons li")).to_have_text(explained.reasons)
    expect(page.locator(".definitions")).to_contain_text("Confidence")
    expect(page.locator("section").first.locator("li")).to_have_count(explained.negation.support)
    page.locator(".peers a").last.press("Enter")
    expect(page.locator("h1")).to_have_text("Peers of Stephen Hawking")
    expect(page.locator(".reasons").first.locator("li")).to_have_text(explained.reasons)
    page.get_by_text("Who else?").first.press("Enter")
    expect(page.locator(".cards")).to_contain_text("Stephen Hawking")

    page.get_by_role("link", name="Who does not…?").press("Enter")
    page.wait_for_load_state()
    page.get_by_label("Filter the statements").fill("nobel award")
    expect(page.locator("#filtered li:visible")).to_have_count(1)


@pytest.mark.parametrize("home", ["server", "files"], indirect=True)
def test_markup_and_script_iris_stay_text(page, home):
    page.goto(home)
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


@pytest.mark.parametrize("home", ["nginx:kb/", "nginx:stripped/"], indirect=True)
def test_the_editor_and_redirects_stay_under_a_proxys_path(page, home):
    page.goto(home + "sparql/")
    run(page, "SELECT * { entity:Stephen_Hawking property:award ?award }")
    page.locator("td a").first.click()
    expect(page.locator("#naming")).to_contain_text("Stephen Hawking")
    assert page.url.startswith(home)


def test_each_statement_is_on_one_side_and_counted_once(page, countries):
    folder, url = countries
    # The first run stores as gaps what the second negates.
    first = kgneg.infer(folder, store=folder, peer_by="region", completeness=0.5, k=1)
    page.goto(url + "entity/Switzerland")
    expect(page.locator("#gaps")).to_contain_text("NATO")
    second = kgneg.infer(folder, store=folder, peer_by="region", min_confidence=0)
    page.reload()
    expect(page.locator("#negations h3", has_text="NATO")).to_have_count(1)
    expect(page.locator("#gaps li", has_text="NATO")).to_have_count(0)
    expect(page.locator("#negations h3", has_text=re.compile(r"\beuro\b"))).to_have_count(1)

    distinct = {(each.entity, each.property, each.value) for each in (*first, *second)}
    assert len(distinct) < len(first) + len(second)
    page.goto(url)
    expect(page.locator(".counts")).to_contain_text(f"{len(distinct)} negations")


def test_a_run_says_when_its_counts_are_out_of_date(page, countries, file):
    folder, url = countries
    kgneg.infer(folder, store=folder, peer_by="region", min_confidence=0)
    page.goto(url + "entity/Switzerland")
    expect(page.locator(".outdated")).to_have_count(0)
    kgneg.Store(folder).load(file("more.csv", "name,member of\nLiechtenstein,European Union\n"))
    page.reload()
    page.locator(".cards > li", has_text="European Union").get_by_text("Why?").click()
    expect(page.locator(".outdated")).to_contain_text("it counted 6, and today's facts give 7")
    expect(page.locator("section").first.locator("li")).to_have_count(7)


def test_who_does_not_counts_all_that_lack_it(page, countries):
    folder, url = countries
    kgneg.infer(folder, store=folder, peer_by="region", entities="Switzerland", min_confidence=0)
    outside = "?e property:region ?r MINUS { ?e property:member_of entity:European_Union }"
    rows = kgneg.Store(folder).query(
        f"SELECT ?name {{ {outside} ?e neg:label ?name }} ORDER BY ?name"
    )
    names = [row["name"] for row in rows]
    page.goto(url + "lacks")
    item = page.locator("#filtered li", has_text="European Union")
    expect(item).to_contain_text(f"{len(names)} lack it")
    item.locator("a").click()
    expect(page.locator("#lacking li")).to_have_text(names)
    expect(page.locator(".cards > li")).to_have_count(1)


@pytest.mark.parametrize("kind", ["grounded", "universal", "conditional"])
def test_every_example_has_rows(page, countries, file, kind):
    folder, url = countries
    table = "name,tie,sport\nAl,Cuba,golf\nBo,Cuba,golf\nCy,Cuba,golf\nDi,Peru,\n"
    sources = [file("a.csv", table), file("b.csv", "name,coast\nCuba,long\nPeru,short\n")]
    kgneg.infer(sources, store=folder, kind=kind, peer_by=-1, entities="Di", min_confidence=0)
    page.goto(url + "sparql")
    for example in page.locator(".examples button").all():
        example.click()
        expect(page.get_by_role("status")).to_have_text(re.compile(r"^[1-9]\d* rows? ·"))
        expect(page.locator("tbody tr").first).to_be_in_viewport()
    assert fits(page)


@pytest.mark.parametrize("place", ["server", "host"])
def test_search_finds_the_name_as_typed_and_leads_to_all_hits(page, crowd, place):
    page.goto(crowd[place])
    for typed, name in zip(("Niger", "Bjornson", "spiderman"), NAMES[1:], strict=False):
        search_and_go(page, typed)
        expect(page.locator("h1")).to_have_text(name)
    page.get_by_role("combobox").fill("extra")
    page.get_by_text("All 595 results").click()
    if place == "server":
        page.get_by_role("link", name="Next →").click()
        expect(page.locator(".pager")).to_contain_text("101–200 of 595")
    else:
        expect(page.get_by_role("option")).to_have_count(595)


@pytest.mark.parametrize("place", ["server", "host"])
def test_counts_and_properties_lead_to_whole_lists_without_bookkeeping(page, crowd, place):
    def open_count(name):
        page.goto(crowd[place])
        page.locator(".counts").get_by_text(name).click()

    open_count("601 entities")
    page.get_by_role("link", name="Next →").click()
    expect(page.locator(".things li")).to_have_count(101)
    open_count("negations")
    expect(page.locator(".cards > li")).to_have_count(2)
    open_count("probable gaps")
    expect(page.locator("h1")).to_have_text("Probable gaps")
    open_count("facts")
    expect(page.locator(".statements a")).to_have_text(
        ["alive", "birth_country", "prize", "friend"]
    )
    page.get_by_text("birth_country").click()
    page.get_by_role("link", name="Next →").click()
    expect(page.locator("#values li")).to_have_count(50)


def test_odd_addresses_lead_to_pages(page, crowd):
    page.goto(crowd["server"] + "entity/gold/?page=9")
    expect(page.locator(".pager")).to_contain_text("501–596 of 596")
    page.goto(crowd["server"] + "sparql")
    run(page, "SELECT DISTINCT ?p { ?s ?p neg:Run }")
    page.get_by_role("link", name="rdf:type").click()
    expect(page.locator("h1")).to_have_text("rdf:type")


def test_a_lost_network_gives_a_message(page, crowd):
    page.goto(crowd["server"] + "lacks")
    page.get_by_role("combobox").fill("Nig")
    expect(page.get_by_role("option")).to_have_count(2)
    page.route("**/*", lambda route: route.abort())
    page.get_by_role("combobox").fill("Spi")
    expect(page.locator("#hits")).to_have_text(re.compile("^The site does not answer"))
    page.get_by_label("Filter the statements").fill("gold")
    expect(page.locator("#filtered")).to_have_text(re.compile("^The site does not answer"))


def test_the_editor_shows_the_text_that_it_runs(page, crowd):
    def query_is(text):
        expect(page.get_by_label("Query")).to_have_value(text)
        expect(page.locator(".code pre div")).to_have_text(text.split("\n"))

    saved = "SELECT * { ?s property:prize entity:tin }"
    page.goto(crowd["server"] + "sparql")
    page.goto(f"{crowd['server']}sparql#{urlencode({'query': saved})}")
    query_is(saved)
    run(page, saved)
    page.get_by_label("Query").fill(edited := saved + "\nLIMIT 2")
    page.locator("td a").first.click()
    expect(page.locator("#facts")).to_be_visible()
    page.go_back()
    query_is(edited)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("tbody tr")).to_have_count(2)

    page.locator(".examples button").first.click()
    expect(page.get_by_label("Query")).not_to_have_value(edited)
    page.keyboard.press("Control+z")
    query_is(edited)


def test_names_can_be_typed_and_pasted_and_errors_are_marked(page, crowd):
    page.goto(crowd["server"] + "sparql")
    assert run(page, "SELECT * { ?s property:birth_country ?o }").startswith("601 rows")
    run(page, 'SELECT ?s { ?s rdfs:label "Martin Luther King Jr." }')
    for name in (page.locator("td").inner_text(), "entity:Martin_Luther_King_Jr."):
        assert run(page, f"SELECT * {{ {name} property:prize ?o }}").startswith("1 row")
    assert "between < and >" in run(page, "SELECT * {\n  ?s ?p http://a.example/b\n}")
    expect(page.locator(".code pre div").nth(1).locator("mark")).to_contain_text("http")


def test_downloads_hold_the_rows_shown_and_suit_excel(page, crowd):
    page.goto(crowd["server"] + "sparql")
    run(page, "SELECT ?name { ?s property:prize entity:tin ; rdfs:label ?name }")
    page.get_by_label("Query").fill("SELECT {")
    data = download(page, page.get_by_role("button", name="CSV"))
    assert sorted(data.decode("utf-8-sig").splitlines()[1:]) == sorted(NAMES[:5])
    assert data.startswith(b"\xef\xbb\xbfname"), "without the mark, Excel reads Windows-1252"

    page.goto(crowd["server"])
    search_and_go(page, "Bjornson")
    data = download(page, page.get_by_role("link", name="CSV"))
    assert data.startswith(b"\xef\xbb\xbf")
    assert {row["entity"] for row in csv.DictReader(data.decode().splitlines())} == {NAMES[2]}


BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const broken = [], range = document.createRange();
  while (walker.nextNode())
    for (const word of walker.currentNode.data.matchAll(/\\b[a-z]{2,12}\\b/gi)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1 && !walker.currentNode.parentNode.closest(".iri, code"))
        broken.push(word[0]);
    }
  for (const label of document.querySelectorAll(".bar span"))
    if (label.scrollWidth > label.nextElementSibling.offsetLeft - label.offsetLeft)
      broken.push("bar");
  return broken;
}"""


@pytest.mark.parametrize("text_size", ["100%", "200%"])
def test_a_phone_with_large_text_breaks_nothing(page, homes, text_size):
    for path in ("", "lacks", "property/award", "entity/Albert_Einstein", "entity/Stephen_Hawking"):
        page.goto(homes["server"] + path)
        page.evaluate("size => document.documentElement.style.fontSize = size", text_size)
        assert fits(page) and not page.evaluate(BROKEN_WORDS), path
    page.get_by_label("On this page").get_by_text("Facts").click()
    expect(page.locator("#facts dd").first).to_be_in_viewport()


def test_void_and_the_service_description_name_the_port_in_use(crowd):
    for path in ("sparql", ".well-known/void"):
        turtle = httpx.get(
            crowd["server"] + path, headers={"Accept": "text/turtle"}, trust_env=False
        )
        graph = rdflib.Graph().parse(data=turtle.text)
        endpoints = {str(o) for _, p, o in graph if p.endswith(("#endpoint", "#sparqlEndpoint"))}
        assert endpoints == {crowd["server"] + "sparql"}


def test_a_confirmed_negation_is_marked_and_a_refuted_one_is_withdrawn(page, file):
    kgneg.infer("sample:countries", store="kb", peer_by="region")
    store = kgneg.Store("kb")
    (refuted,) = store.query(
        "SELECT ?n { ?n neg:subject entity:Switzerland ; neg:object entity:NATO }"
    )
    rows = "Switzerland,currency,euro,confirmed\nSwitzerland,member of,NATO,refuted\n"
    store.add_verdicts(file("verdicts.csv", "entity,property,value,verdict\n" + rows))
    with kgneg_serve("kb", "--workers", 1) as (url, _):
        page.goto(url + "entity/Switzerland")
        expect(page.locator(".cards > li:has(.confirmed)")).to_contain_text(["euro"])
        expect(page.locator("main")).not_to_contain_text("NATO")
        page.goto(refuted["n"].replace("http://localhost:8000/", url))
        expect(page.locator("h1")).to_have_text("Withdrawn")


@pytest.mark.parametrize("home", ["nginx:kb/", "files"], indirect=True)
def test_firefox_goes_from_a_search_to_the_reasons(firefox, home):
    firefox.open(home)
    firefox.type("/hawk")
    firefox.shows("#hits", "Stephen Hawking")
    firefox.type(ENTER)
    firefox.shows("#facts", "Copley Medal")
    firefox.wait_for(
        f"document.documentElement.style.fontSize = '200%', !({BROKEN_WORDS})().length"
    )
    firefox.wait_for("document.documentElement.scrollWidth <= innerWidth")
    firefox.focus(".further a")
    firefox.type(ENTER)
    firefox.shows(".reasons", "complete for award")
    assert not firefox.errors


def test_firefox_runs_undoes_and_restores_a_query(firefox, crowd):
    query = "SELECT * { ?s property:prize entity:tin }"
    firefox.open(f"{crowd['server']}sparql#{urlencode({'query': query})}")
    firefox.focus(".examples button")
    firefox.type(ENTER)
    firefox.shows("th", "entityLabel")
    firefox.type("z", holding=CONTROL)
    firefox.shows(".code pre", query)
    firefox.type(ENTER, holding=CONTROL)
    firefox.shows("output", "5 rows")

    firefox.type("\ue010", holding=CONTROL)  # End
    firefox.type(" LIMIT 2")
    firefox.focus("td a")
    firefox.type(ENTER)
    firefox.shows("#facts", "tin")
    firefox.wait_for("history.back(), true")
    firefox.shows(".code pre", f"{query} LIMIT 2")
    firefox.focus(".primary")
    firefox.type(ENTER)
    firefox.shows("output", "2 rows")
    assert not firefox.errors
