from typing import Any

import click

import kgneg
from kgneg.cli import console, options
from kgneg.options import DEFAULT_MIN_PROBABILITY


@click.command(cls=options.Sectioned)
@options.sources
@options.k
@options.output
@click.option(
    "--min-probability",
    default=DEFAULT_MIN_PROBABILITY,
    show_default=True,
    help="List statements more than this likely to be true.",
)
@options.kind
@options.entities()
@options.select
@options.properties
@options.link_model
@options.peering
@options.reading
@options.tables
def gaps(source: tuple[str, ...], outputs: tuple[str, ...], **given: Any) -> None:
    """List statements that are probably true and missing.

    The likeliest come first. --kind universal lists the empty cells that should have a value.
    -o writes .tsv, .csv, .jsonl, .xlsx or .parquet.

    \b
    Example:
      kgneg gaps sample:physicists --completeness 0.9 -o gaps.xlsx
    """
    kgneg.Gaps.check_files(*outputs)
    found = kgneg.gaps(source, **given)
    console.counts(gaps=len(found))
    console.notes([*found.notes, f"Found {len(found):,} possible gaps."])
    if outputs:
        found.write(*outputs)
        console.wrote(outputs)
    else:
        click.echo(f"\n{found!r}")
        console.notes(["", "-o FILE writes the whole list."] if found else [])
