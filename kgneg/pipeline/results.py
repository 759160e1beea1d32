"""From a ranking in numbers to rows of names, and to a publication in RDF terms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgneg.graph import arrays, wikibase
from kgneg.graph.arrays import Ints
from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Run
from kgneg.inference import explanation
from kgneg.inference.engine import Engine
from kgneg.inference.ranking import Ranking
from kgneg.inference.salience import variety
from kgneg.inference.statements import KINDS, NONE
from kgneg.outputs.description import KIND
from kgneg.outputs.publication import TERMS, Publication, negation_ids
from kgneg.outputs.rows import labelled, with_condition
from kgneg.text.wording import sentences

TOP_RANKED = 100
"""In RDF, this many of a run's negations have a `neg:topRank`."""
_OF_PEOPLE = r"(?i)^(?:sex|gender|born|birth|.* of birth|occupation|profession|(?:.* )?citizen)"
_MOST_INSTEAD, _FEW_HAVE_SEVERAL = 2, 0.25


@dataclass(frozen=True)
class Inferred:
    """A run's negations, or those of some of its entities."""

    engine: Engine
    entities: Ints
    """In order of name. Some may have no negation."""
    ranking: Ranking
    ranks: NDArray[np.int32]
    """Each row's place in its entity's list."""
    run: Run
    minter: Minter
    is_in_top_order: bool = False
    group_prefix: str = ""
    """Keeps the groups' IRIs apart, where a run is written in several parts."""
    templates: Mapping[int, str] = field(default_factory=dict)
    """A user's words for some properties."""
    verdicts: pl.DataFrame | None = None
    """From a store: each judged `entity` and `statement`, its `verdict`, and when `reviewed`."""

    def __getitem__(self, rows: Ints | slice) -> "Inferred":
        return replace(self, ranking=self.ranking[rows], ranks=self.ranks[rows])

    def best(self, count: int) -> "Inferred":
        """Only the top rows, in that order."""
        rows = self._top_rows(count)
        return replace(
            self[rows],
            entities=arrays.distinct(self.ranking.rows.entity[rows]),
            is_in_top_order=True,
        )

    def _top_rows(self, count: int) -> Ints:
        if self.is_in_top_order:
            return np.arange(min(count, len(self.ranks)))
        ranking, properties = self.ranking, self.engine.statements.property
        return variety.top(ranking.rows, ranking.salience, properties, count)

    def part(self, number: int, parts: int) -> "Inferred":
        """One of so many runs of consecutive entities."""
        count, entity = len(self.entities), self.ranking.narrow.entity
        own = self.entities[number * count // parts : (number + 1) * count // parts]
        rows = np.flatnonzero(
            (own.min(initial=1 << 62) <= entity) & (entity <= own.max(initial=-1))
        )
        return replace(self[rows], entities=own, group_prefix=f"{number}-")

    def numbered(self) -> pl.DataFrame:
        numbers = numbered(self.engine, self.ranking, self.ranks)
        if self.verdicts is None or "confirmed" not in self.verdicts["verdict"]:
            return numbers
        keyed = numbers.with_columns(statement=self.ranking.rows.statement)
        marked = keyed.join(self.verdicts, ["entity", "statement"], "left", maintain_order="left")
        return marked.drop("statement")

    def named(self) -> pl.DataFrame:
        """Top rows are few, so they can afford a `sentence`."""
        frame = named(self.engine, self.numbered())
        if self.is_in_top_order:
            return frame.with_columns(sentences.sentences(self.worded()))
        return frame

    def placed(self) -> pl.DataFrame:
        """The named rows, with each one's `place` in `entities`."""
        place = pl.Series(self.entities.searchsorted(self.ranking.rows.entity), dtype=pl.UInt32)
        return with_condition(named(self.engine, self.numbered())).with_columns(place=place)

    def worded(self) -> pl.DataFrame:
        """The placed rows with labels for names, and the other columns that `sentences` uses."""
        engine, rows = self.engine, self.ranking.rows
        profiles, properties = engine.profiles, engine.statements.property[rows.statement]
        is_flag = np.bincount(profiles.property, minlength=profiles.properties) == 1
        is_flag &= np.isin(np.arange(profiles.properties), engine.facts.asserted.property)
        is_flag &= ~engine.facts.properties.table["term"].str.contains(wikibase.DIRECT).to_numpy()
        of_people = engine.facts.properties.shown.str.contains(_OF_PEOPLE).to_numpy()
        at, held = profiles.cells.expand(rows.entity)
        is_person = pl.Series(arrays.sums(at, of_people[held], len(rows)) > 0)
        return (
            labelled(self.placed())
            .with_columns(words=engine.peering.describe(rows.group))
            .with_columns(
                group=sentences.group_label(),
                is_flag=is_flag[properties],
                instead=self._instead(properties),
                pronoun=pl.when(is_person).then(pl.lit("their")).otherwise(pl.lit("its")),
                template=pl.Series(map(self.templates.get, properties.tolist()), dtype=pl.String),
            )
        )

    def _instead(self, properties: Ints) -> pl.Series:
        """The entity's own values, under a property where most entities have just one."""
        profiles, nodes = self.engine.profiles, self.engine.facts.nodes
        row, value = profiles.values(self.ranking.rows.entity, properties)
        is_single = profiles.crowded <= _FEW_HAVE_SEVERAL * profiles.filled
        is_shown = (value < len(nodes)) & is_single[properties[row]]
        is_shown &= np.bincount(row)[row] <= _MOST_INSTEAD
        own = pl.DataFrame({"row": row[is_shown], "name": nodes.shown.gather(value[is_shown])})
        own = own.group_by("row").agg(pl.col("name").str.join(", "))
        instead = pl.repeat(None, len(properties), dtype=pl.String, eager=True)
        return instead.scatter(own["row"], own["name"])

    def explanations(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """For each row: a sentence, example peers, and the reasons for its confidence."""
        rows, explainer = self.ranking.rows, explanation.Explainer(self.engine)
        said = sentences.sentences(self.worded())
        for sentence, *numbers in zip(
            said, rows.entity, rows.statement, rows.group, rows.peers, strict=True
        ):
            entity, statement, group, peers = map(int, numbers)
            examples = explainer.examples(entity, statement, group, peers)
            if self.engine.are_ranges(np.array(statement)):
                yield sentence, examples, [self._own_value(entity, statement)]
            else:
                yield sentence, examples, explainer.reasons(entity, statement)

    def _own_value(self, entity: int, statement: int) -> str:
        facts, property_ = self.engine.facts, self.engine.statements.property[[statement]]
        _, values = self.engine.profiles.values(np.array([entity]), property_)
        name, own = facts.properties.shown[int(property_[0])], facts.nodes.shown.gather(values)
        return f"Under {name} it has {', '.join(own)}."

    def publication(self, with_members: bool = False) -> Publication:
        engine, run, rows = self.engine, self.run, self.ranking.rows
        facts, numbers = engine.facts, self.numbered()
        group, peers, group_of_row = explanation.distinct_groups(engine, rows)
        listed = slice(None if with_members else 0)
        roster = engine.peering.roster(group[listed], peers[listed])
        described = pl.DataFrame({"peers": peers, "words": engine.peering.describe(group)})
        groups = pl.concat([described, roster.parts]).select("peers", label=sentences.group_label())

        def of_run(frame: pl.DataFrame, *group_columns: str) -> pl.DataFrame:
            ids = (
                pl.format(f"{run.id}-{self.group_prefix}{{}}", n).alias(n) for n in group_columns
            )
            return frame.with_columns(ids).select(
                pl.repeat(run.id, pl.len()).alias("run"), pl.all()
            )

        negations = in_terms(engine, numbers)
        ids = negation_ids(negations, numbers["entity"], pl.Series(rows.statement), run)
        top = self._top_rows(TOP_RANKED)
        top_rank = pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        if len(top) and not self.group_prefix:
            top_rank = top_rank.scatter(top, np.arange(len(top)) + 1)
        member = facts.nodes.table["term"].gather(roster.members["member"])
        terms = pl.concat(each.published() for each in (facts.properties, engine.values))
        return Publication(
            self.minter,
            [run],
            of_run(negations.with_columns(id=ids, group=group_of_row, top_rank=top_rank), "group"),
            of_run(groups.with_row_index("group"), "group"),
            of_run(roster.members.with_columns(member=member), "group"),
            of_run(roster.includes, "group", "part"),
            terms.unique("term", keep="first", maintain_order=True),
        )


def numbered(engine: Engine, ranking: Ranking, ranks: NDArray[np.integer]) -> pl.DataFrame:
    """The ranked columns, with kinds and terms as numbers."""
    statements, rows = engine.statements, ranking.rows

    def part(column: Ints) -> pl.Series:
        return pl.Series(column[rows.statement]).replace(NONE, None)

    return pl.DataFrame(
        {
            "entity": rows.entity,
            "rank": ranks.astype(np.int64),
            "kind": statements.kind[rows.statement],
            "property": statements.property[rows.statement],
            "value": part(statements.value),
            "frequency": rows.support / rows.peers,
            "support": rows.support,
            "peers": rows.peers,
            "confidence": ranking.confidence,
            "salience": ranking.salience,
            "condition": part(statements.condition),
            "asserted": engine.are_asserted(rows.entity, rows.statement),
        }
    )


def named(engine: Engine, numbers: pl.DataFrame) -> pl.DataFrame:
    """Puts names in place of numbers, and adds labels where the source has any."""
    tables = _term_tables(engine)
    if "conditional" not in engine.kinds:
        del tables["condition"]
    frame = numbers.drop("condition", "salience", "asserted", "^(verdict|reviewed)$").with_columns(
        pl.Series("kind", KINDS).gather(numbers["kind"]),
        *(table["name"].gather(numbers[name]).alias(name) for name, table in tables.items()),
    )
    if engine.facts.have_labels:
        frame = frame.with_columns(
            table["label"].gather(numbers[name]).alias(f"{name}_label")
            for name, table in tables.items()
        )
    return frame.hstack(numbers.select(*["asserted"] * engine.can_assert, "salience", "^verdict$"))


def in_terms(engine: Engine, numbers: pl.DataFrame) -> pl.DataFrame:
    return numbers.with_columns(
        pl.Series("kind", KINDS, KIND).gather(numbers["kind"]),
        *(table["term"].gather(numbers[n]).alias(n) for n, table in _term_tables(engine).items()),
    )


def _term_tables(engine: Engine) -> dict[str, pl.DataFrame]:
    return dict(zip(TERMS, [engine.values.table, engine.facts.properties.table] * 2, strict=True))
