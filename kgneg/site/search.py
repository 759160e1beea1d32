"""Search by any part of a name, whatever its case and accents."""

import numpy as np
import polars as pl

from kgneg.site.catalogue import Catalogue

MAX_WORDS = 8


def key(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents or punctuation. search.js does the same in a static site."""
    plain = text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
    return plain.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()


class SearchIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        is_property = catalogue.facts_by_property.sizes > 0
        negations = catalogue.negations_of.sizes
        mentions = catalogue.facts_by_entity.sizes + catalogue.facts_by_value.sizes + negations
        local = pl.col("iri").str.extract("([^/#:]+)$")
        identifier = pl.when("is_made").then("name").otherwise(local)
        words = pl.concat_str("text", "identifier", separator=" ", ignore_nulls=True)
        self.entries = (
            catalogue.terms.with_columns(
                weight=mentions + catalogue.facts_by_property.sizes,
                about=pl.Series(np.where(is_property, -1, negations)),
                identifier=pl.when(identifier != pl.col("text")).then(identifier),
            )
            .filter(pl.col("iri").is_not_null())
            .sort(-pl.col("weight"), "number")
            .select(
                "number",
                key=" " + key(words) + " ",
                about=pl.concat_str(
                    "identifier",
                    pl.when(about=-1).then(pl.lit("property"))
                    .when(about=1).then(pl.lit("1 negation"))
                    .when(pl.col("about") > 1).then(pl.format("{} negations", "about")),
                    separator=" · ",
                    ignore_nulls=True,
                ),
            )
        )  # fmt: skip
        """Each thing's `number`, its `key` between spaces, and a few words `about` it."""

    def find(self, text: str, limit: int) -> pl.DataFrame:
        """Exact matches first, then prefixes of the name, prefixes of a word, and substrings."""
        wanted = pl.select(key(pl.lit(text))).item()
        if not wanted:
            return self.entries.clear()
        found = self.entries.filter(self.entries["key"].str.starts_with(f" {wanted}"))
        if found.height < limit:
            found = containing(self.entries, wanted)
        keys = found["key"]
        closeness = (
            (keys == f" {wanted} ").to_numpy().astype(np.int8)
            + keys.str.starts_with(f" {wanted}").to_numpy()
            + keys.str.contains(f" {wanted}", literal=True).to_numpy()
        )
        return found[np.argsort(-closeness, kind="stable")[:limit]]


def containing(entries: pl.DataFrame, wanted: str) -> pl.DataFrame:
    """The entries whose `key` has every word."""
    for word in sorted(wanted.split(), key=len, reverse=True)[:MAX_WORDS]:
        entries = entries.filter(entries["key"].str.contains(word, literal=True))
    return entries
