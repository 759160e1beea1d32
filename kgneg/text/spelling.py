"""Keys under which different spellings of one name fall together."""

import polars as pl

_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_PLAIN_FORMS = (
    dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’ʼʻ", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("‐–—−", "-")
)
UNTIDY = "[^ -~]|  |, | ,|^ | $"
"""Part of every text that `tidy` changes: a quick filter."""

_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0652\ufe0f]"
_BASE_LETTERS = dict(zip("øłđðıħØŁĐ´`", "olddihOLD''", strict=True))
_BASE_LETTERS |= {"æ": "ae", "œ": "oe", "þ": "th"}
_JOINERS = r"""[-\s._'"]"""
_FOOTNOTE = (
    r"\[(?:[0-9]{1,3}|[a-z]|(?:[Nn]ote|nb?) ?[0-9]+|[a-z]+ needed)\]|"
    r"(?:[*†‡]+|⁽?[⁰¹²³⁴-⁹ᵃᵇᶜᵈ]+⁾?)[. ]*$"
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


def loose(text: pl.Expr, keep_case: bool = False) -> pl.Expr:
    """A key without accents, dots, hyphens or spaces, for names that are probably the same.

    Marks between digits count, and so does a last hyphen.

    >>> names = pl.Series(["U.S.A.", "The Côte-d’Or", "1.5", "A-"])
    >>> pl.select(loose(pl.lit(names))).to_series().to_list()
    ['usa', 'cotedor', '1.5', 'a-']
    """
    return (
        (text if keep_case else caseless(text))
        .str.normalize("NFKD")
        .str.replace_all(rf"{_ACCENTS}|^\s+|^[Tt]he ", "")
        .str.replace(r"^([Ss])aint[- ]", "${1}t ")
        .str.replace_many(_PLAIN_FORMS | _BASE_LETTERS)
        .str.replace_all(r"(\p{L}{3})[,:/]", "$1")
        .str.replace_all(rf"{_JOINERS}+(\p{{L}})|(\p{{L}}){_JOINERS}+\b|[\s.'\"]+$", "$1$2")
        .str.replace_all(r"[-\s]+", "-")
    )


def without_footnotes(text: pl.Expr) -> pl.Expr:
    """Drops marks such as [1], † and ¹. The grade A* and the unit km² are left as they are."""
    bare = text.str.replace_all(_FOOTNOTE, "")
    is_part = text.str.contains(r"^\p{Lu}\*$|\b[ck]?m[²³]$") | (bare == "")
    return pl.when(is_part).then(text).otherwise(bare)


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
    has_rivals = spellings.select(keys).is_duplicated()
    rivals = spellings.filter(has_rivals)
    best = (
        rivals.group_by(*keys, text)
        .agg(pl.col("count").sum())
        .sort("count", text, descending=[True, False])
        .unique(keys, keep="first")
    )
    chosen = rivals.select(keys).join(best, on=keys, how="left", maintain_order="left")[text]
    return spellings[text].clone().scatter(has_rivals.arg_true(), chosen)
