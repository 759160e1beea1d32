"""The RDF behind each page."""

from collections.abc import Iterator
from itertools import chain

import pyoxigraph as ox

from kgneg.graph.namespaces import iri
from kgneg.outputs import rdf, void
from kgneg.outputs.blocks import of_triples
from kgneg.site import vocabulary
from kgneg.site.pages import Site
from kgneg.site.paging import Page
from kgneg.store.database import Database
from kgneg.store.tables import Tables

_Graphs = list[ox.NamedNode | ox.DefaultGraph]
_NEG_LABEL, _LABEL = ox.NamedNode(iri("neg:label")), ox.NamedNode(iri("rdfs:label"))
_IN_DATASET = ox.NamedNode(iri("void:inDataset"))


class LinkedData:
    def __init__(self, site: Site, database: Database, tables: Tables) -> None:
        self._site, self._database, self._base = site, database, site.catalogue.base
        named = map(ox.NamedNode, database.state.manifest.default_graphs)
        self._graphs: _Graphs = [ox.DefaultGraph(), *named]
        self._triples = sum(block.count() for block in tables.default_graph())

    def of(self, page: Page, **links: str) -> list[ox.Triple]:
        """`links` are for the VoID description."""
        if page.template == "overview":
            return self.dataset(**links)
        if page.template == "vocabulary":
            return vocabulary.triples()
        return list(dict.fromkeys(self._described(page)))

    def _described(self, page: Page) -> Iterator[ox.Triple]:
        subject, shown = ox.NamedNode(page.shown["iri"]), page.shown
        yield ox.Triple(subject, _IN_DATASET, ox.NamedNode(f"{self._base}dataset"))
        negations = self._site.catalogue.of_every_run(shown["thing"]) if "thing" in shown else []
        if "negation" in shown:
            negations, triples = [shown["negation"]], []
        else:
            triples = list(self._about(subject, self._graphs))
        for row in negations:
            negation = ox.NamedNode(f"{self._base}negation/{row['id']}")
            triples += self._about(negation, [ox.NamedNode(f"{self._base}run/{row['run']}")])
        yield from triples
        if page.template != "group":  # its members may be everyone
            named = (
                term for triple in triples for term in triple if isinstance(term, ox.NamedNode)
            )
            for each in dict.fromkeys(named):
                for quad in self._database.store.quads_for_pattern(
                    each, _NEG_LABEL, None, ox.DefaultGraph()
                ):
                    yield ox.Triple(each, _LABEL, quad.object)

    def _about(self, subject: ox.NamedNode | ox.BlankNode, graphs: _Graphs) -> Iterator[ox.Triple]:
        """What is said of the subject, and of the blank nodes that it leads to."""
        subjects = [subject]
        seen = {subject}
        for each in subjects:
            found = (self._database.store.quads_for_pattern(each, None, None, g) for g in graphs)
            for quad in chain.from_iterable(found):
                yield quad.triple
                if isinstance(quad.object, ox.BlankNode) and quad.object not in seen:
                    subjects.append(quad.object)
                    seen.add(quad.object)

    def dataset(self, **links: str) -> list[ox.Triple]:
        site = self._site
        rows = void.describe(site.catalogue.published, site.about, self._triples, **links)
        lines = rdf.lines(of_triples(rows), None)
        return [quad.triple for quad in ox.parse(lines, ox.RdfFormat.N_TRIPLES)]
