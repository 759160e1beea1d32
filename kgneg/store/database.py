"""A state's Oxigraph database, for reading. It needs neither Polars nor NumPy, so it opens fast."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import accumulate
from typing import Any, TypeAlias, TypeVar

import pyoxigraph as ox

from kgneg import parallel
from kgneg.errors import QueryError, StoreError
from kgneg.graph.namespaces import prefixes_under
from kgneg.store.folder import State

FOLDER = "oxigraph"
MAX_DEPTH = 200
Answer: TypeAlias = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Result = TypeVar("Result")

_STACK_BYTES = 1 << 30  # address space: only what a query uses becomes memory
_TEXT_OR_BRACKET = re.compile(
    r'''"""(?:[^\\]|\\.)*?"""|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|<[^<>"{}\s]*+>|\#.*|\\.'''
    r"|([][(){}])"
)
_FROM = re.compile(r"(?<![\w?$:@.-])FROM(?![\w.-]*:)", re.IGNORECASE)
_UPDATE = re.compile(r"\b(?:INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD)\s", re.IGNORECASE)


class Database:
    def __init__(self, state: State) -> None:
        self.state, self.prefixes = state, prefixes_under(state.manifest.base_iri)
        try:
            self.store = ox.Store.read_only(str(state.path / FOLDER))
        except (OSError, RuntimeError) as error:
            raise StoreError(
                f"Cannot open {state.path / FOLDER}: {error}. Restore the store, or load a new one."
            ) from error

    def query(self, text: str, default: Sequence[str] = (), named: Sequence[str] = ()) -> Answer:
        """`default` and `named` are graphs that replace the query's own dataset."""
        refuse_deep_nesting(text)
        try:
            graphs: list[Any] = [[ox.NamedNode(iri) for iri in iris] for iris in (default, named)]
        except ValueError as error:
            raise QueryError(f"A graph's name is not an IRI: {error}.") from None
        if not any(graphs):
            union = [ox.DefaultGraph(), *map(ox.NamedNode, self.state.manifest.default_graphs)]
            graphs = [None if _names_its_dataset(text) else union, None]
        try:
            return self.store.query(
                text,
                base_iri=self.state.manifest.base_iri,
                prefixes=self.prefixes,
                default_graph=graphs[0],
                named_graphs=graphs[1],
            )
        except SyntaxError as error:
            raise syntax_error(text, error) from None


def _names_its_dataset(text: str) -> bool:
    return bool(_FROM.search(text) and _FROM.search(_TEXT_OR_BRACKET.sub(" ", text)))


def refuse_deep_nesting(text: str) -> None:
    if sum(map(text.count, "{([")) > MAX_DEPTH:
        brackets = filter(None, _TEXT_OR_BRACKET.findall(text))
        if max(accumulate(1 if each in "{([" else -1 for each in brackets), default=0) > MAX_DEPTH:
            raise QueryError(f"The query nests over {MAX_DEPTH} brackets deep. Flatten it.")


def syntax_error(text: str, error: SyntaxError) -> QueryError:
    """Oxigraph lists its grammar's rules. People want the place."""
    found = re.match(r"error at (\d+):(\d+): (.*)", str(error), re.DOTALL)
    if not found:
        return QueryError(f"The query is not valid SPARQL: {error}")
    line, column = int(found[1]), int(found[2])
    near = [*text.split("\n"), ""][line - 1][max(column - 40, 0) : column + 15].strip()
    remedy = "Check the brackets, the dots and the spelling of keywords."
    used = re.findall(r"(?<![\w?$-])([A-Za-z][\w-]*):", _TEXT_OR_BRACKET.sub(" ", text))
    declared = {*prefixes_under(""), *re.findall(r"(?i)PREFIX\s+([\w-]+):", text)}
    if undeclared := [prefix for prefix in used if prefix not in declared]:
        remedy = f"Declare {undeclared[0]}: with PREFIX."
    elif "SELECT" in found[3] and "variable" in found[3]:
        remedy = "With GROUP BY or an aggregate, select only what is grouped or aggregated."
    elif "CONSTRUCT" in found[3] and _UPDATE.search(text):
        remedy = "Updates are refused. Change the facts with kgneg load."
    return QueryError(
        f"The query is not valid SPARQL at line {line}, column {column}, near {near!r}. {remedy}"
    )


def on_a_deep_stack(work: Callable[[], Result]) -> Future[Result]:
    """Starts a thread for queries. Oxigraph recurses on every UNION."""
    usual = threading.stack_size(_STACK_BYTES)
    try:
        return parallel.in_background(work)
    finally:
        threading.stack_size(usual)
