"""`evaluate`: how often negations turn out false, beside the simpler methods."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.plan import Plan
from kgneg.api.study import Study
from kgneg.errors import UsageError
from kgneg.graph.arrays import Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference import evaluation
from kgneg.options import DEFAULT_K, PUBLISHING_CONFIDENCE, File, InferOptions, Kind, listed
from kgneg.outputs import plot, targets
from kgneg.sources.reading import Source
from kgneg.text.layout import aligned


@dataclass(frozen=True)
class Evaluation(evaluation.Measures):
    min_confidence: float
    notes: list[str] = field(repr=False)

    def __str__(self) -> str:
        lines = [["method", "false", "mean frequency", "per entity"]]
        for each in self.methods:
            bar = f", confidence ≥ {self.min_confidence:g}" if each.method == "kgneg" else ""
            name = each.method + bar
            lines.append(
                [
                    name,
                    f"{each.false_rate:.2%}",
                    f"{each.mean_frequency:.3f}",
                    f"{each.per_entity:.2f}",
                ]
            )
        auc = "undefined" if self.auc is None else f"{self.auc:.3f}"
        return (
            f"{self.hidden_facts:,} hidden facts, {self.entities:,} entities\n\n"
            f"{aligned(lines, left=[0])}\n\n"
            f"Over the original's negations: AUC {auc}, "
            f"calibration error {self.calibration_error:.3f}"
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "notes"}

    def plot(self, file: File) -> None:
        """Draws the false rates and the calibration as PNG, SVG or PDF. Needs the plot extra."""
        methods, bins = pl.DataFrame(self.methods), pl.DataFrame(self.calibration)
        form = targets.format_of(Path(file), plot.FORMATS)
        targets.write([(file, partial(plot.write, methods, bins, form))], inputs=())


def evaluate(
    source: "Source | Sequence[Source]",
    *,
    held_out: "Source | Sequence[Source] | None" = None,
    hide: Literal["facts", "cells"] = "facts",
    fraction: float = 0.1,
    seed: int = 0,
    k: int = DEFAULT_K,
    min_confidence: float = PUBLISHING_CONFIDENCE,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    **options: Unpack[InferOptions],
) -> Evaluation:
    """Counts the negations that facts unknown to the inference contradict.

    Those are the facts in `held_out`, or else a random `fraction` of the source's facts or whole
    cells. With `peer_by`, the entities measured are those that have a value to peer by.
    """
    checks.count("-k", k)
    checks.probability("--min-confidence", min_confidence)
    checks.probability("--fraction", fraction, ends=False)
    checks.choice("unit to hide", hide, ("facts", "cells"))
    held: list[Any] = listed(held_out)
    if not held and options.get("link_model") is not None:
        raise UsageError(
            "A link model has seen the facts that would be hidden. Add --held-out FILE."
        )
    if not held:
        options["completeness"] = options.get("completeness") or 1 - fraction
    study = Study.of(source, options, kind, entities, select)
    if held:
        engine, hidden = study.engine, _held_out(held, study)
    else:
        engine, hidden = evaluation.hide(study.engine, hide, fraction, abs(seed))

    grouped = engine.memberships.rows.entity if engine.memberships else engine.facts.entities
    measured = np.intersect1d(study.chosen, grouped)
    if not len(hidden) or not len(measured):
        raise UsageError("Too few facts are hidden or left. Change --fraction, or give more facts.")
    measures = evaluation.measure(engine, hidden, measured, k, min_confidence)
    return Evaluation(**vars(measures), min_confidence=min_confidence, notes=study.notes)


def _held_out(sources: list[Source], study: Study) -> Triples:
    """The held-out facts, in the source's numbers. The others cannot contradict a negation."""
    plan = Plan(sources, study.engine.options | {"labels": (), "where": None, "link_model": None})
    answer = plan.loaded.store.select(plan.candidates, ("entity", "property", "value"))
    held, facts = Facts.of(plan.glossary, answer, answer.clear()), study.engine.facts
    nodes = Sets.of(
        *facts.nodes.could_mean(held.nodes.table["name"]), len(held.nodes), len(facts.nodes)
    )
    properties = Sets.of(
        *facts.properties.could_mean(held.properties.table["name"]),
        len(held.properties),
        len(facts.properties),
    )
    found = held.stated
    for part, same in (("entity", nodes), ("property", properties), ("value", nodes)):
        owners, numbers = same.expand(getattr(found, part))
        found = replace(found[owners], **{part: numbers})
    if not len(found):
        raise UsageError(
            "No held-out fact is about the source's entities and values. "
            "Give files that name things as the source does."
        )
    return found
