from typing import Any

import click

import kgneg
from kgneg.cli import console, options
from kgneg.cli.infer import template
from kgneg.text.terminal import printable


@click.command(cls=options.Sectioned)
@options.sources
@options.entities()
@options.k
@options.min_confidence()
@options.kind
@options.properties
@template
@options.link_model
@options.choosing
@options.peering
@options.reading
@options.tables
def explain(source: tuple[str, ...], **given: Any) -> None:
    """Say why an entity gets each negation.

    Without --entity, it explains the top findings: ten, or --top.

    \b
    Example:
      kgneg explain sample:physicists --entity "Stephen Hawking"
    """
    if not given["entities"] and given["top"] is None:
        given["top"] = 10
    negations = kgneg.infer(source, **given)
    console.notes(negations.notes)
    console.counts(**negations.counts)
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
