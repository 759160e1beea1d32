"""`evaluate`: how often negations turn out false, beside the simpler methods."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.arguments import settings_of
from kgneg.errors import UsageError
from kgneg.inference import evaluation
from kgneg.options import DEFAULT_K, PUBLISHING_CONFIDENCE, File, InferOptions, Kind, listed
from kgneg.outputs import plot, targets
from kgneg.pipeline import matching, run
from kgneg.sources.reading import Source
from kgneg.text.layout import aligned


@dataclass(frozen=True)
class Evaluation(evaluation.Metrics):
    min_confidence: float
    notes: list[str] = field(repr=False)
    inputs: list[Path] = field(repr=False)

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
        return {
            name: value for name, value in asdict(self).items() if name not in ("notes", "inputs")
        }

    def plot(self, file: File) -> None:
        """Draws the false rates and the calibration as PNG, SVG or PDF. Needs the plot extra."""
        methods, bins = pl.DataFrame(self.methods), pl.DataFrame(self.calibration)
        form = targets.format_of(Path(file), plot.FORMATS)
        targets.write([(file, partial(plot.write, methods, bins, form))], self.inputs)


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
    cells. A `reference` alone is measured against, and not learned from: the false rates are then
    among the negations that it can check. With `peer_by`, the entities measured are those that
    have a value to peer by.
    """
    checks.count("-k", k)
    checks.probability("--min-confidence", min_confidence)
    checks.probability("--fraction", fraction, ends=False)
    checks.choice("unit to hide", hide, ("facts", "cells"))
    reference: list[Any] = listed(options.pop("reference", None))
    held: list[Any] = listed(held_out)
    if not held and not reference:
        if options.get("link_model") is not None:
            raise UsageError(
                "A link model has seen the facts that would be hidden. Add --held-out FILE."
            )
        options["completeness"] = options.get("completeness") or 1 - fraction
    if held and reference:  # the reference teaches, and the held-out facts judge
        options["reference"], reference = reference, []
    prepared = run.prepare(source, settings_of(options, kind, entities, select))
    engine, inputs, checkable = prepared.engine, prepared.inputs, None
    grouped = engine.memberships.rows.entity if engine.memberships else engine.facts.entities
    if held or reference:
        matched = matching.read_matched(
            held or reference, prepared.settings.sources, prepared.reading, engine.facts
        )
        hidden, inputs = (
            matched.stated[matched.stated.value >= 0],
            [*inputs, *matched.reading.inputs],
        )
        if reference:
            checkable, grouped = (
                evaluation.checkable_by(matched.stated, engine),
                np.intersect1d(grouped, hidden.entity),
            )
            hidden = hidden[~hidden.among(engine.facts.stated)]
    else:
        engine, hidden = evaluation.hide(engine, hide, fraction, abs(seed))
        grouped = engine.memberships.rows.entity if engine.memberships else engine.facts.entities

    measured = np.intersect1d(prepared.entities, grouped)
    if not (len(hidden) or reference) or not len(measured):
        raise UsageError("Too few facts are hidden or left. Change --fraction, or give more facts.")
    measures = evaluation.measure(engine, hidden, measured, k, min_confidence, checkable)
    return Evaluation(
        **vars(measures), min_confidence=min_confidence, notes=prepared.notes, inputs=inputs
    )
