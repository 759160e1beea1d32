"""`--dask` against a real scheduler and worker processes: it gives what one machine gives."""

import gzip
import logging
import random
import threading
import time
from pathlib import Path

import items
import polars as pl
import psutil
import pytest
import rdflib
from distributed import Client, LocalCluster

import kgneg

pytestmark = pytest.mark.services
BOTH = ["grounded", "universal"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as started:
        yield started


def rows_in(folder):
    parts = sorted(Path(folder).iterdir())
    return pl.concat(map(pl.read_parquet, parts)).sort("entity", "rank")


@pytest.fixture
def agrees(cluster):
    def check(source, part_size, in_parts=None, **options):
        one = kgneg.infer(source, **options)
        one.write("one.parquet")
        written = kgneg.cluster.infer(
            in_parts or source,
            "many.parquet",
            dask=cluster.scheduler_address,
            part_size=part_size,
            **options,
        )
        expected, found = (
            pl.read_parquet("one.parquet").sort("entity", "rank"),
            rows_in("many.parquet"),
        )
        assert len(expected) == written.negations > 0
        assert found.equals(expected)
        assert written.withheld == one.withheld
        assert set(written.notes) == set(one.notes)
        assert written.parts > 1
        return found

    return check


def people(count, seed=0):
    """Related columns, lists, other spellings, quoted line breaks, and friends who are rows too."""
    chance, lines = random.Random(seed), ["People", "", "name,job,land,born,friend,note"]
    for number in range(count):
        jobs = {f"job {int(chance.paretovariate(0.8))}" for _ in range(chance.randint(0, 3))}
        land = chance.choice(["Peru", "PERU", "Chile", "NA", "Côte d’Ivoire"][: 2 + len(jobs)])
        born = chance.choice(["01/02/2001", "2001-02-01", "2001-01-02", "3 May 1999", ""])
        name = f"person {number % (count - 9)}".replace(" ", " " * chance.choice([1, 1, 2]))
        friend = f"person {int(chance.paretovariate(0.5)) % count}"
        note = chance.choice(['"two\nlines"', '5" tall', "", ""])
        lines.append(f'{name},"{",".join(sorted(jobs))}",{land},{born},{friend},{note}')
    return "\n".join(lines) + "\n"


def test_a_table_in_many_blocks_and_parts(agrees, file):
    agrees(file("people.csv", people(700)), 500, peer_by="job", kind=BOTH, k=8)


@pytest.mark.parametrize(
    "options",
    [
        {"kind": ["grounded", "conditional"]},
        {"peer_by": "land=Peru", "entities": ["person 1", "person 2"], "properties": "job"},
        {"peer_by": "job", "peer_mode": "best"},
        {"peers_query": "SELECT ?entity ?group { ?entity property:friend/property:land ?group }"},
    ],
)
def test_every_way_of_choosing_peers(agrees, file, options):
    agrees(file("people.csv", people(150)), 300, **options)


def test_a_run_is_stored(cluster):
    kgneg.infer("sample:physicists", store="one")
    kgneg.cluster.infer("sample:physicists", store="many", dask=cluster.scheduler_address)
    one, many = (list(kgneg.Store(name).query("negations")) for name in ("one", "many"))
    assert one == many != []


def test_a_folder_of_tables_with_two_columns_to_peer_by(agrees):
    Path("in").mkdir()
    Path("in/_SUCCESS").touch()
    Path("in/a.csv.gz").write_bytes(gzip.compress(people(80, 1).encode("cp1252")))
    Path("in/b.csv").write_text(people(60, 2).replace("job", "Job"), "utf-16")
    sources = ["in/a.csv.gz", "in/b.csv"]
    agrees(sources, 300, "in", peer_by=["job", "land"], min_confidence=0.9, drop_trivial=True)


def test_supports_equal_a_brute_force_count(cluster, file):
    chance = random.Random(5)
    facts = {
        f"x:e{n}": {(f"x:p{chance.randrange(3)}", f"x:{chance.randrange(9)}") for _ in range(5)}
        for n in range(60)
    }
    source = file("a.nt", "".join(f"<{e}> <{p}> <{v}> .\n" for e in facts for p, v in facts[e]))
    options = {"peer_by": "x:p0", "min_confidence": 0, "k": 999, "part_size": 100}
    kgneg.cluster.infer(source, "out.parquet", dask=cluster.scheduler_address, **options)

    expected = set()
    for entity, own in facts.items():
        peers = [held for held in facts.values() if any(p == "x:p0" for p, _ in held & own)]
        peers = peers if len(peers) >= 3 else list(facts.values())
        for statement in set().union(*peers) - own:
            expected.add((entity, *statement, sum(statement in h for h in peers), len(peers)))
    found = rows_in("out.parquet")["entity", "property", "value", "support", "peers"]
    assert set(found.rows()) == expected


def test_what_other_parts_imply_is_not_negated(agrees, file):
    chance = random.Random(0)
    turtle = """@prefix : <http://e/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :wed a owl:SymmetricProperty . :child owl:inverseOf :parent . :job rdfs:label "occupation" .
    :broader rdfs:subPropertyOf rdfs:subClassOf . :code a owl:AnnotationProperty .
    :j3 :broader :j2 . :j2 rdfs:subClassOf :j1 . :j1 rdfs:label "first" .
    """
    for n in range(60):
        other = [f":e{chance.randrange(6 if n % 2 else 60)}" for _ in range(3)]
        job, text = (
            chance.randint(1, 4),
            chance.choice(['"Paris"@en', '"paris"', "[ :in :j1 ]", "7"]),
        )
        turtle += (
            f':e{n} :job :j{job}; :wed {other[0]}; :home {text}; :isbn "i{n}"; :code {n % 2} .'
        )
        turtle += f":e{n} {chance.choice([':child', ':parent'])} {other[1]} .\n"
        turtle += f":e{n} owl:sameAs {other[2]} .\n" * (n % 17 == 0)
    graph = rdflib.Graph().parse(data=turtle)
    options = {"peer_by": "occupation", "k": 99, "min_confidence": 0, "kind": BOTH}
    agrees(file("people.nt", graph.serialize(format="nt")), 50, **options)
    found = agrees(file("people.ttl", turtle), 100, **options | {"peer_by": -1})
    negated = {(e, p, v) for e, p, v in found["entity", "property", "value"].rows()}
    wed = list(graph.subject_objects(rdflib.URIRef("http://e/wed")))
    assert wed
    assert not negated & {(str(b), "http://e/wed", str(a)) for a, b in wed}


@pytest.mark.parametrize(
    ("name", "write", "where"),
    [
        ("kb.json", items.as_json, "P31 = Q5"),
        ("kb.nt", items.as_rdf, None),
    ],
)
def test_a_wikibase(agrees, file, name, write, where):
    source = file(name, write(items.KB, items.LABELS))
    options = {"peer_by": "field of work", "k": 99, "min_confidence": 0, "kind": BOTH}
    found = agrees(source, 20, where=where, **options)
    assert found["asserted"].any()
    assert found.filter(entity_label="Twenty", value_label="scientist").is_empty()


def test_statements_that_are_cut_across_files(agrees, file):
    lines = items.as_rdf(items.KB, items.LABELS).splitlines(keepends=True)
    files = [file(f"part-{at}.nt", "".join(lines[at::3])) for at in range(3)]
    options = {"peer_by": -1, "k": 99, "min_confidence": 0, "where": "P31 = Q5"}
    found = agrees(files, 100, **options)
    assert set(found["entity", "value"].rows()) == {
        (each.entity, each.value) for each in kgneg.infer(file("kb.nt", "".join(lines)), **options)
    }


def test_every_format_in_a_folder_that_replaces_the_last(cluster, cli):
    options = ("sample:physicists", "--peer-by", "field", "--layout", "classic")
    assert cli("infer", *options, "-o", "one.tsv", "-o", "one.ttl").returncode == 0
    Path("many.ttl").mkdir()
    Path("many.ttl/part-00099.ttl").write_text("stale")
    done = cli(
        "infer",
        *options,
        "-o",
        "many.tsv.gz",
        "-o",
        "many.ttl",
        "--dask",
        cluster.scheduler_address,
    )
    assert "Wrote many.ttl/, in 2 parts" in done.stderr
    parts = [gzip.decompress(part.read_bytes()).decode() for part in Path("many.tsv.gz").iterdir()]
    assert sorted("".join(parts).splitlines()) == sorted(
        Path("one.tsv").read_text("utf-8").splitlines()
    )

    def described(files):
        graph = rdflib.Graph()
        for each in files:
            graph.parse(each)
        query = """PREFIX neg: <https://w3id.org/kgneg/ns#> SELECT ?negation ?run ?peers { ?negation
            <http://www.w3.org/ns/prov#wasGeneratedBy> ?run ; neg:peerGroup/rdfs:label ?peers }"""
        return sorted(map(tuple, graph.query(query)))

    assert described(Path("many.ttl").iterdir()) == described(["one.ttl"]) != []
    assert not list(Path().glob(".kgneg*"))


def test_a_killed_worker_changes_nothing(cluster, agrees, file):
    killed = []

    def kill_one_at_work():
        with Client(cluster, set_as_default=False) as client:
            pids = client.run(lambda: psutil.Process().pid)
            for _ in range(3_000):
                for worker, keys in client.processing().items():
                    if any("querying" in str(key) for key in keys):
                        psutil.Process(pids[worker]).kill()
                        killed.append(worker)
                        return
                time.sleep(0.01)

    killer = threading.Thread(target=kill_one_at_work)
    killer.start()
    agrees(file("people.csv", people(200)), 150, peer_by="job")
    killer.join()
    assert killed
    cluster.wait_for_workers(2)


def test_a_bad_row_is_named_and_leaves_nothing(cluster, file):
    source = file("people.csv", people(400) + "a,b,c,d,e,f,g\n" + "a,b\n" * 900)
    with pytest.raises(kgneg.SourceError, match=r"people\.csv: row 404 has more cells"):
        kgneg.cluster.infer(
            source, "out.tsv", dask=cluster.scheduler_address, part_size=100, peer_by=1
        )
    cut_off = file("kb.json", items.as_json(items.KB).removesuffix("]\n"))
    with pytest.raises(kgneg.SourceError, match="cut off"):
        kgneg.cluster.infer(
            cut_off, "out.tsv", dask=cluster.scheduler_address, part_size=20, peer_by=-1
        )
    assert sorted(path.name for path in Path().iterdir()) == ["kb.json", "people.csv"]


def test_only_a_folder_of_parts_is_replaced(file):
    Path("out.tsv").mkdir()
    file("out.tsv/notes.txt", "mine")
    with pytest.raises(kgneg.UsageError, match="not a folder of parts"):
        kgneg.cluster.infer("sample:physicists", "out.tsv", peer_by="field")
    Path("out.tsv/notes.txt").rename("out.tsv/part-00000.tsv")
    with pytest.raises(kgneg.UsageError, match="is an input"):
        kgneg.cluster.infer("out.tsv", "out.tsv", peer_by="field")
    assert Path("out.tsv/part-00000.tsv").read_text() == "mine"
