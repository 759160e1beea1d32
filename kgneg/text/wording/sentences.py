"""Frames of negations, in words.

The frames have labels in `kind`, `property`, `value` and perhaps `condition`.
"""

import polars as pl


def claim_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """Each claim as the words `before` its value, the `value` as shown, and the words `after`."""
    condition = pl.col("condition") if "condition" in rows else pl.lit(None, pl.String)
    before = (
        pl.when(kind="grounded").then(pl.format("{} is not ", "property"))
        .when(kind="universal").then(pl.format("has no {}", "property"))
        .otherwise(pl.format("has no {} whose {} is ", "property", condition))
    )  # fmt: skip
    return rows.select(before=before, value=pl.col("value").fill_null(""), after=pl.lit(""))


def claims(rows: pl.DataFrame) -> pl.Series:
    """What each row denies, without its subject: "is not a member of the European Union"."""
    return claim_parts(rows).select(claim=pl.concat_str(pl.all())).to_series()


def statements(rows: pl.DataFrame) -> pl.Series:
    """The claims, with each row's `entity` as their subject."""
    return (rows["entity"] + ": " + claims(rows)).alias("statement")


def sentences(rows: pl.DataFrame) -> pl.Series:
    """The statements, set against the `support` of so many `peers` in the labelled `group`."""
    every = pl.when(pl.col("support") == pl.col("peers")).then("group")
    unlike = every.otherwise(pl.format("{} of {}", "support", "group"))
    reason = pl.when(pl.col("support") > 0).then("unlike " + unlike)
    whole = pl.format("{}, {}", statements(rows), reason.otherwise(pl.lit("as the source states")))
    return rows.select(sentence=whole).to_series()


def group_label() -> pl.Expr:
    """From a group's `peers`, and the `words` that its peering describes it with."""
    words = pl.col("words").str.splitn("#", 2).struct
    return pl.concat_str(words[0], "peers", words[1])
