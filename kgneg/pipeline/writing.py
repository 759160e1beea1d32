"""Writes a run's negations as files, or as folders of parts."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from kgneg import checks
from kgneg.errors import UsageError
from kgneg.options import File, Layout
from kgneg.outputs import classic, description, rdf, report, tabular, targets
from kgneg.outputs.blocks import Graphs
from kgneg.pipeline.results import Inferred

FORMATS, REPORTS = targets.TABULAR + targets.RDF, ("html", "md")
_ROWS_AT_ONCE = 100_000


def forms_of(files: Sequence[File], layout: Layout, allowed: Sequence[str] = FORMATS) -> list[str]:
    """The format of each file, or `classic`."""
    checks.choice("layout", layout, ("rows", "classic"))
    forms = [targets.format_of(file, allowed) for file in files]
    if layout == "classic" and "tsv" not in forms:
        raise UsageError("The classic layout is for TSV. Name an output that ends in .tsv.")
    return ["classic" if (form, layout) == ("tsv", "classic") else form for form in forms]


def write(
    inferred: Inferred,
    files: Sequence[File],
    forms: Sequence[str],
    inputs: Collection[Path],
    contents: report.Report | None = None,
) -> None:
    """Writes all the files or none, and never one of the `inputs`. A report needs `contents`."""
    graphs = as_graphs(inferred) if set(forms) & set(targets.RDF) else {}

    def writer(form: str, file: IO[bytes]) -> None:
        if form in targets.RDF:
            rdf.write(graphs, form, file)
        elif contents and form in REPORTS:
            report.write(contents, form, file)
        elif form == "classic":
            names = inferred.engine.facts.nodes.table["name"].gather(inferred.entities)
            classic.write(inferred.placed(), names, file)
        elif form in tabular.TEXT:  # the names of millions of rows would double a run's memory
            count = len(inferred.ranking) // _ROWS_AT_ONCE + 1
            tabular.write_text(
                lambda at: inferred[at * _ROWS_AT_ONCE : (at + 1) * _ROWS_AT_ONCE].named(),
                count,
                form,
                file,
            )
        else:
            tabular.write(inferred.named(), form, file)

    targets.write(
        [(f, partial(writer, form)) for f, form in zip(files, forms, strict=True)], inputs
    )


def as_graphs(inferred: Inferred) -> Graphs:
    return {inferred.minter.iri("run", inferred.run.id): description.blocks(inferred.publication())}


def write_part(
    inferred: Inferred, forms: Sequence[str], parts: int, task: tuple[int, list[Path]]
) -> None:
    number, files = task
    write(inferred.part(number, parts), files, forms, inputs=())
