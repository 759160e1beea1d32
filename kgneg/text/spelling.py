"""Keys under which different spellings of one name fall together."""

import polars as pl

_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_PLAIN_FORMS = (
    dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("‐–—−", "-")
)


def tidy(text: pl.Expr) -> pl.Expr:
    """Evens out Unicode form, typographic punctuation and spacing. Keeps case."""
    return (
        text.str.normalize("NFKC")
        .str.replace_many(_PLAIN_FORMS)
        .str.replace_all(r"\s{2,}|[^\S ]", " ")
        .str.replace_all(" ?, | ,", ",")
        .str.strip_chars()
    )


def caseless(text: pl.Expr) -> pl.Expr:
    return text.str.to_uppercase().str.to_lowercase()  # by way of capitals, ß meets ss


def fold(text: pl.Expr) -> pl.Expr:
    return caseless(tidy(text))


def folded(names: list[str]) -> list[str]:
    """
    >>> folded(["Straße", " STRASSE", "O’Neil  Jr"])
    ['strasse', 'strasse', "o'neil jr"]
    """
    return pl.select(fold(pl.lit(pl.Series(names, dtype=pl.String)))).to_series().to_list()


def commonest(spellings: pl.DataFrame, text: str, *keys: str) -> pl.Series:
    """For each row, the `text` used most under its keys. A tie goes to the first by code point.

    `spellings` has a `count` column, and may list a spelling more than once.
    """
    uses = pl.col("count").sum().over(*keys, text)
    best = pl.when(pl.col("uses") == pl.col("uses").max().over(keys)).then(pl.col(text))
    if spellings.n_unique(keys) == spellings.height:
        return spellings[text]
    return spellings.with_columns(uses=uses).select(best.min().over(keys)).to_series()
