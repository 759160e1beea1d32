"""The store: what it keeps, what it withdraws, and what survives a failure."""

import json
import multiprocessing
import random
import resource
import shutil
import tempfile
import time
from pathlib import Path

import polars as pl
import pyoxigraph as ox
import pytest
import writer
from hypothesis import given, settings
from hypothesis import strategies as st

import kgneg
from kgneg.pipeline.storing import editing
from kgneg.store import indexing
from kgneg.store.database import Database
from kgneg.store.folder import State

TABLE = "name\tteam\tprize\nAda\tred\tgold\nBo\tred\tgold\nCy\tred\tgold\nDi\tred\ttin\n"
EVERY = {"peer_by": -1, "min_confidence": 0}
EX = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


def quads(folder):
    return sorted(map(str, Database(State.open(Path(folder))).store))


def served(store):
    rows = store.query("negations")
    return {(r["entityLabel"], r["propertyLabel"], r["valueLabel"]) for r in rows}


@pytest.fixture
def store(file):
    kgneg.infer(file("people.tsv", TABLE), store="kb", **EVERY)
    return kgneg.Store("kb")


def test_a_store_as_a_source_gives_what_its_files_give(file):
    sources = [
        kgneg.sample("physicists"),
        file("more.csv", "name,FIELD,award\nPaul Dirac,Theory,wolf prize in physics\n"),
        file(
            "graph.ttl",
            EX + ':a :p [ :q 1.50 ], :x, "é"@fr . :b :p :x, <<( :a :p 1 )>> . :c :p :y .',
        ),
    ]
    for source in sources:
        kgneg.Store("kb").load(source)
    options = {"peer_by": 1, "kind": ["grounded", "universal", "conditional"]}
    assert list(kgneg.infer(kgneg.Store("kb"), **options)) == list(kgneg.infer(sources, **options))


def test_facts_and_negations_are_visible_without_graph_and_have_graphs_of_their_own(store):
    assert store.query("ASK { entity:Ada property:prize entity:gold . ?n neg:subject entity:Di }")
    graphs = store.query("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }")
    base = "http://localhost:8000/"
    assert {row["g"] for row in graphs} == {f"{base}facts", f"{base}run/{store.runs[0].id}"}


def test_repeating_a_run_changes_nothing(store):
    before = quads("kb")
    kgneg.infer("people.tsv", store="kb", **EVERY)
    kgneg.infer("kb", store="kb", **EVERY)
    assert (quads("kb"), len(store.runs), len(store.sources)) == (before, 1, 1)


def test_overlapping_runs_stand_once_in_the_default_graph_and_whole_in_their_own():
    store = kgneg.Store("kb")
    first = kgneg.infer("sample:countries", k=2, store=store)
    alone = quads("kb")
    second = kgneg.infer("sample:countries", k=4, store=store)
    assert len(list(store.query("negations"))) == len(second)
    counts = store.query("SELECT (COUNT(*) AS ?n) { GRAPH ?g { ?s neg:rank ?r } } GROUP BY ?g")
    assert sorted(row["n"] for row in counts) == [len(first), len(second)]
    store.remove(store.runs[1].id[:6])
    assert quads("kb") == alone


def test_a_changed_source_replaces_its_facts_and_withdraws_what_they_contradict(store, file):
    assert ("Di", "prize", "gold") in served(store)
    file("people.tsv", TABLE.replace("tin", "GOLD"))
    store.load("people.tsv")
    assert not store.query("ASK { entity:Di property:prize entity:tin }")
    assert [(each.entity, each.value) for each in store.check()] == [("Di", "gold")]
    assert store.runs[0].is_outdated
    assert not store.query(
        "ASK { { ?n neg:subject entity:Di } UNION { GRAPH ?g { ?n neg:subject entity:Di } } }"
    )
    store.export("out.tsv", "out.nq")
    assert "Di" not in Path("out.tsv").read_text()
    assert Path("out.nq").read_text().count("ns#subject>") == 3

    store.load(file("people.tsv", TABLE))
    assert ("Di", "prize", "gold") in served(store)
    store.load(file("people.tsv", TABLE.replace("tin", "gold")))
    assert len(store.check(retract=True)) == 1
    store.load(file("people.tsv", TABLE))
    assert not store.check() and ("Di", "prize", "gold") not in served(store)


@pytest.mark.parametrize(
    "later",
    [
        "name\tprize\nDi\tGold\nEd\tGold\nFay\tGold\nGus\tGold\n",  # the store's spelling changes
        "Name;PRIZE\nDi;gold\n",
        "name\tprize\nDi\tgold, tin\nEd\ttin, gold\n",
    ],
)
def test_another_source_contradicts_whatever_its_spelling(store, file, later):
    store.load(file("later.txt", later))
    assert [(each.entity, each.value) for each in store.check()] == [("Di", "gold")]


def test_implied_facts_and_every_kind_are_checked(file):
    known = ":a :job :scientist ; :school :mit . :b :job :scientist ; :school :mit . :mit :in :us ."
    kinds = ["grounded", "universal", "conditional"]
    kgneg.infer(
        file("a.ttl", EX + known + ":c :job :physicist ."), store="kb", k=9, kind=kinds, **EVERY
    )
    store = kgneg.Store("kb")
    assert not store.check()
    later = ":physicist rdfs:subClassOf :scientist . :c :school :yale . :yale :in :us ."
    store.load(file("b.ttl", EX + later))
    found = {(each.kind, each.property.rpartition("/")[2]) for each in store.check()}
    assert found == {("grounded", "job"), ("universal", "school"), ("conditional", "school")}


def test_a_new_run_on_a_changed_source_replaces_the_old_run(store, file):
    old = store.runs[0].id
    kgneg.infer(file("people.tsv", TABLE + "Ed\tred\ttin\n"), store=store, **EVERY)
    assert [run.id == old for run in store.runs] == [False]


def test_which_sources_are_the_same(store, file, tmp_path):
    (tmp_path / "other").mkdir()
    store.load(file("other/people.tsv", "name\tteam\nZed\tblue\n"))
    assert len(store.sources) == 2, "the same name in another folder"
    for team in ("green", "pink"):
        store.load(pl.DataFrame({"name": ["Yan"], "team": [team]}))
        store.load(pl.DataFrame({"name": ["Xi"], "team": [team]}), name="feed")
    teams = store.query("SELECT ?e { ?e property:team entity:green }")
    assert [row["e"].rpartition("/")[2] for row in teams] == ["Yan"]

    (tmp_path / "moved").mkdir()
    for name in ("kb", "people.tsv"):
        shutil.move(name, "moved")
    kgneg.Store("moved/kb").load(file("moved/people.tsv", TABLE.replace("Ada", "Ann")))
    assert not kgneg.Store("moved/kb").query("ASK { entity:Ada property:team ?team }")


def test_two_sheets_of_a_workbook_are_two_sources():
    import xlsxwriter

    with xlsxwriter.Workbook("book.xlsx") as book:
        for name in "AB":
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["name", "team"])
            sheet.write_row(1, 0, [name, "red"])
    for name in "ABA":
        kgneg.Store("kb").load("book.xlsx", sheet=name)
    assert [source.portion for source in kgneg.Store("kb").sources] == ["A", "B"]


def test_a_source_goes_only_with_its_runs(store):
    with pytest.raises(kgneg.UsageError, match=store.runs[0].id):
        store.remove("people.tsv")
    store.remove("people.tsv", store.runs[0].id)
    assert quads("kb") == [] and not store.query("ASK { GRAPH ?g {} }")


def test_negations_loaded_as_facts_outlast_their_run(store):
    store.export("copy.ttl")
    store.load("copy.ttl")
    before = served(store)
    store.remove(store.runs[0].id)
    assert served(store) == before


cells = st.lists(st.sampled_from(["a", "A", "b", "c", "a, b", "1.0", "1"]), min_size=4, max_size=4)
steps = st.tuples(st.sampled_from(["load", "infer", "retract"]), st.sampled_from("xy"), cells)


@pytest.mark.services
@settings(max_examples=4)
@given(st.lists(steps, min_size=3, max_size=5))
def test_editing_the_database_gives_what_rebuilding_it_does(monkeypatch, history):
    folder = Path(tempfile.mkdtemp(dir="."))
    stores = {0: kgneg.Store(folder / "edited"), 10**9: kgneg.Store(folder / "rebuilt")}
    for step, name, values in [("infer", "x", ["a", "a", "a", "b"]), *history]:
        table = folder / f"{name}.tsv"
        table.write_text("name\tp\n" + "".join(f"e{n}\t{v}\n" for n, v in enumerate(values)))
        for cost, store in stores.items():
            monkeypatch.setattr(indexing, "_COST_OF_REMOVING", cost)
            if step == "infer":
                kgneg.infer(table, store=store, **EVERY)
            else:
                store.load(table) if step == "load" else store.check(retract=True)
        assert quads(folder / "edited") == quads(folder / "rebuilt")
        assert not store.query(
            "ASK { ?n neg:subject ?e ; neg:property ?p ; neg:object ?o . ?e ?p ?o }"
        )


def test_blank_nodes_stay_joined_through_edits(file, monkeypatch):
    monkeypatch.setattr(indexing, "_COST_OF_REMOVING", 0)
    store = kgneg.Store("kb")
    for value in (1, 2):
        store.load(file("a.ttl", EX + f":a :p [ :q [ :r {value} ] ] ."))
    assert [row["v"] for row in store.query("SELECT ?v { ?s ?p [ ?q [ ?r ?v ] ] }")] == [2]
    assert len(quads("kb")) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"peer_by": "award"},
        {"peer_by": ["field", "award"], "peer_mode": "best"},
        {"peer_by": -1, "kind": "universal", "min_confidence": 0},
        {"peer_by": "born", "peer_mode": "previous"},
        {"peer_by": "born", "peer_mode": "nearest", "neighbours": 5},
        {"peer_by": -1, "kind": ["grounded", "conditional"]},
        {},
    ],
)
def test_the_stored_peers_are_those_that_were_counted(file, options):
    lands = file("lands.csv", "name,union\nGermany,EU\nDenmark,EU\nUnited Kingdom,none at all\n")
    kgneg.infer(["sample:physicists", lands], store="kb", **options)
    store = kgneg.Store("kb")
    rows = list(store.query("SELECT * { ?n neg:support ?support ; neg:peerCount ?peers }"))
    for row in random.Random(0).sample(rows, min(len(rows), 12)):
        peers = list(store.query("negation-peers", negation=row["n"]))
        assert (sum(peer["holds"] for peer in peers), len(peers)) == (row["support"], row["peers"])
    assert rows


def test_named_queries_take_names(store):
    assert [r["entityLabel"] for r in store.query("lacking", property="Prize", value="gold")] == [
        "Di"
    ]
    assert next(iter(store.query("surprising")))["frequency"] == 0.75
    assert store.query("commonest").to_polars().row(0) == ("prize", "tin", 3)
    with pytest.raises(kgneg.UsageError, match="Did you mean 'Ada'"):
        store.query("negations", entity="Adda")
    with pytest.raises(kgneg.UsageError, match="takes no --entity"):
        store.query("surprising", entity="Ada")
    with pytest.raises(kgneg.UsageError, match="Did you mean 'lacking'"):
        store.query("lackin")


def test_the_command_prints_every_results_format(store, cli, file):
    ask = 'SELECT * { VALUES (?a ?b) { ("=1+1" -2) } }'
    assert cli("query", "kb", ask).stdout.split() == ["a", "b", "=1+1", "-2"]
    assert cli("query", "kb", "-", "--format", "csv", stdin=ask).stdout == "a,b\n'=1+1,-2\n"
    assert cli("query", "kb", file("q.rq", ask), "-o", "-").stdout == '?a\t?b\n"\'=1+1"\t-2\n'
    for form in ("json", "xml"):
        store.query(ask).write(f"out.{form}")
        assert next(ox.parse_query_results(path=f"out.{form}"))["a"].value == "=1+1"
    assert "entity:gold" in cli("query", "kb", "DESCRIBE entity:Ada", "--format", "ttl").stdout
    assert cli("query", "kb", "ASK { entity:Ada ?p entity:tin }").stdout == "false\n"
    assert json.loads(cli("list", "kb", "--json").stdout)["runs"][0]["negations"] == 4


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { ?s ?p }", "line 1, column 18"),
        ("DELETE WHERE { ?s ?p ?o }", "Updates are refused"),
        ("SELECT * " + "{" * 5000 + "}" * 5000, "nests over"),
        ("SELECT * { ?s ex:p ?o }", "PREFIX"),
    ],
)
def test_a_bad_query_gets_a_clear_error(store, query, message):
    with pytest.raises(kgneg.QueryError, match=message):
        store.query(query)


def test_a_folder_that_is_no_store_is_left_alone(file, cli):
    Path("mine").mkdir()
    file("mine/notes.txt", "keep")
    for command in (
        ["load", "sample:countries", "--store", "mine"],
        ["check", "mine", "--retract"],
    ):
        done = cli(*command)
        assert done.returncode == 2 and "not a kgneg store" in done.stderr
    assert [path.name for path in Path("mine").iterdir()] == ["notes.txt"]


def test_a_failed_write_leaves_nothing(store, file):
    before, broken = quads("kb"), file("broken.ttl", "<a> <b>")
    for folder in ("kb", "new"):
        with pytest.raises(kgneg.SourceError):
            kgneg.Store(folder).load([kgneg.sample("countries"), broken])
    assert quads("kb") == before and len(list(Path("kb/states").iterdir())) == 1
    assert not Path("new").exists()


def test_one_base_iri_to_a_store():
    kgneg.Store("kb").load("sample:countries", base_iri="https://example.org/kb")
    kgneg.infer("kb", store="kb")
    assert kgneg.Store("kb").query("ASK { ?n neg:subject <https://example.org/kb/entity/Norway> }")
    with pytest.raises(kgneg.UsageError, match=r"start with https://example\.org/kb"):
        kgneg.Store("kb").load("sample:physicists", base_iri="urn:other:")


def test_a_second_writer_is_told_and_readers_go_on(store, cli):
    with editing("kb"):
        done = cli("load", "sample:countries", "--store", "kb")
        assert done.returncode == 1 and "Another process is writing" in done.stderr
        assert len(served(store)) == 4

    reader = Database(State.open(Path("kb")))
    store.remove(store.runs[0].id)
    store.load("sample:countries")
    assert reader.query("ASK { ?n neg:rank 1 }") and not served(store)
    del reader
    store = kgneg.Store("kb")
    store.load("sample:countries")
    assert len(list(Path("kb/states").iterdir())) <= 2


@pytest.mark.services
@pytest.mark.parametrize("room", [2_000, 12_000, 60_000])
def test_a_full_disk_loses_nothing(store, cli, room):
    before = quads("kb")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    done = cli("infer", "sample:countries", "--peer-by", -1, "--store", "kb", preexec_fn=limit)
    assert done.returncode == 1 and "as it was" in done.stderr.splitlines()[-1]
    assert quads("kb") == before


@pytest.mark.services
def test_fifty_kills_lose_nothing(store, file):
    versions, states = [TABLE, TABLE.replace("Ada", "Ann") + "Ed\tblue\ttin\n"], []
    for version in versions:
        started = time.monotonic()
        kgneg.infer(file("people.tsv", version), store="kb", **EVERY)
        seconds = time.monotonic() - started
        states.append(quads("kb"))

    chance, now, unfinished = random.Random(0), 1, 0
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["kgneg.api.negations", "kgneg.pipeline.storing", "pytest"])
    for _ in range(50):
        waiting, started = processes.Pipe(duplex=False)
        process = processes.Process(target=writer.write_in_turns, args=(versions, 1 - now, started))
        process.start()
        waiting.recv()
        time.sleep(chance.uniform(0, 2.5 * seconds))
        assert process.is_alive()
        process.kill()
        process.join()
        unfinished += len(list(Path("kb/states").iterdir())) > 1
        now = states.index(quads("kb"))
        assert store.runs[0].negations == len(served(store))
    assert unfinished > 25, "most kills should fall within a write"
    store.load("sample:countries")


def test_a_newer_format_and_a_damaged_store_are_named(store):
    manifest = Path("kb/kgneg-store.json")
    whole = manifest.read_text()
    manifest.write_text(whole.replace('"format": 2', '"format": 3'))
    with pytest.raises(kgneg.StoreError, match="Upgrade kgneg"):
        store.load("sample:countries")
    manifest.write_text(whole[:50])
    with pytest.raises(kgneg.StoreError, match="Restore"):
        store.load("sample:countries")
    manifest.write_text(whole)
    assert len(served(store)) == 4


def test_a_store_of_format_1_opens_whole(file):
    shutil.unpack_archive(Path(__file__).with_name("store-format-1.tar.xz"), filter="data")
    store = kgneg.Store("kb")
    assert [source.kind for source in store.sources] == ["table", "triples", "labels", "rdf"]
    assert ("Di", "prize", "gold") in served(store)
    assert len(kgneg.infer(store, **EVERY)) == store.runs[0].negations
    store.load(file("later.csv", "name,prize\nDi,Gold\n"))
    assert len(store.check()) == 1


def test_a_store_of_format_1_answers_alike_after_its_first_write(file):
    shutil.unpack_archive(Path(__file__).with_name("store-format-1.tar.xz"), filter="data")
    store, questions = kgneg.Store("kb"), ("?s ?p ?o", "GRAPH ?g { ?s neg:rank ?o }")

    def answers():
        found = (store.query(f"SELECT * {{ {each} FILTER (!isBlank(?s)) }}") for each in questions)
        return [sorted(map(str, rows)) for rows in found]

    before = answers()
    store.load(file("other.csv", "name,size\nZed,9\n"))
    store.remove("other.csv")
    assert '"format": 2' in Path("kb/kgneg-store.json").read_text()
    assert answers() == before and all(before)


def test_each_triple_is_stored_once_and_a_query_may_name_its_graphs():
    store = kgneg.Store("kb")
    found = kgneg.infer("sample:countries", store=store)
    kgneg.infer("sample:countries", store=store, peer_by="region")

    def count(clause, pattern):
        return next(iter(store.query(f"SELECT (COUNT(*) AS ?from) {clause} {{ {pattern} }}")))[
            "from"
        ]

    assert count("", "?s ?p ?o") == len(quads("kb")) == count("", "SELECT DISTINCT * { ?s ?p ?o }")
    assert count(f"from run:{store.runs[0].id}", "?s neg:rank ?o") == len(found)
    assert count("FROM <facts>", "?s neg:rank ?o") == 0
    assert count("", '?s neg:rank ?o FILTER (?o != "FROM") # FROM\n') > len(found)


@pytest.mark.parametrize("added", ["", "Cy,poet,Cuba,c\n"])
def test_ignoring_a_column_in_a_run_neither_removes_nor_adds_its_facts(file, added):
    text = "name,job,land,secret\nAl,poet,Peru,a\nBo,cook,Chile,b\n"
    store = kgneg.Store("kb")
    store.load(source := file("people.csv", text), ignore="secret")
    file("people.csv", text + added)
    found = kgneg.infer(source, ignore="land,secret", peer_by=-1, min_confidence=0, store=store)
    assert {each.property for each in found} == {"job"}
    lands = store.query("SELECT * { ?who property:land ?land }")
    assert len(list(lands)) == 2 + bool(added)
    assert not store.query("ASK { ?who property:secret ?what }")
    notes = store.load(source, ignore="land,secret")
    assert "Removed the earlier facts in 'land' of people.csv." in notes


def test_everything_gives_literals_back_as_they_came(file):
    xsd = "http://www.w3.org/2001/XMLSchema#"
    literals = [f'"04"^^<{xsd}int>', f'"2.0"^^<{xsd}decimal>', f'"1"^^<{xsd}boolean>', '"a"@en']
    lines = [f"<x:e{n}> <x:p> {literal} ." for n, literal in enumerate(literals)]
    kgneg.infer(file("a.nt", "\n".join(lines)), store="kb", min_confidence=0)
    kgneg.Store("kb").export("all.nt", everything=True)
    assert [
        line
        for line in Path("all.nt").read_text().splitlines()
        if line[:4] == "<x:e" and "<x:p>" in line
    ] == lines
