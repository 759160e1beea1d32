"""Loads each part into Oxigraph, and asks it the queries that a single machine asks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kgneg.api import study
from kgneg.api.plan import PeerProperty, Plan
from kgneg.cluster import graphs, tables
from kgneg.cluster.job import Dealt, Job, refusal
from kgneg.cluster.scratch import Scratch, bucket
from kgneg.graph import arrays
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.implication import Implications
from kgneg.graph.memory import TRIPLE
from kgneg.graph.queries import Query
from kgneg.graph.terms import Terms, peer_parts
from kgneg.graph.wikibase import UNKNOWN
from kgneg.options import listed
from kgneg.sources.parsed import ParsedSource

STATED, IMPLIED, ASSERTED, MEMBER = range(4)
"""The `role` of a row."""
_SOME_BLANK = "_:blank"


@dataclass(frozen=True)
class Outline:
    """What the options mean for these sources."""

    peer_properties: list[PeerProperty]
    properties: list[str]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Queried:
    facts: int
    entities: int
    has_labels: bool
    notes: list[str]


def outline(job: Job) -> Outline:
    plan = _plan(job, job.scratch.kept("whole", "outline"))
    headers = [header for header, _, _ in plan.loaded.columns]
    for column in map(str, listed(job.options.get("peer_by"))):
        if peer_parts(column)[1] and column not in headers:
            raise refusal("--peer-by PROPERTY=VALUE")
    properties = plan.loaded.store.select(Query.named("properties"), ("property",))["property"]
    settings = dict(job.options) | study.settings_of(plan)
    return Outline(plan.peer_properties, properties.cast(pl.String).to_list(), settings)


def query(job: Job, dealt: Dealt, outline: Outline, part: int) -> Queried:
    notes: list[str] = []
    reader = tables if dealt.kind == "table" else graphs
    plan = _plan(job, reader.part(job, dealt, part, notes))
    plan.peer_properties, store = outline.peer_properties, plan.loaded.store
    stated = store.select(plan.candidates, TRIPLE)
    outside, wanted = job.scratch.get("whole", "outside"), job.scratch.get("whole", "wanted")
    implied = Implications(store, stated, outline.properties, outside).holders(wanted)
    every = pl.Series(outline.properties, dtype=stated["property"].dtype)
    facts = Facts.of(plan.glossary, stated, implied, further=[every])
    facts, count = study.without_background(facts, plan.loaded.background)

    groups = stated.clear().rename({"value": "group"})
    if plan.peers:
        groups = store.select(plan.peers, study.MEMBERSHIP)
    spelled, terms = plan.glossary.spelled_out(groups["property", "group"])
    entity = facts.nodes.numbers(groups["entity"])
    members = spelled.select(entity=entity, property="property", value="group")
    members = members.filter(np.append(facts.is_entity, False)[entity])
    _save(job.scratch, part, facts, members, terms)
    job.scratch.put("labels", part, plan.glossary.labels)
    return Queried(count, len(facts.entities), bool(facts.nodes.table["label"].count()), notes)


def _plan(job: Job, parts: list[ParsedSource]) -> Plan:
    options = job.options.copy()
    options.pop("where", None)  # the parts have been read with these
    options.pop("wikibase", None)
    return Plan(parts, options)


def _save(scratch: Scratch, part: int, facts: Facts, members: pl.DataFrame, groups: Terms) -> None:
    """The part's `subjects`, their rows in `terms`, and the values and properties `used`."""
    nodes, is_named = facts.nodes.table.drop("code"), facts.nodes.is_named
    is_subject = np.bincount(facts.stated.entity, minlength=len(nodes)) > 0
    subjects = nodes.with_columns(entity=pl.int_range(pl.len()), is_entity=facts.is_entity)
    scratch.put("subjects", part, subjects.filter(is_subject & is_named).with_columns(part=part))

    roles = [_in_terms(facts, each) for each in (facts.stated, facts.implied, facts.asserted)]
    rows = pl.concat(each.with_columns(role=role) for role, each in enumerate([*roles, members]))
    entity = rows["entity"].to_numpy()
    scratch.put("terms", part, rows.filter((is_subject & is_named)[entity]))
    of_others = rows.filter(~is_subject[entity], role=IMPLIED)
    of_others = of_others.with_columns(entity=nodes["term"].gather(of_others["entity"]))
    scratch.send("implied", part, of_others.with_columns(to=bucket(pl.col("entity"))))

    names = pl.concat([nodes["term", "name"], groups.table["term", "name"]]).unique("term")
    used = rows.group_by("role", "property", "value").len("uses")
    scratch.put("used", part, used.join(names, left_on="value", right_on="term", how="left"))
    said = arrays.distinct(np.append(facts.stated.property, facts.asserted.property))
    scratch.put("properties", part, facts.properties.table[said]["term", "name"])


def _in_terms(facts: Facts, triples: Triples) -> pl.DataFrame:
    """No negation can tell one blank node from another, so few need to be numbered."""
    term = pl.col("term")
    value = (
        pl.when(pl.Series(facts.nodes.is_named)).then(term)
        .when(term.str.starts_with(UNKNOWN)).then(pl.lit(UNKNOWN))
        .otherwise(pl.lit(_SOME_BLANK))
    )  # fmt: skip
    values = facts.nodes.table.select(value).to_series().append(pl.Series([_SOME_BLANK]))
    properties = facts.properties.table["term"].gather(triples.property)
    return pl.DataFrame(
        {"entity": triples.entity, "property": properties, "value": values.gather(triples.value)}
    )
