"""Joins the parts of any mix of sources in one store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Literal

import polars as pl
import pyoxigraph as ox

from kgneg import progress, resources
from kgneg.graph import atomic, wikibase
from kgneg.graph.iris import Minter, string_literal
from kgneg.graph.memory import TRIPLE, MemoryStore
from kgneg.graph.namespaces import prefixes_under, term
from kgneg.sources import joining
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.table import unify
from kgneg.sources.table.reader import Table
from kgneg.text.spelling import fold, folded

_LABEL, _MAY_MEAN = pl.lit(term("rdfs:label")), pl.lit(term("neg:mayMean"))


@dataclass
class Loaded:
    store: MemoryStore
    minter: Minter
    has_graph: bool
    names: list[pl.DataFrame] = field(default_factory=list)
    """The `name` behind each `term` that kgneg made."""
    columns: list[tuple[str, str | None, str | None]] = field(default_factory=list)
    """The name of each table column, and its property's name and term."""
    possible: list[pl.DataFrame] = field(default_factory=list)
    background: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    """The terms of which the store has only some facts. They are not entities."""


def load(parts: Sequence[ParsedSource], minter: Minter, labels: bool = True) -> Loaded:
    """A table's labels are its names. They can be left out of a store that nobody will ask."""
    return _Loader(parts, minter, labels).loaded


def whole_store(parts: Sequence[ParsedSource], minter: Minter) -> MemoryStore:
    return load(parts, minter).store


class _Loader:
    def __init__(self, parts: Sequence[ParsedSource], minter: Minter, labels: bool) -> None:
        self._parts, self._minter, self._store = parts, minter, MemoryStore()
        self._store.prefixes |= prefixes_under(minter.base)
        self._base = next((part.wikibase for part in parts if part.wikibase), None)
        self._described: list[pl.Series] = []
        has_graph = bool(self._base) or any(part.kind != "table" for part in parts)
        self.loaded = Loaded(self._store, minter, has_graph)

        for part in parts:
            if part.kind == "triples":
                self._add_facts(part.frames["rows"], {})
            elif part.kind == "atomic":
                self._add_commonsense(**part.frames)
            elif part.kind in ("rdf", "excerpt"):
                self._described.append(part.frames["rows"]["entity"].unique())
                for rows in part.frames.values():
                    self._store.add(rows, *map(pl.col, TRIPLE))
        if tables := [Table(**part.frames) for part in parts if part.kind == "table"]:
            self._add_tables(tables, labels or has_graph)
        for part in parts:
            if part.kind == "labels":
                self._add_labels(part.frames["rows"])
        if behind := [
            part.frames["background"]["entity"] for part in parts if "background" in part.frames
        ]:
            terms = pl.concat(behind).unique()
            self.loaded.background = terms.filter(
                ~terms.is_in(pl.concat(self._described).implode())
            )

    def _add_tables(self, tables: list[Table], labels: bool) -> None:
        with progress.step("Matching spellings"):
            named = unify.unify(tables)
        columns = pl.concat(table.columns for table in tables)
        columns = columns.with_columns(pl.col("property").replace(named.properties))
        mapping = dict(columns["property", "term"].drop_nulls().rows())
        node, properties = self._add_facts(named.facts, mapping)
        self.loaded.columns += [(h, name, properties.get(name)) for h, name, _ in columns.rows()]

        made = self.loaded.names[-1]
        if labels:
            self._store.add(made, pl.col("term"), _LABEL, string_literal(pl.col("name")))
        terms = pl.col("property").replace_strict(properties, return_dtype=pl.String)
        self.loaded.possible.append(
            named.possible.select(entity=node("entity"), property=terms, value=node("value"))
        )
        self._store.add(named.alternatives, node("value"), _MAY_MEAN, node("other"))
        if self._base:
            # A cell that says "writer" may well mean the KB's item with that label.
            same = made.with_columns(key=fold(pl.col("name"))).join(
                self._labelled, on="key", suffix="_kb"
            )
            same = same.filter(pl.col("term").str.starts_with(f"<{self._minter.base}entity/"))
            for one, other in permutations(("term", "term_kb")):
                self._store.add(same, pl.col(one), _MAY_MEAN, pl.col(other))

    def _add_facts(
        self, facts: pl.DataFrame, mapping: dict[str, str]
    ) -> tuple[Callable[[str], pl.Expr], dict[str, str]]:
        """Adds triples of names. Returns what makes a column's terms, and each property's term."""
        nodes = pl.concat([facts["entity"].unique(), facts["value"].unique()]).unique()
        properties = facts["property"].unique()
        node, made_nodes = self._naming("entity", nodes, {})
        if self._base:
            direct = self._labelled.filter(pl.col("term").str.contains(wikibase.DIRECT))
            by_label = dict(direct.unique("key", keep="none")["key", "term"].rows())
            keys = zip(properties, folded(properties.to_list()), strict=True)
            mapping = {name: by_label[key] for name, key in keys if key in by_label} | mapping
            self._described.append(facts.select(node("entity").unique()).to_series())
        property_, made_properties = self._naming("property", properties, mapping)
        self._store.add(facts, node("entity"), property_("property"), node("value"))
        self.loaded.names.append(pl.concat([made_nodes, made_properties]))
        return node, dict(properties.to_frame().with_columns(term=property_("property")).rows())

    def _add_commonsense(
        self, rows: pl.DataFrame, generated: pl.DataFrame, layouts: pl.DataFrame
    ) -> None:
        names = pl.concat([layouts["entity"], rows["value"], generated["value"]]).unique()
        node, store = self._minter.minting("entity", names), self._store
        for triples, terms in ((rows, atomic.TERMS), (generated, atomic.GENERATED)):
            store.add(triples, node("entity"), pl.col("property").replace(terms), node("value"))
        store.add(layouts, node("entity"), pl.lit(atomic.LAYOUT), string_literal(pl.col("layout")))
        made = names.to_frame("name").with_columns(term=node("name"))
        store.add(made, pl.col("term"), _LABEL, string_literal(pl.col("name")) + "@ja")
        relations = pl.DataFrame({"name": list(atomic.TERMS), "term": list(atomic.TERMS.values())})
        self.loaded.names += [made, relations]
        with (resources.folder("ontologies") / "atomic.ttl").open("rb") as ontology:
            store.load(ontology, ox.RdfFormat.TURTLE, self._minter.base)

    def _naming(
        self, folder: Literal["entity", "property"], names: pl.Series, mapping: dict[str, str]
    ) -> tuple[Callable[[str], pl.Expr], pl.DataFrame]:
        """What makes a column's terms, and the `name` behind each `term` that is not a KB's."""
        mint, frame = self._minter.minting(folder, names), names.to_frame("name")
        if not self._base:
            return mint, frame.with_columns(term=mint("name"))
        own = joining.terms_of(names, self._base, are_properties=folder == "property")
        frame = frame.with_columns(
            own=pl.col("name").replace_strict(mapping, default=own, return_dtype=pl.String)
        )
        terms = frame.select(pl.coalesce("own", mint("name"))).to_series()
        made = frame.filter(pl.col("own").is_null()).select("name", term=mint("name"))
        return lambda column: pl.col(column).replace_strict(
            names, terms, return_dtype=pl.String
        ), made

    def _add_labels(self, labels: pl.DataFrame) -> None:
        known = [labels.join(names, on="name") for names in self.loaded.names]
        for are_properties in (False, True) if self._base else ():
            own = joining.terms_of(labels["name"], str(self._base), are_properties)
            known.append(labels.with_columns(term=own).drop_nulls())
        for rows in known:
            self._store.add(rows, pl.col("term"), _LABEL, string_literal(pl.col("label")))

    @cached_property
    def _labelled(self) -> pl.DataFrame:
        return joining.labelled(self._parts)
