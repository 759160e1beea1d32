"""RDF and Wikibase JSON, dealt out by entity, and the schema that every part needs."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import IO, cast

import polars as pl

from kgneg.cluster import schema, wikibase
from kgneg.cluster.job import Dealt, Job
from kgneg.cluster.scratch import bucket, buckets
from kgneg.cluster.workers import Workers
from kgneg.errors import SourceError, UsageError
from kgneg.graph.provenance import Origin
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import json_layout, rdf_dump, statements
from kgneg.sources.wikibase.json_dump import JsonDump
from kgneg.sources.wikibase.spool import NO_TRIPLES, Spool

_BYTES_A_FACT = 128
_ENTITY = pl.col("entity")


@dataclass(frozen=True)
class _Span:
    """Whole lines of a file. One that cannot be cut is one span."""

    number: int
    file: Input
    form: str
    is_wikibase: bool
    start: int = 0
    stop: int | None = None

    def __str__(self) -> str:
        return f"{self.number}-{self.start}"


def deal(workers: Workers, job: Job, files: list[tuple[Input, str]]) -> Dealt:
    cut = workers.map("Cutting files", partial(_cut, job), enumerate(files))
    spans, where = [span for _, own in cut for span in own], job.wanted([]).where
    are_json = {span.form == "wikibase" for span in spans if span.is_wikibase}
    if where and len(are_json) != 1:
        raise UsageError("With --dask, --where is for Wikibase files: all JSON, or all RDF.")
    job.scratch.send("rows", "none", NO_TRIPLES.with_columns(to=pl.lit(0, pl.Int64)))
    counts = workers.map("Reading", partial(_read, job), spans)
    facts = sum(count for count, span in zip(counts, spans, strict=True) if not span.is_wikibase)
    if are_json:
        facts += wikibase.normalise(workers, job, sum(counts) - facts, is_json=all(are_json))
    origins, parts = [origin for origin, _ in cut], job.parts_for(facts)
    dealt = Dealt("excerpt" if where else "wikibase" if are_json else "rdf", parts, origins, [])
    workers.one("Gathering the schema", partial(schema.gather, job, dealt))
    return dealt


def part(job: Job, dealt: Dealt, number: int, notes: list[str]) -> list[ParsedSource]:
    own, origin = buckets(number, dealt.parts), dealt.origins[0]
    rows, rules = job.scratch.receive("rows", own), job.scratch.get("whole", "schema")
    shared = ParsedSource(origin, "rdf", {"rows": rules})
    if dealt.kind == "rdf":
        return [shared, ParsedSource(origin, "rdf", {"rows": rows})]
    if is_excerpt := dealt.kind == "excerpt":
        rules = pl.concat([rules, job.scratch.receive("background", own)])
    return [shared, job.wanted(notes).part(origin, rows, rules, is_excerpt)]


def _cut(job: Job, task: tuple[int, tuple[Input, str]]) -> tuple[Origin, list[_Span]]:
    number, (file, form) = task
    with file.explained(), file.open() as stream:
        whole = _Span(number, file, form, form == "wikibase" or rdf_dump.is_wikibase(stream))
        if not file.is_plain:
            return file.origin(), [whole]
        stream.seek(0)
        if not (form in ("nt", "nq") or (form == "wikibase" and json_layout.is_by_line(stream))):
            return file.origin(), [whole]
        starts, size = [0], stream.seek(0, io.SEEK_END)
        while (
            stream.seek(starts[-1] + job.part_size * _BYTES_A_FACT) + len(stream.readline()) < size
        ):
            starts.append(stream.tell())
    return file.origin(), [replace(whole, start=a, stop=b) for a, b in pairwise([*starts, size])]


def _read(job: Job, span: _Span) -> int:
    """Wikibase's triples go where their statements can be put together."""
    wanted, document = job.wanted([]), f"f{span.number}x"
    name, key = ("raw", statements.gathering_point()) if span.is_wikibase else ("rows", _ENTITY)
    with _opened(span) as stream, _Sender(job, name, span, key) as sender:
        if span.form == "wikibase":
            dump = JsonDump(wanted, sender, followed=None)
            dump.read(stream)
            matched = pl.Series("entity", dump.matched if wanted.where else [], pl.String)
            job.scratch.send("matched", span, matched.to_frame().with_columns(to=bucket(_ENTITY)))
        elif span.is_wikibase:
            rdf_dump.read(stream, span.form, wanted.base_iri, sender, document)
        else:

            def take(rows: pl.DataFrame) -> None:
                sender.add(rdf_dump.in_document(rows, document))

            rdf_dump.in_frames(stream, span.form, wanted.base_iri, take, lenient=False)
    return sender.count


@contextmanager
def _opened(span: _Span) -> Iterator[IO[bytes]]:
    with span.file.explained(), span.file.open() as stream:
        if span.stop is None:
            yield io.BufferedReader(cast("io.RawIOBase", stream))
            return
        is_list = (
            span.form == "wikibase" and stream.read(64).lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"["
        )
        stream.seek(span.start)
        text = stream.read(span.stop - span.start)
        if is_list:  # each span must look like a whole list, unless the file is cut off
            text = b"[\n" * bool(span.start) + text + b"]" * bool(stream.read(1))
        try:
            yield io.BufferedReader(io.BytesIO(text))
        except SourceError as error:
            place = f"counting from byte {span.start:,}, " if span.start else ""
            raise SourceError(f"{place}{error}") from error


class _Sender(Spool):
    """Deals out triples as they come."""

    def __init__(self, job: Job, name: str, sender: object, key: pl.Expr) -> None:
        super().__init__(job.wanted([]).languages)
        self._job, self._name, self._sender, self._key = job, name, sender, key
        self.count = 0
        job.scratch.forget(name, f"{sender}-")

    def __enter__(self) -> "_Sender":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._send()

    def add(self, rows: pl.DataFrame) -> None:
        self._held = pl.concat([self._held, rows])
        if self._held.height >= self._job.part_size:
            self._send()

    def expect(self, rows: int) -> None:
        """They will be asked for in parts."""

    def _send(self) -> None:
        rows, self._held = self._held.unique(maintain_order=True), NO_TRIPLES
        rows = rows.with_columns(to=bucket(self._key))
        if rows.height or not self.count:
            self._job.scratch.send(self._name, f"{self._sender}-{self.count}", rows)
        self.count += rows.height
