"""Tables, dealt out by entity. Blocks are read apart, but by conventions found from them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import polars as pl

from kgneg.cluster.job import Dealt, Job, refusal
from kgneg.cluster.scratch import bucket, buckets
from kgneg.cluster.workers import Workers
from kgneg.graph import wikibase
from kgneg.graph.iris import Minter
from kgneg.graph.memory import TRIPLE
from kgneg.graph.provenance import Origin
from kgneg.graph.rules import MAY_MEAN
from kgneg.sources import inputs
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.reading import grid_of
from kgneg.sources.table import delimited, frames, unify
from kgneg.sources.table.grid import Grid
from kgneg.sources.table.reader import Conventions, Reader, Table
from kgneg.text.spelling import tidy

_CHARACTERS_A_FACT, _FEWEST_CHARACTERS = 16, 4_096
_TRAITS = ["property", "key", "text", "readings", "surely_whole", "keep_case"]


@dataclass(frozen=True)
class _Cut:
    """A table, in blocks."""

    number: int
    file: Input
    origin: Origin
    reader: Reader
    blocks: int
    margin: int
    notes: list[str]


@dataclass(frozen=True)
class _Block:
    table: _Cut
    number: int

    def __str__(self) -> str:
        return f"{self.table.number}-{self.number}"


@dataclass(frozen=True)
class _Rows:
    """Some rows of a Parquet file."""

    file: Input
    start: int
    count: int

    def grid(self) -> Grid:
        with frames.as_parquet():
            rows = pl.scan_parquet(str(self.file.path), glob=False).slice(self.start, self.count)
            grid = frames.read_polars(rows.collect())
        return replace(grid, cells=grid.cells.with_columns(pl.col("row") + self.start))


def deal(workers: Workers, job: Job, files: list[tuple[Input, str]]) -> Dealt:
    tables = workers.map("Cutting tables", partial(_cut, job), enumerate(files))
    blocks = [_Block(table, number) for table in tables for number in range(table.blocks)]
    notes = [table.notes for table in tables]
    notes += workers.map("Reading cells", partial(_survey, job), blocks)
    notes += workers.map("Finding conventions", partial(_agree, job), tables)
    notes += workers.map("Splitting lists", partial(_split, job), blocks)
    notes += workers.map("Reading values", partial(_read_values, job), tables)
    workers.one("Matching spellings", partial(_unify, job, tables))
    facts = sum(workers.map("Dealing out facts", partial(_send, job), blocks))
    job.scratch.forget("blocks")
    origins = [table.origin for table in tables]
    return Dealt("table", job.parts_for(facts), origins, list(dict.fromkeys(chain(*notes))))


def part(job: Job, dealt: Dealt, number: int, notes: list[str]) -> list[ParsedSource]:
    rows = job.scratch.receive("rows", buckets(number, dealt.parts))
    named = rows.select("table", "row", "entity").unique(["table", "row"], maintain_order=True)
    chosen = unify.entity_names(named["entity"])
    if (respelled := named.with_columns(chosen=chosen).filter(pl.col("entity") != chosen)).height:
        spellings = respelled["entity", "chosen"].unique()
        rows = rows.with_columns(pl.col("entity").replace(*spellings))
    return [ParsedSource(dealt.origins[0], "triples", {"rows": rows.select(TRIPLE)})]


def _cut(job: Job, task: tuple[int, tuple[Input, str]]) -> _Cut:
    number, (file, form) = task
    origin, notes = file.origin(), list[str]()
    if form in inputs.WORKBOOKS:
        origin = replace(origin, portion=job.options.get("sheet"))
    with file.explained():
        for count, block in enumerate(_blocks(job, file, form, notes)):
            job.scratch.keep("blocks", f"{number}-{count}", block)
        start = _grid(job.scratch.kept("blocks", f"{number}-0"))
        margin = start.margin if form in inputs.TEXT_TABLES else 0
        reader = Reader(start.without_left_margin(margin), job.options, notes)
    return _Cut(number, file, origin, reader, count + 1, margin, notes)


def _blocks(
    job: Job, file: Input, form: str, notes: list[str]
) -> Iterator[delimited.Block | _Rows | Grid]:
    if form in inputs.TEXT_TABLES:
        size = max(job.part_size * _CHARACTERS_A_FACT, _FEWEST_CHARACTERS)
        texts = file.texts(job.options.get("encoding"), size)
        yield from delimited.blocks(texts, job.options.get("delimiter"))
    elif form == "parquet" and file.is_plain:
        with frames.as_parquet():
            table = pl.scan_parquet(str(file.path), glob=False)
            rows, columns = table.select(pl.len()).collect().item(), len(table.collect_schema())
        step = job.part_size // max(columns, 1) + 1
        yield from (_Rows(file, start, step) for start in range(0, max(rows, 1), step))
    else:
        yield grid_of(file, form, job.options, notes)


def _grid(block: delimited.Block | _Rows | Grid) -> Grid:
    return block if isinstance(block, Grid) else block.grid()


def _survey(job: Job, block: _Block) -> list[str]:
    table, notes = block.table, list[str]()
    with table.file.explained():
        grid = _grid(job.scratch.kept("blocks", block)).without_left_margin(table.margin)
        is_end = block.number == table.blocks - 1
        named, spellings = table.reader.spellings(grid.cells, notes, is_end)
    job.scratch.put("named", block, named)
    job.scratch.put("spellings", block, spellings)
    survey = table.reader.survey(spellings)
    job.scratch.put(f"surveys-{table.number}", block, survey)
    return notes


def _agree(job: Job, table: _Cut) -> list[str]:
    notes: list[str] = []
    survey = table.reader.survey(_summed(job.scratch.scan(f"surveys-{table.number}")))
    rows = job.scratch.get("named", f"{table.number}-0").height
    with table.file.explained():
        job.scratch.keep("conventions", table.number, table.reader.conventions(survey, rows, notes))
    return notes


def _split(job: Job, block: _Block) -> list[str]:
    scratch, table, notes = job.scratch, block.table, list[str]()
    cells = scratch.get("named", block), scratch.get("spellings", block)
    with table.file.explained():
        entities, items = table.reader.items(*cells, _conventions(job, table), notes)
    scratch.put("entities", block, entities)
    scratch.put("items", block, items)
    scratch.put(f"texts-{table.number}", block, _summed(items.lazy()))
    return notes if block.number == 0 else []


def _read_values(job: Job, table: _Cut) -> list[str]:
    texts, notes = _summed(job.scratch.scan(f"texts-{table.number}")), list[str]()
    values = table.reader.values(texts, _conventions(job, table), notes)
    job.scratch.put("values", table.number, values)
    return notes


def _unify(job: Job, tables: list[_Cut]) -> None:
    scratch, columns = job.scratch, [table.reader.columns for table in tables]
    properties = unify.one_spelling(columns)
    for name in wikibase.CHAINS.keys() & properties.values():
        raise refusal(f"chains of {name} in a table")
    every = scratch.scan("values").with_columns(pl.col("property").replace(properties))
    summed = every.group_by(_TRAITS).agg(pl.col("count").sum())
    values = unify.with_value(summed.collect(engine="streaming"))
    scratch.put("whole", "spellings", values["property", "key", "value"].unique())
    scratch.keep("whole", "properties", properties)
    scratch.put("whole", "outside", _in_terms(unify.alternatives(values), job.minter))
    scratch.put("whole", "wanted", pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String)))

    # One entity with a value for each property is enough to look up --peer-by.
    entity = pl.DataFrame({"row": [0], "entity": ["any"]})
    outline = []
    for table, own in zip(tables, columns, strict=True):
        few = scratch.get("values", table.number).unique("property").drop("column")
        frames_ = vars(Table(own, entity, few.with_columns(rows=pl.lit([0]))))
        outline.append(ParsedSource(table.origin, "table", frames_))
    scratch.keep("whole", "outline", outline)


def _in_terms(alternatives: pl.DataFrame, minter: Minter) -> pl.DataFrame:
    value, other = (minter.terms("entity", column) for column in alternatives["value", "other"])
    links = pl.DataFrame({"entity": value, "value": other})
    return links.with_columns(property=pl.lit(MAY_MEAN)).select(TRIPLE)


def _send(job: Job, block: _Block) -> int:
    scratch, table = job.scratch, pl.lit(block.table.number).alias("table")
    keys = scratch.get("values", block.table.number).select(
        "column", "text", "key", pl.col("property").replace(scratch.kept("whole", "properties"))
    )
    values = (
        scratch.get("items", block)
        .join(keys, on=["column", "text"])
        .join(scratch.get("whole", "spellings"), on=["property", "key"])
    )
    entities = scratch.get("entities", block).with_columns(table, to=bucket(tidy(pl.col("entity"))))
    facts = unify.facts_of(entities, values.with_columns(table))
    scratch.send("rows", block, facts)
    return facts.height


def _conventions(job: Job, table: _Cut) -> Conventions:
    conventions: Conventions = job.scratch.kept("conventions", table.number)
    return conventions


def _summed(texts: pl.LazyFrame) -> pl.DataFrame:
    return texts.group_by("column", "text").agg(pl.col("count").sum()).collect(engine="streaming")
