"""The options that several functions share. Each has a command-line flag of the same name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar, get_args

from kgneg.errors import UsageError

File: TypeAlias = str | PathLike[str]
Column: TypeAlias = str | int
"""A header name or a number counted from 0. In a graph: a property's label, id or IRI."""
Kind: TypeAlias = Literal["grounded", "universal", "conditional"]
PeerMode: TypeAlias = Literal["shared", "best", "nearest", "previous", "similar", "embedding"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]
UnnamedRows: TypeAlias = Literal["skip", "above"]
Model: TypeAlias = Literal["owl", "wdno", "quickstatements", "rdf12", "shacl", "pykeen"]
Rank: TypeAlias = Literal["salience", "frequency"]
Layout: TypeAlias = Literal["rows", "classic"]
LinkModelName: TypeAlias = Literal[
    "combined", "paths", "paths-no-prior", "complex", "transe", "rules", "ptranse",
    "ptranse-add", "ptranse-mul", "ptranse-rnn", "ptranse-add-3", "ptranse-mul-3", "ptranse-rnn-3",
]  # fmt: skip
Relation: TypeAlias = Literal["xNeed", "xEffect", "xIntent", "xReact"]
Architecture: TypeAlias = Literal["gpt2", "t5"]

Settings = TypeVar("Settings")

RELATIONS: tuple[str, ...] = get_args(Relation)
DEFAULT_BASE_IRI = "http://localhost:8000/"
DEFAULT_K = 5
DEFAULT_MIN_SUPPORT = 3
DEFAULT_MIN_CONFIDENCE, COMMONSENSE_MIN_CONFIDENCE = 0.8, 0.5
PUBLISHING_CONFIDENCE = 0.9
WITH_FORCE = ("owl", "wdno", "quickstatements", "shacl")
"""The models in which a wrong negation does harm. They default to the publishing confidence."""
DEFAULT_MAX_ENTITIES = 20_000
DEFAULT_PART_SIZE = 250_000
DEFAULT_MIN_PROBABILITY = 0.2
DEFAULT_MINUTES, DEFAULT_ANSWERS = 10, 10
PUBLISHED_BASE, BERT = "nlp-waseda/gpt2-small-japanese", "google-bert/bert-base-multilingual-cased"
FINE_TUNING = {"epochs": 3, "batch_size": 16, "learning_rate": 2e-5}
FROM_SCRATCH = {"epochs": 4, "batch_size": 64, "learning_rate": 1e-3}
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


class LinkEvidence(Protocol):
    """What inference needs of a `kgneg.link.LinkModel`, which the core does not import."""

    @property
    def origin(self) -> Any: ...
    def evidence(self, facts: Any) -> Any: ...


class ReadOptions(TypedDict, total=False):
    """How to read the sources. All are optional."""

    format: str | None
    """The format, where the extension does not give it: `csv`, `ttl`, `triples`..."""
    labels: File | Sequence[File]
    """Files of `id<TAB>label` lines for a triple list."""
    base_iri: str | None
    """The start of every IRI that kgneg makes. A store has its own."""
    language: str | Sequence[str] | None
    """The languages of labels, the best first."""
    where: str | None
    """Which entities to read from a Wikibase: `P31 = Q5 and P106 = Q169470`."""
    wikibase: str | None
    """`wikidata`, or the base of another Wikibase. Ids in JSON, tables and lists are its own."""
    mapping: File | None
    """A file of `column<TAB>property` lines, which joins a table to a KB."""
    cache: File | None
    """A folder that keeps an endpoint's answers for a day."""
    max_entities: int | None
    """The most to fetch from an endpoint."""
    encoding: str | None
    delimiter: str | None
    sheet: str | Sequence[str] | None
    """A workbook's sheets, or a database's tables."""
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


class InferOptions(ReadOptions, total=False):
    """How to read the sources, and how to compare their entities."""

    peer_by: Column | Sequence[Column] | None
    """The column whose values make entities peers. -1 makes everyone a peer."""
    peer_mode: PeerMode | None
    """The default is `shared` with `peer_by` or `peers_query`, and `similar` without."""
    neighbours: int | None
    """How many peers the `similar`, `embedding`, `nearest` and `previous` modes take."""
    peers_query: File | None
    """A SPARQL query, or its file, to run in place of `peers.rq`."""
    entity_class: str | None
    """Leave out the entities that are not of this class."""
    candidates_query: File | None
    """A SPARQL query, or its file, to run in place of `candidates.rq`."""
    completeness: float | str | Sequence[float | str] | Mapping[str, float] | None
    """The share of the true facts that are recorded: `0.9`, `"member of=1"`, several, or a mapping.

    Whatever it leaves open is estimated.
    """
    reference: Any
    """Further sources about some of the same entities. Their facts are never negated."""
    link_model: File | LinkEvidence | None
    """A model from `kgneg.link.train`, or its file. Its evidence goes into the confidence."""


@dataclass(frozen=True)
class Limits:
    """What a server allows its queries."""

    timeout: float = 30
    """Seconds."""
    max_memory: int = 1024
    """Megabytes for each query."""
    max_query: int = 256
    """Kilobytes."""
    max_result: float = 64
    """Megabytes."""
    max_queue: int = 128
    """How many queries may wait."""
    workers: int = 8
    """How many may run at once."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value + (name == "max_queue") < 1e9:
                flag = name.replace("_", "-")
                raise UsageError(f"--{flag} must be above 0 and below a billion, not {value}.")


def listed(given: object) -> list[Any]:
    """An option that takes one thing or several, as a list.

    >>> listed("a"), listed(("a", "b")), listed(None)
    (['a'], ['a', 'b'], [])
    """
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]


def settings_from(kind: type[Settings], options: Mapping[str, object], **more: object) -> Settings:
    """A frozen dataclass, from the options named as its fields. A tuple field takes one or many."""
    given = {
        field.name: tuple(listed(value)) if str(field.type).startswith("tuple") else value
        for field in fields(kind)  # type: ignore[arg-type]
        if (value := options.get(field.name)) is not None
    }
    return kind(**given | more)
