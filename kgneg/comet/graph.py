"""`Commonsense`: the graph of events, read from JSON Lines or from any RDF source that holds it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

import pyoxigraph as ox

from kgneg import checks
from kgneg.comet.generators import NearestConsensus, are_segmented
from kgneg.errors import SourceError
from kgneg.graph import atomic as terms
from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Origin
from kgneg.graph.queries import Query
from kgneg.graph.terms import Glossary
from kgneg.options import DEFAULT_BASE_IRI, RELATIONS, File, ReadOptions, listed
from kgneg.outputs import serializers, targets
from kgneg.sources import atomic
from kgneg.sources.atomic import GENERATED, STATED, Event
from kgneg.sources.inputs import RDF_SYNTAXES, Input
from kgneg.sources.loading import whole_store
from kgneg.sources.parsed import ParsedSource
from kgneg.text import japanese
from kgneg.text.layout import aligned

if TYPE_CHECKING:
    from kgneg.sources.reading import Source

GraphLike: TypeAlias = "Commonsense | Source | Sequence[Source]"
Split = Literal["test", "valid"]
_HELD_OUT = {"test": 9, "valid": 4}
"""Every tenth line, from this one."""
FORMATS = ("jsonl", *targets.RDF)


@dataclass(frozen=True, repr=False)
class Commonsense:
    events: list[Event]
    inputs: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        source: GraphLike,
        *,
        segmented: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Commonsense":
        """In a folder that has the graph both ways, `segmented` chooses the file."""
        if isinstance(source, Commonsense):
            return source
        options = checks.read_options(options)
        given = [_in_folder(each, segmented) for each in listed(source)]
        if given and all(_is_json_lines(each) for each in given):
            files = list(map(Input.at, given))
            events = [
                event for file in files for event in atomic.read(file, options.get("encoding"))
            ]
            return cls(events, [file.path for file in files if file.path])

        from kgneg.sources.reading import read
        from kgneg.sources.settings import SourceSettings

        reading = read(given, SourceSettings.of(options))
        return cls(_from_rdf(reading.sources, reading.minter), reading.inputs)

    def __repr__(self) -> str:
        found = self.to_dict()
        lines = [["Relation", "triples", "for each head", "distinct tails", "generated"]]
        for name, each in (*found["relations"].items(), ("All", found)):
            counts = (f"{each[key]:,}" for key in ("tails", "generated"))
            lines.append(
                [name, f"{each['triples']:,}", f"{each['triples'] / found['heads']:.1f}", *counts]
            )
        form = "segmented" if self.is_segmented else "not segmented"
        return f"{found['heads']:,} heads, {form}\n\n{aligned(lines, [0])}"

    def to_dict(self) -> dict[str, Any]:
        """The numbers of distinct heads, triples and tails, in all and by relation."""
        stated, generated = (
            set(atomic.triples(self.events, section)) for section in (STATED, GENERATED)
        )

        def counts(relations: Sequence[str]) -> dict[str, int]:
            matching = {triple for triple in stated if triple[1] in relations}
            return {
                "triples": len(matching),
                "tails": len({tail for *_, tail in matching}),
                "generated": len(matching & generated),
            }

        by_relation = {relation: counts([relation]) for relation in RELATIONS}
        heads = len({event.text for event in self.events})
        return {"heads": heads} | counts(RELATIONS) | {"relations": by_relation}

    @cached_property
    def triples(self) -> list[tuple[str, str, str]]:
        return list(dict.fromkeys(atomic.triples(self.events)))

    @cached_property
    def is_segmented(self) -> bool:
        return are_segmented(self.events)

    @cached_property
    def consensus(self) -> NearestConsensus:
        return NearestConsensus(self.events)

    def split(self, held_out: Split) -> tuple["Commonsense", "Commonsense"]:
        """The training heads and the held-out ones. With `valid`, the test heads are in neither."""
        checks.choice("split", held_out, list(_HELD_OUT))
        heads = {
            name: {japanese.joined(e.text) for e in self.events[at::10]}
            for name, at in _HELD_OUT.items()
        }
        left_out = heads["test"] | heads[held_out]
        training = [event for event in self.events if japanese.joined(event.text) not in left_out]
        held = self.events[_HELD_OUT[held_out] :: 10]
        return replace(self, events=training), replace(self, events=held)

    def write(self, *files: File, base_iri: str | None = None) -> None:
        """As JSON Lines or RDF, by the extension. Either gives back the other unchanged."""
        forms = ["jsonl" if file == "-" else targets.format_of(file, FORMATS) for file in files]
        minter = Minter.under(base_iri or DEFAULT_BASE_IRI)
        writers = (partial(self._write, form, minter) for form in forms)
        targets.write(list(zip(files, writers, strict=True)), self.inputs)

    def _write(self, form: str, minter: Minter, file: IO[bytes]) -> None:
        if form == "jsonl":
            atomic.write(self.events, file)
        else:
            source = ParsedSource(
                Origin("graph", "graph", ""), "atomic", atomic.frames(self.events)
            )
            store, syntax = whole_store([source], minter), ox.RdfFormat.from_extension(form)
            assert syntax is not None
            serializers.write_triples(store.in_order(), file, syntax, store.prefixes)


def _in_folder(source: Any, segmented: bool) -> Any:
    is_folder = isinstance(source, str | PathLike) and Path(source).is_dir()
    return (atomic.file_in(Path(source), segmented) if is_folder else None) or source


def _is_json_lines(source: object) -> bool:
    if not isinstance(source, str | PathLike) or "://" in str(source) or Path(source).is_dir():
        return False
    return Input.at(source).format(None) not in RDF_SYNTAXES or str(source).lower().endswith(
        ".json"
    )


def _from_rdf(sources: list[ParsedSource], minter: Minter) -> list[Event]:
    store = whole_store(sources, minter)
    answer = store.select(Query.named("commonsense"), ("event", "relation", "tail"))
    found = Glossary.of(None, None, {}).terms(answer["event"], answer["tail"])
    event, tail = (
        found.table["name"].gather(found.numbers(answer[name])) for name in ("event", "tail")
    )
    meanings = {term: (relation, STATED) for relation, term in terms.TERMS.items()}
    meanings |= {term: (relation, GENERATED) for relation, term in terms.GENERATED.items()}
    tails, layouts = defaultdict(set), set()
    for head, relation, text in zip(event, answer["relation"], tail, strict=True):
        if relation == terms.LAYOUT:
            layouts.add(text)
        else:
            tails[(head, *meanings[relation])].add(text)
    if not (events := atomic.from_triples(tails, sorted(layouts))):
        raise SourceError(
            "The source holds no commonsense graph. Give its JSON Lines, or RDF made from them."
        )
    return events
