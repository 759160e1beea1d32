"""What every part of a graph must know of the rest, so that nothing implied is negated."""

import polars as pl

from kgneg.cluster.job import Dealt, Job, refusal
from kgneg.graph import atomic, implication, rules
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import term
from kgneg.sources.loading import load
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import excerpt, statements
from kgneg.sources.wikibase.validity import repaired

_ENTITY, _PROPERTY, _VALUE = map(pl.col, TRIPLE)
_KINDS = [rules.SYMMETRIC, statements.ANNOTATION, term("owl:InverseFunctionalProperty")]
_IS_SCHEMA = _PROPERTY.is_in([rules.SUBPROPERTY, rules.INVERSE, rules.EQUIVALENT]) | (
    (_PROPERTY == rules.TYPE) & _VALUE.is_in(_KINDS)
)


def gather(job: Job, dealt: Dealt) -> None:
    """Writes the `schema`, the `outside` links and the statements `wanted` for `Implications`."""
    scratch, names = job.scratch, ["rows", "background"][: 1 + (dealt.kind == "excerpt")]
    every = pl.concat(scratch.scan(name).select(TRIPLE) for name in names)
    properties = every.select(_PROPERTY.unique()).collect(engine="streaming").to_series().to_list()
    if not set(properties).isdisjoint(atomic.TERMS.values()):
        raise refusal("commonsense graphs")

    schema = _valid(every.filter(_IS_SCHEMA))
    is_link = _PROPERTY.is_in(implication.linking(rules.PropertyRules(schema), properties))
    links = _valid(every.filter(is_link))
    store = load([ParsedSource(dealt.origins[0], "rdf", {"rows": schema})], job.minter).store
    stated = links.cast(store.term_type)
    following = implication.Implications(store, stated).holders(stated.clear()).cast(pl.String)
    outside = pl.concat([links, following.filter(is_link)]).unique()
    ends = pl.concat([outside["entity"], outside["value"]]).unique().to_frame("value").lazy()
    wanted = every.select("property", "value").join(ends, on="value", how="semi").unique()
    scratch.put("whole", "schema", schema)
    scratch.put("whole", "outside", outside)
    scratch.put("whole", "wanted", wanted.collect(engine="streaming"))

    # A triple for each property, and the properties' names, are enough to look up --peer-by.
    anything = job.minter.iri("entity", "any")
    used = pl.LazyFrame({"property": properties}, {"property": pl.String})
    called = every.filter(_PROPERTY.is_in(excerpt.NAMING), _ENTITY.is_in(properties))
    rows = _valid(
        pl.concat([used.select(statements.triples(anything, _PROPERTY, anything)), called])
    )
    rows = statements.only_candidates(rows, schema)
    scratch.keep("whole", "outline", [ParsedSource(dealt.origins[0], "rdf", {"rows": rows})])


def _valid(triples: pl.LazyFrame) -> pl.DataFrame:
    return repaired(triples.unique().select(pl.all() + "").collect(engine="streaming"), "", [])
