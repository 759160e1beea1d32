from typing import Any, get_args

import click

import kgneg
from kgneg.cli import console, options
from kgneg.options import PUBLISHING_CONFIDENCE, WITH_FORCE, InferOptions, Layout, Model
from kgneg.text.layout import counted


def _templates(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> object:
    pairs = [each.partition("=") for each in given]
    if not all(name.strip() and text.strip() for name, _equals, text in pairs):
        raise click.BadParameter("write it like 'hub=does not fly from {value}'.")
    return {name.strip(): text for name, _equals, text in pairs}


template = click.option(
    "--template",
    "templates",
    metavar="PROPERTY=TEXT",
    multiple=True,
    callback=_templates,
    help="Your words for a property, such as 'hub=does not fly from {value}'. Repeatable.",
)


@click.command(cls=options.Sectioned)
@options.sources
@options.k
@options.output
@options.model
@click.option(
    "--layout",
    type=click.Choice(get_args(Layout)),
    default="rows",
    show_default=True,
    help="For TSV: a row for each negation, or a line for each entity.",
)
@click.option("--store", metavar="DIR", help="Keep the facts and this run in a store.")
@options.min_confidence()
@options.kind
@options.entities()
@options.select
@options.properties
@template
@click.option("--show-queries", is_flag=True, help="Print the SPARQL that would run, and stop.")
@options.link_model
@options.choosing
@options.cluster
@options.peering
@options.reading
@options.tables
def infer(
    source: tuple[str, ...],
    outputs: tuple[str, ...],
    layout: Layout,
    model: Model | None,
    show_queries: bool,
    dask: str | None,
    part_size: int | None,
    **given: Any,
) -> None:
    """Rank what each entity lacks and its peers have.

    A SOURCE is a table, an RDF file, a triple list, Wikibase JSON, a store, an endpoint's URL,
    - for standard input, or sample:NAME.
    -o writes .tsv, .csv, .jsonl, .xlsx, .parquet, .ttl, .nt, .nq, .trig, .jsonld or .rdf,
    or a report as .html or .md.
    Without it or --store, infer shows a preview and writes three files into output/.

    \b
    Example:
      kgneg infer sample:physicists --peer-by field -k 3 -o negations.tsv -o negations.ttl
    """
    if part_size is not None and not dask:
        raise kgneg.UsageError("--part-size is for --dask. Add that, or leave it out.")
    if show_queries:
        asking = {
            name: given[name] for name in given.keys() & {"select", *InferOptions.__annotations__}
        }
        for name, text in kgneg.queries(source, **asking).items():
            click.echo(f"#### {name}\n{text}")
        return

    if dask and model:
        raise kgneg.UsageError(
            "--as writes one file. Run with --dask --store, and then export --as."
        )
    if dask:
        if given.pop("templates"):
            raise kgneg.UsageError("--dask writes no sentences. Leave out --template.")
        found = kgneg.cluster.infer(
            source, outputs, dask=dask, part_size=part_size, layout=layout, **given
        )
        console.notes([*found.notes, _summary(found.negations, found.withheld)])
        console.counts(negations=found.negations, withheld=found.withheld)
        console.wrote(f"{folder}/, in {counted(found.parts, 'part')}" for folder in found.folders)
        return
    if model and not outputs:
        raise kgneg.UsageError("--as is for files. Add -o FILE.")
    if model in WITH_FORCE and given["min_confidence"] is None:
        given["min_confidence"] = PUBLISHING_CONFIDENCE
    if model in ("wdno", "quickstatements"):
        given["kind"] = given["kind"] or "universal"
    kgneg.Negations.check_files(*outputs, model=model, properties=given["properties"])
    negations = kgneg.infer(source, **given)
    summary = _summary(len(negations), negations.withheld)
    console.counts(**negations.counts)
    read = len(negations.notes)
    if outputs:
        negations.write(*outputs, layout=layout, model=model, min_confidence=0 if model else None)
    files = outputs if outputs or given["store"] else negations.write_folder()
    console.notes([*negations.notes[:read], summary, *negations.notes[read:]])
    if not outputs:
        click.echo(f"\n{negations!r}\n")
    console.wrote(files)


def _summary(found: int, withheld: int) -> str:
    gaps = f" Withheld {withheld:,} as probable gaps (see kgneg gaps)." if withheld else ""
    return f"Found {counted(found, 'negation')}.{gaps}"
