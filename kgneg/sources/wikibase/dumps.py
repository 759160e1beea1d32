"""Wikibase files, read together: one may hold the classes or the labels for another."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError
from kgneg.graph import wikibase
from kgneg.graph.provenance import Origin
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import excerpt, rdf_dump
from kgneg.sources.wikibase.spool import Dumps, Spool
from kgneg.sources.wikibase.wanted import Wanted
from kgneg.sources.wikibase.where import Where
from kgneg.text.terminal import printable


def read(files: Sequence[tuple[Input, str]], wanted: Wanted) -> list[ParsedSource]:
    """Each file comes with its format."""
    spools = [Spool(wanted.languages) for _ in files]
    try:
        read = [_spooled(*file, spool, wanted) for file, spool in zip(files, spools, strict=True)]
        origins = [origin for origin, _ in read]
        with progress.step("Gathering the facts"):
            if not wanted.where:
                facts = [Dumps(spools).select(None, spool) for spool in spools]
                schema = pl.concat(facts)
                return [
                    wanted.part(origin, rows, schema, is_excerpt=False)
                    for origin, rows in zip(origins, facts, strict=True)
                ]

            matched = [term for _, terms in read for term in terms]
            if of_rdf := [
                s for (_, form), s in zip(files, spools, strict=True) if form != "wikibase"
            ]:
                matched += [*wanted.also, *_matching(Dumps(of_rdf), wanted.where)]
            is_matched = pl.col("entity").is_in(matched)
            facts = [Dumps(spools).select(is_matched, spool) for spool in spools]
            if all(rows.is_empty() for rows in facts):
                raise SourceError(
                    f"No entity in {origins[0].name} has {wanted.where}. Check --where."
                )
            rest = excerpt.background(Dumps(spools), pl.concat(facts), wanted.describes_values)
        origins = [replace(origin, portion=str(wanted.where)) for origin in origins]
        return [
            wanted.part(origin, rows, rest, is_excerpt=True)
            for origin, rows in zip(origins, facts, strict=True)
        ]
    finally:
        for spool in spools:
            spool.close()


def _spooled(file: Input, form: str, spool: Spool, wanted: Wanted) -> tuple[Origin, list[str]]:
    label = f"Reading {printable(file.name)}"
    if form != "wikibase":
        with file.explained(), file.streamed(label) as (stream, origin):
            rdf_dump.read(stream, form, wanted.base_iri, spool)
            return origin(), []

    from kgneg.sources.wikibase.json_dump import JsonDump

    def read_again(properties: Collection[str] | None) -> None:
        with file.explained(), file.streamed(f"{label} again, for inverses") as (stream, _):
            JsonDump(wanted, spool, properties, links_only=True).read(stream)

    # Skipping most links is three times as fast, even if the schema then calls for a second pass.
    is_cheap_to_reread = (
        file.path and file.path.is_file() and file.path.suffix not in (".bz2", ".xz")
    )
    if wanted.where and is_cheap_to_reread and not wanted.describes_values:
        spool.followed, spool.follow = set(wikibase.CHAINS), read_again
    with file.explained(), file.streamed(label) as (stream, origin):
        dump = JsonDump(wanted, spool, spool.followed)
        dump.read(stream)
        return origin(), dump.matched


def _matching(dumps: Dumps, where: Where) -> list[str]:
    property_, value = pl.col("property"), pl.col("value")
    tests = []
    for condition in where.conditions:
        test = property_.str.contains(f"/prop/(?:direct|statement)/{condition.property}>$")
        if condition.values:
            test &= value.str.contains(f"/entity/(?:{'|'.join(condition.values)})>$")
        tests.append(test)
    return where.among(dumps.select(pl.any_horizontal(tests)))
