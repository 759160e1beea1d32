"""From a ranking in numbers to rows of names, and to a publication in RDF terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Run
from kgneg.inference import explanation
from kgneg.inference.engine import Engine
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.ranking import Ranking
from kgneg.inference.statements import KINDS, NONE
from kgneg.outputs.description import KIND
from kgneg.outputs.publication import TERMS, Publication, negation_ids
from kgneg.outputs.rows import labelled, with_condition


@dataclass(frozen=True)
class Inferred:
    """A run's negations, or those of some of its entities."""

    engine: Engine
    entities: Ints
    """In order of name. Some may have no negation."""
    ranking: Ranking
    run: Run
    minter: Minter
    group_prefix: str = ""
    """Keeps the groups' IRIs apart, where a run is written in several parts."""

    def part(self, number: int, parts: int) -> "Inferred":
        """One of so many runs of consecutive entities."""
        count = len(self.entities)
        own = self.entities[number * count // parts : (number + 1) * count // parts]
        ends = np.searchsorted(
            self.ranking.rows.entity, [own[0], own[-1] + 1] if len(own) else [0, 0]
        )
        rows = slice(*ends)
        ranking = Ranking(self.ranking.rows[rows], self.ranking.confidence[rows], 0)
        return replace(self, entities=own, ranking=ranking, group_prefix=f"{number}-")

    def numbered(self) -> pl.DataFrame:
        return numbered(self.engine, self.ranking.rows, self.ranking.rank, self.ranking.confidence)

    def named(self) -> pl.DataFrame:
        return named(self.engine, self.numbered())

    def placed(self) -> pl.DataFrame:
        """The named rows, with each one's `place` in `entities`."""
        place = pl.Series(self.entities.searchsorted(self.ranking.rows.entity), dtype=pl.UInt32)
        return with_condition(self.named()).with_columns(place=place)

    def explanations(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """For each row: a sentence, example peers, and the reasons for its confidence."""
        rows, explainer = self.ranking.rows, explanation.Explainer(self.engine)
        words = labelled(self.placed()).with_columns(words=self.engine.peering.describe(rows.group))
        sentences = words.with_columns(group=explanation.group_label()).select(
            explanation.sentence()
        )
        for sentence, *numbers in zip(
            sentences.to_series(), rows.entity, rows.statement, rows.group, rows.peers, strict=True
        ):
            entity, statement, group, peers = map(int, numbers)
            examples = explainer.examples(entity, statement, group, peers)
            yield sentence, examples, explainer.reasons(entity, statement)

    def publication(self, with_members: bool = False) -> Publication:
        engine, run, rows = self.engine, self.run, self.ranking.rows
        facts, numbers = engine.facts, self.numbered()
        group, peers, group_of_row = explanation.distinct_groups(engine, rows)
        listed = slice(None if with_members else 0)
        roster = engine.peering.roster(group[listed], peers[listed])
        described = pl.DataFrame({"peers": peers, "words": engine.peering.describe(group)})
        groups = pl.concat([described, roster.parts]).select(
            "peers", label=explanation.group_label()
        )

        def of_run(frame: pl.DataFrame, *group_columns: str) -> pl.DataFrame:
            ids = (
                pl.format(f"{run.id}-{self.group_prefix}{{}}", n).alias(n) for n in group_columns
            )
            return frame.with_columns(ids).select(
                pl.repeat(run.id, pl.len()).alias("run"), pl.all()
            )

        negations = in_terms(engine, numbers)
        ids = negation_ids(negations, numbers["entity"], pl.Series(rows.statement), run)
        member = facts.nodes.table["term"].gather(roster.members["member"])
        terms = pl.concat(each.published() for each in (facts.properties, facts.nodes))
        return Publication(
            self.minter,
            [run],
            of_run(negations.with_columns(id=ids, group=group_of_row), "group"),
            of_run(groups.with_row_index("group"), "group"),
            of_run(roster.members.with_columns(member=member), "group"),
            of_run(roster.includes, "group", "part"),
            terms.unique("term", keep="first", maintain_order=True),
        )


def numbered(engine: Engine, rows: Candidates, rank: Ints, confidence: Floats) -> pl.DataFrame:
    """The ranked columns, with kinds and terms as numbers."""
    statements = engine.statements

    def part(column: Ints) -> pl.Series:
        return pl.Series(column[rows.statement]).replace(NONE, None)

    return pl.DataFrame(
        {
            "entity": rows.entity,
            "rank": rank,
            "kind": statements.kind[rows.statement],
            "property": statements.property[rows.statement],
            "value": part(statements.value),
            "frequency": rows.support / rows.peers,
            "support": rows.support,
            "peers": rows.peers,
            "confidence": confidence,
            "condition": part(statements.condition),
            "asserted": engine.are_asserted(rows.entity, rows.statement),
        }
    )


def named(engine: Engine, numbers: pl.DataFrame) -> pl.DataFrame:
    """Puts names in place of numbers, and adds labels where the source has any."""
    tables = _term_tables(engine)
    if "conditional" not in engine.kinds:
        del tables["condition"]
    frame = numbers.drop("condition", "asserted").with_columns(
        pl.Series("kind", KINDS).gather(numbers["kind"]),
        *(table["name"].gather(numbers[name]).alias(name) for name, table in tables.items()),
    )
    if engine.facts.have_labels:
        frame = frame.with_columns(
            table["label"].gather(numbers[name]).alias(f"{name}_label")
            for name, table in tables.items()
        )
    return frame.with_columns(numbers["asserted"]) if engine.can_assert else frame


def in_terms(engine: Engine, numbers: pl.DataFrame) -> pl.DataFrame:
    return numbers.with_columns(
        pl.Series("kind", KINDS, KIND).gather(numbers["kind"]),
        *(table["term"].gather(numbers[n]).alias(n) for n, table in _term_tables(engine).items()),
    )


def _term_tables(engine: Engine) -> dict[str, pl.DataFrame]:
    facts = engine.facts
    return dict(zip(TERMS, [facts.nodes.table, facts.properties.table] * 2, strict=True))
