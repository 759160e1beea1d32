"""Search by any part of a name, whatever its case and accents."""

import json

import numpy as np
import polars as pl

from kgneg.graph.arrays import Bools
from kgneg.site.catalogue import BOOKKEEPING, Catalogue

MAX_WORDS = 8
LETTERS = dict(zip("øłđðıħς", "olddihσ", strict=True)) | {
    "æ": "ae",
    "œ": "oe",
    "ß": "ss",
    "þ": "th",
}
"""Those that Unicode does not take apart, as people type them."""


def key(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents or punctuation. search.js does the same in a static site."""
    plain = text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
    return plain.str.replace_many(LETTERS).str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()


class SearchIndex:
    letters = json.dumps(LETTERS, ensure_ascii=False)
    """For search.js."""

    def __init__(self, catalogue: Catalogue) -> None:
        is_property = catalogue.facts_by_property.sizes > 0
        negations = catalogue.negations_of.sizes
        mentions = catalogue.facts_by_entity.sizes + catalogue.facts_by_value.sizes + negations
        local = pl.col("iri").str.extract("([^/#:]+)$")
        identifier = pl.when("is_made").then("name").otherwise(local)
        names = pl.concat_str(
            key(pl.col("text")), key(pl.col("identifier")), separator="| ", ignore_nulls=True
        )
        self.entries = (
            catalogue.terms.with_columns(
                weight=mentions + catalogue.facts_by_property.sizes,
                about=pl.Series(np.where(is_property, -1, negations)),
                identifier=pl.when(identifier != pl.col("text")).then(identifier),
            )
            .filter(pl.col("iri").is_not_null(), ~pl.col("term").is_in(BOOKKEEPING))
            .sort(-pl.col("weight"), "number")
            .select(
                "number",
                key="| " + names + "|",
                about=pl.concat_str(
                    "identifier",
                    pl.when(about=-1).then(pl.lit("property"))
                    .when(about=1).then(pl.lit("1 negation"))
                    .when(pl.col("about") > 1).then(pl.format("{} negations", "about")),
                    separator=" · ",
                    ignore_nulls=True,
                ),
            )
            .with_columns(joined=joined(pl.col("key")))
        )  # fmt: skip
        """Each thing's `number`, a `key` such as "| niger| q1032|", and a few words `about` it."""

    def find(self, text: str) -> pl.DataFrame:
        """Whole names first, then whole words and the starts of names or words, then any part."""
        wanted = pl.select(key(pl.lit(text))).item()
        found = containing(self.entries, text) if wanted else self.entries.clear()
        whole = wanted.replace(" ", "")

        def has(column: str, part: str) -> Bools:
            return found[column].str.contains(part, literal=True).to_numpy()

        closeness = (
            4 * has("joined", f"|{whole}|")
            + (has("key", f" {wanted} ") | has("key", f" {wanted}|"))
            + has("joined", f"|{whole}")
            + has("key", f" {wanted}")
        )
        return found[np.argsort(-closeness, kind="stable")]


def joined(keys: pl.Expr) -> pl.Expr:
    """Without spaces, so that "spiderman" finds Spider-Man."""
    return keys.str.replace_all(" ", "", literal=True)


def containing(entries: pl.DataFrame, text: str) -> pl.DataFrame:
    """The entries whose `joined` key has every word of the text."""
    words = pl.select(key(pl.lit(text))).item().split()
    for word in sorted(words, key=len, reverse=True)[:MAX_WORDS]:
        entries = entries.filter(entries["joined"].str.contains(word, literal=True))
    return entries
