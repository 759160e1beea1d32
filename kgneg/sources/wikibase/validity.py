"""Real dumps and endpoints hold IRIs and language tags that RDF does not allow."""

import polars as pl
import pyoxigraph as ox

from kgneg.graph.memory import TRIPLE
from kgneg.sources.wikibase.statements import LABEL, unknown_value
from kgneg.text.layout import counted

_ROWS_AT_ONCE = 100_000


def repaired(rows: pl.DataFrame, name: str) -> tuple[pl.DataFrame, list[str]]:
    """An invalid value becomes an unknown one, so that nothing is negated for want of it."""
    good, bad = _split_by_validity(rows)
    if bad.is_empty():
        return rows, []
    untagged, worse = _split_by_validity(
        bad.with_columns(pl.col("value").str.replace(r'"@[^"]*$', '"'))
    )
    worse = worse.filter(pl.col("property") != LABEL).with_columns(value=unknown_value())
    unknown, _ = _split_by_validity(worse)
    note = (
        f"{name} has {counted(bad.height, 'invalid triple')}: {untagged.height:,} read without "
        f"the language tag, {unknown.height:,} read as an unknown value, and "
        f"{bad.height - untagged.height - unknown.height:,} left out."
    )
    return pl.concat([good, untagged, unknown]), [note]


def _split_by_validity(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The valid rows, and the others."""
    invalid = []
    for start in range(0, rows.height, _ROWS_AT_ONCE):
        part = rows.slice(start, _ROWS_AT_ONCE)
        lines = part.select(pl.concat_str(*TRIPLE, pl.lit("."), separator=" ")).to_series()
        if not _is_valid(lines.str.join("\n").item()):
            invalid += [start + at for at, line in enumerate(lines) if not _is_valid(line)]
    is_invalid = pl.int_range(pl.len()).is_in(invalid)
    return rows.filter(~is_invalid), rows.filter(is_invalid)


def _is_valid(lines: str) -> bool:
    try:
        for _ in ox.parse(lines, ox.RdfFormat.N_TRIPLES):
            pass
    except SyntaxError:
        return False
    return True
