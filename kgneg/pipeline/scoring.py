"""The confidence in negating triples that a user gives by name."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgneg.errors import some
from kgneg.graph import arrays, atomic
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.scorer import confidence
from kgneg.inference.contradiction import may_be_true
from kgneg.inference.engine import Engine
from kgneg.inference.statements import NONE


def score(asked: pl.DataFrame, engine: Engine) -> tuple[pl.DataFrame, list[str]]:
    """Adds a confidence to each `entity`, `property` and `value`. With it come notes."""
    facts, texts = engine.facts, asked["value"]
    entity = facts.nodes.each("entity", asked["entity"], facts.entities, None)
    property_ = facts.properties.each("property", asked["property"])
    found = Triples(entity, property_, _closest_values(texts, property_, facts))
    is_true = may_be_true(facts, entity, property_, texts)
    is_true |= atomic.have_paraphrases(facts, entity, property_, texts)

    gap, absent = np.ones(len(found)), found[~is_true]
    gap[~is_true] = engine.model.gaps(absent.entity, absent.property, absent.value).statement
    scores = asked.with_columns(confidence=confidence(gap))
    if facts.have_labels:
        labels = facts.nodes.table["label"].clone().extend_constant(None, 2)
        scores = scores.with_columns(
            entity_label=labels.gather(found.entity),
            property_label=facts.properties.table["label"].gather(found.property),
            value_label=labels.gather(found.value),
        )
    unseen = (
        texts.filter((found.value == len(facts.nodes)) & ~is_true)
        .unique(maintain_order=True)
        .to_list()
    )
    note = f"The source never mentions {some(unseen)}. Check the spelling."
    return scores, [note] if unseen else []


def _closest_values(texts: pl.Series, properties: Ints, facts: Facts) -> Ints:
    """The best match, by preference one that the property takes. A new value follows all nodes."""
    row, value = facts.nodes.could_mean(texts)
    values = np.where(texts.is_null(), NONE, len(facts.nodes))
    uses = replace(facts.stated, entity=0 * facts.stated.entity)
    best = arrays.order(row, 1 - Triples(0 * row, properties[row], value).among(uses))
    best = best[arrays.firsts(row[best])]
    values[row[best]] = value[best]
    return values
