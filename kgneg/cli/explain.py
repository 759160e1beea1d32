from typing import Any

import click

import kgneg
from kgneg.cli import console, options
from kgneg.text.terminal import printable


@click.command(cls=options.Sectioned)
@options.sources
@options.entities(required=True)
@options.k
@options.min_confidence()
@options.kind
@options.properties
@options.link_model
@options.choosing
@options.peering
@options.reading
@options.tables
def explain(source: tuple[str, ...], **given: Any) -> None:
    """Say why an entity gets each negation.

    \b
    Example:
      kgneg explain sample:physicists --entity "Stephen Hawking"
    """
    negations = kgneg.infer(source, **given)
    console.notes(negations.notes)
    for each in negations.explain():
        click.secho(f"\n{printable(each.sentence)}", bold=True)
        click.echo(printable(f"  For example: {'; '.join(each.examples)}"))
        click.echo(f"  Confidence {each.negation.confidence:.2f}")
        for reason in each.reasons:
            click.echo(f"  - {printable(reason)}")
    if not negations:
        click.echo("No negations.")
    if negations.withheld:
        console.notes(["", f"Withheld {negations.withheld:,} as probable gaps (see kgneg gaps)."])
