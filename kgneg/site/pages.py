"""The content of each kind of page, as values for its template."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Any

import jinja2
import numpy as np
import polars as pl

from kgneg.graph.arrays import Ints
from kgneg.graph.namespaces import NAMESPACES
from kgneg.outputs.void import About
from kgneg.site import search, vocabulary
from kgneg.site.catalogue import Catalogue, DisplayTerm, Row
from kgneg.site.links import PageLinks
from kgneg.site.peers import PeerIndex
from kgneg.store.manifest import Manifest
from kgneg.store.tables import Tables
from kgneg.text.layout import counted
from kgneg.text.settings import as_flags

PAGE_SIZE = 100
_EXAMPLES, _HIGHLIGHTS = 3, 8


@dataclass(frozen=True)
class Page:
    template: str
    shown: dict[str, Any]
    status: int = 200


@dataclass(frozen=True)
class Paging:
    """The part of a long list that a page shows."""

    number: int
    total: int
    size: int = PAGE_SIZE

    @property
    def part(self) -> slice:
        start = min((self.number - 1) * self.size, self.total)
        return slice(start, min(start + self.size, self.total))


class Site:
    def __init__(self, tables: Tables, manifest: Manifest, about: About) -> None:
        self.catalogue = Catalogue(tables)
        self.peers, self.search = PeerIndex(self.catalogue), search.SearchIndex(self.catalogue)
        self.about, self.title = about, about.title_of(tables.current)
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
        template = _templates().get_template(f"{page.template}.html")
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
                return error_page(410, "This negation is withdrawn: the facts now contradict it.")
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
        return None if number is None else self.term(number, page)

    @cached_property
    def overview(self) -> Page:
        catalogue = self.catalogue
        order = [
            pl.col("top_rank").fill_null(1_000),
            -pl.col("frequency"),
            -pl.col("confidence"),
            "row",
        ]
        best = catalogue.negations.bottom_k(_HIGHLIGHTS, by=order).sort(order)
        counts = {
            "entities": len(catalogue.entities),
            "facts": len(catalogue.stated),
            "negations": catalogue.negations.height,
            "probable gaps": catalogue.gaps.height,
        }
        shown = {
            "iri": f"{catalogue.base}dataset",
            "counts": counts,
            "surprising": catalogue.rows(best),
            "statements": self._statements(catalogue.statements.head(_HIGHLIGHTS + 4)),
        }
        return Page("overview", shown)

    def term(self, number: int, page: int = 1) -> Page:
        """The page of an entity, a value or a property. One term can be all three."""
        catalogue, stated = self.catalogue, self.catalogue.stated
        negations = catalogue.rows(catalogue.negations[catalogue.negations_of[number]])
        similarity = self.peers.similarity(number) if negations else np.arange(0)
        for negation in negations[:PAGE_SIZE]:
            holders, _ = self.peers.split(negation)
            negation["holders"] = len(holders)
            negation["examples"] = catalogue.things(
                self.peers.most_similar(holders, similarity, _EXAMPLES)
            )

        outgoing, incoming = catalogue.facts_by_entity[number], catalogue.facts_by_value[number]
        paging = Paging(page, len(incoming))
        incoming = incoming[np.argsort(stated.property[incoming], kind="stable")[paging.part]]
        statements = catalogue.statements
        mentions = (statements["value"] == number) | (statements["property"] == number)
        thing = catalogue.thing(number)
        shown = {
            "iri": thing.iri,
            "thing": thing,
            "facts": self._by_property(stated.property[outgoing], stated.value[outgoing]),
            "runs": [
                (self.runs[run], list(rows)) for run, rows in groupby(negations, lambda n: n["run"])
            ],
            "gaps": catalogue.rows(catalogue.gaps[catalogue.gaps_of[number]]),
            "naming": self._by_property(stated.property[incoming], stated.entity[incoming]),
            "paging": paging,
            "uses": int(catalogue.facts_by_property.sizes[number]),
            "statements": self._statements(statements.filter(mentions).head(PAGE_SIZE)),
        }
        return Page("term", shown)

    def negation(self, row: int, page: int = 1) -> Page:
        catalogue = self.catalogue
        (negation,) = catalogue.rows(catalogue.negations.slice(row, 1))
        sides = self.peers.split(negation)
        paging = Paging(page, max(map(len, sides)))
        shown = {
            "iri": f"{catalogue.base}negation/{negation['id']}",
            "negation": negation,
            "run": self.runs[negation["run"]],
            "sides": [(len(side), catalogue.things(side[paging.part])) for side in sides],
            "paging": paging,
        }
        return Page("negation", shown)

    def group(self, number: int, page: int = 1) -> Page:
        catalogue, members = self.catalogue, self.peers.members(number)
        group, paging = catalogue.groups.row(number, named=True), Paging(page, len(members))
        shown = {
            "iri": f"{catalogue.base}group/{group['group']}",
            "group": group,
            "run": self.runs[group["run"]],
            "parts": catalogue.groups[self.peers.parts[number][:PAGE_SIZE]].to_dicts(),
            "members": catalogue.things(members[paging.part]),
            "paging": paging,
        }
        return Page("group", shown)

    def run(self, name: str) -> Page:
        run = self.runs[name]
        settings = json.dumps(json.loads(run["run"].settings), indent=2, ensure_ascii=False)
        return Page(
            "run", {"iri": f"{self.catalogue.base}run/{name}", "run": run, "settings": settings}
        )

    @cached_property
    def sources(self) -> dict[str, str]:
        return {o.sha256: o.name for run in self.catalogue.published.runs for o in run.origins}

    def source(self, sha256: str) -> Page:
        runs = [r for r in self.runs.values() if any(o.sha256 == sha256 for o in r["run"].origins)]
        shown = {"name": self.sources[sha256], "sha256": sha256, "runs": runs}
        return Page("source", shown | {"iri": f"{self.catalogue.base}source/{sha256}"})

    def vocabulary(self) -> Page:
        return Page("vocabulary", {"iri": NAMESPACES["neg"], "terms": vocabulary.terms()})

    def statements(self, text: str = "", page: int = 1, size: int = PAGE_SIZE) -> Page:
        """The "Who does not…?" page: the negated statements that contain the text."""
        found = self.catalogue.statements.with_columns(key=search.key(pl.col("claim")))
        found = search.containing(found, pl.select(search.key(pl.lit(text))).item())
        paging = Paging(page, found.height, size)
        shown = {"statements": self._statements(found[paging.part]), "paging": paging}
        return Page("statements", shown | {"text": text})

    def lacking(self, statement: str, page: int = 1, size: int = PAGE_SIZE) -> Page | None:
        catalogue = self.catalogue
        if (at := catalogue.statements["statement"].index_of(statement)) is None:
            return None
        (claim,) = self._statements(catalogue.statements.slice(at, 1))
        paging = Paging(page, claim["count"], size)
        rows = catalogue.negations[catalogue.statements["rows"][at][paging.part]]
        shown = {"claim": claim, "holders": len(self.peers.holders(claim)), "paging": paging}
        return Page("lacking", shown | {"negations": catalogue.rows(rows)})

    def search_terms(self, text: str, limit: int) -> list[tuple[DisplayTerm, str]]:
        hits = self.search.find(text, limit).select("number", "about").rows()
        return [(self.catalogue.thing(number), about) for number, about in hits]

    def _statements(self, statements: pl.DataFrame) -> list[Row]:
        return self.catalogue.rows(statements.drop("rows"))

    def _by_property(
        self, properties: Ints, others: Ints
    ) -> list[tuple[DisplayTerm, list[DisplayTerm]]]:
        pairs = zip(properties.tolist(), self.catalogue.things(others), strict=True)
        return [
            (self.catalogue.thing(property_), [thing for _, thing in rows])
            for property_, rows in groupby(pairs, lambda pair: pair[0])
        ]


def error_page(status: int, message: str) -> Page:
    return Page("problem", {"message": message, "status": status}, status)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("kgneg.site"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "commas": "{:,}".format, "percent": _percent}
    return templates


def _percent(share: float) -> str:
    """Only certainty reads as 100%.

    >>> _percent(0.9996), _percent(1), _percent(0.004)
    ('>99%', '100%', '<1%')
    """
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"
