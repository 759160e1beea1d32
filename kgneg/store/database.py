"""A state's Oxigraph database, for reading. It needs neither Polars nor NumPy, so it opens fast."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import pyoxigraph as ox

from kgneg import parallel
from kgneg.errors import QueryError, StoreError
from kgneg.graph.namespaces import prefixes_under
from kgneg.store import syntax
from kgneg.store.folder import State

FOLDER = "oxigraph"
Answer: TypeAlias = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Result = TypeVar("Result")

_STACK_BYTES = 1 << 30  # address space: only what a query uses becomes memory


class Database:
    def __init__(self, state: State) -> None:
        self.state, self.prefixes = state, prefixes_under(state.manifest.base_iri)
        try:
            self.store = ox.Store.read_only(str(state.path / FOLDER))
        except (OSError, RuntimeError) as error:
            raise StoreError(
                f"Cannot open {state.path / FOLDER}: {error}. Restore the store, or load a new one."
            ) from error

    def query(
        self,
        text: str,
        default: Sequence[str] = (),
        named: Sequence[str] = (),
        guard: Callable[[str, str, dict[str, str]], None] | None = None,
    ) -> Answer:
        """`default` and `named` are graphs that replace the query's own dataset.

        `guard` gets the very text, base and prefixes that will be evaluated, and may refuse them.
        """
        syntax.refuse_deep_nesting(text)
        try:
            graphs: list[Any] = [list(map(ox.NamedNode, iris)) for iris in (default, named)]
        except ValueError as error:
            raise QueryError(f"A graph's name is not an IRI: {error}.") from None
        if not any(graphs):
            union = [ox.DefaultGraph(), *map(ox.NamedNode, self.state.manifest.default_graphs)]
            graphs = [None if syntax.names_its_dataset(text) else union, None]
        base, prefixes = self.state.manifest.base_iri, self.prefixes
        if syntax.undeclared(text, prefixes):
            prefixes = self._prefixes_of_sources | prefixes
        spelled = syntax.with_stored_names(text, prefixes, self._is_stored)
        try:
            if guard:
                guard(spelled, base, prefixes)
            return self.store.query(
                spelled,
                base_iri=base,
                prefixes=prefixes,
                default_graph=graphs[0],
                named_graphs=graphs[1],
            )
        except SyntaxError as error:
            raise syntax.syntax_error(text, spelled, error, prefixes) from None

    @cached_property
    def _prefixes_of_sources(self) -> dict[str, str]:
        """Those that RDF files declare. Only a query that needs them waits for Polars."""
        from kgneg.store import frames

        files = sorted(self.state.path.glob("sources/*/prefixes.parquet"))
        return dict(row for f in files for row in frames.read(f.parent, f.stem)[f.stem].rows())

    def _is_stored(self, name: str) -> bool:
        try:
            term = ox.NamedNode(name)
        except ValueError:
            return False
        patterns = ((term, None, None), (None, term, None), (None, None, term))
        return any(next(self.store.quads_for_pattern(*each), None) for each in patterns)


def on_a_deep_stack(work: Callable[[], Result]) -> Future[Result]:
    """Starts a thread for queries. Oxigraph recurses on every UNION."""
    usual = threading.stack_size(_STACK_BYTES)
    try:
        return parallel.in_background(work)
    finally:
        threading.stack_size(usual)
