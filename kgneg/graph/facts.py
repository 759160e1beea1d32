"""What the store says, as integer arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from kgneg.graph import arrays, literals, wikibase
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.hierarchy import Hierarchy, components
from kgneg.graph.namespaces import NAMESPACES
from kgneg.graph.rules import INCLUDES, LAST_STEP, REPRESENTED_BY, TYPE, UNDER
from kgneg.graph.terms import Glossary, Terms

TEXT = '^".*"(?:@[-A-Za-z0-9]+)?$'
_FEWEST_IDENTIFIERS = 10


@dataclass(frozen=True)
class Triples:
    entity: Ints
    property: Ints
    value: Ints

    @classmethod
    def of(cls, answer: pl.DataFrame, nodes: Terms, properties: Terms) -> "Triples":
        ends = zip((nodes, properties, nodes), answer["entity", "property", "value"], strict=True)
        return cls(*(terms.numbers(column) for terms, column in ends))

    def __len__(self) -> int:
        return len(self.entity)

    def __getitem__(self, chosen: Bools | Ints | slice) -> "Triples":
        return Triples(self.entity[chosen], self.property[chosen], self.value[chosen])

    def __add__(self, other: "Triples") -> "Triples":
        if not len(other):
            return self
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Triples(*(np.concatenate(pair) for pair in pairs))

    def among(self, other: "Triples") -> Bools:
        """Whether each triple is also in `other`."""
        both = self + other
        if not len(self):
            return np.zeros(0, dtype=bool)
        _, pair = arrays.number(both.property * (both.value.max() + 2) + both.value + 1)
        keys = both.entity * (pair.max() + 1) + pair
        return arrays.find(arrays.distinct(keys[len(self) :]), keys[: len(self)]) >= 0


NO_TRIPLES = Triples(*[np.arange(0)] * 3)


@dataclass(frozen=True)
class Facts:
    nodes: Terms
    """Entities and values."""
    properties: Terms
    stated: Triples
    counted: Triples
    """The triples that give support: `stated`, unless a user's query chose them."""
    implied: Triples
    """Further triples that may be true. Like the stated ones, they are never negated.

    Not all: `statements.are_true` also follows `twins` and `inherited`.
    """
    entities: Ints
    """The nodes that can be peers and can be described, in order."""
    asserted: Triples
    """The cells that the source says are empty. Their `value` means nothing."""
    reference: Triples = NO_TRIPLES
    """What a second source says of these entities. A value that only it has is -1."""
    descriptions: pl.DataFrame | None = None
    """Prose about entities: each `text`, beside the number of the `node` that it describes."""
    best_rank_only: tuple[int, ...] = ()
    """The properties whose outranked values the source hides, as a truthy dump does."""
    measures: pl.DataFrame | None = None
    """The `neg:measure` triples: the units and precisions of a Wikibase's literals."""
    twins: Triples = NO_TRIPLES
    """Each `entity` is the same thing as the `value` that represents it."""
    inherited: Triples = NO_TRIPLES
    """Implied triples whose `value` is a set of values. Sets are numbered after the nodes."""
    inclusions: Triples = NO_TRIPLES
    """Each `entity` is such a set, and `value` is one of its members or subsets."""
    broader: Triples = NO_TRIPLES
    """Each `entity` is directly under the `value` in a hierarchy of classes, concepts or places."""
    last_steps: tuple[int, ...] = ()
    """The properties that end a property chain or link a thesaurus or a container."""

    @classmethod
    def of(
        cls,
        glossary: Glossary,
        stated: pl.DataFrame,
        implied: pl.DataFrame,
        counted: pl.DataFrame | None = None,
        no_values: pl.DataFrame | None = None,
    ) -> "Facts":
        """From answers with the columns `entity`, `property` and `value`.

        `no_values` has each `property` and `value` that says no, as in a yes/no column.
        """
        is_measure = pl.col("property") == wikibase.MEASURE
        stated, measures = _split(stated, is_measure)
        stated, _ = _split(stated, pl.col("value") == wikibase.BEST_RANK_PROPERTY)
        stated, asserted = _without_no_values(stated)
        says_no = _is_among(no_values)
        stated, denied = _split(stated, says_no)
        answers = [stated] if counted is None else [stated, _split(counted, says_no)[0]]
        implied, inclusions = _split(_split(implied, says_no)[0], pl.col("property") == INCLUDES)
        implied, twins = _split(implied, pl.col("property") == REPRESENTED_BY)
        implied, under = _split(implied, pl.col("property") == UNDER)
        implied, last_steps = _split(implied, pl.col("property") == LAST_STEP)
        sets = inclusions["entity"].unique()
        is_set = pl.col("value").is_in(sets.implode())
        implied, inherited = _split(implied, is_set)

        asserted = pl.concat([asserted, denied])
        nodes = glossary.terms(
            *(each[end] for each in (*answers, implied, twins) for end in ("entity", "value")),
            *(denied["entity"], inherited["entity"], inclusions.filter(~is_set)["value"]),
        )
        properties = glossary.terms(
            *(each["property"] for each in (*answers, asserted, implied, inherited))
        )
        vocabulary = "|".join(NAMESPACES[prefix] for prefix in ("rdf", "rdfs", "owl"))
        is_schema = nodes.table["term"].str.contains(f"^<(?:{vocabulary})").to_numpy()

        def numbered(answer: pl.DataFrame) -> Triples:
            triples = Triples.of(answer, nodes, properties)
            # "X is an owl:Class" describes the vocabulary, not an entity.
            return triples[~is_schema[triples.value]] if is_schema.any() else triples

        set_codes = np.sort(sets.to_physical().to_numpy().astype(np.int64))

        def with_sets(answer: pl.DataFrame) -> Triples:
            triples = Triples.of(answer, nodes, properties)
            for end, numbers in (("entity", triples.entity), ("value", triples.value)):
                found = arrays.find(set_codes, answer[end].to_physical().to_numpy())
                numbers[found >= 0] = len(nodes) + found[found >= 0]
            return triples

        everything = chosen = numbered(stated)
        if counted is not None:
            chosen = numbered(answers[1])
            everything += chosen[~chosen.among(everything)]
        has_facts = np.bincount(everything.entity, minlength=len(nodes)) > 0
        has_facts[nodes.numbers(denied["entity"])] = True
        empty, broader = (Triples.of(each, nodes, properties) for each in (asserted, under))
        return cls(
            nodes,
            properties,
            everything,
            chosen,
            numbered(implied),
            np.flatnonzero(has_facts & nodes.is_named & ~nodes.is_literal),
            empty[empty.entity >= 0],
            measures=measures,
            twins=Triples.of(twins, nodes, properties),
            inherited=with_sets(inherited),
            inclusions=with_sets(inclusions),
            broader=broader[(broader.entity >= 0) & (broader.value >= 0)],
            last_steps=tuple(sorted(properties.numbers(last_steps["entity"]).tolist())),
        )

    @cached_property
    def representative(self) -> Ints:
        """For each node, the one that stands for all that are the same thing."""
        representative = np.arange(len(self.nodes))
        representative[self.twins.entity] = self.twins.value
        return representative

    @cached_property
    def value_keys(self) -> pl.Series | None:
        """Equal for nodes that read the same, such as "Paris"@en and "paris". None if none can."""
        names = self.nodes.table["name"]
        if self.nodes.is_literal.any() or names.str.contains(f"^{literals.SCHEMA_ORG}").any():
            return literals.value_keys(names)
        return None

    @cached_property
    def hierarchy(self) -> Hierarchy:
        equal, count = self.representative, len(self.nodes)
        if self.value_keys is not None:
            keys = self.value_keys.to_frame("key").with_row_index("number")
            alike = keys.select(pl.col("number").min().over("key").cast(pl.Int64)).to_numpy()[:, 0]
            equal = components(equal, alike, count, "weak")[equal] if len(self.twins) else alike
        return Hierarchy.of(equal, self.inclusions.entity, self.inclusions.value)

    @cached_property
    def is_entity(self) -> Bools:
        return np.bincount(self.entities, minlength=len(self.nodes)) > 0

    @property
    def have_labels(self) -> bool:
        return any(terms.table["label"].count() for terms in (self.nodes, self.properties))

    def keeping(self, stated: Bools, counted: Bools) -> "Facts":
        kept = self.stated[stated]
        stays = np.ones(len(self.nodes), dtype=bool)
        stays[self.stated.entity] = False
        stays[kept.entity] = True
        return replace(
            self,
            stated=kept,
            counted=kept if self.counted is self.stated else self.counted[counted],
            entities=self.entities[stays[self.entities]],
        )

    def identifiers(self) -> Ints:
        is_text = self.nodes.table["term"].str.contains(TEXT).to_numpy()
        if not is_text.any():
            return np.arange(0)
        count, stated = len(self.properties), self.stated
        texts = arrays.distinct((stated.value * count + stated.property)[is_text[stated.value]])
        uses = np.bincount(stated.property, minlength=count)
        own = np.bincount(texts % count, minlength=count)
        return np.flatnonzero(are_identifiers(self.properties.table["term"], uses, own))

    def cells_of(self, triples: Triples) -> Sets:
        return Sets.of(triples.entity, triples.property, len(self.nodes), len(self.properties))

    @cached_property
    def unknown(self) -> Triples:
        """The facts whose value is Wikibase's `somevalue`."""
        is_unknown = self.nodes.table["term"].str.starts_with(wikibase.UNKNOWN).to_numpy()
        return self.stated[is_unknown[self.stated.value] if is_unknown.any() else np.arange(0)]


def are_identifiers(properties: pl.Series, uses: Ints, distinct_texts: Ints) -> Bools:
    """Properties such as an ISBN or a blurb, whose every value is one entity's own text."""
    # In a Wikibase, what entities have in common is an item and not a text.
    in_wikibase = properties.str.contains(wikibase.DIRECT).to_numpy()
    fewest = np.where(in_wikibase, 1, _FEWEST_IDENTIFIERS)
    return np.asarray((distinct_texts == uses) & (uses >= fewest))


def _split(triples: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The triples that fail the condition, and those that meet it. Copies only if some do."""
    meets = triples.select(condition).to_series()
    if not meets.any():
        return triples, triples.clear()
    return triples.filter(~meets), triples.filter(meets)


def _is_among(pairs: pl.DataFrame | None) -> pl.Expr:
    """Whether a triple has the `property` and the `value` of one of the pairs."""
    if pairs is None or pairs.is_empty():
        return pl.lit(False)
    pair = pl.col("property").to_physical().cast(pl.UInt64) * 2**32 + pl.col("value").to_physical()
    return pair.is_in(pairs.select(pair).to_series().implode())


def _without_no_values(stated: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The other triples, and those of the form `a wdno:P` with P as their property."""
    classes = stated.filter(property=TYPE)["value"].unique()
    classes = classes.filter(classes.cast(pl.String).str.contains(wikibase.NO_VALUE))
    stated, asserted = _split(stated, pl.col("value").is_in(classes.implode()))
    direct = wikibase.as_direct(pl.col("value").cast(pl.String)).cast(classes.dtype)
    return stated, asserted.with_columns(property=direct)


@dataclass(frozen=True)
class Memberships:
    """The answer to the peers query: each `entity` is in a `group` under a `property`."""

    rows: Triples
    """`property` numbers `properties`, and `value` numbers `groups`."""
    properties: list[str | None]
    """What each property is called. A user's query need not select one."""
    groups: Terms
    as_facts: Triples
    """The rows in the numbers of `Facts`, with -1 for terms that it lacks."""

    @classmethod
    def of(cls, answer: pl.DataFrame, glossary: Glossary, facts: Facts) -> "Memberships":
        groups = glossary.terms(answer["group"])
        names: list[str | None] = [None]
        under = np.zeros(answer.height, dtype=np.int64)
        stated_as = under - 1
        if not answer["property"].has_nulls():
            properties = glossary.terms(answer["property"])
            names, under = properties.shown.to_list(), properties.numbers(answer["property"])
            stated_as = facts.properties.numbers(answer["property"])
        entity = facts.nodes.numbers(answer["entity"])
        rows = Triples(entity, under, groups.numbers(answer["group"]))
        as_facts = Triples(entity, stated_as, facts.nodes.numbers(answer["group"]))
        kept = (entity >= 0) & facts.is_entity[entity]
        return cls(rows[kept], names, groups, as_facts[kept])

    def without(self, hidden: Triples, left: Facts) -> "Memberships":
        kept = ~self.as_facts.among(hidden) & left.is_entity[self.rows.entity]
        return replace(self, rows=self.rows[kept], as_facts=self.as_facts[kept])
