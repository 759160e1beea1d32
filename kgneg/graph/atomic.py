"""The commonsense graph's terms, and what its free-text tails imply."""

import numpy as np
import polars as pl

from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import Facts
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import term
from kgneg.graph.terms import Glossary
from kgneg.options import RELATIONS
from kgneg.text import japanese

TERMS = {relation: term(f"atomic:{relation}") for relation in RELATIONS}
GENERATED = {relation: term(f"atomic:generated{relation[1:]}") for relation in RELATIONS}
LAYOUT = term("atomic:layout")
_SHARE_A_TAIL = 0.03
"""Ten times the sampling gave the graph's second version five times the tails. So the first, with
about seven in a list, holds a fifth of them at most."""


def completeness(facts: Facts) -> float | None:
    """The share of true tails that a commonsense graph holds. None for any other source."""
    is_tail = (
        facts.properties.table["term"].is_in(list(TERMS.values())).to_numpy()[facts.stated.property]
    )
    if 2 * is_tail.sum() <= len(is_tail):
        return None
    lists = len(facts.cells_of(facts.stated[is_tail]).items)
    return round(float(np.clip(_SHARE_A_TAIL * is_tail.sum() / lists, 0.2, 0.5)), 2)


def have_paraphrases(facts: Facts, entities: Ints, properties: Ints, texts: pl.Series) -> Bools:
    """Whether each event has a tail that says the same as a text, which the graph may lack."""
    is_tail = facts.properties.table["term"].is_in(list(TERMS.values())).to_numpy()
    found = np.zeros(len(entities), bool)
    if not is_tail.any():
        return found
    count, stated, shown = len(facts.properties), facts.stated, facts.nodes.shown.to_list()
    cells = Sets.of(
        stated.entity * count + stated.property,
        stated.value,
        len(facts.nodes) * count,
        len(facts.nodes),
    )
    for at in np.flatnonzero(is_tail[properties] & texts.is_not_null().to_numpy()).tolist():
        own = cells[entities[at] * count + properties[at]]
        found[at] = any(japanese.are_paraphrases(texts[at], shown[tail]) for tail in own)
    return found


def paraphrased(glossary: Glossary, stated: pl.DataFrame) -> pl.DataFrame:
    """Each event with every tail of the graph that paraphrases one of its own, by relation."""
    facts = stated.filter(pl.col("property").is_in(list(TERMS.values())))
    if facts.is_empty():
        return facts
    labels = glossary.labels
    gists = list(map(japanese.gist, labels["label"]))
    number = {gist: at for at, gist in enumerate(dict.fromkeys(gists))}
    near = [
        (at, number[part])
        for gist, at in number.items()
        for part in japanese.narrower(gist)
        if part in number
    ]
    pairs = pl.DataFrame(near, dict.fromkeys(("gist", "near"), pl.Int64), orient="row")
    pairs = pl.concat([pairs, pairs.select(gist="near", near="gist")]).unique()

    numbers = pl.Series([number[gist] for gist in gists], dtype=pl.Int64)
    facts = facts.join(
        labels.select(value=pl.col("term").cast(facts["value"].dtype), gist=numbers), on="value"
    )
    offered = facts.select("property", "value", near="gist").unique()
    reached = facts.drop("value").unique().join(pairs, on="gist").drop("gist").unique()
    return (
        reached.join(offered, on=["property", "near"])
        .select(TRIPLE)
        .join(stated, on=TRIPLE, how="anti")
    )
