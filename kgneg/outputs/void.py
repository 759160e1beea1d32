"""The VoID description of what is published."""

from dataclasses import dataclass

import polars as pl
import pyoxigraph as ox

from kgneg.errors import UsageError
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.outputs.description import CLASSES
from kgneg.outputs.publication import Publication


@dataclass(frozen=True)
class About:
    """What the publisher says of the data."""

    title: str | None = None
    licence: str | None = None

    def __post_init__(self) -> None:
        try:
            ox.NamedNode(self.licence or "urn:none")
        except ValueError:
            raise UsageError(
                "--licence takes an IRI, such as https://creativecommons.org/licenses/by/4.0/."
            ) from None

    def title_of(self, published: Publication) -> str:
        names = dict.fromkeys(origin.stem for run in published.runs for origin in run.origins[:1])
        return self.title or (f"Negations in {', '.join(names)}" if names else "Negations")


def describe(published: Publication, about: About, triples: int, **links: str) -> pl.DataFrame:
    """Triples about `<dataset>`. Each link is a VoID property, and its IRI."""
    minter, negations = published.minter, published.merged().negations
    dataset = f"<{minter.base}dataset>"
    rows = [
        (dataset, "rdf:type", term("void:Dataset")),
        (dataset, "dct:title", ox.Literal(about.title_of(published))),
        (dataset, "void:uriSpace", ox.Literal(minter.base)),
        (dataset, "void:triples", ox.Literal(triples)),
        *((dataset, "dct:license", f"<{iri}>") for iri in filter(None, [about.licence])),
        *((dataset, "void:vocabulary", f"<{NAMESPACES[name]}>") for name in ("neg", "prov")),
        *((dataset, f"void:{name}", f"<{iri}>") for name, iri in links.items()),
        *((dataset, "prov:wasGeneratedBy", minter.iri("run", run.id)) for run in published.runs),
        *(
            (dataset, "void:exampleResource", minter.iri("negation", n))
            for n in negations["id"][:1]
        ),
    ]
    for kind, count in sorted(negations["kind"].to_physical().value_counts().rows()):
        part = f"{dataset[:-1]}{'-' if '#' in dataset else '#'}{CLASSES[kind][4:]}>"
        rows += [
            (dataset, "void:classPartition", part),
            (part, "void:class", term(CLASSES[kind])),
            (part, "void:entities", ox.Literal(count)),
        ]
    written = [(subject, term(verb), str(value)) for subject, verb, value in rows]
    return pl.DataFrame(written, TRIPLE, orient="row")
