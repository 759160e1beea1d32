"""COMET-ATOMIC ja: the generators on the test heads, and the negations on hidden tails."""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from measure import KGNEG, add_data_option, dataset, heading, in_turns, report, run

import kgneg
from kgneg import comet
from kgneg.text.japanese import are_paraphrases


def generators(graph: Path, scratch: Path) -> None:
    print("\n| Generator | Training | BLEU | BERTScore | Distinct outputs |\n|---|--:|--:|--:|--:|")
    rows = {}
    for name in ("gpt2", "t5"):
        cost = run(
            KGNEG,
            "comet",
            "train",
            graph,
            "--from-scratch",
            name,
            "--minutes",
            30,
            "-o",
            scratch / name,
        )
        *baselines, (_, own) = comet.evaluate(graph, model=scratch / name).systems.items()
        rows = {title: ("", each) for title, each in baselines} | rows
        rows[f"{name}, from scratch"] = (f"{cost.seconds / 60:.1f} min", own)
    for title, (took, each) in rows.items():
        figures = f"{each['bleu']:.1f} | {each['bertscore']:.1f} | {each['distinct']:.0%}"
        print(f"| {title} | {took} | {figures} |", flush=True)


def speed(graph: Path, scratch: Path) -> None:
    heading("The original graph")
    commands = {
        "`comet stats`": (KGNEG, "comet", "stats", graph),
        "`comet generate`, from the nearest events": (
            KGNEG,
            "comet",
            "generate",
            "Xが顔を洗う",
            "--graph",
            graph,
        ),
        "`comet convert`, to Turtle": (
            KGNEG,
            "comet",
            "convert",
            graph,
            "-o",
            scratch / "graph.ttl",
        ),
        "`infer`, for every event": (KGNEG, "infer", graph, "-o", scratch / "negations.tsv"),
    }
    report(in_turns(commands, rounds=3))
    training, test = comet.Commonsense.of(graph).split("test")
    spans = []
    for event in test.events:
        started = time.perf_counter()
        comet.generate(event.text, graph=training, relation="xNeed")
        spans.append(time.perf_counter() - started)
    print(f"\nIn Python, one event and relation takes {1000 * median(spans):.1f} ms.")


def negations(graph: Path, scratch: Path) -> None:
    """A negation is false if it paraphrases a hidden tail. Others may be false too."""
    rng, hidden = random.Random(0), defaultdict(list)

    def thinned(event):
        def kept(relation: str, section: str) -> list[str]:
            left = []
            for tail in event.tails(relation, section):
                (hidden[event.text, relation] if rng.random() < 0.1 else left).append(tail)
            return left

        return event.with_tails(kept)

    comet.Commonsense(list(map(thinned, comet.Commonsense.of(graph).events))).write(
        scratch / "less.jsonl"
    )
    print(
        "\n| A tenth of the tails hidden | False | In the same words | Mean frequency | Per event |"
    )
    print("|---|--:|--:|--:|--:|")
    for least in (0, 0.5, 0.8):
        found = kgneg.infer(scratch / "less.jsonl", min_confidence=least)
        false = mean(
            any(are_paraphrases(n.value, t) for t in hidden[n.entity, n.property]) for n in found
        )
        exact = mean(n.value in hidden[n.entity, n.property] for n in found)
        each = len(found) / len({event for event, _ in hidden})
        frequency = mean(n.frequency for n in found)
        print(f"| Confidence ≥ {least} | {false:.2%} | {exact:.2%} ", end="")
        print(f"| {frequency:.3f} | {each:.2f} |")


def main() -> None:
    parts = {"speed": speed, "negations": negations, "generators": generators}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    add_data_option(parser)
    given = parser.parse_args()
    if not (folder := dataset("comet-atomic-ja", given.data)):
        return
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts:
            file = "graph_mrph.jsonl" if name == "generators" else "graph.jsonl"
            parts[name](folder / file, Path(scratch))


if __name__ == "__main__":
    main()
