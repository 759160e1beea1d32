"""What follows from the facts, with every rule combined with every other. Cycles are safe.

1. Terms that name the same thing get one representative.
2. The axioms become rules (`ontology.py`). Those that look at one triple, such as subproperties,
   inverses, domains and ranges, are joins of frames. The reasoner applies the others.
3. If that gave new axioms, or made a term in one the same as another term, start again.
4. Hierarchies and transitive properties are never written out. Their triples get a set of values,
   such as "the superclasses of physicist", and each set lists its members and its subsets.
"""

import re
from collections.abc import Callable, Collection

import polars as pl

from kgneg.graph import literals, wikibase
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.graph.ontology import (
    AUXILIARY,
    AXIOMS,
    BUILT_IN,
    CHARACTERISTICS,
    HAS_SOME,
    THING,
    WIDER,
    Ontology,
)
from kgneg.graph.reasoner import Clusters, Reasoner, Triple
from kgneg.graph.rules import (
    EQUIVALENT,
    LAST_STEP,
    MAY_MEAN,
    REPRESENTED_BY,
    SAME_AS,
    SUBPROPERTY,
    TYPE,
)
from kgneg.graph.value_sets import as_frame, with_sets

_ENTITY, _PROPERTY, _VALUE = map(pl.col, TRIPLE)
_MEMBER = term("rdfs:member")
_ALWAYS_GIVEN = {
    *AXIOMS,
    *WIDER,
    TYPE,
    *(each for one, _, other in BUILT_IN for each in (one, other)),
}
_NTH_MEMBER = re.compile(f"<{NAMESPACES['rdf']}_[0-9]+>")


def implied_by(
    stated: pl.DataFrame,
    links: pl.DataFrame,
    triples_with: Callable[[list[str]], pl.DataFrame],
    also: Collection[str] = (),
) -> pl.DataFrame:
    """What else is true, in the compact form that `Facts.of` takes.

    `stated` and `links` are the answers to candidates.rq and implied.rq. `triples_with` fetches
    all triples of some properties. `also` are properties that matter beside the stated ones.
    """
    used: set[str] = set(stated["property"].unique())
    wanted = used | set(also)
    readings = links.filter(property=MAY_MEAN).select(value="entity", next="value")
    if links.height == readings.height and wanted == used and not _have_built_in_rules(used):
        return _unstated(_other_readings(stated, readings), stated) if readings.height else links

    known = pl.concat([stated, links.filter(_PROPERTY != MAY_MEAN)])
    known = pl.concat([known, _other_readings(known, readings)])
    clusters = Clusters([*_ALWAYS_GIVEN, *CHARACTERISTICS, THING])
    asked = {*used, *map(_usual_spelling, used), *_ALWAYS_GIVEN}
    ontology, axioms = Ontology([], wanted), None
    known = _with_representatives(known, clusters, _equal_terms(known, wanted, with_literals=False))
    while axioms != (axioms := _axioms(known, wanted, ontology, clusters)):
        ontology = Ontology(axioms, wanted)
        targets = _targets(ontology, wanted)
        sources = {name for name, _ in ontology.properties.sources(targets)}
        sources |= {name for name, _, _ in ontology.classes_of_ends}
        if lacking := sorted(name for name in sources - asked if name[0] == "<"):
            asked |= {*lacking}
            fetched = triples_with(lacking)
            known = pl.concat([known, fetched, _other_readings(fetched, readings)])
        known = pl.concat([known, as_frame(ontology.facts, known)])
        known = pl.concat([known, _consequences(known, ontology, targets)])
        equal = _equal_terms(known, wanted, with_literals=bool(ontology.rules))
        known = _with_representatives(known, clusters, equal)
        if ontology.rules:
            derived = _reasoned(known, ontology, clusters)
            known = pl.concat([known, derived, _consequences(derived, ontology, targets)])
            known = _with_representatives(known, clusters, [])

    known = pl.concat([known, _required_values(known, ontology, targets)])
    matters = _PROPERTY.is_in(list(wanted)) & ~_VALUE.cat.starts_with(AUXILIARY)
    plain = _unstated(known.slice(stated.height).filter(matters), stated)
    twins = [(each, REPRESENTED_BY, one) for each, one in clusters.representatives().items()]
    last_steps = [(name, LAST_STEP, name) for name in ontology.last_steps & wanted]
    return pl.concat(
        [plain, as_frame(twins + last_steps, known), with_sets(known, ontology, wanted)]
    )


def _have_built_in_rules(properties: Collection[str]) -> bool:
    return any(
        wikibase.is_chain(name) or _NTH_MEMBER.match(name) or re.search(literals.SCHEMA_ORG, name)
        for name in properties
    )


def _other_readings(triples: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    ambiguous = triples.filter(_VALUE.is_in(readings["value"].implode()))
    return ambiguous.join(readings, on="value").select("entity", "property", value="next")


def _unstated(triples: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    near = stated.filter(_ENTITY.is_in(triples["entity"].implode()))
    return triples.unique().join(near, on=TRIPLE, how="anti")


def _usual_spelling(name: str) -> str:
    return re.sub(f"^<{literals.SCHEMA_ORG}", f"<{NAMESPACES['schema']}", name)


def _equal_terms(
    known: pl.DataFrame, properties: Collection[str], with_literals: bool
) -> list[tuple[str, str]]:
    """The two spellings of a schema.org term, and typed literals with one value."""
    names = pl.concat([column.unique() for column in known]).unique().cast(pl.String)
    spelled = [*names.filter(names.str.contains(f"^<{literals.SCHEMA_ORG}")), *properties]
    pairs = [(name, usual) for name in spelled if (usual := _usual_spelling(name)) != name]
    if with_literals:
        typed = names.filter(names.str.contains(r'^(?:[-+.0-9]|"[-+.0-9][^"]*"\^\^)'))
        keys = literals.value_keys(typed.str.extract('^"?([^"]*)'))
        first = pl.DataFrame({"name": typed, "key": keys}).with_columns(
            key=pl.col("name").min().over("key")
        )
        pairs += first.filter(pl.col("name") != pl.col("key")).rows()
    return pairs


def _with_representatives(
    known: pl.DataFrame, clusters: Clusters, equal: list[tuple[str, str]]
) -> pl.DataFrame:
    """The same rows, with each end replaced by its representative. Adds to the clusters."""
    same = known.filter(_ENTITY != _VALUE, property=SAME_AS)["entity", "value"]
    for pair in (*equal, *same.rows()):
        clusters.merge(*pair)
    moves = as_frame(((a, REPRESENTED_BY, b) for a, b in clusters.representatives().items()), known)
    for end in ("entity", "value"):
        if known[end].is_in(moves["entity"].implode()).any():
            to = moves.select(pl.col("entity").alias(end), next="value")
            known = known.join(to, on=end, how="left", maintain_order="left")
            known = known.with_columns(pl.coalesce("next", end).alias(end)).drop("next")
    return known


def _axioms(
    known: pl.DataFrame, wanted: Collection[str], before: Ontology, clusters: Clusters
) -> set[Triple]:
    """The axioms among the known triples. `before` is the ontology of the previous round."""
    is_characteristic = (_PROPERTY == TYPE) & _VALUE.is_in(list(before.characteristics))
    axioms = set(known.filter(_PROPERTY.is_in(list(AXIOMS)) | is_characteristic).rows())
    axioms |= {(name, SUBPROPERTY, _MEMBER) for name in wanted if _NTH_MEMBER.match(name)}
    # Only the ends of triples have representatives, so properties that are the same need a rule.
    matter = {*map(clusters.find, wanted), *_ALWAYS_GIVEN, *(end for a in axioms for end in a[::2])}
    twins = clusters.representatives().items()
    return axioms | {(each, EQUIVALENT, one) for each, one in twins if one in matter}


def _targets(ontology: Ontology, wanted: Collection[str]) -> set[str]:
    """The properties whose triples are worth deriving."""
    in_rules = (name for rule in ontology.rules for _, name, _ in rule.body)
    return {*wanted, *in_rules, *ontology.widening, *ontology.transitive, *AXIOMS, SAME_AS, TYPE}


def _consequences(
    triples: pl.DataFrame, ontology: Ontology, targets: Collection[str]
) -> pl.DataFrame:
    """What follows by domains, ranges, subproperties and inverses, from one triple at a time."""
    typed = _oriented(triples, ontology.classes_of_ends).select(
        "entity", property=pl.lit(TYPE, triples["property"].dtype), value="next"
    )
    typed = typed.unique()
    rewrites = [
        (source, target, is_reversed)
        for target in targets
        for source, is_reversed in ontology.properties.sources([target]) - {(target, False)}
    ]
    rewritten = _oriented(pl.concat([triples, typed]), rewrites)
    return pl.concat([typed, rewritten.select("entity", property="next", value="value").unique()])


def _oriented(triples: pl.DataFrame, rules: Collection[tuple[str, str, bool]]) -> pl.DataFrame:
    """Applies rules of the form (property, next, is reversed).

    Each triple of the property gives a row with `next` and its two ends, swapped if reversed.
    """
    terms = triples["property"].dtype
    schema = {"property": terms, "next": terms, "is_reversed": pl.Boolean()}
    return triples.join(pl.DataFrame(list(rules), schema, orient="row"), on="property").select(
        "next",
        entity=pl.when("is_reversed").then("value").otherwise("entity"),
        value=pl.when("is_reversed").then("entity").otherwise("value"),
    )


def _reasoned(known: pl.DataFrame, ontology: Ontology, clusters: Clusters) -> pl.DataFrame:
    """What follows by the rules that join several triples."""
    rules, superclasses, names = ontology.for_reasoner()
    matters = _PROPERTY.is_in(list(names - {SAME_AS}))
    if not ontology.needs_every_type():
        matters &= (_PROPERTY != TYPE) | _VALUE.is_in(list(superclasses))
    reasoner = Reasoner(rules, superclasses, ontology.joined_transitive, clusters)
    return as_frame(reasoner.derive(known.filter(matters).unique().rows()), known)


def _required_values(
    known: pl.DataFrame, ontology: Ontology, targets: Collection[str]
) -> pl.DataFrame:
    """A blank node stands for the value that each member of a restriction must have."""
    required = as_frame(((of, name, f"_:some{of}") for of, name, _ in ontology.required), known)
    members = known.filter(property=HAS_SOME).select("entity", of="value")
    some = members.join(required.rename({"entity": "of"}), on="of").select(TRIPLE)
    further = _consequences(some, ontology, targets)
    is_about_blank = _ENTITY.is_in(required["value"].implode()) & (_PROPERTY != TYPE)
    classes = as_frame(((f"_:some{each}", TYPE, of) for each, _, of in ontology.required), known)
    return pl.concat([some, further.filter(~is_about_blank), classes])
