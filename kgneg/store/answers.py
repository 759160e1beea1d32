"""The answer to a query over a store, kept in a temporary file since it may not fit in memory."""

import tempfile
import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyoxigraph as ox

from kgneg import parallel
from kgneg.errors import QueryError
from kgneg.files import explained, scratch_folder
from kgneg.outputs import serializers
from kgneg.store.database import Database, on_a_deep_stack
from kgneg.text.formulas import inert_csv, inert_tsv

_TSV, _N_TRIPLES = ox.QueryResultsFormat.TSV, ox.RdfFormat.N_TRIPLES


@dataclass(frozen=True)
class SavedAnswer:
    path: Path
    is_graph: bool
    is_boolean: bool
    variables: list[str]
    prefixes: dict[str, str]

    def read(self) -> Any:
        """Oxigraph's triples, solutions or boolean."""
        if self.is_graph:
            return ox.parse(path=self.path, format=_N_TRIPLES, lenient=True)
        return ox.parse_query_results(path=self.path, format=_TSV)

    def write(self, form: str, file: IO[bytes]) -> None:
        syntax = ox.RdfFormat.from_extension(form)
        results = ox.QueryResultsFormat.from_extension(form)
        if syntax and self.is_graph:
            serializers.write_triples(self.read(), file, syntax, self.prefixes)
        elif results and form not in ("csv", "tsv"):
            serializers.write_solutions(self.read(), file, results)
            file.write(b"\n")
        else:
            with ExitStack() as stack:
                with explained(tempfile.gettempdir()):
                    exact = stack.enter_context(tempfile.TemporaryFile())
                    self.read().serialize(exact, results)
                    exact.seek(0)
                (inert_csv if form == "csv" else inert_tsv)(exact, file)


def evaluate(database: Database, query: str) -> SavedAnswer:
    """The file is deleted when the answer is no longer in use."""

    def save() -> SavedAnswer:
        answer = database.query(query)
        if isinstance(answer, ox.QueryTriples):
            answer.serialize(path, _N_TRIPLES)
            ends = ["subject", "predicate", "object"]
            return SavedAnswer(path, True, False, ends, database.prefixes)
        names = [each.value for each in getattr(answer, "variables", [])]
        answer.serialize(path, _TSV)
        is_boolean = isinstance(answer, ox.QueryBoolean)
        return SavedAnswer(path, False, is_boolean, names, database.prefixes)

    with ExitStack() as stack:
        with explained("the temp folder (TMPDIR)"):
            path = stack.enter_context(scratch_folder()) / "answer"
        try:
            saved = parallel.outcome(on_a_deep_stack(save))
        except (OSError, RuntimeError) as error:
            raise QueryError(f"The query failed: {error}") from error
        weakref.finalize(saved, stack.pop_all().close)
    return saved
