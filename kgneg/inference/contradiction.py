"""Which earlier negations today's facts contradict."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgneg.graph import literals
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.namespaces import NAMESPACES
from kgneg.graph.terms import IS_MADE_FROM_NAME, Terms
from kgneg.inference.statements import GROUNDED, NONE, UNIVERSAL, are_true
from kgneg.text import booleans
from kgneg.text.spelling import loose


def contradicted(facts: Facts, claims: pl.DataFrame, terms: pl.DataFrame) -> Bools:
    """Whether each claim is true. `terms` has the `name` of each `term` in the claims.

    A table that is loaded again may spell things in a new way. Where the facts no longer use a
    term as the claim does, every term that its name could mean counts.
    """
    pools = {
        "entity": facts.nodes,
        "property": facts.properties,
        "condition": facts.properties,
        "value": facts.nodes,
    }
    found = {name: _numbers(claims[name], pool) for name, pool in pools.items()}
    takes_value = np.where(claims["condition"].is_null(), found["property"], found["condition"])
    uses = Triples(0 * takes_value, np.maximum(takes_value, 0), found["value"])
    stated = replace(facts.stated, entity=0 * facts.stated.entity)
    found["value"] = np.where(uses.among(stated), found["value"], NONE)
    found["entity"] = np.where(np.isin(found["entity"], facts.entities), found["entity"], NONE)

    row = np.arange(claims.height)
    for name, pool in pools.items():
        is_lost = (found[name] == NONE) & claims[name].is_not_null().to_numpy()[row]
        lost = claims[name].gather(row[is_lost])
        at, meant = _meanings(lost, terms, pool)
        kept = np.concatenate([np.flatnonzero(~is_lost), np.flatnonzero(is_lost)[at]])
        row, found = row[kept], {part: numbers[kept] for part, numbers in found.items()}
        found[name][len(kept) - len(meant) :] = meant

    kind = claims["kind"].to_physical().to_numpy().astype(np.int64)[row]
    asked = Triples(found["entity"], found["property"], found["value"])
    true = row[are_true(facts, kind, found["condition"], asked)]
    return np.bincount(true, minlength=claims.height) > 0


def may_be_true(facts: Facts, entity: Ints, property_: Ints, names: pl.Series) -> Bools:
    """Whether the facts state or imply a value that each name could mean. Null is any value."""
    row, value = _could_mean(facts.nodes, names)
    for_any = np.flatnonzero(names.is_null().to_numpy())
    row, value = np.append(row, for_any), np.append(value, np.full(len(for_any), NONE))
    kind = np.where(value == NONE, UNIVERSAL, GROUNDED)
    asked = Triples(entity[row], property_[row], value)
    true = row[are_true(facts, kind, np.full(len(row), NONE), asked)]
    says_no = pl.select(booleans.answer(pl.lit(names)).eq_missing(False)).to_series().to_numpy()
    is_denied = facts.cells_of(facts.asserted).contains(entity, property_)
    return np.asarray((np.bincount(true, minlength=len(names)) > 0) | (says_no & is_denied))


def _could_mean(pool: Terms, names: pl.Series) -> tuple[Ints, Ints]:
    """Each name's index beside every term that it matches, spells another way, or equals."""
    name, key = pl.col("name"), pl.col("key")
    spelled_out = names.str.strip_chars("<>").str.replace("^schema:", NAMESPACES["schema"])
    given, own = spelled_out.to_frame("name").with_row_index(), pool.table.with_row_index()
    sides = [[each.with_columns(key=literals.value_keys(each["name"])) for each in (given, own)]]
    for spelling in (loose(name), booleans.answer(name)):
        sides.append([t.with_columns(key=spelling) for t in (given, own.filter(IS_MADE_FROM_NAME))])
    equal = pl.concat(one.join(other, on=key)["index", "index_right"] for one, other in sides)
    at, terms = np.hstack([np.array(pool.could_mean(names)), equal.cast(pl.Int64).to_numpy().T])
    return at, terms


def _numbers(written: pl.Series, pool: Terms) -> Ints:
    numbered = pool.table.select("term").with_row_index("number")
    found = written.to_frame("term").join(numbered, on="term", how="left", maintain_order="left")
    return found["number"].cast(pl.Int64).fill_null(NONE).to_numpy()


def _meanings(lost: pl.Series, terms: pl.DataFrame, pool: Terms) -> tuple[Ints, Ints]:
    """Every term of the pool that a lost one could mean, beside the lost one's place."""
    if lost.is_empty():
        return np.arange(0), np.arange(0)
    named = terms.filter(pl.col("term").is_in(lost.implode()))
    meant = Sets.of(*_could_mean(pool, named["name"]), named.height, len(pool))
    return meant.expand(_numbers(lost, replace(pool, table=named)))
