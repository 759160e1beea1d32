"""The steps of a run, from the sources to the folders of parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Unpack

from kgneg import checks
from kgneg.api import study
from kgneg.api.negations import forms_of, run_of
from kgneg.cluster import census, graphs, learning, numbering, querying, ranking, tables, writing
from kgneg.cluster.job import Job, refusal
from kgneg.cluster.scratch import Scratch
from kgneg.cluster.workers import Workers, connected
from kgneg.errors import SourceError, UsageError
from kgneg.options import (
    DEFAULT_K,
    DEFAULT_MIN_CONFIDENCE,
    File,
    InferOptions,
    Kind,
    Layout,
    listed,
)
from kgneg.sources import inputs
from kgneg.sources.inputs import Input
from kgneg.sources.reading import format_of
from kgneg.store.folder import is_store

_TABLES = (*inputs.TEXT_TABLES, *inputs.WORKBOOKS, "parquet")
_GRAPHS = (*inputs.RDF_SYNTAXES, "wikibase")
_NOT_COVERED = (
    "peers_query", "candidates_query", "entity_class", "link_model", "labels", "mapping", "cache",
    "max_entities",
)  # fmt: skip


@dataclass(frozen=True)
class Written:
    folders: list[Path]
    parts: int
    negations: int
    withheld: int
    """How many candidates were passed over as probable gaps."""
    notes: list[str]


def infer(
    source: File | Sequence[File],
    output: File | Sequence[File],
    *,
    dask: str = "local",
    part_size: int | None = None,
    layout: Layout = "rows",
    k: int = DEFAULT_K,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    kind: Kind | Sequence[Kind] = "grounded",
    drop_trivial: bool = False,
    **options: Unpack[InferOptions],
) -> Written:
    """Gives the negations of `kgneg.infer`, with no process holding the whole graph.

    A source is a file or a folder of files. Each `output` becomes a folder of parts, in the format
    of its extension. `dask` is a scheduler's address, or `local`. `part_size` is in facts.
    """
    checks.count("-k", k)
    checks.probability("--min-confidence", min_confidence)
    if part_size is not None:
        checks.count("--part-size", part_size)
    options, kinds = checks.options(options), checks.kinds(kind)
    _refuse_uncovered(options, kinds)
    targets, files = _targets(output, layout), _files(source, options)

    paths = [file.path for file, _ in files if file.path]
    with writing.drafts(targets, paths) as (scratch, *drafts), connected(dask) as workers:
        workers.check([scratch, *drafts, *paths])
        size = part_size or workers.part_size
        job = Job(
            Scratch(scratch), options, kinds, k, min_confidence, drop_trivial, size, workers.threads
        )
        named = [(draft, _extension(target)) for draft, target in zip(drafts, targets, strict=True)]
        return _run(workers, job, files, named, layout, list(map(Path, listed(output))))


def _run(
    workers: Workers,
    job: Job,
    files: list[tuple[Input, str]],
    outputs: list[tuple[Path, str]],
    layout: Layout,
    folders: list[Path],
) -> Written:
    dealt = (tables if files[0][1] in _TABLES else graphs).deal(workers, job, files)
    parts = range(dealt.parts)
    outline = workers.one("Finding the peers' property", partial(querying.outline, job))
    queried = workers.map("Querying parts", partial(querying.query, job, dealt, outline), parts)
    job.scratch.forget("rows")
    read = study.what_was_read(
        sum(each.facts for each in queried), sum(each.entities for each in queried)
    )
    notes = [read, *dealt.notes, *chain(*(each.notes for each in queried))]
    has_labels = any(each.has_labels for each in queried)
    notes += workers.one(
        "Numbering values", partial(numbering.name_everything, job, outline, has_labels)
    )

    if not (population := sum(workers.map("Counting", partial(census.count, job, dealt), parts))):
        raise SourceError(study.NO_FACTS)
    job.scratch.forget("terms")
    size = workers.one("Adding up", partial(census.add_up, job, population))
    learning.learn(workers, job, dealt.parts, size)
    withheld = ranking.rank(workers, job, dealt.parts, size)

    run = run_of(
        dealt.origins, outline.settings, job.kinds, job.k, job.min_confidence, job.drop_trivial, {}
    )
    written = workers.map("Writing", partial(writing.write, job, run, outputs, layout), parts)
    return Written(folders, dealt.parts, sum(written), withheld, notes)


def _refuse_uncovered(options: InferOptions, kinds: list[Kind]) -> None:
    for name in _NOT_COVERED:
        if name in options:
            raise refusal("--" + name.removeprefix("entity_").replace("_", "-"))
    if "conditional" in kinds:
        raise refusal("--kind conditional")
    if options.get("unnamed_rows") == "above":
        raise refusal("--unnamed-rows above")
    if options["peer_mode"] != "shared":
        raise UsageError(
            f"--dask does not cover --peer-mode {options['peer_mode']}. "
            "Give --peer-by a column whose values peers share, or -1."
        )


def _targets(output: File | Sequence[File], layout: Layout) -> list[Path]:
    given = listed(output)
    if not given or "-" in given:
        raise UsageError("--dask writes a folder of parts. Name it, as in -o negations.tsv.")
    forms_of(given, layout)
    return list(dict.fromkeys(Path(each).resolve() for each in given))


def _extension(target: Path) -> str:
    return "".join(target.suffixes[-2 if target.suffix.lower() == ".gz" else -1 :])


def _files(source: File | Sequence[File], options: InferOptions) -> list[tuple[Input, str]]:
    paths: list[Path] = []
    for each in listed(source):
        if not isinstance(each, str | PathLike) or each == "-" or "://" in str(each):
            raise UsageError("--dask reads files and folders of files. Save the source as one.")
        if not Path(each).is_dir():
            paths += listed(Input.at(each).path)
        elif is_store(Path(each)):
            raise refusal("a store as a source")
        else:
            found = [path for path in sorted(Path(each).rglob("*")) if path.is_file()]
            paths += [
                p for p in found if not any(name[0] in "._" for name in p.relative_to(each).parts)
            ]
    if not paths:
        raise UsageError("There is no file to read. Give tables or graphs.")
    files = [
        (file, format_of(file, options.get("format")))
        for file in (Input(path.absolute()) for path in paths)
    ]
    forms = {form for _, form in files}
    for form in forms - {*_TABLES, *_GRAPHS}:
        raise refusal(f"--format {form}")
    if forms <= {*_TABLES}:
        if "wikibase" in options:
            raise refusal("--wikibase for tables")
        if "where" in options:
            raise UsageError("--where is for Wikibase files.")
    elif not forms <= {*_GRAPHS}:
        raise UsageError("--dask does not cover tables and graphs in one run. Give only one kind.")
    return files
