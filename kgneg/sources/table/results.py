"""The results of a SPARQL query, and any table that pairs ids with labels as Wikidata's do."""

import re
from collections.abc import Iterator, Sequence

import polars as pl
import pyoxigraph as ox

from kgneg.errors import SourceError
from kgneg.sources.table import delimited
from kgneg.sources.table.grid import Grid

ASK_ANSWER = "it is the answer to an ASK query. Give that of a SELECT query."
ID = r"^(?:https?://\S+|(?:\w+:)?[QPLM][0-9]+)$"
_DESCRIBING = re.compile(r"(.+?)[_ ;]?(?:label|alt[_ ]?label|description)")


def read(text: str, form: str) -> Iterator[Grid]:
    """Results as `srx` (XML) or `tsv`, with each term as its CSV form has it."""
    if form == "srx" and re.search(r"<(?:\w+:)?triple\b", text):  # deep ones overflow the stack
        raise SourceError("it has triple terms. Select their subjects and objects instead.")
    syntax = ox.QueryResultsFormat.XML if form == "srx" else ox.QueryResultsFormat.TSV
    text = re.sub(r"\A\s*<\?xml.*?\?>", "", text) if form == "srx" else text.rstrip("\r\n") + "\n"
    try:
        results = ox.parse_query_results(text, syntax)
        if isinstance(results, ox.QueryBoolean):
            raise SourceError(ASK_ANSWER)
        table = results.serialize(format=ox.QueryResultsFormat.CSV) or b""
        if form == "srx" and not re.search(r"sparql\s*>\s*\Z", text[-100:]):
            raise SyntaxError
    except SyntaxError as error:
        line = f" at line {error.lineno}" if error.lineno else ""
        raise SourceError(
            f"its SPARQL results are cut off or malformed{line}. "
            "Download them again, and do not edit them."
        ) from error
    return delimited.read([table.decode()], ",")


def described_columns(names: Sequence[str]) -> dict[int, int]:
    """Each column that describes the ids in another, with that other.

    >>> described_columns(["item", "itemLabel", "jobLabel", "itemDescription"])
    {1: 0, 3: 0}
    """
    names = [name.lower() for name in names]
    found = ((column, _DESCRIBING.fullmatch(name)) for column, name in enumerate(names))
    return {column: names.index(match[1]) for column, match in found if match and match[1] in names}


def holds_ids(cells: pl.DataFrame, column: int) -> bool:
    own = cells.filter(column=column)["text"]
    return 2 * own.str.contains(ID).sum() > len(own)


def labels(cells: pl.DataFrame, names: Sequence[str], described: dict[int, int]) -> pl.DataFrame:
    """Each `name` with its `label`."""
    ids = {
        c: of
        for c, of in described.items()
        if re.search("(?i)(?<!alt)(?<!alt[_ ])label$", names[c])
    }
    given = cells.filter(pl.col("column").is_in(list(ids))).select(
        "row", pl.col("column").replace(ids), label="text"
    )
    pairs = given.join(cells, on=["row", "column"], maintain_order="left")
    return pairs.select(name="text", label="label").unique(maintain_order=True)
