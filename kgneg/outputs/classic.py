"""The layout of the method's original tool: `entity<TAB>[1: ¬(property; value)=0.72 2: ...]`."""

from typing import IO

import polars as pl

from kgneg.outputs.tabular import in_parts, inert


def write(rows: pl.DataFrame, entities: pl.Series, file: IO[bytes]) -> None:
    """`rows` holds the ranked columns, and each row's `place` in `entities`."""
    # Python rounds the binary value half to even, as the original's Java does.
    frequencies = rows["frequency"].unique()
    texts = pl.Series([f"{round(share, 2):g}" for share in frequencies], dtype=pl.String)
    path = pl.concat_str("property", "condition", separator=" / ", ignore_nulls=True)
    item = pl.format(
        "{}: ¬({}; {})={}",
        "rank",
        path,
        pl.col("value").fill_null("*"),
        pl.col("frequency").replace_strict(frequencies, texts, return_dtype=pl.String),
    )
    lines = entities.to_frame("entity").with_row_index("place")
    for part in in_parts(lines, "classic"):
        own = rows.filter(pl.col("place").is_between(part["place"].min(), part["place"].max()))
        lists = own.select("place", item=item).group_by("place").agg("item")
        items = pl.col("item").list.join(" ").fill_null("")
        line = pl.format(
            "{}\t{}\n", _cell(inert(pl.col("entity"))), _cell(pl.format("[{}]", items))
        )
        text = part.join(lists, on="place", how="left", maintain_order="left").select(
            line.str.join("")
        )
        file.write(text.item().encode())


def _cell(text: pl.Expr) -> pl.Expr:
    """The original never quotes, so this quotes only what would otherwise break the line."""
    quoted = pl.format('"{}"', text.str.replace_all('"', '""', literal=True))
    return pl.when(text.str.contains('[\t\r\n]|^"')).then(quoted).otherwise(text)
