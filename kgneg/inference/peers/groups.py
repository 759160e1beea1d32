"""Groups of entities that share a value, from the answer to the peers query."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.graph.facts import Memberships, Triples

MAX_COMBINATIONS = 100_000_000


@dataclass(frozen=True)
class Groups:
    """Groups of two or more, numbered from largest to smallest."""

    of_entity: Sets
    sizes: Ints
    values: list[pl.Series]
    """For each property, the value of it that each group shares."""
    properties: list[str | None]

    @cached_property
    def members(self) -> Sets:
        return self.of_entity.transposed()

    @classmethod
    def by_all_properties(cls, memberships: Memberships, nodes: int) -> "Groups":
        """A group for each combination of one value from every property."""
        width, names = len(memberships.groups), memberships.properties
        entities, group, values = _combinations(memberships.rows, len(names), nodes, width)
        shown = [memberships.groups.shown.gather(value) for value in values]
        return cls._of(entities, group, shown, names, nodes)

    @classmethod
    def by_any_property(cls, memberships: Memberships, nodes: int) -> "Groups":
        """A group for each value of each property."""
        rows, width = memberships.rows, max(len(memberships.groups), 1)
        keys, group = arrays.number(rows.property * width + rows.value)
        names = memberships.groups.shown.gather(keys % width)
        shown = [
            pl.select(pl.when(pl.Series(keys // width == number)).then(names)).to_series()
            for number in range(len(memberships.properties))
        ]
        return cls._of(rows.entity, group, shown, memberships.properties, nodes)

    @classmethod
    def _of(
        cls,
        entities: Ints,
        group: Ints,
        values: list[pl.Series],
        properties: list[str | None],
        nodes: int,
    ) -> "Groups":
        count = int(group.max(initial=-1)) + 1
        every = Sets.of(group, entities, count, nodes)
        kept = arrays.order(-every.sizes)[: np.count_nonzero(every.sizes > 1)]
        number, member = every.expand(kept)
        of_entity = Sets.of(member, number, nodes, len(kept))
        return cls(of_entity, every.sizes[kept], [v.gather(kept) for v in values], properties)

    def describe(self, owners: Ints, groups: Ints) -> pl.Series:
        """For each owner of some groups, words such as "# with occupation poet or painter"."""
        frame = pl.DataFrame(
            {f"{at}": values.gather(groups) for at, values in enumerate(self.values)}
        )
        choices = pl.all().drop_nulls().unique(maintain_order=True).str.join(" or ")
        frame = frame.with_columns(owner=owners).group_by("owner", maintain_order=True).agg(choices)
        phrases = [
            pl.when(pl.col(f"{at}") != "").then(f"{name or 'group'} " + pl.col(f"{at}"))
            for at, name in enumerate(self.properties)
        ]
        return frame.select(
            "# with " + pl.concat_str(phrases, separator=" and ", ignore_nulls=True)
        ).to_series()


def _combinations(
    rows: Triples, properties: int, nodes: int, width: int
) -> tuple[Ints, Ints, list[Ints]]:
    """Entities beside their groups, and each property's value in each group, in order."""
    entities = arrays.distinct(rows.entity)
    group: Ints = np.zeros(len(entities), dtype=np.int64)
    values: list[Ints] = []
    for number in range(properties):
        some = rows[rows.property == number]
        of_entity = Sets.of(some.entity, some.value, nodes, width)
        if of_entity.sizes[entities].sum() > MAX_COMBINATIONS:
            raise UsageError(
                f"The --peer-by values combine in over {MAX_COMBINATIONS:,} ways. "
                "Peer by fewer columns, or use --peer-mode similar."
            )
        owners, value = of_entity.expand(entities)
        keys, group = arrays.number(group[owners] * width + value)
        entities = entities[owners]
        values = [*(earlier[keys // width] for earlier in values), keys % width]
    return entities, group, values
