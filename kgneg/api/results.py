"""The answer to a SPARQL query over a store."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import pyoxigraph as ox

from kgneg.errors import UsageError, unknown
from kgneg.graph.namespaces import NAMESPACES, shortened
from kgneg.options import File
from kgneg.outputs import targets
from kgneg.store.answers import SavedAnswer
from kgneg.text.layout import aligned

if TYPE_CHECKING:
    import polars as pl

Value: TypeAlias = str | int | float | bool | None
SOLUTION_FORMATS = ("tsv", "csv", "json", "xml", "srj", "srx")
GRAPH_FORMATS = (*targets.RDF, "n3", "json", "xml")
_NUMBERS = {"integer": int, "decimal": float, "double": float, "float": float}


class Results:
    """Rows as dictionaries: IRIs and text are strings, and numbers are numbers.

    The triples of a CONSTRUCT or DESCRIBE are rows too. The answer to an ASK is its truth value.
    """

    def __init__(self, answer: SavedAnswer, inputs: Sequence[Path]) -> None:
        """`inputs` are the files that `write` must not overwrite."""
        self._answer, self._inputs, self.variables = answer, inputs, answer.variables

    def __iter__(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.variables, map(_value, row), strict=True)) for row in self._rows())

    def __bool__(self) -> bool:
        return bool(self._answer.read()) if self._answer.is_boolean else any(True for _ in self)

    def __repr__(self) -> str:
        if self._answer.is_boolean:
            return str(bool(self)).lower()
        lines, texts = [self.variables], set()
        for row in self._rows():
            texts |= {at for at, term in enumerate(row) if isinstance(_value(term), str)}
            lines.append(list(map(self._shown, row)))
        return aligned(lines, left=texts)

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        rows = list(self)
        return pl.DataFrame({n: [row[n] for row in rows] for n in self.variables}, strict=False)

    def write(self, *files: File, format: str | None = None) -> None:
        """Writes a SPARQL results format or an RDF syntax. The extension is the default format."""
        is_graph = self._answer.is_graph
        allowed = GRAPH_FORMATS if is_graph else SOLUTION_FORMATS
        if format and format not in allowed:
            raise unknown("format for this kind of query", format, allowed)
        forms = [
            format or ("ttl" if is_graph and file == "-" else targets.format_of(file, allowed))
            for file in files
        ]
        if not files:
            raise UsageError("Name a file, or - for standard output.")
        targets.write(
            [(f, partial(self._answer.write, form)) for f, form in zip(files, forms, strict=True)],
            self._inputs,
        )

    def _rows(self) -> Iterator[list[Any]]:
        if not self._answer.is_boolean:
            yield from (list(row)[: len(self.variables)] for row in self._answer.read())

    def _shown(self, term: Any) -> str:
        if isinstance(term, ox.NamedNode):
            return shortened(term.value, self._answer.prefixes)
        return "" if term is None else term.value if isinstance(term, ox.Literal) else str(term)


def _value(term: Any) -> Value:
    if isinstance(term, ox.Literal):
        datatype = term.datatype.value.removeprefix(NAMESPACES["xsd"])
        try:
            return (
                term.value == "true"
                if datatype == "boolean"
                else cast("Value", _NUMBERS.get(datatype, str)(term.value))
            )
        except ValueError:
            return term.value
    return None if term is None else term.value if isinstance(term, ox.NamedNode) else str(term)
