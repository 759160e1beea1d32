"""Writes real data as the clean table that the SQL baseline needs: an entity a row, with lists.

Usage: clean_table.py SOURCE OUT.tsv
SOURCE is a folder of CoDEx's splits, or the CSV of Olympic athletes.
"""

import sys
from pathlib import Path

import polars as pl

FACT = ["name", "property", "value"]


def facts(source: Path) -> pl.DataFrame:
    if source.is_dir():
        splits = [source / f"{split}.txt" for split in ("train", "valid", "test")]
        return pl.read_csv(splits, separator="\t", has_header=False, new_columns=FACT)
    rows = pl.read_csv(source, infer_schema=False).with_columns(name="athlete " + pl.col("id"))
    return rows.drop("id").unpivot(index="name", variable_name="property").drop_nulls()


def main(source: str, out: str) -> None:
    cells = (
        facts(Path(source))
        .with_columns(pl.col("value").str.replace_all('[,"]', ""))
        .group_by("name", "property", maintain_order=True)
        .agg(pl.col("value").unique(maintain_order=True).str.join(","))
    )
    cells.pivot("property", index="name").write_csv(out, separator="\t", quote_style="never")


if __name__ == "__main__":
    main(*sys.argv[1:])
