"""Every way in which a value could be read as a list, whatever the reader made of its cell.

Each way, numbered as in the column `way`, divides the items of the one before:

0. The value is one item.
1. Punctuation and symbols of any script separate, except within a date, time, number or URL.
2. So do "and" and its kin, dashes, full stops and the numbers of a numbered list.
3. So do commas between digits, unless they can only group thousands.
4. So do hyphens, and then spaces, if each piece is a code or an item elsewhere in the property.
   That keeps "Guinea" out of "Equatorial Guinea". In "singer-songwriter", one such piece will do.
"""

import polars as pl

from kgneg.sources.table.lists import WORDED_DATE
from kgneg.text.spelling import without_footnotes

_ITEM = pl.col("item")
_NAME = pl.struct("family", _ITEM.str.to_lowercase().str.replace_all(".", "", literal=True)).hash()
_WORD = r"[\p{L}\p{N}]"
_CUT = "\x1f"
"""Put in place of each separator, so that one split finds them all."""

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_DATES = rf"^(?:{_DAY}(?:T[0-9:.]+)?\|?)+$"
_MARKUP = r"(?i)<br ?/?>|</?(?:li|ul|ol|p)>|&amp;|\\[nrt]\b|(?m:^o )|[①-⒛❶-➓]|\band/or\b|' +'"
_ENUMERATOR = r"(\p{L}) ((?:[0-9]{1,2}[.)]|(?:[b-h]|i{2,3}|iv)\)) )| (https?://)"
_KEPT_WHOLE = (
    rf"(?i:{WORDED_DATE})|{_DAY}|https?://[^\s,;|\"'<>\]}}]+|[0-9](?:,[0-9]+)+|[<>≤≥]=? ?[0-9]|"
    r"\b(?:[0-9]{1,4}/[0-9]{1,2}/[0-9]{2,4}|[0-9]{4}/[0-9]{1,2}|[0-9]{1,2}/[0-9]{4})\b|"
    r"[0-9]:[0-9]{2}(?::[0-9]{2})?\b|km/h"
)
_IN_AN_ITEM = r"[\p{L}\p{N}\p{M}\p{Sc}\p{Cf}\p{Pd} \u00a0\u202f.'’_+#%°−--[〜]]"
_CONJUNCTIONS = (
    r"(?i:and|or|und|oder|with|plus|vs\.?|versus|feat\.?|ft\.|as well as|then)|"
    "et|ou|y|e|o|en|och|og|i|a|x|ja|és|și|ve|dan|và|и|или|та|και|و|או|और|및"
)
_WORDED_SEPARATOR = (
    rf" (?:{_CONJUNCTIONS}) |"
    r"(?i:^ ?(?:and|both|either|also) | etc\.?$)|[和与與及或とや]|และ|[와과] | [وו]|"
    r"(?:^| )[-+.]+ |(?:^| )#|[\p{Pd}--[-‐‑]]|--+|\.{2,}|\b {2,}\b"
)
_THOUSANDS = r"[\p{Sc}].*,[0-9]{3}\b|,0[0-9]{2}\b|,[0-9]{3} ?[\p{L}\p{Sc}%]"
_COMPOUND = r"^\p{L}{3,}(?:-\p{L}{3,})+$"
_PREFIXED = "(?i)^(?:non|anti|semi|vice|pre|post|sub|pseudo|neo)-"
_CODE = r"^(?:\p{Lu}+|\p{Lu}*[0-9][-\p{Lu}0-9./:]*)$"


def of(spellings: pl.DataFrame) -> pl.DataFrame:
    """Each `item` in each `way` to read a `spelling`, with its `family`.

    `spellings` also has `is_prose`, and the `text` and `key` of a table's values.
    An item `is_guess` if it stands nowhere else, like the 2 of "Canada-2".
    """
    text, key = pl.col("text"), pl.col("key")
    # The key has what the reader knew of the column's order of day and month, and decimal mark.
    # The text is safer where the key is in UTC, or where the mark decides between 1.2 and 1200.
    is_date = key.str.contains(_ISO_DATES) & ~text.str.contains(r":\d\d ?[-+]\d|\|")
    is_number = key.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$") & ~text.str.contains(
        r"^-?[0-9]{1,3}[.,][0-9]{3}$"
    )
    whole = pl.when(is_date | is_number).then(key.str.split("|")).otherwise(text.str.split(_CUT))
    wholes = spellings.select("spelling", "family", item=whole, is_guess=False, way=0)
    found = [wholes.explode("item")]
    is_settled = is_date & ~text.str.contains(r"^\d\d?/\d\d?/\d\d$")  # 10/20/30 may be a list
    texts = spellings.filter(~is_settled, ~text.str.contains(r"^[0-9A-Za-z]+$|^-?[0-9]*\.[0-9]+$"))
    texts = texts.select("spelling", "family", "is_prose", item=text, is_guess=False)
    is_marked = texts["item"].str.contains(f"[^0-9A-Za-z ]|{_WORDED_SEPARATOR}")
    current = texts.filter(is_marked)
    for pieces in (_at_punctuation(), _at_words(), _at_digit_commas()):
        current = _divided(current, pieces)
        found.append(_changed(current, len(found)))
    current = current.drop("is_new").with_columns(_ITEM.str.strip_chars())
    current = pl.concat([current, texts.filter(~is_marked)])
    for marks in (r"\b[-‐‑/:,]\b|_|\b\.(\p{L})", r"\s"):
        current = _divided_if_known(current, marks, pl.concat(found).select(_NAME).to_series())
        found.append(_changed(current, len(found)))
    return pl.concat(found)


def _at_punctuation() -> pl.Expr:
    text = (
        _ITEM.str.replace_all(_MARKUP, _CUT)
        .str.replace_all(r"\\[nrt](\p{Lu})", f"{_CUT}$1")
        .str.replace_all(_ENUMERATOR, f"$1{_CUT}$2$3")
        .str.replace_all(f"({_DAY})-", f"$1{_CUT}")
    )
    items = without_footnotes(text).str.extract_all(
        rf"^\p{{Lu}}\*$|(?:{_KEPT_WHOLE}|{_IN_AN_ITEM})+"
    )
    # Pictures are items only where there are no words.
    return (
        pl.when(text.str.contains(_WORD))
        .then(items)
        .otherwise(text.str.extract_all(r"[^\p{P}\s|]+"))
    )


def _at_words() -> pl.Expr:
    return (
        _ITEM.str.replace_all(_WORDED_SEPARATOR, _CUT)
        .str.replace_all(r"(\w\w|[0-9])\. ", f"$1{_CUT}")
        .str.replace_all(r"(\w\+*)\+(\p{L})|([0-9])\+([0-9])", f"$1$3{_CUT}$2$4")
        .str.split(_CUT)
    )


def _at_digit_commas() -> pl.Expr:
    cut = _ITEM.str.replace_all(r"\b,\b", _CUT)
    return pl.when(_ITEM.str.contains(_THOUSANDS)).then(_ITEM).otherwise(cut).str.split(_CUT)


def _divided(items: pl.DataFrame, pieces: pl.Expr) -> pl.DataFrame:
    """A row for each piece of each `item`, which says whether it `is_new`."""
    piece, spelling = pl.col("piece"), pl.col("spelling")
    has_words = piece.str.contains(_WORD)
    return (
        items.with_columns(piece=pieces)
        .explode("piece")
        .with_columns(piece=without_footnotes(piece))
        .with_columns(is_new=spelling.is_in(spelling.filter(piece != _ITEM).implode()))
        .filter(has_words | (~_ITEM.str.contains(_WORD) & piece.str.contains(r"\S")))
        .with_columns(item=piece)
        .drop("piece")
    )


def _divided_if_known(items: pl.DataFrame, marks: str, known: pl.Series) -> pl.DataFrame:
    """Divides an item at the marks if its pieces are `known` items of the property, or codes."""
    at, name, is_known = pl.col("at"), pl.col("name"), pl.col("is_known")
    items = items.with_columns(is_new=False, at=pl.int_range(pl.len(), dtype=pl.UInt32))
    pieces = (
        items.filter(
            ~pl.col("is_prose"), _ITEM.str.contains(marks), ~_ITEM.str.contains(_ISO_DATES)
        )
        .with_columns(is_compound=_ITEM.str.contains(_COMPOUND) & ~_ITEM.str.contains(_PREFIXED))
        .with_columns(_ITEM.str.replace_all(marks, f"{_CUT}$1").str.split(_CUT), is_new=True)
        .explode("item")
        .filter(_ITEM != "")
    )
    pieces = _with_known_pairs(pieces, known).with_columns(name=_NAME)
    # Where most words both start and end values, they are tags: "red green", "green red".
    starts, ends = (name.filter(at.ne_missing(at.shift(by))).implode() for by in (1, -1))
    is_tag = name.is_in(starts) & name.is_in(ends) & _ITEM.str.contains(r"\p{L}")
    pieces = pieces.with_columns(is_known=name.is_in(known.implode()), is_tag=is_tag)
    share, count = (is_known | pl.col("is_tag")).mean(), pl.len()
    are_tags = (share >= pl.when(count < 50).then(0.9).otherwise(0.6)).over("family")
    pieces = pieces.with_columns(is_known | (pl.col("is_tag") & are_tags), are_tags=are_tags)
    is_plain = is_known | pl.col("are_tags") | pl.col("is_compound") | _ITEM.str.contains(_CODE)
    pieces = pieces.join(pieces.filter(~is_plain), on="at", how="anti")
    pieces = pieces.filter(is_known.any().over(at)).with_columns(is_guess=~is_known)
    undivided = items.join(pieces, on="at", how="anti")
    return pl.concat([undivided, pieces.select(items.columns)]).drop("at")


def _with_known_pairs(pieces: pl.DataFrame, known: pl.Series) -> pl.DataFrame:
    """Joins "Science" and "Fiction" again in "Action Science Fiction", if that is an item."""
    at, is_known = pl.col("at"), _NAME.is_in(known.implode())
    has_third = (at == at.shift(1)) | (at == at.shift(-2))
    if not pieces.select((at == at.shift(-2)).any()).item():
        return pieces
    pairs = pieces.select("family", item=_ITEM + " " + _ITEM.shift(-1)).select(is_known).to_series()
    is_pair = pl.lit(pairs) & (at == at.shift(-1)) & has_third & ~(is_known | is_known.shift(-1))
    pieces = pieces.with_columns(is_pair=is_pair.fill_null(False))
    joined = pl.when("is_pair").then(_ITEM + " " + _ITEM.shift(-1)).otherwise(_ITEM)
    return pieces.with_columns(item=joined).filter(~pl.col("is_pair").shift(1, fill_value=False))


def _changed(items: pl.DataFrame, way: int) -> pl.DataFrame:
    """The items of the spellings that this way divides further than the one before."""
    changed = items.filter("is_new")["spelling"].implode()
    return items.filter(pl.col("spelling").is_in(changed)).select(
        "spelling", "family", _ITEM.str.strip_chars(), "is_guess", way=way
    )
