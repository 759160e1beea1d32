from typing import Any

import click

import kgneg
from kgneg.cli import console, options


@click.command(cls=options.Sectioned)
@options.sources
@options.output
@click.option("--by", type=click.Choice(["property", "entity"]), help="Only these rows.")
@options.entities()
@options.select
@options.properties
@options.reading
@options.tables
def completeness(source: tuple[str, ...], outputs: tuple[str, ...], **given: Any) -> None:
    """Estimate how complete each property and each entity is.

    A property comes with its evidence, and an entity with its likeliest missing properties.
    -o writes .tsv, .csv, .jsonl, .xlsx or .parquet.

    \b
    Example:
      kgneg completeness sample:physicists --completeness award=0.8 -o completeness.xlsx
    """
    kgneg.Completeness.check_files(*outputs)
    found = kgneg.completeness(source, **given)
    console.notes(found.notes)
    if outputs:
        found.write(*outputs)
        console.wrote(outputs)
    else:
        click.echo(f"\n{found!r}")
