"""One review: the candidates in order, a card for each, and the verdicts given so far."""

import secrets
from functools import cache
from pathlib import Path

import jinja2
import polars as pl

from kgneg.graph.arrays import Ints
from kgneg.outputs.publication import TERMS
from kgneg.outputs.rows import labelled
from kgneg.pipeline import reviewing
from kgneg.site.catalogue import DisplayTerm, Row
from kgneg.site.links import PageLinks
from kgneg.site.pages import Site
from kgneg.site.templating import templates
from kgneg.store.tables import Tables
from kgneg.store.verdicts import COUNTS, VerdictLog
from kgneg.text.wording import sentences

_PEERS_SHOWN, _FACTS_SHOWN = 12, 200


class ReviewSession:
    """A candidate's number is its place in the order. That holds until the review ends."""

    def __init__(self, folder: Path, tables: Tables, site: Site) -> None:
        self._folder, self._site = folder, site
        self._links = PageLinks(site.catalogue.base, "./")
        self.candidates = rows = reviewing.candidates(tables)
        self._numbered = rows.with_columns(**{n: site.catalogue.numbers(rows[n]) for n in TERMS})
        self.token = secrets.token_urlsafe()
        """Only this review's own page knows it."""
        self.given: dict[int, str] = {}
        """The verdicts by number, the latest last."""

    def page(self) -> str:
        state = {"token": self.token, "count": len(self.candidates), "given": [*self.given.items()]}
        return (
            _templates()
            .get_template("review.html")
            .render(state=state, site=self._site, links=self._links)
        )

    def card(self, number: int) -> str:
        site, catalogue = self._site, self._site.catalogue
        (row,) = catalogue.rows(self._numbered.slice(number, 1))
        names = labelled(reviewing.named(self._candidate(number, None, None), self._terms_of(row)))
        entity = row["entity"].number
        holders, group = self._holders(row)
        facts = catalogue.stated[catalogue.facts_by_entity[entity]]
        by_property: dict[DisplayTerm, list[DisplayTerm]] = {
            row["property"]: []
        }  # the one in question comes first
        for property_, value in zip(
            *map(catalogue.things, (facts.property, facts.value)), strict=True
        ):
            by_property.setdefault(property_, []).append(value)
        return (
            _templates()
            .get_template("card.html")
            .render(
                row=row,
                sentence=sentences.statements(names).item(),
                group=group,
                holders=catalogue.things(holders),
                reasons=site.explanations.reasons(row),
                facts=[(p, values[:_FACTS_SHOWN]) for p, values in by_property.items() if values],
                links=self._links,
            )
        )

    def give(self, number: int, verdict: str | None, note: str | None) -> None:
        """Returns once the verdict is on the disk. None takes it back."""
        (row,) = self._site.catalogue.rows(self._numbered.slice(number, 1))
        new = VerdictLog.of(self._candidate(number, verdict, note), self._terms_of(row))
        new.append_to(self._folder)
        self.given.pop(number, None)
        if verdict:
            self.given[number] = verdict

    def _candidate(self, number: int, verdict: str | None, note: str | None) -> pl.DataFrame:
        given = {"verdict": verdict, "note": note, "reviewed": None}
        texts = {name: pl.lit(text, pl.String) for name, text in given.items()}
        return self.candidates.slice(number, 1).select(*TERMS, *COUNTS, **texts)

    def _terms_of(self, row: Row) -> pl.DataFrame:
        return self._site.catalogue.terms[[row[name].number for name in TERMS if row[name]]]

    def _holders(self, row: Row) -> tuple[Ints, str | None]:
        """The peers that have the statement, the most similar first, and their group's label.

        A store keeps no group for a gap. It has that of a negation of its entity, or none.
        """
        catalogue, peers, entity = self._site.catalogue, self._site.peers, row["entity"].number
        own = catalogue.negations[catalogue.negations_of[entity]].filter(
            run=row["run"], peers=row["peers"]
        )
        own = own.filter(group=row["group"]) if row["group"] else own
        if own.is_empty():
            holders, label = peers.holders(row), None
        else:
            holders, _ = peers.split(row | {"group_number": own["group_number"][0]})
            label = own["group_label"][0]
        return peers.most_similar(holders, peers.similarity(entity), _PEERS_SHOWN), label


@cache
def _templates() -> jinja2.Environment:
    shared = templates()
    assert shared.loader is not None
    return shared.overlay(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader("kgneg.curation"), shared.loader])
    )
