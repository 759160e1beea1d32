"""The answer to a SPARQL query over a store."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, cast

import pyoxigraph as ox

from kgneg import parallel
from kgneg.errors import QueryError, UsageError, unknown
from kgneg.files import explained, scratch_folder
from kgneg.graph.namespaces import NAMESPACES, shortened
from kgneg.options import File
from kgneg.outputs import serializers, targets
from kgneg.store.database import Database, on_a_deep_stack
from kgneg.store.inputs import source_files
from kgneg.text.formulas import inert_csv, inert_tsv
from kgneg.text.layout import aligned

if TYPE_CHECKING:
    import polars as pl

Value: TypeAlias = str | int | float | bool | None
SOLUTION_FORMATS = ("tsv", "csv", "json", "xml", "srj", "srx")
GRAPH_FORMATS = (*targets.RDF, "n3", "json", "xml")
_TSV, _N_TRIPLES = ox.QueryResultsFormat.TSV, ox.RdfFormat.N_TRIPLES
_NUMBERS = {"integer": int, "decimal": float, "double": float, "float": float}


class Results:
    """Rows as dictionaries: IRIs and text are strings, and numbers are numbers.

    The triples of a CONSTRUCT or DESCRIBE are rows too. The answer to an ASK is its truth value.
    """

    def __init__(self, database: Database, query: str, inputs: Sequence[Path] = ()) -> None:
        """`write` overwrites neither the `inputs` nor the store's source files."""
        self._prefixes, self._inputs = database.prefixes, [*inputs, *source_files(database.state)]
        scratch = ExitStack()  # an answer may not fit in memory
        weakref.finalize(self, scratch.close)
        with explained(tempfile.gettempdir()):
            self._file = scratch.enter_context(scratch_folder()) / "answer"

        def evaluate() -> tuple[type, list[str]]:
            answer = database.query(query)
            if isinstance(answer, ox.QueryTriples):
                answer.serialize(self._file, _N_TRIPLES)
                return type(answer), ["subject", "predicate", "object"]
            names = [each.value for each in getattr(answer, "variables", [])]
            answer.serialize(self._file, _TSV)
            return type(answer), names

        try:
            self._form, self.variables = parallel.outcome(on_a_deep_stack(evaluate))
        except (OSError, RuntimeError) as error:
            raise QueryError(f"The query failed: {error}") from error

    def __iter__(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.variables, map(_value, row), strict=True)) for row in self._rows())

    def __bool__(self) -> bool:
        return bool(self._answer()) if self._form is ox.QueryBoolean else any(True for _ in self)

    def __repr__(self) -> str:
        if self._form is ox.QueryBoolean:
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
        is_graph = self._form is ox.QueryTriples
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
            [(f, partial(self._write, form)) for f, form in zip(files, forms, strict=True)],
            self._inputs,
        )

    def _write(self, form: str, file: IO[bytes]) -> None:
        syntax, results = (
            ox.RdfFormat.from_extension(form),
            ox.QueryResultsFormat.from_extension(form),
        )
        if syntax and self._form is ox.QueryTriples:
            serializers.write_triples(self._answer(), file, syntax, self._prefixes)
        elif results and form not in ("csv", "tsv"):
            serializers.write_solutions(self._answer(), file, results)
            file.write(b"\n")
        else:
            with tempfile.TemporaryFile() as exact:
                self._answer().serialize(exact, results)
                exact.seek(0)
                (inert_csv if form == "csv" else inert_tsv)(exact, file)

    def _answer(self) -> Any:
        if self._form is ox.QueryTriples:
            return ox.parse(path=self._file, format=_N_TRIPLES, lenient=True)
        return ox.parse_query_results(path=self._file, format=_TSV)

    def _rows(self) -> Iterator[list[Any]]:
        if self._form is not ox.QueryBoolean:
            yield from (list(row)[: len(self.variables)] for row in self._answer())

    def _shown(self, term: Any) -> str:
        if isinstance(term, ox.NamedNode):
            return shortened(term.value, self._prefixes)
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
