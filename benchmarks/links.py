"""Link prediction: accuracy on the test sets, speed beside PyKEEN, and its effect on negations."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from measure import KGNEG, add_data_option, dataset, run

import kgneg
from kgneg import link, parallel
from kgneg.link import ranking
from kgneg.link.core import pcra
from kgneg.link.core.flow import SearchLimits
from kgneg.link.core.graph import Graph
from kgneg.link.models.ptranse import PTransE
from kgneg.link.models.transe import TransE

RUNS = {
    "default": [
        ("wn18rr", "combined", 0.5), ("wn18rr", "combined", 4), ("codex-s", "combined", 2),
        ("codex-m", "combined", 4), ("fb15k-237", "combined", 5), ("wn18", "combined", 2),
    ],
    "models": [
        ("wn18rr", "rules", 1), ("wn18rr", "transe", 0.5), ("wn18rr", "ptranse-add", 0.5),
        ("wn18rr", "ptranse-mul", 0.5), ("wn18rr", "ptranse-rnn", 0.5),
        ("wn18rr", "ptranse-add-3", 0.5), ("wn18rr", "paths", 0.5),
        ("wn18rr", "paths-no-prior", 0.5), ("wn18", "rules", 1), ("wn18", "ptranse-add", 0.5),
        ("fb15k-237", "ptranse-add", 2),
    ],
}  # fmt: skip


def accuracy(
    runs: list[tuple[str, str, float]], data: Path | None, models: Path, most: float
) -> None:
    print("\n| Data | Model | Budget | Took | Memory | MRR | Hits@1 | Hits@10 ", end="")
    print("| Relation MRR | Evaluation |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name, kind, minutes in runs:
        if not (folder := dataset(name, data)):
            continue
        minutes, file = most or minutes, models / f"{name}-{kind}.model"
        run(
            KGNEG, "link", "train", "sample:countries", "--model", kind, "--epochs", 1, "-o", file
        )  # compiles
        cost = run(
            KGNEG, "link", "train", folder, "--model", kind, "--minutes", minutes, "-o", file
        )
        started = time.perf_counter()
        command = [KGNEG, "link", "evaluate", file, folder, "--json"]
        found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        figures = (found["mrr"], found["hits@1"], found["hits@10"], found["relation"]["mrr"])
        cells = [
            name, kind, f"{minutes:g} min", f"{cost.seconds:.0f} s", f"{cost.megabytes:,.0f} MB",
            *(f"{figure:.3f}" for figure in figures), f"{time.perf_counter() - started:.1f} s",
        ]  # fmt: skip
        print(f"| {' | '.join(cells)} |", flush=True)


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    work()
    spans = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        spans.append(time.perf_counter() - started)
    return median(spans)


def beside_pykeen(folder: Path) -> None:
    """PyKEEN gets our trained TransE's vectors, so that both evaluators rank the same scores."""
    import torch
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import TransE as TheirTransE
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    torch.set_num_threads(parallel.THREADS)
    data = link.Dataset.of(folder)
    model = link.train(data, model="transe", epochs=60)
    graph, names = model.graph, model.vocabulary.extended(data.everything)
    train, valid, test = (
        torch.from_numpy(names.encode(s)) for s in (data.train, data.valid, data.test)
    )
    triples = CoreTriplesFactory(train, names.entities.height, graph.relations)
    theirs = TheirTransE(
        triples_factory=triples, embedding_dim=100, scoring_fct_norm=1, random_seed=0
    )

    def their_epoch(batch: int) -> float:
        """Each call also sets up, so an epoch is the difference that four more make."""

        def epochs(count: int) -> None:
            sgd = {"optimizer": "sgd", "optimizer_kwargs": {"lr": 0.01}}
            loop = SLCWATrainingLoop(model=theirs, triples_factory=triples, **sgd)
            loop.train(triples, count, batch, use_tqdm=False, pin_memory=False)

        return (seconds(lambda: epochs(5), 1) - seconds(lambda: epochs(1), 1)) / 4

    rng = np.random.default_rng(0)
    ours = TransE(graph, TransE.initial_arrays(graph, rng))
    epoch = seconds(lambda: ours.train_on(rng.permutation(len(train)), np.zeros(0), rng), 9)
    rows = {"A TransE-100 epoch": (min(map(their_epoch, (2_048, 8_192, 32_768))), epoch)}

    vectors = model.scorer.vectors()[np.minimum(np.arange(names.entities.height), graph.nodes - 1)]
    for part, weights in (
        (theirs.entity_representations, vectors),
        (theirs.relation_representations, model.scorer.relation_weights[: graph.relations]),
    ):
        next(part[0].parameters()).data = torch.from_numpy(weights)
    started = time.perf_counter()
    result = RankBasedEvaluator().evaluate(
        theirs, test, batch_size=16, additional_filter_triples=[train, valid], use_tqdm=False
    )
    their_seconds = time.perf_counter() - started
    rows["The whole evaluation"] = (their_seconds, seconds(lambda: link.evaluate(model, data)))

    def filtered() -> None:
        known = Graph.of(names.encode(data.everything), names.entities.height, graph.relations)
        ranking.entity_ranks(model.scorer, test.numpy(), known)

    rows["Its filtered ranks alone"] = (their_seconds, seconds(filtered))
    print("\n| WN18RR | PyKEEN | kgneg | Times as fast |\n|---|--:|--:|--:|")
    for name, (their_time, our_time) in rows.items():
        print(f"| {name} | {their_time:.2f} s | {our_time:.3f} s | {their_time / our_time:.1f} |")
    for steps in (2, 3):
        took = seconds(
            lambda steps=steps: pcra.find_paths(graph, graph.triples, SearchLimits(steps))
        )
        whole = seconds(lambda steps=steps: PTransE.variant(0, steps).initial_arrays(graph, rng))
        print(f"| PCRA of {steps} steps; with Pr(r \\| p) | | {took:.2f} s; {whole:.2f} s | |")

    found = link.evaluate(model, data).to_dict()
    keys = {"mrr": "inverse_harmonic_mean_rank", "mr": "arithmetic_mean_rank"} | {
        f"hits@{k}": f"hits_at_{k}" for k in (1, 3, 10)
    }
    print()
    for key, their_key in keys.items():
        figure = result.get_metric(f"both.realistic.{their_key}")
        print(f"{key}: PyKEEN {figure:.6f}, kgneg {found[key]:.6f}")
        if not np.isclose(figure, found[key], rtol=1e-3):
            raise SystemExit("The evaluators disagree.")


def classified(folder: Path, model: Path | None) -> tuple[float, float]:
    """Accuracy on test with thresholds from valid: one for each relation, as published, and one."""
    rows, is_false, is_test = [], [], []
    for split, kind in product(("valid", "test"), ("", "_negatives")):
        own = [line.split() for line in (folder / f"{split}{kind}.txt").read_text().splitlines()]
        rows += own
        is_false += [bool(kind)] * len(own)
        is_test += [split == "test"] * len(own)
    scores = kgneg.score(folder / "train.txt", rows, format="triples", link_model=model).to_polars()
    confidence, relation = scores["confidence"].to_numpy(), scores["property"].to_numpy()
    is_false, is_test = np.array(is_false), np.array(is_test)

    def threshold(among: np.ndarray) -> float:
        tried = np.append(np.unique(confidence[among & is_false]), 2)
        return max(tried, key=lambda at: ((confidence[among] >= at) == is_false[among]).sum())

    relation_weights = threshold(~is_test)
    own = {name: threshold(~is_test & (relation == name)) for name in set(relation[~is_test])}
    by_relation = np.array([own.get(name, relation_weights) for name in relation])
    return tuple(
        ((confidence >= at) == is_false)[is_test].mean() for at in (by_relation, relation_weights)
    )


def negations(data: Path | None, models: Path) -> None:
    print("\n| Data | Link model | Accuracy | With one threshold | False, original ", end="")
    print("| False, kgneg | Frequency kept | AUC | ECE | Time |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name in ("codex-s", "codex-m"):
        if not (folder := dataset(name, data)):
            continue
        for model in (None, models / f"{name}-combined.model"):
            started = time.perf_counter()
            # The model was chosen on valid, so only test is held out: a twentieth of the facts.
            found = kgneg.evaluate(
                [folder / "train.txt", folder / "valid.txt"], held_out=folder / "test.txt",
                format="triples", peer_by="P106", link_model=model,
                completeness=0.95, min_confidence=0.95,
            )  # fmt: skip
            took, (original, _, ours) = time.perf_counter() - started, found.methods
            cells = [
                name, "yes" if model else "no", *(f"{a:.3f}" for a in classified(folder, model)),
                f"{original.false_rate:.2%}", f"{ours.false_rate:.2%}",
                f"{ours.mean_frequency / original.mean_frequency:.0%}",
                f"{found.auc:.3f}", f"{found.calibration_error:.3f}", f"{took:.0f} s",
            ]  # fmt: skip
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parts = [*RUNS, "pykeen", "negations"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", nargs="+", help="the data sets to train on")
    parser.add_argument("--minutes", type=float, help="one budget for every model")
    parser.add_argument("--models", type=Path, help="a folder that keeps the models between parts")
    add_data_option(parser)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = given.models or Path(scratch)
        for part in given.parts:
            if part == "pykeen":
                if folder := dataset("wn18rr", given.data):
                    beside_pykeen(folder)
            elif part == "negations":
                negations(given.data, models)
            else:
                runs = [each for each in RUNS[part] if not given.only or each[0] in given.only]
                accuracy(runs, given.data, models, given.minutes)


if __name__ == "__main__":
    main()
