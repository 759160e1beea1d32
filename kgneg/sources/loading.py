"""Turns any mix of parsed sources into one graph of RDF terms.

Names from tables and triple lists become IRIs under the base, or a Wikibase's own terms where the
source is joined to one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgneg import memory, progress, resources
from kgneg.graph import atomic, wikibase
from kgneg.graph.iris import Minter, string_literal
from kgneg.graph.memory import TRIPLE, MemoryStore, new_term_type
from kgneg.graph.namespaces import prefixes_under, term
from kgneg.sources import joining
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.table import unify
from kgneg.sources.table.reader import Table
from kgneg.text.spelling import fold

_LABEL, _MAY_MEAN, _NO_VALUE = map(term, ("rdfs:label", "neg:mayMean", "neg:noValue"))
_NO_NAMES = pl.DataFrame(schema={"name": pl.String, "term": pl.String})
_NO_LABELS = pl.DataFrame(schema={"term": pl.String, "label": pl.String})
_NAME_PROPERTY = r"(?i)[/#:](?:has|full|common|display|pref|preferred)?_?(?:name|title|label)>$"


class TableColumn(NamedTuple):
    header: str
    property: str | None
    """None for the column of names, and for an ignored one."""
    term: str | None
    is_prose: bool


@dataclass(frozen=True)
class Merged:
    """The frames of terms share one dictionary."""

    triples: pl.DataFrame
    possible: pl.DataFrame
    """Triples that a table's cells may mean. They are no facts, and are never negated."""
    names: pl.DataFrame
    """The `name` behind each `term` that kgneg made.

    Further rows have a `label` literal in place of a name, for where labels.rq gives none.
    """
    columns: list[TableColumn]
    background: pl.Series
    """The terms of which the sources have only some facts. They are not entities."""
    has_graph: bool
    """False if all sources are plain tables."""


@dataclass(frozen=True)
class _Converted:
    """Some sources, in terms."""

    triples: list[pl.DataFrame]
    names: pl.DataFrame = field(default_factory=_NO_NAMES.clone)
    possible: list[pl.DataFrame] = field(default_factory=list)
    columns: list[TableColumn] = field(default_factory=list)
    labels: pl.DataFrame = field(default_factory=_NO_LABELS.clone)


def merge(sources: Sequence[ParsedSource], minter: Minter, with_labels: bool = True) -> Merged:
    """A table's labels are its names. They can be left out if no user's query will read them."""
    base = next((source.wikibase for source in sources if source.wikibase), None)
    has_graph = bool(base) or any(source.kind != "table" for source in sources)
    # Polars empties a dictionary that no series uses, so this frame keeps it alive.
    nothing = pl.DataFrame(dict.fromkeys(TRIPLE, "")).cast(new_term_type())
    graphs = [replace(s, frames=_triples_of(s)) for s in sources]
    naming = _Naming(minter, base, joining.labelled(graphs if base else []), nothing.dtypes[0])

    given_labels = [source.frames["rows"] for source in sources if source.kind == "labels"]
    converted = [_convert(s, naming) for s in sources if s.kind not in ("table", "labels")]
    if tables := [Table(**source.frames) for source in sources if source.kind == "table"]:
        labelled = pl.concat([_NO_NAMES["name"], *(rows["name"] for rows in given_labels)])
        converted.append(_tables(tables, naming, labelled if with_labels or has_graph else None))
    names = pl.concat([_NO_NAMES, *(each.names for each in converted)])
    names = names.unique("term") if len(converted) > 1 else names
    labels = [_labels(rows, names, base) for rows in given_labels]

    def together(frames: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            [nothing.clear(), *(f.select(TRIPLE).cast(nothing.schema) for f in frames)]
        )

    facts = [frame for each in converted for frame in each.triples]
    memory.require(sum(map(len, facts)))
    background = [
        source.frames["background"] for source in sources if "background" in source.frames
    ]
    behind = together(background)
    described = together([each.triples[0] for each in converted] if background else [])["entity"]
    return Merged(
        together([*facts, *labels]),
        together([frame for each in converted for frame in each.possible]),
        pl.concat([names, _NO_LABELS, *(each.labels for each in converted)], how="diagonal"),
        [column for each in converted for column in each.columns],
        behind["entity"].filter(~behind["entity"].is_in(described.implode())).unique(),
        has_graph,
    )


def whole_store(sources: Sequence[ParsedSource], minter: Minter) -> MemoryStore:
    return MemoryStore.whole([merge(sources, minter).triples], prefixes_under(minter.base))


@dataclass(frozen=True)
class _Naming:
    """How names become terms."""

    minter: Minter
    wikibase: str | None
    wikibase_labels: pl.DataFrame
    term_type: pl.DataType

    def terms(
        self, folder: Literal["entity", "property"], names: pl.Series, mapping: dict[str, str]
    ) -> pl.DataFrame:
        """Each distinct `name`, its `term`, and whether that `is_made` by kgneg.

        `mapping` gives some properties their terms in a Wikibase.
        """
        frame = pl.DataFrame({"name": names, "term": self.minter.terms(folder, names)})
        if not self.wikibase:
            return frame.with_columns(is_made=True)
        own = joining.terms_of(names, self.wikibase, are_properties=folder == "property")
        known = pl.lit(own)
        if folder == "property":
            direct = self.wikibase_labels.filter(pl.col("term").str.contains(wikibase.DIRECT))
            by_label = dict(direct.unique("key", keep="none")["key", "term"].rows())
            known = fold(pl.col("name")).replace_strict(
                by_label, default=own, return_dtype=pl.String
            )
            known = pl.col("name").replace_strict(mapping, default=known, return_dtype=pl.String)
        return frame.with_columns(term=pl.coalesce(known, "term"), is_made=known.is_null())

    def convert(
        self, triples: pl.DataFrame, mapping: dict[str, str]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Triples of names as terms, and the `name` behind each `term` that kgneg made."""
        columns, made = [], []
        for names in triples.select(TRIPLE):
            names = names.cast(new_term_type()) if names.dtype == pl.String else names
            distinct, is_property = names.unique(), names.name == "property"
            found = self.terms(
                "property" if is_property else "entity", distinct.cast(pl.String), mapping
            )
            # Each name's integer code leads to its term, so no text is compared for each triple.
            codes, terms = distinct.to_physical().to_numpy(), found["term"].cast(self.term_type)
            place = np.zeros(int(codes.max(initial=0)) + 1, dtype=np.uint32)
            place[codes] = np.arange(len(codes))
            columns.append(terms.gather(place[names.to_physical().to_numpy()]).alias(names.name))
            made.append(found.with_columns(code=terms.to_physical()).filter("is_made"))
        return pl.DataFrame(columns), pl.concat(made).unique("code").select("name", "term")


def _convert(source: ParsedSource, naming: _Naming) -> _Converted:
    frames = source.frames
    if source.kind == "atomic":
        return _commonsense(naming.minter, **frames)
    if source.kind == "triples":
        triples, names = naming.convert(frames["rows"], {})
        if "possible" not in frames:  # only an edge table has these
            return _Converted([triples], names)
        possible, _ = naming.convert(frames["possible"], {})
        return _Converted([triples, _unknown(frames["unknown"], naming, {})], names, [possible])
    rows = list(_triples_of(source).values())
    return _Converted(rows, labels=_NO_LABELS if source.wikibase else _own_names(frames["rows"]))


def _triples_of(source: ParsedSource) -> dict[str, pl.DataFrame]:
    return {name: source.frames[name] for name in ("rows", "background") if name in source.frames}


def _own_names(rows: pl.DataFrame) -> pl.DataFrame:
    """The labels under a vocabulary's own `name` or `title`, unless many share one, like "Dr"."""
    properties = rows["property"].unique()
    naming = properties.filter(properties.cast(pl.String).str.contains(_NAME_PROPERTY))
    named = rows.filter(pl.col("property").is_in(naming.implode())).cast(pl.String)
    value = pl.col("value")
    named = named.filter(
        value.str.starts_with('"'), (2 * value.n_unique() > pl.len()).over("property")
    )
    is_title = pl.col("property").str.contains("(?i)title>$")
    return named.filter(is_title == is_title.all().over("entity")).select(
        term="entity", label=value
    )


def _tables(tables: list[Table], naming: _Naming, labelled: pl.Series | None) -> _Converted:
    """Each name becomes its own label, unless it is `labelled`. None leaves all labels out."""
    with progress.step("Matching spellings"):
        named = unify.unify(tables)
    headers = pl.concat(table.columns for table in tables)
    headers = headers.with_columns(pl.col("property").replace(named.properties))
    mapping = dict(headers["property", "term"].drop_nulls().rows())
    facts, names = naming.convert(named.facts, mapping)
    possible, codes = naming.convert(named.possible, mapping)
    if any(table.links.height for table in tables):
        names = pl.concat([names, codes]).unique("term", maintain_order=True)
    labels = named.labels.join(names, on="name").select(
        "term", label=string_literal(pl.col("label"))
    )
    if labels.height:
        names = names.with_columns(pl.col("name").str.strip_prefix(unify.APART))
    no_values, _ = naming.convert(named.no_values.with_columns(entity="value"), mapping)
    every = naming.terms("property", headers["property"].drop_nulls(), mapping)
    terms = dict(every["name", "term"].rows())
    columns = [
        TableColumn(header, name, terms.get(name), name in named.prose)
        for header, name, _ in headers.rows()
    ]

    triples = [facts, _triples(no_values, "property", _NO_VALUE, pl.col("value"))]
    triples.append(_unknown(named.unknown, naming, mapping))
    if labelled is not None:
        unlabelled = names.filter(~pl.col("name").is_in(labelled.implode()))
        unlabelled = unlabelled.join(labels, on="term", how="left", maintain_order="left")
        label = pl.coalesce("label", string_literal(pl.col("name")))
        triples.append(_triples(unlabelled, "term", _LABEL, label))
    if naming.wikibase:
        # A cell that says "writer" may well mean the KB's item with that label.
        same = (
            names.filter(pl.col("term").str.starts_with(f"<{naming.minter.base}entity/"))
            .with_columns(key=fold(pl.col("name")))
            .join(naming.wikibase_labels, on="key", suffix="_kb")
        )
        ways = permutations(("term", "term_kb"))
        triples += [_triples(same, one, _MAY_MEAN, pl.col(other)) for one, other in ways]
    return _Converted(triples, names, [possible], columns, labels)


def _unknown(cells: pl.DataFrame, naming: _Naming, mapping: dict[str, str]) -> pl.DataFrame:
    """A blank node as the value of each `entity` and `property`, so that no value is negated."""
    triples, _ = naming.convert(cells.with_columns(value="entity"), mapping)
    return triples.with_columns(value=pl.lit(wikibase.UNKNOWN))


def _commonsense(
    minter: Minter, rows: pl.DataFrame, generated: pl.DataFrame, layouts: pl.DataFrame
) -> _Converted:
    names = pl.concat([layouts["entity"], rows["value"], generated["value"]]).unique()
    node = minter.minting("entity", names)
    made = names.to_frame("name").with_columns(term=node("name"))
    triples = [
        frame.select(
            entity=node("entity"), property=pl.col("property").replace(terms), value=node("value")
        )
        for frame, terms in ((rows, atomic.TERMS), (generated, atomic.GENERATED))
    ]
    layouts = layouts.with_columns(entity=node("entity"))
    triples.append(_triples(layouts, "entity", atomic.LAYOUT, string_literal(pl.col("layout"))))
    triples.append(_triples(made, "term", _LABEL, string_literal(pl.col("name")) + "@ja"))
    ontology = ox.parse(path=resources.folder("ontologies") / "atomic.ttl", base_iri=minter.base)
    written = [tuple(map(str, quad.triple)) for quad in ontology]
    triples.append(pl.DataFrame(written, TRIPLE, orient="row"))
    relations = pl.DataFrame({"name": list(atomic.TERMS), "term": list(atomic.TERMS.values())})
    return _Converted(triples, pl.concat([made, relations]))


def _labels(labels: pl.DataFrame, names: pl.DataFrame, base: str | None) -> pl.DataFrame:
    known = [labels.join(names, on="name")]
    for are_properties in (False, True) if base else ():
        own = joining.terms_of(labels["name"], str(base), are_properties)
        known.append(labels.with_columns(term=own).drop_nulls())
    return _triples(pl.concat(known), "term", _LABEL, string_literal(pl.col("label")))


def _triples(rows: pl.DataFrame, subject: str, predicate: str, value: pl.Expr) -> pl.DataFrame:
    return rows.select(entity=subject, property=pl.lit(predicate), value=value)
