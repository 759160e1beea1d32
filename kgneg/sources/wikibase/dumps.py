"""Wikibase files, read together: one may hold the classes or the labels for another.

1. Stream each file into a buffer on disk, dropping references, sitelinks and other languages.
2. Select every entity's facts or, with `--where`, those of the entities that match.
3. With `--where`, add the background that those facts lead to.
"""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError
from kgneg.graph import wikibase
from kgneg.graph.provenance import Origin
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import excerpt, rdf_dump
from kgneg.sources.wikibase.buffer import BufferedDumps, TripleBuffer
from kgneg.sources.wikibase.selection import Selection
from kgneg.sources.wikibase.where import Where
from kgneg.text.terminal import printable


def read(files: Sequence[tuple[Input, str]], selection: Selection) -> list[ParsedSource]:
    """Each file comes with its format."""
    where = selection.where
    with ExitStack() as stack:
        buffers = [stack.enter_context(closing(TripleBuffer(selection.languages))) for _ in files]
        read = [_read_into(b, *file, selection) for file, b in zip(files, buffers, strict=True)]
        origins, dumps = [origin for origin, _ in read], BufferedDumps(buffers)
        stack.enter_context(progress.step("Selecting the facts"))
        if not where:
            facts = [dumps.select(None, buffer) for buffer in buffers]
            context = pl.concat(facts)
        else:
            matched = [term for _, terms in read for term in terms]
            of_rdf = [b for (_, form), b in zip(files, buffers, strict=True) if form != "wikibase"]
            if of_rdf:  # JSON is matched while it is read, but RDF may come in any order
                matched += [*selection.joined_entities, *_matching(BufferedDumps(of_rdf), where)]
            facts = [dumps.select(pl.col("entity").is_in(matched), buffer) for buffer in buffers]
            if all(rows.is_empty() for rows in facts):
                raise SourceError(f"No entity in {origins[0].name} has {where}. Check --where.")
            context = excerpt.background(dumps, pl.concat(facts), selection.describes_values)
            origins = [replace(origin, portion=str(where)) for origin in origins]
    return [
        selection.parsed(
            origin, rows, context, is_excerpt=bool(where), has_all_ranks=buffer.has_all_ranks
        )
        for origin, rows, buffer in zip(origins, facts, buffers, strict=True)
    ]


def _read_into(
    buffer: TripleBuffer, file: Input, form: str, selection: Selection
) -> tuple[Origin, list[str]]:
    """Returns the file's origin and, for JSON, the entities that matched."""
    label = f"Reading {printable(file.name)}"
    if form != "wikibase":
        with file.explained(), file.streamed(label) as (stream, origin):
            rdf_dump.read(stream, form, selection.base_iri, buffer)
            return origin(), []

    from kgneg.sources.wikibase.json_dump import JsonReader

    def read_again(properties: Collection[str] | None) -> None:
        with file.explained(), file.streamed(f"{label} again, for inverses") as (stream, _):
            JsonReader(selection, buffer, properties, links_only=True).read(stream)

    # Skipping most links is three times as fast, even if the schema then calls for a second pass.
    is_cheap_to_reread = (
        file.path and file.path.is_file() and file.path.suffix not in (".bz2", ".xz")
    )
    if selection.where and is_cheap_to_reread and not selection.describes_values:
        buffer.followed, buffer.follow = set(wikibase.CHAINS), read_again
    with file.explained(), file.streamed(label) as (stream, origin):
        dump = JsonReader(selection, buffer, buffer.followed)
        dump.read(stream)
        return origin(), dump.matched


def _matching(dumps: BufferedDumps, where: Where) -> list[str]:
    property_, value = pl.col("property"), pl.col("value")
    tests = []
    for condition in where.conditions:
        test = property_.str.contains(f"/prop/(?:direct|statement)/{condition.property}>$")
        if condition.values:
            test &= value.str.contains(f"/entity/(?:{'|'.join(condition.values)})>$")
        tests.append(test)
    return where.among(dumps.select(pl.any_horizontal(tests)))
