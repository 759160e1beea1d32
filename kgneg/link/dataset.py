"""`Dataset`: train, valid and test triples by name. `Vocabulary`: the integer id of each name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.errors import SourceError
from kgneg.graph.namespaces import NAMESPACES
from kgneg.graph.terms import Terms
from kgneg.link.core.jit import Array
from kgneg.options import ReadOptions, listed
from kgneg.sources import splits, triples
from kgneg.sources.inputs import Input
from kgneg.sources.triples import COLUMNS

if TYPE_CHECKING:
    from kgneg.sources.reading import Source

DatasetLike: TypeAlias = "Dataset | Source | Sequence[Source]"
HELD_OUT, MAX_HELD_OUT = 0.05, 10_000
"""The share of a source's facts that go to valid, and again to test."""
MAX_RELATIONS = 5_000
_NO_TRIPLES = pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.String))
_NO_LABELS = pl.DataFrame(schema={"name": pl.String, "label": pl.String})


@dataclass(frozen=True)
class Dataset:
    """Each split has the columns `entity`, `property` and `value`."""

    train: pl.DataFrame = field(repr=False)
    valid: pl.DataFrame = field(repr=False)
    test: pl.DataFrame = field(repr=False)
    labels: pl.DataFrame = field(repr=False)
    is_split_here: bool
    """True if kgneg split a source at random, so that all three splits are the user's facts."""
    inputs: list[Path]
    notes: list[str]

    @classmethod
    def of(
        cls,
        source: DatasetLike,
        *,
        seed: int = 0,
        **options: Unpack[ReadOptions],
    ) -> "Dataset":
        """Reads a folder of train, valid and test files, or splits any other source by the seed."""
        if isinstance(source, Dataset):
            return source
        checks.seed(seed)
        options, given = checks.read_options(options), listed(source)
        is_folder = (
            len(given) == 1 and isinstance(given[0], str | PathLike) and Path(given[0]).is_dir()
        )
        if is_folder and (files := splits.files(Path(given[0]))):
            return cls._of_folder(Path(given[0]), files, seed, options)

        from kgneg.pipeline.run import read_facts

        facts, reading = read_facts(source, options)
        stated = facts.stated[
            facts.nodes.is_named[facts.stated.entity] & facts.nodes.is_named[facts.stated.value]
        ]
        tables = facts.nodes.table, facts.properties.table, facts.nodes.table
        rows = pl.DataFrame(
            {c: t["name"].gather(getattr(stated, c)) for c, t in zip(COLUMNS, tables, strict=True)}
        )
        labels = pl.concat(table.select("name", "label").drop_nulls() for table in tables[:2])
        train, valid, test = _split(rows, 2, seed)
        return cls(train, valid, test, labels, True, reading.inputs, reading.notes)

    @classmethod
    def _of_folder(
        cls, folder: Path, files: dict[str, Input], seed: int, options: ReadOptions
    ) -> "Dataset":
        encoding, notes = options.get("encoding"), []
        read = {split: splits.read(file, encoding) for split, file in files.items()}
        if "valid" not in read:
            read["train"], read["valid"] = _split(read["train"], 1, seed)
            notes.append(
                f"There is no valid file, so {read['valid'].height:,} training triples serve."
            )
        labelling = [*map(Input.at, listed(options.get("labels"))), *splits.label_files(folder)]
        labels = pl.concat(
            [_NO_LABELS, *(triples.read_labels(file, encoding) for file in labelling)]
        )
        inputs = [file.path for file in (*files.values(), *labelling) if file.path]
        test = read.get("test", _NO_TRIPLES)
        return cls(read["train"], read["valid"], test, labels, False, inputs, notes)

    @property
    def everything(self) -> pl.DataFrame:
        return pl.concat([self.train, self.valid, self.test])


def _split(rows: pl.DataFrame, parts: int, seed: int) -> list[pl.DataFrame]:
    """Train, and then `parts` held-out splits. They do not depend on the order of the rows."""
    rows = rows.unique().sort(COLUMNS)
    rows = rows[np.random.default_rng(seed).permutation(rows.height)]
    size = min(int(HELD_OUT * rows.height), MAX_HELD_OUT)
    return [rows.slice(parts * size), *(rows.slice(at * size, size) for at in range(parts))]


@dataclass(frozen=True)
class Vocabulary:
    """The `name` and `label` of each entity and relation. Its id is its row number."""

    entities: pl.DataFrame
    relations: pl.DataFrame

    @classmethod
    def of(cls, rows: pl.DataFrame, labels: pl.DataFrame) -> "Vocabulary":
        labels = labels.unique("name", keep="first", maintain_order=True)
        tables = [
            names.unique()
            .sort()
            .to_frame("name")
            .join(labels, on="name", how="left", maintain_order="left")
            for names in (pl.concat([rows["entity"], rows["value"]]), rows["property"])
        ]
        if not 0 < tables[1].height <= MAX_RELATIONS:
            raise SourceError(
                f"The triples have {tables[1].height:,} relations, and link prediction takes "
                f"from 1 to {MAX_RELATIONS:,}. Check that each line is a head, a relation and "
                "a tail, in that order."
            )
        return cls(*tables)

    def extended(self, rows: pl.DataFrame) -> "Vocabulary":
        """With the new entities of these triples appended."""
        names = pl.concat([rows["entity"], rows["value"]]).unique().sort().to_frame("name")
        further = names.join(self.entities, on="name", how="anti", maintain_order="left")
        return Vocabulary(pl.concat([self.entities, further], how="diagonal"), self.relations)

    def encode(self, rows: pl.DataFrame) -> Array:
        """(triples, 3): the ids of head, relation and tail, with -1 for an unknown name."""
        tables = self.entities, self.relations, self.entities
        return np.column_stack(
            [encode_names(rows[c], t) for c, t in zip(COLUMNS, tables, strict=True)]
        )

    def decode(self, numbered: Array) -> pl.DataFrame:
        tables = self.entities, self.relations, self.entities
        return pl.DataFrame(
            {c: t["name"].gather(n) for c, t, n in zip(COLUMNS, tables, numbered.T, strict=True)}
        )

    @cached_property
    def entity_terms(self) -> Terms:
        return _terms(self.entities)

    @cached_property
    def relation_terms(self) -> Terms:
        return _terms(self.relations)

    @property
    def has_labels(self) -> bool:
        return bool(self.entities["label"].count() or self.relations["label"].count())


def encode_names(names: pl.Series, table: pl.DataFrame) -> Array:
    every = pl.int_range(table.height, eager=True)
    ids = names.replace_strict(table["name"], every, default=-1, return_dtype=pl.Int64)
    return ids.cast(pl.Int64).to_numpy()


def _terms(table: pl.DataFrame) -> Terms:
    """For finding a name, label, id or prefixed name as every other command does."""
    return Terms(table.with_columns(term="<" + pl.col("name") + ">"), NAMESPACES)
