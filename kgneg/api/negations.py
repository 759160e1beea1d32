"""`infer`: each entity's negations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kgneg.api.arguments import settings_of
from kgneg.errors import UsageError
from kgneg.options import (
    DEFAULT_K,
    File,
    InferOptions,
    Kind,
    Layout,
    Model,
    Rank,
    listed,
)
from kgneg.outputs import preview, rdf
from kgneg.outputs.rows import Rows
from kgneg.pipeline import reporting, run, writing
from kgneg.pipeline.results import Inferred
from kgneg.pipeline.run import Prepared
from kgneg.pipeline.settings import RankSettings
from kgneg.sources.reading import Source
from kgneg.text.wording import sentences

if TYPE_CHECKING:
    import rdflib


@dataclass(frozen=True, slots=True)
class Negation:
    """`entity` lacks a statement that `support` of its `peers` hold."""

    entity: str
    rank: int
    kind: Kind
    property: str
    value: str | None
    """None in a universal negation."""
    frequency: float
    support: int
    peers: int
    confidence: float
    """The probability that the statement is really false."""
    condition: str | None = None
    """In a conditional negation, no value of `property` has `value` for this property."""
    entity_label: str | None = None
    property_label: str | None = None
    value_label: str | None = None
    condition_label: str | None = None
    asserted: bool = False
    """Whether the source itself says so, with Wikibase's `novalue` or a table's no."""
    salience: float | None = None
    """How much it is worth reading, from 0 to 1."""
    verdict: str | None = None
    """`confirmed`, if a reviewer has said so."""
    sentence: str | None = None
    """With `top`, the negation in words. `Negations.explain` gives that for any."""


@dataclass(frozen=True, slots=True)
class Explanation:
    negation: Negation
    sentence: str
    examples: list[str]
    """Peers that hold the statement, those most like the entity first."""
    reasons: list[str]
    """What speaks for and against the negation's being true."""


class Negations(Rows[Negation]):
    """Each entity's negations, best first. Entities are in order of name."""

    row_type = Negation
    formats = writing.FORMATS + writing.REPORTS

    def __init__(self, prepared: Prepared, inferred: Inferred) -> None:
        super().__init__(inferred.named, prepared.notes, prepared.inputs)
        self._prepared, self._inferred = prepared, inferred
        self.withheld = inferred.ranking.withheld
        """How many candidates were passed over as probable gaps."""

    def __len__(self) -> int:
        return len(self._inferred.ranking)

    def __repr__(self) -> str:
        return reporting.previewed(self._inferred)

    def _repr_html_(self) -> str:
        rows = self._inferred.best(preview.NOTEBOOK_ROWS).worded()
        shown = rows.select(
            sentences.sentences(rows).alias("top findings"), "confidence", "salience"
        )
        return preview.html_table(shown, len(self))

    @property
    def counts(self) -> dict[str, int]:
        """How many `entities`, `facts` and `negations` there are, and how many were `withheld`."""
        facts = self._inferred.engine.facts
        return {
            "entities": len(facts.entities),
            "facts": int(self._inferred.engine.profiles.uses.sum()),
            "negations": len(self),
            "withheld": self.withheld,
        }

    def explain(self) -> Iterator[Explanation]:
        """Each negation as a sentence, with example peers and the reasons for its confidence."""
        for negation, words in zip(self, self._inferred.explanations(), strict=True):
            yield Explanation(negation, *words)

    def to_rdflib(self) -> "rdflib.Graph":
        import rdflib

        turtle = b"".join(rdf.text(writing.as_graphs(self._inferred), "ttl"))
        return rdflib.Graph().parse(data=turtle, format="turtle")

    def write(
        self,
        *files: File,
        layout: Layout = "rows",
        model: Model | None = None,
        min_confidence: float | None = None,
        properties: str | Sequence[str] | None = None,
    ) -> None:
        """Writes all the files or none. The extension gives the format; `-` is standard output.

        `.html` and `.md` are reports to hand on.
        `layout="classic"` puts each entity on one line of a TSV file, as the original tool does.
        `model` is another tool's form. One with logical force takes only negations of confidence
        0.9, or `min_confidence`. It takes only `properties`, which default to those given to
        `infer`. `notes` then says what was left out.
        """
        if model:
            from kgneg.pipeline.exporting import write_model

            self.notes += write_model(
                files,
                model,
                self._inferred.publication(),
                self._prepared.reading.sources,
                properties=listed(properties) or self._prepared.properties,
                min_confidence=min_confidence,
                inputs=self._inputs,
            )
        elif min_confidence is not None or properties:
            raise UsageError(
                "min_confidence and properties are for a model here. Otherwise give them to infer."
            )
        else:
            forms, report = writing.forms_of(files, layout, self.formats), None
            if set(forms) & set(writing.REPORTS):
                entities = self._prepared.entities
                report = reporting.report(self._inferred, entities, self.counts, self.notes)
            writing.write(self._inferred, files, forms, self._inputs, report)

    def write_folder(self, folder: File = "output") -> list[Path]:
        """Writes the classic layout, ranked TSV and Turtle under the original tool's file name."""
        own = self._inferred.run
        name = f"negations_{self._prepared.peer_tag}_{own.scope['k']}_{own.origins[0].stem}"
        files = [Path(folder, name + ending) for ending in (".tsv", ".ranked.tsv", ".ttl")]
        writing.write(self._inferred, files, ("classic", "tsv", "ttl"), self._inputs)
        return files


def infer(
    source: "Source | Sequence[Source]",
    *,
    k: int = DEFAULT_K,
    min_confidence: float | None = None,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    properties: str | Sequence[str] | None = None,
    drop_trivial: bool | None = None,
    rank: Rank | None = None,
    min_support: int | None = None,
    top: int | None = None,
    templates: Mapping[str, str] | None = None,
    store: File | None = None,
    **options: Unpack[InferOptions],
) -> Negations:
    """Finds up to k negations for each entity: what most of its peers have and it lacks.

    Counts are exact, the same input gives the same result, and nothing that the source states
    is negated. Candidates under `min_confidence` are withheld, and the next take their place.
    It defaults to 0.8, or to 0.5 for a commonsense graph, where nothing is that sure.

    `entities` (names) or `select` (a SPARQL query) chooses which entities to describe.
    `properties` chooses which to negate; peers and confidence still use all.
    `drop_trivial` leaves out the likes of "not born in Paris" for someone born in Rome, and what
    under `min_support` peers have. `rank` is `salience` for similar peers, and else `frequency`.
    A `min_confidence` of 0 turns both off, unless they are given: that is the original method.
    `top` keeps only the best of the whole data set, in that order.
    `templates` gives a property's words, as in `{"hub": "does not fly from {value}"}`.
    `store` is a folder that keeps the sources' facts and this run.

    >>> first = infer("sample:physicists", peer_by="field", entities="Stephen Hawking")[0]
    >>> first.property, first.value, first.support, first.peers
    ('award', 'Nobel Prize in Physics', 14, 18)
    """
    ranking = RankSettings(k, min_confidence, drop_trivial, rank, min_support, top)
    settings = settings_of(options, kind, entities, select, properties)
    given = {name: sentences.checked_template(text) for name, text in (templates or {}).items()}
    prepared, inferred = run.infer(source, settings, ranking, store)
    known = inferred.engine.facts.properties
    by_number = {known.one("property", name): text for name, text in given.items()}
    return Negations(prepared, replace(inferred, templates=by_number))


def explain(
    source: "Source | Sequence[Source]",
    entities: str | Sequence[str] | None = None,
    *,
    k: int = DEFAULT_K,
    min_confidence: float | None = None,
    kind: Kind | Sequence[Kind] = "grounded",
    properties: str | Sequence[str] | None = None,
    drop_trivial: bool | None = None,
    rank: Rank | None = None,
    min_support: int | None = None,
    top: int | None = None,
    templates: Mapping[str, str] | None = None,
    **options: Unpack[InferOptions],
) -> list[Explanation]:
    """`infer` in words: for some entities, or else for the top ten findings.

    >>> explain("sample:physicists", "Stephen Hawking", peer_by=-1)[0].sentence
    'Stephen Hawking did not receive the Nobel Prize in Physics, unlike 22 of all 30'
    """
    found = infer(
        source,
        k=k,
        min_confidence=min_confidence,
        kind=kind,
        entities=entities,
        properties=properties,
        drop_trivial=drop_trivial,
        rank=rank,
        min_support=min_support,
        top=top if entities or top is not None else reporting.TOP_PREVIEWED,
        templates=templates,
        **options,
    )
    return list(found.explain())


def queries(
    source: "Source | Sequence[Source]",
    *,
    select: File | None = None,
    **options: Unpack[InferOptions],
) -> dict[str, str]:
    """The SPARQL queries that `infer` would run with these options, by name."""
    prepared = run.prepare(source, settings_of(options, select=select))
    return {query.name: query.text for query in prepared.queries}
