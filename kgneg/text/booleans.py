"""Columns of yes and no, 1 and 0, or ticks."""

import re

import polars as pl

from kgneg.text.spelling import loose, without_footnotes

_TICKS, _CROSSES = set("✓✔☑✅√🗸●"), set("✗✘✕✖×❌☒○")
_YES_WORDS = "yes y true t 1 x checked on present ja j wahr oui vrai si sim да 是 有 はい نعم"
_NO_WORDS = (
    "no n false f 0 unchecked off absent nein falsch nee nej non faux nao нет 否 无 無 いいえ لا ☐"
)
_YES, _NO = {*_YES_WORDS.split(), *_TICKS}, set(_NO_WORDS.split())
_UNSURE_WORDS = """unknown maybe unsure notsure dontknow donotknow unclear tbd notapplicable
    notstated notavailable noanswer nodata prefernottosay refused"""
_UNSURE = set(_UNSURE_WORDS.split())
_PAIRS_OF_LETTERS = [{"x"}, {"y", "n"}, {"j", "n"}, {"x", "n"}]
_COUNT_HEADER = re.compile(r"^(?!is |has ).*(?:\b(?:count|number|num|qty|quantity|total)\b|#)|^n ")
_COUNTRY_HEADER = re.compile(r"countr|nation|\b(?:iso|code|cc|lang)")
_MOST_SPELLINGS = 1_000


def answer(text: pl.Expr) -> pl.Expr:
    """Whether a text says yes or no, or null."""
    meanings = dict.fromkeys(_YES, True) | dict.fromkeys(_NO | _CROSSES, False)
    return _word(text).replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def answers(values: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """For a table's values: "yes", "no" or "unsure" in a yes/no property, and otherwise null.

    `values` also says which `table` each is from, and `rows` how many rows each table has.
    """
    few = values.with_row_index("at").filter(pl.len().over("property") <= _MOST_SPELLINGS)
    is_digit = pl.col("key").is_in(["0", "1"])
    heights = pl.col("table").unique().replace_strict(dict(enumerate(rows)))
    columns = (
        few.with_columns(word=pl.when(is_digit).then("key").otherwise(_word(pl.col("text"))))
        .group_by("property")
        .agg("at", "word", has_blanks=pl.col("count").sum() < heights.sum())
    )
    found = [row for row in columns.rows() if _is_boolean(row[0], set(row[2]))]
    # Beside ticks, an x means no. But where a blank means no, an x is one more tick.
    x_ticks = any(has_blanks and "x" in words for *_, words, has_blanks in found)
    result = pl.repeat(None, values.height, dtype=pl.String, eager=True)
    for _, places, words, _ in found:
        no = _NO | (_CROSSES if _YES.intersection(words) else set())
        if _TICKS.intersection(words) and not x_ticks and not no.intersection(words):
            no = {"x"}
        said = ["no" if word in no else "unsure" if word in _UNSURE else "yes" for word in words]
        result = result.scatter(places, said)
    return result


def _word(text: pl.Expr) -> pl.Expr:
    return loose(without_footnotes(text).str.replace(r"(\p{L}) ?\(.*\)$|(\p{L})!$", "$1$2"))


def _is_boolean(header: str, words: set[str]) -> bool:
    words, header = words - _UNSURE, " ".join(re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+|#", header))
    if not words or not words <= _YES | _NO | _CROSSES:
        return False
    if words <= {"0", "1"}:
        return not _COUNT_HEADER.search(header.lower())
    if words <= {"no", "si", "ja"}:  # Norway, Slovenia, Japanese
        return not _COUNTRY_HEADER.search(header.lower())
    if all(re.fullmatch("[a-z]", word) for word in words):  # F alone is a sex, and x, y are names
        return words == {"t", "f"} or any(words <= pair for pair in _PAIRS_OF_LETTERS)
    return True
