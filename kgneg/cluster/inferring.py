"""`infer` with the Dask executor, written as folders of parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from kgneg import checks, files
from kgneg.api.arguments import settings_of
from kgneg.cluster.executor import connected
from kgneg.errors import UsageError
from kgneg.options import (
    DEFAULT_K,
    DEFAULT_PART_SIZE,
    File,
    InferOptions,
    Kind,
    Layout,
    Rank,
    listed,
)
from kgneg.outputs import parts
from kgneg.pipeline import run, writing
from kgneg.pipeline.settings import RankSettings
from kgneg.sources.reading import Source, is_one_source


@dataclass(frozen=True)
class Written:
    folders: list[Path]
    parts: int
    negations: int
    withheld: int
    """How many candidates were passed over as probable gaps."""
    notes: list[str]


def infer(
    source: "Source | Sequence[Source]",
    output: File | Sequence[File] = (),
    *,
    dask: str = "local",
    part_size: int | None = None,
    layout: Layout = "rows",
    k: int = DEFAULT_K,
    min_confidence: float | None = None,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    properties: str | Sequence[str] | None = None,
    drop_trivial: bool | None = None,
    rank: Rank | None = None,
    min_support: int | None = None,
    top: int | None = None,
    store: File | None = None,
    **options: Unpack[InferOptions],
) -> Written:
    """Gives the negations of `kgneg.infer`. Workers query, rank and write them.

    A source may also be a folder of files. Each `output` becomes a folder of parts, in the format
    of its extension. `dask` is a scheduler's address, or `local`. `part_size` is in facts.
    """
    ranking = RankSettings(k, min_confidence, drop_trivial, rank, min_support, top)
    settings = settings_of(options, kind, entities, select, properties)
    checks.count("--part-size", size := DEFAULT_PART_SIZE if part_size is None else part_size)
    if "-" in (outputs := listed(output)) or not (outputs or store):
        raise UsageError("--dask writes a folder of parts. Name it, as in -o negations.tsv.")
    folders = list(dict.fromkeys(map(Path, outputs)))
    forms, sources = writing.forms_of(folders, layout), _with_folders_listed(listed(source))
    inputs = [Path(each) for each in sources if isinstance(each, str | PathLike)]

    beside = Path(folders[0] if folders else str(store)).absolute().parent
    with (
        parts.drafts(folders, inputs) as drafts,
        files.scratch_folder(beside) as scratch,
        connected(dask, size, scratch, drafts) as executor,
    ):
        prepared, inferred = run.infer(sources, settings, ranking, store, executor)
        count = max(-(-len(prepared.engine.facts.stated) // size), executor.threads)
        tasks = [
            (
                number,
                [draft / parts.name(number, f) for draft, f in zip(drafts, folders, strict=True)],
            )
            for number in range(count if folders else 0)
        ]
        executor.map("Writing", partial(writing.write_part, inferred, forms, count), tasks)
    found = inferred.ranking
    return Written(folders, len(tasks), len(found), found.withheld, prepared.notes)


def _with_folders_listed(sources: list[Any]) -> list[Any]:
    """As in Spark and Hadoop, a name that starts with . or _ is no data."""
    found = []
    for source in sources:
        if is_one_source(source):
            found.append(source)
            continue
        paths = [path for path in sorted(Path(source).rglob("*")) if path.is_file()]
        found += [p for p in paths if not any(n[0] in "._" for n in p.relative_to(source).parts)]
    return found
