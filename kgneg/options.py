"""The options that several functions share. Each has a command-line flag of the same name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

File: TypeAlias = str | PathLike[str]
Column: TypeAlias = str | int
"""A header name or a number counted from 0. In a graph: a property's label, id or IRI."""
Kind: TypeAlias = Literal["grounded", "universal", "conditional"]
PeerMode: TypeAlias = Literal["shared", "best", "nearest", "previous", "similar"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]
UnnamedRows: TypeAlias = Literal["skip", "above"]
Layout: TypeAlias = Literal["rows", "classic"]

DEFAULT_BASE_IRI = "http://localhost:8000/"
DEFAULT_K = 5
DEFAULT_MIN_CONFIDENCE = 0.5
PUBLISHING_CONFIDENCE = 0.9
DEFAULT_MIN_PROBABILITY = 0.2
DEFAULT_COMPLETENESS = 0.9


class ReadOptions(TypedDict, total=False):
    """How to read the sources. All are optional."""

    format: str | None
    """The format, where the extension does not give it: `csv`, `ttl`, `triples`..."""
    labels: File | Sequence[File]
    """Files of `id<TAB>label` lines for a triple list."""
    base_iri: str
    """The start of every IRI that kgneg makes."""
    entity_class: str | None
    """Leave out the entities that are not of this class."""
    candidates_query: File | None
    """A SPARQL query, or its file, to run in place of `candidates.rq`."""
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    header_row: int | None
    """The header's row, counted from 1."""
    entity_column: Column | None
    unnamed_rows: UnnamedRows | None
    """For rows with data and no name: leave them out, or add them to the entity above."""
    list_separator: str | None
    missing: str | Sequence[str] | None
    """The marks for a missing value, in place of the default ones."""
    ignore: Column | Sequence[Column]
    split: Column | Sequence[Column]
    keep_whole: Column | Sequence[Column]
    merge: Mapping[str, Sequence[Column]]
    """Columns that are one property: `{"Type": ["Type1", "Type2"]}`."""
    keep_case: bool
    date_order: DateOrder | None
    decimal_mark: DecimalMark | None


class StudyOptions(ReadOptions, total=False):
    """How to read the sources, and how to compare their entities."""

    peer_by: Column | Sequence[Column] | None
    """The column whose values make entities peers. -1 makes everyone a peer."""
    peer_mode: PeerMode | None
    """The default is `shared` with `peer_by` or `peers_query`, and `similar` without."""
    neighbours: int | None
    """How many peers the `similar`, `nearest` and `previous` modes take."""
    peers_query: File | None
    """A SPARQL query, or its file, to run in place of `peers.rq`."""
    completeness: float | None
    """The share of the true facts that the source is taken to hold."""


def listed(given: object) -> list[Any]:
    """An option that takes one thing or several, as a list.

    >>> listed("a"), listed(("a", "b")), listed(None)
    (['a'], ['a', 'b'], [])
    """
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]
