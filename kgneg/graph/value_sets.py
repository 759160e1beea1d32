"""What follows along hierarchies and transitive properties, without writing it all out.

If Ann is a physicist, one triple says that her types include the set "above physicist". That set
includes scientist, and the set "above scientist". So there are about as many triples as there are
facts and links, however deep the hierarchy is. `hierarchy.py` tells what is in each set.
"""

from collections.abc import Collection, Iterable

import polars as pl

from kgneg.graph.memory import TRIPLE
from kgneg.graph.ontology import MEMBERS, Ontology, reachable, terms
from kgneg.graph.reasoner import Triple
from kgneg.graph.rules import INCLUDES, UNDER

_ENTITY, _PROPERTY, _VALUE = map(pl.col, TRIPLE)
_NAMES = [*terms("rdf:value rdfs:label foaf:name schema:name"), "<https://schema.org/name>"]
"""Whoever has a blank node as a value also has its value for these."""


def as_frame(triples: Iterable[Triple], like: pl.DataFrame) -> pl.DataFrame:
    text = pl.DataFrame(list(triples), dict.fromkeys(TRIPLE, pl.String), orient="row")
    return text.cast(like["value"].dtype)


def with_sets(known: pl.DataFrame, ontology: Ontology, wanted: Collection[str]) -> pl.DataFrame:
    """The triples of the `wanted` properties whose values are sets, and what each set includes."""
    subclasses = ((c, UNDER, d) for c, wider in ontology.superclasses.items() for d in wider)
    links = known.filter(_PROPERTY.is_in(list(ontology.widening)))
    links = pl.concat([links, as_frame(subclasses, known)])
    names = known.filter(_PROPERTY.is_in(_NAMES), _ENTITY.cat.starts_with("_:"))
    wider = pl.concat([links, names])
    onward: dict[str, list[str]] = {}

    parts = [known.clear()]
    for target in wanted:
        sources = ontology.properties.sources([target])
        for source, is_reversed in sources:
            if source in ontology.transitive and source not in ontology.joined_transitive:
                steps = _as(target, known.filter(property=source), is_reversed)
                parts.append(_paths(len(parts), steps, steps, steps))
            if rule := ontology.repeating.get(source):
                names_in_order = [name for _, name, _ in rule.body][:: -1 if is_reversed else 1]
                first, last = (
                    _as(target, known.filter(property=name), is_reversed) for name in names_in_order
                )
                steps = last if names_in_order[0] == source else first
                parts.append(_paths(len(parts), first, steps, last))
        # Born in Oxford is born in England, so England too is that person's birthplace.
        inverses = [source for source, is_reversed in sources if is_reversed]
        if inverses and target not in ontology.widening and not wider.is_empty():
            onward = onward or dict(wider.group_by("entity").agg("value").rows())
            last = _as(target, known.filter(_PROPERTY.is_in(inverses)), True)
            above = list(reachable(onward, last["entity"].unique()))
            steps = _as(target, wider.filter(_ENTITY.is_in(above)), True)
            parts.append(_paths(len(parts), steps, steps, last))
    triples = pl.concat([known.filter(_PROPERTY.is_in(list(wanted))), *parts])
    under = _as(UNDER, links.filter(~_PROPERTY.is_in(MEMBERS)), False)
    return pl.concat([*parts, _paths(0, triples, wider, wider), under]).unique()


def _as(name: str, triples: pl.DataFrame, is_reversed: bool) -> pl.DataFrame:
    """The triples under another property, with their ends swapped if reversed."""
    entity, value = (_VALUE, _ENTITY) if is_reversed else (_ENTITY, _VALUE)
    return triples.select(entity=entity, property=pl.lit(name, triples["value"].dtype), value=value)


def _paths(tag: int, first: pl.DataFrame, steps: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """The `first` triples, each with the set that any number of `steps` and one `last` lead to."""
    is_reached = _ENTITY.is_in(pl.concat([first["value"], steps["value"]]).unique().implode())
    steps, last = steps.filter(is_reached), last.filter(is_reached)
    leads_on = _VALUE.is_in(pl.concat([steps["entity"], last["entity"]]).implode())

    def set_of(end: pl.Expr) -> pl.Expr:
        return pl.format(f"_:set{tag}-{{}}", end.to_physical()).cast(first["value"].dtype)

    inside = _as(INCLUDES, steps, False).with_columns(entity=set_of(_ENTITY))
    onward = pl.concat([first, inside]).filter(leads_on).with_columns(value=set_of(_VALUE))
    return pl.concat([onward, _as(INCLUDES, last, False).with_columns(entity=set_of(_ENTITY))])
