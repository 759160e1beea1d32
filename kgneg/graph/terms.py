"""Numbers the terms in a query's answer, and knows what each is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgneg.errors import UsageError, some, unknown
from kgneg.graph.arrays import Bools, Ints
from kgneg.graph.iris import string_literal
from kgneg.graph.wikibase import ID
from kgneg.text.spelling import fold, folded
from kgneg.text.typed import meanings_of

_MOST_SUGGESTIONS_SEARCHED = 20_000
_IRI = pl.col("term").str.starts_with("<") & ~pl.col("term").str.starts_with("<<")
IS_MADE_FROM_NAME = _IRI & (pl.col("term").str.strip_chars("<>") != pl.col("name"))


@dataclass(frozen=True)
class Terms:
    """Terms in order of name. A term's number is its row in `table`."""

    table: pl.DataFrame
    """Each `term` in N-Triples form, its `name` as the source has it, its `label` and `code`."""
    prefixes: dict[str, str]

    def __len__(self) -> int:
        return self.table.height

    @cached_property
    def is_literal(self) -> Bools:
        return self.table["term"].str.starts_with('"').to_numpy()

    @cached_property
    def is_named(self) -> Bools:
        """False for blank nodes and triple terms, which no negation can mention."""
        return np.asarray(self.table.select(_IRI).to_series().to_numpy() | self.is_literal)

    @cached_property
    def shown(self) -> pl.Series:
        """What to call each term in a sentence."""
        return self.table["label"].fill_null(self.table["name"])

    def published(self) -> pl.DataFrame:
        """The table, where a name from a table serves as the `literal` of a term with no label."""
        made_from = pl.when(IS_MADE_FROM_NAME).then(string_literal(pl.col("name")))
        return self.table.select("term", "name", "label", literal=pl.coalesce("literal", made_from))

    def numbers(self, terms: pl.Series) -> Ints:
        """The number of each term of an answer, or -1."""
        codes, known = terms.to_physical().to_numpy(), self.table["code"].to_numpy()
        by_code = np.full(max(codes.max(initial=0), known.max(initial=0)) + 1, -1)
        by_code[known] = np.arange(len(known))
        numbers: Ints = by_code[codes]
        return numbers

    def each(self, what: str, names: pl.Series, *pools: Ints | None) -> Ints:
        """The one term that each name, IRI, prefixed name, id or label means.

        The first pool of numbers with a match counts, and in it the most exact way of matching.
        `what` is for the error if a name means none or several.
        """
        wanted = names.unique().to_frame("given")
        parts: list[pl.DataFrame] = []
        for terms, way in product(map(self._pool, pools or [None]), self._ways()):
            if parts and wanted.is_empty():
                break
            parts.append(_matches(wanted, terms, way))
            wanted = wanted.join(parts[-1], on="given", how="anti")
        for name in names.filter(names.is_in(wanted["given"].implode())).head(1):
            raise unknown(what, name, self._near(name, pools[0] if pools else None))
        found = pl.concat(parts).sort("number")
        for name in found.filter(pl.col("given").is_duplicated())["given"].head(1):
            options = some(self.table["name"].gather(found.filter(given=name)["number"]).to_list())
            raise UsageError(f"The {what} {name!r} could be {options}. Give one of those.")
        return names.replace_strict(*found, return_dtype=pl.Int64).cast(pl.Int64).to_numpy()

    def one(self, what: str, name: str, *pools: Ints | None) -> int:
        return int(self.each(what, pl.Series([name]), *pools)[0])

    def could_mean(self, names: pl.Series) -> tuple[Ints, Ints]:
        """Every term that a name matches in any way, most exact first, beside the name's place."""
        wanted = names.to_frame("given").with_row_index("place").drop_nulls()
        parts = [_matches(wanted, self._pool(None), way) for way in self._ways()]
        if not (typed := meanings_of(wanted["given"])).is_empty():
            own = meanings_of(self.table["name"]).rename({"at": "number"})
            both = typed.join(own, on="meaning").sort("number")
            parts.append(wanted[both["at"]].with_columns(both["number"]))
        found = pl.concat(parts).cast({"place": pl.Int64, "number": pl.Int64})
        return found["place"].to_numpy(), found["number"].to_numpy()

    def _pool(self, numbers: Ints | None) -> pl.LazyFrame:
        table = self.table.with_row_index("number")
        return (table if numbers is None else table[numbers]).lazy()

    def _ways(self) -> list[tuple[pl.Expr, pl.Expr]]:
        """Pairs of a `given` name and a term's, each in the form in which they are compared."""
        given, iri = pl.col("given"), pl.when(_IRI).then(pl.col("term").str.strip_chars("<>"))
        prefix = given.str.extract("^([^:]*):").replace_strict(self.prefixes, default=None)
        return [
            (given, pl.col("name")),
            (given.str.strip_chars("<>"), iri),
            (prefix + given.str.extract("^[^:]*:(.*)"), iri),
            (given, pl.when(~IS_MADE_FROM_NAME).then(iri.str.extract("([^/#:]+)$"))),
            (given, pl.col("label")),
            (fold(given), fold(pl.col("name"))),
            (fold(given), fold(pl.col("label"))),
        ]

    def _near(self, name: str, among: Ints | None) -> list[str]:
        table = self.table if among is None else self.table[among]
        names = pl.concat([table["label"].drop_nulls(), table["name"]]).to_frame("name")
        if names.height > _MOST_SUGGESTIONS_SEARCHED:
            key = folded([name])[0]
            pieces = list({key[at : at + 3] for at in range(max(1, len(key) - 2))} - {""})
            shared = fold(pl.col("name")).str.extract_many(pieces, overlapping=True).list.len()
            names = names.top_k(_MOST_SUGGESTIONS_SEARCHED // 10, by=shared)
        return names["name"].to_list()


def peer_parts(given: str) -> tuple[str, str | None]:
    """
    >>> peer_parts("P39 = Q11696"), peer_parts("http://x/?a=b")
    (('P39', 'Q11696'), ('http://x/?a=b', None))
    """
    name, _, value = given.partition("=")
    return (name.strip(), value.strip()) if value and "?" not in name else (given, None)


def _matches(
    wanted: pl.DataFrame, terms: pl.LazyFrame, way: tuple[pl.Expr, pl.Expr]
) -> pl.DataFrame:
    asked, offered = wanted.lazy().with_columns(key=way[0]), terms.select("number", key=way[1])
    return asked.join(offered, on="key").drop("key").sort("number").collect()


@dataclass(frozen=True)
class Glossary:
    names: pl.DataFrame
    """The `name` behind each `term` that kgneg made."""
    labels: pl.DataFrame
    """The `label` of each `term` that has one, and the same as a `literal`."""
    prefixes: dict[str, str]

    @classmethod
    def of(
        cls,
        names: pl.DataFrame | None,
        labels: pl.DataFrame | None,
        prefixes: dict[str, str],
        languages: Sequence[str] = (),
    ) -> "Glossary":
        """`labels` is the answer to labels.rq. A `label` among the `names` is the second choice."""
        if names is None:
            names = pl.DataFrame(schema={"name": pl.String, "term": pl.String})
        if labels is None:
            labels = pl.DataFrame(schema={"term": pl.String, "label": pl.String})
        labels = labels.cast(pl.String)
        if "label" in names:
            further = names.filter(pl.col("label").is_not_null())["term", "label"]
            labels = pl.concat(
                [labels["term", "label"], further.join(labels, on="term", how="anti")]
            )
            names = names.drop("label").drop_nulls()
        language = pl.col("label").str.extract('"@([-A-Za-z0-9]+)$').fill_null("")
        order = {
            code: at for at, code in enumerate(dict.fromkeys([*(languages or ["en"]), "mul", ""]))
        }
        preference = pl.coalesce(
            language.replace_strict(order, default=None),
            language.str.replace("-.*", "").replace_strict(order, default=len(order)) + 0.5,
        )
        best = labels.sort(preference, "label").unique("term", keep="first")
        parsed = _parse_literals(best["label"])
        best = best.with_columns(label=parsed["name"], literal=parsed["term"])
        return cls(names, best, prefixes)

    def terms(self, *columns: pl.Series) -> Terms:
        """Numbers the distinct terms in columns of answers."""
        used = pl.concat([column.unique() for column in columns]).unique()
        table = pl.DataFrame({"term": used.cast(pl.String), "code": used.to_physical()})
        is_literal = ~pl.col("term").str.contains(
            "^(?:<[^<]|_:)"
        )  # or a triple, which may hold one
        literals = table.filter(is_literal)
        others = (
            table.filter(~is_literal)
            .join(self.names, on="term", how="left")
            .with_columns(pl.col("name").fill_null(pl.col("term").str.strip_chars("<>")))
        )
        literals = literals.drop("term").hstack(_parse_literals(literals["term"]))
        table = pl.concat([others, literals.select(others.columns)])
        table = table.join(self.labels, on="term", how="left").sort("name", "term")
        if table["name"].str.contains("/(?:entity|prop/direct)/[QPLM][0-9]").any():
            identifier = pl.col("name").str.extract(f"/(?:entity|prop/direct)/({ID})$")
            table = table.with_columns(pl.col("label").fill_null(pl.when(_IRI).then(identifier)))
        return Terms(_with_short_names(table, self.prefixes), self.prefixes)

    def spelled_out(self, answer: pl.DataFrame) -> tuple[pl.DataFrame, Terms]:
        """An answer with its terms as N-Triples text, and those terms."""
        terms = self.terms(*answer)
        written = terms.table["term"]
        return pl.DataFrame({c.name: written.gather(terms.numbers(c)) for c in answer}), terms


def _with_short_names(table: pl.DataFrame, prefixes: dict[str, str]) -> pl.DataFrame:
    """Labels a bare IRI with its local name. One that is shared or a number needs more."""
    name = pl.col("name")
    bare = table.select(pl.col("label").is_null() & _IRI & ~IS_MADE_FROM_NAME).to_series()
    if not bare.any():
        return table
    local = table.filter(bare).select(name, local=name.str.extract("([^/#:]+)[/#]?$"))
    texts = local["local"]
    escaped = texts.str.contains("%").arg_true()
    texts = texts.scatter(escaped, [unquote(text) for text in texts.gather(escaped)])
    text = pl.lit(texts).str.replace_all("_", " ").str.strip_chars()
    prefix = name.str.strip_suffix(pl.col("local")).replace_strict(
        {iri: prefix for prefix, iri in prefixes.items()}, default=None, return_dtype=pl.String
    )
    is_word = text.str.contains(r"\p{L}")
    hosted = pl.format("{} ({})", text, name.str.extract("//(?:www\\.)?([^/]+)/"))
    last_two = name.str.extract("([^/#:]+[/#:][^/#:]+)[/#]?$")
    short = pl.coalesce(
        *(pl.when(is_word & way.is_unique()).then(way) for way in (text, hosted)),
        prefix + ":" + pl.col("local"),
        pl.when(last_two.is_unique()).then(last_two),
    )
    labels = table["label"].scatter(bare.arg_true(), local.select(short).to_series())
    return table.with_columns(labels)


def _parse_literals(written: pl.Series) -> pl.DataFrame:
    """SPARQL's TSV escapes text and shortens numbers. Oxigraph reads its own writing back."""
    text = "\n".join(["?term", *written.to_list(), ""])
    solutions = ox.parse_query_results(text, ox.QueryResultsFormat.TSV)
    assert isinstance(solutions, ox.QuerySolutions)
    terms = [
        (f"<<( {term} )>>",) * 2 if isinstance(term, ox.Triple) else (str(term), term.value)
        for (term,) in solutions
    ]
    return pl.DataFrame(terms, {"term": pl.String, "name": pl.String}, orient="row")
