"""`infer`: each entity's negations."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.plan import Plan
from kgneg.api.publishing import in_terms, publication
from kgneg.api.rows import named, numbered
from kgneg.api.study import Findings, Study
from kgneg.errors import UsageError
from kgneg.graph.provenance import Origin, Run
from kgneg.inference import explanation
from kgneg.inference.ranking import Ranking
from kgneg.options import (
    DEFAULT_K,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_MIN_PROBABILITY,
    File,
    InferOptions,
    Kind,
    Layout,
    Model,
    listed,
)
from kgneg.outputs import classic, description, models, preview, rdf, targets
from kgneg.outputs.blocks import Graphs
from kgneg.outputs.publication import Publication
from kgneg.outputs.rows import Rows, labelled, with_condition
from kgneg.sources.reading import Source

if TYPE_CHECKING:
    import rdflib

    from kgneg.api.writing import Change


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
    """Whether the source itself says so, with Wikibase's `novalue`."""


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
    _study: Findings
    formats = targets.TABULAR + targets.RDF

    def __init__(self, study: Findings, ranking: Ranking, run: Run) -> None:
        self._study, self._ranking, self._run = study, ranking, run
        self._numbers = numbered(study, ranking.rows, ranking.rank, ranking.confidence)
        super().__init__(named(study, self._numbers), study.notes, study.inputs)
        self.withheld = ranking.withheld
        """How many candidates were passed over as probable gaps."""

    def __repr__(self) -> str:
        return preview.negations(labelled(self._placed), explanation.claim())

    def explain(self) -> Iterator[Explanation]:
        """Each negation as a sentence, with example peers and the reasons for its confidence."""
        engine, rows = self._study.engine, self._ranking.rows
        words = labelled(self._placed).with_columns(words=engine.peering.describe(rows.group))
        words = words.with_columns(group=explanation.group_label())
        sentences = words.select(explanation.sentence()).to_series()
        explainer = explanation.Explainer(engine)
        for at, (negation, sentence) in enumerate(zip(self, sentences, strict=True)):
            entity, statement = int(rows.entity[at]), int(rows.statement[at])
            examples = explainer.examples(entity, statement, int(rows.group[at]), negation.peers)
            yield Explanation(negation, sentence, examples, explainer.reasons(entity, statement))

    def to_rdflib(self) -> "rdflib.Graph":
        import rdflib

        turtle = b"".join(rdf.text(self._graphs, "ttl"))
        return rdflib.Graph().parse(data=turtle, format="turtle")

    def write(
        self,
        *files: File,
        layout: Layout = "rows",
        model: Model | None = None,
        min_confidence: float | None = None,
    ) -> None:
        """Writes all the files or none. The extension gives the format; `-` is standard output.

        `layout="classic"` puts each entity on one line of a TSV file, as the original tool does.
        `model` is another tool's form. One with logical force takes only negations of confidence
        0.9, or `min_confidence`. `notes` then says what was left out.
        """
        if model:
            self.check_files(*files, model=model)
            export = models.Export(model, self._publication, min_confidence, beside=[])
            self._write([(file, export.writer(file)) for file in files])
            self.notes += export.notes
            return
        if min_confidence is not None:
            raise UsageError("min_confidence is for a model here. Otherwise give it to infer.")
        forms = forms_of(files, layout)
        self._write([(file, self._writer(form)) for file, form in zip(files, forms, strict=True)])

    def write_folder(self, folder: File = "output") -> list[Path]:
        """Writes the classic layout, ranked TSV and Turtle under the original tool's file name."""
        run = self._run
        name = f"negations_{self._study.peer_tag}_{run.scope['k']}_{run.origins[0].stem}"
        endings = {".tsv": "classic", ".ranked.tsv": "tsv", ".ttl": "ttl"}
        forms = {Path(folder, name + ending): form for ending, form in endings.items()}
        self._write([(path, self._writer(form)) for path, form in forms.items()])
        return list(forms)

    def _keep(self, study: Study, change: "Change") -> None:
        sources = change.add_sources(study.reading, is_named=False)
        published = publication(study, self._run, self._ranking.rows, self._numbers, True)
        rows, confidence = study.engine.gaps(study.chosen, DEFAULT_K, DEFAULT_MIN_PROBABILITY)
        gaps = in_terms(study, numbered(study, rows, np.arange(1, len(rows) + 1), confidence))
        change.add_run(published, gaps.with_columns(run=pl.lit(self._run.id)), sources)
        change.notes.append(f"Stored as run {self._run.id}.")

    def _writer(self, form: str) -> targets.Writer:
        if form in targets.RDF:
            return partial(rdf.write, self._graphs, form)
        if form == "classic":
            entities = self._study.engine.facts.nodes.table["name"].gather(self._study.chosen)
            return partial(classic.write, self._placed, entities)
        return super()._writer(form)

    @property
    def _placed(self) -> pl.DataFrame:
        by_number = np.argsort(self._study.chosen)
        place = by_number[
            self._study.chosen.searchsorted(self._ranking.rows.entity, sorter=by_number)
        ]
        return with_condition(self._frame).with_columns(place=pl.Series(place, dtype=pl.UInt32))

    @cached_property
    def _publication(self) -> Publication:
        return publication(self._study, self._run, self._ranking.rows, self._numbers, False)

    @cached_property
    def _graphs(self) -> Graphs:
        published = self._publication
        return {published.minter.iri("run", self._run.id): description.blocks(published)}


def forms_of(files: Sequence[File], layout: Layout) -> list[str]:
    checks.choice("layout", layout, ("rows", "classic"))
    forms = [targets.format_of(file, Negations.formats) for file in files]
    if layout == "classic" and "tsv" not in forms:
        raise UsageError("The classic layout is for TSV. Name an output that ends in .tsv.")
    return ["classic" if (form, layout) == ("tsv", "classic") else form for form in forms]


def infer(
    source: "Source | Sequence[Source]",
    *,
    k: int = DEFAULT_K,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    drop_trivial: bool = False,
    store: File | None = None,
    **options: Unpack[InferOptions],
) -> Negations:
    """Finds up to k negations for each entity: what most of its peers have and it lacks.

    Counts are exact, the same input gives the same result, and nothing that the source states
    is negated. Candidates under `min_confidence` are withheld, and the next take their place.

    `entities` (names) or `select` (a SPARQL query) chooses which entities to describe.
    `drop_trivial` leaves out "not born in Paris" for someone born in Rome.
    `store` is a folder that keeps the sources' facts and this run.

    >>> first = infer("sample:physicists", peer_by="field", entities="Stephen Hawking")[0]
    >>> first.property, first.value, first.support, first.peers
    ('award', 'Nobel Prize in Physics', 14, 18)
    """
    checks.count("-k", k)
    checks.probability("--min-confidence", min_confidence)
    if store is None:
        study = Study.of(source, options, kind, entities, select)
        return _ranked(study, k, min_confidence, entities, drop_trivial)

    from kgneg.api.writing import writing

    with writing(store, options.get("base_iri")) as change:
        options["base_iri"] = change.fixed_base_iri
        study = Study.of(source, options, kind, entities, select)
        negations = _ranked(study, k, min_confidence, entities, drop_trivial)
        negations._keep(study, change)
    negations.notes += change.notes
    return negations


def _ranked(
    study: Study,
    k: int,
    min_confidence: float,
    entities: str | Sequence[str] | None,
    drop_trivial: bool,
) -> Negations:
    engine = study.engine
    also = engine.are_not_trivial if drop_trivial else None
    ranking = engine.negations(study.chosen, k, min_confidence, also)

    scope = {"entities": listed(entities), "select": study.select}
    run = run_of(
        study.origins, study.settings, engine.kinds, k, min_confidence, drop_trivial, scope
    )
    return Negations(study, ranking, run)


def run_of(
    origins: list[Origin],
    settings: dict[str, Any],
    kinds: Collection[Kind],
    k: int,
    min_confidence: float,
    drop_trivial: bool,
    scope: dict[str, Any],
) -> Run:
    method = {"min_confidence": float(min_confidence), "kind": kinds, "drop_trivial": drop_trivial}
    return Run(origins, settings | method, {"k": int(k)} | {n: v for n, v in scope.items() if v})


def explain(
    source: "Source | Sequence[Source]",
    entities: str | Sequence[str],
    *,
    k: int = DEFAULT_K,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    kind: Kind | Sequence[Kind] = "grounded",
    drop_trivial: bool = False,
    **options: Unpack[InferOptions],
) -> list[Explanation]:
    """`infer` for some entities, in words.

    >>> explain("sample:physicists", "Stephen Hawking", peer_by=-1)[0].sentence
    'Stephen Hawking: award is not Nobel Prize in Physics, unlike 22 of all 30'
    """
    found = infer(
        source,
        k=k,
        min_confidence=min_confidence,
        kind=kind,
        entities=entities,
        drop_trivial=drop_trivial,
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
    return {
        query.name: query.text for query in Plan(source, checks.options(options), select).queries()
    }
