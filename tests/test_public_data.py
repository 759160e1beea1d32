"""Against published results and real tables. Skipped where the data is absent."""

import re
from pathlib import Path

import pytest

import kgneg


def classic(path):
    lines = (line.split("\t") for line in Path(path).read_text("utf-8").splitlines())
    return {name: re.findall(r"¬\((.*?)\)=([\d.]+)", items) for name, items in lines}


@pytest.mark.parametrize(
    ("table", "column", "k"),
    [("usa_presidents", -1, 3), ("turing_award_winners", 2, 3), ("turing_award_winners", 2, 5)],
)
def test_the_original_tools_files_are_reproduced(public_data, table, column, k):
    source = public_data / "negations" / f"{table}.tsv"
    path, *_ = kgneg.infer(source, peer_by=column, k=k, min_confidence=0).write_folder()
    ours, theirs = classic(path), classic(public_data / "negations" / "published" / path.name)
    kgneg.infer(source, peer_by=column, k=999, min_confidence=0).write("all.tsv", layout="classic")
    candidates = classic("all.tsv")
    assert ours.keys() == theirs.keys()
    for entity, items in theirs.items():
        assert [share for _, share in ours[entity]] == [share for _, share in items]
        assert set(items) <= set(candidates[entity])  # ties may be in another order


def test_berners_lee_with_defaults(public_data):
    table = public_data / "negations" / "turing_award_winners.tsv"
    found = kgneg.explain(table, "Tim Berners-Lee", peer_by="gender")
    assert [round(each.negation.frequency, 2) for each in found] == [0.72, 0.47, 0.19, 0.18, 0.16]
    assert found[0].sentence == (
        "Tim Berners-Lee is not a citizen of the United States of America (United Kingdom), "
        "unlike 49 of the 68 with gender male"
    )


def test_na_is_missing_for_laureates_and_namibia_for_countries(public_data):
    tables = public_data / "tables"
    laureates = kgneg.infer(
        tables / "nobel_winners.csv", entity_column="full_name", peer_by=-1, k=60, min_confidence=0
    )
    assert not {"NA", "MA"} & {n.value for n in laureates}
    assert "Cambridge, MA" in {n.value for n in laureates}
    assert kgneg.score(tables / "countries.csv", [("Namibia", "cca2", "NA")])[0].confidence == 0


def test_rows_with_one_name_merge(public_data):
    table = public_data / "tables" / "turing_winners_exploded.tsv.gz"
    first = kgneg.infer(table, peer_by="gender", entities="Tim Berners-Lee")[0]
    assert (first.value, first.support, first.peers) == ("United States of America", 49, 68)


def test_codex_with_no_options(public_data):
    codex = public_data / "codex-s"
    found = kgneg.infer(
        [codex / f"{split}.txt" for split in ("train", "valid", "test")],
        format="triples",
        labels=sorted(codex.glob("*_labels.tsv")),
        entities=["Switzerland", "Stephen Hawking"],
    )
    lacks = {(n.entity_label, n.value_label) for n in found}
    assert len(found) == 10
    assert ("Switzerland", "European Union") in lacks
    assert ("Stephen Hawking", "actor") not in lacks
