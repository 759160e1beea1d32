"""Link prediction as its users meet it."""

import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from click.testing import CliRunner

import kgneg
from kgneg import link
from kgneg.cli import cli
from kgneg.link import archive, trainer
from kgneg.options import LinkModelName


def world(people, held_out):
    """A person's country follows from the city, the language from the country, and so on."""
    rng, triples = np.random.default_rng(0), []
    triples += [(f"city{c}", "in", f"land{c % 8}") for c in range(24)]
    for person in range(people):
        city, me, mate = rng.integers(24), f"p{person}", f"p{person ^ 1}"
        triples += [
            (me, "born", f"city{city}"),
            (me, "citizen", f"land{city % 8}"),
            (me, "spouse", mate),
        ]
        triples += [(me, "speaks", f"tongue{city % 4}"), (me, "speaks", f"tongue{4 + city % 2}")]
    triples = [triples[at] for at in rng.permutation(len(triples))]
    return {
        "train": triples[2 * held_out :],
        "valid": triples[:held_out],
        "test": triples[held_out : 2 * held_out],
    }


WORLD, SMALL = world(240, 120), world(12, 8)


def run(*arguments, stdin=None):
    return CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)


def folder(path, splits=WORLD, ending=".txt", line="{}\t{}\t{}\n"):
    (path := Path(path)).mkdir()
    for split, triples in splits.items():
        (path / f"{split}{ending}").write_bytes("".join(line.format(*t) for t in triples).encode())
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = folder(tmp_path_factory.mktemp("link") / "world")
    (path / "labels.tsv").write_text("p1\tAda\nland3\t=Ruritania\ncitizen\tis a citizen of\n")
    return path


@pytest.fixture(scope="module")
def model(data):
    link.train(data, epochs=3, output=data.parent / "world.model")
    return data.parent / "world.model"


@pytest.mark.parametrize("name", get_args(LinkModelName))
def test_every_model_learns_and_survives_its_file(data, name):
    epochs = 60 if "transe" in name else 8 if name == "complex" else 1
    trained = link.train(data, model=name, epochs=epochs, output="m")
    found = link.evaluate("m", data).to_dict()
    assert found == link.evaluate(trained, data).to_dict() and found["triples"] == 120
    assert found["mrr"] > (0.1 if name == "rules" else 0.35)  # chance is 0.02
    assert found["relation"]["mrr"] > (0.4 if name == "rules" else 0.6)
    assert found["raw"]["mrr"] <= found["mrr"] <= found["typed"]["mrr"]
    assert not Path("m.checkpoint").exists()


def test_the_model_does_not_change_with_the_test_file():
    other = folder("other", SMALL | {"test": [("new", "strange", "p1"), *SMALL["test"][:5]]})
    link.train(folder("small", SMALL), epochs=6, output="first")
    entities = link.train(other, epochs=6, output="m").vocabulary.entities.height
    assert Path("m").read_bytes() == Path("first").read_bytes()
    found = link.evaluate("m", other).to_dict()
    assert found["triples"] == 6 and found["by_relation"]["strange"]["mr"] > entities / 2
    link.train(other, epochs=6, seed=1, output="m")
    assert Path("m").read_bytes() != Path("first").read_bytes()


def test_an_interrupted_run_resumes_to_the_same_model(monkeypatch):
    link.train(data := folder("small", SMALL), epochs=6, output="whole")
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    fit_round = trainer.Trainer.fit_round

    def until_saved(self):
        if Path("m.checkpoint").exists() and self.state.rounds > 3:
            raise KeyboardInterrupt
        fit_round(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer.Trainer, "fit_round", until_saved)
        link.train(data, epochs=6, output="m")
    assert not Path("m").exists()
    with pytest.raises(kgneg.UsageError, match="other data or settings"):
        link.train(data, epochs=6, seed=1, output="m")
    assert any("Resumed" in note for note in link.train(data, epochs=6, output="m").notes)
    assert (
        Path("m").read_bytes() == Path("whole").read_bytes() and not Path("m.checkpoint").exists()
    )


def test_training_ends_by_the_clock_or_by_itself(data):
    assert "time ran out" in link.train(data, model="complex", minutes=1e-6).notes[-1]
    assert "stopped improving" in link.train(data, model="transe").notes[-1]


def test_layouts_give_the_same_triples():
    clean = link.Dataset.of(folder("clean")).everything
    names = sorted({name for triples in WORLD.values() for t in triples for name in t})
    coded = {
        split: [tuple(map(names.index, t)) for t in triples] for split, triples in WORLD.items()
    }
    for path, splits in (("ids", coded), ("kb2e", WORLD)):
        folder(path, splits, "2id.txt" if path == "ids" else ".txt", "{0} {2} {1}\r\n")
        for kind in ("entity", "relation"):
            own = [n for n in names if (n in clean["property"]) == (kind == "relation")]
            Path(path, f"{kind}2id.txt").write_text(
                f"{len(own)}\n" + "".join(f"{n}\t{names.index(n)}\n" for n in own)
            )
    for split, triples in WORLD.items():
        file = Path(f"ids/{split}2id.txt")
        file.write_text(f"{len(triples)}\n{file.read_text()}")
    renamed = dict(zip(("My-Train", "dev", "TEST"), WORLD.values(), strict=True))
    quoted = folder("quoted", line='"{}","{}","{}"\n')
    for path in ("ids", "kb2e", quoted, folder("csv", renamed, ".csv", "{};{};{}\r\n\r\n")):
        assert link.Dataset.of(path).everything.equals(clean)

    file.write_text("2\n0 1 2\n")
    with pytest.raises(kgneg.SourceError, match="promises 2 lines, and 1 follow"):
        link.Dataset.of("ids")
    file.write_text("1\n0 1 99999\n")
    with pytest.raises(kgneg.SourceError, match="line 2 has the id 0, which entity2id lacks"):
        link.Dataset.of("ids")


def test_a_source_is_split_by_the_seed_and_none_of_its_facts_is_predicted(file):
    every = [t for triples in WORLD.values() for t in triples]
    source = file("all.tsv", "".join("\t".join(t) + "\n" for t in every))
    one, same, other = (link.Dataset.of(source, seed=seed, format="triples") for seed in (1, 1, 2))
    assert one.test.equals(same.test) and not one.test.equals(other.test)
    assert sorted(one.everything.rows()) == sorted(every)
    trained = link.train(source, model="paths", epochs=1, seed=1, format="triples")
    assert link.evaluate(trained, source, format="triples").to_dict()["triples"] == one.test.height
    found = link.predict(trained, queries=[(h, r, None) for h, r, _ in every], k=1)
    assert not {(p.head, p.relation, p.tail) for p in found} & set(every)


def test_leakage(public_data):
    found = link.leakage(folder("w")).to_dict()
    backwards = {(t, r, h) for h, r, t in WORLD["train"]}
    assert [(r["premise"], r["kind"]) for r in found["rules"]] == [("spouse", "symmetric")]
    assert found["test"]["symmetric"] == len(backwards & set(WORLD["test"])) > 0
    old, new = (link.leakage(public_data / name).to_dict()["test"] for name in ("wn18", "wn18rr"))
    assert old["inverse"] + old["symmetric"] > 0.93 * old["triples"]
    assert (new["inverse"], new["unseen"], new["triples"]) == (0, 210, 3_134)


def test_the_rule_baseline_without_a_rule_ties_every_relation():
    found = link.evaluate(
        model := link.train("sample:countries", model="rules"), "sample:countries"
    )
    assert found.to_dict()["relation"]["raw"]["mr"] == (model.graph.relations + 1) / 2


def test_the_rule_baseline_on_wordnet(public_data):
    found = link.evaluate(link.train(public_data / "wn18rr", model="rules"), public_data / "wn18rr")
    assert found.mrr == pytest.approx(0.35, abs=0.01) and found.to_dict()["triples"] == 3_134


def test_predict_from_the_command_line(model):
    trained = set(WORLD["train"])
    head, _, tail = next(
        t
        for t in WORLD["test"]
        if t[1] == "citizen" and any(o[:2] == (t[0], "born") for o in trained)
    )
    done = run("link", "predict", model, "--head", head, "--relation", "is a citizen of", "-k", 3)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header[:5] == ["head", "relation", "tail", "rank", "score"]
    assert rows[0][:4] == [head, "citizen", tail, "1"] and len(rows) == 3
    assert "–born→" in rows[0][-1] and "–in→" in rows[0][-1]

    asked = f"?\tcitizen\tland3\n\n{head}\t?\t{tail}\nAda\tspeaks\t?\n"
    done = run("link", "predict", model, "--queries", "-", "-k", 1000, stdin=asked)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header[5] == "query" and {row[5] for row in rows} == {"1", "3", "4"}
    assert not {tuple(row[:3]) for row in rows} & trained and rows[0][-1] == "'=Ruritania"
    assert next(row for row in rows if row[5] == "3")[1] == "citizen"


def test_evaluate_from_the_command_line(model, data):
    found = json.loads(run("link", "evaluate", model, data, "--json").stdout)
    assert {"mrr", "mr", "hits@1", "hits@3", "hits@10", "triples"} < found.keys()
    assert sum(each["triples"] for each in found["by_relation"].values()) == 120
    assert "is a citizen of" in link.evaluate(model, data).by_relation()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: link.predict(m, head="p1"), "Give two of"),
        (lambda m, d: link.predict(m, head="Adda", relation="born"), "Did you mean 'Ada'"),
        (lambda m, d: link.predict(m, queries=[("p1", None, None)]), "Query 1 must have"),
        (lambda m, d: link.predict(m, "p1", "born").write(m), "format"),
        (lambda m, d: link.train(d / "train.txt"), "add --format triples"),
        (lambda m, d: link.train(d, minutes=0), "--minutes must be above 0"),
        (lambda m, d: link.train(d, model="transr"), "Did you mean 'transe'"),
        (lambda m, d: link.train(d, output=d / "train.txt"), "is an input"),
        (lambda m, d: link.train(d, output=d), "is a folder"),
        (lambda m, d: link.evaluate(m, "sample:countries"), "knows none"),
        (lambda m, d: link.evaluate(m, folder("f", {"train": WORLD["train"]})), "no test triples"),
        (lambda m, d: link.load(d / "train.txt"), "not a kgneg link model"),
        (lambda m, d: link.paths(d, "p1", "p2", steps=4), "from 1 to 3"),
        (lambda m, d: kgneg.infer("sample:countries", link_model=m), "knows none"),
        (lambda m, d: kgneg.infer(d, peer_mode="embedding"), "needs a model"),
        (lambda m, d: kgneg.evaluate(d, link_model=m), "Add --held-out"),
    ],
)
def test_errors_name_the_remedy(model, data, call, message):
    with pytest.raises(kgneg.KgnegError, match=message):
        call(model, data)


def test_answers_have_supporting_paths_in_a_dense_graph(file):
    rng = np.random.default_rng(0)
    triples = rng.integers((30, 12, 30), size=(1_500, 3))
    source = file("dense.txt", "".join(f"e{h}\tr{r}\te{t}\n" for h, r, t in triples))
    model = link.train(source, model="rules", format="triples")
    assert all(answer.paths for answer in link.predict(model, head="e1", relation="r1", k=3))


def test_a_damaged_or_newer_model_file_is_refused(model, file):
    whole = model.read_bytes()
    for content in (whole[:-99], whole[:50_000] + bytes([whole[50_000] ^ 1]) + whole[50_001:], b""):
        with pytest.raises(kgneg.SourceError, match="damaged"):
            link.load(file("m", content))
    header, arrays = archive.read(model, "kgneg link model")
    archive.write(
        "m",
        "kgneg link model",
        header,
        arrays | {"model/transe/weights": np.zeros((2, 100), np.float32)},
    )
    with pytest.raises(kgneg.SourceError, match="damaged"):
        link.load("m")
    nameless = {kind: [None] * len(names) for kind, names in header["entities"].items()}
    for change in ({"about": "text"}, {"about": {}}, {"entities": nameless}):
        archive.write("m", "kgneg link model", header | change, arrays)
        with pytest.raises(kgneg.SourceError, match="damaged"):
            link.load("m")
    archive.write("m", "kgneg link model", header | {"version": 2}, arrays)
    with pytest.raises(kgneg.SourceError, match="Upgrade kgneg"):
        link.load("m")


def test_a_model_of_format_1_still_opens():
    found = link.predict(Path(__file__).with_name("link-format-1.model"), "a0", "likes", k=1)
    assert found[0].tail == "b0"


def test_a_folder_is_a_source_and_no_split_is_negated(data):
    found = kgneg.infer(data, peer_by=-1, k=30, min_confidence=0)
    true = {t for triples in WORLD.values() for t in triples}
    assert len(found) > 1_000 and not {(n.entity, n.property, n.value) for n in found} & true


def test_a_link_model_sharpens_the_confidence_and_keeps_it_calibrated(data, model):
    options = {"format": "triples", "peer_by": -1, "k": 12, "completeness": 0.9}
    known = [data / "train.txt", data / "valid.txt"]
    plain, linked = (
        kgneg.evaluate(known, held_out=data / "test.txt", link_model=m, **options)
        for m in (None, model)
    )
    assert linked.auc > max(0.95, plain.auc - 0.005) and linked.calibration_error < 0.02

    # The model knows a fact that this source lacks.
    lacking, *rest = WORLD["train"]
    source = folder("less", {"train": rest})
    assert kgneg.score(source, [lacking], link_model=model)[0].confidence == 0
    assert kgneg.score(source, [lacking])[0].confidence > 0


def test_embeddings_choose_the_peers(data, model):
    loaded = link.load(model)
    (found,) = kgneg.explain(
        data, "p7", k=1, link_model=loaded, peer_mode="embedding", neighbours=5, min_confidence=0
    )
    names, vectors = loaded.vocabulary.entities["name"].to_list(), loaded.scorer.vectors()[:-1]
    cosine = vectors @ vectors[names.index("p7")] / np.linalg.norm(vectors, axis=1)
    nearest = [names[at] for at in np.argsort(-cosine) if names[at][0] in "pc"][:6]
    n = found.negation
    holders = {
        h for triples in WORLD.values() for h, r, t in triples if (r, t) == (n.property, n.value)
    }
    assert (n.support, n.peers) == (len(holders.intersection(nearest)), 6)


def test_a_run_with_a_link_model_is_stored_with_the_checksum_and_no_path(data, model):
    options = {"peer_mode": "embedding", "entities": "p7", "min_confidence": 0}
    kgneg.infer(data, link_model=model, store="kb", **options)
    (run,) = kgneg.Store("kb").runs
    assert run.negations and run.settings["link_model"] == link.load(model).origin.sha256
