"""False negations and calibration on public data, with the same settings for all."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import kgneg


def cases(data: Path) -> Iterator[tuple[str, int, object, dict[str, Any]]]:
    for size in "SM":
        train, *held_out = (
            data / f"codex-{size.lower()}" / f"{s}.txt" for s in ("train", "valid", "test")
        )
        options = {"format": "triples", "peer_by": "P106"}
        yield f"CoDEx-{size}, valid and test held out", 1, train, {"held_out": held_out, **options}
        yield f"CoDEx-{size}, cells hidden", 1, [train, *held_out], {"hide": "cells", **options}
    others: dict[str, tuple[str, dict[str, Any]]] = {
        "UMLS": ("umls/*.txt", {"format": "triples"}),
        "Nobel laureates": (
            "tables/nobel_winners.csv",
            {"entity_column": "full_name", "peer_by": "category"},
        ),
        "Turing winners": ("negations/turing_award_winners.tsv", {"peer_by": "gender"}),
        "US presidents": ("negations/usa_presidents.tsv", {"peer_by": -1}),
    }
    for name, (path, options) in others.items():
        for hide in ("facts", "cells"):
            yield f"{name}, {hide} hidden", 10, sorted(data.glob(path)), {"hide": hide, **options}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    print("| Data | Original | Partial completeness | kgneg | Times fewer ", end="")
    print("| Frequency kept | Per entity | AUC | ECE |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name, seeds, source, options in cases(parser.parse_args().data):
        runs = [kgneg.evaluate(source, seed=seed, **options) for seed in range(seeds)]
        rates = [mean(run.methods[at].false_rate for run in runs) for at in range(3)]
        kept = mean(run.methods[2].mean_frequency / run.methods[0].mean_frequency for run in runs)
        cells = [
            *(f"{rate:.2%}" for rate in rates),
            f"{rates[0] / rates[2]:.1f}" if rates[2] else "all",
            f"{kept:.0%}",
            f"{mean(run.methods[2].per_entity for run in runs):.2f}",
            f"{mean(run.auc for run in runs if run.auc is not None):.3f}",
            f"{mean(run.calibration_error for run in runs):.3f}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
