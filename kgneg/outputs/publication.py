"""The negations of one or more runs, in terms, as every RDF output and the store take them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Run

TERMS = ("entity", "property", "value", "condition")
CLAIM = ("kind", "property", "condition", "value")
RANKED = (
    "entity",
    "rank",
    "kind",
    "property",
    "value",
    "frequency",
    "support",
    "peers",
    "confidence",
)
OF_RUNS = ("negations", "groups", "members", "includes")


@dataclass(frozen=True)
class Publication:
    """Each frame but `terms` starts with its rows' `run`. Later runs come later."""

    minter: Minter
    runs: list[Run]
    negations: pl.DataFrame
    """The ranked columns, with each negation's `id` and `group`, and any `verdict`."""
    groups: pl.DataFrame
    """Each `group`'s `peers` and `label`."""
    members: pl.DataFrame
    """A `group` and a `member`. Only a store lists members."""
    includes: pl.DataFrame
    """A `group`, and a `part`: another group whose members are also its own."""
    terms: pl.DataFrame
    """Each `term`'s `name`, its `label` if the source has one, and a `literal` to label it with."""

    @property
    def has_verdicts(self) -> bool:
        return "verdict" in self.negations.columns and self.negations["verdict"].count() > 0

    def of_runs(self, ids: Sequence[str]) -> "Publication":
        kept = {name: getattr(self, name).filter(pl.col("run").is_in(ids)) for name in OF_RUNS}
        return replace(self, runs=[run for run in self.runs if run.id in ids], **kept)

    def where(self, condition: pl.Expr) -> "Publication":
        return replace(self, negations=self.negations.filter(condition))

    def merged(self) -> "Publication":
        """A negation that several runs found stands once, as the latest found it."""
        return self.where(pl.col("id").is_last_distinct()) if len(self.runs) > 1 else self

    def mentioned(self) -> pl.DataFrame:
        """The rows of `terms` that the negations use."""
        used = pl.concat([self.negations[name].unique() for name in TERMS])
        return self.terms.filter(pl.col("term").is_in(used.implode()))

    def ranked(self) -> pl.DataFrame:
        """The negations as ranked rows, with names in place of terms."""
        rows, terms = self.negations, self.mentioned()
        used = TERMS if rows["condition"].count() else TERMS[:3]

        def column(name: str, part: str) -> pl.Expr:
            return pl.col(name).replace_strict(terms["term"], terms[part], return_dtype=pl.String)

        named = rows.with_columns(
            pl.col("kind").cast(pl.String), *(column(n, "name") for n in used)
        )
        labels = rows.select(column(name, "label").alias(f"{name}_label") for name in used)
        named = named.select(*RANKED, *used[3:])
        named = named.hstack(labels) if terms["label"].count() else named
        asserted, verdict = ["asserted"] * rows["asserted"].any(), ["verdict"] * self.has_verdicts
        return named.hstack(rows.select(*asserted, "salience", *verdict))


def negation_ids(
    rows: pl.DataFrame, entity: pl.Series, statement: pl.Series, run: Run
) -> pl.Series:
    """An id depends on what is negated and by which method, so it survives edits to the source.

    `entity` and `statement` number the rows' own, so that each is hashed once.
    """
    claim = pl.concat_str("property", "condition", "value", separator=" ", ignore_nulls=True)
    return _digests(entity, rows, run.method_id + pl.col("entity")) + _digests(
        statement, rows, claim
    )


def _digests(keys: pl.Series, rows: pl.DataFrame, text: pl.Expr) -> pl.Series:
    first = keys.arg_unique()
    texts = rows[first].select(text.cast(pl.Binary)).to_series().to_list()
    digests = [hashlib.blake2b(each, digest_size=8).hexdigest() for each in texts]
    return keys.replace_strict(
        keys[first], pl.Series(digests, dtype=pl.String), return_dtype=pl.String
    ).cast(pl.String)
