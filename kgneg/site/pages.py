"""The content of each kind of page, as values for its template."""

import json
from collections.abc import Callable
from functools import cached_property
from itertools import groupby

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.graph.namespaces import NAMESPACES
from kgneg.outputs.void import About
from kgneg.site import search, vocabulary
from kgneg.site.catalogue import Catalogue, DisplayTerm, Row
from kgneg.site.explanations import EngineOf, Explanations
from kgneg.site.lacking import LackingIndex
from kgneg.site.links import PageLinks
from kgneg.site.paging import NAMES_A_PAGE, PAGE_SIZE, Page, Paging, error_page
from kgneg.site.peers import PeerIndex
from kgneg.site.templating import templates
from kgneg.store.manifest import Manifest
from kgneg.store.tables import Tables
from kgneg.text.settings import as_flags

_EXAMPLES, _HIGHLIGHTS = 3, 8
_MOST_SURPRISING = (
    pl.col("top_rank").fill_null(1 << 62),
    -pl.col("salience").fill_null(0),
    -pl.col("frequency"),
    -pl.col("confidence"),
    pl.col("row"),
)


class Site:
    def __init__(
        self, tables: Tables, manifest: Manifest, about: About, engine_of: EngineOf
    ) -> None:
        self.catalogue = Catalogue(tables)
        self.peers, self.search = PeerIndex(self.catalogue), search.SearchIndex(self.catalogue)
        self.explanations = Explanations(self.catalogue, engine_of)
        self.lacks = LackingIndex(self.catalogue, self.peers, self.explanations)
        self.about, self.title = about, about.title_of(tables.current)
        self.lists: dict[str, Callable[[int], Page]] = {
            "dataset/entities": self.entities,
            "dataset/properties": self.properties,
            "dataset/negations": self.negations,
            "dataset/gaps": self.gaps,
        }
        counts = dict(tables.current.negations["run"].value_counts().rows())
        self.runs = {
            each.run.id: {
                "id": each.run.id,
                "run": each.run,
                "flags": as_flags(each.run.method | each.run.scope),
                "negations": counts.get(each.run.id, 0),
                "is_outdated": manifest.is_outdated(each),
            }
            for each in reversed(manifest.runs)
            if each.run in tables.current.runs
        }

    def render(self, page: Page, links: PageLinks) -> str:
        template = templates().get_template(f"{page.template}.html")
        return template.render(page.shown, site=self, links=links, base=self.catalogue.base)

    def find(self, iri: str, page: int = 1) -> Page | None:
        """The page of any IRI that the store knows."""
        catalogue = self.catalogue
        local = iri.removeprefix(catalogue.base) if iri.startswith(catalogue.base) else None
        folder, _, name = (local or "").partition("/")
        if folder == "negation":
            if (row := catalogue.negations["id"].index_of(name)) is not None:
                return self.negation(row, page)
            if name in catalogue.withdrawn:
                return error_page(410, "This negation is withdrawn: it proved wrong.")
        if folder == "group" and (row := catalogue.groups["group"].index_of(name)) is not None:
            return self.group(row, page)
        if folder == "run" and name in self.runs:
            return self.run(name)
        if folder == "source" and name in self.sources:
            return self.source(name)
        if local in ("", "dataset", "facts"):
            return self.overview
        if local == "ns" or iri.startswith(NAMESPACES["neg"][:-1]):
            return self.vocabulary()
        number = catalogue.number_of.get(iri)
        return vocabulary.foreign_page(iri) if number is None else self.term(number, page)

    @cached_property
    def surprising(self) -> list[Row]:
        best = self.catalogue.distinct.bottom_k(_HIGHLIGHTS, by=_MOST_SURPRISING)
        return self._with_peers(best.sort(_MOST_SURPRISING))

    @cached_property
    def overview(self) -> Page:
        catalogue = self.catalogue
        counts = {
            "entities": len(catalogue.entities),
            "facts": len(catalogue.stated),
            "negations": catalogue.distinct.height,
            "probable gaps": catalogue.gaps.height,
        }
        shown = {
            "iri": f"{catalogue.base}dataset",
            "counts": list(zip(self.lists, counts.items(), strict=True)),
            "statements": self._statements(catalogue.statements.head(_HIGHLIGHTS)),
        }
        return Page("overview", shown)

    def entities(self, page: int = 1) -> Page:
        catalogue = self.catalogue
        paging = Paging(page, len(catalogue.entities), NAMES_A_PAGE)
        things = catalogue.things(catalogue.entities[paging.part])
        return Page("entities", {"things": things, "paging": paging})

    def properties(self, page: int = 1) -> Page:
        uses = self.catalogue.facts_by_property.sizes
        paging = Paging(page, int(np.count_nonzero(uses)))
        things = self.catalogue.things(np.argsort(-uses, kind="stable")[paging.part])
        rows = [(thing, uses[thing.number]) for thing in things]
        return Page("properties", {"rows": rows, "paging": paging})

    def negations(self, page: int = 1) -> Page:
        paging = Paging(page, self.catalogue.distinct.height)
        rows = self.catalogue.rows(self.catalogue.negations[self._by_surprise[paging.part]])
        return Page("negations", {"negations": rows, "paging": paging})

    def gaps(self, page: int = 1) -> Page:
        paging = Paging(page, self.catalogue.gaps.height)
        rows = self.catalogue.rows(self.catalogue.gaps[paging.part])
        return Page("gaps", {"gaps": rows, "paging": paging})

    def term(self, number: int, page: int = 1) -> Page:
        """The page of an entity, a value or a property. One term can be all three."""
        catalogue, stated = self.catalogue, self.catalogue.stated
        negations = self._with_peers(catalogue.distinct[catalogue.negations_of[number]])
        outgoing, incoming = catalogue.facts_by_entity[number], catalogue.facts_by_value[number]
        naming_paging = Paging(page, len(incoming), NAMES_A_PAGE)
        incoming = incoming[np.argsort(stated.property[incoming], kind="stable")]
        incoming = incoming[naming_paging.part]

        statements = catalogue.statements
        mentions = (statements["value"] == number) | (statements["property"] == number)
        statement_paging = Paging(page, int(mentions.sum()))
        values, value_paging = self._values(number, page)
        thing = catalogue.thing(number)
        shown = {
            "iri": thing.iri,
            "thing": thing,
            "facts": self._by_property(stated.property[outgoing], stated.value[outgoing]),
            "negations": negations,
            "runs": [
                (self.runs[run], list(rows)) for run, rows in groupby(negations, lambda n: n["run"])
            ],
            "gaps": catalogue.rows(catalogue.gaps[catalogue.gaps_of[number]]),
            "naming": self._by_property(stated.property[incoming], stated.entity[incoming]),
            "naming_paging": naming_paging,
            "uses": int(catalogue.facts_by_property.sizes[number]),
            "values": values,
            "value_paging": value_paging,
            "statements": self._statements(statements.filter(mentions)[statement_paging.part]),
            "statement_paging": statement_paging,
        }
        return Page("term", shown)

    def negation(self, row: int, page: int = 1) -> Page:
        catalogue = self.catalogue
        (negation,) = self._with_peers(catalogue.negations.slice(row, 1))
        sides = []
        for peers in self.peers.split(negation):
            paging = Paging(page, len(peers), is_exported=False)
            sides.append((catalogue.things(peers[paging.part]), paging))
        shown = {
            "iri": f"{catalogue.base}negation/{negation['id']}",
            "negation": negation,
            "run": self.runs[negation["run"]],
            "sides": sides,
        }
        return Page("negation", shown)

    def group(self, number: int, page: int = 1) -> Page:
        catalogue, members = self.catalogue, self.peers.members(number)
        group, rows = catalogue.groups.row(number, named=True), self._negations_by_group[number]
        paging = Paging(page, len(members), NAMES_A_PAGE, is_exported=False)
        negation_paging = Paging(page, len(rows), 20, is_exported=False)
        whose = arrays.distinct(catalogue.negations["entity"].to_numpy()[rows])
        shown = {
            "iri": f"{catalogue.base}group/{group['group']}",
            "group": group,
            "run": self.runs[group["run"]],
            "whose": catalogue.things(whose[:_EXAMPLES]),
            "compared": len(whose),
            "parts": catalogue.groups[self.peers.parts[number]].to_dicts(),
            "members": catalogue.things(members[paging.part]),
            "paging": paging,
            "negations": catalogue.rows(catalogue.negations[rows[negation_paging.part]]),
            "negation_paging": negation_paging,
        }
        return Page("group", shown)

    def run(self, name: str, _page: int = 1) -> Page:
        run = self.runs[name]
        settings = json.dumps(json.loads(run["run"].settings), indent=2, ensure_ascii=False)
        return Page(
            "run", {"iri": f"{self.catalogue.base}run/{name}", "run": run, "settings": settings}
        )

    @cached_property
    def sources(self) -> dict[str, str]:
        return {o.sha256: o.name for run in self.catalogue.published.runs for o in run.origins}

    def source(self, sha256: str, _page: int = 1) -> Page:
        runs = [r for r in self.runs.values() if any(o.sha256 == sha256 for o in r["run"].origins)]
        shown = {"name": self.sources[sha256], "sha256": sha256, "runs": runs}
        return Page("source", shown | {"iri": f"{self.catalogue.base}source/{sha256}"})

    def vocabulary(self) -> Page:
        return Page("vocabulary", {"iri": NAMESPACES["neg"], "terms": vocabulary.terms()})

    def statements(self, text: str = "", page: int = 1, size: int = PAGE_SIZE) -> Page:
        """The "Who does not…?" page: the negated statements that contain the text."""
        keys = search.joined(search.key(pl.col("words")))
        found = search.containing(self.catalogue.statements.with_columns(joined=keys), text)
        paging = Paging(page, found.height, size)
        shown = {"statements": self._statements(found[paging.part]), "paging": paging}
        return Page("statements", shown | {"text": text})

    def lacking(self, statement: str, page: int = 1) -> Page | None:
        catalogue = self.catalogue
        if (at := catalogue.statements["statement"].index_of(statement)) is None:
            return None
        (claim,) = self._statements(catalogue.statements.slice(at, 1))
        lacking = self.lacks.entities(claim)
        paging = Paging(page, len(lacking), NAMES_A_PAGE, is_exported=False)
        negation_paging = Paging(page, claim["count"])
        shown = {
            "claim": claim,
            "holders": len(self.peers.holders(claim)),
            "lacking": catalogue.things(lacking[paging.part]),
            "paging": paging,
            "negations": catalogue.rows(catalogue.negations[claim["rows"][negation_paging.part]]),
            "negation_paging": negation_paging,
        }
        return Page("lacking", shown)

    def search_terms(self, text: str, page: int = 1, size: int = PAGE_SIZE) -> Page:
        found = self.search.find(text)
        paging = Paging(page, found.height, size)
        rows = found[paging.part].select("number", "about").rows()
        hits = [(self.catalogue.thing(number), about) for number, about in rows]
        return Page("search", {"sought": text, "hits": hits, "paging": paging})

    @cached_property
    def _by_surprise(self) -> Ints:
        return self.catalogue.distinct.sort(_MOST_SURPRISING)["row"].to_numpy()

    @cached_property
    def _negations_by_group(self) -> Sets:
        groups = self.catalogue.negations["group_number"].cast(pl.Int64).to_numpy()
        return Sets.of(groups, np.arange(len(groups)), self.catalogue.groups.height, len(groups))

    def _with_peers(self, negations: pl.DataFrame) -> list[Row]:
        """The rows, the first with how many peers are `holders` today, and a few `examples`."""
        rows = self.catalogue.rows(negations)
        for entity, own in groupby(rows[:PAGE_SIZE], lambda row: row["entity"].number):
            similarity = self.peers.similarity(entity)
            for row in own:
                holders, _ = self.peers.split(row)
                examples = self.peers.most_similar(holders, similarity, _EXAMPLES)
                row |= {"holders": len(holders), "examples": self.catalogue.things(examples)}
        return rows

    def _values(
        self, property_: int, page: int
    ) -> tuple[list[tuple[DisplayTerm, int, list[DisplayTerm]]], Paging]:
        """A property's values, the commonest first, with their counts and a few holders."""
        catalogue = self.catalogue
        values, counts = arrays.tally(
            catalogue.stated.value[catalogue.facts_by_property[property_]]
        )
        paging = Paging(page, len(values))
        shown = np.argsort(-counts, kind="stable")[paging.part]
        rows = []
        for value in catalogue.things(values[shown]):
            holders = self.peers.entities_with(property_, value.number)
            rows.append((value, len(holders), catalogue.things(holders[:_EXAMPLES])))
        return rows, paging

    def _statements(self, statements: pl.DataFrame) -> list[Row]:
        rows = zip(self.catalogue.rows(statements.drop("rows")), statements["rows"], strict=True)
        return [row | {"rows": negations.to_numpy()} for row, negations in rows]

    def _by_property(
        self, properties: Ints, others: Ints
    ) -> list[tuple[DisplayTerm, list[DisplayTerm]]]:
        pairs = zip(properties.tolist(), self.catalogue.things(others), strict=True)
        return [
            (self.catalogue.thing(property_), [thing for _, thing in rows])
            for property_, rows in groupby(pairs, lambda pair: pair[0])
        ]
