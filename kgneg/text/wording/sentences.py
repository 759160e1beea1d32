"""Frames of negations, in words.

A frame has labels in `kind`, `property` and `value`. These columns are used if it has them:

- `condition`, of a conditional negation
- `asserted` or `is_flag`, by which a value of 1 is known to mean yes
- `instead`, what the entity has in the value's place
- `template`, a user's words for the property
- `pronoun`, "its" or "their"
"""

import re

import polars as pl

from kgneg.errors import UsageError
from kgneg.text.wording import english
from kgneg.text.wording.phrases import phrase

_TEXTS = ("kind", "property", "value", "condition", "instead", "template", "pronoun")
_CLAIM = ("kind", "property", "value", "condition", "template", "is_flag")
_PARTS = ("before", "shown", "after")
_YES = "(?i)^(?:yes|true|[✓✔☑✅])$"
_RANGE = r"(?:under|before) \W{0,2}[0-9].*|\W{0,2}[0-9].* or (?P<upwards>more|later)"
_ENTITY, _VALUE = "{entity}", "{value}"


def claim_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """Each claim as the words `before` its value, the `value` as shown, and the words `after`."""
    rows = _with_defaults(rows)
    distinct = rows.select(_CLAIM).unique()
    parts = [_parts(*claim) for claim in distinct.iter_rows()]
    worded = distinct.hstack(pl.DataFrame(parts, dict.fromkeys(_PARTS, pl.String), orient="row"))
    rows = rows.join(worded, on=_CLAIM, how="left", nulls_equal=True, maintain_order="left")
    before, after = pl.col("before"), pl.col("after")
    if rows["template"].count():
        entity = pl.col("entity") if "entity" in rows else pl.lit("it")
        before, after = (part.str.split(_ENTITY).list.join(entity) for part in (before, after))
    instead = pl.when(kind="grounded", is_flag=False).then(" (" + pl.col("instead") + ")")
    return rows.select(before=before, value="shown", after=after + instead.fill_null(""))


def claims(rows: pl.DataFrame) -> pl.Series:
    """What each row denies, without its subject: "is not a member of the European Union"."""
    return claim_parts(rows).select(claim=pl.concat_str(pl.all())).to_series()


def statements(rows: pl.DataFrame) -> pl.Series:
    """The claims, with each row's `entity` as their subject."""
    rows = _with_defaults(rows).with_columns(claims(rows))
    has_subject = pl.col("template").str.contains(_ENTITY, literal=True)
    whole = pl.when(has_subject).then("claim").otherwise(pl.format("{} {}", "entity", "claim"))
    return rows.select(statement=whole).to_series()


def contrasts(rows: pl.DataFrame) -> pl.Series:
    """Such as "unlike 25 of its 30 peers", from `support`, `peers` and the `group`'s label."""
    group, support = pl.col("group"), pl.col("support")
    count = _with_commas(pl.col("peers"))
    own = pl.concat_str("pronoun", count, pl.lit("peers"), separator=" ", ignore_nulls=True)
    peers = (
        pl.when(group.str.contains("^the [0-9,]+ most similar$"))
        .then(own)
        .otherwise(group.str.replace("^([0-9])", "the $1").str.replace("[0-9]+", count))
    )
    every = "all " + peers.str.strip_prefix("all ").str.replace("^the ", "of the ")
    some = pl.format("{} of {}", _with_commas(support), peers)
    unlike = "unlike " + pl.when(support == pl.col("peers")).then(every).otherwise(some)
    stated = pl.when("asserted").then(pl.lit("as the source states"))
    contrast = pl.when(support > 0).then(unlike).otherwise(stated)
    return _with_defaults(rows).select(contrast=contrast).to_series()


def sentences(rows: pl.DataFrame) -> pl.Series:
    """The statements, each with its contrast if it has one."""
    both = pl.DataFrame([statements(rows), contrasts(rows)])
    return both.select(sentence=pl.concat_str(pl.all(), separator=", ", ignore_nulls=True))[:, 0]


def group_label() -> pl.Expr:
    """From a group's `peers`, and the `words` that its peering describes it with."""
    words = pl.col("words").str.splitn("#", 2).struct
    return pl.concat_str(words[0], "peers", words[1])


def checked_template(text: str) -> str:
    """
    >>> checked_template("{entity} does not fly to {}.")
    'does not fly to {value}'
    """
    text = text.strip().removeprefix(f"{_ENTITY} ").removesuffix(".").replace("{}", _VALUE)
    if not text or text.count(_VALUE) > 1 or set(re.findall("{.*?}", text)) - {_ENTITY, _VALUE}:
        raise UsageError(
            f"The template {text!r} may hold {_ENTITY}, and {_VALUE} once. "
            f"Write it like 'does not fly to {_VALUE}'."
        )
    return text


def _with_commas(number: pl.Expr) -> pl.Expr:
    backwards = number.cast(pl.String).str.reverse()
    return backwards.str.replace_all(r"([0-9]{3})\B", "$1,").str.reverse()


def _with_defaults(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in _TEXTS if name not in rows),
        *(pl.lit(False).alias(name) for name in ("asserted", "is_flag") if name not in rows),
    ).cast(dict.fromkeys(_TEXTS, pl.String))
    value, template = pl.col("value"), pl.col("template")
    is_ticked = value.str.contains("^(?i:1|1.0|[xyt])$") & pl.col("asserted")
    is_flag = (pl.col("is_flag") | value.str.contains(_YES) | is_ticked).fill_null(False)
    is_flag &= pl.col("kind") != "conditional"
    # A template with {value} words the negations of a value, and one without words the others.
    shows_value = (pl.col("kind") == "grounded") & ~is_flag
    fits = template.str.contains(_VALUE, literal=True) == shows_value
    fits &= pl.col("kind") != "conditional"
    return rows.with_columns(is_flag=is_flag, template=pl.when(fits).then(template))


def _parts(
    kind: str,
    label: str,
    value: str | None,
    condition: str | None,
    template: str | None,
    is_flag: bool,
) -> tuple[str, str, str]:
    words = phrase(label)
    if template:
        before, found, after = template.partition(_VALUE)
        return before, (value or "") if found else "", after
    if is_flag or value is None:
        return words.yes if is_flag else words.any, "", ""
    if kind == "conditional":
        pattern = f"{words.any} {_relative_clause(condition or '')}"
    elif bounds := re.fullmatch(_RANGE, value):
        of, in_ = ("of ", "in ") if bounds["upwards"] else ("", "")
        pattern = words.range.replace("{of}", of).replace("{in}", in_)
    elif re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]+/[0-9]+/[0-9]+", value):
        pattern = words.value.replace(" in {}", " on {}")
    else:
        pattern = words.value
    before, _, after = pattern.partition("{}")
    if before.endswith("{a}"):
        article = english.indefinite(value) + " "
    else:
        is_common = before.endswith("{the}") and value.rpartition(" ")[2].islower()
        is_apposed = " the " in before or before.endswith(" type ")
        article = "the " if is_common or (english.takes_the(value) and not is_apposed) else ""
    return before.removesuffix("{a}").removesuffix("{the}") + article, value, after


def _relative_clause(label: str) -> str:
    """
    >>> _relative_clause("country"), _relative_clause("located in"), _relative_clause("P17")
    ('whose country is {}', 'that is located in {}', 'with {} under “P17”')
    """
    denial = phrase(label).value
    if noun := re.fullmatch("does not have {} as an? (.+)", denial):
        return f"whose {noun[1]} is {{}}"
    if denial.startswith(("is not ", "was not ", "has not ")):
        return "that " + denial.replace(" not ", " ", 1)
    if verb := re.fullmatch(r"does not (?!have|speak,)(\S+)(.*)", denial):
        return f"that {english.third_person(verb[1])}{verb[2]}"
    return f"with {{}} under “{label.replace('{', '(')}”"
