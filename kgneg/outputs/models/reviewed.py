"""Verdicts as QuickStatements: a refuted negation is a new statement, a confirmed one `novalue`.

A Wikibase cannot say that an item lacks one value. And RDF has lost a date's precision and a
quantity's unit, so those are left to a person.
"""

import polars as pl

from kgneg.graph import wikibase
from kgneg.outputs.models.novalue import UNSAFE_IN_A_COMMENT
from kgneg.text.layout import counted

_TEXT = r'"[^"\\|*\p{C}]*"'


def quickstatements(verdicts: pl.DataFrame, terms: pl.DataFrame) -> tuple[bytes, list[str]]:
    """The commands, and notes on what they leave out."""

    def identifier(column: str) -> pl.Expr:
        name = pl.col(column).replace_strict(terms["term"], terms["name"], default=None)
        found = name.str.extract(f"(?:^|/entity/|/prop/direct/)({wikibase.ID})$")
        return pl.when(pl.col(column).str.starts_with("<")).then(found)

    value = pl.col("value")
    text = value.str.extract(f"^({_TEXT}(?:@.*)?)$").str.replace(f"^({_TEXT})@(.*)", "$2:$1")
    written = pl.coalesce(
        identifier("value"), text, pl.when(value.is_null()).then(pl.lit("novalue"))
    )
    day = "reviewed on " + pl.col("reviewed").str.head(10)
    comment = pl.concat_str(day, "note", separator=": ", ignore_nulls=True)
    line = pl.format(
        "{}\t{}\t{} /* {} */\n",
        *(identifier("entity"), identifier("property"), written),
        comment.str.replace_all(UNSAFE_IN_A_COMMENT, " "),
    )
    lines = verdicts.filter((pl.col("verdict") == "refuted") | value.is_null()).select(line)[:, 0]
    notes = [f"Exported {counted(lines.count(), 'edit')}."]
    if grounded := verdicts.height - len(lines):
        notes.append(f"Left out {grounded:,} confirmed: a Wikibase cannot deny a single value.")
    if foreign := lines.null_count():
        notes.append(f"Left out {foreign:,} with a date, a quantity, or names in place of ids.")
    return "".join(lines.drop_nulls()).encode(), notes
