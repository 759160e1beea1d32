"""The result does not depend on how the work is divided, and a run does only what it needs."""

import random
from pathlib import Path

import pytest

import kgneg
from kgneg import parallel
from kgneg.inference import ranking
from kgneg.pipeline import run, writing
from kgneg.pipeline.settings import RankSettings, Settings

SCHEMA = """@prefix : <http://e/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:wed a owl:SymmetricProperty ; :usedSince :j1 . :code a owl:AnnotationProperty .
:j3 rdfs:subClassOf :j2 . :job rdfs:label "occupation" .
"""


def graph(rng):
    return SCHEMA + "\n".join(
        f":e{n} :job :j{rng.randrange(5)}, :j{rng.randrange(9)} ; :wed :e{rng.randrange(20)} ; "
        f':code {n % 2} ; :home [ :in :c{rng.randrange(3)} ] ; rdfs:label "Person {n}" .'
        for n in range(80)
    )


@pytest.mark.parametrize("options", [{}, {"peer_by": "occupation"}])
def test_threads_partitions_and_batches_change_no_byte(file, monkeypatch, options):
    source, outputs = file("a.ttl", graph(random.Random(0))), set()
    settings = Settings.of(options, ["grounded", "universal", "conditional"])
    for threads, partition_size, batch in ((1, 10**6, 10**6), (2, 97, 500), (5, 30, 120)):
        monkeypatch.setattr(parallel, "THREADS", threads)
        monkeypatch.setattr(ranking, "_BATCH_SIZES", (batch, batch))
        executor = parallel.Threads(partition_size)
        _, inferred = run.infer(source, settings, RankSettings(6, 0.3), executor=executor)
        writing.write(inferred, ["out.tsv", "out.ttl"], ["tsv", "ttl"], inputs=())
        outputs.add((Path("out.tsv").read_bytes(), Path("out.ttl").read_bytes()))
    ((rows, _),) = outputs
    assert rows.count(b"\n") > 200 and b"http://e/code" not in rows


def test_a_property_narrows_the_rows_and_changes_no_score():
    every = kgneg.infer("sample:countries", k=999, min_confidence=0).to_polars().drop("rank")
    some = kgneg.infer("sample:countries", k=999, min_confidence=0, properties="Member Of")
    assert some.to_polars().drop("rank").equals(every.filter(property="member of"))
    gaps = kgneg.gaps("sample:countries", properties=["currency"], min_probability=0)
    assert {gap.property for gap in gaps} == {"currency"}
    with pytest.raises(kgneg.UsageError, match="Did you mean 'currency'"):
        kgneg.infer("sample:countries", properties="curency")


def test_one_entity_is_scored_alone(monkeypatch):
    judged, choose = set(), ranking._judge_first

    def watched(rows, *rest):
        judged.update(rows.entity.tolist())
        return choose(rows, *rest)

    monkeypatch.setattr(ranking, "_judge_first", watched)
    assert kgneg.infer("sample:countries", entities="Norway") and len(judged) == 1


def test_a_users_query_sees_named_graphs(file):
    quads = [f"<x:e{n}> <x:p> <x:v{n}> <x:g{n % 2}> ." for n in range(8)]
    query = "SELECT ?entity ?group { GRAPH ?group { ?entity ?p ?o } }"
    found = kgneg.infer(file("a.nq", "\n".join(quads)), peers_query=query, min_confidence=0)
    assert {each.value for each in found if each.entity == "x:e0"} == {"x:v2", "x:v4", "x:v6"}
