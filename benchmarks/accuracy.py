"""How many negations are false, and how well confidence knows it. k is 5 throughout.

real       CoDEx-M against what Freebase says of its entities, and the other way round
ablation   the same, without each kind of evidence
verdicts   calibration on half of the entities, after verdicts on the other half
random     facts hidden at random, with completeness given
untold     facts hidden at random, with completeness estimated
"""

import argparse
import hashlib
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl
from measure import add_data_option, dataset

import kgneg
from kgneg.graph.facts import Triples
from kgneg.inference.confidence import features, learned, meaning, parallel_links
from kgneg.inference.confidence.fitting import fit
from kgneg.inference.confidence.model import Coverage
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.reviewed import ReviewedGapModel
from kgneg.inference.evaluation import auc, calibration
from kgneg.pipeline.run import read_facts

Triple = tuple[str, ...]
DEFAULT, STRICT = 0.8, 0.9
BY_FREQUENCY = {"rank": "frequency", "drop_trivial": False, "min_support": 1}
SPLITS = ("train", "valid", "test")


def read(*paths: Path) -> set[Triple]:
    return {tuple(line.split("\t")) for path in paths for line in path.read_text().splitlines()}


def written(triples: set[Triple], path: Path) -> Path:
    path.write_text("".join("\t".join(triple) + "\n" for triple in sorted(triples)))
    return path


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---{'|--:' * (len(columns) - 1)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def half(entity: str) -> int:
    return hashlib.sha256(entity.encode()).digest()[0] % 2


class Checked(NamedTuple):
    rows: pl.DataFrame
    """The negations that can be checked, and whether each is `refuted`."""
    frequency: float
    per_entity: float
    """These two are over all the negations."""

    @property
    def refuted(self) -> str:
        return f"{self.rows['refuted'].mean():.1%}"

    @property
    def auc(self) -> float:
        return auc(-self.rows["confidence"].to_numpy(), self.rows["refuted"].to_numpy())


class Comparison:
    """A source's negations, checked against a second knowledge base.

    A negation can be checked if the second has some value in its cell, and gives its statement to
    three entities or more. The second has gaps too, so the share refuted is a lower bound.
    """

    def __init__(self, source: set[Triple], truth: set[Triple], labels: list[Path], folder: Path):
        self.source, self.folder = written(source, folder / "source.txt"), folder
        self.shared = {fact[0] for fact in source} & {fact[0] for fact in truth}
        self.truth, self.labels = truth, labels
        self.cells, self.uses = {f[:2] for f in truth}, Counter(f[1:] for f in truth)

    def infer(self, part: int | None, threshold: float, **options: Any) -> Checked:
        entities = sorted(e for e in self.shared if part in (None, half(e)))
        options |= {"format": "triples", "labels": self.labels, "entities": entities}
        found = kgneg.infer(self.source, min_confidence=threshold, **options).to_polars()
        facts = found["entity", "property", "value"].rows()
        checked = found.with_columns(
            refuted=pl.Series([fact in self.truth for fact in facts])
        ).filter(pl.Series([fact[:2] in self.cells and self.uses[fact[1:]] >= 3 for fact in facts]))
        return Checked(checked, found["frequency"].mean(), len(found) / len(entities))

    def report(self, name: str, part: int, *, with_reference: bool) -> None:
        options = {}
        if with_reference:
            other = {f for f in self.truth if f[0] in self.shared and half(f[0]) != part}
            options["reference"] = written(other, self.folder / "reference.txt")
        original, default, strict = (
            self.infer(part, each, **options, **BY_FREQUENCY) for each in (0, DEFAULT, STRICT)
        )
        salient = self.infer(part, DEFAULT, **options)
        row(
            name, f"{len(original.rows):,}", f"{original.auc:.3f}", original.refuted,
            f"{1 - original.rows['confidence'].mean():.1%}",
            f"{default.refuted} ({default.frequency / original.frequency:.0%})",
            f"{strict.refuted} ({strict.per_entity:.1f})",
            f"{salient.refuted} ({salient.frequency / original.frequency:.0%})",
        )  # fmt: skip


def comparisons(data: Path | None) -> Iterator[tuple[str, Comparison]]:
    codex, second = dataset("codex-m", data), data and dataset("codex-m-freebase.tsv", data)
    if codex and second:
        wikidata, freebase = read(*(codex / f"{s}.txt" for s in SPLITS)), read(second)
        labels = sorted(codex.glob("*_labels.tsv"))
        for name, pair in (("CoDEx-M", (wikidata, freebase)), ("Freebase", (freebase, wikidata))):
            with tempfile.TemporaryDirectory() as folder:
                yield name, Comparison(*pair, labels, Path(folder))


def real(data: Path | None) -> None:
    table(
        "Source", "Checked", "AUC", "Refuted at 0", "Claimed", f"At {DEFAULT} (frequency kept)",
        f"At {STRICT} (per entity)", "By default (frequency kept)",
    )  # fmt: skip
    for name, comparison in comparisons(data):
        for with_reference in (False, True):
            for part in (0, 1):
                label = f"{name}, half {'AB'[part]}" + ", with a reference" * with_reference
                comparison.report(label, part, with_reference=with_reference)


def ablation(data: Path | None) -> None:
    def nothing_related(_: object, asked: Any) -> Any:
        return meaning.Relatives(*np.zeros((4, len(asked))))

    without = {
        "Nothing": nullcontext(),
        "Related values": patch.object(meaning.Meaning, "relatives", nothing_related),
        "Co-occurrence": patch.object(features, "are_correlated", lambda *_: False),
        "Implied values": patch.dict(learned.OMISSION.weights, implied=0),
        "Siblings": patch.dict(learned.OMISSION.weights, siblings=0),
        "Each property's own completeness": patch(
            "kgneg.inference.confidence.completeness._FILL_RATE_WEIGHT", 0
        ),
        "Parallel links": patch.object(
            parallel_links.ParallelLinks, "strongest", lambda _, asked: np.zeros(len(asked))
        ),
    }
    results: dict[str, list[str]] = {name: [] for name in without}
    for _, comparison in comparisons(data):
        for name, change in without.items():
            with change:
                results[name].append(f"{comparison.infer(None, 0, **BY_FREQUENCY).auc:.3f}")
    table("Without", "CoDEx-M", "Freebase", "CoDEx-S, hidden at random")
    for name, change in without.items():
        with change:
            _, _, source, options = next(hidden_at_random(data))
            row(name, *results[name], f"{kgneg.evaluate(source, **options).auc:.3f}")


def verdicts(data: Path | None) -> None:
    table("Source", "Verdicts", "Calibration error", "Brier score", "AUC")
    for name, comparison in comparisons(data):
        facts, _ = read_facts(comparison.source, {"format": "triples", "labels": comparison.labels})
        base = fit(facts, Profiles(facts), Coverage(), None)
        halves = []
        for part in (0, 1):
            rows = comparison.infer(part, 0, **BY_FREQUENCY).rows
            ends = {"entity": facts.nodes, "property": facts.properties, "value": facts.nodes}
            asked = Triples(*(terms.each(end, rows[end]) for end, terms in ends.items()))
            halves.append((asked, rows["refuted"].to_numpy()))
        (judged, is_wrong), (asked, refuted) = halves
        for count in (0, 50, 200, 800):
            measures = []
            for seed in range(10):
                at = np.random.default_rng(seed).choice(len(judged), count, replace=False)
                given = Coverage(
                    confirmed=judged[at[~is_wrong[at]]], refuted=judged[at[is_wrong[at]]]
                )
                gaps = ReviewedGapModel(base, given).gaps(*vars(asked).values()).statement
                bins = calibration(1 - gaps, ~refuted)
                error = sum(b.negations * abs(b.confidence - b.correct) for b in bins) / len(gaps)
                measures.append((error, np.mean((gaps - refuted) ** 2), auc(gaps, refuted)))
            row(name, count, *(f"{each:.3f}" for each in np.mean(measures, axis=0)))


def hidden_at_random(data: Path | None) -> Iterator[tuple[str, int, object, dict[str, Any]]]:
    for size in "SM":
        if folder := dataset(f"codex-{size.lower()}", data):
            train, *held_out = (folder / f"{split}.txt" for split in SPLITS)
            labels = sorted(folder.glob("*_labels.tsv"))
            options = {"format": "triples", "peer_by": "P106", "labels": labels}
            held = {"held_out": held_out, "completeness": 0.9}
            yield f"CoDEx-{size}, valid and test held out", 1, train, options | held
            yield f"CoDEx-{size}, cells hidden", 1, [train, *held_out], options | {"hide": "cells"}
    others: dict[str, tuple[str, dict[str, Any]]] = {
        "UMLS": ("umls", {"format": "triples"}),
        "Nobel laureates": (
            "nobel_winners.csv",
            {"entity_column": "full_name", "peer_by": "category"},
        ),
        "Turing winners": ("turing", {"peer_by": "gender"}),
    }
    for name, (file, options) in others.items():
        if path := dataset(file, data):
            source = sorted(path.glob("*.txt")) if path.is_dir() else path
            yield f"{name}, facts hidden", 10, source, options


def at_random(data: Path | None) -> None:
    table(
        "Data", "Original", "Partial completeness", "kgneg", "Times fewer", "Frequency kept",
        "AUC", "Calibration error",
    )  # fmt: skip
    for name, seeds, source, options in hidden_at_random(data):
        runs = [
            kgneg.evaluate(source, seed=seed, min_confidence=STRICT, **options)
            for seed in range(seeds)
        ]
        rates = [mean(run.methods[at].false_rate for run in runs) for at in range(3)]
        kept = mean(run.methods[2].mean_frequency / run.methods[0].mean_frequency for run in runs)
        row(
            name, *(f"{rate:.2%}" for rate in rates),
            f"{rates[0] / rates[2]:.1f}" if rates[2] else "all", f"{kept:.0%}",
            f"{mean(run.auc for run in runs if run.auc is not None):.3f}",
            f"{mean(run.calibration_error for run in runs):.3f}",
        )  # fmt: skip


def untold(data: Path | None) -> None:
    table("Hidden", "Completeness", "Contradicted", "Claimed", "Calibration error", "AUC")
    if not (codex := dataset("codex-s", data)):
        return
    facts = read(*(codex / f"{split}.txt" for split in SPLITS))
    options = {"format": "triples", "peer_by": "P106", "labels": sorted(codex.glob("*_labels.tsv"))}
    for share in (0.05, 0.3):
        hidden = set(random.Random(0).sample(sorted(facts), int(share * len(facts))))
        for told, completeness in (("told", 1 - share), ("told 0.9", 0.9), ("estimated", None)):
            with tempfile.TemporaryDirectory() as folder:
                source = written(facts - hidden, Path(folder, "source.txt"))
                held_out = written(hidden, Path(folder, "hidden.txt"))
                run = kgneg.evaluate(
                    source, held_out=held_out, completeness=completeness, **options
                )
            sure = sum(each.confidence * each.negations for each in run.calibration)
            row(
                f"{share:.0%}", told, f"{run.methods[0].false_rate:.1%}",
                f"{1 - sure / run.methods[0].negations:.1%}", f"{run.calibration_error:.3f}",
                f"{run.auc:.3f}",
            )  # fmt: skip


def main() -> None:
    parts = {
        "real": real,
        "ablation": ablation,
        "verdicts": verdicts,
        "random": at_random,
        "untold": untold,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=parts)
    add_data_option(parser)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
